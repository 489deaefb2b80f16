"""Asking every item: retries, workers, progress, and going on where a run stopped."""

import json
import random
import sys
import threading
import time
from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from typing import Any

from rich import progress
from rich.console import Console

from earmark_schemas.errors import EarmarkError, first_few, printable
from earmark_scoring.console import note
from earmark_scoring.files import sha256, write_together
from earmark_scoring.running.folder import REPLIES, Journal, without_keys
from earmark_scoring.running.questions import NoReplyError, Question, Reply
from earmark_scoring.running.runner import Row, RunJob, Runner
from earmark_scoring.running.systems import System

MAX_BACKOFF_S = 60.0
MAX_WAIT_S = 900.0
"""A server that asks for a longer wait stops the run."""
GIVE_UP_AFTER, GIVE_UP_UNHEARD_AFTER = 10, 3
"""Items in a row without a reply; and the same for a system that has never given one."""
LOG_EVERY_S = 30.0


class _NotNowError(Exception):
    """The item needs a reply, and the system is not to be asked."""


def pause(stop: threading.Event, seconds: float) -> None:
    """Wait before another attempt."""
    stop.wait(seconds)


class Loop:
    """Takes items to their predictions."""

    def __init__(
        self, runner: Runner[Any], job: RunJob, system: System, journal: Journal, retries: int
    ) -> None:
        self._runner, self._job, self._system = runner, job, system
        self._journal, self._retries = journal, retries
        self._rows: dict[str, Row] = {}
        self._notable: dict[str, set[str]] = {"cut": set(), "blank": set()}
        self._stop, self._lock = threading.Event(), threading.Lock()
        self._in_a_row, self._last_error = 0, ""
        self._warned: Counter[str] = Counter()

    def run(self, items: Mapping[str, Any], concurrency: int) -> None:
        """Ask what is still open, and write the predictions of all finished items."""
        self._stop.set()  # first from the kept replies alone
        for name in items:
            self._play(name, items[name])
        self._stop.clear()
        waiting = [name for name in items if name not in self._rows]
        if self._runner.shuffled:
            waiting.sort(key=lambda name: sha256(name.encode(errors="replace")))
        # Those that failed before come last, so that they cannot hold up the others.
        waiting.sort(key=self._journal.failures.__getitem__)
        note(f"{len(items):,} items: {len(self._rows):,} kept from before, {len(waiting):,} to ask")
        if waiting:
            self._ask_all({name: items[name] for name in waiting}, concurrency)
        if not self._rows:
            raise EarmarkError(f"no item got its replies; the last failure: {self._last_error}")
        self._report([name for name in items if name not in self._rows])
        if not self._runner.folder:
            lines = (json.dumps(self._rows[name]) + "\n" for name in items if name in self._rows)
            write_together(self._job.predictions.parent, {self._job.predictions.name: lines})

    def _ask_all(self, items: Mapping[str, Any], concurrency: int) -> None:
        names = iter(items)

        def work() -> None:
            try:
                while not self._stop.is_set() and (name := next(names, None)) is not None:
                    self._play(name, items[name])
                    advance()
            except BaseException:
                self._stop.set()
                raise

        with _progress(len(items)) as advance:
            if concurrency == 1:  # in the caller's thread, as a model expects
                return work()
            with ThreadPoolExecutor(concurrency) as pool:
                try:
                    for worker in [pool.submit(work) for _ in range(concurrency)]:
                        worker.result()
                except KeyboardInterrupt:
                    self._stop.set()
                    note("waiting for the replies that are under way")
                    raise

    def _play(self, name: str, item: object) -> None:
        with suppress(_NotNowError):
            try:
                session = _Session(name, self._job, self._system, self)
                self._rows[name] = self._runner.play(session, item)
            except NoReplyError as error:
                self._count_failure(error)
            else:
                self._in_a_row = 0

    def _count_failure(self, error: NoReplyError) -> None:
        self._last_error = printable(without_keys(str(error)))
        has_replied = len(self._journal) > 0
        if has_replied and not error.retry:
            return  # the system works, and refuses this one question
        with self._lock:
            self._in_a_row += 1
            most = GIVE_UP_AFTER if has_replied else GIVE_UP_UNHEARD_AFTER
            if self._in_a_row >= most and not self._stop.is_set():
                self._stop.set()
                note(f"warning: stopping, since {most} items in a row got no reply")

    def kept(self, name: str, step: int) -> Reply | None:
        """Return a reply from the journal, so a run sees the same whether it stopped or not."""
        reply = self._journal.reply(name, step)
        if reply and reply.finish_reason == "length":
            self._notable["cut"].add(name)
        if reply and reply.text is None and not self._runner.folder:
            self._notable["blank"].add(name)
        return reply

    def attempt(self, name: str, step: int, call: Callable[[], Reply]) -> Reply:
        """Call until there is a reply, and keep it. Raise the last failure if none comes."""
        errors: list[str] = []
        while not self._stop.is_set():
            row = {"id": name, "step": step, "attempts": len(errors) + 1}
            began = time.monotonic()
            try:
                reply = call()
            except NoReplyError as error:
                self._warn(name, without_keys(str(error)))
                if not error.retry or len(errors) == self._retries:
                    self._add(row | {"error": str(error)}, errors, began)
                    raise
                if error.wait_s > MAX_WAIT_S:
                    wait = f"it asks for a wait of {error.wait_s:,.0f} s"
                    raise EarmarkError(f"{error}; {wait}, so run this again later") from None
                # Jitter keeps the workers from coming back all at once.
                backoff_s = min(2.0 ** len(errors), MAX_BACKOFF_S) * random.uniform(1, 1.25)
                pause(self._stop, max(error.wait_s, backoff_s))
                errors.append(str(error))
            else:
                given = {key: value for key, value in reply._asdict().items() if value is not None}
                self._add(row | {"text": None, "finish_reason": None} | given, errors, began)
                return self.kept(name, step) or reply
        raise _NotNowError

    def _add(self, row: dict[str, Any], errors: Sequence[str], began: float) -> None:
        row["seconds"] = round(time.monotonic() - began, 3)
        self._journal.add(row | ({"earlier_errors": errors} if errors else {}))

    def _warn(self, name: str, message: str) -> None:
        self._warned[message] += 1
        if self._warned[message] == 1:
            note(f"warning: {printable(name)}: {printable(message)}")

    def _report(self, unfinished: Sequence[str]) -> None:
        warnings = {
            "lack a reply, and count as missing; the same command asks them again": unfinished,
            "have a reply that was cut off; in a new run, allow more tokens": self._notable["cut"],
            f"have a reply without text; see {REPLIES}": self._notable["blank"],
        }
        for problem, names in warnings.items():
            if names:
                note(f"warning: {len(names):,} item(s) {problem} ({first_few(sorted(names))})")


@dataclass
class _Session:
    id: str
    job: RunJob
    system: System
    loop: Loop
    step: int = 0

    def ask(self, question: Callable[[], Question]) -> Reply:
        if reply := self.loop.kept(self.id, self.step + 1):
            self.step += 1
            return reply
        return self.attempt(lambda: self.system.ask(question()))

    def attempt(self, call: Callable[[], Reply]) -> Reply:
        self.step += 1
        return self.loop.attempt(self.id, self.step, call)


@contextmanager
def _progress(total: int) -> Iterator[Callable[[], None]]:
    """Show a bar on a terminal, and elsewhere a line now and then."""
    columns = progress.BarColumn(), progress.MofNCompleteColumn(), progress.TimeRemainingColumn()
    console, logged = Console(stderr=True), time.monotonic()
    bar = progress.Progress(*columns, console=console, disable=not sys.stderr.isatty())
    task = bar.add_task("", total=total)

    def advance() -> None:
        nonlocal logged
        bar.advance(task)
        if bar.disable and time.monotonic() > logged + LOG_EVERY_S:
            logged = time.monotonic()
            note(f"asked {bar.tasks[0].completed:,.0f} of {total:,}")

    with bar:
        yield advance
