"""What a result depends on besides its settings: our own code, and library versions."""

import ast
from collections.abc import Iterable, Iterator
from functools import cache
from importlib import metadata
from pathlib import Path

from manifests.hashing import digest_file, digest_of

SOURCE_ROOT = Path(__file__).parents[1]
_LAYERS = ("builders", "audit", "manifests", "schemas")


def versions(distributions: Iterable[str]) -> dict[str, str]:
    return {name: _version(name) for name in sorted(distributions)}


def code_digest(*modules: str) -> str:
    """Hash modules, and all that they import from this project, without running them."""
    files: set[Path] = set()
    pending = list(modules)
    while pending:
        file = _source_file(pending.pop())
        if file and file not in files:
            files.add(file)
            pending.extend(_imports(file))
    return digest_of({f.relative_to(SOURCE_ROOT).as_posix(): digest_file(f).blake3 for f in files})


def _version(distribution: str) -> str:
    try:
        return metadata.version(distribution)
    except metadata.PackageNotFoundError:
        return "absent"  # the stage that needs it says how to install it


def _source_file(module: str) -> Path | None:
    if module.partition(".")[0] not in _LAYERS:
        return None
    stem = SOURCE_ROOT.joinpath(*module.split("."))
    return next((f for f in (stem.with_suffix(".py"), stem / "__init__.py") if f.is_file()), None)


@cache
def _imports(file: Path) -> tuple[str, ...]:
    return tuple(_imported_names(file))


def _imported_names(file: Path) -> Iterator[str]:
    package = file.relative_to(SOURCE_ROOT).parent.parts
    for node in _statements(ast.parse(file.read_bytes())):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            base = package[: len(package) + 1 - node.level] if node.level else ()
            module = ".".join([*base, *filter(None, [node.module])])
            yield module
            yield from (f"{module}.{alias.name}" for alias in node.names)


def _statements(node: ast.AST) -> Iterator[ast.AST]:
    """`ast.walk` without the expressions, which are most of a tree and hold no import."""
    yield node
    for block in ("body", "orelse", "finalbody", "handlers", "cases"):
        for child in getattr(node, block, ()):
            yield from _statements(child)
