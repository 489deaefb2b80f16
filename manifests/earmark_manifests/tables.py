"""Typed rows as JSON Lines, CSV and Parquet. The same rows always give the same bytes."""

import csv
import io
import json
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from types import NoneType, UnionType
from typing import Annotated, Any, Literal, TypeVar, Union, get_args, get_origin

from pydantic import BaseModel, ValidationError

from earmark_manifests import readers
from earmark_manifests.files import replacing, write_text
from earmark_schemas.errors import InputError
from earmark_schemas.faults import describe_faults

M = TypeVar("M", bound=BaseModel)
ROW_GROUP = 10_000


def parse_row(model: type[M], value: Any, path: str | Path, line: int | None = None) -> M:
    """Validate a value as strict JSON: "1" is not a number, and 1 is not true."""
    if type(value) is model:
        return value
    try:
        return model.model_validate_json(json.dumps(value, default=repr), strict=True)
    except ValidationError as error:
        faults = "; ".join(message for _, message in describe_faults(error, model)[:3])
        raise InputError(faults, path, line) from error


def read_model(path: Path, model: type[M]) -> M:
    """Read a JSON file as one validated record."""
    return parse_row(model, readers.read_json(path), path)


def read_rows(path: Path, model: type[M]) -> list[M]:
    """Read all of a JSON Lines or Parquet file as validated rows."""
    return list(stream_rows(path, model))


def stream_rows(path: Path, model: type[M]) -> Iterator[M]:
    """Read JSON Lines or Parquet, a row at a time."""
    for line, value in numbered_values(path, model):
        yield parse_row(model, value, path, line)


def numbered_values(path: Path, model: type[BaseModel]) -> Iterator[tuple[int, Any]]:
    """Yield what `parse_row` takes. A line as Earmark writes it is a row already."""
    if path.suffix == ".parquet":
        return enumerate(readers.read_parquet(path), 1)
    lines = readers.read_lines(path)
    return ((n, _as_written(model, text) or readers.parse_json(text, path, n)) for n, text in lines)


def _as_written(model: type[M], text: str) -> M | None:
    """The quick way to a row: a line that is its own serialisation hides no second key."""
    try:
        row = model.model_validate_json(text, strict=True)
    except ValidationError:
        return None
    return row if row.model_dump_json() == text else None


def write_model(path: Path, record: BaseModel) -> None:
    """Write one record as indented JSON."""
    write_text(path, record.model_dump_json(indent=2) + "\n")


def write_jsonl(path: Path, rows: Iterable[BaseModel]) -> None:
    """Write one row a line."""
    with jsonl_writer(path) as write:
        for row in rows:
            write(row)


@contextmanager
def jsonl_writer(path: Path) -> Iterator[Callable[[BaseModel], object]]:
    """Yield a function that adds a row. The file appears when the block succeeds."""
    with replacing(path) as scratch, scratch.open("wb") as file:
        yield lambda row: file.write(row.model_dump_json().encode() + b"\n")


def csv_cell(value: object) -> str:
    """Text that a spreadsheet would run as a formula gets a leading apostrophe."""
    if isinstance(value, str):
        return f"'{value}" if value.startswith(("=", "+", "-", "@", "\t", "\r")) else value
    return "" if value is None else repr(value)


def write_csv(path: Path, rows: Iterable[M], model: type[M]) -> None:
    """Write rows under a header of the model's fields."""
    text = io.StringIO()
    writer = csv.writer(text, lineterminator="\n")
    writer.writerow(model.model_fields)
    writer.writerows(map(csv_cell, row.model_dump().values()) for row in rows)
    write_text(path, text.getvalue())


def read_csv(path: Path) -> list[list[str]]:
    """Undo `write_csv` exactly, header included. Any other table is for `readers.read_table`."""
    reader = csv.reader(io.StringIO(readers.read_text(path)))
    try:
        return list(reader)
    except csv.Error as error:
        raise InputError(f"is not valid CSV: {error}", path, reader.line_num) from error


def write_parquet(path: Path, rows: Iterable[M], model: type[M]) -> None:
    """Write rows as Parquet, holding one row group at a time."""
    with parquet_writer(path, model) as write:
        for row in rows:
            write(row)


@contextmanager
def parquet_writer(path: Path, model: type[M]) -> Iterator[Callable[[M], None]]:
    """The schema comes from the model, so a column of nulls keeps its type."""
    import pyarrow
    from pyarrow import parquet

    schema = pyarrow.schema(list(_arrow_type(model)))
    batch: list[dict[str, Any]] = []
    group: list[pyarrow.RecordBatch] = []

    def flush(*, last: bool) -> None:
        if batch:
            group.append(pyarrow.RecordBatch.from_pylist(batch, schema))
            batch.clear()
        if group and (last or len(group) * readers.BATCH_ROWS == ROW_GROUP):
            writer.write_table(pyarrow.Table.from_batches(group).combine_chunks())
            group.clear()

    def write(row: M) -> None:
        batch.append(row.model_dump())
        if len(batch) == readers.BATCH_ROWS:
            flush(last=False)

    with (
        replacing(path) as scratch,
        parquet.ParquetWriter(scratch, schema, compression="zstd") as writer,
    ):
        yield write
        flush(last=True)


def _arrow_type(annotation: Any) -> Any:
    import pyarrow

    origin, arguments = get_origin(annotation), get_args(annotation)
    if origin is Literal:
        return _arrow_type(type(arguments[0]))
    if origin in (Union, UnionType):
        (present,) = (argument for argument in arguments if argument is not NoneType)
        return _arrow_type(present)
    if origin is Annotated:
        return _arrow_type(arguments[0])
    if origin in (list, tuple):
        return pyarrow.list_(_arrow_type(arguments[0]))
    if issubclass(annotation, BaseModel):
        fields = annotation.model_fields.items()
        return pyarrow.struct([(name, _arrow_type(field.annotation)) for name, field in fields])
    scalars = {str: "string", int: "int64", float: "float64", bool: "bool"}
    return pyarrow.type_for_alias(scalars[annotation])
