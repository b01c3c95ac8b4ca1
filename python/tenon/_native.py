"""The functions of <tenon/tenon.h>, from the library that is bundled in this package."""

from __future__ import annotations

import ctypes
import os
from collections.abc import Callable
from ctypes import c_char_p, c_double, c_int, c_size_t, c_uint, c_void_p
from typing import Any

from . import __path__ as folders
from . import _errors

ADVISORY = 1
NOT_REPAIRABLE = 2
DEFERRED = 4
TOOL_CALLS = 8
NEXT_MODEL = 16

RuleCallback: Any = ctypes.CFUNCTYPE(c_void_p, c_char_p, c_char_p, c_void_p)
EventCallback: Any = ctypes.CFUNCTYPE(None, c_char_p, c_void_p)
NoticeCallback: Any = ctypes.CFUNCTYPE(None, c_void_p, c_char_p)
FakeCallback: Any = ctypes.CFUNCTYPE(c_void_p, c_char_p, c_void_p)
TestCallback: Any = ctypes.CFUNCTYPE(c_int, c_char_p, c_void_p)
DoneCallback: Any = ctypes.CFUNCTYPE(None, c_void_p)

# By tenon_status. The others, and any that a later release adds, are plain errors.
FAILURES: dict[int, type[Exception]] = {
    1: MemoryError,
    2: _errors.UsageError,
    3: _errors.ContractError,
    4: _errors.ContractError,
    5: _errors.InputError,
    6: _errors.ConfigError,
    7: _errors.LimitError,
    8: _errors.InputError,
    10: _errors.CancelledError,
    11: _errors.UnqualifiedError,
    13: _errors.NotCachedError,
}

OUT = ctypes.POINTER(c_void_p)
HANDLE = ERR = c_void_p
TEXT = c_char_p

# The result type, then the arguments. These return at once, so they keep the GIL. If another
# thread is busy, getting the GIL back would take longer than the call itself.
QUICK: dict[str, tuple[Any, ...]] = {
    "version": (TEXT,),
    "error_new": (HANDLE,),
    "error_message": (TEXT, ERR),
    "error_free": (None, ERR),
    "text_free": (None, HANDLE),
    "contract_free": (None, HANDLE),
    "request_new": (c_int, OUT, HANDLE, ERR),
    "request_set_input": (c_int, HANDLE, TEXT, c_size_t, ERR),
    "request_set_messages": (c_int, HANDLE, TEXT, c_size_t, ERR),
    "request_set_tools": (c_int, HANDLE, HANDLE, ERR),
    "request_set_tool_choice": (c_int, HANDLE, TEXT, ERR),
    "request_single_tool_call": (None, HANDLE),
    "request_set_file": (c_int, HANDLE, TEXT, TEXT, c_size_t, TEXT, c_uint, ERR),
    "request_attach": (c_int, HANDLE, TEXT, TEXT, c_size_t, ERR),
    "request_set_var": (c_int, HANDLE, TEXT, TEXT, ERR),
    "request_set_context": (c_int, HANDLE, TEXT, c_size_t, ERR),
    "request_add_model": (c_int, HANDLE, TEXT, ERR),
    "request_set_api_key": (c_int, HANDLE, TEXT, ERR),
    "request_set_base_url": (c_int, HANDLE, TEXT, ERR),
    "request_set_param": (c_int, HANDLE, TEXT, TEXT, ERR),
    "request_set_policy": (c_int, HANDLE, TEXT, TEXT, ERR),
    "request_set_tenant": (c_int, HANDLE, TEXT, ERR),
    "request_set_cache": (c_int, HANDLE, TEXT, ERR),
    "request_set_trace": (c_int, HANDLE, TEXT, TEXT, ERR),
    "request_input": (c_char_p, HANDLE, c_void_p),
    "request_add_rule": (c_int, HANDLE, TEXT, c_uint, RuleCallback, c_void_p, ERR),
    "request_stream": (None, HANDLE, EventCallback, c_void_p),
    "request_stream_changes": (None, HANDLE),
    "request_stream_items": (c_int, HANDLE, TEXT, ERR),
    "request_log_attempts": (None, HANDLE, NoticeCallback, c_void_p),
    "request_set_scored": (None, HANDLE),
    "evaluation_inputs": (TEXT, HANDLE),
    "evaluation_free": (None, HANDLE),
    "request_log_later": (None, HANDLE),
    "request_free": (None, HANDLE),
    "result_output": (TEXT, HANDLE),
    "result_json": (TEXT, HANDLE),
    "result_free": (None, HANDLE),
    "client_on_notice": (None, HANDLE, NoticeCallback, c_void_p),
    "batch_new": (c_int, OUT, HANDLE, HANDLE, ERR),
    "batch_set": (c_int, HANDLE, TEXT, TEXT, ERR),
    "batch_find_columns": (c_int, OUT, HANDLE, TEXT, ERR),
    "batch_submit": (c_int, HANDLE, HANDLE, TEXT, ERR),
    "batch_row": (c_size_t, HANDLE),
    "batch_rule": (c_size_t, HANDLE),
    "batch_descriptor": (c_int, HANDLE),
    "task_tag": (c_void_p, HANDLE),
    "task_cancel": (None, HANDLE),
    "task_finish": (c_int, OUT, HANDLE, ERR),  # only ever called for a task that is done
}
# These may take a while or wake the client's thread, so they release it.
SLOW: dict[str, tuple[Any, ...]] = {
    "contract_load": (c_int, OUT, TEXT, ERR),
    "contract_parse": (c_int, OUT, TEXT, TEXT, c_size_t, ERR),
    "contract_describe": (c_int, OUT, HANDLE, ERR),
    "contract_pack": (c_int, OUT, HANDLE, ERR),
    "contract_unpack": (c_int, OUT, TEXT, ERR),
    "request_validate": (c_int, OUT, HANDLE, TEXT, c_size_t, ERR),
    "request_lint": (c_int, OUT, HANDLE, TEXT, ERR),
    "request_compile": (c_int, OUT, HANDLE, TEXT, ERR),
    "evaluation_new": (c_int, OUT, HANDLE, TEXT, TEXT, c_size_t, ERR),
    "evaluation_add_results": (c_int, HANDLE, TEXT, TEXT, c_size_t, ERR),
    "evaluation_add_baseline": (c_int, HANDLE, TEXT, TEXT, c_size_t, ERR),
    "evaluation_report": (c_int, OUT, HANDLE, c_double, c_double, ERR),
    "client_new": (c_int, OUT, TEXT, ERR),
    "client_new_fake": (c_int, OUT, TEXT, FakeCallback, c_void_p, ERR),
    "client_convert": (c_int, HANDLE, HANDLE, ERR),
    "client_read_rows": (c_int, OUT, HANDLE, TEXT, TEXT, c_size_t, TEXT, TEXT, ERR),
    "client_start": (c_int, OUT, HANDLE, HANDLE, DoneCallback, c_void_p, ERR),
    "client_test": (
        c_int,
        OUT,
        HANDLE,
        HANDLE,
        c_int,
        c_size_t,
        c_double,
        TestCallback,
        c_void_p,
        ERR,
    ),
    "batch_add_row": (c_int, HANDLE, TEXT, c_size_t, ERR),
    "batch_next": (c_int, c_void_p, HANDLE, ERR),
    "batch_get": (c_int, c_void_p, HANDLE, c_int, ERR),
    "batch_answer": (c_int, HANDLE, c_size_t, TEXT, ERR),
    "batch_free": (None, HANDLE),
    "results_table": (c_int, OUT, HANDLE, TEXT, c_size_t, TEXT, ERR),
    "client_free": (None, HANDLE),
    "task_answer": (c_int, HANDLE, TEXT, ERR),
}


def _load() -> ctypes.PyDLL:
    # An editable installation spreads the package over two folders.
    paths = (os.path.join(folder, "libtenon.so") for folder in folders)
    path = next(filter(os.path.exists, paths), None)
    if path is None:
        raise ImportError("tenon's C library is not built: run `pip install .` in the checkout")
    library, releasing = ctypes.PyDLL(path), ctypes.CDLL(path)
    for source, table in ((library, QUICK), (releasing, SLOW)):
        for name, (result, *arguments) in table.items():
            function = source[f"tenon_{name}"]
            function.restype, function.argtypes = result, arguments
            setattr(library, f"tenon_{name}", function)
    return library


lib: ctypes.PyDLL = _load()
_spare_errors: list[int] = []


def call(function: Callable[..., int], *arguments: object) -> None:
    """Call a function whose last argument is `err`, and raise what it reports."""
    try:
        err = _spare_errors.pop()
    except IndexError:
        err = lib.tenon_error_new()
    try:
        if status := function(*arguments, err):
            message = lib.tenon_error_message(err).decode(errors="replace")
            raise FAILURES.get(status, _errors.Error)(message)
    finally:
        _spare_errors.append(err)


def make(function: Callable[..., int], *arguments: object) -> c_void_p:
    """As call(), for a function whose first argument is `out`."""
    out = c_void_p()
    call(function, out, *arguments)
    return out


def take_text(function: Callable[..., int], *arguments: object) -> bytes:
    text = make(function, *arguments)
    try:
        return ctypes.string_at(text)
    finally:
        lib.tenon_text_free(text)


def utf8(text: str, what: str) -> bytes:
    """A lone surrogate is passed on, so that the library can report its position."""
    if not isinstance(text, str):
        raise TypeError(f"{what} must be a str, not {type(text).__name__}")
    return text.encode("utf-8", "surrogatepass")


def c_string(text: str, what: str) -> bytes:
    encoded = utf8(text, what)
    if "\0" in text:
        raise _errors.UsageError(f"{what} holds a NUL character")
    return encoded


def c_path(path: str | os.PathLike[str] | None) -> bytes | None:
    encoded = None if path is None else os.fsencode(path)
    if encoded and b"\0" in encoded:
        raise _errors.UsageError("a path holds a NUL character")
    return encoded
