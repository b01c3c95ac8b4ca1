"""Runs one request's Python rules, on the caller's thread."""

from __future__ import annotations

from collections.abc import Awaitable, Coroutine, Iterable
from typing import Any

from . import _exact
from ._contract import Contract, PythonRule, as_rules
from ._rules import OBJECTIONS, Rule, name_of, objection_in


class RuleRunner:
    def __init__(self, contract: Contract[Any], rules: Iterable[PythonRule], context: object):
        self._typing = contract._typing
        self._context = context
        # Typed outputs by their JSON text, so that validators run once and the caller gets that value.
        self.typed: dict[bytes, tuple[Any]] = {}
        self.rules = contract._rules + as_rules(rules) if rules else contract._rules
        self.starts_without_user_code = self._typing and not self._typing.has_user_code
        if self._typing:
            self.rules = (self._typing.rule, *self.rules)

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
        self.typed.pop(text, None)
        output, objection = self._typing.build(text, self._context)
        if objection is None:
            self.typed[text] = (output,)
        return objection

    def _call(self, rule: Rule, text: bytes) -> object:
        if not self._typing:
            output = _exact.loads(text)
        elif rule is self.rules[0]:
            return self.build(text)
        elif text in self.typed:
            (output,) = self.typed[text]
        else:
            return None  # the type has objected already, and there is no value to look at
        try:
            return rule.check(output, self._context) if rule.takes_context else rule.check(output)
        except OBJECTIONS as objection:
            return objection
