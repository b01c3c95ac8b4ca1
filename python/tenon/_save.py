"""A contract as a file."""

from __future__ import annotations

import os
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

from . import _yaml
from ._errors import ContractError, InputError, UsageError

if TYPE_CHECKING:
    from ._contract import Contract

MOST_NAMED = 8


def listed(checks: Sequence[str]) -> str:
    more = len(checks) - MOST_NAMED
    return ", ".join(checks[:MOST_NAMED]) + (f" and {more} more" if more > 0 else "")


def text_of(contract: Contract[Any], path: str) -> str:
    """The content of a file at `path`, as JSON if its name says so and otherwise as YAML."""
    document = contract._described["document"]
    if origin := contract._path:
        document = _moved(document, os.path.dirname(origin), os.path.dirname(os.path.abspath(path)))
    if document.get("name") is None and document.get("default_name") is None:
        # A `name` would change the hash, and the file's own name would change the workflow.
        stem = os.path.splitext(os.path.basename(origin))[0] if origin else contract._stem
        document = {"default_name": stem or contract.workflow, **document}
    if path.lower().endswith(".json"):
        return _yaml.to_json(document) + "\n"
    first = ("name", "default_name", "version", "instructions", "prompt")
    document = {key: document[key] for key in first if key in document} | document
    left_out = "".join(f"#   {ascii(name)[1:-1]}\n" for name in contract.python_checks)
    header = (
        left_out and f"# These checks run only in Python, and are not in this file:\n{left_out}"
    )
    return header + _yaml.to_yaml(document)


def _moved(document: dict[str, Any], old: str, new: str) -> dict[str, Any]:
    """Keep the names of other files pointing at them."""

    def move(owner: Any, key: str) -> Any:
        if not isinstance(owner, dict) or type(owner.get(key)) is not str:
            return owner
        if os.path.isabs(owner[key]):
            return owner
        return {
            **owner,
            key: os.path.relpath(
                os.path.realpath(os.path.join(old, owner[key])), os.path.realpath(new)
            ),
        }

    document = move(move(document, "schema"), "tests")
    if "nearest_examples" in document:
        document = {**document, "nearest_examples": move(document["nearest_examples"], "from")}
    return document


def has_moved_attachments(contract: Contract[Any], path: str) -> bool:
    """Their paths are in the hash, so they stay as they are."""
    tests = contract._described["document"].get("tests")
    names = (
        [name for t in tests for name in t.get("attachments") or ()]
        if isinstance(tests, list)
        else []
    )
    old, new = (os.path.realpath(os.path.dirname(each)) for each in (contract._path or "", path))
    return old != new and not all(map(os.path.isabs, names))


def save(contract: Contract[Any], path: str) -> None:
    """Replace the file only once the new one is whole, and loads as the same contract."""
    stem, extension = os.path.splitext(path)
    if extension.lower() not in (".yaml", ".yml", ".json"):
        raise UsageError(f"name the file {stem}.yaml or {stem}.json")
    folder, name = os.path.split(os.path.realpath(path))
    draft = os.path.join(folder, f".{os.urandom(6).hex()}{extension}")
    try:
        with open(draft, "x", encoding="utf-8", newline="") as file:
            file.write(text_of(contract, path))
        try:
            same = type(contract).load(draft).sha256 == contract.sha256
        except (ContractError, InputError) as error:
            raise ContractError(
                f"{path} would not load there: {error}".replace(draft, path)
            ) from None
        if not same:
            raise ContractError(
                f"{path} would be another contract, as the files that it names differ"
            )
        if os.path.exists(path):
            os.chmod(draft, os.stat(path).st_mode)
        os.replace(draft, os.path.join(folder, name))
    except OSError as error:
        raise InputError(f"cannot write {path}: {error.strerror}") from None
    finally:
        if os.path.exists(draft):
            os.unlink(draft)
