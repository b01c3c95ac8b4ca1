"""Contracts: from a type, a schema dict or a file."""

from __future__ import annotations

import os
import re
import warnings
from collections.abc import Callable, Iterable, Mapping, Sequence
from ctypes import c_void_p
from functools import lru_cache
from typing import TYPE_CHECKING, Any, Generic, TypeAlias

from . import _exact, _save, _yaml
from ._aliases import with_answers
from ._errors import UsageError
from ._native import c_path, c_string, lib, make, take_text, utf8
from ._result import T, lazy
from ._rules import ON_FAIL, Rule, Typing, name_of
from ._tools import Tool, Tools, as_tools

if TYPE_CHECKING:
    from typing import _SpecialForm  # to a type checker, Union[A, B], Literal[...] and the like

    from typing_extensions import TypeAliasType

    Kind: TypeAlias = "type[T] | _SpecialForm | TypeAliasType"
    Source: TypeAlias = "Kind[T] | Contract[T] | Mapping[str, Any] | os.PathLike[str] | str | None"

PythonRule: TypeAlias = Rule | Callable[[Any], object]


def as_rules(rules: Iterable[PythonRule]) -> tuple[Rule, ...]:
    if isinstance(rules, Rule) or callable(rules):
        raise TypeError("rules takes a list, even of one rule")
    wrapped = tuple(rule if isinstance(rule, Rule) else Rule(rule) for rule in rules)
    for rule in wrapped:
        if not callable(rule.check):
            raise TypeError(f"a rule must be a function or a Rule, not {rule.check!r}")
        if rule.on_fail not in ON_FAIL:
            raise ValueError(f"on_fail takes repair, next_model or stop, not {rule.on_fail!r}")
    return wrapped


def _is_contract(document: Mapping[str, Any]) -> bool:
    has_keyword = document.keys() & {"type", "properties", "$schema"}
    return "schema" in document or bool(document.keys() & {"tools", "output"} and not has_keyword)


class Contract(Generic[T]):
    """What to ask for, and what counts as valid. It is immutable, and can be pickled."""

    _handle: c_void_p | None = None
    _tools: Tools | None = None
    _path: str | None = None  # of the file that it was loaded from
    _stem: str | None = None  # what stands for that file's name, if there is none

    def __init__(
        self,
        schema: Kind[T] | Mapping[str, Any] | None,
        *,
        name: str | None = None,
        version: str | None = None,
        instructions: str | None = None,
        prompt: str | None = None,
        examples: Sequence[Mapping[str, Any]] | None = None,
        nearest_examples: Mapping[str, Any] | None = None,
        rules: Iterable[Mapping[str, Any] | PythonRule] = (),
        tools: Iterable[Tool] | None = None,
        params: Mapping[str, Any] | None = None,
        policy: Mapping[str, Any] | None = None,
        models: Sequence[str | Mapping[str, Any]] | None = None,
        tests: Sequence[Mapping[str, Any]] | None = None,
        lint: Mapping[str, str] | None = None,
    ) -> None:
        """The arguments are a contract file's keys. A rule is a dict as there, or a function.

        With None for the schema, the answer is plain text.
        """
        rules = list(rules)
        self._tools = None if tools is None else Tools(tools)
        written_rules = [rule for rule in rules if isinstance(rule, Mapping)]
        if isinstance(nearest_examples, Mapping) and "from" in nearest_examples:
            rows = with_answers(nearest_examples["from"], "expected")
            nearest_examples = {**nearest_examples, "from": rows}
        keys = {
            "name": name,
            "version": version,
            "instructions": instructions,
            "prompt": prompt,
            "examples": with_answers(examples, "output"),
            "nearest_examples": nearest_examples,
            "rules": written_rules or None,
            "tools": self._tools and self._tools.entries,
            "params": params,
            "policy": policy,
            "models": models,
            "tests": with_answers(tests, "expected"),
            "lint": lint,
        }
        given = {key: value for key, value in keys.items() if value is not None}
        self._set_type_and_rules(
            None if isinstance(schema, Mapping) else schema,
            (rule for rule in rules if not isinstance(rule, Mapping)),
        )
        checks = " ".join(str(rule.get("check")) for rule in written_rules)
        document: Any = self._typing.schema(checks) if self._typing else schema
        if document is None:
            document = {"output": "text", **given}
        elif given:
            # A dict is read as a file would be, so it may be a whole contract already.
            document = (
                {**document, **given} if _is_contract(document) else {"schema": document, **given}
            )
        stem = "chat" if schema is None else "output"
        self._parse(_exact.dumps(document), self._typing.name if self._typing else stem)

    @classmethod
    def load(
        cls,
        path: str | os.PathLike[str],
        output_type: Kind[T] | None = None,
        *,
        rules: Iterable[PythonRule] = (),
    ) -> Contract[T]:
        """Read a contract or schema file. Outputs must also validate as `output_type`, if given."""
        contract = cls.__new__(cls)
        contract._set_type_and_rules(output_type, rules)
        contract._handle = make(lib.tenon_contract_load, c_path(path))
        contract._path = os.path.abspath(path)
        return contract

    @property
    def sha256(self) -> str:
        """The hash that results give as `contract_sha256`."""
        return str(self._described["sha256"])

    @property
    def workflow(self) -> str:
        """The name under which its results and test records are kept."""
        return str(self._described["workflow"])

    @property
    def python_checks(self) -> list[str]:
        """The names of what only Python checks, such as validators. No file can carry these."""
        typings = [self._typing] if self._typing else []
        typings += self._tools._typings.values() if self._tools else ()
        names = [name for each in typings for name in each.checks()]
        if self._typing and self._path:
            names.insert(0, f"the type {self._typing.name}")
        return list(dict.fromkeys([*names, *map(name_of, self._rules)]))

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write a .yaml or .json file with the same hash and workflow. It warns of `python_checks`."""
        path = os.fspath(path)
        _save.save(self, path)
        if checks := self.python_checks:
            warnings.warn(
                f"{path} cannot carry these checks, which run only in Python: {_save.listed(checks)}",
                stacklevel=2,
            )
        if _save.has_moved_attachments(self, path):
            warnings.warn(f"the tests in {path} look for their attachments beside it", stacklevel=2)

    @lazy
    def _described(self) -> dict[str, Any]:
        return dict(_yaml.read_json(take_text(lib.tenon_contract_describe, self._handle)))

    @lazy
    def _context_keys(self) -> set[str]:
        """The members of the context that its rules read. It has "" if they may read any."""
        document = self._described["document"]
        owners = [document, *(document.get("tools") or ())]
        checks = " ".join(rule["check"] for each in owners for rule in each.get("rules") or ())
        return set(re.findall(r"(?<![\w.])context\b(?:\.(\w+)\b(?!\())?", checks))

    def _set_type_and_rules(self, output_type: Kind[T] | None, rules: Iterable[PythonRule]) -> None:
        self._type = output_type
        self._typing = None if output_type is None else Typing(output_type)
        self._rules = as_rules(rules)

    def _parse(self, document: str, stem: str) -> None:
        self._stem = stem
        text = utf8(document, "a contract")
        name = c_string(f"{stem}.json", "a type's name")
        self._handle = make(lib.tenon_contract_parse, name, text, len(text))

    def __getstate__(self) -> tuple[Any, ...]:
        state = take_text(lib.tenon_contract_pack, self._handle), self._type, self._rules
        return (*state, self._tools.given) if self._tools else state

    def __setstate__(self, state: tuple[Any, ...]) -> None:
        packed, output_type, rules, *tools = state
        self._tools = Tools(tools[0]) if tools else None
        self._set_type_and_rules(output_type, rules)
        self._handle = make(lib.tenon_contract_unpack, packed)
        source = _exact.loads(packed)
        self._stem = os.path.splitext(os.path.basename(source["name"]))[0]
        self._path = None if source.get("in_memory") else os.path.abspath(source["name"])

    # The function is bound here because a module's names may be gone by the time this runs.
    def __del__(self, free: Callable[[c_void_p | None], None] = lib.tenon_contract_free) -> None:
        free(self._handle)


@lru_cache(maxsize=256)
def _of_type(kind: Any, instructions: str | None, spelling: str) -> Contract[Any]:
    return Contract(kind, instructions=instructions)


@lru_cache(maxsize=256)
def _of_schema(text: str, instructions: str | None) -> Contract[Any]:
    return Contract(_exact.loads(utf8(text, "a schema")), instructions=instructions)


@lru_cache(maxsize=256)
def _of_tools(key: tuple[Any, ...]) -> Contract[Any]:
    return Contract(None, tools=[_exact.loads(t) if isinstance(t, bytes) else t for t in key])


def toolset_of(tools: Iterable[Tool]) -> Contract[Any]:
    """A contract that lists `tools`, compiled once however often they are passed."""
    each = as_tools(tools)
    return _of_tools(
        tuple(utf8(_exact.dumps(t), "a tool") if isinstance(t, Mapping) else t for t in each)
    )


def is_type(value: object) -> bool:
    """A class, a form such as list[User], a NewType, or the alias of a `type` statement."""
    marks = ("__args__", "__supertype__", "__value__")
    return isinstance(value, type) or any(hasattr(value, mark) for mark in marks)


def contract_of(source: Source[T], instructions: str | None = None) -> Contract[T]:
    """Types and dicts are compiled once, however often they are passed."""
    if isinstance(source, type) or source is None:
        return _of_type(source, instructions, "")  # type: ignore[arg-type]  # it is hashable
    if isinstance(source, Contract | str | os.PathLike):
        if instructions is not None:
            raise UsageError("a contract has its own instructions; give them where it is made")
        if isinstance(source, str) and source.lstrip().startswith("{") and '"' in source:
            raise UsageError("a str is the path of a contract; pass a schema as json.loads(text)")
        return source if isinstance(source, Contract) else Contract.load(source)
    if isinstance(source, Mapping):
        return _of_schema(_exact.dumps(source), instructions)
    if not is_type(source):
        advice = "; for one of several types, write A | B" if isinstance(source, list) else ""
        raise TypeError(
            f"give a type, a schema dict, a Contract or its path, not {type(source).__name__}{advice}"
        )
    try:
        hash(source)
    except TypeError:  # an Annotated type that holds a dict or a list cannot be hashed
        return Contract(source, instructions=instructions)
    # The repr is part of the key because A | B equals B | A, but a model sees their order.
    return _of_type(source, instructions, repr(source))
