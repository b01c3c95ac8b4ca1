"""lint, compile and validate: they call no model and need no key."""

from __future__ import annotations

import os
from collections.abc import Callable, Mapping, Sequence
from typing import TYPE_CHECKING, Any, Literal, NamedTuple

from . import _exact
from ._aliases import as_answer
from ._contract import Contract, PythonRule, contract_of
from ._native import c_path, lib, take_text, utf8
from ._request import Options, new_request
from ._result import Note, notes_of
from ._rule_runner import RuleRunner
from ._rules import name_of

if TYPE_CHECKING:
    from typing_extensions import Unpack

    from ._contract import Source


class Finding(NamedTuple):
    rule: str
    severity: Literal["error", "warning"]
    file: str
    line: int
    column: int
    path: str
    message: str
    fix: str
    providers: list[str]
    models: list[str]


class Verdict(NamedTuple):
    """True if the value is valid."""

    valid: bool
    errors: list[Note]
    warnings: list[Note]

    def __bool__(self) -> bool:
        return self.valid


def _ask(
    function: Callable[..., int],
    contract: Contract[Any],
    text: str,
    options: Mapping[str, Any],
    *arguments: object,
) -> Any:
    request = new_request(contract, text, options)
    try:
        return _exact.loads(take_text(function, request, *arguments))
    finally:
        lib.tenon_request_free(request)


def lint(
    contract: Source[Any],
    *,
    model: str | Sequence[str] | None = None,
    config: str | os.PathLike[str] | None = None,
) -> list[Finding]:
    """Find what will not carry over to `model`.

    Without `model`, it checks the contract's models or, if there are none, the main providers.
    """
    loaded = contract_of(contract)
    report = _ask(lib.tenon_request_lint, loaded, "", {"model": model}, c_path(config))
    return [Finding(*(item[key] for key in Finding._fields)) for item in report["findings"]]


def compile(
    contract: Source[Any],
    text: str = "",
    *,
    config: str | os.PathLike[str] | None = None,
    **options: Unpack[Options],
) -> dict[str, Any]:
    """What the first model would be sent, and who enforces each constraint."""
    loaded = contract_of(contract, options.get("instructions"))
    return dict(_ask(lib.tenon_request_compile, loaded, text, options, c_path(config))[0])


def validate(
    contract: Source[Any],
    value: object,
    *,
    context: object = None,
    input: str = "",
    rules: Sequence[PythonRule] = (),
) -> Verdict:
    """Check a value against the schema and every rule. Bytes are taken as JSON text."""
    loaded = contract_of(contract)
    text = value if isinstance(value, bytes) else utf8(_exact.dumps(as_answer(value)), "the value")
    report = _ask(lib.tenon_request_validate, loaded, input, {"context": context}, text, len(text))
    errors, warnings = notes_of(report["errors"]), notes_of(report["warnings"])
    runner = RuleRunner(loaded, rules, context)
    runner.input = input
    for rule in runner.rules if report["valid"] else ():
        if objection := runner.check(rule, text.removeprefix(b"\xef\xbb\xbf")):
            note = Note("semantic_rule_failed", "", f"rule {name_of(rule)}: {objection}")
            (warnings if rule.advisory else errors).append(note)
    return Verdict(report["valid"] and not errors, errors, warnings)
