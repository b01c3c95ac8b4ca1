"""Each validator, as a function that runs over some documents and says what that cost."""

import json
import re
import shutil
import statistics
import subprocess
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import jsonschema_rs
from pydantic_core import SchemaValidator, ValidationError, core_schema

from local_tools import Command, Unavailable, provide, run_quietly

from .workloads import Schema

HERE = Path(__file__).resolve().parent
BUILD = HERE.parents[1] / "build"
BLAZE_RUNS = 9
NODE_PACKAGES = ["ajv@8.20.0", "@sourcemeta/jsonschema@16.11.0"]

# From a number of passes to the CPU nanoseconds spent and the count of valid verdicts.
Timer = Callable[[int], tuple[int, int]]


def node_modules() -> Path:
    if not shutil.which("npm"):
        raise Unavailable("Ajv and Blaze need Node.js and npm on PATH.")

    def install(folder: Path) -> None:
        run_quietly("npm", ["npm", "install", "--prefix", folder, *NODE_PACKAGES])

    return provide("programs/validators", " ".join(NODE_PACKAGES), install) / "node_modules"


def tenon_command() -> Command:
    script = BUILD.parent / "scripts" / "build.sh"
    run_quietly("The build", [script, "release", "tenon_cli", "bench_validate"])
    return [BUILD / "bench_validate"]


def ajv_command() -> Command:
    return ["env", f"NODE_PATH={node_modules()}", "node", HERE / "timer.js"]


@contextmanager
def child_timer(command: Command) -> Iterator[Timer]:
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as child:

        def timer(passes: int) -> tuple[int, int]:
            assert child.stdin and child.stdout
            child.stdin.write(b"%d\n" % passes)
            child.stdin.flush()
            spent, valid = child.stdout.readline().split()
            return int(spent), int(valid)

        yield timer


def python_timer(check: Callable[[bytes], object], documents: list[bytes]) -> Timer:
    def timer(passes: int) -> tuple[int, int]:
        work = documents * passes
        start = time.process_time_ns()
        try:
            valid = sum(map(bool, map(check, work)))  # no bytecode runs for a document
        except ValidationError:
            valid = 0
        return time.process_time_ns() - start, valid

    return timer


def as_core_schema(schema: Schema) -> Any:
    """The strict pydantic types that accept what a workload's schema accepts."""
    if "enum" in schema:
        return core_schema.literal_schema(schema["enum"])
    match schema["type"]:
        case "object":
            fields = {
                name: core_schema.typed_dict_field(
                    as_core_schema(member), required=name in schema["required"]
                )
                for name, member in schema["properties"].items()
            }
            return core_schema.typed_dict_schema(fields, extra_behavior="forbid", strict=True)
        case "array":
            items = as_core_schema(schema["items"])
            return core_schema.list_schema(items, max_length=schema.get("maxItems"), strict=True)
        case "string":
            least, most = schema.get("minLength"), schema.get("maxLength")
            return core_schema.str_schema(min_length=least, max_length=most, strict=True)
        case "integer":
            return core_schema.int_schema(ge=schema["minimum"], strict=True)
    return core_schema.bool_schema(strict=True)


def pydantic_timer(schema: Schema, documents: list[bytes]) -> Timer:
    return python_timer(SchemaValidator(as_core_schema(schema)).validate_json, documents)


def rust_timer(schema: Schema, documents: list[bytes]) -> Timer:
    """jsonschema-rs by its fastest way from bytes, which builds no Python objects."""
    return python_timer(jsonschema_rs.JsonTextValidator(schema).is_valid, documents)


def blaze_microseconds(schema: Schema, documents: Path, loops: int) -> float:
    """What Blaze's own command line reports in fast mode. That is wall-clock time, so `loops` should
    be few enough to go uninterrupted, and each document's best run counts."""
    path = documents.with_name("blaze.json")
    dialect = {"$schema": "https://json-schema.org/draft/2020-12/schema"}
    path.write_text(json.dumps(dialect | schema))
    program = node_modules() / ".bin" / "jsonschema"
    options = ["--benchmark", "--fast", "--loop", str(loops)]
    runs = []
    for _ in range(BLAZE_RUNS):
        printed = run_quietly("Blaze", [program, "validate", path, documents, *options])
        runs.append([float(mean) for mean in re.findall(r"PASS ([\d.]+) ", printed)])
    return statistics.fmean(map(min, zip(*runs, strict=True)))
