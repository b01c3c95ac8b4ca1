"""tenon lint."""

import json
from urllib.parse import unquote

import pytest

from support import ROOT

TEXT = {"type": "string", "maxLength": 50}
FREE = {"type": "string"}
FLAG = {"type": "boolean"}
OPENAI = "openai/gpt-4.1"
CLAUDE = "anthropic/claude-haiku-5-5"
NEW_CLAUDE = "anthropic/claude-opus-5-6"
OLLAMA = "ollama/qwen2.5:1.5b"


def record(optional=(), **fields):
    return {
        "type": "object",
        "additionalProperties": False,
        "required": [name for name in fields if name not in optional],
        "properties": fields,
    }


def listing(item):
    return {"type": "array", "maxItems": 5, "items": item}


def nested(depth):
    return record(a=nested(depth - 1)) if depth else FLAG


def lint(tenon, contract, *models):
    flags = [f"--model={model}" for model in models]
    done = tenon("lint", tenon.write("c.json", contract), "--format", "json", *flags)
    findings = done.json()["findings"]
    assert done.returncode == any(finding["severity"] == "error" for finding in findings)
    return findings


def summary(findings):
    return [(f["rule"], f["path"]) for f in findings if f["rule"] != "local_constraint"]


@pytest.mark.parametrize(
    ("field", "rule", "severity"),
    [
        (FREE, "unbounded_string", "error"),
        ({"type": ["string", "null"], "pattern": "^[a-z]+$"}, "unbounded_string", "error"),
        (FREE | {"pattern": "^a|b$"}, "unbounded_string", "error"),
        (FREE | {"pattern": "^a{2,}$"}, "unbounded_string", "error"),
        (FREE | {"pattern": "^a\\$"}, "unbounded_string", "error"),
        ({"type": "array", "items": FLAG}, "unbounded_array", "error"),
        ({"type": "array", "maxItems": 2}, "untyped_value", "error"),
        ({"description": "Anything"}, "untyped_value", "error"),
        ({"type": "object"}, "open_object", "error"),
        (record(b=FLAG) | {"additionalProperties": True}, "open_object", "error"),
        ({"type": "object", "additionalProperties": FLAG}, "open_object", "error"),
        (TEXT | {"x-tenon-routing": True}, "routing_without_enum", "error"),
        (listing(TEXT) | {"x-tenon-routing": True}, "routing_without_enum", "error"),
        (record(b=FLAG) | {"not": {"required": ["c"]}}, "unmapped_composition", "error"),
        ({"maxLength": 5}, "missing_type", "warning"),
        (TEXT | {"min_length": 1}, "misspelt_keyword", "warning"),
        (TEXT | {"x-tenon-routing": "yes"}, "misspelt_keyword", "warning"),
        (TEXT | {"description": "One of red, green"}, "classification_without_enum", "warning"),
    ],
)
def test_one_fault_gives_one_finding(tenon, field, rule, severity):
    findings = lint(tenon, record(a=field), OPENAI)
    assert summary(findings) == [(rule, "/properties/a")]
    [finding] = [f for f in findings if f["rule"] == rule]
    assert (finding["severity"], finding["providers"]) == (severity, ["openai"])
    assert finding["fix"]


@pytest.mark.parametrize(
    "field",
    [
        FREE | {"format": "date"},
        FREE | {"pattern": "^[A-Z+*]{3}$|^(x|y)?$"},
        {"enum": ["a", "b"], "x-tenon-routing": True},
        {"anyOf": [{"const": "a"}, {"const": "b"}, {"type": "null"}], "x-tenon-routing": True},
        listing({"enum": ["a", "b"]}) | {"x-tenon-routing": True},
        {"allOf": [FREE, {"maxLength": 5}]},
        {"type": "number", "minimum": 0.3, "maximum": 0.35, "multipleOf": 0.1},
        listing({"enum": ["a", "b"]}) | {"minItems": 2, "uniqueItems": True},
        {"anyOf": [TEXT, {"type": "null"}]},
        {"oneOf": [record(k={"const": 1}), record(k={"const": 2}, b=FLAG)]},
        {"type": "array", "prefixItems": [FLAG, TEXT], "items": False, "minItems": 2},
        {"type": "object", "additionalProperties": FLAG, "maxProperties": 9},
        {"type": "object", "allOf": [{"properties": {"b": TEXT}}], "unevaluatedProperties": False},
        record("b", c=FLAG, b=False),
        record(b=TEXT) | {"_format": "x", "x-format": "x", "title": "x", "id": "x"},
        record(mimeType=TEXT, status=TEXT | {"x-tenon-routing": False}, prototype=TEXT),
    ],
)
def test_sound_schemas_pass(tenon, field):
    assert summary(lint(tenon, record(a=field), OPENAI)) == []


@pytest.mark.parametrize(
    ("schema", "cause"),
    [
        (False, "false"),
        (TEXT | {"minLength": 51}, "minLength"),
        ({"type": "integer", "exclusiveMinimum": 1, "exclusiveMaximum": 2}, "bounds"),
        ({"type": "integer", "minimum": 0.1, "maximum": 0.9}, "no integer"),
        ({"type": "number", "minimum": -4, "maximum": -1, "multipleOf": 5}, "multipleOf"),
        (listing({"enum": ["a", "b"]}) | {"minItems": 3, "uniqueItems": True}, "unique"),
        (TEXT | {"not": {"type": ["string", "null"]}}, '"not"'),
        ({"type": "string", "enum": [1, 2]}, "each value that it lists"),
        ({"allOf": [TEXT, FLAG]}, "no type in common"),
        (record(a=FLAG) | {"required": ["b"]}, '"b"'),
        (record(a={"$ref": "#"}), '"a"'),
    ],
)
def test_an_unsatisfiable_schema_is_explained(tenon, schema, cause):
    findings = [f for f in lint(tenon, schema) if (f["rule"], f["path"]) == ("unsatisfiable", "")]
    assert [cause in finding["message"] for finding in findings] == [True]


def test_a_branch_is_at_fault_only_when_it_contradicts_itself(tenon):
    def faults(schema):
        return [path for rule, path in summary(lint(tenon, schema)) if rule == "unsatisfiable"]

    assert faults({"anyOf": [TEXT | {"minLength": 51}, {"type": "null"}]}) == ["/anyOf/0"]
    cases = [{"properties": {"a": {"type": "null"}}}, {"required": ["a"]}, FLAG]
    assert faults(record("a", a=TEXT) | {"anyOf": cases}) == []


@pytest.mark.parametrize("name", ["category", "ticketType", "risk-level", "STATUS"])
def test_a_name_can_look_like_a_classification(tenon, name):
    findings = lint(tenon, record(**{name: TEXT}))
    assert summary(findings) == [("classification_without_enum", f"/properties/{name}")]


def test_optional_fields_whose_absence_matters(tenon):
    choice = {"anyOf": [{"enum": ["x", "y"]}, {"type": "null"}]}
    schema = record("abcd", a=FLAG, b=choice, c=TEXT, d=TEXT)
    contract = {"schema": schema, "rules": [{"check": "!has(output.c) || output.c != ''"}]}
    expected = [("ambiguous_optional", f"/properties/{name}") for name in "abc"]
    assert summary(lint(tenon, contract, OPENAI)) == expected


def test_a_shared_definition_is_reported_once(tenon):
    use = {"$ref": "#/$defs/t"}
    findings = lint(tenon, record(a=use, b=use) | {"$defs": {"t": FREE, "unused": FREE}})
    assert summary(findings) == [("unbounded_string", "/$defs/t")]


def test_targets_are_the_flag_else_the_contracts_else_the_main_four(tenon):
    contract = {"schema": record(a=FREE), "models": [CLAUDE]}
    assert lint(tenon, contract, OPENAI, OLLAMA)[0]["models"] == [OPENAI, OLLAMA]
    assert lint(tenon, contract)[0]["models"] == [CLAUDE]
    [finding] = lint(tenon, contract["schema"])
    assert finding["providers"] == ["openai", "anthropic", "gemini", "ollama"]


def test_a_local_constraint_names_only_those_who_do_not_enforce_it(tenon):
    [finding] = lint(tenon, record(a={"type": "integer", "minimum": 0}))
    assert (finding["rule"], finding["providers"]) == ("local_constraint", ["anthropic"])
    assert "minimum" in finding["message"]


def in_mode(mode, **fields):
    return {"schema": record(**fields), "policy": {"mode": mode}}


MANY = [f"f{i}" for i in range(22)]


@pytest.mark.parametrize(
    ("contract", "rule", "affected", "spared"),
    [
        (nested(12), "provider_limit", OPENAI, OLLAMA),
        (record(a={"enum": [f"v{i}" for i in range(1001)]}), "provider_limit", OPENAI, OLLAMA),
        (in_mode("json", a=FLAG), "unsupported_mode", CLAUDE, OPENAI),
        (in_mode("tool", a=FLAG), "unenforced_schema", OLLAMA, OPENAI),
        (in_mode("tool", a=FLAG), "unforced_tool", NEW_CLAUDE, CLAUDE),
        (in_mode("tool", a={"type": "integer"}), "rounded_number", OLLAMA, OPENAI),
        (record(kids=listing({"$ref": "#"})), "recursion", CLAUDE, OPENAI),
        (record(reasoningSteps=listing(TEXT)), "reasoning_field", CLAUDE, OPENAI),
        (record(a={"enum": ["us", "eu", "US"]}), "enum_case", CLAUDE, NEW_CLAUDE),
        (record("a", a=TEXT, b=FLAG), "optional_before_required", CLAUDE, OPENAI),
        (
            listing(record(a=FLAG, b=TEXT | {"maxLength": 900})),
            "text_ends_item",
            NEW_CLAUDE,
            CLAUDE,
        ),
        (
            record(
                MANY,
                **dict.fromkeys(MANY, TEXT),
                **{f"u{i}": {"type": ["integer", "null"]} for i in range(10)},
            ),
            "many_optional",
            CLAUDE,
            OPENAI,
        ),
    ],
)
def test_a_providers_fault_is_laid_on_it_alone(tenon, contract, rule, affected, spared):
    findings = lint(tenon, contract, spared, affected)
    assert [f["models"] for f in findings if f["rule"] == rule] == [[affected]]


def test_limits_come_from_the_catalog(tenon):
    assert lint(tenon, nested(4), OPENAI) == []
    tenon.write(tenon.config, "dialects: {openai: {max_depth: 3}}")
    assert summary(lint(tenon, nested(4), OPENAI)) == [("provider_limit", "")]


def test_running_out_of_steps_is_an_error_and_invents_nothing(tenon):
    tenon.write(tenon.config, "limits: {steps: 2000}")
    wide = record(**{f"f{i}": FLAG for i in range(200)})
    assert summary(lint(tenon, wide, OLLAMA)) == [("too_complex", "")]


def test_unions_that_multiply_too_far_are_an_error(tenon):
    either = [{"anyOf": [{"minimum": i}, {"maximum": -i}]} for i in range(12)]
    findings = lint(tenon, {"type": "integer", "allOf": either}, OLLAMA)
    assert ("too_complex", "") in summary(findings)


def test_the_nearest_setting_of_a_severity_wins(tenon):
    contract = """
        lint: {unbounded_string: warning}
        schema:
          type: object
          additionalProperties: false
          required: [a, b, c]
          properties:
            a: {type: string}
            b: {type: string, x-tenon-lint: {unbounded_string: error}}
            c:
              x-tenon-lint: {unbounded_string: off, unbounded_array: false}
              type: array
              items: {type: string}
    """
    report = tenon("lint", "-", "--json", stdin=contract, expect=1).json()
    assert [(f["path"], f["severity"]) for f in report["findings"]] == [
        ("/properties/a", "warning"),
        ("/properties/b", "error"),
    ]
    assert (report["errors"], report["warnings"], report["waived"]) == (1, 1, 2)


@pytest.mark.parametrize(
    ("setting", "cause"),
    [
        ("{open-object: off}", 'did you mean "open_object"'),
        ("{open_object: ignore}", "warning"),
        ("[open_object]", "maps rules to severities"),
    ],
)
def test_a_wrong_setting_stops_lint_alone(tenon, setting, cause):
    tenon.write("c.yaml", f"schema: {{type: boolean}}\nlint: {setting}\n")
    message = tenon("lint", "c.yaml", expect=2).stderr
    assert "c.yaml:2:" in message
    assert cause in message
    tenon("validate", "c.yaml", stdin="true", expect=0)


@pytest.mark.parametrize(("start", "newline"), [("", "\n"), ("\ufeff", "\r\n")])
def test_text_points_at_the_field_in_its_own_file(tenon, start, newline):
    lines = [
        "type: object",
        "properties:",
        "  é:",
        "    type: string",
        "additionalProperties: false",
    ]
    tenon.write("s.yaml", start + newline.join(lines))
    tenon.write("c.yaml", "schema: s.yaml")
    assert tenon("lint", "c.yaml", "-m", OPENAI, expect=1).stdout.splitlines() == [
        "s.yaml:3:3: error[unbounded_string]: /properties/é: free text has no maxLength (openai)",
        "  fix: Add maxLength, or an enum if the values are known.",
        "1 error, 0 warnings.",
    ]


def test_a_bad_file_does_not_hide_the_others(tenon):
    done = tenon("lint", "gone.yaml", tenon.write("c.json", FREE), "--json", expect=2)
    assert "gone.yaml" in done.stderr
    assert summary(done.json()["findings"]) == [("unbounded_string", "")]


@pytest.mark.parametrize(
    ("args", "cause"),
    [([], "name a contract"), (["c", "--format", "xml"], "sarif"), (["c", "-m", "no/x"], '"no"')],
)
def test_bad_usage(tenon, args, cause):
    assert cause in tenon("lint", *args, expect=2).stderr


ODD_FILE = "a, b: 5%.json"
ODD_NAME = "x\n::error::%0A\x1b[2J\0[link](y){0}"


def lint_odd_names(tenon, output):
    tenon.write(ODD_FILE, record(**{ODD_NAME: FREE}))
    return tenon("lint", ODD_FILE, "--format", output, "-m", OPENAI, expect=1)


def test_users_text_stays_text(tenon):
    [finding] = lint_odd_names(tenon, "json").json()["findings"]
    assert (finding["file"], finding["path"]) == (ODD_FILE, f"/properties/{ODD_NAME}")

    lines = lint_odd_names(tenon, "text").stdout.splitlines()
    assert len(lines) == 3
    assert lines[0].isprintable()

    [command] = lint_odd_names(tenon, "github").stdout.splitlines()
    assert command.startswith("::error file=a%2C b%3A 5%25.json,line=1,col=")
    assert ",title=unbounded_string::/properties/x%0A::error::%250A" in command
    assert command.isprintable()

    [result] = lint_odd_names(tenon, "sarif").json()["runs"][0]["results"]
    uri = result["locations"][0]["physicalLocation"]["artifactLocation"]["uri"]
    assert (unquote(uri), set(uri) & set(" :")) == (ODD_FILE, set())
    assert "\\[link\\](y){{0}}" in result["message"]["text"]


def test_sarif_fits_the_oasis_schema(tenon, sarif_schema):
    several = tenon("lint", tenon.write("é 1.json", record(a=FREE, b=TEXT)), "--format=sarif")
    clean = tenon("lint", tenon.write("clean.json", record(a=FLAG)), "--format=sarif", expect=0)
    for done, count in [(several, 2), (clean, 0), (lint_odd_names(tenon, "sarif"), 1)]:
        log = json.loads(done.stdout)
        sarif_schema.validate(log)
        [run] = log["runs"]
        assert len(run["results"]) == count
        for result in run["results"]:
            assert run["tool"]["driver"]["rules"][result["ruleIndex"]]["id"] == result["ruleId"]


def test_the_manual_lists_each_rule_with_its_severity(tenon):
    log = tenon("lint", "-", "--format=sarif", stdin=FLAG).json()
    manual = (ROOT / "docs/reference/lint.md").read_text()
    for rule in log["runs"][0]["tool"]["driver"]["rules"]:
        assert f"| `{rule['id']}` | {rule['defaultConfiguration']['level']} |" in manual


def test_the_examples_and_the_starter_have_no_errors(tenon):
    tenon("init", expect=0)
    tenon("lint", "contract.yaml", *sorted((ROOT / "examples").glob("*.yaml")), expect=0)


def test_real_schemas_are_linted_in_full(tenon, shared):
    paths = sorted((shared / "data" / "schemas").glob("*/*.json"))
    findings = tenon("lint", *paths, "--json", expect=1, timeout=300).json()["findings"]
    assert len({finding["file"] for finding in findings}) > len(paths) * 0.9
    assert "too_complex" not in {finding["rule"] for finding in findings}


def test_a_long_path_is_listed_by_its_end(tenon):
    def save(name, field):
        return tenon.write(name, record(**{"é" * 25000: record(ab=field)}))

    old, new = save("old.json", FLAG), save("new.json", FREE)
    compiled = tenon("compile", new, "--model", OPENAI, "--json", expect=0).json()
    for rows, end in [
        (tenon("lint", new, "--json", expect=1).json()["findings"], "é/properties/ab"),
        (tenon("diff", old, new, "--json", expect=1).json()["changes"], "é/ab"),
        (compiled["constraints"], "é/properties/ab"),
    ]:
        assert max(len(row["path"].encode()) for row in rows) < 1030
        assert any(row["path"].startswith("…é") and row["path"].endswith(end) for row in rows)
    table = tenon("compile", new, "--model", OPENAI, expect=0).stdout
    assert "\nPATH    KEYWORD" in table


def test_zods_optional_is_no_composition(tenon):
    schema = record(a={"anyOf": [{"not": {}}, TEXT]}, more=listing({"$ref": "#"}))
    assert [f for f in lint(tenon, schema) if f["severity"] == "error"] == []
