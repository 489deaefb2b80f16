"""`earmark audit DIR` as a user meets it: bad input, the outputs, checksums and other datasets."""

import hashlib
import json
import shutil
import struct
import sys

import pytest
import soundfile
from pyarrow import parquet

import earmark
from earmark.cli import main
from earmark_manifests.tree import fingerprint
from tests.audit.layouts.writers import write_jsonl
from tests.support import codes, run, write_noise


@pytest.fixture
def call(capfd):
    def command(*arguments):
        with pytest.raises(SystemExit) as ended:
            main(list(map(str, arguments)))
        return ended.value.code, *capfd.readouterr()

    return command


def test_a_folder_without_audio_says_what_it_holds(call, tmp_path):
    assert call("audit", tmp_path)[::2] == (
        2,
        f"earmark: {tmp_path}: is empty; name the folder that holds the dataset\n",
    )
    (tmp_path / "notes.txt").write_text("soon")
    status, _, error = call("audit", tmp_path)
    assert status == 2
    assert "has no audio among" in error
    assert "notes.txt" in error


def test_two_tables_are_refused_until_one_is_named(call, sounds):
    for name in ("old.csv", "new.csv"):
        (sounds / name).write_text("file,kind\n" + "".join(f"{n}.wav,a\n" for n in range(4)))
    status, _, error = call("audit", sounds)
    assert status == 2
    assert all(word in error for word in ("old.csv", "new.csv", "--table"))
    status, output, _ = call("audit", sounds, "--table", "new.csv", "--column", "label=kind")
    assert status == 0
    assert output.startswith("layout   table, from new.csv\ncolumns  audio=file, label=kind\n")
    assert "write ROLE=NAME" in call("audit", sounds, "--column", "kind")[2]


def test_bad_files_are_named_the_rest_is_checked_and_nothing_is_written(sounds, monkeypatch):
    data = bytearray((sounds / "train/dog/0.wav").read_bytes())
    data[40:44] = struct.pack("<I", 4_000_000_000)
    (sounds / "train/dog/0.wav").write_bytes(data)
    (sounds / "train/dog/phone.m4a").write_bytes(b"\0\0\0\x20ftypM4A " + bytes(200))
    shutil.copy(sounds / "train/cat/2.wav", sounds / "test/cat/again.wav")
    monkeypatch.setenv("EARMARK_CACHE_DIR", str(sounds / "cache"))
    monkeypatch.setenv("XDG_CACHE_HOME", str(sounds.parent / "cache"))
    before = fingerprint(sounds), sorted(sounds.rglob("*"))
    report = earmark.audit(sounds)
    assert [(f.code, f.path) for f in report.findings] == [
        ("schema.audio", "train/dog/0.wav"),
        ("split.content", "test/cat/again.wav"),
    ]
    assert "header states" in report.findings[0].message
    assert "phone.m4a" in report.as_text()
    assert not report.complete
    assert (fingerprint(sounds), sorted(sounds.rglob("*"))) == before


def test_what_cannot_be_opened_leaves_the_audit_incomplete(tmp_path):
    write_noise(tmp_path / "a.wav", 0)
    (tmp_path / "wav.scp").write_text("a a.wav\nb sox b.sph -t wav - |\n")
    report = earmark.audit(tmp_path)
    assert (report.ok, report.complete) == (True, False)
    assert report["schema.audio"].skip_reason.startswith("wav.scp:2 ")
    assert not earmark.audit(tmp_path, strict=True).ok


def test_the_summary_is_short_and_the_json_whole(call, sounds):
    for number in range(250):
        (sounds / f"train/dog/empty-{number}.wav").touch()
    status, output, _ = call("audit", sounds)
    assert status == 1
    assert len(output.splitlines()) < 15
    assert "error schema.audio: broken audio (250)" in output
    assert "and 247 more" in output
    record = json.loads(call("audit", sounds, "--json")[1])
    assert len({finding["path"] for finding in record["findings"]}) == 250
    assert record["dataset"]["splits"] == {"test": 1, "train": 253}


def test_a_terminal_is_told_what_was_understood_before_the_pass(call, sounds, monkeypatch):
    monkeypatch.setattr(sys.stdout, "isatty", lambda: True)
    monkeypatch.setattr("earmark_audit.audio_checks.measure", lambda *_, **__: sys.exit(9))
    status, output, _ = call("audit", sounds)
    assert status == 9
    assert "audio    4 files, about 4.0 s, 2 labels" in output


def test_the_table_of_files_has_measurements_findings_and_groups(corpus):
    corpus.write(1, corpus.read(0) / 2)
    (corpus.root / corpus.path(2)).write_text("lost")
    corpus.rows[3]["text"] = f"=HYPERLINK({corpus.rows[3]['text']})"
    rows = corpus.table()
    first, copy, broken, formula = (rows[corpus.path(number)] for number in range(4))
    assert float(first["rms_db"]) - float(copy["rms_db"]) == pytest.approx(6.02, abs=0.02)
    assert [row["duplicate_group"] for row in (first, copy, formula)] == ["1", "1", ""]
    assert copy["findings"] == "label.conflict signal.duplicate"
    assert (broken["findings"], broken["peak"], broken["split"]) == ("schema.audio", "", "train")
    assert formula["text"].startswith("'=HYPERLINK(")
    corpus.audit(files=corpus.root.parent / "files.parquet")
    table = parquet.read_table(corpus.root.parent / "files.parquet").to_pydict()
    assert table["path"] == list(rows)
    assert corpus.rows[3]["text"] in table["text"]


@pytest.mark.parametrize(
    ("place", "message"), [("sounds/files.csv", "inside the dataset"), ("a.xlsx", "ends in .csv")]
)
def test_a_wrong_place_for_the_table_is_refused_at_once(sounds, place, message):
    with pytest.raises(earmark.InputError, match=message):
        earmark.audit(sounds, files=sounds.parent / place, announce=pytest.fail)


@pytest.mark.parametrize("name", ["sounds/MD5SUMS", "sounds/train/checksums.md5", "hashes.lst"])
def test_a_checksum_list_is_verified_if_there_is_one(sounds, name):
    assert earmark.audit(sounds, strict=True).not_applicable["bytes.changed"]
    files = sorted(sounds.rglob("*.wav"))
    lines = [f"{hashlib.md5(f.read_bytes()).hexdigest()}  {f.relative_to(sounds)}\n" for f in files]
    (sounds.parent / name).write_text("".join(lines))
    options = {} if name.startswith("sounds") else {"checksums": sounds.parent / name}
    assert earmark.audit(sounds, strict=True, **options)["bytes.changed"].status == "passed"
    write_noise(files[0], 99)
    assert codes(earmark.audit(sounds, **options)) == {"bytes.changed"}


def test_a_sealed_file_is_hashed_once_and_a_changed_one_is_heard_anew(sounds, monkeypatch):
    earmark.seal(sounds)
    first = earmark.audit(sounds).as_json()
    with monkeypatch.context() as patch:
        patch.setattr("earmark_audit.signals.measuring._digest", pytest.fail)
        assert earmark.audit(sounds).as_json() == first
    shutil.copy(sounds / "train/cat/2.wav", sounds / "test/cat/3.wav")
    assert codes(earmark.audit(sounds)) == {"bytes.changed", "split.content"}


def test_a_list_of_unpacked_archives_is_no_fault_but_a_damaged_list_is(sounds):
    (sounds / "md5sum.txt").write_text(f"{'0' * 32}  sounds.tar.gz\n")
    assert earmark.audit(sounds, strict=True).ok
    earmark.seal(sounds)
    manifest = sounds / "manifest.jsonl"
    manifest.write_bytes(manifest.read_bytes()[:-30])
    assert "schema.manifest" in codes(earmark.audit(sounds))


def test_a_test_set_is_found_inside_a_training_corpus(corpus, tmp_path):
    write_noise(tmp_path / "other/noise.wav", 0)
    assert corpus.audit(against=tmp_path / "other", strict=True).ok
    soundfile.write(tmp_path / "other/found.ogg", corpus.read(5), 16_000)
    [leak] = corpus.audit(against=tmp_path / "other").findings
    assert (leak.code, leak.path, *leak.related) == (
        "split.content",
        corpus.path(5),
        "../other/found.ogg",
    )
    with pytest.raises(earmark.InputError, match="files in common"):
        corpus.audit(against=tmp_path)


def test_a_dataset_whose_table_is_manifest_jsonl_is_sealed_and_compared(sounds):
    paths = [str(file.relative_to(sounds)) for file in sorted(sounds.rglob("*.wav"))]
    write_jsonl(sounds / "manifest.jsonl", [{"audio_filepath": p, "duration": 1} for p in paths])
    assert earmark.audit(sounds, strict=True).ok
    earmark.seal(sounds)
    report = earmark.audit(sounds, strict=True)
    assert (report.ok, report.dataset.layout, report["bytes.changed"].examined) == (True, "nemo", 5)
    changed = shutil.copytree(sounds, sounds.parent / "changed")
    write_noise(changed / paths[0], 99)
    assert [change.path for change in earmark.diff(sounds, changed).files] == paths[:1]


def test_an_audit_that_needs_no_model_loads_none(corpus):
    assert "Add --words" in corpus.audit().as_text()
    script = "import earmark, sys; assert earmark.audit(sys.argv[1]).ok; print(*sys.modules)"
    loaded = {
        name.split(".")[0] for name in run("python", "-c", script, corpus.root).stdout.split()
    }
    assert "soundfile" in loaded
    assert not loaded & {"onnxruntime", "torch", "huggingface_hub", "snakemake", "earmark_builders"}


def test_shards_leave_nothing_to_decode(sounds, tmp_path, monkeypatch):
    monkeypatch.setenv("EARMARK_CACHE_DIR", str(tmp_path / "a cache"))
    report = earmark.audit(sounds, shards=2, cores=1)
    assert (report.heard.measured.decoded, len(report.heard.measured.rows)) == (0, 4)
    assert report.as_json() == earmark.audit(sounds).as_json()
    assert not list(tmp_path.glob("a cache/audit/shards-*"))
