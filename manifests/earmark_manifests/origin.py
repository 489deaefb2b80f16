"""Where on the Hub a snapshot came from, and the command that fetches some of its files again."""

import glob
import re
import shlex
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import unquote

from earmark_manifests.readers import read_text
from earmark_schemas.errors import InputError
from earmark_schemas.repo_ids import REPO_ID

URL_PREFIX = "hf://"
_ADDRESS = re.compile(rf"(?:hf://datasets/)?({REPO_ID})(?:@([^\s@-][^\s@]*?))?/?")
_CLONE_URL = re.compile(rf"^\s*url\s*=.*[/:]datasets/({REPO_ID}?)(?:\.git)?/?\s*$", re.MULTILINE)
_COMMIT = re.compile("[0-9a-f]{40}")
# As in `listings`, which imports this module.
_LISTING_NAMES = ("earmark-manifest.jsonl", "manifest.jsonl", "SHA256SUMS", "SHA256SUMS.txt")
_MAX_NOTE_BYTES = 1 << 20
_FILES_A_COMMAND = 500


@dataclass(frozen=True)
class Address:
    """A dataset repository, and perhaps a branch, tag or commit of it."""

    repo_id: str
    revision: str | None = None

    def __str__(self) -> str:
        revision = f"@{self.revision}" if self.revision else ""
        return f"{URL_PREFIX}datasets/{self.repo_id}{revision}"


def parse_address(text: str) -> Address:
    """Read `ns/name[@rev]`, with or without `hf://datasets/` before it."""
    if match := _ADDRESS.fullmatch(text.strip()):
        return Address(match[1], unquote(match[2]) if match[2] else None)
    raise InputError(
        f"{text!r} is not a dataset on the Hub; write NAMESPACE/NAME or "
        "hf://datasets/NAMESPACE/NAME, and then @REVISION if you want one"
    )


def cache_folder(root: Path) -> Path | None:
    """Return the Hub cache of which `root` is a snapshot, if it is one."""
    match root.resolve().parts[-3:]:
        case (repository, "snapshots", _) if repository.startswith("datasets--"):
            return root.resolve().parents[2]
    return None


def downloaded_commit(root: Path, paths: Sequence[str]) -> str | None:
    """Return the commit that the Hub client noted when it downloaded one of these files."""
    if cache_folder(root):
        notes = iter([root.resolve().name])
    else:
        notes = (_note(root / f".cache/huggingface/download/{path}.metadata") for path in paths)
    return next((match[0] for note in notes if (match := _COMMIT.match(note))), None)


def download_commands(root: Path, paths: Sequence[str], given: Address | None) -> list[str]:
    """Return shell commands that fetch just these files into `root`."""
    cache = cache_folder(root)
    repo_id = given.repo_id if given else _repo_id(root)
    # The manifest's commit comes first: a file that never arrived has none, and main may move.
    revision = (given and given.revision) or downloaded_commit(root, [*_LISTING_NAMES, *paths])
    command = ["hf", "download", repo_id or "NAMESPACE/NAME", "--repo-type=dataset"]
    command += [f"--revision={revision}"] if revision else []
    command += [f"--cache-dir={cache}" if cache else f"--local-dir={root}", "--force-download"]
    commands = []
    for first in range(0, len(paths), _FILES_A_COMMAND):
        batch = paths[first : first + _FILES_A_COMMAND]
        # `hf` takes one name as it stands, and several as patterns.
        names = batch if len(batch) == 1 else [glob.escape(path) for path in batch]
        commands.append(shlex.join([*command, "--", *names]))
    return commands


def _repo_id(root: Path) -> str | None:
    if cache_folder(root):
        name = root.resolve().parents[1].name.removeprefix("datasets--").replace("--", "/", 1)
        return name if re.fullmatch(REPO_ID, name) else None
    clone = _CLONE_URL.search(_note(root / ".git/config"))
    return clone[1] if clone else None


def _note(file: Path) -> str:
    with suppress(InputError, OSError):
        return read_text(file, _MAX_NOTE_BYTES)
    return ""
