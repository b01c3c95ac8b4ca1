"""The compiler without a provider, through tests/unit/lowerer.c."""

import json
import subprocess

import yaml

from .cli import ROOT, helper_program

SETTINGS = yaml.safe_load((ROOT / "data" / "dialects.yaml").read_text())
# One name for each distinct entry; best_effort changes no lowering.
DIALECTS = list(
    {json.dumps(entry | {"best_effort": 0}): name for name, entry in SETTINGS.items()}.values()
)


def lower_all(jobs, dialects=DIALECTS):
    """For each {"schema", "values", "replies"}, what each dialect makes of it."""
    program = helper_program("lowerer")
    lines = "".join(json.dumps(job) + "\n" for job in jobs)
    done = subprocess.run([program, *dialects], input=lines.encode(), capture_output=True)
    results = [json.loads(line) for line in done.stdout.split(b"\n")[:-1]]
    assert done.returncode == 0, done.stderr.decode()
    return results


def lower(dialect, schema, values=(), replies=()):
    job = {"schema": schema, "values": values, "replies": replies}
    return lower_all([job], [dialect])[0][dialect]


def nodes(schema):
    """A lowered schema and all its subschemas."""
    if isinstance(schema, dict):
        yield schema
        children = [*schema.get("properties", {}).values(), *schema.get("$defs", {}).values()]
        children += [*schema.get("anyOf", []), *schema.get("prefixItems", [])]
        for child in [*children, schema.get("items"), schema.get("additionalProperties")]:
            yield from nodes(child)


def as_json_schema(dialect, schema):
    """A lowered schema in standard terms. Only Gemini's typed message needs translating."""
    if not SETTINGS[dialect].get("openapi"):
        return schema
    schema = json.loads(json.dumps(schema))
    for node in list(nodes(schema)):
        if "type" in node:
            node["type"] = node["type"].lower()
        if "properties" in node:
            node["additionalProperties"] = False
        if node.pop("nullable", False):
            plain = dict(node)
            node.clear()
            node["anyOf"] = [plain, {"type": "null"}]
    return schema
