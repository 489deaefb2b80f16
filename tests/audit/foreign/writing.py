"""Writes files as somebody else's tools would, and damages them in one way."""

import hashlib
import json

import pyarrow
import soundfile
from pyarrow import parquet

import earmark
from tests.support import edit_jsonl


def write(path, text):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text, encoding="utf-8")


def write_rows(path, rows):
    if path.suffix == ".parquet":
        path.parent.mkdir(parents=True, exist_ok=True)
        parquet.write_table(pyarrow.Table.from_pylist(rows), path)
    else:
        write(path, "".join(json.dumps(row) + "\n" for row in rows))


def write_sound(path, samples, rate_hz, subtype="PCM_16"):
    path.parent.mkdir(parents=True, exist_ok=True)
    soundfile.write(path, samples, rate_hz, subtype)


def sha256(path):
    return hashlib.sha256(path.read_bytes()).hexdigest()


def digests(root):
    files = sorted(path for path in root.rglob("*") if path.is_file())
    return {path.relative_to(root).as_posix(): sha256(path) for path in files}


def write_sums(root):
    write(root / "SHA256SUMS", "".join(f"{d}  ./{path}\n" for path, d in digests(root).items()))


def write_their_manifest(root, place="manifest.jsonl"):
    write_rows(root / place, [{"file": path, "sha256": d} for path, d in digests(root).items()])


def edit(path, change):
    """Return a damage: `change` alters the rows of a table in place."""

    def damage(root):
        if path.endswith(".parquet"):
            rows = parquet.read_table(root / path).to_pylist()
            change(rows)
            write_rows(root / path, rows)
        else:
            edit_jsonl(root / path, change)

    return damage


def update(file, at=0, /, **values):
    return edit(file, lambda rows: rows[at].update(values))


def drop(path, at=0):
    return edit(path, lambda rows: rows.pop(at))


def repeat(path):
    return edit(path, lambda rows: rows.append(rows[0]))


def remove(path):
    return lambda root: (root / path).unlink()


def resound(path, change=lambda samples: samples, rate_hz=None):
    def damage(root):
        samples, own_rate_hz = soundfile.read(root / path)
        write_sound(root / path, change(samples), rate_hz or own_rate_hz)

    return damage


def audit_sealed(root, **options):
    earmark.seal(root)
    return earmark.audit(root, **options)


def skipped(report):
    return {c["code"]: c["reason"] for c in report.as_json()["checks"] if c["status"] == "skipped"}
