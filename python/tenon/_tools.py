"""Tools from types, functions and dicts, and the typed arguments of their calls."""

from __future__ import annotations

import inspect
from collections.abc import Callable, Iterable, Mapping
from typing import Any, TypeAlias, get_type_hints

from . import _exact
from ._errors import ContractError
from ._process import delaying_forks
from ._rules import Typing

Tool: TypeAlias = type | Callable[..., Any] | Mapping[str, Any]


class Tools:
    """The entries of a contract's `tools`, and the types of those that have one."""

    def __init__(self, tools: Iterable[Tool]) -> None:
        self.given = as_tools(tools)
        self.entries: list[Mapping[str, Any]] = []
        self._typings: dict[str, Typing] = {}
        self._functions: set[str] = set()
        for tool in self.given:
            self.entries.append(tool if isinstance(tool, Mapping) else self._describe(tool))

    @property
    def are_typed(self) -> bool:
        return bool(self._typings)

    def _describe(self, tool: Callable[..., Any]) -> dict[str, Any]:
        name = getattr(tool, "__name__", None)
        if not callable(tool) or name is None:
            raise TypeError(f"a tool is a type, a named function or a dict, not {tool!r}")
        if not isinstance(tool, type):
            self._functions.add(name)
        typing = self._typings[name] = Typing(tool if isinstance(tool, type) else _model_of(tool))
        schema = typing.schema()
        description = schema.pop("description", None)
        return {"name": name, "description": description, "parameters": schema}

    def build(self, name: str, arguments: object, context: object) -> tuple[Any, str | None]:
        """The typed arguments of a call, or else the objection."""
        if name not in self._typings:
            return arguments, None
        typed, objection = self._typings[name].build(_exact.dumps(arguments).encode(), context)
        if objection is None and name in self._functions:
            fields = type(typed).model_fields
            typed = {fields[key].alias: getattr(typed, key) for key in fields}
        return typed, objection


def as_tools(tools: Iterable[Tool]) -> tuple[Tool, ...]:
    if isinstance(tools, Mapping | str) or callable(tools):
        raise TypeError("tools takes a list, even of one tool")
    return tuple(tools)


@delaying_forks()
def _model_of(function: Callable[..., Any]) -> type:
    """A Pydantic model of a function's parameters. The function itself is never called."""
    name = function.__name__
    try:
        from pydantic import ConfigDict, Field, create_model
    except ImportError:
        raise ContractError(f"the tool {name} needs Pydantic 2: pip install pydantic") from None
    hints = get_type_hints(function, include_extras=True)
    fields: dict[str, Any] = {}
    for index, each in enumerate(inspect.signature(function).parameters.values()):
        if each.kind not in (each.POSITIONAL_OR_KEYWORD, each.KEYWORD_ONLY):
            raise ContractError(f"the tool {name} cannot be given {each} by name")
        default = ... if each.default is each.empty else each.default
        # The alias lets a parameter have a name that a model reserves, such as "json".
        fields[f"p{index}"] = hints.get(each.name, Any), Field(default, alias=each.name)
    model: type = create_model(
        name, __config__=ConfigDict(extra="forbid"), __doc__=inspect.getdoc(function), **fields
    )
    return model
