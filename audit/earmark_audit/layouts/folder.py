"""The files of an untrusted folder, and which of them a row means by a path."""

import os
import posixpath
import re
import unicodedata
from bisect import bisect_left
from collections.abc import Callable, Iterable, Mapping
from functools import cached_property
from pathlib import Path
from typing import Any

from earmark_audit.layouts.splits import Splits, split_kind
from earmark_manifests.documents import read_card_header
from earmark_manifests.origin import cache_folder
from earmark_manifests.tree import MAX_DEPTH, is_litter
from earmark_schemas.errors import InputError, first_few

# With those that libsndfile cannot decode, so that they are reported and not overlooked.
AUDIO_SUFFIXES = frozenset(
    {".wav", ".wave", ".bwf", ".rf64", ".w64", ".flac", ".mp3", ".mp2", ".ogg", ".oga", ".opus"}
    | {".aif", ".aiff", ".aifc", ".au", ".snd", ".caf", ".sph", ".nist", ".voc", ".amb"}
    | {".m4a", ".m4b", ".aac", ".wma", ".webm", ".weba", ".mka", ".amr", ".3gp", ".ac3", ".ape"}
    | {".wv", ".wv1", ".wv2", ".shn", ".spx", ".gsm"}
)
MAX_PATH = 4096
_MAX_NAMESAKES = 32
_ABSOLUTE = re.compile(r"/|~/|[A-Za-z]:/")
_FOLLOW = "copy it in, or ask for links to be followed"


def suffix(path: str) -> str:
    """Return a file's last suffix in lower case, with its dot."""
    _, dot, last = path.rpartition(".")
    return f".{last.lower()}" if dot and "/" not in last else ""


def is_audio(path: str) -> bool:
    """Whether a file is named like audio."""
    return suffix(path) in AUDIO_SUFFIXES


def stem(path: str) -> str:
    """Return a path without its last suffix."""
    return path.rpartition(".")[0]


class NotFoundError(Exception):
    """A path names no file that may be opened. The text continues a sentence about that path."""

    def __init__(self, message: str, refused: str = "") -> None:
        super().__init__(message)
        self.refused = refused


class Folder:
    """One walk of a folder. With `follow_links`, links and paths may lead out of it."""

    def __init__(self, root: Path, follow_links: bool = False) -> None:
        if not root.is_dir():
            raise InputError("is not a folder" if root.exists() else "no such folder", root)
        self.root = root
        self.refused: dict[str, str] = {}
        """Entries that are not opened, and why."""
        self.litter = 0
        self.by_tail = 0
        """How many paths of another machine were matched by their tail."""
        self.samples: dict[str, list[Mapping[str, Any]]] = {}
        """The first rows of each table, once `rows.survey` has looked at them."""
        self.unsurveyed: list[str] = []
        self.unreadable: dict[str, InputError] = {}
        self._follow_links = follow_links
        self.real = root.resolve()
        self._prefixes = {f"{place.as_posix()}/" for place in (root.absolute(), self.real)}
        self._bounds = os.path.join(cache_folder(root) or self.real, "")  # noqa: PTH118
        found: list[str] = []
        self._walk("", found, {str(self.real)})
        self._files = {path: path for path in sorted(found)}
        self.audio = [path for path in self._files if is_audio(path)]
        self.others = [path for path in self._files if not is_audio(path)]
        self._audio_folders = {path.rpartition("/")[0] for path in self.audio}
        self.splits = Splits(self._audio_folders, self._card())

    def __contains__(self, path: str) -> bool:
        return path in self._files

    def ending(self, *endings: str) -> list[str]:
        """Return the files, audio apart, whose names end so, in any letter case."""
        return [path for path in self.others if f"/{path.lower()}".endswith(endings)]

    def locate(self, written: str, base: str, *, search: bool = True, split: str = "") -> str:
        """Return the file that a table in the folder `base` means by a path.

        With `search`, a relative path may lack its folders or its suffix. `split` decides
        between namesakes.
        """
        path = written.replace("\\", "/").removeprefix("file://")
        if not path or len(path) > MAX_PATH or "\0" in path:
            raise NotFoundError("is not a path; correct or remove the row")
        absolute = bool(_ABSOLUTE.match(path))
        path = posixpath.normpath(path)
        if absolute:
            exact = [path.removeprefix(p) for p in self._prefixes if path.startswith(p)]
        else:
            exact = [posixpath.normpath(f"{base}/{path}") if base else path]
            exact += [path] if search and base else []
        for place in exact:
            if place in self._files:
                return self._files[place]
        if self._follow_links and os.path.isfile(outside := self.root / base / path):  # noqa: PTH113
            return os.path.relpath(outside.resolve(), self.real)
        for place in exact:
            self._refuse_links(place)
        if not absolute and exact[0].startswith("../"):
            raise NotFoundError("leads out of the folder; move the file in, and correct the row")
        may_search = not exact if absolute else search
        if may_search and (found := self._by_tail(path, base, split)):
            self.by_tail += absolute
            return found
        raise NotFoundError("is not in the folder; add the file, or correct or remove the row")

    def find(self, written: str, base: str) -> str | None:
        """Return the audio file that some text names, if it names just one."""
        before = self.by_tail
        try:
            found = self.locate(written, base)
        except NotFoundError:
            return None
        self.by_tail = before
        return found if is_audio(found) else None

    def has_name(self, written: str) -> bool:
        """Whether any audio file has this name, with or without its suffix."""
        name = written.replace("\\", "/").rpartition("/")[2]
        return bool(name and (self._paths if is_audio(name) else self._stems).ending(name))

    def _refuse_links(self, place: str) -> None:
        while self.refused and place:
            if place in self.refused:
                raise NotFoundError(f"is not opened: {place} {self.refused[place]}", place)
            place = place.rpartition("/")[0]

    def _by_tail(self, path: str, base: str, split: str) -> str | None:
        # The folder is matched first, so that a lost train/1.wav is not taken to be test/1.wav.
        *folders, name = path.split("/")[-MAX_DEPTH:]
        kept = len(folders)
        while kept and "/".join(folders[kept - 1 :]) in self._folder_tails:
            kept -= 1
        tail = "/".join([*folders[kept:], name])
        found = (self._paths if is_audio(name) else self._stems).ending(tail)
        said = next(filter(None, map(split_kind, reversed(folders[:kept]))), None)
        if said and not any(map(split_kind, folders[kept:])):
            found = [p for p in found if split_kind(self.splits.of_audio(p) or said) == said]
        if 1 < len(found) < _MAX_NAMESAKES:
            near = [p for p in found if base and p.startswith(f"{base}/")]
            found = near or [p for p in found if split and split in p.lower().split("/")] or found
        if len(found) > 1:
            options = first_few(sorted(found), 3)
            raise NotFoundError(f"could be several files ({options}); write its path in the folder")
        return found[0] if found else None

    @cached_property
    def _paths(self) -> "_Tails":
        return _Tails(self.audio, str)

    @cached_property
    def _stems(self) -> "_Tails":
        return _Tails(self.audio, stem)

    @cached_property
    def _folder_tails(self) -> set[str]:
        split = (folder.split("/") for folder in self._audio_folders if folder)
        return {"/".join(parts[at:]) for parts in split for at in range(len(parts))}

    def _card(self) -> object:
        try:
            if "README.md" in self:
                with (self.root / "README.md").open("rb") as file:
                    has_header = b"---" in file.read(6)
                return read_card_header(self.root / "README.md") if has_header else None
        except InputError as error:
            self.unreadable["README.md"] = error
        except OSError as error:
            self.unreadable["README.md"] = InputError(f"cannot be read ({error.strerror})")
        return None

    def _walk(self, prefix: str, found: list[str], seen: set[str]) -> None:
        if prefix.count("/") > MAX_DEPTH:
            raise InputError(f"is nested deeper than the limit of {MAX_DEPTH} folders", self.root)
        folders = []
        try:
            with os.scandir(self.root / prefix) as entries:
                for entry in entries:
                    path = prefix + entry.name
                    if entry.name.startswith("._"):
                        self.litter += 1
                    elif entry.name[0] in "._" and is_litter(path):
                        continue
                    elif entry.is_symlink() and (fault := self._link_fault(entry.path)):
                        self.refused[path] = fault
                    elif entry.is_dir():
                        folders.append(path)
                    elif entry.is_file():
                        found.append(path)
                    else:
                        self.refused[path] = "is not a regular file; replace it with one"
        except OSError as error:
            fault = f"cannot be listed ({error.strerror}); check its permissions"
            if not prefix:
                raise InputError(fault, self.root) from error
            self.refused[prefix.rstrip("/")] = fault
        for path in sorted(folders):
            if not self._follow_links:
                self._walk(f"{path}/", found, seen)
                continue
            real = (self.root / path).resolve()
            if str(real) in seen or (real.is_relative_to(self.real) and real != self.real / path):
                self.refused[path] = "leads to a folder that is read under another name"
            else:
                seen.add(str(real))
                self._walk(f"{path}/", found, seen)

    def _link_fault(self, link: str) -> str | None:
        if not os.path.exists(link):  # noqa: PTH110
            return "is a link to nothing; restore its target, or remove it"
        if self._follow_links:
            return None
        if os.path.isdir(link):  # noqa: PTH112
            return f"is a link to a folder; {_FOLLOW}"
        if not os.path.realpath(link).startswith(self._bounds):
            return f"is a link out of the folder; {_FOLLOW}"
        return None


class _Tails:
    """Paths sorted by their reversed text, so that those with one ending lie together."""

    def __init__(self, paths: Iterable[str], form: Callable[[str], str]) -> None:
        self._paths = sorted(paths, key=lambda path: self._key(form(path)))
        self._keys = [self._key(form(path)) for path in self._paths]

    @staticmethod
    def _key(path: str) -> str:
        # macOS stores an accent apart from its letter; a table has them as one character.
        return unicodedata.normalize("NFC", f"/{path}")[::-1]

    def ending(self, tail: str) -> list[str]:
        key = self._key(tail)
        first = last = bisect_left(self._keys, key)
        limit = min(first + _MAX_NAMESAKES, len(self._keys))
        while last < limit and self._keys[last].startswith(key):
            last += 1
        return self._paths[first:last]
