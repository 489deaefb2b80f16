"""Whole builds, started as a user starts them."""

import json
import os
import re
import shutil
import signal
import subprocess
import sys
import time
from contextlib import contextmanager
from pathlib import Path

import psutil
import pytest

import earmark
from earmark_builders.spine.configuration import resolve_config
from earmark_builders.spine.overview import progress
from earmark_builders.spine.workspace import Workspace
from earmark_manifests.files import locked, write_text
from earmark_manifests.tree import list_files
from earmark_manifests.wav import write_wav
from earmark_recipes.rir_bench_hard.build import render
from earmark_schemas.errors import GateError
from tests.builders.spine.small_disk import build_on_small_disk, can_mount
from tests.building import build_in_process
from tests.support import PACKAGES, RESPONSES_ONLY, ROOT, run

RECIPE = "rir-bench-hard"
NO_SPEECH = f"{RECIPE}.blind=false"
SMOKE = {"preset": "smoke"} | RESPONSES_ONLY


def build(out, *flags, report=False, **options):
    usual = ["--preset", "smoke", "--set", f"report={report}", "--set", NO_SPEECH]
    return run("earmark", "build", RECIPE, *usual, "--out", out, *flags, **options)


def manifest(out):
    return (out / "releases" / RECIPE / "manifest.jsonl").read_bytes()


def receipts(out, pattern):
    return {path: path.stat().st_mtime_ns for path in (out / "work" / RECIPE).glob(pattern)}


@pytest.fixture
def out(built, tmp_path):
    """A finished build of the test's own."""
    return Path(shutil.copytree(built(RECIPE, RESPONSES_ONLY).parents[1], tmp_path / "out"))


def test_bytes_do_not_depend_on_cores_shards_folder_or_locale(built, tmp_path):
    (tmp_path / "schemas.py").write_text("raise SystemExit('the wrong schemas')")
    (tmp_path / "audit").mkdir()
    (tmp_path / "audit/__init__.py").write_text("raise SystemExit('the wrong audit')")
    hostile = {"LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONHASHSEED": "9", "TZ": "Asia/Tokyo"}
    done = build("a {b} c", "--cores", 1, "--set", "shard_size=7", cwd=tmp_path, env=hostile)
    assert done.returncode == 0, done.stderr
    assert f"a {{b}} c/releases/{RECIPE}" in done.stdout
    assert (
        manifest(tmp_path / "a {b} c")
        == (built(RECIPE, RESPONSES_ONLY) / "manifest.jsonl").read_bytes()
    )
    assert len(receipts(tmp_path / "a {b} c", "shard-*/render.json")) == 3


@pytest.mark.slow
def test_another_seed_gives_other_audio_and_replaces_the_old_work(out):
    def audio_digests():
        rows = map(json.loads, manifest(out).splitlines())
        return {row["blake3"] for row in rows if row["path"].startswith("audio/")}

    before = audio_digests()
    assert build(out, "--set", "seed=7").returncode == 0
    assert not before & audio_digests()
    assert not (out / "kept").exists()
    assert len(list((out / "work" / RECIPE).iterdir())) == 3


@pytest.mark.slow
def test_snakemake_builds_once_and_then_has_nothing_to_do(tmp_path):
    out, cwd = tmp_path / "out", tmp_path / "elsewhere"
    cwd.mkdir()
    call = ["snakemake", RECIPE, "-s", ROOT / "Snakefile", "--config", "preset=smoke", f"out={out}"]
    call.append(f"{RECIPE}={{blind: false}}")
    assert run(*call, "--dry-run", cwd=cwd).returncode == 0
    assert not out.exists()
    assert f"out/releases/{RECIPE}" in run(*call, cwd=cwd).stdout
    assert (out / f"reports/{RECIPE}.html").exists()
    before = receipts(out, "*/*.json")
    assert "Nothing to be done" in run(*call, cwd=cwd).stderr
    assert build(out).returncode == 0
    assert receipts(out, "*/*.json") == before


@pytest.mark.slow
def test_a_changed_setting_reruns_only_what_depends_on_it(out):
    shards, before = receipts(out, "shard-*/render.json"), manifest(out)
    assert build(out, "--set", f"{RECIPE}.measured_license=mit").returncode == 0
    assert receipts(out, "shard-*/render.json") == shards
    assert manifest(out) != before


def test_a_changed_release_is_rebuilt_from_its_shards_and_strays_are_kept(out):
    release, shards = out / "releases" / RECIPE, receipts(out, "shard-*/render.json")
    (release / "metadata.csv").write_text("damaged")
    (release / "evaluation/mine.csv").write_text("my results")
    (release / ".git").mkdir()
    for name in (".git/HEAD", ".gitattributes"):
        (release / name).write_text("mine")
    (page := out / f"reports/{RECIPE}.html").write_text("<title>Old: Earmark report</title>")
    assert "kept 2 files" in build(out, report=True).stderr
    assert "Audit passed" in page.read_text()
    assert earmark.verify(release, strict=True).ok
    assert receipts(out, "shard-*/render.json") == shards
    kept = {path.name: path.read_text() for path in out.glob("kept/*/**/*.csv")}
    assert kept == {"metadata.csv": "damaged", "mine.csv": "my results"}
    assert {(release / name).read_text() for name in (".git/HEAD", ".gitattributes")} == {"mine"}


def test_a_release_shares_its_audio_with_the_shards_and_an_edit_to_it_is_kept(tmp_path):
    settings = SMOKE | {"out": tmp_path}
    release = build_in_process(RECIPE, settings)
    before, file = manifest(tmp_path), next(release.glob("audio/corridor/*"))
    assert file.samefile(*tmp_path.glob(f"work/*/shard-*/files/audio/corridor/{file.name}"))
    file.write_bytes(b"my edit")
    build_in_process(RECIPE, settings)
    assert manifest(tmp_path) == before
    assert earmark.verify(release, strict=True).ok
    assert [path.read_bytes() for path in tmp_path.glob("kept/**/*.wav")] == [b"my edit"]


@pytest.mark.slow
def test_a_damaged_shard_is_named_and_the_rerun_mends_it(out):
    before = manifest(out)
    shutil.rmtree(out / "releases")
    next(out.glob("work/*/shard-*/files/audio/corridor/*")).write_bytes(b"rot")
    failed = build(out)
    assert failed.returncode == 1
    assert "files/audio/corridor/" in failed.stderr
    assert "Run the same command again" in failed.stderr
    assert build(out).returncode == 0
    assert manifest(out) == before


def test_a_build_that_fails_leaves_the_previous_release_whole(out):
    before = manifest(out)
    failed = build(out, "--set", f"{RECIPE}.t60_s.low_drr=[0.05, 0.06]")
    assert failed.returncode == 2
    assert "low_drr_0000" in failed.stderr
    assert "Traceback" not in failed.stderr
    assert manifest(out) == before
    assert earmark.verify(out / "releases" / RECIPE, strict=True).ok


def test_a_release_that_fails_its_audit_is_not_promoted(out, monkeypatch):
    before = manifest(out)
    monkeypatch.setattr(render, "write_wav", lambda file, pcm, hz: write_wav(file, pcm // 2, hz))
    with pytest.raises(GateError, match="nothing was released"):
        build_in_process(RECIPE, SMOKE | {"out": out, "seed": 7})
    assert not json.loads((out / f"reports/{RECIPE}.audit.json").read_text())["ok"]
    assert manifest(out) == before


@pytest.mark.parametrize("path", [f"reports/{RECIPE}.html", f"work/{RECIPE}/plan-b/notes.txt"])
def test_a_users_file_in_the_output_folder_is_left_alone(tmp_path, path):
    write_text(tmp_path / path, "mine")
    refused = build(tmp_path, report=True)
    assert (refused.returncode, "was not written by Earmark" in refused.stderr) == (2, True)
    assert (tmp_path / path).read_text() == "mine"


def test_a_second_build_in_the_same_folder_is_refused(tmp_path):
    with locked(tmp_path / "work/.lock"):
        refused = build(tmp_path)
    assert (refused.returncode, "another build is running" in refused.stderr) == (2, True)


@pytest.mark.skipif(not can_mount(), reason="needs `unshare` and user namespaces, to mount a disk")
def test_a_full_disk_is_named_and_the_previous_release_stays_whole(out, tmp_path):
    call = [RECIPE, "--set=seed=7", f"--set={NO_SPEECH}"]
    failed = build_on_small_disk(out, tmp_path / "disk", 300_000, call)
    assert (failed.returncode, "Traceback" in failed.stderr) == (2, False)
    assert "No space left on device; free some space" in failed.stderr
    assert manifest(tmp_path / "disk.after") == manifest(out)
    assert earmark.verify(tmp_path / "disk.after/releases" / RECIPE, strict=True).ok


@pytest.mark.slow
def test_a_missing_report_is_written_and_nothing_else_is(out):
    before, page = receipts(out, "*/*.json"), out / f"reports/{RECIPE}.html"
    assert str(page) in build(out, report=True).stdout
    assert (page.exists(), receipts(out, "*/*.json")) == (True, before)


def test_a_build_prints_one_table_whose_figures_are_the_reports(out):
    shutil.rmtree(out / "releases")
    done = build(out, report=True)
    assert (done.stderr, len(done.stdout.splitlines())) == ("", 4)
    checks, files = re.search(r"(\d+) passed +(\d+) ", done.stdout).groups()
    page = " ".join(re.sub("<[^>]*>", " ", (out / f"reports/{RECIPE}.html").read_text()).split())
    assert f"{checks} passed" in page
    assert f"in {files} files" in page
    assert f"{checks} passed" in earmark.audit(out / "releases" / RECIPE).as_text()
    assert "steps (100%) done" in max(out.glob("work/logs/*")).read_text()
    assert "Nothing to be done" in build(out, "--verbose").stderr


def test_progress_counts_the_jobs_of_a_recipe(out):
    def counted(**settings):
        config = resolve_config(SMOKE | {"out": out, **settings})
        return progress(Workspace(config, RECIPE))

    assert (counted(), counted(seed=7)) == ((5, 5), (0, 4))


@pytest.mark.slow
def test_a_terminated_or_killed_build_goes_on_from_its_finished_shards(built, tmp_path):
    flags = ["--set", "shard_size=7", "--set", "report=false", "--set", NO_SPEECH, "--cores", "1"]
    command = [sys.executable, "-m", "earmark", "build", RECIPE, "--preset=smoke", *flags]

    @contextmanager
    def rendering(shards):
        with subprocess.Popen([*command, f"--out={tmp_path}"], start_new_session=True) as process:
            while process.poll() is None and len([*tmp_path.glob("work/*/shard-*/files")]) < shards:
                time.sleep(0.02)
            yield process

    with rendering(1) as process:
        started = psutil.Process(process.pid).children(recursive=True)
        process.terminate()
    assert (process.returncode, len(started) >= 2) == (-signal.SIGTERM, True)
    assert not [p for p in started if p.is_running() and p.status() != psutil.STATUS_ZOMBIE]
    assert not [*tmp_path.glob("work/.request-*")]

    with rendering(3) as process:
        os.killpg(process.pid, signal.SIGKILL)
    finished = receipts(tmp_path, "shard-*/render.json")
    assert finished
    assert not (tmp_path / "releases").exists()
    assert [*tmp_path.glob("work/.request-*")]
    assert build(tmp_path, *flags).returncode == 0
    assert not [*tmp_path.glob("work/.request-*")]
    assert finished.items() <= receipts(tmp_path, "shard-*/render.json").items()
    assert manifest(tmp_path) == (built(RECIPE, RESPONSES_ONLY) / "manifest.jsonl").read_bytes()


def test_a_wheel_holds_the_workflow_and_all_its_data(tmp_path):
    assert run("python", "-m", "hatchling", "build", "-t", "wheel", "-d", tmp_path, cwd=ROOT).stderr
    site = tmp_path / "site"
    shutil.unpack_archive(next(tmp_path.glob("*.whl")), site, "zip")
    options = {"cwd": tmp_path, "env": {"PYTHONPATH": str(site)}}
    where = "from earmark.rules import workflow_folder; print(workflow_folder())"
    assert run("python", "-c", where, **options).stdout.startswith(str(site))
    assert build("out", "--", "--dry-run", **options).returncode == 0
    for package in PACKAGES:
        assert set(list_files(package)) <= set(list_files(site / package.name))
    assert not [path for path in site.rglob("*") if path.is_symlink() or path.name == "tests"]
