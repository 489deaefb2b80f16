"""Which column plays which role."""

import re
from collections.abc import Iterable, Mapping, Sequence

from earmark_schemas.errors import InputError, did_you_mean, first_few

ROLES: Mapping[str, Sequence[str]] = {
    "audio": (
        *("file_name", "audio_filepath", "audio", "audio_path", "audio_file", "path", "file"),
        *("file_path", "wav", "wav_path", "wav_filename", "slice_file_name", "fname"),
    ),
    "id": ("id", "utt_id", "utterance_id", "clip_id", "segment_id", "uid"),
    "text": (
        *("text", "transcript", "transcription", "sentence", "normalized_text"),
        *("text_normalized", "raw_text", "txt", "wrd"),
    ),
    "speaker": ("speaker", "speaker_id", "spk", "spk_id", "speaker_name", "client_id"),
    "label": (
        *("label", "labels", "category", "class", "class_name", "scene_label", "event_label"),
        *("emotion", "genre", "intent", "target", "class_id", "cls"),
    ),
    "split": ("split", "subset", "fold"),
    "duration": ("duration", "duration_s", "duration_sec", "duration_seconds"),
    "sample_rate": ("sample_rate", "sampling_rate", "sample_rate_hz", "sr"),
    "start": ("start", "start_s", "start_time", "onset", "begin", "begin_time"),
    "end": ("end", "end_s", "end_time", "stop"),
}
"""The usual names of each role's column, the likeliest first."""


def plain(name: str) -> str:
    """Return a column's name without what differs between spellings of it.

    >>> plain(" File Name") == plain("file_name")
    True
    """
    return re.sub(r"[\W_]", "", name.casefold())


def find(wanted: Iterable[str], names: Iterable[str]) -> str | None:
    """Return the first wanted column that is among the names, as it is spelt there."""
    spelt: dict[str, str] = {}
    for name in names:
        spelt[name] = name
        spelt.setdefault(plain(name), name)
    return next(filter(None, (spelt.get(name) or spelt.get(plain(name)) for name in wanted)), None)


def validate_roles(columns: Mapping[str, str]) -> None:
    """Refuse a role that does not exist."""
    for role in columns:
        if role not in ROLES:
            raise InputError(
                f"{role!r} is not a role of a column; {did_you_mean(role.lower(), ROLES)} "
                f"The roles are {', '.join(ROLES)}"
            )


def no_such_column(name: str, names: Iterable[str]) -> str:
    """Word the refusal of a column that the user named."""
    known = list(dict.fromkeys(names))
    return (
        f"has no column {name!r}; {did_you_mean(name, known)} "
        f"Its columns are {first_few(known, 20)}"
    )


def choose(
    names: Sequence[str], named: Mapping[str, str], fixed: Mapping[str, str]
) -> dict[str, str]:
    """Return the column of each role: as the user `named` it, as the layout `fixed` it, or by name.

    An empty name leaves a role out.

    >>> choose(["File", "target", "category", "fold"], {}, {})
    {'audio': 'File', 'label': 'category', 'split': 'fold'}
    >>> choose(["file", "label", "fold"], {"speaker": "label", "split": ""}, {})
    {'audio': 'file', 'speaker': 'label'}
    """
    taken = {find([name], names) for name in named.values() if name}
    free = [name for name in names if name not in taken]
    chosen = {}
    for role, usual in ROLES.items():
        given = named.get(role, fixed.get(role))
        among = names if role in named or role in ("audio", "id") else free
        if given != "" and (column := find(usual if given is None else [given], among)):
            chosen[role] = column
    return chosen
