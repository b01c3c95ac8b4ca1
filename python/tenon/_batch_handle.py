"""A batch of the C library, which any thread may close."""

from __future__ import annotations

import os
import threading
from collections.abc import Callable, Iterable, Mapping
from ctypes import byref, c_char_p, c_int, c_void_p
from enum import IntEnum
from typing import Any

from . import _exact, _native
from ._errors import CancelledError, Error, in_python_terms
from ._native import c_path, c_string, call, lib, make, take_text, utf8
from ._rules import Rule, flags_of, name_of
from ._task import Connection, encoded_objection

Event = IntEnum("Event", "WAIT REQUEST CHECK RESULT NOTICE END OUTAGE SPENT", start=0)
Part = IntEnum("Part", "TEXT OUTPUT INPUT CONTEXT PROGRESS", start=0)

_unused_callback = _native.RuleCallback(lambda *_: None)


class Handle:
    def __init__(self, connection: Connection, shared: c_void_p) -> None:
        """It takes over the request `shared`."""
        self._connection = connection.current()
        self._shared: c_void_p | None = shared
        self._batch: c_void_p | None = None
        self._lock = threading.RLock()
        self._process = os.getpid()

    def open(self, rules: Iterable[tuple[Rule, int]], settings: Mapping[str, Any]) -> None:
        for rule, flags in rules:
            name = c_string(name_of(rule), "a rule's name")
            flags |= flags_of(rule) | _native.DEFERRED
            call(lib.tenon_request_add_rule, self._shared, name, flags, _unused_callback, None)
        with self._connection.borrowed() as client:
            if self._connection.logs_later:
                lib.tenon_request_log_later(self._shared)
            self._batch = make(lib.tenon_batch_new, client, self._shared)
            self._connection.batches.add(self.close)
        for key, value in settings.items():
            if key in ("input", "output", "table"):
                text = c_path(os.path.abspath(value))  # the caller may change folders
            else:
                text = c_string(str(value).lower() if isinstance(value, bool) else str(value), key)
            self._use(call, lib.tenon_batch_set, (), key.encode(), text)

    def _use(
        self, how: Callable[..., Any], function: Any, outs: tuple[Any, ...], *rest: Any
    ) -> Any:
        if os.getpid() != self._process:
            raise CancelledError("the batch belongs to the process that this one forked from")
        with self._lock:
            if not self._batch:
                raise CancelledError("the client was closed")
            try:
                return how(function, *outs, self._batch, *rest)
            except Error as error:
                error.args = (in_python_terms(str(error)),)
                raise

    def find_columns(self, names: list[str]) -> Any:
        text = c_string(_exact.dumps(names), "a column's name")
        return _exact.loads(self._use(take_text, lib.tenon_batch_find_columns, (), text))

    def add_row(self, row: str) -> None:
        text = utf8(row, "a row")
        self._use(call, lib.tenon_batch_add_row, (), text, len(text))

    def submit(self, request: c_void_p | None, fault: str | None = None) -> None:
        try:
            self._use(call, lib.tenon_batch_submit, (), request, fault and encoded_objection(fault))
        except CancelledError:
            lib.tenon_request_free(request)
            raise

    def next(self) -> tuple[int, int, int]:
        """The event, its row and its rule."""
        event = c_int()

        def step(function: Any, batch: c_void_p) -> tuple[int, int, int]:
            call(function, byref(event), batch)
            return event.value, lib.tenon_batch_row(batch), lib.tenon_batch_rule(batch)

        found: tuple[int, int, int] = self._use(step, lib.tenon_batch_next, ())
        return found

    def get(self, part: Part) -> bytes | None:
        def read(function: Any, batch: c_void_p) -> bytes | None:
            text = c_char_p()
            call(function, byref(text), batch, part)
            return text.value

        found: bytes | None = self._use(read, lib.tenon_batch_get, ())
        return found

    def answer(self, row: int, objection: str | None) -> None:
        self._use(call, lib.tenon_batch_answer, (), row, objection and encoded_objection(objection))

    def descriptor(self) -> int | None:
        """A copy, which the caller must close. It stays valid if another thread closes the batch."""

        def copy(function: Any, batch: c_void_p) -> int | None:
            return os.dup(own) if (own := function(batch)) >= 0 else None

        found: int | None = self._use(copy, lib.tenon_batch_descriptor, ())
        return found

    def close_on_new_thread(self) -> None:
        if self._batch and os.getpid() == self._process:
            threading.Thread(target=self.close).start()
        else:
            self.close()

    def close(self) -> None:
        if os.getpid() != self._process:
            return
        with self._lock:
            batch, shared, self._batch, self._shared = self._batch, self._shared, None, None
            lib.tenon_batch_free(batch)
            lib.tenon_request_free(shared)
            self._connection.batches.discard(self.close)
