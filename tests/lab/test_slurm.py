import os
import shutil
import subprocess
from pathlib import Path

import pytest

from tests.support import ROOT, run

CLUSTER = Path(__file__).with_name("cluster.sh")
FLAGS = ["--workflow-profile", "slurm", "--slurm-status-command", "squeue", "--slurm-no-account"]
FLAGS += ["--slurm-init-seconds-before-status-checks", "2", "--seconds-between-status-checks", "2"]


@pytest.fixture
def cluster():
    if os.geteuid() or not shutil.which("slurmd") or Path("/etc/slurm/slurm.conf").exists():
        pytest.skip("needs root, and Debian's Slurm packages with no cluster set up")
    subprocess.run([CLUSTER, "start"], check=True)
    yield
    subprocess.run([CLUSTER, "stop"], check=True)


@pytest.mark.usefixtures("cluster")
def test_a_build_through_slurm_has_the_same_bytes(differences, usual, lend_speech, tmp_path):
    lend_speech(tmp_path / "results/smoke")
    snakefile = ["--snakefile", ROOT / "Snakefile"]
    done = run("snakemake", "all", *snakefile, *FLAGS, "--config", "preset=smoke", cwd=tmp_path)
    assert done.returncode == 0, done.stderr
    assert differences(tmp_path / "results/smoke") == {}

    listing = ["squeue", "--noheader", "--states=all", "--format=%T %m %l"]
    jobs = [line.split() for line in subprocess.check_output(listing, text=True).splitlines()]
    assert len(jobs) >= len(list(usual.glob("work/**/*.usage.json")))
    assert {state for state, _, _ in jobs} == {"COMPLETED"}
    assert all(memory != "0" and limit != "UNLIMITED" for _, memory, limit in jobs)
    print(f"{len(jobs)} jobs")
