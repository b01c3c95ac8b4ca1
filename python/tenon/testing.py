"""A fake model for tests. Its replies go through the real validation, recovery and repair.

>>> with tenon.testing.fake([{"category": "billing"}]) as model:
...     tenon.run(Ticket, "I was billed twice.").output
Ticket(category='billing')
"""

from __future__ import annotations

import os
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager
from ctypes import addressof, c_void_p, create_string_buffer
from itertools import islice
from typing import Any, ClassVar, TypeAlias

from . import _exact, _native, _task
from ._aliases import as_answer
from ._errors import UsageError

__all__ = [
    "Call",
    "FakeModel",
    "Outage",
    "RateLimit",
    "Refusal",
    "Request",
    "Timeout",
    "Truncated",
    "fake",
]


class _Failure:
    _name: ClassVar[str]

    def __init__(self, text: str = "") -> None:
        self.text = text

    def __repr__(self) -> str:
        return f"{type(self).__name__}({self.text!r})"


class Refusal(_Failure):
    """The model refuses, with these words."""

    _name = "refusal"


class Truncated(_Failure):
    """The reply reaches the token limit after this text."""

    _name = "truncated"


class RateLimit(_Failure):
    """The provider answers 429."""

    _name = "rate_limit"


class Outage(_Failure):
    """The provider answers 503."""

    _name = "outage"


class Timeout(_Failure):
    """No reply comes in time."""

    _name = "timeout"


class Call:
    """The model calls a tool. A list of calls is one reply. A str gives the arguments as raw text."""

    def __init__(
        self, tool: str | Callable[..., Any], arguments: object = None, *, id: str | None = None
    ) -> None:
        self.name = tool if isinstance(tool, str) else tool.__name__
        self.arguments = {} if arguments is None else arguments
        self.id = id

    def __repr__(self) -> str:
        return f"Call({self.name!r}, {self.arguments!r})"


class Request(dict[str, Any]):
    """One call to the fake model, as the body of a Chat Completions request."""

    @property
    def model(self) -> str:
        """Its name without the provider."""
        return str(self["model"])

    @property
    def messages(self) -> list[dict[str, Any]]:
        return list(self["messages"])

    @property
    def text(self) -> str:
        """The text of the last message: the prompt, a repair's errors or a tool's result."""
        content = self["messages"][-1].get("content") or ""
        if isinstance(content, str):
            return content
        return "\n".join(part["text"] for part in content if "text" in part)

    @property
    def tools(self) -> list[str]:
        """The names of the tools on offer."""
        return [tool["function"]["name"] for tool in self.get("tools", ())]


Responder: TypeAlias = Callable[[Request], object]


class FakeModel:
    """What fake() gives. `requests` lists the calls so far."""

    def __init__(self, replies: Iterable[object] | Responder = ()) -> None:
        self.requests: list[Request] = []
        self._replies: deque[str | Responder] = deque()
        self._responder: Responder | None = None
        self._lazy: Iterator[object] = iter(())
        if callable(replies):
            self._responder = replies
        elif isinstance(replies, str | bytes | Mapping) or hasattr(replies, "model_dump"):
            raise TypeError("fake takes a list, even of one reply, or a function")
        elif isinstance(replies, Iterator):  # which may never end
            self._lazy = replies
        else:
            self.reply(*replies)

    def reply(self, *replies: object) -> None:
        """Add replies after those that are waiting."""
        self._replies.extend([r if _is_function(r) else _encoded(r) for r in replies])  # type: ignore[misc]

    @property
    def unused(self) -> int:
        """How many replies are still waiting."""
        return len(self._replies)

    def _answer(self, request: Request) -> str:
        self.requests.append(request)
        if not self._replies:
            self.reply(*islice(self._lazy, 1))
        reply = self._replies.popleft() if self._replies else self._responder
        if reply is None:
            return _error(
                f"the fake model has no reply left for call {len(self.requests)}; a repair, retry, "
                f"vote or fallback takes one too. The call's last message is {request.text[:300]!r}"
            )
        return reply if isinstance(reply, str) else _encoded(reply(request))


def _is_function(reply: object) -> bool:
    return callable(reply) and not isinstance(reply, type) and not hasattr(reply, "model_dump")


def _error(message: str) -> str:
    return _exact.dumps({"error": message.encode(errors="backslashreplace").decode()})


def _encoded(reply: object) -> str:
    """The reply as tenon_fake_callback gives it."""
    if isinstance(reply, type) and issubclass(reply, _Failure):
        reply = reply()
    if isinstance(reply, _Failure):
        return _exact.dumps({"failure": reply._name, "text": reply.text})
    calls = reply if isinstance(reply, list | tuple) else [reply]
    if calls and all(isinstance(each, Call) for each in calls):
        return _exact.dumps({"tool_calls": [as_answer(vars(each)) for each in calls]})
    try:
        return _exact.dumps(
            {"text": reply if isinstance(reply, str) else _exact.dumps(as_answer(reply))}
        )
    except TypeError as cause:
        raise TypeError(
            "a reply is a JSON value, a model's instance, raw text, a function, or a Call or failure "
            f"from tenon.testing, not {reply!r}"
        ) from cause


class _FakeConnection(_task.Connection):
    is_fake = True

    def __init__(self, config: bytes | None, model: FakeModel) -> None:
        super().__init__(config)
        self.has_ended = False
        self._model = model
        self._callback = _native.FakeCallback(self._on_call)

    def _new_client(self) -> c_void_p:
        if self.has_ended:
            raise UsageError("this request was made under a fake model, whose block has ended")
        return _native.make(_native.lib.tenon_client_new_fake, self._config, self._callback, None)

    def _on_call(self, body: bytes, _data: None) -> int:
        try:
            reply = self._model._answer(Request(_exact.loads(body))).encode()
        except BaseException as fault:  # ctypes would only print it
            reply = _error(f"the fake model could not reply: {fault!r}").encode()
        self._reply = create_string_buffer(reply)
        return addressof(self._reply)


@contextmanager
def fake(
    replies: Iterable[object] | Responder = (), *, config: str | os.PathLike[str] | None = None
) -> Iterator[FakeModel]:
    """Within the block, every call of every client and thread in this process gets the next reply.

    A reply is a JSON value, a model's instance, raw text (a str), a Call, a failure, or a function
    from the Request to one of those. A function in place of the list answers every call. No key,
    store or tenon.yaml is used; `config` names a file to take aliases and limits from.
    """
    model = FakeModel(replies)
    connection = _FakeConnection(_native.c_path(config), model)
    _task.fakes.append(connection)
    try:
        yield model
    finally:
        connection.has_ended = True
        try:
            connection.close()
        finally:
            _task.fakes.remove(connection)
