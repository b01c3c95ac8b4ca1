"""The program that the command line runs for MODULE:NAME.

It prints one line of JSON: an `error`, or else the contract's `text` or `path` and any `warning`.
"""

from __future__ import annotations

import importlib
import json
import os
import sys
import traceback
from types import ModuleType
from typing import Any

from ._contract import Contract, contract_of, is_type
from ._errors import Error, UsageError
from ._save import listed, text_of


def _import(name: str) -> ModuleType:
    sys.argv = [name]
    sys.path.insert(0, os.getcwd())
    file = os.path.abspath(name) if name.endswith(".py") else None
    if file:
        if not os.path.isfile(file):
            raise UsageError(f"there is no file {name}")
        folder, name = os.path.split(file.removesuffix(".py"))
        while os.path.exists(os.path.join(folder, "__init__.py")) and folder != os.sep:
            folder, package = os.path.split(folder)
            name = f"{package}.{name}"
        sys.path.insert(0, folder)
    try:
        module = importlib.import_module(name)
    except ModuleNotFoundError as error:
        if f"{name}.".startswith(f"{error.name}."):
            raise UsageError(
                f"there is no such file, and {sys.executable} finds no module {name}; run tenon in the "
                "folder that holds it, or set PYTHONPATH"
            ) from None
        advice = f"{sys.executable} was used, and TENON_PYTHON chooses another interpreter"
        raise UsageError(f"{_failure(name, error)}; {advice}") from None
    except (Exception, SystemExit) as error:
        raise UsageError(_failure(name, error)) from None
    if file and os.path.realpath(getattr(module, "__file__", None) or "") != os.path.realpath(file):
        raise UsageError(f"Python has another module named {name}; rename the file")
    return module


def _failure(name: str, error: BaseException) -> str:
    frames = [f for f in traceback.extract_tb(error.__traceback__) if f.name == "<module>"]
    place = f" at {frames[-1].filename}:{frames[-1].lineno}" if frames else ""
    cause = " ".join(str(error).split())
    return f"importing {name} failed{place}: {type(error).__name__}: {cause}"


def _find(module: ModuleType, name: str) -> Any:
    found: Any = module
    for part in name.split("."):
        if not hasattr(found, part):
            from difflib import get_close_matches

            close = get_close_matches(part, dir(found), 1)
            where = getattr(found, "__file__", None) or getattr(found, "__name__", "it")
            raise UsageError(
                f"{where} has no {part}" + (f"; did you mean {close[0]}?" if close else "")
            )
        found = getattr(found, part)
    if not isinstance(found, Contract | dict) and not is_type(found):
        raise UsageError(
            f"{name} is an instance of {type(found).__name__}; name a type, a schema dict or a tenon.Contract"
        )
    return found


def _reply(operand: str) -> dict[str, str]:
    module, _, name = operand.rpartition(":")
    contract: Contract[Any] = contract_of(_find(_import(module), name))
    reply = (
        {"path": contract._path} if contract._path else {"text": text_of(contract, "contract.yaml")}
    )
    if checks := contract.python_checks:
        reply["warning"] = (
            f"these checks run only in Python, so they will not run here: {listed(checks)}"
        )
    return reply


def main(operand: str) -> None:
    # What the module prints must not mix with the reply.
    with os.fdopen(os.dup(1), "w") as output:
        os.dup2(2, 1)
        try:
            reply = _reply(operand)
        except (Error, TypeError) as error:
            reply = {"error": " ".join(str(error).split())}
        sys.stdout.flush()
        output.write(f"\n{json.dumps(reply)}\n")
    os._exit(0)  # without waiting for any thread that the module started
