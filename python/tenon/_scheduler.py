"""Runs several tasks at once and gives their results in order, on a thread or an event loop."""

from __future__ import annotations

from collections import deque
from collections.abc import AsyncGenerator, Callable, Generator, Iterable, Iterator, Mapping
from contextlib import suppress
from queue import SimpleQueue
from typing import Any

from ._contract import contract_of
from ._errors import InputError, UsageError
from ._request import Input, Row, has_files
from ._result import Result
from ._task import Connection, Limiter, Message, RuleCheck, Task, event_of

# Results come in order, so a slow task holds back later ones: at most this many per running task.
BACKLOG = 64


def ask_once(
    connection: Connection, contract: Any, text: Input, options: Mapping[str, Any]
) -> Result[Any]:
    """One task on this thread, which needs none of a scheduler's bookkeeping."""
    inbox: SimpleQueue[Message] = SimpleQueue()
    task = Task(connection, contract_of(contract, options.get("instructions")), options, inbox.put)
    try:
        task.start(text)
        while isinstance(message := inbox.get(), RuleCheck):
            task.answer(task.runner.check(message.rule, message.text))
    except BaseException:
        task.cancel()
        raise
    if isinstance(task.outcome, BaseException):
        raise task.outcome
    assert task.outcome is not None
    return task.outcome


class Scheduler:
    def __init__(
        self,
        connection: Connection,
        contract: Any,
        rows: Iterable[Input | Row],
        options: Mapping[str, Any],
        *,
        concurrency: int | None = None,
        streamed: bool = False,
        prepare: Callable[[Any], None] | None = None,
    ) -> None:
        """`concurrency` is None for a single request."""
        if concurrency is not None and concurrency < 1:
            raise UsageError(f"concurrency must be at least 1, not {concurrency}")
        if concurrency and isinstance(rows, str | bytes | Mapping):
            raise TypeError("a batch takes a list or another iterable of inputs")
        self._connection = connection
        self._contract = contract_of(contract, options.get("instructions"))
        self._rows = iter(rows)
        self._options = options
        self._is_batch = concurrency is not None
        self._limiter = Limiter(concurrency) if concurrency else None
        self._most_waiting = (concurrency or 1) * BACKLOG
        self._streamed = streamed
        self._prepare = prepare
        self._started = 0
        self._waiting: deque[Task] = deque()
        self._fault: Exception | None = None
        self._deferred: list[Any] = []  # a row with files, which must not start on an event loop
        self._cancelled = False

    def _start(self, row: Any, post: Callable[[Message], None]) -> None:
        text, options = row, self._options
        if self._is_batch and isinstance(row, Mapping):
            if unknown := row.keys() - Row.__annotations__:
                known = ", ".join(Row.__annotations__)
                raise InputError(f"unknown key {unknown.pop()!r}; a row may have {known}")
            own = {key: row[key] for key in row if key not in ("id", "input")}
            own["vars"] = {**(options.get("vars") or {}), **(row.get("vars") or {})}
            text, options = row.get("input", ""), {**options, **own}
        task = Task(self._connection, self._contract, options, post)
        self._waiting.append(task)
        try:
            task.start(text, streamed=self._streamed, prepare=self._prepare, limiter=self._limiter)
        except Exception:
            self._waiting.pop()
            raise

    def _has_files(self, row: Any) -> bool:
        if isinstance(row, Mapping):
            return has_files(row.get("input"), {**self._options, **row})
        return has_files(row, self._options)

    def _keep_fault(self, fault: Exception) -> None:
        self._fault = fault
        if self._is_batch and hasattr(fault, "add_note"):
            fault.add_note(f"It is the input at index {self._started} of the batch.")

    def _refill(self, post: Callable[[Message], None], on_loop: bool = False) -> bool:
        """Start more tasks, and say if any remain. A bad row raises after the results before it."""
        room = self._limiter.room() if self._limiter else 1
        for _ in range(min(room, self._most_waiting - len(self._waiting))):
            try:
                if self._fault or (row := next(self._rows, self)) is self:
                    break
                if on_loop and self._has_files(row):
                    self._deferred.append(row)
                    return True
                self._start(row, post)
            except Exception as fault:
                self._keep_fault(fault)
                break
            self._started += 1
        if self._fault and not self._waiting:
            raise self._fault
        return bool(self._waiting)

    def _start_deferred(self, post: Callable[[Message], None]) -> None:
        """This runs on another thread, and goes on if the coroutine that awaits it is cancelled."""
        try:
            self._start(self._deferred.pop(), post)
            self._started += 1
        except Exception as fault:
            self._keep_fault(fault)
        if self._cancelled:
            self._cancel()

    def _receive(self, message: bytes | Task) -> Iterator[Any]:
        if isinstance(message, bytes):
            if (event := event_of(message)) is not None:
                yield event
            return
        while self._waiting and (outcome := self._waiting[0].outcome) is not None:
            self._waiting.popleft()
            if not isinstance(outcome, Result):
                raise outcome
            yield outcome

    def _cancel(self) -> None:
        self._cancelled = True
        for task in self._waiting.copy():
            task.cancel()

    def on_thread(self) -> Generator[Any, None, None]:
        inbox: SimpleQueue[Message] = SimpleQueue()
        try:
            while self._refill(inbox.put):
                message = inbox.get()
                if isinstance(message, RuleCheck):
                    message.task.answer(message.task.runner.check(message.rule, message.text))
                else:
                    yield from self._receive(message)
        finally:
            self._cancel()

    async def on_loop(self) -> AsyncGenerator[Any, None]:
        import asyncio  # slow to import, so only an asyncio caller pays for it

        loop = asyncio.get_running_loop()
        inbox: asyncio.Queue[Message] = asyncio.Queue()

        def post(message: Message) -> None:
            with suppress(RuntimeError):  # the loop is closed, and the task was cancelled
                loop.call_soon_threadsafe(inbox.put_nowait, message)

        try:
            while self._refill(post, on_loop=True):
                if self._deferred:
                    await asyncio.to_thread(self._start_deferred, post)
                    continue
                message = await inbox.get()
                if isinstance(message, RuleCheck):
                    runner = message.task.runner
                    message.task.answer(await runner.check_async(message.rule, message.text))
                else:
                    for event in self._receive(message):
                        yield event
        finally:
            self._cancel()
