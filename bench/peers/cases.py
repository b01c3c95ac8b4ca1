"""The schemas and inputs of the real-model comparison, each with a Pydantic model for the peers."""

import json
import random
import sys
import types
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from decimal import Decimal
from pathlib import Path
from typing import Any

import yaml
from datamodel_code_generator import DataModelType, InputFileType, generate
from jsonschema import Draft202012Validator
from jsonschema.validators import validator_for
from pydantic import model_validator

ROOT = Path(__file__).resolve().parents[2]
REAL_SCHEMAS = ROOT.parent / "shared" / "data" / "schemas"
SAMPLE = 30
LONGEST_SCHEMA = 1000  # bytes without layout; an answer must fit a small token limit

# The examples' binding rules again, for the peers' validators and for the independent check.
RULES: dict[str, Callable[[Any], bool]] = {
    "triage": lambda out: out["priority"] != "urgent" or out["requires_human_review"],
    "invoice": lambda out: (
        sum(Decimal(str(line["amount"])) for line in out["lines"]) == Decimal(str(out["total"]))
    ),
    "approval": lambda out: (
        out["recommendation"] != "approve"
        or (out["amount_usd"] is not None and out["amount_usd"] <= 1000)
    ),
}


@dataclass
class Case:
    name: str
    schema: dict[str, Any]
    instructions: str
    text: str
    rules: list[dict[str, Any]] = field(default_factory=list)
    holds: Callable[[Any], bool] = lambda _: True

    def faults(self, output: Any) -> list[str]:
        """By Python's jsonschema, which none of the contenders uses."""
        draft = validator_for(self.schema, Draft202012Validator)
        validator = draft(self.schema, format_checker=draft.FORMAT_CHECKER)
        errors = [f"{e.json_path}: {e.message}" for e in validator.iter_errors(output)]
        return errors or ([] if self.holds(output) else ["a rule fails"])

    def pydantic_model(self) -> Any:
        source = generate(
            json.dumps(self.schema),
            input_file_type=InputFileType.JsonSchema,
            output_model_type=DataModelType.PydanticV2BaseModel,
            class_name="Output",
            field_constraints=True,
            strict_nullable=True,
            use_annotated=True,
            use_schema_description=True,
            disable_future_imports=True,
            formatters=[],
        )
        module = sys.modules[self.name] = types.ModuleType(self.name)
        exec(str(source), module.__dict__)
        if not self.rules:
            return module.Output

        def check(output: Any) -> Any:
            if not self.holds(output.model_dump(mode="json")):
                raise ValueError(self.rules[0]["message"])
            return output

        return type("Output", (module.Output,), {"check": model_validator(mode="after")(check)})


def examples() -> Iterator[Case]:
    """Each test input of the example contracts, without few-shot examples or advisory rules."""
    for name, holds in RULES.items():
        contract = yaml.safe_load((ROOT / "examples" / f"{name}.yaml").read_bytes())
        rules = [rule for rule in contract["rules"] if not rule.get("advisory")]
        for test in contract["tests"]:
            yield Case(
                f"{name}_{test['name']}",
                contract["schema"],
                contract["instructions"],
                test["input"],
                rules,
                holds,
            )


def real_world() -> Iterator[Case]:
    """A seeded sample of the small object schemas that can be turned into Pydantic models."""
    paths = sorted(p for p in REAL_SCHEMAS.glob("*/*.json") if p.parent.name != "generated")
    random.Random(0).shuffle(paths)
    found = 0
    for path in paths:
        schema = json.loads(path.read_bytes())
        compact = json.dumps(schema, separators=(",", ":"))
        if len(compact) > LONGEST_SCHEMA or schema.get("type") != "object":
            continue
        if not schema.get("properties") or '"$ref":"http' in compact:  # it would be fetched
            continue
        case = Case(path.stem, schema, "You write test data.", "Give one short, realistic example.")
        try:
            case.pydantic_model().model_json_schema()
        except Exception as error:  # the generator and Pydantic each have many
            print(f"Left out {path.name}: {type(error).__name__}", file=sys.stderr)
            continue
        yield case
        found += 1
        if found == SAMPLE:
            return
