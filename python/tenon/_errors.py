"""The exceptions, and their messages."""

from __future__ import annotations

import re
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from ._result import Result

_FLAG = re.compile(
    r"(?<![\w/.-])--(input-column|id-column|delimiter|sheet|encoding|convert|output|retry-failed"
    r"|accept-changes|table|explode|keep-columns|max-cost|var|context)\b(?! \(convert in)"
)


def in_python_terms(message: str) -> str:
    """The library's advice names the command's flags."""
    message = message.replace("--convert (convert in code)", "convert=True")
    return _FLAG.sub(
        lambda flag: "vars=" if flag[1] == "var" else flag[1].replace("-", "_") + "=", message
    )


class Error(Exception):
    """The base of tenon's exceptions."""

    results: Sequence[Any] = ()  # of an evaluation or of to_frame(), until this stopped it


class UsageError(Error, ValueError):
    """An argument or an option is wrong."""


class ContractError(Error, ValueError):
    """A contract, schema or rule is malformed."""


class InputError(Error, ValueError):
    """An input, variable, attachment or file cannot be used."""


class ConfigError(Error):
    """A provider, key or setting is missing or wrong."""


class LimitError(Error):
    """Something is past a documented limit."""


class UnqualifiedError(Error):
    """`qualified_only` is set, and no model has a fresh passing record."""


class NotCachedError(Error):
    """`cache` is "only", and the cache has no answer."""


class CancelledError(Error):
    """The client was closed while the request ran."""


class ResultError(Error):
    """A model was asked, and there is no valid answer. `result` says all that happened."""

    def __init__(self, result: Result[Any]) -> None:
        super().__init__(result)
        self.result = result

    def __str__(self) -> str:
        causes = "; ".join(map(str, self.result.errors))
        return f"{self.result.provider}/{self.result.model}: {causes}"


class InvalidOutputError(ResultError):
    """The status is `invalid`."""

    def __str__(self) -> str:
        others = ("malformed_json", "not_in_input", "semantic_rule_failed")
        by_schema = any(error.code not in others for error in self.result.errors)
        advice = self.result._advice if by_schema else ""
        return super().__str__() + (advice and f". {advice}")


class RefusalError(ResultError):
    """The status is `refusal`."""


class TruncatedError(ResultError):
    """The status is `truncated`."""


class ProviderError(ResultError):
    """The status is `provider_error`."""


class OutageError(ProviderError):
    """A batch stopped, as every row would fail in the same way. `result` is the last that did."""

    def __init__(self, result: Result[Any], message: str) -> None:
        super().__init__(result)
        self.args = (result, message)

    def __str__(self) -> str:
        return str(self.args[1])
