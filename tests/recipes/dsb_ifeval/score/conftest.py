import importlib.util
from pathlib import Path

import pytest

from tests.recipes.dsb_ifeval.score import tiny


@pytest.fixture(scope="session")
def nine(tmp_path_factory):
    """A release with one case of each action. Tests must not change it."""
    return tiny.build(tmp_path_factory.mktemp("nine"), map(tiny.row, tiny.VERIFIERS))


@pytest.fixture
def runs(tmp_path):
    return tmp_path / "runs"


@pytest.fixture(scope="session")
def silero_folder():
    # Found without importing the package, which would need torch.
    spec = importlib.util.find_spec("silero_vad")
    if spec is None:
        pytest.skip("Silero's ONNX file is absent: pip install --no-deps silero-vad")
    return Path(spec.origin).parent / "data"
