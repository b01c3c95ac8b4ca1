"""Results as a pandas DataFrame. The library makes the columns and cells, as for a table file."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from decimal import Decimal
from typing import TYPE_CHECKING, Any

from . import _exact
from ._batch_rows import EXACT_FLOATS
from ._contract import Contract, contract_of
from ._errors import Error, UsageError, in_python_terms
from ._native import lib, take_text
from ._request import optional_string
from ._result import Result

if TYPE_CHECKING:
    from ._contract import Source


def to_frame(
    results: Iterable[Result[Any]],
    *,
    explode: str | None = None,
    contract: Source[Any] = None,
) -> Any:
    """A DataFrame with the columns of `tenon batch --table`. It needs pandas.

    `explode` names a list whose items each get a row. A batch's results know their contract. For
    other results the columns come from `contract`, or else from the answers. If the batch stops,
    the exception's `results` holds those before the stop.
    """
    try:
        import pandas  # before `results` is read, which may cost money
    except ImportError:
        raise ImportError("tenon.to_frame needs pandas: pip install pandas") from None
    listed: list[Result[Any]] = []
    loaded = None if contract is None else contract_of(contract)
    try:
        for result in results:
            if not isinstance(result, Result):
                raise TypeError(f"to_frame takes results, not {type(result).__name__}")
            if explode and not listed and result._packed_contract:
                _table(loaded or _contract_of([result]), [], explode)  # a mistake then costs little
            listed.append(result)
    except Error as stop:
        stop.results = listed  # they were paid for, and the caller has no other hold on them
        raise
    table = _table(loaded or _contract_of(listed), listed, explode if listed or loaded else None)
    sources = [listed[at] for at in table["results"]]
    columns = {name: [row[at] for row in table["rows"]] for at, name in enumerate(table["columns"])}
    ids = [
        number if each.id is None and not each._id else each.id
        for number, each in enumerate(listed, 1)
    ]
    columns["id"] = [ids[at] for at in table["results"]]
    frame = pandas.DataFrame({name: _series(pandas, cells) for name, cells in columns.items()})
    labels = [each._label for each in sources if each._label]
    if labels and len(labels) == len(sources):
        frame.index = pandas.Index([label for label, _ in labels])
        levels = labels[0][1]
        if frame.index.nlevels == len(levels) > 1:  # pandas joins several levels by their names
            frame.index.names = levels
    return frame


def _table(contract: Contract[Any], results: Sequence[Result[Any]], explode: str | None) -> Any:
    lines = b"\n".join(result._json for result in results)
    field = optional_string(explode, "explode")
    try:
        text = take_text(lib.tenon_results_table, contract._handle, lines, len(lines), field)
    except UsageError as error:
        raise UsageError(in_python_terms(str(error))) from None
    return _exact.loads(text)


def _contract_of(results: Sequence[Result[Any]]) -> Contract[Any]:
    packed = {result._packed_contract for result in results}
    if len(packed) == 1 and None not in packed:
        contract: Contract[Any] = Contract.__new__(Contract)
        contract.__setstate__((packed.pop(), None, ()))
        return contract
    outputs = [result.parsed_output for result in results if result.output_json is not None]
    if not outputs and any(result.ok for result in results):
        return Contract(None)
    return Contract({"schema": _schema_of(outputs)})


def _schema_of(values: Sequence[Any]) -> dict[str, Any]:
    """Enough of a schema to name the columns of these values."""
    objects = [value for value in values if isinstance(value, dict)]
    if keys := dict.fromkeys(key for each in objects for key in each):
        members = {key: [each[key] for each in objects if key in each] for key in keys}
        return {"type": "object", "properties": {key: _schema_of(members[key]) for key in keys}}
    if lists := [value for value in values if isinstance(value, list)]:
        return {"type": "array", "items": _schema_of([item for each in lists for item in each])}
    return {}


def _series(pandas: Any, cells: list[Any]) -> Any:
    """Left to itself, pandas would round integers to floats beside a fraction or a gap."""
    present = [cell for cell in cells if cell is not None]
    kinds = {type(cell) for cell in present}
    has_gaps = len(present) < len(cells)
    widest = max((abs(cell) for cell in present if type(cell) is int), default=0)
    dtype: Any = object
    if kinds == {str}:
        dtype = None
    elif kinds == {bool}:
        dtype = "boolean" if has_gaps else "bool"
    elif kinds == {int} and widest < 2**63:
        dtype = "Int64" if has_gaps else "int64"
    elif float in kinds and kinds <= {int, float} and widest <= EXACT_FLOATS:
        dtype = "float64"
    elif kinds <= {int, float, Decimal}:  # so that the column can be summed
        cells = [Decimal(repr(cell)) if type(cell) is float else cell for cell in cells]
    return pandas.Series(cells, dtype=dtype)
