"""`signal.words` for any dataset: does each clip say its transcript?"""

import loky

from earmark_audit.any_dataset.result import DatasetReport
from earmark_audit.any_dataset.understanding import counted
from earmark_audit.signals.store import cache_folder
from earmark_schemas.errors import first_few
from earmark_schemas.findings import Finding


def check_words(
    report: DatasetReport, sample: int | None, model: str | None, cores: int | None
) -> None:
    """A clip in doubt is a warning, and one that is clearly wrong an error."""
    from earmark_audit.words import Listener, ModelUnavailableError, rank_clips, ranking

    check, root = report.declared("signal.words"), report.root
    clips = [clip for clip in report.dataset.clips if clip.text]
    if not clips:
        check.skip("no clip has a transcript; name their column with --column text=NAME")
        return
    try:
        with Listener(cache_folder(root), model) as listener:
            cores = cores or loky.cpu_count()
            ranked = report.words = rank_clips(listener, root, clips, sample=sample, cores=cores)
    except ModelUnavailableError as error:
        check.skip(str(error))
        return
    check.examined += len(ranked.checked)
    for clip, verdict in ranked.checked:
        if verdict.status == "right":
            continue
        message, span_s = verdict.message, None
        if clip.start_s or clip.end_s is not None:
            message = f"in {clip.id}, which starts at {clip.start_s:.2f} s: {message}"
        if word := verdict.worst:
            span_s = round(clip.start_s + word.start_s, 3), round(clip.start_s + word.end_s, 3)
        severity = report.weigh("error" if verdict.status == "wrong" else "warning")
        found = clip.source.name, message, (), verdict.gap_nats, span_s
        check.add(Finding(check.code, severity, *found))
    if ranking.NOT_SAMPLED in ranked.left_out:
        check.skip(f"a sample of {len(ranked.checked):,} of {len(clips):,} clips was heard")
    for reason, left in ranked.left_out.items():
        if reason not in (ranking.NOT_SAMPLED, ranking.NO_TRANSCRIPT):
            names = first_few((clip.id for clip in left), 3)
            check.skip(f"{counted(len(left), 'clip')} ({names}): {reason}")
    if vague := sum(bool(verdict.unchecked) for _, verdict in ranked.checked):
        report.notes.append(
            f"In {counted(vague, 'clip')}, any speech was accepted for a number or an abbreviation."
        )
