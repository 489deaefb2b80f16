"""RIR-Bench-Hard for `earmark run`. A system gets no id or path, since both name the category."""

import math

from earmark_schemas.errors import InputError
from earmark_scoring.running.questions import Question
from earmark_scoring.running.runner import Row, RunJob, Runner, Session

from .score import evaluate

FORM = '{"t60_measured": seconds, "drr_db": dB, "c50_db": dB, "edt_s": seconds}'
PROMPT = (
    "You hear a room impulse response. Estimate its reverberation time T60, its direct-to-"
    "reverberant ratio, its clarity C50 and its early decay time.\n"
    f"Reply with one JSON object and nothing else, in the form {FORM}"
)


def _items(job: RunJob) -> dict[str, str]:
    try:
        rows = evaluate.read_references(job.file("metadata.parquet"))
    except evaluate.InputError as error:
        raise InputError(str(error)) from error
    return {row.id: row.path for row in rows if row.values}


def _play(session: Session, path: str) -> Row:
    reply = session.ask(lambda: Question.of(session.job.audio(path), PROMPT))
    return {"id": session.id, "raw_text": reply.text}


def constant(question: Question) -> dict[str, float]:
    """Round figures for a middling room, whatever the response."""
    return {"t60_measured": 1.0, "drr_db": 0.0, "c50_db": 5.0, "edt_s": 1.0}


def schroeder(question: Question) -> dict[str, float]:
    """The estimators that labelled the release: the least error that there can be."""
    [audio] = question.audio
    values = evaluate.describe(audio.samples[:, 0], audio.rate_hz)
    return {name: value for name, value in values.items() if math.isfinite(value)}


RUNNER = Runner(_items, _play, {"constant": constant, "schroeder": schroeder})
