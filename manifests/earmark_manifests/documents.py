"""YAML and JSON documents that people write, with the line of every value kept for messages."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeVar

import yaml
from pydantic import BaseModel, ValidationError

from earmark_manifests.readers import read_text
from earmark_schemas.errors import InputError
from earmark_schemas.faults import Location, describe_faults
from earmark_schemas.keywords import validate_typed

MAX_BYTES = 2 << 20
MAX_DEPTH = 32
MAX_VALUES = 200_000  # counted after aliases are expanded
_NO_BREAK_SPACE = re.compile(r"^ *\xa0|:\xa0", re.MULTILINE)

M = TypeVar("M", bound=BaseModel)


class _Loader(yaml.SafeLoader):
    """Refuses deep nesting while it parses, before Python's own stack would."""

    depth = 0

    def compose_node(self, parent: Any, index: Any) -> Any:
        if self.depth >= MAX_DEPTH:
            raise yaml.MarkedYAMLError(
                problem=f"nested deeper than the limit of {MAX_DEPTH} levels",
                problem_mark=self.get_mark(),
            )
        self.depth += 1
        node = super().compose_node(parent, index)
        self.depth -= 1
        return node


@dataclass(frozen=True)
class Document:
    """A parsed file that can name the line of each of its values."""

    path: Path
    value: Any
    lines: dict[Location, int]

    def line_of(self, location: Sequence[str | int]) -> int:
        """Return the line of a value, or of the nearest thing that holds it."""
        found: Location = ()
        for step in location:
            if (*found, step) in self.lines:
                found = (*found, step)
        return self.lines.get(found, 1)

    def error(self, location: Sequence[str | int], message: str) -> InputError:
        return InputError(message, self.path, self.line_of(location))

    def validate(self, model: type[M]) -> M:
        """Return the document as a model, or report all its faults together."""
        try:
            return validate_typed(model, self.value)
        except ValidationError as error:
            faults = [str(self.error(*fault)) for fault in describe_faults(error, model)]
            raise InputError("\n".join(faults)) from error


def read_document(path: Path) -> Document:
    """Read a YAML or JSON file."""
    return parse_document(read_text(path, MAX_BYTES), path)


def parse_document(text: str, path: Path) -> Document:
    """Parse text that came from `path`. A repeated key is refused."""
    if path.suffix.lower() == ".json":
        text = text.replace("\t", " ")  # JSON may be indented with tabs; YAML may not
    try:
        loader = _Loader(text)
        root = loader.get_single_node()
        if root is None:
            return Document(path, {}, {})
        lines: dict[Location, int] = {(): root.start_mark.line + 1}
        _index_lines(path, root, (), lines)
        return Document(path, loader.construct_document(root), lines)
    except yaml.MarkedYAMLError as error:
        # Text copied from a web page has no-break spaces, which YAML takes for letters.
        if pasted := _NO_BREAK_SPACE.search(text):
            message = "is not valid YAML: it has a no-break space; type an ordinary one there"
            raise InputError(message, path, text.count("\n", 0, pasted.start()) + 1) from error
        line = error.problem_mark.line + 1 if error.problem_mark else None
        raise InputError(
            f"is not valid YAML: {error.problem}. Indent with spaces, and put quotes around text "
            "that holds ': ' or starts with a symbol",
            path,
            line,
        ) from error
    except (yaml.YAMLError, ValueError) as error:
        raise InputError(f"is not valid YAML: {error}", path) from error


def _index_lines(path: Path, node: yaml.Node, at: Location, lines: dict[Location, int]) -> None:
    if len(at) > MAX_DEPTH or len(lines) > MAX_VALUES:
        limits = f"{MAX_VALUES:,} values and {MAX_DEPTH} levels"
        raise InputError(f"expands past the limits of {limits}", path, node.start_mark.line + 1)
    children: list[tuple[str | int, yaml.Node, yaml.Node]] = []
    if isinstance(node, yaml.MappingNode):
        children = [(str(key.value), key, value) for key, value in node.value]
    elif isinstance(node, yaml.SequenceNode):
        children = [(index, value, value) for index, value in enumerate(node.value)]
    for step, start, child in children:
        location, line = (*at, step), start.start_mark.line + 1
        if location in lines:
            raise InputError(f"'{step}' is already set on line {lines[location]}", path, line)
        lines[location] = line
        _index_lines(path, child, location, lines)


def read_card_header(card: Path) -> object:
    """Return the YAML at the top of a Hub card."""
    return parse_document(read_text(card, MAX_BYTES).partition("\n---\n")[0], card).value
