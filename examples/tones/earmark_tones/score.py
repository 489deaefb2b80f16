"""The scorer: the share of pitches within 50 cents. A missing answer is a wrong one."""

from collections.abc import Iterator

from earmark.recipe import ItemScore, Job, Scorer, parse_number
from earmark_tones.schema import LABELS

QUARTER_TONE = 2 ** (50 / 1200)


def grade(job: Job) -> Iterator[ItemScore]:
    """Tones share nothing, so each is a cluster of its own."""
    pitches = {row.text("id"): row.number("pitch_hz") for row in job.release.rows(LABELS)}
    for name, answer in job.answers(pitches, "pitch_hz", parse_number).items():
        ratio = (answer.value or 0) / pitches[name]
        is_right = 1 / QUARTER_TONE <= ratio <= QUARTER_TONE
        yield ItemScore(name, cluster=name, status=answer.status, metrics={"accuracy": is_right})


SCORER = Scorer("tones", grade, predictions="a table with the columns id and pitch_hz")
