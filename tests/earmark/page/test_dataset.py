"""The page of any dataset. What it plays is compared with what was planted."""

import inspect
import io
from dataclasses import replace

import numpy as np
import pyarrow
import pytest
import soundfile
from pyarrow import parquet

import earmark
from earmark.cli import auditing, main, reporting
from earmark.page import cases
from earmark.page.dataset import gather_dataset
from earmark_audit.page import charts, excerpts
from earmark_audit.page.parts import Gap, Media, Picture
from earmark_schemas.errors import InputError
from earmark_schemas.findings import Finding
from tests.audit.layouts.writers import write_jsonl, write_lines, write_tar
from tests.earmark.page.test_writing import text_of

RATE_HZ = 16_000
STEP = 1 / 32768


def noise(seed, duration_s):
    return np.random.default_rng(seed).normal(0, 0.1, round(duration_s * RATE_HZ))


def encoded(samples):
    file = io.BytesIO()
    soundfile.write(file, samples, RATE_HZ, format="FLAC")
    return file.getvalue()


def folder(root, sounds):
    for name, samples in sounds.items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_bytes(encoded(samples))
    return root


def played(view):
    return soundfile.read(io.BytesIO(view.sound.media.data))[0]


def worst(root, code, **options):
    groups = cases.gather_groups(earmark.audit(root, cores=1, **options))
    return next(group for group in groups if group.code == code).cases[0][1]


@pytest.fixture
def undrawn(monkeypatch):
    """Leave the pictures blank, for speed."""
    blank = Picture(Media("image/svg+xml", b""), (1, 1), "", "")
    for module in (charts, excerpts):
        monkeypatch.setattr(module, "chart", lambda *_, **__: blank)


@pytest.mark.parametrize("packing", ["files", "tar", "parquet"])
def test_a_fault_deep_in_a_recording_is_played_and_marked(packing, tmp_path, monkeypatch):
    samples, root = noise(0, 60), tmp_path / "data"
    samples[40 * RATE_HZ : 41 * RATE_HZ] = 0
    members = {"a.flac": encoded(noise(1, 1)), "b.flac": encoded(samples)}
    folder(root, {"b.flac": samples})
    if packing != "files":
        (root / "b.flac").unlink()
    if packing == "tar":
        write_tar(root / "train.tar", members.items())
    elif packing == "parquet":
        cells = [{"bytes": data, "path": name} for name, data in members.items()]
        parquet.write_table(pyarrow.table({"audio": cells}), root / "train.parquet")
    asked, read = [], excerpts.read_span
    monkeypatch.setattr(excerpts, "read_span", lambda *a: asked.append(a[2:]) or read(*a))

    (view,) = worst(root, "signal.dropout")
    assert asked == [pytest.approx((34.5, 46.5), abs=1e-3)]
    start = round(asked[0][0] * RATE_HZ)
    assert played(view) == pytest.approx(samples[start : start + 12 * RATE_HZ], abs=STEP)
    assert "marked: 40.00 s to 41.00 s" in view.picture.alt


@pytest.mark.parametrize("cut_s", [0.5, 20])
def test_copies_are_lined_up(cut_s, real_data, tmp_path):
    files = sorted((real_data / "librispeech").rglob("*.flac"))[:4]
    speech = np.concatenate([soundfile.read(file)[0] for file in files])
    copy = 0.5 * speech[round(cut_s * RATE_HZ) :][: 5 * RATE_HZ]
    root = folder(tmp_path / "data", {"train/long.flac": speech, "test/copy.flac": copy})
    first, second = map(played, worst(root, "split.content"))
    shared = slice(RATE_HZ, 5 * RATE_HZ)
    assert first[shared] == pytest.approx(0.5 * second[shared], abs=STEP)
    assert np.abs(first[shared]).max() > 0.05


def test_a_span_is_shown_with_its_own_row(tmp_path):
    samples = noise(0, 60)
    root = folder(tmp_path / "data", {"talk.flac": samples})
    row = {"audio_filepath": "talk.flac", "duration": 2, "text": "a few words are said here"}
    rows = [row | {"offset": 5 * n} for n in range(10)]
    rows[6]["text"] = "far too many words " * 20
    write_jsonl(root / "train_manifest.json", rows)
    (view,) = worst(root, "label.text")
    assert view.text.startswith("far too many words")
    assert played(view) == pytest.approx(samples[472_000:520_000], abs=STEP)
    assert "marked: 30.00 s to 32.00 s" in view.picture.alt


@pytest.mark.parametrize("offset_s", [1.5, 500, -9, float("nan")])
def test_a_span_outside_its_recording_still_shows_the_recording(offset_s, tmp_path):
    root = folder(tmp_path / "data", {"talk.flac": noise(0, 2)})
    write_lines(root / "wav.scp", ["talk talk.flac"])
    write_lines(root / "segments", ["good talk 0 1", f"bad talk {offset_s} {offset_s + 2}"])
    report = earmark.report(root, tmp_path / "page.html", cores=1)
    assert not report.ok
    assert "cannot be shown" not in text_of(tmp_path / "page.html")


def test_of_many_channels_the_faulty_one_is_drawn(tmp_path):
    samples = noise(0, 8).reshape(-1, 8) * np.linspace(1, 0.3, 8) ** 2
    samples[:, 6] = 0
    report = earmark.audit(folder(tmp_path / "data", {"array.flac": samples}), cores=1)
    ((source, row),) = report.heard.measured.rows.items()
    excerpt = excerpts.read_excerpt(report.root, source, row, (0, 1))
    assert excerpt.channels == [1, 2, 3, 7]
    (view,) = worst(report.root, "signal.channel")
    assert "Channels 1 and 2 of 8" in view.sound.caption
    assert played(view) == pytest.approx(samples[:, :2], abs=STEP)


def test_what_cannot_be_decoded_is_a_gap_with_the_reason(tmp_path, undrawn):
    root = folder(tmp_path / "data", {"good.flac": noise(0, 1), "gone.flac": np.zeros(9000)})
    (root / "empty.flac").touch()
    report = earmark.audit(root, cores=1)
    (root / "gone.flac").unlink()
    views = {v.path: v for g in cases.gather_groups(report) for _, vs in g.cases for v in vs}
    assert all(isinstance(view.picture, Gap) and not view.sound for view in views.values())
    assert "is empty" in views["empty.flac"].picture.reason
    assert "cannot be read" in views["gone.flac"].picture.reason


def test_hours_add_up_by_split(tmp_path, undrawn):
    lengths_s = {"train/a.flac": 2, "train/b.flac": 1.5, "test/c.flac": 1}
    sounds = {name: noise(n, seconds) for n, (name, seconds) in enumerate(lengths_s.items())}
    contents = gather_dataset(earmark.audit(folder(tmp_path / "data", sounds), cores=1))
    shares = [(share.name, share.count, share.duration_s) for share in contents.tables[0][2]]
    assert shares == [("train", 2, 3.5), ("test", 1, 1.0)]
    assert contents.headline[0] == ("4.5 s", "of audio")


def test_a_full_page_has_given_each_code_its_worst_case_first(tmp_path, undrawn, monkeypatch):
    report = earmark.audit(folder(tmp_path / "data", {"a.flac": noise(0, 1)}), cores=1)
    finding = Finding("", "warning", "a.flac", "is odd")
    for code in (f"signal.odd{n}" for n in range(30)):
        for n in range(100):
            report.declared(code).add(replace(finding, code=code, badness=n, span_s=(0, n / 99)))
    groups = cases.gather_groups(report)
    assert [group.cases[0][0].badness for group in groups] == [99] * 30
    assert 30 < sum(len(group.cases) for group in groups) <= cases.MAX_VIEWS
    assert all(len(group.cases) + len(group.rest) == 100 for group in groups)
    monkeypatch.setattr(cases, "MAX_MEDIA_BYTES", 1)
    assert sum(len(group.cases) for group in cases.gather_groups(report)) == 1


def test_the_command_takes_a_contract_and_another_dataset_and_names_no_place(
    tmp_path, undrawn, capsys
):
    sounds = {"a.flac": noise(0, 2), "b.flac": noise(1, 1) + 0.2}
    root = folder(tmp_path / "here" / "data", sounds)
    other = folder(tmp_path / "private" / "other", {"z.flac": noise(0, 2)})
    write_lines(root / "metadata.csv", ["file_name", "a.flac", "b.flac", f"{root}/lost.flac"])
    contract, page = tmp_path / "private" / "contract.yaml", tmp_path / "page.html"
    contract.write_text("counts: {files: 9}\naccept: [{code: signal.offset, reason: old mixer}]")
    before = sorted(root.rglob("*"))
    arguments = root, "--output", page, "--contract", contract, "--against", other, "--cores", 1
    with pytest.raises(SystemExit, match="1"):
        main(["report", *map(str, arguments)])
    assert capsys.readouterr().out == f"{page}: written; the dataset fails its audit\n"
    text = text_of(page)
    for expected in ("…/other/z.flac", "Accepted: old mixer", "lost.flac", "count.contract"):
        assert expected in text
    assert page.read_text().count("<audio") == 3
    assert not [name for name in (tmp_path.name, "private", "here/") if name in text]
    assert sorted(root.rglob("*")) == before

    for inside in (root, other):
        with pytest.raises(InputError, match="must not change"):
            earmark.report(root, inside / "page.html", against=other)
    with pytest.raises(InputError, match="no use for contract"):
        earmark.report(root, page, stored_audit=True, contract=contract)


@pytest.mark.parametrize("content", ["audio", "broken audio", "no audio"])
def test_a_contract_of_tables_gets_a_page(content, tmp_path):
    root = folder(tmp_path / "data", {"a.flac": noise(0, 1) + 0.2})
    if content == "broken audio":
        (root / "a.flac").write_text("not found")
    write_jsonl(root / "rows.jsonl", [{"id": "a", "file": "a.flac"}])
    audio = "" if content == "no audio" else ", files: file"
    (tmp_path / "c.yaml").write_text(f"tables: {{rows: {{path: rows.jsonl{audio}}}}}")
    report = earmark.report(root, tmp_path / "page.html", contract=tmp_path / "c.yaml", cores=1)
    assert report.ok == (content != "broken audio")
    assert (tmp_path / "page.html").read_text().count("<audio") == (content == "audio")


def test_the_command_has_every_option_of_the_audit():
    audit, report = (inspect.signature(f).parameters for f in (auditing.audit, reporting.report))
    assert [name for name in audit if audit[name] != report.get(name)] == ["as_json"]
