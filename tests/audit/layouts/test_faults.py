"""Folders as people really have them. Nothing is decoded, so empty files stand in for audio."""

import json
import os
import tarfile

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from hypothesis import given
from hypothesis import strategies as st

import earmark
from earmark_audit.layouts import read_dataset
from earmark_audit.layouts.folder import Folder, NotFoundError
from earmark_schemas.errors import InputError
from tests.audit.layouts.writers import write_jsonl, write_lines, write_tar


@pytest.fixture
def root(tmp_path):
    (tmp_path / "set").mkdir()
    return tmp_path / "set"


def make(root, audio="", files=None):
    for path, text in (dict.fromkeys(audio.split(), "") | (files or {})).items():
        (root / path).parent.mkdir(parents=True, exist_ok=True)
        (root / path).write_text(text, encoding="utf-8")
    return root


def places(dataset):
    return [(problem.code, problem.path, problem.line) for problem in dataset.problems]


def field(dataset, name):
    return {clip.source.name: getattr(clip, name) for clip in dataset.clips}


# Folders


def test_suffixes_splits_labels_and_litter(root):
    make(root, "TRAIN/dog/a.WAV TRAIN/train/b.m4a dev-clean/dog/c.sph TRAIN/dog/._a.WAV notes.txt")
    dataset = read_dataset(root)
    assert [(c.source.path, c.split, c.label) for c in dataset.clips] == [
        ("TRAIN/dog/a.WAV", "train", "dog"),
        ("TRAIN/train/b.m4a", "train", "train"),
        ("dev-clean/dog/c.sph", "dev-clean", "dog"),
    ]
    assert dataset.litter == 1


def test_a_class_named_train_is_no_split(root):
    dataset = read_dataset(make(root, "audio/dog/a.wav audio/rain/b.wav audio/train/c.wav"))
    assert (dataset.splits, [c.label for c in dataset.clips]) == ([], ["dog", "rain", "train"])


def test_folders_can_be_speakers(root):
    dataset = read_dataset(make(root, "ann/1.wav bo/1.wav"), columns={"speaker": "folder"})
    assert [(c.speaker, c.label) for c in dataset.clips] == [("ann", None), ("bo", None)]


@pytest.mark.parametrize(
    ("files", "message"),
    [
        ({}, "is empty"),
        ({"notes.txt": "x", "._a.wav": ""}, "has no audio among its 1 files"),
        ({"all.zip": ""}, "unpack them first"),
        ({"metadata.csv": "file_name,text\na.wav,hi\n"}, "metadata.csv names some"),
        ({"a.parquet": "version https://git-lfs"}, "a.parquet is not readable Parquet"),
    ],
)
def test_no_audio_is_refused(root, files, message):
    with pytest.raises(InputError, match=message):
        read_dataset(make(root, "", files))


def test_links_are_reported_or_followed(root, tmp_path):
    make(tmp_path, "set/a.wav outside/b.wav")
    (root / "inside.wav").symlink_to("a.wav")
    (root / "out.wav").symlink_to("../outside/b.wav")
    (root / "gone.wav").symlink_to("nothing")
    (root / "more").symlink_to("../outside")
    (root / "loop").symlink_to(".")
    (tmp_path / "outside/again").symlink_to(".")
    os.mkfifo(root / "pipe.wav")
    dataset = read_dataset(root)
    assert list(field(dataset, "id")) == ["a.wav", "inside.wav"]
    assert places(dataset) == [("link.path", f"{name}.wav", 0) for name in ("gone", "out", "pipe")]
    assert [entry.path for entry in dataset.unchecked] == ["loop", "more"]
    followed = read_dataset(root, follow_links=True)
    assert list(field(followed, "id")) == ["a.wav", "inside.wav", "more/b.wav", "out.wav"]


def test_the_links_of_the_hub_cache_are_files(tmp_path):
    make(tmp_path, "datasets--a--b/blobs/0f")
    snapshot = tmp_path / "datasets--a--b/snapshots/c"
    snapshot.mkdir(parents=True)
    (snapshot / "a.wav").symlink_to("../../blobs/0f")
    assert list(field(read_dataset(snapshot), "id")) == ["a.wav"]


# Tables


def test_each_fault_of_a_table_has_its_line(root):
    rows = "a.wav,1,2.5\nlost.wav,2,1\nb.wav,1,1\nc.wav,3,1,extra\nd.wav,4,long\n,5,1\ne.wav,6,1\n"
    files = {"metadata.csv": f"file_name,id,duration\n{rows}"}
    dataset = read_dataset(make(root, "a.wav b.wav c.wav d.wav e.wav", files))
    assert places(dataset) == [
        ("link.id", "metadata.csv", 4),
        ("link.orphan", "c.wav", 0),
        ("link.path", "metadata.csv", 3),
        *(("schema.row", "metadata.csv", line) for line in (5, 6, 7)),
    ]
    assert field(dataset, "duration_s") == {"a.wav": 2.5, "b.wav": 1, "d.wav": None, "e.wav": 1}
    assert len(dataset.sources) == 5


def test_a_table_as_a_spreadsheet_saves_it(root):
    text = "\ufeffMy clips\r\n\r\nClip;Speaker ID;Duration;Split\r\n"
    text += "a;ann;1,5;Train\r\n\r\nb;bo;2;TEST\r\n"
    dataset = read_dataset(make(root, "x/a.wav x/b.flac", {"list.csv": text}))
    found = [(c.source.path, c.speaker, c.duration_s, c.split) for c in dataset.clips]
    assert found == [("x/a.wav", "ann", 1.5, "train"), ("x/b.flac", "bo", 2, "test")]


def test_an_unreadable_table_is_not_passed_over(root):
    (make(root, "a.wav") / "metadata.csv").write_bytes(b"file_name,text\na.wav,caf\xe9\n")
    assert places(read_dataset(root)) == [("schema.row", "metadata.csv", 2)]


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("metadata.csv", ""),
        ("metadata.csv", "file_name,text\n"),
        ("list.csv", "```\nfile_name,text\na.wav,hi\n```\n"),
        ("train.json", "{'audio_filepath': 'a.wav'}\n"),
    ],
)
def test_metadata_that_names_no_audio_is_not_passed_over(root, name, text):
    dataset = read_dataset(make(root, "a.wav", {name: text}))
    assert [(code, path) for code, path, _ in places(dataset)] == [("schema.row", name)]


def test_other_tables_are_only_named(root):
    files = {"speakers.csv": "name,age\nann,30\n", "train_config.json": '{"rate": 1}'}
    dataset = read_dataset(make(root, "a.wav", files))
    assert (places(dataset), dataset.notes) == ([], ("these tables are not read: speakers.csv",))


def test_the_third_cell_of_ljspeech_may_be_a_speaker(root):
    dataset = read_dataset(make(root, "wavs/a.wav", {"metadata.csv": "wavs/a.wav|Hi there.|7\n"}))
    assert [(clip.text, clip.speaker) for clip in dataset.clips] == [("Hi there.", "7")]


@pytest.mark.parametrize("packed", [False, True])
@pytest.mark.parametrize(("sentences", "repeats"), [(6, 0), (12, 6)])
def test_an_id_may_number_the_sentences(root, packed, sentences, repeats):
    rows = [{"id": n % 6, "text": f"Line {n % sentences}", "audio": f"{n}.wav"} for n in range(12)]
    if packed:
        rows = [row | {"audio": {"bytes": b"x", "path": row["audio"]}} for row in rows]
        pq.write_table(pa.Table.from_pylist(rows), root / "a.parquet")
    else:
        write_jsonl(make(root, " ".join(row["audio"] for row in rows)) / "a.jsonl", rows)
    assert [problem.code for problem in read_dataset(root).problems] == ["link.id"] * repeats


def test_a_row_that_names_a_link_out_is_reported_once(root, tmp_path):
    make(tmp_path, "set/a.wav b.wav", {"set/t.csv": "file,label\na.wav,x\nb.wav,y\n"})
    (root / "b.wav").symlink_to("../b.wav")
    (problem,) = read_dataset(root).problems
    assert (problem.path, problem.line) == ("t.csv", 3)
    assert "is a link out of the folder" in problem.message
    make(root, "", {"t.csv": "file,label\na.wav,x\n../b.wav,y\n"})
    assert list(field(read_dataset(root), "label")) == ["a.wav"]
    assert list(field(read_dataset(root, follow_links=True), "label")) == ["a.wav", "../b.wav"]


def test_two_tables_need_a_choice(root):
    make(root, "a.wav", {"new.csv": "file,label\na.wav,dog\n", "old.tsv": "file\tlabel\na\tcat\n"})
    with pytest.raises(InputError, match=r"new\.csv and old\.tsv could both be the metadata"):
        read_dataset(root)
    assert field(read_dataset(root, table="old.tsv"), "label") == {"a.wav": "cat"}


def test_tables_of_splits_and_of_everything_are_no_rivals(root):
    rows = {"train": "1,dog,1\n", "test": "2,cat,\n", "all": "1,dog,1\n2,cat,\n"}
    make(root, "1.wav 2.wav", {f"{name}.csv": f"file,label,fold\n{rows[name]}" for name in rows})
    dataset = read_dataset(root)
    assert (field(dataset, "split"), places(dataset)) == ({"1.wav": "train", "2.wav": "test"}, [])
    assert len(dataset.clips) == 2


def test_one_file_in_two_splits_is_a_leak(root):
    make(root, "a.wav", {f"{name}.csv": "file,label\na.wav,dog\n" for name in ("train", "test")})
    assert places(read_dataset(root)) == [("split.content", "a.wav", 0)]


def test_checksum_lists_are_no_tables(root):
    earmark.seal(make(root, "a.wav b.wav", {"sums.csv": "path,md5\na.wav,0\n"}))
    dataset = read_dataset(root)
    assert (dataset.layout, dataset.problems, dataset.notes) == ("folders", [], ())


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"columns": {"speker": "who"}}, "did you mean 'speaker'"),
        ({"columns": {"speaker": "woh"}}, "did you mean 'who'"),
        ({"columns": {"audio": "fiel"}}, "did you mean 'file'"),
        ({"keys": ["saidd"]}, "did you mean 'said'"),
        ({"layout": "kadli"}, "did you mean 'kaldi'"),
        ({"layout": "kaldi"}, "it has no wav.scp"),
        ({"table": "tt.csv"}, "did you mean 't.csv'"),
    ],
)
def test_wrong_names_get_a_suggestion(root, options, message):
    with pytest.raises(InputError, match=message):
        read_dataset(make(root, "a.wav", {"t.csv": "file,who,said\na.wav,ann,hi\n"}), **options)


def test_columns_can_be_named_and_dropped(root):
    make(root, "a.wav b.wav", {"t.csv": "file,other,said,label\na.wav,b.wav,hi,x\n"})
    dataset = read_dataset(root, columns={"audio": "other", "text": "Said", "label": ""})
    assert dataset.columns == {"audio": "other", "text": "said"}
    assert (field(dataset, "text"), places(dataset)) == ({"b.wav": "hi"}, [])


def test_times_are_spans_only_where_rows_share_a_file(root):
    make(root, "a.wav b.wav", {"t.csv": "file,start,end\na.wav,30,34\nb.wav,1,2\n"})
    assert [clip.end_s for clip in read_dataset(root).clips] == [None, None]
    make(root, "", {"t.csv": "file,onset,offset\na.wav,0,4\na.wav,4,6\nb.wav,1,2\n"})
    dataset = read_dataset(root)
    assert [(clip.start_s, clip.end_s) for clip in dataset.clips] == [(0, 4), (4, 6), (1, 2)]
    assert places(dataset) == []


def test_paths_of_another_machine(root):
    make(root, "train/1.wav test/1.wav test/2.wav x/3.wav y/3.wav")
    paths = ["/m/train/1.wav", "C:\\m\\test\\1.wav", "/m/train/2.wav", "/m/3.wav", "../x/3.wav"]
    write_jsonl(root / "m.json", [{"audio_filepath": p} for p in [*paths, "s3://b/3.wav"]])
    dataset = read_dataset(root)
    assert list(field(dataset, "id")) == ["train/1.wav", "test/1.wav"]
    lost, several, leaves = (p.message for p in dataset.problems if p.code == "link.path")
    assert "not in the folder" in lost
    assert "x/3.wav, y/3.wav" in several
    assert "leads out" in leaves
    assert [entry.line for entry in dataset.unchecked] == [6]
    assert dataset.notes[0].startswith("2 absolute paths of another machine")


@pytest.fixture(scope="module")
def walked(tmp_path_factory):
    return Folder(make(tmp_path_factory.mktemp("walked"), "in/a/x.wav in/y.wav z.wav") / "in")


@given(
    st.lists(st.sampled_from(["..", ".", "", "a", "in", "x.wav", "y", "z.wav", "\\"]), max_size=6)
)
def test_no_path_leads_out(walked, parts):
    try:
        found = walked.locate("/".join(parts), "a")
    except NotFoundError:
        return
    assert found in ("a/x.wav", "y.wav")


def test_nemo_spans_and_a_broken_line(root):
    rows = [{"audio_filepath": "a.wav", "offset": at, "duration": 2} for at in (0, 2)]
    lines = [
        json.dumps(rows[0] | {"text": "hi"}),
        '{"audio_filepath": "a',
        "3",
        json.dumps(rows[1]),
    ]
    write_lines(make(root, "a.wav") / "train.json", lines)
    dataset = read_dataset(root)
    assert [(c.start_s, c.end_s, c.text) for c in dataset.clips] == [(0, 2, "hi"), (2, 4, "")]
    assert places(dataset) == [("schema.row", "train.json", 2), ("schema.row", "train.json", 3)]


# Corpora


def test_the_microphones_of_vctk_are_one_group(root):
    audio = "wav48/p1/p1_001_mic1.flac wav48/p1/p1_001_mic2.flac wav48/p1/p1_002_mic1.flac"
    dataset = read_dataset(make(root, audio, {f"txt/p1/p1_00{n}.txt": "Hi." for n in (1, 2, 3)}))
    assert [clip.group for clip in dataset.clips] == ["p1_001", "p1_001", ""]
    assert places(dataset) == [("link.path", "txt/p1/p1_003.txt", 1)]


def test_kaldi_commands_are_never_run(root):
    files = {
        "train/wav.scp": f"r1 a.wav\nr2 touch {root}/ran; flac -cd b.flac |\nr3 k:1\nr1 a.wav\n",
        "train/segments": "u1 r1 0 1.5\nu2 r1 1.5 -1\nu3 r2 0 1\nu4 r9 0 1\nu5 r1 3 2\nu6 r1\n",
        "train/text": "u1 hello there\nu7 lost\n",
        "train/reco2dur": "r1 4.0\n",
    }
    dataset = read_dataset(make(root, "a.wav b.flac", files))
    assert not (root / "ran").exists()
    found = [(c.id, c.start_s, c.end_s, c.text, c.recording_s) for c in dataset.clips]
    assert found == [("u1", 0, 1.5, "hello there", 4), ("u2", 1.5, None, "", 4)]
    assert [entry.line for entry in dataset.unchecked] == [2, 3]
    assert [clip.id for clip in dataset.unlisted] == ["b.flac"]
    assert places(dataset) == [
        ("link.id", "train/wav.scp", 4),
        ("link.path", "train/segments", 4),
        ("link.path", "train/text", 2),
        ("schema.row", "train/segments", 5),
        ("schema.row", "train/segments", 6),
    ]


def test_lhotse_cuts_with_channels_commands_and_a_bad_row(root):
    def cut(name, *sources):
        listed = [{"type": t, "source": s, "channels": [n]} for n, (t, s) in enumerate(sources)]
        recording = {"id": name, "sources": listed, "sampling_rate": 8000, "duration": 9}
        said = {"id": name, "start": 0.5, "duration": 1, "channel": [0, 1], "text": "hi"}
        times = {"start": 2, "duration": 3, "supervisions": [said]}
        return {"id": name, "type": "MultiCut", "recording": recording} | times

    rows = [
        cut("a", ("file", "l.wav"), ("file", "r.wav")),
        cut("b", ("command", "sox c.wav -t wav -"), ("url", "s3://b/d.wav")),
        cut("c", ("file", "l.wav")) | {"supervisions": [7]},
    ]
    write_jsonl(make(root, "l.wav r.wav c.wav") / "cuts_dev.jsonl.gz", rows)
    dataset = read_dataset(root)
    found = [(c.source.path, c.start_s, c.end_s, c.group, c.rate_hz) for c in dataset.clips]
    assert found == [(name, 2.5, 3.5, "dev/a", 8000) for name in ("l.wav", "r.wav")]
    assert [entry.line for entry in dataset.unchecked] == [2, 2]
    assert places(dataset) == [("schema.row", "cuts_dev.jsonl.gz", 3)]


# Shards


def test_parquet_splits_come_from_the_card_and_a_bad_shard_stops_nothing(root):
    card = "---\nconfigs:\n- data_files:\n  - {split: held_out, path: 'data/train-1*'}\n---\n"
    make(root, "data/b.wav", {"README.md": card, "data/train-0.parquet": "cut short"})
    audio = [{"bytes": b"x", "path": "a.wav"}] * 2 + [{"bytes": None, "path": "b.wav"}, None]
    pq.write_table(pa.table({"audio": audio}), root / "data/train-1.parquet")
    dataset = read_dataset(root)
    names = ["data/train-1.parquet#a.wav", "data/train-1.parquet#row 2", "data/b.wav"]
    assert field(dataset, "split") == dict.fromkeys(names, "held_out")
    assert places(dataset) == [
        ("link.path", "data/train-1.parquet", 4),
        ("schema.row", "data/train-0.parquet", 0),
    ]


def test_the_audio_bytes_of_parquet_are_not_read(root):
    path = root / "a.parquet"
    pq.write_table(
        pa.table({"audio": [{"bytes": os.urandom(999), "path": "a"}], "text": ["hi"]}), path
    )
    chunk = pq.read_metadata(path).row_group(0).column(0)
    with path.open("r+b") as file:
        file.seek(chunk.dictionary_page_offset or chunk.data_page_offset)
        file.write(b"\xff" * chunk.total_compressed_size)
    assert field(read_dataset(root), "text") == {"a.parquet#a": "hi"}


@pytest.mark.parametrize("end", [4 * 512, 4 * 512 + 100, 5 * 512 + 100])
def test_a_tar_that_was_cut_short_gives_what_it_has(root, end):
    write_tar(root / "a.tar", [("1.wav", b"x"), ("1.txt", b"hi"), ("2.wav", bytes(400))])
    os.truncate(root / "a.tar", end)
    dataset = read_dataset(root)
    assert field(dataset, "text") == {"a.tar#1.wav": "hi"}
    assert places(dataset) == [("schema.row", "a.tar", 0)]


def test_faults_among_the_members_of_a_tar(root):
    members = [("1.wav", b"x"), ("1.cls", b"3"), ("2.txt", b"hi"), ("3.wav", b""), ("3.json", b"{")]
    write_tar(root / "train-0.tar", members)
    write_tar(root / "train-1.tar", [("1.wav", b"y")])
    write_tar(root / "test-0.tar", [("1.wav", b"z")])
    with tarfile.open(root / "test-0.tar", "a") as archive:
        link = tarfile.TarInfo("4.wav")
        link.type, link.linkname = tarfile.SYMTYPE, "1.wav"
        archive.addfile(link)
    dataset = read_dataset(root)
    assert field(dataset, "label")["train-0.tar#1.wav"] == "3"
    assert [entry.path for entry in dataset.unchecked] == ["test-0.tar#4.wav"]
    assert places(dataset) == [
        ("link.id", "train-1.tar", 1),
        ("link.path", "train-0.tar", 2),
        ("schema.row", "train-0.tar#3.json", 1),
    ]
