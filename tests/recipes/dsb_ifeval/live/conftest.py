import json
import os

import pytest

import earmark
from earmark_recipes.dsb_ifeval import live
from earmark_scoring.running import loop
from tests.recipes.dsb_ifeval.score import tiny

KEY = "sk-test-0123456789abcdef"
PROVENANCE = {"recipe": "dsb-ifeval", "built_by": "earmark 0.1.0", "seed": 0, "license": "CC0-1.0"}
PROVENANCE |= {
    "config": {},
    "versions": {},
    "inputs": [],
    "models": [],
    "code": {},
    "exceptions": [],
}


@pytest.fixture(autouse=True)
def pauses(monkeypatch):
    """No retry sleeps, and no endpoint or key of the developer's is used."""
    for name in [name for name in os.environ if name.startswith("OPENAI_")]:
        monkeypatch.delenv(name)
    monkeypatch.setenv("OPENAI_API_KEY", KEY)
    asked = []
    monkeypatch.setattr(loop, "pause", lambda stop, seconds: asked.append(seconds))
    return asked


class Bench:
    """A tiny release, a server, and the folder of a run."""

    def __init__(self, server, clock, kind, folder):
        self.server, self.clock, self.kind = server, clock, kind
        self.root, self.output = folder / "release", folder / "out"

    def run(self, *actions, level="L1", **options):
        if not self.root.exists():
            turns = [{"index": 1, "timeout_s": 1}, {"index": 2, "timeout_s": 0.1}]
            rows = [tiny.row(action, level, turns=turns) for action in actions]
            (tiny.build(self.root, rows) / "manifest.jsonl").unlink()
            (self.root / "provenance.json").write_text(json.dumps(PROVENANCE))
            earmark.seal(self.root)
        options = {"url": self.server.url, "concurrency": 1} | options
        return earmark.run(self.root, f"{self.kind}:a-model", self.output, **options)

    def results(self):
        rows = map(json.loads, (self.output / "results.jsonl").read_text().splitlines())
        return {row["test_case_id"].split("-")[2]: row for row in rows}

    def record(self):
        (path,) = self.output.glob("runs/*.rec.json")
        return json.loads(path.read_text())

    def replies(self):
        return list(map(json.loads, (self.output / "replies.jsonl").read_text().splitlines()))


@pytest.fixture
def bench(request, tmp_path, monkeypatch):
    """Parametrize it with "realtime", "beta" or "moshi"."""
    from tests.recipes.dsb_ifeval.live import servers

    kind = "moshi" if request.param == "moshi" else "realtime"
    protocol = servers.Moshi if kind == "moshi" else servers.Realtime
    server = servers.Server(protocol, is_beta=request.param == "beta")
    clock = servers.LockStep(server)
    monkeypatch.setattr(live, "monotonic", clock.monotonic)
    monkeypatch.setattr(live, "sleep", clock.sleep)
    monkeypatch.setattr(live, "SimpleQueue", clock.inbox)
    yield Bench(server, clock, kind, tmp_path)
    servers.until(lambda: not server.open)  # the client hangs up, whatever happened
    server.stop()
    assert not server.violations
    assert not [p for p in tmp_path.rglob("*") if p.is_file() and KEY.encode() in p.read_bytes()]
