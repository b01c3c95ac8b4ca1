"""Runs one request for its caller, on a thread or an event loop."""

from __future__ import annotations

from collections.abc import AsyncGenerator, Callable, Generator, Mapping
from contextlib import suppress
from queue import SimpleQueue
from typing import Any

from ._contract import contract_of
from ._request import Input, has_files
from ._result import Result
from ._task import Connection, Message, RuleCheck, Task, event_of


def ask_once(
    connection: Connection, contract: Any, text: Input, options: Mapping[str, Any]
) -> Result[Any]:
    """Wait for the result on this thread."""
    inbox: SimpleQueue[Message] = SimpleQueue()
    task = Task(connection, contract_of(contract, options.get("instructions")), options, inbox.put)
    try:
        task.start(text)
        while isinstance(message := inbox.get(), RuleCheck):
            task.answer(task.runner.check(message.rule, message.text))
    except BaseException:
        task.cancel()
        raise
    return _result_of(task)


def _result_of(task: Task) -> Result[Any]:
    if isinstance(task.outcome, BaseException):
        raise task.outcome
    assert task.outcome is not None
    return task.outcome


class Caller:
    """Yields the events of a request, if it is streamed, and then its result."""

    def __init__(
        self,
        connection: Connection,
        contract: Any,
        text: Input,
        options: Mapping[str, Any],
        *,
        streamed: bool = False,
        prepare: Callable[[Any], None] | None = None,
    ) -> None:
        self._connection = connection
        self._contract = contract_of(contract, options.get("instructions"))
        self._text = text
        self._options = options
        self._streamed = streamed
        self._prepare = prepare
        self._abandoned = False

    def _start(self, task: Task) -> None:
        """On another thread, this goes on though the coroutine that awaits it is cancelled."""
        task.start(self._text, streamed=self._streamed, prepare=self._prepare)
        if self._abandoned:
            task.cancel()

    def on_thread(self) -> Generator[Any, None, None]:
        inbox: SimpleQueue[Message] = SimpleQueue()
        task = Task(self._connection, self._contract, self._options, inbox.put)
        try:
            self._start(task)
            while not isinstance(message := inbox.get(), Task):
                if isinstance(message, RuleCheck):
                    task.answer(task.runner.check(message.rule, message.text))
                elif (event := event_of(message)) is not None:
                    yield event
            yield _result_of(task)
        finally:
            task.cancel()

    async def on_loop(self) -> AsyncGenerator[Any, None]:
        import asyncio  # slow to import, so only an asyncio caller pays for it

        loop = asyncio.get_running_loop()
        inbox: asyncio.Queue[Message] = asyncio.Queue()

        def post(message: Message) -> None:
            with suppress(RuntimeError):  # the loop is closed, and the task was cancelled
                loop.call_soon_threadsafe(inbox.put_nowait, message)

        task = Task(self._connection, self._contract, self._options, post)
        try:
            if has_files(self._text, self._options):
                await asyncio.to_thread(self._start, task)
            else:
                self._start(task)
            while not isinstance(message := await inbox.get(), Task):
                if isinstance(message, RuleCheck):
                    task.answer(await task.runner.check_async(message.rule, message.text))
                elif (event := event_of(message)) is not None:
                    yield event
            yield _result_of(task)
        finally:
            self._abandoned = True
            task.cancel()
