"""From keyword arguments to a request of the C library."""

from __future__ import annotations

import logging
import os
from collections.abc import Iterable, Mapping, Sequence
from ctypes import c_void_p
from typing import Any, Literal, TypeAlias, TypedDict

from . import _exact
from ._contract import Contract, PythonRule, toolset_of
from ._errors import InputError
from ._native import NoticeCallback, c_string, call, lib, make, utf8
from ._process import delaying_forks
from ._tools import Tool

CONVERT = 1  # TENON_FILE_CONVERT
LARGEST_FILE = 1 << 30

Attachment: TypeAlias = str | os.PathLike[str] | bytes
Input: TypeAlias = str | os.PathLike[str]  # a str is always text, and never a path


class Row(TypedDict, total=False):
    """One input of a batch, with its own values for the options of these names."""

    id: Any  # for its result
    input: Input | None
    context: Any
    vars: Mapping[str, Any]
    attachments: Sequence[Attachment]
    expected: Any  # its label, which is never sent


class Options(TypedDict, total=False):
    """The keyword arguments that shape a request. None means that one is not given."""

    model: str | Sequence[str] | None
    base_url: str | None
    api_key: str | None
    instructions: str | None
    rules: Sequence[PythonRule] | None
    params: Mapping[str, Any] | None
    vars: Mapping[str, Any] | None
    context: Any
    attachments: Sequence[Attachment] | None
    convert: bool | None
    encoding: str | None
    messages: Sequence[Mapping[str, Any]] | None
    tools: Sequence[Tool] | None
    tool_choice: str | Mapping[str, Any] | None
    parallel_tool_calls: bool | None
    tenant: str | None
    cache: Literal["on", "valid", "refresh", "off", "only"] | None
    traceparent: str | None
    tracestate: str | None
    # The contract's policy.
    mode: Literal["auto", "schema", "tool", "json", "prompt"] | None
    repair: int | None
    recover: bool | None
    on_failure: Literal["fail", "review", "degrade"] | None
    retries: int | None
    fallback_on: Sequence[Literal["provider_error", "truncated", "invalid"]] | None
    max_calls: int | None
    timeout_seconds: float | None
    attempt_timeout_seconds: float | None
    max_output_tokens: int | None
    cache_seconds: int | None
    min_pass_rate: float | None
    min_samples: int | None
    qualified_only: bool | None
    route: Literal["listed", "cheapest", "fastest"] | None
    review_cost_usd: float | None
    audit_share: float | None
    confidence: Literal["off", "auto", "logprobs", "votes"] | None
    votes: int | None
    min_confidence: float | None
    max_record_days: float | None
    on_model_change: Literal["warn", "demote"] | None
    shadow: Mapping[str, Any] | Literal["off"] | None


_OPTIONS = frozenset(Options.__annotations__)
_READ_ELSEWHERE = frozenset(("instructions", "rules", "tracestate", "convert", "encoding"))
_TEXT_SETTERS = {
    name: getattr(lib, f"tenon_request_set_{name}")
    for name in ("base_url", "api_key", "tenant", "cache")
}

log = logging.getLogger("tenon")
_on_attempt = NoticeCallback(lambda _data, line: log.debug("%s", line.decode(errors="replace")))


def new_request(contract: Contract[Any], text: Input, options: Mapping[str, Any]) -> c_void_p:
    """The caller must free the request, and apply the options `instructions` and `rules`."""
    request = make(lib.tenon_request_new, contract._handle)
    try:
        if log.isEnabledFor(logging.DEBUG):
            lib.tenon_request_log_attempts(request, _on_attempt, None)
        if not isinstance(text, str):
            _set_file(request, text, options)
        elif text:
            encoded = utf8(text, "the input")
            call(lib.tenon_request_set_input, request, encoded, len(encoded))
        for name, value in options.items():
            if name not in _OPTIONS:
                if name != "expected":
                    raise TypeError(_unknown(name))
                lib.tenon_request_set_scored(request)
            elif value is None or name in _READ_ELSEWHERE:
                continue
            elif name in _TEXT_SETTERS:
                call(_TEXT_SETTERS[name], request, c_string(value, name))
            else:
                _set(request, contract, name, value, options)
    except BaseException:
        lib.tenon_request_free(request)
        raise
    return request


PARAMETERS = "temperature top_p top_k seed stop presence_penalty frequency_penalty reasoning_effort num_ctx extra_body"
REPAIR = (
    "pass repair=N to ask again after an invalid answer, or retries=N after a provider's failure"
)
# What other libraries call things, with what to do here.
ELSEWHERE = {
    "max_retries output_retries result_retries num_retries num_reasks": REPAIR,
    "response_model response_format output_type result_type text_format schema": "the type is the first argument",
    "validation_context deps deps_type": "pass context=",
    "system system_prompt system_instruction": "pass instructions=",
    "prompt user_prompt input": "the text is the second argument",
    "message_history": "pass messages=",
    "max_tokens max_completion_tokens": "pass max_output_tokens=",
    "timeout request_timeout": "pass timeout_seconds=",
    "model_settings generation_config": "pass params=",
    "usage_limits": "pass max_calls= or max_output_tokens=",
    "api_base": "pass base_url=",
    "fallbacks models": "pass a list as model=",
    "toolsets functions": "pass tools=",
    "output_validators validators": "pass rules=",
    "stream": "call tenon.stream()",
    "strict": "an answer is always checked against the whole schema",
    "hooks": "the result's `attempts` has each call",
}


@delaying_forks()
def _unknown(name: str) -> str:
    from difflib import get_close_matches

    if name in PARAMETERS.split():
        return f"{name} is a model's parameter: pass params={{{name!r}: ...}}"
    for names, advice in ELSEWHERE.items():
        if name in names.split():
            return f"unknown option {name!r}; {advice}"
    if name in ("name", "version", "examples", "nearest_examples", "policy", "tests"):
        return f"{name} is a key of a contract: pass tenon.Contract(type, {name}=...)"
    close = get_close_matches(name, Options.__annotations__, 1)
    return f"unknown option {name!r}" + (f"; did you mean {close[0]!r}?" if close else "")


def _set(
    request: c_void_p, contract: Contract[Any], name: str, value: Any, options: Mapping[str, Any]
) -> None:
    match name:
        case "model":
            for model in _listed(value):
                call(lib.tenon_request_add_model, request, c_string(model, "a model"))
        case "params":
            for key, item in value.items():
                pair = c_string(key, "a parameter's name"), c_string(_exact.dumps(item), key)
                call(lib.tenon_request_set_param, request, *pair)
        case "vars":
            for key, item in value.items():
                pair = c_string(key, "a variable's name"), c_string(_as_text(item), key)
                call(lib.tenon_request_set_var, request, *pair)
        case "context":
            context = utf8(context_as_json(value, contract, options.get("tools")), name)
            call(lib.tenon_request_set_context, request, context, len(context))
        case "attachments":
            for attachment in _listed(value):
                _attach(request, attachment)
        case "messages":
            if options.get("attachments"):
                raise InputError("with messages, a file goes in a message and not in attachments")
            messages = utf8(_exact.dumps(value), name)
            call(lib.tenon_request_set_messages, request, messages, len(messages))
        case "tools":
            toolset = value if isinstance(value, Contract) else toolset_of(value)
            call(lib.tenon_request_set_tools, request, toolset._handle)
        case "tool_choice":
            call(lib.tenon_request_set_tool_choice, request, c_string(_as_text(value), name))
        case "parallel_tool_calls":
            if not value:
                lib.tenon_request_single_tool_call(request)
        case "traceparent":
            state = c_string(options.get("tracestate") or "", "tracestate") or None
            call(lib.tenon_request_set_trace, request, c_string(value, name), state)
        case _:
            setting = ",".join(_listed(value)) or "none" if name == "fallback_on" else value
            encoded = c_string(_as_text(setting), name)
            call(lib.tenon_request_set_policy, request, name.encode(), encoded)


def context_as_json(context: Any, contract: Contract[Any], tools: Any) -> str:
    """Rules in Python get the object itself, so only what the contract's rules read must be JSON."""
    try:
        return _exact.dumps(context)
    except (TypeError, ValueError, RuntimeError):
        keys = contract._context_keys
    if tools:
        keys = keys | (tools if isinstance(tools, Contract) else toolset_of(tools))._context_keys
    if isinstance(context, Mapping):
        read = {key: context[key] for key in sorted(keys) if key in context}
    else:
        read = {key: getattr(context, key) for key in sorted(keys) if hasattr(context, key)}
    try:
        return _exact.dumps(context if "" in keys else read)
    except (TypeError, ValueError, RuntimeError) as error:
        raise TypeError(
            f"the contract's rules read a part of context that is not JSON: {error}"
        ) from None


def _listed(value: Any) -> Iterable[Any]:
    return [value] if isinstance(value, (str, bytes, os.PathLike)) else value


def _as_text(value: object) -> str:
    if isinstance(value, str):
        return value
    text = _exact.dumps(value)
    return str(_exact.loads(text.encode())) if text.startswith('"') else text  # such as a date


def has_files(text: object, options: Mapping[str, Any]) -> bool:
    """Whether starting the request may have to wait for a converter."""
    if options.get("attachments") or (not isinstance(text, str) and isinstance(text, os.PathLike)):
        return True
    if (messages := options.get("messages")) is None:
        return False
    return isinstance(messages, Sequence) and any(
        isinstance(message, Mapping) and isinstance(message.get("content"), list | tuple)
        for message in messages
    )


def read_file(path: str | os.PathLike[str]) -> bytes:
    try:
        with open(path, "rb") as file:
            if os.fstat(file.fileno()).st_size <= LARGEST_FILE:
                return file.read()
    except OSError as error:
        raise InputError(f"cannot read {path}: {error.strerror}") from None
    raise InputError(f"{path} is larger than limits.input_bytes can be ({LARGEST_FILE} bytes)")


def optional_string(value: str | None, what: str) -> bytes | None:
    return None if value is None else c_string(value, what)


def _set_file(request: c_void_p, path: object, options: Mapping[str, Any]) -> None:
    if not isinstance(path, os.PathLike):
        advice = "; pass a conversation as messages=, and files as attachments="
        raise TypeError(
            f"the input must be a str, not {type(path).__name__}"
            + (advice if isinstance(path, list) else "")
        )
    content = read_file(path)
    encoding = optional_string(options.get("encoding"), "encoding")
    flags = CONVERT if options.get("convert") else 0
    call(
        lib.tenon_request_set_file,
        request,
        os.fsencode(path),
        content,
        len(content),
        encoding,
        flags,
    )


def _attach(request: c_void_p, attachment: Attachment) -> None:
    if isinstance(attachment, bytes):
        name, content = b"attachment", attachment
    else:
        name, content = os.fsencode(attachment), read_file(attachment)
    call(lib.tenon_request_attach, request, name, content, len(content))
