"""Play DSB-IFEval to a voice agent and record its runs."""

if __name__ == "__main__":
    import runpy

    runpy.run_path(__file__.removesuffix("run.py") + "launch.py")["launch"](__file__)

import argparse
import os
import sys
from collections.abc import Callable, Sequence
from contextlib import redirect_stdout
from dataclasses import replace
from pathlib import Path

from earmark_schemas.errors import InputError, first_few
from earmark_scoring.console import between, new_parser, note, run_command, show
from earmark_scoring.fields import fold
from earmark_scoring.files import sha256

from .agents import BASELINES, load_agent
from .cases import Benchmark, Case
from .runners import AgentError, CommandRunner, StreamingRunner
from .runs import Run, RunFolder, write_run

Runner = Callable[[Path, Case], Run]

GIVE_UP_AFTER = 10
FILTERS = {"level": "level", "role": "role_id", "action": "action", "ids": "id"}


def _parser() -> argparse.ArgumentParser:
    parser = new_parser("run.py", __doc__)
    add = parser.add_argument
    add("--output", type=Path, required=True, metavar="RUNS", help="finished runs there are kept")
    either = parser.add_mutually_exclusive_group(required=True).add_argument
    either("--agent", help=f"{', '.join(BASELINES)} or module:Class")
    either("--command", help="with {input}, {output}, {instruction_file} and {transcript_file}")
    add("--name", help="what the runs call the agent (default: from --agent or --command)")
    add("--command-timeout", type=between(1, 86400), default=600, metavar="S", help="default: 600")
    for name in FILTERS:
        add(f"--{name}", nargs="+", action="extend", help="only these cases")
    return parser


def _select(cases: Sequence[Case], options: argparse.Namespace) -> list[Case]:
    chosen = list(cases)
    for option, attribute in FILTERS.items():
        names = [n for text in getattr(options, option) or [] for n in text.split(",") if n.strip()]
        known = {fold(getattr(case, attribute)): getattr(case, attribute) for case in cases}
        if unknown := [name for name in names if fold(name) not in known]:
            have = first_few(list(known.values()))
            raise InputError(f"--{option}: no case has {first_few(unknown)} (there are {have})")
        if wanted := set(map(fold, names)):
            chosen = [case for case in chosen if fold(getattr(case, attribute)) in wanted]
    if not chosen:
        raise InputError("no case meets all the filters")
    return chosen


def _unfinished(release: Benchmark, cases: Sequence[Case], folder: Path, name: str) -> list[Case]:
    """Cases without a sound run. Another agent's runs, or another release's, are left alone."""
    runs = RunFolder(folder, release)
    finished, wanted = set(), {case.id for case in cases}
    for case in release.cases:
        try:
            record = runs.record(case)
        except InputError as error:
            if case.id in wanted and runs.has(case):
                raise InputError(
                    f"{folder}: holds files of {case.id} that may be someone else's ({error}); "
                    "move them, or choose another --output"
                ) from error
            continue
        if record.agent != name:
            raise InputError(
                f"{folder}: holds runs of {record.agent or 'an unnamed agent'}, not of {name}; "
                "choose another --output, or pass that --name if the agent is the same"
            )
        if case.id not in wanted:
            continue
        if record.input_sha256 != release.input_sha256(case):
            raise InputError(
                f"{folder}: {case.id} was recorded with other audio or another instruction; "
                "choose another --output, or delete that run"
            )
        try:
            runs.read(case)
        except InputError as error:
            note(f"recording again: {error}")
        else:
            finished.add(case.id)
    return [case for case in cases if case.id not in finished]


def record_case(release: Benchmark, case: Case, runner: Runner, folder: Path, name: str) -> None:
    """Play one case, and save its run under the agent's name."""
    run = runner(release.root, case)
    record = replace(run.record, agent=name, input_sha256=release.input_sha256(case))
    write_run(folder, case, replace(run, record=record))


def _record_all(
    release: Benchmark, cases: Sequence[Case], runner: Runner, folder: Path, name: str
) -> int:
    recorded = in_a_row = 0
    for number, case in enumerate(cases, 1):
        note(f"[{number}/{len(cases)}] {case.id}")
        try:
            record_case(release, case, runner, folder, name)
        except AgentError as error:
            note(f"  failed: {error}")
            in_a_row += 1
            if in_a_row == GIVE_UP_AFTER:
                note(f"stopping after {GIVE_UP_AFTER} failures in a row")
                break
        else:
            recorded, in_a_row = recorded + 1, 0
    return recorded


def _run(options: argparse.Namespace) -> int:
    release = Benchmark(options.root)
    cases = _select(release.cases, options)
    runner: Runner
    with redirect_stdout(sys.stderr):  # What an agent prints is progress, not a result.
        if options.command is None:
            runner, name = StreamingRunner(load_agent(options.agent)), options.agent
        else:
            runner = CommandRunner(options.command, options.command_timeout)
            # A command line may hold a key, and runs get shared.
            name = f"command-{sha256(os.fsencode(options.command))[:12]}"
        name = options.name or name
        options.output.mkdir(parents=True, exist_ok=True)
        pending = _unfinished(release, cases, options.output, name)
        recorded = _record_all(release, pending, runner, options.output, name)
    left, kept = len(pending) - recorded, len(cases) - len(pending)
    show(f"{options.output}: {recorded} recorded, {kept} kept from before, {left} not recorded")
    return 1 if left else 0


def main(argv: list[str]) -> int:
    """Return 0 if all went well, 1 if the agent failed, 2 for a wrong call or unreadable input."""
    return run_command(_parser(), argv, _run)
