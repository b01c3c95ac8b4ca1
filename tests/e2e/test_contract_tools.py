"""A contract's tools in the commands that are about a contract."""

import copy

import pytest
import yaml

from support import ROOT, Answer, Call

EXAMPLE = ROOT / "examples/support_agent.yaml"
AGENT = yaml.safe_load(EXAMPLE.read_text())
ONLY_TOOLS = {key: AGENT[key] for key in AGENT if key != "schema"}
CLAUDE = "anthropic/claude-haiku-5-5"
FIND = Call("find_order", {"order_id": "A-1042"})


def edited(change):
    contract = copy.deepcopy(AGENT)
    change(contract["tools"])
    return contract


def test_compile_gives_a_ledger_for_each_tool(tenon):
    made = tenon("compile", EXAMPLE, "--model", CLAUDE, "--json", expect=0).json()
    assert [tool["name"] for tool in made["request"]["tools"]] == ["find_order", "refund"]
    enforcers = {row["keyword"]: row["enforced_by"] for row in made["tools"][1]["constraints"]}
    assert (enforcers["pattern"], enforcers["exclusiveMinimum"]) == ("provider", "local")
    assert "The tool refund on" in tenon("compile", EXAMPLE, "--model", CLAUDE, expect=0).stdout


def test_lint_points_into_a_tool(tenon):
    path = tenon.write("agent.yaml", EXAMPLE.read_text().split("lint:")[0])
    findings = tenon("lint", path, "--model", CLAUDE, "--format", "json").json()["findings"]
    (found,) = [each for each in findings if "exclusiveMinimum" in each["message"]]
    assert found["message"].startswith("the tool refund: ")
    assert "exclusiveMinimum" in EXAMPLE.read_text().splitlines()[found["line"] - 1]


def test_lint_sums_the_limits(tenon):
    fields = {name: {"type": "boolean"} for name in "abcdefghij"}
    schema = {"type": "object", "properties": fields, "additionalProperties": False}
    contract = tenon.write("a.json", {"tools": [{"name": n, "parameters": schema} for n in "xyz"]})
    findings = tenon("lint", contract, "--model", CLAUDE, "--format", "json").json()["findings"]
    over = [each["message"] for each in findings if each["rule"] == "provider_limit"]
    assert over == ["the tool z: the schema has 30 optional properties (the limit is 24)"]


@pytest.mark.parametrize(
    ("change", "codes"),
    [
        (lambda tools: tools[0].update(description="Find it."), []),
        (lambda tools: tools.append({"name": "cancel"}), ["tool_added"]),
        (lambda tools: tools.pop(), ["tool_removed"]),
        (lambda tools: tools[1].pop("rules"), ["rule_removed"]),
        (lambda tools: tools[1]["parameters"]["required"].pop(), ["field_optional"]),
    ],
)
def test_diff_and_the_hash_follow_the_tools(tenon, change, codes):
    files = tenon.write("old.json", AGENT), tenon.write("new.json", edited(change))
    report = tenon("diff", *files, "--json", expect=int(bool(codes))).json()
    assert [each["code"] for each in report["changes"]] == codes
    assert report["old_version"] != report["new_version"] and report["needs_retest"] == ["tools"]


def test_a_tools_form_does_not_change_the_hash(tenon):
    def wrap(tools):
        tools[0] = {"type": "function", "function": {**tools[0], "strict": True}}

    files = tenon.write("old.json", AGENT), tenon.write("new.json", edited(wrap))
    report = tenon("diff", *files, "--json", expect=0).json()
    assert report["old_version"] == report["new_version"]


def test_a_bare_schema_with_a_key_named_tools_is_still_a_schema(tenon):
    schema = tenon.write("a.json", {"type": "integer", "tools": ["hammer"], "output": "text"})
    tenon("validate", schema, stdin="1", expect=0)
    tenon("validate", schema, stdin='"one"', expect=1)


@pytest.mark.parametrize("contract", [AGENT, ONLY_TOOLS], ids=["schema", "text"])
@pytest.mark.parametrize(
    ("reply", "detail"),
    [
        (Answer(calls=[FIND]), None),
        (Answer(calls=[Call("find_order", {"order_id": "A-9999"})]), "`expect` is not true"),
        (Answer({"reply": "Soon.", "needs_person": False}, tool=False), "find_order was not"),
    ],
)
def test_a_test_case_checks_the_call(tenon, provider, contract, reply, detail):
    provider.reply(reply)
    path = tenon.write("agent.json", contract | {"policy": {"min_samples": 1, "retries": 0}})
    target = ["--model", "openai/gpt-6-luna", "--base-url", provider.url]
    done = tenon("test", path, *target, expect=int(bool(detail)))
    assert "refund.broken_rule" in done.stdout and (detail or "") in done.stdout
    provider.reply(Answer(calls=[FIND]))
    gated = tenon("run", path, *target, "--qualified-only", "--text", "Where is A-1042?")
    assert (gated.returncode == 0) == (detail is None), gated.stderr


@pytest.mark.parametrize("in_contract", [True, False])
def test_a_person_resolves_a_bad_call_with_a_valid_one(tenon, provider, in_contract):
    provider.reply(Answer(calls=[Call("refund", {"order_id": "A-1042", "amount": 500})]))
    messages = yaml.safe_load((ROOT / "examples/conversation.txt").read_text())
    chat = {"messages": messages} | ({} if in_contract else {"tools": AGENT["tools"]})
    contract = tenon.write("agent.json", ONLY_TOOLS if in_contract else {"output": "text"})
    flags = ["--messages", tenon.write("chat.json", chat), "--on-failure", "review", "--json"]
    target = ["--model", "openai/gpt-6-luna", "--base-url", provider.url]
    case = tenon("run", contract, *flags, *target, expect=1).json()["review_id"]
    assert "Shipped on Monday" in tenon("queue", "show", case, expect=0).stdout
    for amount, code in [(500, 1), (50, 0)]:
        calls = [{"name": "refund", "arguments": {"order_id": "A-1042", "amount": amount}}]
        tenon("queue", "resolve", case, tenon.write("calls.json", calls), expect=code)


def test_the_log_has_a_tools_paths_and_marks_plain_chat(tenon, provider):
    target = ["--model", "openai/gpt-6-luna", "--base-url", provider.url, "--text", "Hello."]
    provider.reply(Answer(calls=[Call("find_order", {"order_id": "secret"})]))
    tenon("run", EXAMPLE, *target, expect=1)
    provider.reply(Answer("Hi."))
    assert tenon("run", tenon.write("chat.json", {"output": "text"}), *target).stdout == "Hi.\n"
    logged = tenon("log", "--json", expect=0)
    chat, agent = logged.lines()
    assert chat["mode"] == "text" and "secret" not in logged.stdout
    assert agent["attempts"][0]["errors"][0]["path"] == "/order_id"
    report = tenon("report", "--json", expect=0).json()
    assert (report["requests"], report["plain_chats"], report["valid_rate"]) == (2, 1, 0)
