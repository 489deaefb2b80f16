import json
from typing import get_args

import numpy as np
import pytest
import soundfile

import earmark
from earmark_audit.contracts import check_contract, load_contract
from earmark_builders.spine.configuration import resolve_config
from earmark_manifests.manifest import manifest_digest
from earmark_recipes.dsb_ifeval.build.builder import RenderSettings
from earmark_recipes.dsb_ifeval.build.plan import plan
from earmark_recipes.dsb_ifeval.build.render import render
from earmark_recipes.dsb_ifeval.schema import Settings
from earmark_recipes.dsb_ifeval.schema.rows import MANIFEST, SCRIPTS
from earmark_recipes.dsb_ifeval.schema.spec import Action
from earmark_schemas.findings import Report
from tests.building import build_in_process
from tests.recipes.dsb_ifeval.own_spec import write_own_spec
from tests.recipes.dsb_ifeval.score import scripted
from tests.support import read_jsonl, run

RECIPE = "dsb-ifeval"


def build_own(spec, out):
    keys = [f"--set={RECIPE}.spec={spec}", "--set=report=false"]
    return run("earmark", "build", RECIPE, f"--out={out}", *keys)


def replace_in(path, old, new):
    assert old in path.read_bytes()
    path.write_bytes(path.read_bytes().replace(old, new))


def test_smoke_has_every_action_and_level(built):
    cases = read_jsonl(built(RECIPE) / MANIFEST)
    assert {case["expected_action"] for case in cases} == set(get_args(Action))
    assert {case["level"] for case in cases} == {"L0", "L1", "L2", "L3", "L4a", "L4b"}


def test_the_full_plan_meets_the_published_contract(shared_folder, monkeypatch):
    monkeypatch.setattr("earmark_builders.speech.studio.PREFLIGHT_SCRIPTS", 0)  # all are still read
    config = resolve_config({"preset": "full", "speech.cache_dir": shared_folder / "speech-cache"})
    planned = plan(config.select(Settings))
    scripts = [script for task in planned.items for script in task.scripts]
    counts = dict(planned.counts) | {
        "interactions": sum(not script.variant_of for script in scripts),
        "roles": len({script.role_id for script in scripts}),
    }
    report = Report(shared_folder)
    report.declare(["count.contract"])
    check_contract(load_contract("published", RECIPE), counts, report)
    assert (report.findings, report.ok) == ([], True)


def test_an_injected_silence_is_zeros_of_exactly_its_length(built):
    script = next(s for s in read_jsonl(built(RECIPE) / SCRIPTS) if s["window_rule"] == "dictation")
    pcm, rate = soundfile.read(built(RECIPE) / script["audio"]["turn2_wav"], dtype="int16")
    gaps = np.diff(np.flatnonzero(pcm)) - 1
    assert (rate, list(gaps[gaps > rate])) == (24000, [28800, 28800])


@pytest.mark.parametrize("behaviour", scripted.BEHAVIOURS)
def test_scripted_agents_get_the_verdict_that_they_earn(built, behaviour, tmp_path):
    release, runs = built(RECIPE), tmp_path / "runs"
    runs.mkdir()
    ids = scripted.record(release, runs, behaviour, keep=lambda row: row["level"] in ("L1", "L4b"))
    assert earmark.score(release, runs, tmp_path / "scores") == 0
    results = {row["test_case_id"]: row for row in read_jsonl(tmp_path / "scores/results.jsonl")}
    assert {results[name]["expected_action"] for name in ids} == set(get_args(Action))
    assert {results[name]["passed"] for name in ids} == {behaviour == "right"}
    assert manifest_digest(release) in (tmp_path / "scores/metrics.json").read_text()


@pytest.mark.slow
def test_a_users_spec_builds_and_speaks_only_what_was_edited(tmp_path):
    spec = write_own_spec(tmp_path / "spec")
    done = build_own(spec, tmp_path / "first")
    assert done.returncode == 0, done.stderr
    first = tmp_path / "first/releases" / RECIPE
    assert json.loads((first / "summary.json").read_text())["counts"]["cases"] == 5
    assert "<b>" not in (first / "README.md").read_text()

    def takes():
        files = (tmp_path / "first/work/speech-cache").rglob("*")
        return {file for file in files if file.is_file() and file.stat().st_size > 10_000}

    before = takes()
    replace_in(spec / "scripts/librarian.yaml", b"cover was green", b"cover was yellow")
    build_in_process(RECIPE, {"out": tmp_path / "first", f"{RECIPE}.spec": spec})
    assert len(takes() - before) == 2  # that one part, by the preflight and by the render
    assert "yellow" in (first / SCRIPTS).read_text()


def test_a_mistake_in_a_spec_is_reported_with_file_and_line(tmp_path):
    spec = write_own_spec(tmp_path / "spec")
    replace_in(spec / "roles.yaml", b"LISTEN", b"LISSEN")
    done = build_own(spec, tmp_path / "out")
    assert (done.returncode, "Traceback" in done.stderr) == (2, False)
    assert f"{spec / 'roles.yaml'}:11: " in done.stderr
    assert not (tmp_path / "out/releases").exists()


def test_a_script_that_no_speaker_can_fit_is_named(tmp_path, shared_folder):
    spec = write_own_spec(tmp_path / "spec")
    replace_in(spec / "probes.yaml", b"8.0", b"0.5")
    replace_in(spec / "scripts/librarian.yaml", b"lighthouse", b"big old lighthouse")
    keys = {f"{RECIPE}.spec": spec, "speech.speakers": ["en_US-ljspeech-medium"]}
    settings = resolve_config(keys | {"speech.cache_dir": shared_folder / "speech-cache"}).select(
        Settings
    )
    with pytest.raises(
        earmark.InputError, match=r"librarian\.yaml: .* turn2 lasts \d+\.\d s, not 15"
    ):
        list(
            render(RenderSettings(speech=settings.speech), plan(settings).items, tmp_path / "files")
        )
