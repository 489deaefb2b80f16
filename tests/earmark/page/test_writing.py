"""What a page says of good, damaged and unknown releases."""

import html
import re
import shutil

import numpy as np
import pytest

import earmark
from earmark.page.contents import gather_contents
from earmark_audit.page import charts
from earmark_audit.page.parts import Gap, Item, Media, Picture
from earmark_audit.page.verified import VerifiedRelease
from earmark_manifests.manifest import REPORT, manifest_digest
from earmark_manifests.wav import write_wav
from earmark_recipes.omini_360.page import source_file
from earmark_recipes.omini_360.schema.layout import ASSETS
from earmark_schemas.errors import InputError
from tests.support import RECIPES, codes, edit_json, edit_jsonl, read_jsonl, run

RIR = "rir-bench-hard"


def text_of(page):
    body = page.read_text(encoding="utf-8").partition("<body>")[2]
    return " ".join(html.unescape(re.sub("<[^>]*>", " ", body)).split())


@pytest.fixture
def write(tmp_path, monkeypatch):
    """Return a function that gives a page's audit and text. Charts are left blank, for speed."""
    blank = Picture(Media("image/svg+xml", b""), (1, 1), "", "")
    monkeypatch.setattr(charts, "chart", lambda *_, **__: blank)

    def report(root, stored_audit=True):
        page = tmp_path / "new" / "folder" / "page.html"
        shown = earmark.report(root, page, stored_audit=stored_audit)
        assert str(tmp_path) not in text_of(page)
        return shown, text_of(page)

    return report


@pytest.mark.parametrize("recipe", RECIPES)
def test_a_good_release_has_a_whole_small_page(recipe, built, page_of):
    text = text_of(page_of(recipe))
    assert "Audit passed" in text
    assert "This is the audit stored in the release" in text
    assert manifest_digest(built(recipe)) in text
    assert "cannot be shown" not in text
    assert page_of(recipe).stat().st_size < 4_000_000


def test_the_command_gives_the_same_bytes_in_another_place_and_style(copy_of, page_of, tmp_path):
    copy_of("omini-360")
    (tmp_path / "matplotlibrc").write_text("lines.linewidth: 9\ntext.usetex: True\n")
    arguments = ["report", "omini-360", "--output", "page.html", "--stored-audit"]
    done = run("earmark", *arguments, cwd=tmp_path, env={"PYTHONHASHSEED": "7"})
    assert (done.returncode, done.stdout, done.stderr) == (0, "page.html: written\n", "")
    assert (tmp_path / "page.html").read_bytes() == page_of("omini-360").read_bytes()


def test_the_stored_audit_has_the_checks_of_a_new_one(built, write):
    (stored, _), (new, text) = write(built(RIR)), write(built(RIR), stored_audit=False)
    assert "The audit was run for this page" in text
    statuses = [{code: c.status for code, c in r.checks.items()} for r in (stored, new)]
    assert statuses[0] == statuses[1]
    assert all(code in text for code in new.checks)


def test_the_output_is_refused_inside_the_release_and_as_a_folder(copy_of, tmp_path):
    root = copy_of(RIR)
    (tmp_path / "link").symlink_to(root)
    for output in (root / "new" / "page.html", tmp_path / "link" / "README.md"):
        with pytest.raises(InputError, match="inside the release"):
            earmark.report(root, output)
    with pytest.raises(InputError, match="is a folder"):
        earmark.report(root, tmp_path)
    assert earmark.verify(root, strict=True).ok


def test_a_stored_audit_of_other_files_is_not_shown(copy_of, write):
    root = copy_of(RIR)
    edit_json(root / "summary.json", lambda summary: summary["counts"].update(rows=99))
    earmark.seal(root)
    shown, text = write(root)
    assert codes(shown) == {"bytes.stale_report"}
    assert "Audit failed" in text
    assert "signal.descriptor" not in text
    assert "rows: says 99, found 20" in write(root, stored_audit=False)[1]


@pytest.mark.parametrize(
    "change",
    [
        lambda stored: stored.update(ok=False),
        lambda stored: stored.update(checks=[]),
        lambda stored: stored.update(checks="all"),
        lambda stored: stored["checks"][0].update(status="failed"),
    ],
)
def test_a_stored_audit_must_record_a_pass(change, copy_of, write):
    root = copy_of(RIR)
    edit_json(root / REPORT, change)
    earmark.seal(root)
    shown, text = write(root)
    assert codes(shown) == {"bytes.stale_report"}
    assert "Audit failed" in text


def test_a_check_that_did_not_run_keeps_the_verdict_open(copy_of, write):
    root = copy_of(RIR)
    edit_json(root / REPORT, lambda s: s["checks"][1].update(status="skipped", reason="no time"))
    earmark.seal(root)
    _, text = write(root)
    assert "Audit incomplete" in text
    assert "not checked: no time" in text


@pytest.mark.parametrize("stored_audit", [True, False])
def test_changed_files_are_findings_and_are_not_drawn(stored_audit, copy_of, write):
    root = copy_of(RIR)
    for file in (root / "audio" / "ordinary").iterdir():
        file.write_bytes(file.read_bytes()[:-2] + b"\x07\x07")
    shown, text = write(root, stored_audit)
    assert "bytes.changed" in codes(shown)
    assert "has the right size but other bytes" in text
    assert re.search(r"An ordinary room cannot be shown: audio/\S+ differs from the manifest", text)
    assert "A long decay long_t60_" in text


def test_a_partial_download_shows_what_it_has(copy_of, write):
    root = copy_of(RIR)
    for file in root.glob("audio/*/*.wav"):
        if file.stem != "low_drr_0000":
            file.unlink()
    _, text = write(root)
    assert "bytes.missing 19 errors" in text
    assert "And 9 more" in text
    assert "A faint direct sound low_drr_0000" in text
    assert "A long decay cannot be shown" in text


@pytest.mark.parametrize("recipe", RECIPES)
def test_sealed_nonsense_in_every_table_leaves_gaps(recipe, built, tmp_path, write):
    root = tmp_path / "release"
    shutil.copytree(built(recipe), root, ignore=shutil.ignore_patterns("*.wav", "*.flac"))
    for table in [*root.rglob("*.jsonl"), *root.rglob("*.parquet")]:
        table.write_text("[1]\n")
    earmark.seal(root)
    _, text = write(root)
    assert "Distributions cannot be shown" in text
    assert "Items cannot be shown" in text


def test_values_that_no_chart_can_hold_leave_gaps(copy_of):
    root = copy_of("dsb-ifeval")

    def spoil(rows):
        for row in rows:
            row["trigger_window"] = {"start_s": -1e308, "end_s": 1e308}

    edit_jsonl(root / "data/scripts.jsonl", spoil)
    write_wav(root / "audio/R1-C1-i1/turn2.wav", np.zeros(0, np.int16), 24_000)
    earmark.seal(root)
    contents = gather_contents(root, {})
    assert [type(part) for part in contents.distributions[::2]] == [Picture, Gap]
    assert not any(isinstance(item, Item) for item in contents.items)


def test_only_listed_files_inside_the_folder_are_opened(copy_of, tmp_path):
    root = copy_of(RIR)
    for name in ("README.md", "schemas"):
        (root / name).rename(tmp_path / name)
        (root / name).symlink_to(tmp_path / name)
    (root / "extra.txt").write_text("extra")

    def list_outside(rows):
        rows.append(next(r for r in rows if r["path"] == "README.md") | {"path": "../README.md"})

    edit_jsonl(root / "manifest.jsonl", list_outside)
    release = VerifiedRelease(root, {})
    assert release.file("summary.json") == root / "summary.json"
    for path, reason in {
        "README.md": "leaves the folder",
        "schemas/summary.schema.json": "is missing",
        "../README.md": "is not listed",
        "extra.txt": "is not listed",
    }.items():
        with pytest.raises(InputError, match=reason):
            release.file(path)


def test_a_stored_audit_keeps_notes_related_paths_and_what_does_not_apply(copy_of, write):
    root = copy_of(RIR)
    note = {"code": "signal.extra", "severity": "note", "path": "a.wav", "message": "is odd"}

    def add(audit):
        audit["checks"].append({"code": "signal.extra", "status": "passed", "examined": 2000})
        audit["findings"] += [
            note | {"related": ["b.wav"]},
            note | {"path": "", "message": "and 1,200 more"},
        ]
        audit["not_applicable"] = {"split.extra": "it has one split"}

    edit_json(root / REPORT, add)
    earmark.seal(root)
    shown, text = write(root)
    assert shown["signal.extra"].faults == 0
    assert "with warnings" not in text
    assert "signal.extra 1,201 notes a.wav is odd Also b.wav And 1,200 more" in text
    assert "split.extra it has one split" in text


@pytest.mark.parametrize("provenance", [None, '{"made_by": "someone else"}'])
def test_a_snapshot_from_elsewhere_gets_the_checks_only(provenance, tmp_path, write):
    root = tmp_path / "snapshot"
    root.mkdir()
    (root / ("provenance.json" if provenance else "notes.txt")).write_text(provenance or "notes")
    earmark.seal(root)
    _, text = write(root)
    assert "bytes.changed 1" in text
    assert "leave out --stored-audit" in text
    assert "Counts, pictures and sounds cannot be shown" in text


def test_a_recipe_without_a_showcase_gets_the_general_page(copy_of, write):
    root = copy_of(RIR)
    edit_json(root / "provenance.json", lambda provenance: provenance.update(recipe="fifth-set"))
    earmark.seal(root)
    _, text = write(root)
    assert text.startswith("Earmark report fifth-set")
    assert "near_boundary 4" in text
    assert "Licence cc-by-4.0" in text
    assert "cannot be shown" not in text


def test_withheld_media_come_from_the_sources_if_they_are_the_same(copy_of, tmp_path, write):
    root = copy_of("omini-360")
    sources = (root / "sources").rename(tmp_path / "sources")
    earmark.seal(root)
    _, text = write(root)
    assert "The panorama cannot be shown: the release does not include these sources" in text
    assert "submit(" in text

    path = next(row["path"] for row in read_jsonl(root / ASSETS) if row["kind"] == "panorama")
    release = VerifiedRelease(root, {"sources": sources})
    assert source_file(release, path) == tmp_path / path
    (tmp_path / path).write_bytes(b"another picture")
    with pytest.raises(InputError, match="not among the sources"):
        source_file(release, path)
