import json

import pytest

from tests.recipes.dish_bench.score import fabricated


@pytest.fixture(scope="session")
def small(tmp_path_factory):
    """Every task over four scenes, without audio. Tests must not change it."""
    return fabricated.build(tmp_path_factory.mktemp("small"), fabricated.every_task(4))


@pytest.fixture
def scored(tmp_path):
    """Return a function that scores rows, or a file's bytes, into `out` and gives metrics.json."""

    def score(root, rows, *flags):
        path = tmp_path / "predictions.jsonl"
        path.write_bytes(rows) if isinstance(rows, bytes) else fabricated.write_rows(path, rows)
        assert fabricated.run_scorer(root, path, tmp_path / "out", *flags) == 0
        return json.loads((tmp_path / "out" / "metrics.json").read_text())

    return score


@pytest.fixture
def refused(tmp_path, capsys):
    """Return a function that expects an exit status and no output, and gives the message."""

    def score(root, rows, *flags, status=2):
        path = tmp_path / "predictions.jsonl"
        path.write_bytes(rows) if isinstance(rows, bytes) else fabricated.write_rows(path, rows)
        capsys.readouterr()
        assert fabricated.run_scorer(root, path, tmp_path / "none", *flags) == status
        printed = capsys.readouterr()
        assert not printed.out
        assert not (tmp_path / "none").exists()
        return printed.err

    return score
