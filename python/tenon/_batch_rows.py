"""The inputs of a batch as rows: from texts, paths, dicts and the cells of a DataFrame."""

from __future__ import annotations

import os
import sys
from collections.abc import Callable, Iterable, Iterator, Mapping
from datetime import date, datetime, time
from decimal import Decimal
from numbers import Real
from typing import Any, NamedTuple

from . import _exact
from ._errors import InputError, UsageError
from ._request import Row, _listed

EXACT_FLOATS = 2**53


class Entry(NamedTuple):
    """One input. `row` has the keys of a Row."""

    row: Mapping[str, Any]
    id: Any  # for its result
    label: Any = None  # its label in its DataFrame's index, and the names of the index's levels
    columns: list[Any] | None = None  # the names and values of its other cells, in turns
    fault: str | None = None


def is_frame(inputs: object) -> bool:
    pandas = sys.modules.get("pandas")
    return pandas is not None and isinstance(inputs, pandas.DataFrame | pandas.Series)


def is_missing(cell: object) -> bool:
    if isinstance(cell, str):
        return False
    pandas = sys.modules.get("pandas")
    if cell is None or (pandas and (cell is pandas.NA or cell is pandas.NaT)):
        return True
    is_scalar = isinstance(cell, Real | Decimal) or getattr(cell, "ndim", None) == 0
    return is_scalar and bool(cell != cell)


def plain(value: Any) -> Any:
    """The same value in Python's own types, with None for each kind of missing one."""
    if is_missing(value):
        return None
    if isinstance(value, Mapping):
        return {key: plain(item) for key, item in value.items()}
    is_numpy = type(value).__module__ == "numpy"
    if isinstance(value, list | tuple) or (is_numpy and value.ndim > 0):
        return [plain(item) for item in value]
    if not is_numpy:
        return value
    if value.dtype.kind == "f":
        return float(str(value))  # item() would turn a float32 of 0.1 into 0.10000000149
    if value.dtype.kind == "M":
        return value.astype("datetime64[us]").item()
    return str(value) if value.dtype.kind == "m" else value.item()


def text_of(cell: object) -> str:
    """A cell as a spreadsheet shows it."""
    value = plain(cell)
    if value is None:
        return ""
    if isinstance(value, bytes):
        return value.decode(errors="surrogateescape")  # the library refuses what is not UTF-8
    if isinstance(value, float) and value.is_integer() and abs(value) <= EXACT_FLOATS:
        return str(int(value))  # one gap turns a column of integers into floats
    if isinstance(value, datetime) and value.tzinfo is None and value.time() == time():
        return value.date().isoformat()
    if isinstance(value, date | time):
        return value.isoformat()
    if isinstance(value, bool | list | dict):
        return _exact.dumps(value)
    return str(value)


def entries_of(inputs: Iterable[Any]) -> Iterator[Entry]:
    for number, given in enumerate(inputs, 1):
        row = dict(given) if isinstance(given, Mapping) else {"input": given}
        if unknown := row.keys() - Row.__annotations__:
            known = ", ".join(Row.__annotations__)
            raise InputError(f"unknown key {unknown.pop()!r}; a row may have {known}")
        if is_missing(row.get("input")):
            row["input"] = ""
        if is_missing(row.get("id")):
            row.pop("id", None)
        for key in ("vars", "attachments"):
            if key in row and is_missing(row[key]):
                del row[key]
        if "vars" in row:
            row["vars"] = {name: _variable(value) for name, value in row["vars"].items()}
        yield Entry(row, row.get("id", number))


def _variable(value: Any) -> Any:
    return "" if value is not None and is_missing(value) else plain(value)


def entries_of_frame(
    frame: Any,
    find_columns: Callable[[list[str]], Mapping[str, Any]],
    settings: Mapping[str, Any],
) -> Iterator[Entry]:
    """Its columns are matched as a CSV file's are, and its rows are those that the file would give."""
    if frame.ndim == 1:
        frame = frame.to_frame(settings.get("input_column") or "input")
    names = [_name(column) for column in frame.columns]
    cells = [frame.iloc[:, at].array for at in range(len(names))]
    for level, name in enumerate(frame.index.names):
        if name is not None and _name(name) not in names:
            names.append(_name(name))
            cells.append(frame.index.get_level_values(level).array)
    found: dict[str, Any] = {"id": None, "input": None, **find_columns(names)}
    others = [at for at in range(len(names)) if at not in (found["id"], found["input"])]
    numbered = settings.get("id_column") == ""
    has_files = settings.get("output") or settings.get("table")
    if has_files and found["id"] is None and not numbered and not frame.index.is_unique:
        raise InputError(
            "the DataFrame's index repeats a label, so it cannot give the ids of an output or a "
            'table; number the rows with id_column=""'
        )
    levels = tuple(frame.index.names)
    for number, (label, *values) in enumerate(zip(frame.index, *cells, strict=True), 1):
        text = "" if found["input"] is None else values[found["input"]]
        row = {
            "input": text if isinstance(text, os.PathLike) else text_of(text),
            "vars": {name: text_of(values[at]) for name, at in found["vars"].items()},
        }
        own_id, fault = number if numbered else label, None
        if found["id"] is not None:
            own_id = plain(values[found["id"]])
            if text_of(own_id).strip():
                row["id"] = text_of(own_id)
            else:
                fault = 'the id is empty; fill it in, or number the rows with id_column=""'
        columns = None
        if settings.get("keep_columns"):
            columns = [part for at in others for part in (names[at], text_of(values[at]))]
        yield Entry(row, own_id, (label, levels), columns, fault)


def _name(column: object) -> str:
    if isinstance(column, tuple):
        return ".".join(filter(None, map(text_of, column)))
    return text_of(column)


def id_json(given: object) -> str:
    """JSON Lines has only strings and numbers as ids."""
    value = plain(given)
    try:
        return _exact.dumps(value if type(value) in (int, str) else text_of(value))
    except (TypeError, ValueError):  # an id may be any object
        return _exact.dumps(str(given))


def as_json(entry: Entry, number: int, context_json: Callable[[Any], str]) -> str:
    """The row as tenon_batch_add_row() takes it."""
    row = {key: value for key, value in entry.row.items() if key not in ("id", "context")}
    if isinstance(row["input"], os.PathLike):
        row["file"] = os.fsdecode(row.pop("input"))
    elif not isinstance(row["input"], str):
        raise TypeError(f"the input must be a str, not {type(row['input']).__name__}")
    elif not row["input"] and entry.label is None:
        del row["input"]
    if "attachments" in row:
        row["attachments"] = [_path_of(each) for each in _listed(row["attachments"])]
    if entry.columns is not None:
        row["columns"] = entry.columns
    if entry.fault:
        row["fault"] = entry.fault
    members = [_exact.dumps(row)[1:-1]] if row else []
    if "id" in entry.row or (not entry.fault and id_json(entry.id) != str(number)):
        members.append(f'"id":{id_json(entry.row.get("id", entry.id))}')
    if entry.row.get("context") is not None:
        members.append(f'"context":{context_json(entry.row["context"])}')
    return "{" + ",".join(members) + "}"


def _path_of(attachment: Any) -> str:
    if isinstance(attachment, bytes):
        raise UsageError("with output or table, an attachment must be a path and not bytes")
    return os.fsdecode(attachment)
