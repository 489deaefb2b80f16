"""What a result depends on besides its settings: source code, and library versions."""

import ast
from collections.abc import Iterable, Iterator
from functools import cache
from importlib import metadata
from importlib.util import find_spec
from pathlib import Path

from earmark_manifests.hashing import digest_file, digest_of
from earmark_manifests.tree import regular_files


def versions(distributions: Iterable[str]) -> dict[str, str]:
    """Return the installed version of each distribution, or "absent"."""
    return {name: _version(name) for name in sorted(distributions)}


def code_digest(*modules: str) -> str:
    """Hash `imported_files`, without running them."""
    return digest_of({name: digest_file(f).blake3 for name, f in imported_files(*modules).items()})


def imported_files(*modules: str) -> dict[str, Path]:
    """Return the source of modules, and of all that they import from Earmark or their packages."""
    own = {module.partition(".")[0] for module in modules}
    files: dict[str, Path] = {}
    pending = list(modules)
    while pending:
        module = pending.pop()
        top = module.partition(".")[0]
        is_followed = top in own or top.partition("_")[0] == "earmark"
        if module not in files and is_followed and (file := source_file(module)):
            files[module] = file
            pending.extend(_imports(module, file))
    return files


def package_files(module: str) -> dict[str, Path]:
    """Return every file, code or data, of the package that a module is, or else lies in."""
    file = source_file(module)
    if file is None:
        return {}
    is_alone = "." not in module and file.stem != "__init__"
    return {file.name: file} if is_alone else regular_files(file.parent)


def source_file(module: str) -> Path | None:
    """Find a module's file without importing it, or its parents."""
    top, *rest = module.split(".")
    for place in _places(top):
        stem = place.joinpath(*rest)
        for file in (stem / "__init__.py", stem.with_suffix(".py")):
            if file.is_file():
                return file
    return None


@cache
def _places(top: str) -> list[Path]:
    spec = find_spec(top)
    if spec and spec.submodule_search_locations:
        return [Path(folder) for folder in spec.submodule_search_locations]
    return [Path(spec.origin).with_suffix("")] if spec and spec.origin else []


def _version(distribution: str) -> str:
    try:
        return metadata.version(distribution)
    except metadata.PackageNotFoundError:
        return "absent"  # the stage that needs it says how to install it


@cache
def _imports(module: str, file: Path) -> tuple[str, ...]:
    package = module.split(".")[: None if file.stem == "__init__" else -1]
    names: list[str] = []
    for node in _statements(ast.parse(file.read_bytes())):
        if isinstance(node, ast.Import):
            names += (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            base = package[: len(package) + 1 - node.level] if node.level else []
            origin = ".".join([*base, *filter(None, [node.module])])
            names += [origin, *(f"{origin}.{alias.name}" for alias in node.names)]
    return tuple(names)


def _statements(node: ast.AST) -> Iterator[ast.AST]:
    """`ast.walk` without the expressions, which are most of a tree and hold no import."""
    yield node
    for block in ("body", "orelse", "finalbody", "handlers", "cases"):
        for child in getattr(node, block, ()):
            yield from _statements(child)
