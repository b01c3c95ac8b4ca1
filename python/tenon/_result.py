"""What comes back: results, and the events of a stream."""

from __future__ import annotations

from collections.abc import Callable
from typing import TYPE_CHECKING, Any, Generic, Literal, NamedTuple, overload

from . import _errors, _exact

if TYPE_CHECKING:
    from typing_extensions import TypeVar

    T = TypeVar("T", default=Any)
else:
    from typing import TypeVar

    T = TypeVar("T")

V = TypeVar("V")
Status = Literal["ok", "invalid", "refusal", "truncated", "provider_error", "bad_row", "not_run"]
FAILURES = {
    "invalid": _errors.InvalidOutputError,
    "refusal": _errors.RefusalError,
    "truncated": _errors.TruncatedError,
    "provider_error": _errors.ProviderError,
}


class Note(NamedTuple):
    """An error, a warning or a recovery. `path` is a JSON Pointer into the output."""

    code: str
    path: str
    message: str

    def __str__(self) -> str:
        return f"{self.path}: {self.message}" if self.path else self.message


def notes_of(items: list[dict[str, Any]]) -> list[Note]:
    return [Note(item["code"], item["path"], item["message"]) for item in items]


class Evidence(NamedTuple):
    """Where a marked value was found: `match` is `text[start:end]`.

    The text is the input, unless `user_message` or `tool_call_id` names another message of the
    conversation. In a PDF there is a `page`, and `attachment` names it if it is not the whole input.

    The class itself marks a field: `Annotated[str, Evidence]`.
    """

    path: str
    start: int
    end: int
    match: str
    user_message: int | None = None
    tool_call_id: str | None = None
    page: int | None = None
    attachment: str | None = None

    @classmethod
    def __get_pydantic_json_schema__(cls, schema: Any, handler: Any) -> Any:
        is_a_fields_type = cls in (schema.get("function"), schema.get("cls"))
        return (
            handler(schema) if is_a_fields_type else {**handler(schema), "x-tenon-evidence": True}
        )


class Usage(NamedTuple):
    """Tokens over all attempts; None where the provider reported none."""

    input_tokens: int | None
    output_tokens: int | None
    cached_input_tokens: int | None
    complete: bool


class Part(NamedTuple):
    """A finished member of the output, or element of a list there. It is not yet validated."""

    path: str
    value: Any


class Restart:
    """Discard the parts so far, for example because another attempt has begun."""

    def __repr__(self) -> str:
        return "Restart()"


class Text(NamedTuple):
    """The next piece of a plain text answer."""

    text: str


class ToolCall(dict[str, Any]):
    """A valid call. Its `arguments` are an instance of the tool's type, or else a dict."""

    @property
    def id(self) -> str:
        return str(self["id"])

    @property
    def name(self) -> str:
        return str(self["name"])

    @property
    def arguments(self) -> Any:
        return self["arguments"]

    def reply(self, content: object, *, is_error: bool = False) -> dict[str, Any]:
        """The message that gives this call's result. Anything but a str is written as JSON."""
        text = content if isinstance(content, str) else _exact.dumps(content)
        message: dict[str, Any] = {"role": "tool", "tool_call_id": self.id, "content": text}
        return {**message, "is_error": True} if is_error else message


def calls_key(calls: list[dict[str, Any]]) -> str:
    """It leaves out the ids, which tenon may replace after the calls are checked."""
    return _exact.dumps([(call["name"], call["arguments"]) for call in calls])


class lazy(Generic[V]):
    """As functools.cached_property, without the lock that a forked child could find held."""

    def __init__(self, compute: Callable[[Any], V]) -> None:
        self._compute = compute
        self.__doc__ = compute.__doc__

    @overload
    def __get__(self, instance: None, owner: type) -> lazy[V]: ...
    @overload
    def __get__(self, instance: object, owner: type) -> V: ...
    def __get__(self, instance: object, owner: type) -> Any:
        if instance is None:
            return self
        return instance.__dict__.setdefault(self._compute.__name__, self._compute(instance))


class _Key(Generic[V]):
    """A key of the result's JSON. The JSON is parsed when the first key is read."""

    def __set_name__(self, owner: type, name: str) -> None:
        self._name = name

    @overload
    def __get__(self, result: None, owner: type) -> _Key[V]: ...
    @overload
    def __get__(self, result: Result[Any], owner: type) -> V: ...
    def __get__(self, result: Result[Any] | None, owner: type) -> Any:
        return self if result is None else result._keys[self._name]


class Result(Generic[T]):
    """The result of a request: the keys of `tenon run --json`, and the typed `output`."""

    status = _Key[Status]()
    parsed_output = _Key[Any]()
    message = _Key[dict[str, Any] | None]()
    raw_response = _Key[str | None]()
    text = _Key[str | None]()
    finish_reason = _Key[str | None]()
    workflow = _Key[str]()
    schema_version = _Key[str]()
    provider = _Key[str]()
    model = _Key[str]()
    response_model = _Key[str | None]()
    mode = _Key[str]()
    confidence = _Key[dict[str, Any] | None]()
    repair_count = _Key[int]()
    attempts = _Key[list[dict[str, Any]]]()
    degraded = _Key[bool]()
    cached = _Key[bool]()
    first_text = _Key[str | None]()
    cache_entry = _Key[dict[str, Any] | None]()
    request_id = _Key[str | None]()
    review_id = _Key[str | None]()
    cost_usd = _Key[float | None]()
    latency_ms = _Key[int]()
    compiler_version = _Key[str]()
    adapter_version = _Key[str]()
    contract_sha256 = _Key[str]()
    request_sha256 = _Key[str]()

    _typed_calls: dict[str, list[Any]] | None = None
    _advice = ""  # for an answer that fails the schema

    # A batch sets these. An id or a label is in a tuple, since it may itself be None.
    _id: tuple[Any] | None = None
    _label: tuple[Any, tuple[Any, ...]] | None = None
    _packed_contract: bytes | None = None

    def __init__(self, json: bytes, output_json: bytes | None, typed: tuple[T] | None) -> None:
        self._json = json
        self._output_json = output_json
        self._typed = typed

    @lazy
    def _keys(self) -> dict[str, Any]:
        return self.to_dict()

    @property
    def id(self) -> Any:
        """In a batch, its row's id, or else its label in a DataFrame, or else its number from 1."""
        return self._id[0] if self._id else self._keys.get("id")

    @property
    def ok(self) -> bool:
        return self._output_json is not None or self.status == "ok"

    @property
    def output(self) -> T:
        """The valid answer, as the contract's type if it has one. Raises unless the status is ok.

        Without a schema it is the text. It is None if the model called tools instead of answering.
        """
        if self._typed:  # only a valid answer is typed
            return self._typed[0]
        self.raise_for_status()
        output: T = self.parsed_output
        if self._output_json is None and self.message and not self.tool_calls:
            output = self.message["content"]
        return output

    @lazy
    def tool_calls(self) -> list[ToolCall] | None:
        calls = self._keys.get("tool_calls")
        if not calls:
            return None
        typed = (self._typed_calls or {}).get(calls_key(calls)) or [c["arguments"] for c in calls]
        return [ToolCall(call, arguments=each) for call, each in zip(calls, typed, strict=True)]

    @property
    def output_json(self) -> str | None:
        """The valid answer as JSON text, with its numbers as the model wrote them."""
        return None if self._output_json is None else self._output_json.decode()

    @property
    def errors(self) -> list[Note]:
        return notes_of(self._keys["errors"])

    @property
    def warnings(self) -> list[Note]:
        return notes_of(self._keys["warnings"])

    @property
    def recoveries(self) -> list[Note]:
        return notes_of(self._keys["recoveries"])

    @property
    def evidence(self) -> list[Evidence]:
        return [Evidence(**place) for place in self._keys.get("evidence") or ()]

    @property
    def usage(self) -> Usage:
        return Usage(*(self._keys["usage"][key] for key in Usage._fields))

    def raise_for_status(self) -> None:
        if self.ok:
            return
        if self.status in FAILURES:
            raise FAILURES[self.status](self)
        raise (_errors.InputError if self.status == "bad_row" else _errors.Error)(
            str(self.errors[0])
        )

    def to_json(self) -> str:
        return self._json.decode()

    def to_dict(self) -> dict[str, Any]:
        return dict(_exact.loads(self._json))

    def __bool__(self) -> bool:
        return self.ok

    def __repr__(self) -> str:
        what = f"output={self.output!r}" if self.ok else f"errors={self.errors!r}"
        what = f"tool_calls={self.tool_calls!r}" if self.tool_calls else what
        source = f" from {self.provider}/{self.model}" if self.model else ""
        return f"<Result {self.status}{source}: {what}>"
