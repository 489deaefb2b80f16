"""A contract file is the whole recipe of any folder."""

import json
import re
import shutil

import pytest
import soundfile
import yaml
from hypothesis import given
from hypothesis import strategies as st

import earmark
from earmark_audit.contracts import read_contract
from earmark_schemas.errors import InputError
from tests.audit.foreign.writing import audit_sealed, drop, remove, update, write, write_rows
from tests.support import ROOT, codes, write_noise

CONTRACT = re.search(r"```yaml\n(.*?)```", (ROOT / "docs/other-snapshots.md").read_text(), re.S)[1]
TRAIN, TEST = "data/train-0.parquet", "data/test.jsonl"


@pytest.fixture
def folder(tmp_path):
    """The folder that the manual's contract describes."""
    root = tmp_path / "calls"
    clips = [
        {"clip_id": n, "audio": {"path": f"audio/{n}.wav"}, "speaker": 1 + n // 2, "label": label}
        for n, label in enumerate(["dog", "cat", "dog", "cat", "dog", "cat"])
    ]
    for clip in clips:
        write_noise(root / clip["audio"]["path"], clip["clip_id"])
    write_rows(root / TRAIN, clips[:2])
    write_rows(root / "data/train-1.parquet", clips[2:4])
    write_rows(root / TEST, clips[4:])
    write(root / "speakers.csv", "\ufeffspeaker_id;name\r\n1;Ann\r\n2;Bo\r\n\r\n3;Cy\r\n")
    return root


def audited(root, text=CONTRACT, **options):
    write(root.parent / "contract.yaml", text)
    return audit_sealed(root, contract=root.parent / "contract.yaml", **options)


def test_a_folder_that_meets_its_contract_passes_a_strict_audit(folder):
    report = audited(folder, strict=True)
    assert (report.findings, report.ok, report.complete) == ([], True, True)
    assert audited(folder, json.dumps(yaml.safe_load(CONTRACT)), strict=True).ok
    assert audited(folder, "tables: {speakers: {path: speakers.csv}}", strict=True).ok


@pytest.mark.parametrize(
    ("code", "damage"),
    [
        ("count.contract", drop(TEST, 1)),
        ("count.contract", update(TEST, label="cat")),
        ("schema.row", update(TEST, 1, label="")),
        ("schema.row", update(TEST, speaker={"id": 3})),
        ("schema.row", lambda root: write(root / "speakers.csv", "speaker_id\n1\n2\n3\n4,5")),
        ("link.id", update(TEST, clip_id="0")),
        ("link.reference", update(TEST, speaker=9)),
        ("link.path", remove("audio/0.wav")),
        ("link.path", update(TEST, audio={"path": "../calls/audio/4.wav"})),
        ("split.label", update(TEST, split="train")),
        ("split.key", update(TEST, speaker=1)),
        ("schema.audio", lambda root: write(root / "audio/0.wav", "no sound")),
        ("split.content", lambda root: shutil.copy(root / "audio/0.wav", root / "audio/4.wav")),
    ],
)
def test_damage_is_found_by_its_code(folder, code, damage):
    damage(folder)
    report = audited(folder)
    assert (codes(report), report.ok) == ({code}, False)


def test_an_open_quotation_mark_hides_no_row(tmp_path):
    root = tmp_path / "corpus"
    write(
        root / "train.tsv", 'speaker\ttext\ns1\t"Stop, she said.\ns9\tNo.\ns2\tGo on."\ns3\tYes.\n'
    )
    write(root / "test.tsv", "speaker\ttext\ns9\tHello.\n")
    text = "tables: {clips: {splits: {train: train.tsv, test: test.tsv}, split_keys: speaker}}"
    report = audited(root, text)
    assert not report.ok
    assert re.search("split.key .*s9|schema.row train.tsv: line 2", report.as_text())


def test_no_check_passes_on_part_of_a_table(folder):
    (folder / TEST).write_text((folder / TEST).read_text() + "{")
    passed = {code for code, own in audited(folder).checks.items() if own.status == "passed"}
    assert not {code for code in passed if code.startswith(("link.", "split."))}


def test_other_bytes_of_one_sound_fail_only_where_the_contract_keeps_splits_apart(folder):
    samples, rate_hz = soundfile.read(folder / "audio/0.wav")
    soundfile.write(folder / "audio/5.wav", samples / 2, rate_hz)
    [leak] = [f for f in audited(folder).findings if f.severity == "error"]
    assert (leak.code, leak.path, *leak.related) == ("split.content", "audio/0.wav", "audio/5.wav")
    report = audited(folder, CONTRACT.replace("[speaker, audio.path]", "speaker"), strict=True)
    assert (report.ok, codes(report)) == (True, {"split.content", "label.conflict"})


def test_the_reported_case_of_one_recording_with_other_tags(real_data):
    case = real_data.parent / "cases/same-audio-other-bytes"
    report = earmark.audit(case / "data", contract=case / "contract.yaml", strict=True)
    errors = [(f.code, f.path, *f.related) for f in report.findings if f.severity == "error"]
    assert errors == [("split.content", "a.wav", "b.wav")]


def test_a_seal_is_not_needed_but_then_only_sealed_files_count(folder):
    write(folder.parent / "contract.yaml", CONTRACT)
    report = earmark.audit(folder, contract=folder.parent / "contract.yaml", strict=True)
    assert (report.ok, "bytes.changed" in report.not_applicable) == (True, True)
    (folder / "speakers.csv").rename(folder.parent / "speakers.csv")
    earmark.seal(folder)
    (folder.parent / "speakers.csv").rename(folder / "speakers.csv")
    report = earmark.audit(folder, contract=folder.parent / "contract.yaml")
    assert codes(report) == {"bytes.extra", "schema.layout", "count.contract"}


def test_a_split_field_optional_links_and_paths_beside_the_table(folder):
    write(folder / "audio/list.tsv", "file\tpart\tafter\n0.wav\ta\t\n1.wav\tb\t0.wav\n")
    text = """tables:
      list: {path: audio/list.tsv, id: file, files: file, files_from: table, split: part,
             split_keys: file, references: {after: list.file}, optional: after}
    """
    assert audited(folder, text, strict=True).ok
    assert codes(audited(folder, text.replace(", optional: after", ""))) == {"schema.row"}


@pytest.mark.parametrize("word", ["id: clip_id", "required: label", "clips.label"])
def test_a_misspelt_field_is_a_finding_that_names_the_nearest(folder, word):
    report = audited(folder, CONTRACT.replace(word, word[:-1]))
    assert not report.ok
    assert f"did you mean '{re.split('[ .]', word)[1]}'?" in report.as_text()


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        (
            "split_keys",
            "split_key",
            r"yaml:\d+: unknown key .*did you mean 'tables.clips.split_keys'",
        ),
        ("tables", "tabels", "did you mean 'tables'"),
        ("speaker: speakers", "speaker: speekers", "unknown table 'speekers'; did you mean"),
        ("id: speaker_id", "id: [speaker_id, name]", "write speakers.FIELD"),
        ("clips.label.dog", "clip.label.dog", "unknown table 'clip'; did you mean 'clips'"),
        ("clips.label.dog", "clips.label", "TABLE.FIELD.VALUE"),
        ("path: speakers.csv", "path: ../speakers.csv", "leaves the folder"),
        ("path: speakers.csv", "files: name", "give either `path`"),
        ("path: speakers.csv", "path: a.csv\n    split_keys: name", "needs `split`"),
        ("rows: 6", "rows:", "rows: is empty"),
        ("[speaker, audio.path]", "", "split_keys: is empty"),
        ("rows: 6", "rows: yes", "expected a count"),
        (CONTRACT, "", "needs `counts` or `tables`"),
    ],
    ids=lambda text: text[:20],
)
def test_a_faulty_contract_is_refused_with_a_remedy(folder, old, new, message):
    with pytest.raises(InputError, match=message):
        audited(folder, CONTRACT.replace(old, new))


def test_tables_add_to_a_recipes_checks(copy_of, theirs):
    text = "recipe: rir-bench-hard\ntables: {own: {path: metadata.parquet, rows: 1}}"
    report = audited(copy_of("rir-bench-hard"), text)
    assert (codes(report), report["signal.geometry"].status) == ({"count.contract"}, "passed")
    with pytest.raises(InputError, match="but the release is dish-bench"):
        audited(theirs("dish-base"), text)


def test_any_edit_of_a_contract_is_read_or_refused(tmp_path):
    words = re.findall(r"\w+|\W", CONTRACT)

    @given(st.integers(0, len(words) - 1), st.sampled_from(["", "[]", "{}", "~", "7", "*", "a.b"]))
    def check(at, word):
        write(tmp_path / "c.yaml", "".join([*words[:at], word, *words[at + 1 :]]))
        try:
            outcome = read_contract(tmp_path / "c.yaml").tables
        except InputError as error:
            outcome = "c.yaml" in str(error)
        assert outcome

    check()
