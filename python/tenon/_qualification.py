"""Contract tests, which the library plans, runs, grades and records."""

from __future__ import annotations

import logging
import threading
import warnings
from collections.abc import Mapping
from typing import Any

from . import _exact
from ._contract import Contract, as_rules
from ._errors import UsageError
from ._native import TestCallback, lib, take_text
from ._request import new_request
from ._rules import name_of
from ._save import listed
from ._task import Connection

NOT_TESTED = ("attachments", "messages", "tools", "tool_choice", "parallel_tool_calls")


class Qualification(list[dict[str, Any]]):
    """An entry for each model, as `tenon test --json` prints them."""

    @property
    def qualified(self) -> list[str]:
        """The models that passed, and that `qualified_only` now allows."""
        return [entry["model"] for entry in self if entry["verdict"] == "qualified"]

    @property
    def passed(self) -> bool:
        """False if a model failed or could not be tested, as the command's exit code says."""
        return all(entry["verdict"] in ("qualified", "unproven") for entry in self)

    def __bool__(self) -> bool:
        return self.passed

    def __str__(self) -> str:
        lines = (
            f"{e['model']}: {e['verdict']}" + (f", {e['reason']}" if e["reason"] else "")
            for e in self
        )
        return "\n".join(lines)


def qualify(
    connection: Connection,
    contract: Contract[Any],
    runs: int | None,
    offline: bool,
    concurrency: int,
    max_cost: float | None,
    options: Mapping[str, Any],
) -> Qualification:
    for name, number in (("runs", runs), ("concurrency", concurrency), ("max_cost", max_cost)):
        if number is not None and not 0 < number <= 1_000_000:
            raise UsageError(f"{name} must be above 0 and at most 1000000, not {number}")
    if given := [name for name in NOT_TESTED if options.get(name)]:
        raise UsageError(
            f"{given[0]} cannot be given to a test, which sends only what the contract has"
        )
    checks = contract.python_checks + [
        name_of(rule) for rule in as_rules(options.get("rules") or ())
    ]
    if checks and not offline:
        warnings.warn(
            f"contract tests do not run these checks in Python: {listed(checks)}", stacklevel=3
        )
    limits = -1 if offline else runs or 0, concurrency, float(max_cost or 0)
    stop, done = threading.Event(), threading.Event()
    outcome: list[bytes | Exception] = []

    def on_progress(notice: bytes | None, _data: None) -> bool:
        if notice:
            logging.getLogger("tenon").warning("%s", notice.decode(errors="replace"))
        return stop.is_set()

    def run() -> None:
        request = None
        try:
            request = new_request(contract, "", options)
            with connection.borrowed() as client:
                arguments = *limits, TestCallback(on_progress), None
                outcome.append(take_text(lib.tenon_client_test, client, request, *arguments))
        except Exception as error:
            outcome.append(error)
        finally:
            lib.tenon_request_free(request)
            done.set()

    # On another thread, so that Ctrl-C reaches this one.
    threading.Thread(target=run, name="tenon.test").start()
    try:
        done.wait()
    finally:
        stop.set()
        done.wait()
    if isinstance(outcome[0], Exception):
        raise outcome[0]
    return Qualification(_exact.loads(outcome[0]))
