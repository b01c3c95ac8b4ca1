"""Loading a contract: what is accepted, and how each mistake is reported."""

import pytest

from support import ROOT, Answer

SCHEMA = "schema:\n  type: object\n  required: [n]\n  properties:\n    n: {type: integer}\n"


def refusal(tenon, content, name="c.yaml"):
    tenon.write(name, content)
    done = tenon("validate", name, stdin="{}", expect=2)
    assert done.stdout == ""
    assert done.stderr.count("\n") == 1
    return done.stderr


def as_windows_saves_it(text):
    return "\ufeff" + text.replace("\n", "\r\n")


@pytest.mark.parametrize(
    ("rest", "message"),
    [
        ("instuctions: Hi", '6:1: unknown key "instuctions" in a contract; did you mean "instr'),
        ("retries: 3", '6:1: unknown key "retries" in a contract; it goes inside "policy"'),
        ("required: [n]", 'JSON Schema keywords go inside "schema"'),
        ("schema: {}", '6:1: duplicate key "schema"'),
        ("name: Été 2026", "6:7: providers take a name of up to 64 ASCII letters, digits"),
        ("instructions: [a]", "6:15: instructions must be text"),
        ("instructions: Say: hi", 'put quotes around text that holds ": "'),
        ("policy:\n\trepair: 1", "7:1: this line is indented with a tab"),
        ("policy: {repiar: 1}", '6:10: unknown policy key "repiar"; did you mean "repair"?'),
        ("policy: {repair: 3}", "repair must be a whole number from 0 to 2, not 3"),
        ("policy: {recover: no}", 'recover must be true or false, not "no"'),
        ("policy: {timeout_seconds: 30s}", "timeout_seconds must be a number"),
        ("policy: {max_calls: 1e999999999}", "max_calls must be a whole number from 1 to"),
        ("policy: {fallback_on: [refusal]}", "provider_error, truncated and invalid"),
        ("params: {temprature: 0}", 'did you mean "temperature"?'),
        ("params: {max_tokens: 9}", "set max_output_tokens in the policy"),
        ("models: [gpt-4.1]", '6:10: a model is written provider/model, not "gpt-4.1"'),
        ("models: [{model: a/b, params: {top_p: 2}}]", "top_p must be a number from 0 to 1"),
        ("prompt: {{input}}", "put quotes around text that starts with {{"),
        ("prompt: é {{text}}", '6:11: unknown placeholder "{{text}}"'),
        ("prompt: Read {input}", "6:14: a placeholder has two braces"),
        ("prompt: Read {{input", "unclosed placeholder"),
        ("examples: [{input: a, output: {n: x}}]", "6:35: this example's output is invalid at /n"),
        ("examples: [{output: {n: 1}}]", 'an example needs an "input"'),
        (
            "rules: [{name: big, check: output.n > 9}]\nexamples: [{input: a, output: {n: 1}}]",
            "7:31: this example's output is invalid: rule big failed",
        ),
        (
            "prompt: '{{vars.v}} {{input}}'\nexamples: [{input: a, output: {n: 1}}]",
            '7:12: the prompt uses {{vars.v}}, but no variable "v" was given',
        ),
        ("rules:\n- check: output.m > 0", '7:17: the schema gives output no field "m"'),
        ("rules:\n- check: ! has(output.n)", "7:10: '!' starts a YAML tag"),
        ("rules: [{check: 'true', advisry: true}]", 'did you mean "advisory"?'),
        ("rules: [{name: a}]", 'a rule needs a "check"'),
        ("tests: [{name: a, input: a}, {name: a, input: b}]", "another test is already named"),
        ("tests: [{input: a, expect: output.m}]", 'no field "m"'),
        ("tests: [{input: a, status: refused}]", "status must be ok, invalid, refusal"),
        ("tests: cases.jsonl", "6:8: cannot read cases.jsonl"),
    ],
)
def test_a_mistake_is_named_with_its_place(tenon, rest, message):
    text = f"{SCHEMA}{rest}\n"
    said = refusal(tenon, text)
    assert "c.yaml:" in said
    assert message in said
    assert refusal(tenon, as_windows_saves_it(text)) == said


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("c.json", '{\n  "schema": {},\n}', "c.json:3:1: a trailing comma"),
        ("c.json", '{"schema": {},\n "polcy": {}}', 'c.json:2:2: unknown key "polcy"'),
        ("c.yaml", "schema:\n  minLength: -1\n", "c.yaml:2:14: "),
        ("c.yaml", "# nothing yet\n", "this file is empty"),
        ("c.yaml", "I was billed twice.", "this file holds plain text"),
        ("c.yaml", "instructions: Hi\n", 'the contract needs a "schema"'),
        ("c.yaml", "name: a\nshema: {type: object}\n", 'c.yaml:2:1: unknown key "shema"; did you'),
        ("c.yaml", "schema: https://example.invalid/s.json\n", "never fetched"),
        ("c.yaml", "schema: c.yaml\n", "is a contract"),
        ("c.yaml", SCHEMA.encode("utf-16"), "save it as UTF-8"),
        ("c.yaml", "instructions: café\n".encode("cp1252"), "c.yaml:1:18: byte 0xE9 is not UTF-8"),
    ],
)
def test_a_file_that_is_no_contract_is_refused(tenon, name, content, message):
    assert message in refusal(tenon, content, name)


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("c.yaml", SCHEMA),
        ("c.yml", as_windows_saves_it(SCHEMA)),
        (
            "c.yaml",
            SCHEMA + "rules:\npolicy:\nexamples: []\nprompt: 'As {\"a\": {{}}} {{ input }}'\n",
        ),
        ("c.json", {"schema": {"properties": {"n": {"type": "integer"}}}}),
        ("bare.json", {"name": "any", "examples": [1], "properties": {"n": {"type": "integer"}}}),
        ("bare.yaml", "properties:\n  n: {type: integer}\n"),
    ],
)
def test_each_form_gives_the_same_verdicts(tenon, name, content):
    path = tenon.write(name, content)
    done = tenon("validate", path, "--jsonl", "--json", stdin='{"n":1}\n{"n":"1"}', expect=1)
    assert [line["valid"] for line in done.lines()] == [True, False]


def test_files_are_found_beside_the_contract_and_named_in_errors(tenon):
    contract = tenon.write("in/c.yaml", "schema: s.json\ntests: t.jsonl\n")
    tenon.write("s.json", "false")
    tenon.write("in/s.json", {"type": "integer"})
    tenon.write("in/t.jsonl", as_windows_saves_it('{"input": "a"}\n\n'))
    tenon("validate", contract, stdin="1", expect=0)
    tenon.write("in/t.jsonl", '{"input": "a"}\n\n{"input": "b", "expct": ""}\n')
    assert "in/t.jsonl:3:16: unknown key" in tenon("validate", contract, expect=2).stderr
    tenon.write("in/s.json", '{\n"type": "int"}')
    assert "in/s.json:2:9: " in tenon("validate", contract, expect=2).stderr


def test_examples_need_not_pass_advisory_rules_or_those_that_read_context(tenon):
    rules = "rules: [{check: output.n > 9, advisory: true}, {check: output.n == context.n}]\n"
    contract = tenon.write("c.yaml", SCHEMA + rules + "examples: [{input: a, output: {n: 1}}]")
    context = tenon.write("context.yaml", "n: 1")
    tenon("validate", contract, "--context", context, stdin={"n": 1}, expect=0)


def test_a_contract_past_a_limit_is_refused(tenon):
    bomb = "a0: &a0 [x]\n" + "".join(f"a{i + 1}: &a{i + 1} [*a{i}, *a{i}]\n" for i in range(50))
    assert "aliases expand past the limit" in refusal(tenon, bomb)
    assert "limits.nesting" in refusal(tenon, "schema: " + "[" * 100_000)
    assert "limits.contract_bytes" in refusal(tenon, SCHEMA + "#" * (16 << 20))
    aliased = f"rules: [&r {{check: 'true{' ' * 100_000}'}}{', *r' * 30}]"
    assert "an eighth of limits.contract_bytes" in refusal(tenon, SCHEMA + aliased)


def test_the_examples_share_one_budget(tenon):
    tenon.write(tenon.config, "limits: {steps: 100}")
    text = SCHEMA + "rules: [{check: output.n > 0}]\nexamples:\n"
    example = "- {input: a, output: {n: 1}}\n"
    tenon("validate", tenon.write("c.yaml", text + example), stdin={"n": 1}, expect=0)
    assert "limits.steps" in refusal(tenon, text + example * 100)


@pytest.mark.parametrize("path", sorted(ROOT.glob("examples/*.yaml")), ids=lambda path: path.name)
def test_the_examples_load(tenon, path):
    assert "missing_required_field" in tenon("validate", path, stdin="{}", expect=1).stdout


def run(tenon, provider, contract, *flags, expect=0):
    provider.reply(Answer({"n": 1}))
    target = ["--model", "openai-compatible/test", "--base-url", provider.url]
    return tenon("run", contract, *target, "--json", *flags, stdin="{{vars.v}}", expect=expect)


def test_variables_are_filled_in_once_and_must_be_given(tenon, provider):
    contract = tenon.write("c.yaml", SCHEMA + "prompt: '{{ vars.v }}, {{input}}'")
    assert "{{vars.v}}" in run(tenon, provider, contract, expect=2).stderr
    assert provider.requests == []
    run(tenon, provider, contract, "--var", "v={{input}}=é")
    assert provider.requests[0].body["messages"][-1]["content"] == "{{input}}=é, {{vars.v}}"


def test_the_hash_follows_the_meaning_and_not_the_layout(tenon, provider):
    def identity(name, content):
        result = run(tenon, provider, tenon.write(name, content)).json()
        return result["workflow"], result["schema_version"], result["contract_sha256"]

    text = SCHEMA + "instructions: |\n  One.\n  Two.\n"
    name, version, digest = first = identity("my count.yaml", text)
    assert (name, version) == ("my_count", digest[:12])
    schema = {"type": "object", "required": ["n"], "properties": {"n": {"type": "integer"}}}
    as_json = {"instructions": "One.\nTwo.\n", "policy": {"repair": 1}, "schema": schema}
    assert identity("my count.json", as_json) == first
    assert identity("my count.yml", as_windows_saves_it("# Counts.\n" + text)) == first
    assert identity("c.yaml", text + "policy: {repair: 2}")[2] != digest
    assert identity("c.yaml", text + "name: count\nversion: 1.10")[:2] == ("count", "1.10")
