"""A running request. The library's thread posts messages, and the caller's thread acts on them."""

from __future__ import annotations

import atexit
import os
import threading
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from ctypes import addressof, c_void_p, create_string_buffer, pythonapi
from typing import Any, NamedTuple, TypeAlias
from weakref import WeakSet

from . import _exact, _native
from ._contract import Contract, toolset_of
from ._errors import CancelledError, in_python_terms
from ._native import c_string, call, lib, make
from ._process import after_fork, before_fork, is_worker
from ._request import Input, has_files, log, new_request
from ._result import Part, Restart, Result, Text
from ._rule_runner import RuleRunner
from ._rules import Rule, flags_of, name_of


class RuleCheck(NamedTuple):
    """The library waits for this rule's verdict."""

    task: Task
    rule: Rule
    text: bytes


Message: TypeAlias = "RuleCheck | bytes | Task"  # bytes are an event, and a Task has ended

_tasks: dict[int, Task] = {}  # by id(), which is the tag that the library passes back
_connections: set[Connection] = set()  # those that are open
_made: WeakSet[Connection] = WeakSet()  # open or not
fakes: list[Connection] = []  # the last stands in for every real connection


class Connection:
    """A client of the C library, opened on first use and again after close()."""

    is_fake = False

    def __init__(self, config: bytes | None) -> None:
        self._config = config
        self._handle: c_void_p | None = None
        self.logs_later = False
        self.batches: set[Callable[[], None]] = set()  # what closes each open one
        self._lock = threading.RLock()
        self._borrowers = 0
        self._returned = threading.Condition(self._lock)
        _made.add(self)

    def current(self) -> Connection:
        return self if self.is_fake else (self, *fakes)[-1]

    def _new_client(self) -> c_void_p:
        return make(lib.tenon_client_new, self._config)

    def _open(self) -> c_void_p:
        if not self._handle:
            self._handle = self._new_client()
            _connections.add(self)
            self.logs_later = not is_worker()
            lib.tenon_client_on_notice(self._handle, _on_notice, None)
        return self._handle

    @contextmanager
    def borrowed(self) -> Iterator[c_void_p]:
        """The client, for a slow call during which other threads can go on using it."""
        lender = self.current()
        with lender._lock:
            handle = lender._open()
            lender._borrowers += 1
        try:
            yield handle
        finally:
            with lender._lock:
                if lender._handle is handle:  # else this is a forked child
                    lender._borrowers -= 1
                    lender._returned.notify_all()

    def start(self, started: Task) -> None:
        with self._lock:
            handle = self._handle or self._open()
            tag = id(started)
            try:
                _tasks[tag] = started
                started.submit(handle, self.logs_later)
            finally:
                if not started.submitted:
                    _tasks.pop(tag, None)

    def _running(self) -> list[Task]:
        return [each for each in _tasks.copy().values() if each.connection is self]

    def close(self, only_if_idle: bool = False) -> None:
        with self._lock:
            if only_if_idle and (self._borrowers or self.batches or self._running()):
                return
            self._returned.wait_for(lambda: not self._borrowers)
            for close_batch in self.batches.copy():
                close_batch()
            running = self._running()
            for each in running:
                each.release()
            handle, self._handle = self._handle, None
            lib.tenon_client_free(handle)
            _connections.discard(self)
            for each in self._running():
                each.end(CancelledError("the client was closed"))

    def forget(self) -> None:
        """Drop the client in a forked child, which has its memory but not its threads."""
        self.batches = set()
        self._handle = None
        self._lock = threading.RLock()
        self._borrowers = 0
        self._returned = threading.Condition(self._lock)


class Task:
    def __init__(
        self,
        connection: Connection,
        contract: Contract[Any],
        options: Mapping[str, Any],
        post: Callable[[Message], None],
    ) -> None:
        self.connection = connection.current() if fakes else connection
        toolset = contract
        if tools := options.get("tools"):
            toolset = toolset_of(tools)
            options = {**options, "tools": toolset}
        self.runner = RuleRunner(
            contract,
            options.get("rules") or (),
            options.get("context"),
            toolset._tools,
        )
        self.outcome: Result[Any] | BaseException | None = None
        self.post = post
        self._contract = contract
        self._options = options
        self._request: c_void_p | None = None
        self._handle = c_void_p()
        self._released = False
        self._fault: BaseException | None = None
        self._lock = threading.RLock()  # the task is not freed while another thread uses it

    def start(
        self,
        text: Input,
        *,
        streamed: bool = False,
        prepare: Callable[[c_void_p], None] | None = None,
    ) -> None:
        self._request = request = new_request(self._contract, text, self._options)
        try:
            if has_files(text, self._options):
                with self.connection.borrowed() as client:
                    call(lib.tenon_client_convert, client, request)
            for index, rule in enumerate(self.runner.rules):
                name = c_string(name_of(rule), "a rule's name")
                if index == 0 and self.runner.starts_without_user_code:
                    flags, callback = 0, _on_plain_type
                else:
                    flags, callback = flags_of(rule) | _native.DEFERRED, _on_rule[index]
                    flags |= _native.TOOL_CALLS * (rule is self.runner.tool_rule)
                    if rule.takes_input:
                        self.runner.input = lib.tenon_request_input(request, None).decode()
                call(lib.tenon_request_add_rule, request, name, flags, callback, id(self))
            if streamed:
                lib.tenon_request_stream(request, _on_event, id(self))
                if prepare:
                    prepare(request)
            self.connection.start(self)
        finally:
            if not self.submitted:
                lib.tenon_request_free(request)

    def submit(self, client: c_void_p, logs_later: bool) -> None:
        if logs_later:
            lib.tenon_request_log_later(self._request)
        call(lib.tenon_client_start, self._handle, client, self._request, _on_done, id(self))

    @property
    def submitted(self) -> bool:
        """The library sets the handle itself, so this is right even if Ctrl-C interrupts submit()."""
        return bool(self._handle)

    def ask(self, index: int, text: bytes) -> None:
        self.post(RuleCheck(self, self.runner.rules[index], text))

    def check_plain_type(self, text: bytes) -> int | None:
        """Check a type that has no user code, on the library's thread.

        It returns the address of the message if the output fails, and otherwise None.
        """
        try:
            objection = self.runner.build(text)
        except BaseException as fault:  # ctypes would print it and let the output pass
            self._fault, objection = fault, "the check failed"
            self.cancel()
        if objection is None:
            return None
        self._objection = create_string_buffer(encoded_objection(objection))
        return addressof(self._objection)

    def answer(self, objection: str | None) -> None:
        text = objection and encoded_objection(objection)
        with self._lock:
            if not self._released:
                call(lib.tenon_task_answer, self._handle, text)

    def cancel(self) -> None:
        with self._lock:
            if self.submitted and not self._released:
                lib.tenon_task_cancel(self._handle)

    def release(self) -> None:
        with self._lock:
            self._released = True

    def finish(self) -> Result[Any]:
        self.release()
        result = make(lib.tenon_task_finish, self._handle)
        try:
            output = lib.tenon_result_output(result)
            made = Result(lib.tenon_result_json(result), output, self.runner.typed.get(output))
            self.runner.complete(made)
            return made
        finally:
            lib.tenon_result_free(result)

    def end(self, outcome: Result[Any] | BaseException) -> None:
        del _tasks[id(self)]
        lib.tenon_request_free(self._request)
        self.outcome = outcome if self._fault is None else self._fault
        self.post(self)


def encoded_objection(objection: str) -> bytes:
    return objection.replace("\0", "\\0").encode(errors="backslashreplace")


def event_of(text: bytes) -> Part | Restart | Text | dict[str, Any] | None:
    event: dict[str, Any] = _exact.loads(text)
    if event["event"] in ("changes", "item"):  # for the reader that asked for them
        return event
    if event["event"] == "text":
        return Text(event["text"])
    if event["event"] == "value":
        return Part(event["path"], event["value"])
    return Restart() if event["event"] == "restart" else None


class _RuleCallbacks(dict[int, Any]):
    """The callback for a request's rule at each index. Like all callbacks, they are never freed."""

    def __missing__(self, index: int) -> Any:
        def ask(output: bytes, _context: bytes, tag: int) -> None:
            _tasks[tag].ask(index, output)

        return self.setdefault(index, _native.RuleCallback(ask))


def _pass_event(event: bytes, tag: int) -> None:
    _tasks[tag].post(event)


def _log_notice(_data: None, message: bytes) -> None:
    log.warning("%s", in_python_terms(message.decode(errors="replace")))


_this_thread = threading.local()


def _keep_thread_state() -> None:
    """Keep Python's state for the library's thread, which is slow to set up for each callback."""
    if not hasattr(_this_thread, "kept"):
        _this_thread.kept = pythonapi.PyGILState_Ensure()


def _finish_task(task: int) -> None:
    _keep_thread_state()
    done = _tasks[lib.tenon_task_tag(task)]
    try:
        done.end(done.finish())
    except Exception as error:
        done.end(error)


_on_rule = _RuleCallbacks()
_on_plain_type = _native.RuleCallback(lambda output, _, tag: _tasks[tag].check_plain_type(output))
_on_event = _native.EventCallback(_pass_event)
_on_notice = _native.NoticeCallback(_log_notice)
_on_done = _native.DoneCallback(_finish_task)


def _close_all(only_if_idle: bool = False) -> None:
    for connection in _connections.copy():
        connection.close(only_if_idle)


def _forget_all() -> None:
    for connection in _made:
        connection.forget()
    for each in _tasks.values():
        each._lock, each._released = threading.RLock(), True
        each.outcome = CancelledError(
            "the request belongs to the process that this one forked from"
        )
        each.post(each)
    _connections.clear()
    _tasks.clear()


# No callback may run once the interpreter is ending, and a parent may end at once after a fork.
# These hooks come after those of `logging`, so they run while it is still usable.
atexit.register(_close_all)
os.register_at_fork(before=before_fork, after_in_parent=after_fork, after_in_child=after_fork)
os.register_at_fork(before=lambda: _close_all(only_if_idle=True), after_in_child=_forget_all)
