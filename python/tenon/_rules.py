"""Rules written in Python, and Pydantic's validation as one of them."""

from __future__ import annotations

from collections import abc
from collections.abc import Callable
from functools import partial
from types import GenericAlias, SimpleNamespace
from typing import Any, Literal, NamedTuple, get_args, get_origin

from . import _core_schema, _exact, _native
from ._errors import ContractError
from ._process import delaying_forks
from ._result import lazy


class Rule(NamedTuple):
    """A function of the typed output, with the settings of a contract's rule.

    It passes by returning None or True. It objects by returning a message or False, or by raising
    ValueError or AssertionError. Any other exception ends the request and reaches the caller.
    """

    check: Callable[..., object]
    name: str | None = None  # by default the function's
    advisory: bool = False
    repairable: bool = True
    takes_context: bool = False  # call it as check(output, context)
    takes_input: bool = False  # give it the input too, as its last argument
    on_fail: Literal["repair", "next_model", "stop"] = "repair"


def name_of(rule: Rule) -> str:
    return rule.name or str(getattr(rule.check, "__name__", type(rule.check).__name__))


ON_FAIL = {"repair": 0, "next_model": _native.NEXT_MODEL, "stop": _native.NOT_REPAIRABLE}


def flags_of(rule: Rule) -> int:
    flags = _native.ADVISORY * rule.advisory | _native.NOT_REPAIRABLE * (not rule.repairable)
    return flags | ON_FAIL[rule.on_fail]


OBJECTIONS = (ValueError, AssertionError)


def objection_in(verdict: object, rule: Rule) -> str | None:
    """Read what a rule returned, or which of OBJECTIONS it raised."""
    if verdict is None or verdict is True:
        return None
    if verdict is False or isinstance(verdict, (str, *OBJECTIONS)):
        return str(verdict or "") or "the output does not meet it"
    raise TypeError(
        f"rule {name_of(rule)} returned {type(verdict).__name__}; return None, a bool or a message"
    )


# The ways in which other libraries ask for several answers. Pydantic validates none of them.
STREAMS = (abc.Iterator, abc.AsyncIterable, abc.AsyncIterator, abc.AsyncGenerator)


class Typing:
    """A type that Pydantic can validate: a model, a dataclass, a TypedDict, list[Model]..."""

    @delaying_forks()
    def __init__(self, kind: Any) -> None:
        try:
            import pydantic
        except ImportError:
            raise ContractError(
                f"{kind!r} is no schema dict, and a type needs Pydantic 2: pip install pydantic"
            ) from None
        self.name = str(getattr(kind, "__name__", "output"))
        if hasattr(kind, "__fields_set__") and not hasattr(kind, "model_fields"):
            raise ContractError(f"{self.name} is a model of Pydantic 1, and tenon needs Pydantic 2")
        self._unusable = (pydantic.PydanticUserError, pydantic.PydanticUndefinedAnnotation)
        if get_origin(kind) in STREAMS and get_args(kind):
            kind = GenericAlias(list, get_args(kind)[0])
        try:
            self._adapter = pydantic.TypeAdapter(kind)
            self._core = dict(self._adapter.core_schema)
        except self._unusable as cause:
            raise ContractError(f"Pydantic cannot validate {self.name}: {cause}") from cause
        self.has_user_code = _has_user_code(self._core)
        self._validator: Any = self._adapter
        if _core_schema.is_lazy(self._core):
            self._validator = _core_schema.EagerValidator(self._core)
        self._aliases = _core_schema.aliases_in(self._core)
        # The schema shows a field with an AliasPath under its own name, which Pydantic refuses.
        self._by_name = any(all(len(path) > 1 for path in paths) for paths in self._aliases)
        if self._by_name and tuple(map(int, pydantic.VERSION.split(".")[:2])) >= (2, 11):
            validate = partial(self._validator.validate_json, by_name=True)
            self._validator = SimpleNamespace(validate_json=validate)
        self._refusal = pydantic.ValidationError
        self.rule = Rule(self.build, self.name)

    def checks(self) -> list[str]:
        """The names of what it checks beyond its schema."""
        return [*_core_schema.validators_in(self._core), *_core_schema.constraints_in(self._core)]

    @lazy
    def advice(self) -> str:
        """For a programmer whose answer failed the schema."""
        if not (names := list(dict.fromkeys(_core_schema.converters_in(self._core)))):
            return ""
        return (
            f"The schema is checked before {', '.join(names[:3])}. If a validator should convert "
            "this value, declare what it takes, as in json_schema_input_type=float | str"
        )

    def schema(self, checks: str = "") -> dict[str, Any]:
        """`checks` is the text of the contract's rules."""
        schema = self._generate(one_name=False)
        keys = {str(path[0]) for paths in self._aliases for path in paths}
        if keys and (any(key in checks for key in keys) or "x-tenon-evidence" in repr(schema)):
            return self._generate(one_name=True)
        return schema

    @delaying_forks()
    def _generate(self, one_name: bool) -> dict[str, Any]:
        from ._schema import Generator

        generator = type(
            "Generator", (Generator,), {"one_name": one_name, "by_name": self._by_name}
        )
        try:
            return self._adapter.json_schema(schema_generator=generator)
        except self._unusable as cause:
            raise ContractError(f"{self.name} has no JSON Schema: {cause}") from cause

    def build(self, text: bytes, context: object) -> tuple[Any, str | None]:
        """The typed value, or else the objection."""
        text = _exact.with_plain_integers(text)
        try:
            return self._validator.validate_json(text, context=context), None
        except self._refusal as refusal:
            return None, "; ".join(_describe(e["loc"], e["msg"]) for e in refusal.errors())


def _has_user_code(part: object) -> bool:
    """Whether a core schema may call a validator, a factory or a hook. True if in doubt."""
    if isinstance(part, dict):
        return any(
            bool(value) if key in ("post_init", "custom_init") else _has_user_code(value)
            for key, value in part.items()
            if not _is_inert(key, value)
        )
    if isinstance(part, list | tuple):
        return any(map(_has_user_code, part))
    return callable(part)


def _is_inert(key: object, value: object) -> bool:
    if key == "metadata":  # but not a field of that name, which has a type
        return isinstance(value, dict) and "type" not in value
    return key == "cls" and isinstance(value, type)


def _describe(steps: tuple[int | str, ...], message: str) -> str:
    path = "".join(f"/{step}" for step in steps)
    message = message.removeprefix("Value error, ").removeprefix("Assertion failed, ")
    return f"{path}: {message}" if path else message
