"""Runs one request's Python rules, on the caller's thread."""

from __future__ import annotations

from collections.abc import Awaitable, Coroutine, Iterable
from typing import Any

from . import _exact
from ._contract import Contract, PythonRule, as_rules
from ._result import Result, calls_key
from ._rules import OBJECTIONS, Rule, name_of, objection_in
from ._tools import Tools


class RuleRunner:
    tool_rule: Rule | None = None  # checks the calls of tools that have a type

    def __init__(
        self,
        contract: Contract[Any],
        rules: Iterable[PythonRule],
        context: object,
        tools: Tools | None = None,
    ):
        self._typing = contract._typing
        self._context = context
        self.input = ""
        # Typed outputs by their JSON text, so that validators run once and the caller gets that value.
        self.typed: dict[bytes, tuple[Any]] = {}
        self._type_objected = False
        self.rules = contract._rules + as_rules(rules) if rules else contract._rules
        self.starts_without_user_code = self._typing and not self._typing.has_user_code
        if self._typing:
            self.rules = (self._typing.rule, *self.rules)
        if tools and tools.are_typed:
            # The typed arguments of each set of calls, by calls_key().
            self.typed_calls: dict[str, list[Any]] = {}
            self._tools = tools
            self.tool_rule = Rule(tools.build, "tool_types")
            self.rules = (*self.rules, self.tool_rule)

    def complete(self, result: Result[Any]) -> None:
        """Give a result what only Python knows of it."""
        if self.tool_rule:
            result._typed_calls = self.typed_calls
        if self._typing and result._output_json is None:
            result._advice = self._typing.advice

    def check(self, rule: Rule, text: bytes) -> str | None:
        """The rule's objection, if it has one."""
        verdict = self._call(rule, text)
        if verdict is not None and isinstance(verdict, Coroutine):
            verdict.close()
            raise TypeError(f"rule {name_of(rule)} is async, so it needs arun, astream or abatch")
        return objection_in(verdict, rule)

    async def check_async(self, rule: Rule, text: bytes) -> str | None:
        verdict = self._call(rule, text)
        try:
            if isinstance(verdict, Awaitable):
                verdict = await verdict
        except OBJECTIONS as objection:
            verdict = objection
        return objection_in(verdict, rule)

    def build(self, text: bytes) -> str | None:
        """Put the typed value in `typed`, or else return the message of the type's validation."""
        assert self._typing
        output, objection = self._typing.build(text, self._context)
        # An earlier vote with the same text may still win, so its value stays.
        self._type_objected = objection is not None
        if objection is None:
            self.typed[text] = (output,)
        return objection

    def _build_calls(self, text: bytes) -> str | None:
        calls = _exact.loads(text)
        built = [self._tools.build(c["name"], c["arguments"], self._context) for c in calls]
        self.typed_calls[calls_key(calls)] = [typed for typed, _ in built]
        faults = zip(calls, built, strict=True)
        return "; ".join(f"{c['name']}: {fault}" for c, (_, fault) in faults if fault) or None

    def _call(self, rule: Rule, text: bytes) -> object:
        if rule is self.tool_rule:
            return self._build_calls(text)
        if not self._typing:
            output = _exact.loads(text)
        elif rule is self.rules[0]:
            return self.build(text)
        elif text in self.typed and not self._type_objected:
            (output,) = self.typed[text]
        else:
            return None  # the type has objected already, and there is no value to look at
        more = (self._context,) * rule.takes_context + (self.input,) * rule.takes_input
        try:
            return rule.check(output, *more)
        except OBJECTIONS as objection:
            return objection
