"""Changes to a release after which every stored hash is right again."""

import soundfile

import earmark
from earmark_manifests.hashing import digest_file
from earmark_manifests.manifest import REPORT, payload_digest, seal
from tests.support import edit_json


def vouch_for(root):
    digest = payload_digest(seal(root))
    edit_json(root / REPORT, lambda report: report.update(payload_blake3=digest))
    earmark.seal(root)


def alter_one_sample(root, file):
    """Move the middle sample of a PCM 16 file by one step, and return the file's path."""
    before, data = digest_file(file, sha256=True), bytearray(file.read_bytes())
    about = soundfile.info(file)
    data[-2 * (about.frames * about.channels // 2)] ^= 1
    file.write_bytes(data)
    after = digest_file(file, sha256=True)
    for table in root.rglob("*.jsonl"):
        text = table.read_bytes()
        for old, new in ((before.sha256, after.sha256), (before.blake3, after.blake3)):
            text = text.replace(old.encode(), new.encode())
        table.write_bytes(text)
    vouch_for(root)
    return file.relative_to(root).as_posix()
