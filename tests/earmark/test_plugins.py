"""Recipes from other packages: the example, and some that are out of order."""

import json
import os
import shutil
import tomllib

import pytest

from tests.earmark.hub.server import LoopbackHub
from tests.support import RECIPES, ROOT, read_jsonl, run

EXAMPLE = ROOT / "examples/tones"


def install(site, name, entry_points):
    """What pip would leave, without a new environment. `make test-lab` uses pip itself."""
    info = site / f"{name.replace('-', '_')}-0.1.0.dist-info"
    info.mkdir(parents=True)
    (info / "METADATA").write_text(f"Metadata-Version: 2.1\nName: {name}\nVersion: 0.1.0\n")
    lines = [f"{key} = {value}" for key, value in entry_points.items()]
    (info / "entry_points.txt").write_text("\n".join(["[earmark.recipes]", *lines]))


def install_example(site):
    project = tomllib.loads((EXAMPLE / "pyproject.toml").read_text())["project"]
    install(site, project["name"], project["entry-points"]["earmark.recipes"])
    shutil.copytree(EXAMPLE / "earmark_tones", site / "earmark_tones")
    return {"PYTHONPATH": os.pathsep.join(filter(None, [str(site), os.getenv("PYTHONPATH")]))}


@pytest.fixture
def call(tmp_path):
    """Run a command with the example installed, among modules named like Earmark's folders."""
    environment = install_example(tmp_path / "site")
    (tmp_path / "mine/audit").mkdir(parents=True)
    for path in ("schemas.py", "audit/__init__.py", "builders.py"):
        (tmp_path / "mine" / path).write_text("raise SystemExit('the wrong module')")

    def command(*arguments, status=0, **more):
        call = ("python", "-m", "earmark", *arguments)
        done = run(*call, cwd=tmp_path / "mine", env=environment | more)
        assert done.returncode == status, done.stdout + done.stderr
        return done

    return command


@pytest.mark.slow
def test_the_example_goes_from_a_build_to_the_hub(call, tmp_path):
    call("build", "tones", "--preset=smoke", "--out=out")
    release = tmp_path / "mine/out/releases/tones"
    assert json.loads(call("audit", release, "--strict", "--json").stdout)["complete"]
    assert "Tones" in (tmp_path / "mine/out/reports/tones.html").read_text()
    assert "upstream" not in (release / "README.md").read_text()
    with LoopbackHub(tmp_path) as hub:
        shown = call("publish", release, "lab/tones", "--dry-run", **hub.environment)
    assert "lab/tones" in shown.stdout

    # Two answers are 49 and 51 cents sharp, one is no number, and five are missing.
    tones = read_jsonl(release / "labels.jsonl")
    answers = [
        tones[0]["pitch_hz"] * 2 ** (49 / 1200),
        tones[1]["pitch_hz"] * 2 ** (51 / 1200),
        "A",
    ]
    rows = [f"{tone['id']},{answer}\n" for tone, answer in zip(tones, answers, strict=False)]
    (tmp_path / "mine/p.csv").write_text("id,pitch_hz\n" + "".join(rows))
    call("score", release, "--predictions=p.csv", "--output=scores")
    score = json.loads((tmp_path / "mine/scores/metrics.json").read_text())
    assert (score["missing"], score["unparsed"]) == (5, 1)
    assert score["metrics"] == {"overall": {"accuracy": 1 / 8}}

    loudest = "abs(numpy.fft.rfft(question.audio[0].samples[:, 0])).argmax()"  # bins of 1 Hz
    (tmp_path / "mine/ear.py").write_text(f"import numpy\nhear = lambda question: {loudest}\n")
    call("run", release, "--system=ear:hear", "--output=run")
    score = json.loads((tmp_path / "mine/run/metrics.json").read_text())
    assert (score["items"], score["metrics"]) == (8, {"overall": {"accuracy": 1}})

    assert json.loads(call("reproduce", release, "--json").stdout)["findings"] == []
    recorded = json.loads((release / "provenance.json").read_text())["versions"]
    assert {"earmark-tones", "earmark-tones source"} <= recorded.keys()

    # An edit of the plugin, with the same version, renders again, and the gate hears the fault.
    source = tmp_path / "site/earmark_tones/build.py"
    source.write_text(source.read_text().replace("n * tone.pitch_hz", "n * (tone.pitch_hz + 1)"))
    assert "signal.pitch" in call("build", "tones", "--preset=smoke", "--out=out", status=1).stderr
    assert "earmark-tones source was" in call("reproduce", release, status=1).stdout
    assert "not installed" in run("earmark", "audit", release).stdout


def test_a_plugin_that_fails_to_load_is_named_and_the_others_work(call, tmp_path):
    site = tmp_path / "site"
    (site / "bad_one.py").write_text("import no_such_library")
    (site / "bad_two.py").write_text(
        "from dataclasses import replace\nfrom earmark_tones import RECIPE\n"
        "LATE = replace(RECIPE, name='late', builder='bad_one:BUILDER')\n"
        "SEED = replace(RECIPE, name='seed')\nTWIN = replace(RECIPE, name='dish-bench')"
    )
    points = {"early": "bad_one:RECIPE", "late": "bad_two:LATE", "seed": "bad_two:SEED"}
    install(site, "a-bad-one", points | {"dish-bench": "bad_two:TWIN", "other": "bad_two:RECIPE"})
    listed = json.loads(call("recipes", "--json").stdout)
    packages = {recipe["name"]: recipe["package"] for recipe in listed["recipes"]}
    assert packages.items() >= {
        *dict.fromkeys(RECIPES, "earmark").items(),
        ("tones", "earmark-tones"),
    }
    assert {failure["name"] for failure in listed["failed"]} == {"early", "dish-bench", "other"}

    planned = call(
        "build", "all", "--preset=smoke", "--set=late.count=3", "--", "--dry-run", "--quiet=all"
    )
    for name in points:
        assert f"the recipe {name} of the package a-bad-one cannot be loaded" in planned.stderr
    for name in ("early", "late"):
        assert "no_such_library" in call("build", name, status=2).stderr


def test_all_means_every_installed_recipe(tmp_path):
    script = (
        "from earmark_builders.spine.configuration import resolve_config as resolve\n"
        "print(*resolve({'recipes': ['all']}).recipes)"
    )
    done = run("python", "-c", script, env=install_example(tmp_path))
    assert sorted(done.stdout.split()) == sorted([*RECIPES, "tones"])
