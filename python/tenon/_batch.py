"""A batch. The library runs it, and this gives it rows, runs Python's rules and types the results."""

from __future__ import annotations

import os
import select
import threading
from collections.abc import AsyncGenerator, Generator, Iterable, Iterator, Mapping, Sized
from ctypes import c_void_p
from functools import partial
from typing import Any, TypeAlias

from . import _exact, _native
from ._batch_handle import Event, Handle, Part
from ._batch_rows import Entry, as_json, entries_of, entries_of_frame, id_json, is_frame
from ._contract import contract_of, toolset_of
from ._errors import InputError, LimitError, OutageError, UsageError, in_python_terms
from ._native import lib, take_text
from ._progress import Progress
from ._request import Input, Options, Row, context_as_json, has_files, log, new_request
from ._result import Result
from ._rule_runner import RuleRunner
from ._rules import Rule
from ._task import Connection

TICK_SECONDS = 0.1

File: TypeAlias = "str | os.PathLike[str]"
Inputs: TypeAlias = "Iterable[Input | Row | None] | os.PathLike[str]"


class BatchOptions(Options, total=False):
    """The keyword arguments of a batch. All but `progress` are options of `tenon batch`."""

    progress: bool | None
    max_cost: float | None
    rpm: float | None
    tpm: float | None
    output: File | None
    retry_failed: bool | None
    accept_changes: bool | None
    table: File | None
    explode: str | None
    keep_columns: bool | None
    input_column: str | None
    id_column: str | None
    delimiter: str | None
    sheet: str | None


SETTINGS = BatchOptions.__optional_keys__ - Options.__optional_keys__


class Batch:
    def __init__(
        self,
        connection: Connection,
        contract: Any,
        inputs: Any,
        concurrency: int,
        options: Mapping[str, Any],
    ) -> None:
        if concurrency < 1:
            raise UsageError(f"concurrency must be at least 1, not {concurrency}")
        if isinstance(inputs, str | bytes | Mapping):
            raise TypeError(
                "a batch takes a list or another iterable of inputs, a DataFrame, "
                "or the pathlib.Path of a folder or a table"
            )
        self._connection = connection
        self._contract = contract_of(contract, options.get("instructions"))
        self._options = {key: value for key, value in options.items() if key not in SETTINGS}
        settings = {key: options.get(key) for key in (*sorted(SETTINGS), "encoding", "convert")}
        self._settings = {key: value for key, value in settings.items() if value is not None}
        self._settings["concurrency"] = concurrency
        self._shows_progress = self._settings.pop("progress", False)
        self._total = len(inputs) if isinstance(inputs, Sized) else None
        if isinstance(inputs, os.PathLike):
            self._settings["input"], inputs = inputs, ()
        elif unused := self._settings.keys() & {"delimiter", "sheet"}:
            raise UsageError(f"{unused.pop()} is for inputs that are the pathlib.Path of a table")
        elif not is_frame(inputs) and (
            unused := self._settings.keys() & {"input_column", "id_column"}
        ):
            raise UsageError(f"{unused.pop()} is for a DataFrame or the pathlib.Path of a table")
        self._inputs = inputs if is_frame(inputs) else iter(inputs)
        self._has_files = bool(self._settings.keys() & {"input", "output", "table"})
        self._entries: dict[int, Entry] = {}  # these two are by row, until its result is given
        self._runners: dict[int, RuleRunner] = {}
        self._read = 0
        self._fault: Exception | None = None
        self._last_failure: Result[Any] | None = None
        self._handle: Handle
        self._descriptor: int | None = None
        self._progress: Progress | None = None
        self._thread = 0

    def _new_runner(self, context: object) -> RuleRunner:
        rules = self._options.get("rules") or ()
        return RuleRunner(self._contract, rules, context, self._toolset._tools)

    def _make_handle(self) -> Handle:
        self._toolset = self._contract
        if tools := self._options.get("tools"):
            self._toolset = self._options["tools"] = toolset_of(tools)
        if rules := self._options.get("rules"):
            self._options["rules"] = (
                rules if callable(rules) or isinstance(rules, Rule) else list(rules)
            )
        self._handle = Handle(self._connection, new_request(self._contract, "", self._options))
        return self._handle

    def _open(self) -> None:
        runner = self._new_runner(None)
        rules = [(rule, _native.TOOL_CALLS * (rule is runner.tool_rule)) for rule in runner.rules]
        self._handle.open(rules, self._settings)
        self._packed = take_text(lib.tenon_contract_pack, self._contract._handle)
        self._source: Iterator[Entry] = (
            entries_of_frame(self._inputs, self._handle.find_columns, self._settings)
            if is_frame(self._inputs)
            else entries_of(self._inputs)
        )
        if self._shows_progress:
            self._progress = Progress(self._total)

    def _add_rows(self) -> None:
        """An output file holds a hash of all rows, so they are read before the first is run."""
        context_json = partial(
            context_as_json, contract=self._contract, tools=self._options.get("tools")
        )
        for row, entry in enumerate(self._source):
            self._handle.add_row(as_json(entry, row + 1, context_json))
            kept = {"context": entry.row["context"]} if "context" in entry.row else {}
            self._entries[row] = Entry(kept, entry.id, entry.label)

    def _next_entry(self) -> Entry | None:
        try:
            return next(self._source, None)
        except Exception as fault:
            self._keep_fault(fault)
            return None

    def _keep_fault(self, fault: Exception) -> None:
        """A mistake of the program ends the batch, after the results before it."""
        self._fault = fault
        if hasattr(fault, "add_note"):
            fault.add_note(f"It is the input at index {self._read} of the batch.")

    def _options_of(self, row: Mapping[str, Any]) -> Mapping[str, Any]:
        own = {key: row[key] for key in row if key not in ("id", "input")}
        if "vars" in own:
            own["vars"] = {**(self._options.get("vars") or {}), **own["vars"]}
        return {**self._options, **own} if own else self._options

    def _submit(self, entry: Entry | None) -> None:
        request: c_void_p | None = None
        fault = entry.fault if entry else None
        if entry and _is_special_file(entry.row["input"]):
            fault = f"{entry.row['input']} is not a regular file"
        if entry and not fault:
            try:
                options = self._options_of(entry.row)
                request = new_request(self._contract, entry.row["input"], options)
            except (InputError, LimitError) as error:
                fault = in_python_terms(str(error))
            except Exception as error:
                self._keep_fault(error)
        if entry:
            self._entries[self._read] = entry
            self._read += 1
        self._handle.submit(request, fault)

    def _check_of(self, row: int, number: int) -> tuple[RuleRunner, Rule, bytes]:
        if not (runner := self._runners.get(row)):
            context = self._options.get("context")
            if entry := self._entries.get(row):
                context = entry.row.get("context", context)
            elif own := self._handle.get(Part.CONTEXT):
                context = _exact.loads(own)
            runner = self._runners[row] = self._new_runner(context)
        rule = runner.rules[number]
        if rule.takes_input:
            runner.input = (self._handle.get(Part.INPUT) or b"").decode()
        return runner, rule, self._handle.get(Part.OUTPUT) or b""

    def _result(self, row: int) -> Result[Any]:
        text, output = self._handle.get(Part.TEXT) or b"", self._handle.get(Part.OUTPUT)
        runner, entry = self._runners.pop(row, None), self._entries.pop(row, None)
        if entry and "id" in entry.row:
            text = b'{"id":%s,%s' % (id_json(entry.id).encode(errors="replace"), text[1:])
        result = Result(text, output, runner.typed.get(output) if runner and output else None)
        result._packed_contract = self._packed
        if entry:
            result._id, result._label = (entry.id,), entry.label
        if runner or output is None:
            (runner or self._new_runner(None)).complete(result)
        if output is None and result.status == "provider_error":
            self._last_failure = result
        return result

    def _message(self) -> str:
        return in_python_terms((self._handle.get(Part.TEXT) or b"").decode(errors="replace"))

    def _is_over(self, event: int) -> bool:
        """Deal with an event that needs nothing of the caller. A stop raises."""
        if event == Event.NOTICE:
            log.warning("%s", self._message())
        if event < Event.END:
            return False
        self._show_progress(last=True)
        if event == Event.OUTAGE:
            assert self._last_failure is not None
            raise OutageError(self._last_failure, self._message())
        if event == Event.SPENT:
            raise LimitError(self._message())
        if self._fault:
            raise self._fault
        return True

    def _show_progress(self, *, last: bool = False) -> None:
        if self._progress and (last or self._progress.is_due()):
            self._progress.show(_exact.loads(self._handle.get(Part.PROGRESS) or b""), last=last)
        if last:
            self._progress = None

    def _ready_descriptor(self) -> int | None:
        if self._descriptor is None:
            self._descriptor = self._handle.descriptor()
        return self._descriptor

    def _close(self) -> None:
        if self._descriptor is not None:
            os.close(self._descriptor)
        if self._progress:
            self._progress.end()
        if threading.get_ident() == self._thread:
            self._handle.close()
        else:  # the garbage collector may be running on the library's thread, which closing awaits
            self._handle.close_on_new_thread()

    def on_thread(self) -> Generator[Result[Any], None, None]:
        handle = self._make_handle()
        try:
            self._thread = threading.get_ident()
            self._open()
            if self._has_files:
                self._add_rows()
            while True:
                self._thread = threading.get_ident()
                event, row, number = handle.next()
                self._show_progress()
                if event == Event.REQUEST:
                    self._submit(self._next_entry())
                elif event == Event.CHECK:
                    runner, rule, text = self._check_of(row, number)
                    handle.answer(row, runner.check(rule, text))
                elif event == Event.RESULT:
                    yield self._result(row)
                elif event == Event.WAIT:
                    _wait_for(self._ready_descriptor())
                elif self._is_over(event):
                    return
        finally:
            self._close()

    async def on_loop(self) -> AsyncGenerator[Result[Any], None]:
        import asyncio  # slow to import, so only an asyncio caller pays for it

        loop = asyncio.get_running_loop()
        woken = asyncio.Event()
        checks: dict[asyncio.Future[str | None], int] = {}
        judged: list[asyncio.Future[str | None]] = []

        def on_verdict(check: asyncio.Future[str | None]) -> None:
            judged.append(check)
            woken.set()

        async def wait() -> None:
            descriptor = self._ready_descriptor()
            timer = loop.call_later(TICK_SECONDS, woken.set)
            if descriptor is not None:
                loop.add_reader(descriptor, woken.set)
            try:
                await woken.wait()
            finally:
                timer.cancel()
                if descriptor is not None:
                    loop.remove_reader(descriptor)

        handle = self._make_handle()
        try:
            self._thread = threading.get_ident()
            self._open()
            if self._has_files:
                self._source = iter(list(self._source))  # the caller's code stays on its thread
                await asyncio.to_thread(self._add_rows)
            while True:
                woken.clear()
                while judged:
                    check = judged.pop()
                    handle.answer(checks.pop(check), check.result())
                stepped = await asyncio.to_thread(handle.next) if self._has_files else handle.next()
                event, row, number = stepped
                self._show_progress()
                if event == Event.REQUEST:
                    entry = self._next_entry()
                    if entry and has_files(entry.row["input"], self._options_of(entry.row)):
                        await asyncio.to_thread(self._submit, entry)
                    else:
                        self._submit(entry)
                elif event == Event.CHECK:
                    runner, rule, text = self._check_of(row, number)
                    checks[check := asyncio.create_task(runner.check_async(rule, text))] = row
                    check.add_done_callback(on_verdict)
                elif event == Event.RESULT:
                    yield self._result(row)
                elif event == Event.WAIT:
                    await wait()
                elif self._is_over(event):
                    return
        finally:
            for check in checks:
                if not check.cancel() and not check.cancelled():
                    check.exception()  # or asyncio would log it as forgotten
            self._close()


def _is_special_file(given: object) -> bool:
    """Opening a pipe that lies in a folder would hang the whole batch."""
    return isinstance(given, os.PathLike) and os.path.exists(given) and not os.path.isfile(given)


def _wait_for(descriptor: int | None) -> None:
    poller = select.poll()
    if descriptor is not None:
        poller.register(descriptor, select.POLLIN)
    poller.poll(TICK_SECONDS * 1000)
