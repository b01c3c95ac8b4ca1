"""Check a JSON value against an SDK's request type more strictly than the SDK does.

SDKs pass unknown keys and values through, so that they outlive their API version. Here both fail.
"""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cache
from types import NoneType, UnionType
from typing import Annotated, Any, Literal, Union, get_args, get_origin

from pydantic import BaseModel
from typing_extensions import NotRequired, Required, get_type_hints, is_typeddict


@dataclass(frozen=True)
class Member:
    kind: object
    required: bool


@cache
def members_of(kind):
    """The members of a TypedDict or a Pydantic model, by their names on the wire."""
    if is_typeddict(kind):
        return {
            key: Member(hint, key in kind.__required_keys__ or get_origin(hint) is Required)
            for key, hint in get_type_hints(kind, include_extras=True).items()
        }
    kind.model_rebuild()
    return {
        field.alias or key: Member(field.annotation, field.is_required())
        for key, field in kind.model_fields.items()
    }


def misfits_in_record(value, members, path):
    if not isinstance(value, dict):
        return [f"{path} is not an object"]
    found = [f"{path}/{key} is unknown" for key in value if key not in members]
    for key, member in members.items():
        if key in value:
            found += misfits(value[key], member.kind, f"{path}/{key}")
        elif member.required:
            found.append(f"{path}/{key} is missing")
    return found


def misfits_in_union(value, kinds, path):
    # An open enum is its known values or else anything, and only the first can find a mistake.
    if any(get_origin(kind) is Literal for kind in kinds):
        kinds = [k for k in kinds if k is not Any and "UnrecognizedStr" not in str(k)]
    found = [misfits(value, kind, path) for kind in kinds]
    return min(found, key=lambda faults: (bool(faults), -min_depth(faults), len(faults)))


def min_depth(faults):
    return min((fault.count("/") for fault in faults), default=0)


def misfits(value, kind, path=""):
    """Where `value` does not fit `kind`, as a list of sentences."""
    origin, arguments = get_origin(kind), get_args(kind)
    if kind in (Any, object):
        return []
    if hasattr(kind, "__value__"):  # a named alias
        return misfits(value, kind.__value__[arguments] if arguments else kind.__value__, path)
    if origin in (Annotated, Required, NotRequired):
        return misfits(value, arguments[0], path)
    if origin in (Union, UnionType):
        return misfits_in_union(value, arguments, path)
    if is_typeddict(kind) or (
        isinstance(kind, type) and not origin and issubclass(kind, BaseModel)
    ):
        return misfits_in_record(value, members_of(kind), path)
    if origin is Literal:
        fits = any(type(value) is type(known) and value == known for known in arguments)
    elif origin and issubclass(origin, Mapping):
        fits = isinstance(value, dict)
    elif origin:
        if isinstance(value, list):
            items = enumerate(value)
            return [f for at, item in items for f in misfits(item, arguments[0], f"{path}/{at}")]
        fits = False
    else:
        fits = type(value) is kind or (kind is float and type(value) is int)
    wanted = "null" if kind is NoneType else kind
    return [] if fits else [f"{path} is {value!r:.40}, not {wanted}"]
