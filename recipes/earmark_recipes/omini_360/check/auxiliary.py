"""The auxiliary rows: their answers, their twins, and the clips that they come from."""

from collections import defaultdict

from earmark_recipes.omini_360.check.contents import Contents
from earmark_recipes.omini_360.schema import layout
from earmark_recipes.omini_360.schema.rows import AuxRow, Candidate
from earmark_schemas.findings import Report

_WORDING = {
    "first": "first",
    "last": "last",
    "longer": "for the longer time",
    "shorter": "for the shorter time",
}
_MIN_DIFFERENCE_S = 0.5
_TWIN_LEVEL_DB = 0.5


def check_auxiliary(contents: Contents, report: Report) -> None:
    by_id = {row.id: row for _, row in contents.auxiliary}
    for file, row in contents.auxiliary:
        events = [(event.onset_s, event.duration_s) for event in row.events]
        expected = winner(row.query, events)
        message = f"{row.id}: its events make the answer {expected}, not {row.target_index}"
        report["label.question"].expect(expected == row.target_index, file, message)
        first, second = (candidate.noun for candidate in row.candidates)
        report["label.question"].expect(
            row.instruction == f"Which is heard {_WORDING[row.query]}: the {first} or the {second}?"
            and first.casefold() != second.casefold()
            and (row.task == "order") == (row.query in ("first", "last")),
            file,
            f"{row.id}: its instruction, task, query and nouns do not agree",
        )
        message = f"{row.id}: has no twin that differs only in timing and answer"
        report["leak.twin"].expect(_are_twins(row, by_id.get(row.twin_id)), file, message)
    _check_clips(contents, report)


def winner(query: str, events: list[tuple[float, float]]) -> int | None:
    """Take two (onset, duration) pairs. Return None where a listener could not tell."""
    (onset_0, length_0), (onset_1, length_1) = events
    lead_s = {
        "first": onset_1 - onset_0,
        "last": onset_0 - onset_1,
        "longer": length_0 - length_1,
        "shorter": length_1 - length_0,
    }[query]
    overlap = max(onset_0, onset_1) < min(onset_0 + length_0, onset_1 + length_1)
    return None if overlap or abs(lead_s) < _MIN_DIFFERENCE_S else int(lead_s < 0)


def _are_twins(row: AuxRow, twin: AuxRow | None) -> bool:
    shared = ("split", "clip_id", "query", "instruction", "candidates")
    return (
        twin is not None
        and twin.twin_id == row.id
        and twin.target_index != row.target_index
        and all(getattr(row, name) == getattr(twin, name) for name in shared)
        and all(
            (own.onset_s, own.duration_s) == (traded.onset_s, traded.duration_s)
            and abs(own.rms_db - same.rms_db) <= _TWIN_LEVEL_DB
            for own, traded, same in zip(row.events, twin.events[::-1], twin.events, strict=True)
        )
    )


def _check_clips(contents: Contents, report: Report) -> None:
    check = report["link.clip"]
    candidates: dict[tuple[str, str], set[Candidate]] = defaultdict(set)
    scenes = {(episode.clip_id, episode.scene) for _, episode in contents.episodes}
    for _, episode in contents.episodes:
        if episode.split != "test" and episode.label.candidates:
            candidates[episode.split, episode.clip_id].update(episode.label.candidates)
    refused = {(row.clip_id, row.dry_audio) for row in contents.rejections}
    for file, row in contents.auxiliary:
        check.expect(
            {*row.candidates} <= candidates.get((row.split, row.clip_id), set())
            and (row.clip_id, row.scene) in scenes
            and all((row.clip_id, c.dry_audio) not in refused for c in row.candidates),
            file,
            f"{row.id}: its scene and candidates are not accepted ones of the clip {row.clip_id}",
        )
    accepted = {(row.split, row.clip_id) for _, row in contents.auxiliary}
    for split, clip_id in candidates:
        once = ((split, clip_id) in accepted) != ((clip_id, None) in refused)
        check.expect(once, layout.REJECTIONS, f"{clip_id}: must be either accepted or rejected")
