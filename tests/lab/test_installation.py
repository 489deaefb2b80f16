"""New environments, as a user without a checkout makes them. These download packages."""

import os
import subprocess
import sys

import pytest

from tests.earmark.hub.server import LoopbackHub
from tests.support import ROOT


def wheel(folder):
    command = [sys.executable, "-m", "hatchling", "build", "-t", "wheel", "-d", folder]
    subprocess.run(command, cwd=ROOT, check=True, capture_output=True)
    return next(folder.glob("*.whl"))


def last_commit(_):
    return f"git+{ROOT.as_uri()}"


@pytest.mark.parametrize("source", [wheel, last_commit])
def test_it_builds_in_a_folder_with_a_space_and_its_own_schemas(
    source, lend_speech, differences, tmp_path
):
    programs, folder = tmp_path / "env/bin", tmp_path / "my project"
    subprocess.run([sys.executable, "-m", "venv", programs.parent], check=True)
    install = [programs / "pip", "install", "-c", ROOT / "constraints.txt", source(tmp_path)]
    subprocess.run(install, check=True, capture_output=True)
    folder.mkdir()
    (folder / "schemas.py").write_text("raise SystemExit('the wrong schemas')")
    lend_speech(folder / "results/smoke")
    build = [programs / "earmark", "build", "--preset", "smoke"]
    done = subprocess.run(build, cwd=folder, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    assert differences(folder / "results/smoke") == {}
    assert len(list(folder.glob("results/smoke/reports/*.html"))) == 4

    # With flags for Snakemake its own output is shown, up to the interpreter's last words.
    shown = [*build, "rir-bench-hard", "--out", "shown", "--", "--printshellcmds"]
    done = subprocess.run(shown, cwd=folder, capture_output=True, text=True)
    assert (done.returncode, "Traceback" in done.stderr) == (0, False), done.stderr


def test_the_tutorials_recipe_works_beside_the_wheel(tmp_path):
    programs, folder = tmp_path / "env/bin", tmp_path / "my project"
    subprocess.run([sys.executable, "-m", "venv", programs.parent], check=True)
    install = [programs / "pip", "install", "-c", ROOT / "constraints.txt", wheel(tmp_path)]
    subprocess.run([*install, ROOT / "examples/tones"], check=True, capture_output=True)
    (folder / "audit").mkdir(parents=True)
    for path in ("schemas.py", "audit/__init__.py"):
        (folder / path).write_text("raise SystemExit('the wrong module')")
    release = "out/releases/tones"
    with LoopbackHub(tmp_path) as hub:
        environment = {k: v for k, v in os.environ.items() if k != "PYTHONPATH"} | hub.environment
        for call in (
            "build tones --out out",
            f"audit {release} --strict",
            f"score {release} --predictions {release}/labels.jsonl --output scores --strict",
            f"reproduce {release}",
            f"report {release} --output page.html",
            f"publish {release} lab/tones --dry-run",
        ):
            command = [programs / "python", "-m", "earmark", *call.split()]
            done = subprocess.run(command, cwd=folder, env=environment, capture_output=True)
            assert done.returncode == 0, done.stdout + done.stderr
