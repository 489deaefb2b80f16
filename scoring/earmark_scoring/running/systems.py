"""What `--system` names, and the systems that run on this machine: callables and commands."""

import inspect
import json
import os
import shlex
import shutil
import signal
import subprocess
import sys
import tempfile
import threading
import traceback
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field, replace
from importlib import import_module
from importlib.util import find_spec
from pathlib import Path
from pkgutil import resolve_name
from types import ModuleType
from typing import Any

from earmark_schemas.errors import EarmarkError, InputError
from earmark_scoring.files import sha256
from earmark_scoring.running.questions import Audio, NoReplyError, Part, Question, Reply, png

MAX_REPLY_BYTES = 64 * 2**20


@dataclass(frozen=True)
class Spec:
    """A system as the user named it."""

    root: Path
    """The release, from which no code is loaded."""
    target: Any
    """What follows `KIND:`. For Python it is `module:name`, or the object itself."""
    name: str | None = None
    url: str | None = None
    params: Mapping[str, object] = field(default_factory=dict)
    channels: str = "stored"
    timeout_s: float = 600.0


@dataclass(frozen=True)
class System:
    """A system that is ready to be asked."""

    ask: Callable[..., Any]
    """Takes a `Question` and returns a `Reply`, unless the recipe's `play` uses it otherwise."""
    identity: Mapping[str, object]
    """Goes into run.json, so it holds no key. A run goes on only while it stays the same."""
    is_endpoint: bool = False
    """Whether it takes --url, --param and --channels, and several requests at once."""


Kind = Callable[[Spec], System]


def open_system(spec: Spec, kinds: Mapping[str, Kind], baselines: Mapping[str, object]) -> System:
    """Read a baseline's name, `KIND:TARGET` or `module:name`."""
    if not isinstance(spec.target, str):
        system = kinds["python"](spec)
    elif spec.target in baselines:
        system = kinds["python"](replace(spec, target=baselines[spec.target], name=spec.target))
        system = replace(system, identity={"baseline": spec.target})
    else:
        kind, _, target = spec.target.partition(":")
        if not target.strip() or target.startswith("//"):
            others = ", ".join(f"{name}:..." for name in kinds if name != "python")
            raise InputError(
                f"--system must be module:name, {others} or a baseline ({', '.join(baselines)})"
            )
        named = kind in kinds
        system = kinds[kind](replace(spec, target=target)) if named else kinds["python"](spec)
    if not system.is_endpoint and (spec.url or spec.params or spec.channels != "stored"):
        raise InputError("--url, --param and --channels are for endpoints, such as chat:MODEL")
    return system


def python_system(spec: Spec) -> System:
    """A function of a `Question`, or a class whose objects are such functions."""
    target, identity = load_object(spec)
    function = create(target)
    if not callable(function) or inspect.iscoroutinefunction(function):
        raise InputError("--system must be a function of one question, and not an async one")

    def ask(question: Question) -> Reply:
        try:
            with time_limit(spec.timeout_s):
                value = function(question)
        except (EarmarkError, NoReplyError):
            raise
        except Exception as error:  # The user's code may raise anything.
            raise NoReplyError(_described(error)) from error
        if isinstance(value, str | None):
            return Reply(value)
        try:
            return Reply(json.dumps(value, default=lambda array: array.tolist()))
        except (AttributeError, TypeError, ValueError) as error:
            problem = f"the system returned {value!r:.60}"
            raise InputError(f"{problem}; return text, or numbers, lists and dicts") from error

    return System(ask, identity)


def load_object(spec: Spec) -> tuple[Any, dict[str, object]]:
    """Return the Python object that a spec names, and its identity."""
    if isinstance(target := spec.target, str):
        name, (module, target) = target, _import(target, spec.root)
    else:
        module = inspect.getmodule(target)
        name = f"{getattr(target, '__module__', '')}:{getattr(target, '__qualname__', '<')}"
        if "<" in name or inspect.ismethod(target):
            if not spec.name:
                raise InputError("give name=, since nothing else tells this system from its like")
            name = spec.name
    source = None
    with suppress(OSError, TypeError):  # a notebook has no file
        source = sha256(inspect.getsource(module or target).encode())
    return target, {"python": name, "source_sha256": source}


def create(target: Any) -> Any:
    """Return an object of a class, and anything else as it is."""
    try:
        return target() if inspect.isclass(target) else target
    except Exception as error:
        raise InputError(f"cannot create {target.__name__}: {_described(error)}") from error


def _import(reference: str, root: Path) -> tuple[ModuleType | None, Any]:
    module, _, name = reference.rpartition(":")
    folder, is_file = Path.cwd(), module.endswith(".py")
    if is_file:
        folder, module = Path(module).absolute().parent, Path(module).stem
    if not all(word.isidentifier() for word in f"{module}.{name}".split(".")):
        raise InputError("--system is no module:name; put command: before a command")
    installed = find_spec(module.partition(".")[0])
    if installed is None:
        if folder.resolve().is_relative_to(root.resolve()):
            raise InputError(f"no code is loaded from a release; put {module} elsewhere", folder)
        sys.path.append(str(folder))  # last, so that nothing there hides an installed package
    elif is_file and Path(installed.origin or "").resolve() != (folder / f"{module}.py").resolve():
        raise InputError(f"another module is called {module}; rename it", folder / f"{module}.py")
    try:
        return import_module(module), resolve_name(f"{module}:{name}")
    except (Exception, SystemExit) as error:
        raise InputError(f"cannot load {reference}: {_described(error)}") from error


def _described(error: BaseException) -> str:
    place = traceback.extract_tb(error.__traceback__)[-1]
    where = "" if place.filename.startswith("<") else f" ({place.filename}:{place.lineno})"
    return f"{type(error).__name__}: {error}{where}"


@contextmanager
def time_limit(seconds: float) -> Iterator[None]:
    """Interrupt Python code that takes too long. Python can do so in its main thread only."""
    if threading.current_thread() is not threading.main_thread():
        yield
        return

    def expire(*_: object) -> None:
        raise NoReplyError(f"no reply within {seconds:g} s")

    handler = signal.signal(signal.SIGALRM, expire)
    timer = signal.setitimer(signal.ITIMER_REAL, seconds)
    try:
        yield
    finally:
        signal.setitimer(signal.ITIMER_REAL, *timer)
        signal.signal(signal.SIGALRM, handler)


def split_command(command: str) -> tuple[list[str], dict[str, object]]:
    """Return a command's words, and its identity: a digest, since a command may hold a key."""
    try:
        words = shlex.split(command)
    except ValueError as error:
        raise InputError(f"the command cannot be split into words: {error}") from error
    if "=" in words[0]:
        raise InputError("no shell runs the command; export its variables first")
    if shutil.which(words[0]) is None:
        raise InputError(f"there is no program {words[0]!r}")
    scripts = [Path(word) for word in words if word.endswith((".py", ".sh"))]
    content = [os.fsencode(shlex.join(words)), *(p.read_bytes() for p in scripts if p.is_file())]
    return words, {"command": Path(words[0]).name, "source_sha256": sha256(b"\0".join(content))}


def command_system(spec: Spec) -> System:
    """A program that reads one question as JSON, and prints its reply."""
    words, identity = split_command(spec.target)

    def ask(question: Question) -> Reply:
        with tempfile.TemporaryDirectory() as folder:
            given = _as_files(question, Path(folder))
            lists = {"{audio}": given["audio"], "{images}": given["images"]}
            filled = [each for word in words for each in lists.get(word, [word])]
            printed = _execute(filled, json.dumps(given).encode(), spec.timeout_s)
        return Reply(printed.decode("utf-8-sig", "replace").rstrip("\r\n"))

    return System(ask, identity)


def _as_files(question: Question, folder: Path) -> dict[str, Any]:
    paths: dict[str, list[str]] = {"audio": [], "image": []}

    def saved(part: Part) -> dict[str, str]:
        if isinstance(part, str):
            return {"type": "text", "text": part}
        kind, suffix = ("audio", "wav") if isinstance(part, Audio) else ("image", "png")
        path = folder / f"{kind}_{len(paths[kind]) + 1}.{suffix}"
        path.write_bytes(part.wav() if isinstance(part, Audio) else png(part))
        paths[kind].append(str(path))
        return {"type": kind, "path": str(path)}

    messages = [
        {"role": role, "content": [*map(saved, parts)]} for role, parts in question.messages
    ]
    given = {"task": question.task, "prompt": question.prompt, "query": dict(question.query)}
    return given | {"audio": paths["audio"], "images": paths["image"], "messages": messages}


def _execute(words: list[str], given: bytes, timeout_s: float) -> bytes:
    # A file, since a child that it leaves running would keep a pipe open.
    with tempfile.TemporaryFile() as printed:
        # Its own process group lets a timeout end its children too.
        with subprocess.Popen(
            words, stdin=subprocess.PIPE, stdout=printed, start_new_session=True
        ) as process:
            try:
                process.communicate(given, timeout_s)
            except subprocess.TimeoutExpired:
                raise NoReplyError(f"no reply within {timeout_s:g} s") from None
            finally:
                if process.returncode is None:
                    os.killpg(process.pid, signal.SIGKILL)
        if process.returncode:
            raise NoReplyError(f"the command ended with status {process.returncode}")
        if printed.seek(0, os.SEEK_END) > MAX_REPLY_BYTES:
            raise NoReplyError(f"the command printed over {MAX_REPLY_BYTES >> 20} MiB", retry=False)
        printed.seek(0)
        return printed.read()
