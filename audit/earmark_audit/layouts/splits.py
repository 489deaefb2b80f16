"""Which split a folder, a file name or a Hub card puts a file in."""

import posixpath
import re
from collections.abc import Iterable, Iterator
from fnmatch import fnmatchcase

_KINDS = {
    **dict.fromkeys(("training", "train"), "train"),
    **dict.fromkeys(("validation", "valid", "val", "dev"), "validation"),
    **dict.fromkeys(("testing", "test"), "test"),
    "eval": "eval",
}
_WORD = rf"({'|'.join(_KINDS)})(?![^\W\d_])"
_FOLDER = re.compile(_WORD, re.IGNORECASE)
_IN_NAME = re.compile(rf"(?<![^\W\d_]){_WORD}.*")
_SHARD_NUMBER = re.compile(r"[-_.]?(\d{1,9}-of-\d{1,9}.*|\d{4,9})$|[-_.]\d{1,9}$")
_NOT_THE_SPLIT = re.compile(
    r"[-_.](manifest|meta(data)?|data|labels?|list|set|split|shard|part|recordings|supervisions"
    r"|cuts)(?![a-z])"
)


def split_kind(name: str) -> str | None:
    """Say what a split is for, or None if the name is not a split's.

    >>> [split_kind(name) for name in ("TRAIN", "dev-clean", "eval92", "validated", "trains")]
    ['train', 'validation', 'eval', None, None]
    """
    match = _FOLDER.match(name)
    return _KINDS.get(match[1].lower()) if match else None


def split_in_name(name: str) -> str | None:
    """Return the split that a table's or a shard's file name holds.

    >>> split_in_name("cuts_train-clean-100.jsonl.gz"), split_in_name("an4_Test_manifest.json")
    ('train-clean-100', 'test')
    >>> split_in_name("train.360-00003-of-00048.parquet"), split_in_name("contest.csv")
    ('train.360', None)
    """
    stem, suffix = posixpath.splitext(name.lower().removesuffix(".gz"))
    if suffix in (".tar", ".parquet"):
        stem = _SHARD_NUMBER.sub("", stem, count=1)
    match = _IN_NAME.search(re.sub(r"\.\d{6}$", "", stem))
    return _NOT_THE_SPLIT.sub("", match[0]) if match else None


class Splits:
    """The splits of one dataset's files: by its card's `configs`, else by their folders."""

    def __init__(self, audio_folders: Iterable[str], card: object) -> None:
        self.classes = _classes_named_like_splits(audio_folders)
        self._by_folder: dict[str, tuple[str | None, str]] = {}
        self._patterns: dict[str, list[tuple[str, str, str]]] = {}
        for pattern, config, split in _card_patterns(card):
            fixed = posixpath.dirname(re.split(r"[*?\[]", pattern)[0])
            self._patterns.setdefault(fixed, []).append((pattern, config, split))

    def of_audio(self, path: str) -> str | None:
        """The name of an audio file is not asked: `train_whistle.wav` is in no split."""
        return self.in_card(path)[1] or self.of_folder(posixpath.dirname(path))[0]

    def of_table(self, path: str) -> str | None:
        """The split of a table or a shard, whose own name counts too."""
        return self.of_audio(path) or split_in_name(posixpath.basename(path))

    def of_folder(self, folder: str) -> tuple[str | None, str]:
        """Return the outermost folder named like a split, and the path below it."""
        if folder not in self._by_folder:
            parts = folder.split("/")
            self._by_folder[folder] = next(
                (
                    (part.lower(), "/".join(parts[at + 1 :]))
                    for at, part in enumerate(parts)
                    if split_kind(part) and "/".join(parts[: at + 1]) not in self.classes
                ),
                (None, folder),
            )
        return self._by_folder[folder]

    def in_card(self, path: str) -> tuple[str, str | None]:
        """Return the config and the split under which the card lists a file."""
        folder = path
        while folder and self._patterns:
            folder = posixpath.dirname(folder)
            for pattern, config, split in self._patterns.get(folder, ()):
                if "**" in pattern:
                    forms = [pattern, pattern.replace("**/", "")]
                else:
                    forms = [pattern] if pattern.count("/") == path.count("/") else []
                if any(fnmatchcase(path, form) for form in forms):
                    return config, split
        return "", None


def _classes_named_like_splits(audio_folders: Iterable[str]) -> set[str]:
    """Beside `dog/` and `rain/`, and with no other split, `train/` holds the sound of trains."""
    children: dict[str, set[str]] = {}
    for folder in audio_folders:
        while folder:
            folder, _, name = folder.rpartition("/")
            children.setdefault(folder, set()).add(name)
    classes: set[str] = set()
    for parent, names in children.items():
        alike = {name for name in names if split_kind(name)}
        if len({split_kind(name) for name in alike}) == 1 and len(names - alike) >= 2:
            classes.update(posixpath.join(parent, name) for name in alike)
    return classes


def _card_patterns(card: object) -> Iterator[tuple[str, str, str]]:
    configs = card.get("configs") if isinstance(card, dict) else None
    for config in _listed(configs):
        if not isinstance(config, dict):
            continue
        for entry in _listed(config.get("data_files")):
            if isinstance(entry, dict) and "split" in entry:
                for pattern in _listed(entry.get("path")):
                    path = posixpath.join(str(config.get("data_dir") or ""), str(pattern))
                    name = str(config.get("config_name", ""))
                    yield posixpath.normpath(path), name, str(entry["split"])


def _listed(value: object) -> list[object]:
    return value if isinstance(value, list) else [value]
