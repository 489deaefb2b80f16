"""A dataset of no recipe is published only if its audit passes."""

import shutil

import pytest

import earmark
from earmark_schemas.errors import GateError
from tests.audit.layouts.writers import write_jsonl
from tests.earmark.hub.folders import REPO, contents
from tests.support import write_noise


@pytest.fixture
def dataset(tmp_path):
    """Its own table has the name of Earmark's manifest."""
    rows = []
    for number, split in enumerate(["train", "train", "test"]):
        write_noise(tmp_path / f"calls/{number}.wav", number)
        rows.append({"audio_filepath": f"{number}.wav", "duration": 1, "split": split})
    write_jsonl(tmp_path / "calls/manifest.jsonl", rows)
    return tmp_path / "calls"


def test_a_sound_dataset_is_published_once_sealed(hub, dataset):
    with pytest.raises(earmark.InputError, match="earmark seal"):
        earmark.publish(dataset, REPO)
    earmark.seal(dataset)
    assert earmark.publish(dataset, REPO).unchecked == ()
    assert hub.datasets[REPO].files() == contents(dataset)
    assert earmark.verify(f"hf://datasets/{REPO}").ok


def test_a_leak_stops_it_until_a_contract_accepts_that(hub, dataset, tmp_path):
    shutil.copy(dataset / "0.wav", dataset / "2.wav")
    earmark.seal(dataset)
    with pytest.raises(GateError, match=r"(?s)nothing was sent.*split\.content.*2\.wav"):
        earmark.publish(dataset, REPO)
    assert not hub.datasets
    (contract := tmp_path / "c.yaml").write_text(
        "accept: [{code: split.content, reason: a jingle}]"
    )
    assert earmark.publish(dataset, REPO, contract=contract).commit


def test_audio_that_could_not_be_checked_stops_it(hub, dataset):
    (dataset / "more.zip").write_bytes(b"PK")
    earmark.seal(dataset)
    with pytest.raises(GateError, match=r"could not check schema\.audio"):
        earmark.publish(dataset, REPO)
    assert not hub.datasets
