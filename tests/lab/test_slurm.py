import json
import os
import shutil
import subprocess
from pathlib import Path

import pytest

from earmark_manifests.files import locked
from tests.support import ROOT, run, write_noise

CLUSTER = Path(__file__).with_name("cluster.sh")
FLAGS = ["--workflow-profile", "slurm", "--slurm-status-command", "squeue", "--slurm-no-account"]
FLAGS += ["--slurm-init-seconds-before-status-checks", "2", "--seconds-between-status-checks", "2"]


@pytest.fixture
def cluster(shared_folder):
    with locked(shared_folder / "cluster.lock"):  # a machine has room for one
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


@pytest.mark.usefixtures("cluster")
def test_an_audit_in_shards_finds_what_a_local_one_does(tmp_path, monkeypatch):
    for number in range(9):
        write_noise(
            tmp_path / "sounds" / ("train", "test")[number % 2] / f"{number}.wav", number % 7
        )
    monkeypatch.setenv("EARMARK_CACHE_DIR", str(tmp_path / "local"))
    local = run("earmark", "audit", "sounds", "--json", cwd=tmp_path)
    monkeypatch.setenv("EARMARK_CACHE_DIR", str(tmp_path / "shared"))
    done = run("earmark", "audit", "sounds", "--json", "--shards", 3, "--", *FLAGS, cwd=tmp_path)
    assert (done.returncode, done.stdout) == (1, local.stdout), done.stderr
    assert [f["code"] for f in json.loads(done.stdout)["findings"]] == ["split.content"] * 2

    listing = ["squeue", "--noheader", "--states=all", "--format=%T"]
    assert subprocess.check_output(listing, text=True).split() == ["COMPLETED"] * 3
    # One pack of measurements from each job, and none from the audit that followed.
    assert len(list(tmp_path.glob("shared/audit/signals-*/*.pack"))) == 3
