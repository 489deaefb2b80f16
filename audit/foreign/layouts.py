"""Telling which dataset a snapshot is, from the names of its files."""

import fnmatch
from dataclasses import dataclass
from pathlib import Path

from manifests.tree import list_files
from schemas.errors import InputError, printable


@dataclass(frozen=True)
class Layout:
    recipe: str
    title: str
    signs: tuple[tuple[str, ...], ...]
    """Sets of patterns. One set is enough, so a snapshot that lost a file is still known."""
    edition: str = ""
    """Which of the recipe's published contracts applies."""

    def fits(self, paths: list[str]) -> bool:
        return any(all(fnmatch.filter(paths, sign) for sign in signs) for signs in self.signs)


_RESPONSE = "*long_t60_[0-9]*.wav"
_DISH = (
    ("public/test/inputs.jsonl", "public/test/recordings.jsonl"),
    ("public/test/scenes.jsonl", "public/test/views.jsonl"),
)
_KW_ASR = ("extensions/kw_asr_v1/*", "audit/base_static_v2/*")
LAYOUTS = (
    Layout(
        "rir-bench-hard",
        "RIR-Bench-Hard",
        (
            ("metadata.parquet", _RESPONSE),
            ("metadata.parquet", "*evaluate.py", "*baseline_results.csv"),
            ("*evaluate.py", _RESPONSE),
        ),
    ),
    Layout("dish-bench", "DiSH-Bench", tuple((*s, added) for s in _DISH for added in _KW_ASR)),
    Layout("dish-bench", "DiSH-Bench without KW-ASR", _DISH, edition="base"),
    Layout(
        "dsb-ifeval",
        "DSB-IFEval",
        (("data/manifest.jsonl", "data/scripts.jsonl"), ("data/cases.jsonl", "audio/*/turn1.wav")),
    ),
    Layout(
        "omini-360",
        "Omini-360",
        (
            ("datasets/omini_360_benchmark_v0_1/*",),
            ("datasets/omini_sound_search_v1/*",),
            ("datasets/source_trajectories/*.jsonl",),
            ("workspace/fourtask_v2/data/*",),
            ("workspace/fourtask_v3_audio_realign/data/*",),
        ),
    ),
)


def recognise(root: Path) -> Layout:
    paths = list_files(root)
    if layout := _first_fit(paths):
        return layout
    inside: dict[str, list[str]] = {}
    for path in paths:
        folder, _, rest = path.partition("/")
        inside.setdefault(folder, []).append(rest)
    for folder, own in inside.items():
        if layout := _first_fit(own):
            message = f"is not a snapshot's root; name {printable(folder)}/ in it ({layout.title})"
            raise InputError(message, root)
    known = {layout.recipe: layout.signs[0][0].removesuffix("*") for layout in LAYOUTS}
    raise InputError(
        "was not built by Earmark, and has no layout that it knows ("
        + "; ".join(f"{recipe} has {sign}" for recipe, sign in known.items())
        + "). Name a snapshot's root; for any other folder, run `earmark seal`, and audit it "
        "with --contract FILE, a contract that names its `tables`",
        root,
    )


def _first_fit(paths: list[str]) -> Layout | None:
    return next((layout for layout in LAYOUTS if layout.fits(paths)), None)
