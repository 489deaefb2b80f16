"""Checks that audio says its transcript, at its word times. See docs/words.md.

with Listener(cache_folder(root)) as listener:
    verdict = judge(listener.hear(root, Source("a.wav")), "What it should say.")
    ranking = rank_clips(listener, root, clips, sample=200)
"""

from earmark_audit.words.listener import DEFAULT_MODEL, Emissions, Listener, transcribe
from earmark_audit.words.ranking import Ranking, rank_clips
from earmark_audit.words.verdict import Mistimed, TimedWord, Verdict, judge
from earmark_manifests.weights import ModelUnavailableError

__all__ = [
    "DEFAULT_MODEL",
    "Emissions",
    "Listener",
    "Mistimed",
    "ModelUnavailableError",
    "Ranking",
    "TimedWord",
    "Verdict",
    "judge",
    "rank_clips",
    "transcribe",
]
