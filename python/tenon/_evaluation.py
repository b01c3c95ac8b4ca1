"""Scoring models against labelled rows. The library does the scoring, and this runs the rows."""

from __future__ import annotations

import csv
import io
import os
from collections.abc import Callable, Iterable, Iterator, Mapping
from ctypes import c_void_p
from typing import Any, TypeAlias

from . import _exact
from ._aliases import with_answer
from ._batch import Batch
from ._batch_rows import is_frame, text_of
from ._contract import Contract
from ._errors import Error, LimitError, UsageError
from ._native import c_path, call, lib, make, take_text, utf8
from ._request import Options, log, new_request, optional_string, read_file
from ._result import Result
from ._task import Connection

Lines: TypeAlias = "str | os.PathLike[str] | Iterable[Mapping[str, Any] | Result[Any]]"


class Evaluation(list[dict[str, Any]]):
    """An entry for each model, as `tenon eval --json` prints them.

    `results` has the lines that `tenon eval -o` would keep, if the rows were run.
    """

    results: list[dict[str, Any]]

    @property
    def passed(self) -> bool:
        """False if a model is below `min_accuracy`, or worse than `baseline`."""
        return all(check["passed"] for entry in self for check in entry["checks"])

    def __bool__(self) -> bool:
        return self.passed


class EvaluationOptions(Options, total=False):
    """The keyword arguments of an evaluation, with those of a batch that pace and limit it."""

    progress: bool | None
    max_cost: float | None
    rpm: float | None
    tpm: float | None


def _read(source: Lines, what: str) -> tuple[bytes | None, bytes, int]:
    """The name, the bytes and their length, as the library takes them."""
    if isinstance(source, str | os.PathLike):
        text = read_file(source)
        return c_path(source), text, len(text)
    if isinstance(source, Mapping | bytes):
        raise TypeError(f"{what} takes a path, or a list or another iterable")
    if isinstance(source, Evaluation) and not source.results:
        raise UsageError(f"this evaluation ran no rows; as {what}, pass the results that it scored")
    items = source.results if isinstance(source, Evaluation) else source
    lines = (
        item.to_json() if isinstance(item, Result) else _exact.dumps(with_answer(item, "expected"))
        for item in items
    )
    text = utf8("\n".join(lines), what)
    return what.encode(), text, len(text)


def _run(
    batch: Callable[..., Iterable[Result[Any]]], inputs: Mapping[str, Any], folder: str
) -> Iterator[dict[str, Any]]:
    rows = inputs["rows"]
    for row in rows:
        if "attachments" in row:
            row["attachments"] = [os.path.join(folder, path) for path in row["attachments"]]
    for model in dict.fromkeys(inputs["models"]) or [None]:
        for row, result in zip(rows, batch(rows, model), strict=True):
            yield {"id": row["id"], **result.to_dict(), "batch": {"model": model}}


def _as_csv(frame: Any) -> str:
    if any(name is not None and name not in frame.columns for name in frame.index.names):
        frame = frame.reset_index()
    text = io.StringIO()
    rows = frame.columns, *frame.itertuples(index=False, name=None)
    csv.writer(text, quoting=csv.QUOTE_ALL).writerows(map(text_of, row) for row in rows)
    return text.getvalue()


def _read_labels(
    connection: Connection, rows: Lines, sheet: str | None, encoding: str | None
) -> tuple[bytes | None, bytes, int]:
    if is_frame(rows):
        text = utf8(_as_csv(rows), "rows")
        return b"rows.csv", text, len(text)
    name, text, size = _read(rows, "rows")
    is_workbook = text.startswith((b"PK\x03\x04", b"\xd0\xcf\x11\xe0"))
    if not isinstance(rows, str | os.PathLike) or not (is_workbook or sheet or encoding):
        return name, text, size
    choices = optional_string(sheet, "sheet"), optional_string(encoding, "encoding")
    with connection.borrowed() as client:
        text = take_text(lib.tenon_client_read_rows, client, name, text, size, *choices)
    return os.fsencode(rows) + b" as .csv" if is_workbook else name, text, len(text)


def _open(
    contract: Contract[Any], labels: tuple[bytes | None, bytes, int], options: Mapping[str, Any]
) -> c_void_p:
    request = new_request(contract, "", options)
    try:
        return make(lib.tenon_evaluation_new, request, *labels)
    finally:
        lib.tenon_request_free(request)


def evaluate(
    connection: Connection,
    contract: Contract[Any],
    rows: Lines,
    sheet: str | None,
    results: Lines | None,
    baseline: Lines | None,
    goals: tuple[float, float],
    concurrency: int,
    options: Mapping[str, Any],
) -> Evaluation:
    calibrates = goals[1] != 0
    # The labels stand in for a person, and a threshold is found from both sides of it.
    shared = {"on_failure": "fail", **options, "instructions": None}
    if calibrates:
        shared["min_confidence"] = 0
    pacing = {key: shared.pop(key, None) for key in ("progress", "rpm", "tpm")}
    max_cost = shared.pop("max_cost", None)

    def batch(inputs: list[Any], model: str | None) -> Iterable[Result[Any]]:
        own = {**shared, **pacing, "model": model, "max_cost": max_cost}
        if max_cost and evaluation.results:  # the limit is for all models together
            own["max_cost"] -= sum(float(line["cost_usd"] or 0) for line in evaluation.results)
            if own["max_cost"] <= 0:
                raise LimitError(f"max_cost of ${max_cost} was reached before {model} was run")
        return Batch(connection, contract, inputs, concurrency, own).on_thread()

    evaluation = Evaluation()
    evaluation.results = []
    handle = _open(contract, _read_labels(connection, rows, sheet, options.get("encoding")), shared)
    try:
        take_text(lib.tenon_evaluation_report, handle, *goals)  # checks the goals before any call
        if baseline is not None:
            call(lib.tenon_evaluation_add_baseline, handle, *_read(baseline, "baseline"))
        inputs = _exact.loads(lib.tenon_evaluation_inputs(handle))
        for notice in inputs["notices"]:
            log.warning("%s", notice)
        if results is None:
            if calibrates and inputs["confidence"] == "off":
                raise UsageError('target_precision needs scores; pass confidence="auto"')
            folder = os.path.dirname(rows) if isinstance(rows, str | os.PathLike) else ""
            results = evaluation.results
            try:
                for line in _run(batch, inputs, folder):
                    evaluation.results.append(line)
            except Error as stop:
                stop.results = evaluation.results
                raise
        call(lib.tenon_evaluation_add_results, handle, *_read(results, "results"))
        evaluation.extend(_exact.loads(take_text(lib.tenon_evaluation_report, handle, *goals)))
    finally:
        lib.tenon_evaluation_free(handle)
    return evaluation
