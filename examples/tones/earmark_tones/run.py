"""What `earmark run` asks a system: a prompt and the sound, and nothing that names its file."""

from earmark.recipe import Question, RunJob, Runner, Session
from earmark_tones.schema import LABELS

PROMPT = "What is the pitch of this tone in Hz? Reply with one number."


def items(job: RunJob) -> dict[str, str]:
    """Return each tone's path, by its id."""
    return {row.text("id"): row.text("path") for row in job.release.rows(LABELS)}


def play(session: Session, path: str) -> dict[str, object]:
    """Ask about one tone, and return its row of predictions."""
    reply = session.ask(lambda: Question.of(session.job.audio(path), PROMPT))
    return {"id": session.id, "pitch_hz": reply.text}


RUNNER = Runner(items, play, baselines={"concert-a": lambda question: 440})
