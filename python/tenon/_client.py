"""The ways to call a model."""

from __future__ import annotations

import os
from collections.abc import AsyncGenerator, Generator
from typing import TYPE_CHECKING, Any

from ._batch import Batch, BatchOptions, Inputs
from ._call import Caller, ask_once
from ._contract import contract_of
from ._evaluation import Evaluation, EvaluationOptions, Lines, evaluate
from ._native import c_path
from ._qualification import Qualification, qualify
from ._request import Input, Options
from ._result import Part, Restart, Result, T, Text
from ._streaming import (
    Item,
    ItemReader,
    Partial,
    PartialReader,
    Reader,
    read_on_loop,
    read_on_thread,
)
from ._task import Connection

if TYPE_CHECKING:
    from typing_extensions import Unpack

    from ._contract import Source


class Client:
    """Keeps connections and compiled schemas. Threads, event loops and forked processes may share it.

    The module's functions use a shared one, so make your own only for another configuration file.
    """

    def __init__(self, config: str | os.PathLike[str] | None = None) -> None:
        self._config = config
        self._own = Connection(c_path(config))

    @property
    def _connection(self) -> Connection:
        """A lazy request that is made under a fake keeps it, so it never reaches a provider."""
        return self._own.current()

    def run(
        self,
        contract: Source[T],
        text: Input = "",
        *,
        check: bool = True,
        **options: Unpack[Options],
    ) -> Result[T]:
        """Ask and wait. A status other than `ok` raises a ResultError, unless `check` is False."""
        return _checked(ask_once(self._own, contract, text, options), check)

    async def arun(
        self,
        contract: Source[T],
        text: Input = "",
        *,
        check: bool = True,
        **options: Unpack[Options],
    ) -> Result[T]:
        """As run(), for asyncio. Cancelling the task cancels the request."""
        caller = Caller(self._connection, contract, text, options)
        (result,) = [result async for result in caller.on_loop()]
        return _checked(result, check)

    def stream(
        self, contract: Source[T], text: Input = "", **options: Unpack[Options]
    ) -> Generator[Part | Restart | Text | Result[T], None, None]:
        """Yield each finished part as it arrives, then the result. Closing it cancels the request."""
        return Caller(self._connection, contract, text, options, streamed=True).on_thread()

    def astream(
        self, contract: Source[T], text: Input = "", **options: Unpack[Options]
    ) -> AsyncGenerator[Part | Restart | Text | Result[T], None]:
        """As stream(), for asyncio."""
        return Caller(self._connection, contract, text, options, streamed=True).on_loop()

    def stream_partial(
        self, contract: Source[T], text: Input = "", **options: Unpack[Options]
    ) -> Generator[Partial[T] | Restart | Text | Result[T], None, None]:
        """Yield the answer so far each time that it grows, then the result."""
        reader = PartialReader(contract_of(contract, options.get("instructions")))
        return read_on_thread(reader, self._typed_stream(reader, text, options).on_thread())

    def astream_partial(
        self, contract: Source[T], text: Input = "", **options: Unpack[Options]
    ) -> AsyncGenerator[Partial[T] | Restart | Text | Result[T], None]:
        """As stream_partial(), for asyncio."""
        reader = PartialReader(contract_of(contract, options.get("instructions")))
        return read_on_loop(reader, self._typed_stream(reader, text, options).on_loop())

    def stream_items(
        self, contract: Source[T], text: Input = "", *, path: str = "", **options: Unpack[Options]
    ) -> Generator[Item | Restart | Text | Result[T], None, None]:
        """Yield each valid item of the list at the JSON Pointer `path`, then the result."""
        loaded = contract_of(contract, options.get("instructions"))
        reader = ItemReader(loaded, path, options.get("context"))
        return read_on_thread(reader, self._typed_stream(reader, text, options).on_thread())

    def astream_items(
        self, contract: Source[T], text: Input = "", *, path: str = "", **options: Unpack[Options]
    ) -> AsyncGenerator[Item | Restart | Text | Result[T], None]:
        """As stream_items(), for asyncio."""
        loaded = contract_of(contract, options.get("instructions"))
        reader = ItemReader(loaded, path, options.get("context"))
        return read_on_loop(reader, self._typed_stream(reader, text, options).on_loop())

    def _typed_stream(self, reader: Reader, text: Input, options: Options) -> Caller:
        options = {**options, "instructions": None}  # they are in the reader's contract
        return Caller(
            self._connection,
            reader.contract,
            text,
            options,
            streamed=True,
            prepare=reader.prepare,
        )

    def batch(
        self,
        contract: Source[T],
        inputs: Inputs,
        *,
        concurrency: int = 8,
        **options: Unpack[BatchOptions],
    ) -> Generator[Result[T], None, None]:
        """Yield a result of any status for each input, in order. Requests start as you iterate.

        `inputs` is texts, paths or dicts, a DataFrame, or the Path of a folder or a table. A provider
        that fails every row raises OutageError, and `max_cost` LimitError, after the results so far.
        """
        return Batch(self._connection, contract, inputs, concurrency, options).on_thread()

    def abatch(
        self,
        contract: Source[T],
        inputs: Inputs,
        *,
        concurrency: int = 8,
        **options: Unpack[BatchOptions],
    ) -> AsyncGenerator[Result[T], None]:
        """As batch(), for asyncio."""
        return Batch(self._connection, contract, inputs, concurrency, options).on_loop()

    def evaluate(
        self,
        contract: Source[Any],
        rows: Lines,
        *,
        sheet: str | None = None,
        results: Lines | None = None,
        baseline: Lines | None = None,
        min_accuracy: float | None = None,
        target_precision: float | None = None,
        concurrency: int = 8,
        **options: Unpack[EvaluationOptions],
    ) -> Evaluation:
        """Score each model on labelled rows: dicts with `expected`, a DataFrame, or a file.

        With `results`, those are scored and no model is called.
        """
        loaded = contract_of(contract, options.get("instructions"))
        goals = float(min_accuracy or 0), float(target_precision or 0)
        return evaluate(
            self._connection, loaded, rows, sheet, results, baseline, goals, concurrency, options
        )

    def test(
        self,
        contract: Source[Any],
        *,
        runs: int | None = None,
        offline: bool = False,
        concurrency: int = 4,
        max_cost: float | None = None,
        **options: Unpack[Options],
    ) -> Qualification:
        """Run the contract's tests on each model, and record which qualify, as `tenon test` does."""
        loaded = contract_of(contract, options.get("instructions"))
        # The tests take every result from their client, so they need one of their own.
        own = Connection(c_path(self._config))
        try:
            return qualify(own.current(), loaded, runs, offline, concurrency, max_cost, options)
        finally:
            own.close()
            self._own.close(only_if_idle=True)  # which drops its copy of the matrix

    test.__test__ = False  # type: ignore[attr-defined]  # or pytest would collect it on import

    def close(self) -> None:
        """Cancel running requests and flush the log. The next request rereads settings and keys."""
        self._own.close()

    def __enter__(self) -> Client:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def __reduce__(self) -> tuple[object, ...]:
        # This lets tenon.run itself be pickled. In the worker it uses that process's client.
        return _client_for, (self._config,)


_by_config: dict[str | os.PathLike[str] | None, Client] = {}


def _client_for(config: str | os.PathLike[str] | None) -> Client:
    return _by_config.setdefault(config, Client(config))


def _checked(result: Result[T], check: bool) -> Result[T]:
    if check:
        result.raise_for_status()
    return result
