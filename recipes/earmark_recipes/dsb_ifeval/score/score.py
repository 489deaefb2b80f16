"""Score recorded runs on DSB-IFEval."""

if __name__ == "__main__" and not __package__:
    import runpy

    runpy.run_path(__file__.removesuffix("score.py") + "launch.py")["launch"](__file__)

import argparse
import os
import sys
from collections.abc import Mapping, Sequence
from pathlib import Path

from .authorship import FOREIGN
from .cases import Action
from .chat import Chat
from .console import InputError, between, first_few, note, run_command, show
from .judge import Judged, judge_all, summarise
from .metrics import PAPER_ACTIONS, adherence
from .release import Release, load_release
from .report import Report, agents_of, write_report
from .results import Result, score_case
from .runs import AUDIO, RECORD, RunFolder
from .silero import DEFAULT_REPOSITORY, SileroDetector
from .spans import Detector, EnergyDetector
from .summary import summary

KEY_VARIABLE = "DSB_JUDGE_API_KEY"


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(prog="score.py", description=__doc__, allow_abbrev=False)
    add = parser.add_argument
    add("--root", type=Path, default=Path(), help="the release (default: this folder)")
    add("--predictions", type=Path, required=True, metavar="RUNS", help="the folder of runs")
    add("--output", type=Path, required=True, help="the folder for metrics.json and results")
    add("--strict", action="store_true", help="refuse to give an incomplete score (status 1)")
    add("--seed", type=between(0, 2**32 - 1), default=0, help="of the bootstrap (default: 0)")
    add("--vad", type=str.lower, choices=("energy", "silero"), default="energy", help="detector")
    add("--vad-model", help=f"Silero's file, folder or Hub id (default: {DEFAULT_REPOSITORY})")
    add = parser.add_argument_group("judge", f"A key is read from ${KEY_VARIABLE}.").add_argument
    add("--judge-url", metavar="URL", help="an OpenAI-compatible endpoint, usually ending in /v1")
    add("--judge-model", metavar="NAME", help="the model to ask there")
    add("--judge-cache", type=Path, metavar="DIR", help="default: OUTPUT/judge-cache")
    add("--judge-timeout", type=between(1, 3600), default=120, metavar="S", help="default: 120")
    add("--judge-retries", type=between(0, 10), default=3, metavar="N", help="default: 3")
    add("--judge-workers", type=between(1, 64), default=4, metavar="N", help="default: 4")
    return parser


def _detector(options: argparse.Namespace) -> Detector:
    if options.vad == "silero":
        return SileroDetector(options.vad_model or DEFAULT_REPOSITORY)
    if options.vad_model:
        raise InputError("--vad-model needs --vad silero")
    return EnergyDetector()


def _chat(options: argparse.Namespace) -> Chat | None:
    if options.judge_url is None and options.judge_model is None:
        return None
    if not (options.judge_url and options.judge_model):
        raise InputError("a judge needs both --judge-url and --judge-model")
    return Chat(
        options.judge_url,
        options.judge_model,
        options.judge_cache or options.output / "judge-cache",
        key=os.environ.get(KEY_VARIABLE, ""),
        timeout_s=options.judge_timeout,
        retries=options.judge_retries,
    )


def _run_faults(release: Release, runs: RunFolder, results: Sequence[Result]) -> list[str]:
    faults = []
    if missing := [r.case.id for r in results if r.status == "missing"]:
        faults.append(f"{len(missing)} of {len(results)} runs are missing ({first_few(missing)})")
    if bad := [f"\n  {r.case.id}: {r.problem}" for r in results if r.status == "unreadable"]:
        faults.append(f"{len(bad)} of {len(results)} runs cannot be scored:{''.join(bad[:5])}")
    if strangers := runs.strangers():
        faults.append(f"{len(strangers)} file(s) belong to no case ({first_few(strangers)})")
    if len(agents := agents_of(results)) > 1:
        faults.append(f"the runs come from {len(agents)} agents ({first_few(agents)})")
    if release.identity.unofficial_because not in (None, FOREIGN):
        faults.append(f"the release was changed: {release.identity.unofficial_because}")
    return faults


def _judge_faults(judged: Mapping[str, Judged]) -> list[str]:
    bad = [
        f"\n  {case_id}: {gaps[0].reason or 'the run has no transcript'}"
        for case_id, answers in judged.items()
        if (gaps := answers.gaps())
    ]
    return [f"{len(bad)} of {len(judged)} cases were not judged:{''.join(bad[:5])}"] if bad else []


def _refused(faults: Sequence[str], *, strict: bool) -> bool:
    for fault in faults:
        note(f"warning: {fault}")
    if faults and strict:
        note("refused by --strict; no score was written")
    return bool(faults) and strict


def _score(options: argparse.Namespace) -> int:
    release, chat = load_release(options.root), _chat(options)
    runs = RunFolder(options.predictions, release)
    if options.output.exists() and not options.output.is_dir():
        raise InputError(f"{options.output}: --output must be a folder")
    if not any(map(runs.has, release.cases)):
        example = release.cases[0].id
        raise InputError(
            f"{options.predictions}: holds no run of this release; "
            f"expected files such as {example}{AUDIO} and {example}{RECORD}"
        )
    detector = _detector(options)
    results = []
    for case in release.cases:
        results.append(score_case(case, runs, detector))
        if len(results) % 100 == 0:
            note(f"verified {len(results)} of {len(release.cases)}")
    # Before the judge, whose answers may cost money.
    if _refused(_run_faults(release, runs, results), strict=options.strict):
        return 1
    if not any(result.verdict for result in results):
        raise InputError(f"{options.predictions}: no run could be scored")
    judged = judge_all(results, chat, options.judge_workers) if chat else {}
    if _refused(_judge_faults(judged), strict=options.strict):
        return 1
    report = Report(
        release=release.identity,
        detector=detector.name,
        seed=options.seed,
        results=results,
        strangers=runs.strangers(),
        all_actions=adherence(results, list(Action), options.seed),
        paper_actions=adherence(results, PAPER_ACTIONS, options.seed),
        judged=judged,
        judge=summarise(results, judged, chat.model) if chat else None,
    )
    write_report(options.output, report)
    show(summary(report))
    return 0


def main(argv: list[str]) -> int:
    """Return 0 if all went well, 1 if --strict refused, 2 for a wrong call or unreadable input."""
    return run_command(_parser(), argv, _score)


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
