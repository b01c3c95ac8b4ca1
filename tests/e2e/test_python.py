"""The Python package: results, options, types and rules."""

import base64
import dataclasses
import datetime
import json
import pickle
import re
import threading
from decimal import Decimal
from typing import Annotated, Literal

import pytest
from pydantic import AfterValidator, BaseModel, Field, PastDate, field_validator

import tenon as tn
from support import ROOT, Answer, Raw
from support.stores import SqliteStore

COUNT = {"type": "object", "required": ["n"], "properties": {"n": {"type": "integer"}}}
TRIAGE = ROOT / "examples" / "triage.yaml"
URGENT = {
    "summary": "Down.",
    "category": "technical",
    "priority": "urgent",
    "requires_human_review": False,
}


class Order(BaseModel):
    sku: str
    size: Literal["S", "M"]
    due: datetime.date
    count: int = Field(1, ge=1)

    @field_validator("sku")
    @classmethod
    def is_known(cls, sku, info):
        if sku not in (info.context or ["A1"]):
            raise ValueError("take the SKU from the price list")
        return sku.lower()


ORDER = {"sku": "A1", "size": "M", "due": "2026-03-01", "count": 2}


@dataclasses.dataclass
class Point:
    x: int


def even(output):
    return None if output["n"] % 2 == 0 else "n must be even"


def said(request):
    return json.dumps(request.body["messages"], ensure_ascii=False)


def test_a_model_class_gives_an_instance(py, provider):
    provider.reply(ORDER)
    result = py.run(Order, "Two médium 🎉", instructions="Read the order.")
    assert result.output == Order(**ORDER) and result.parsed_output == ORDER
    assert (result.status, result.workflow, result.usage.input_tokens) == ("ok", "Order", 100)
    assert "Two médium 🎉" in said(provider.requests[0])
    assert "Read the order." in said(provider.requests[0])


def test_other_types_work_too(py, provider):
    provider.reply([{"x": 1}, {"x": 2}])
    assert py.run(list[Point], "Plot.", mode="prompt").output == [Point(1), Point(2)]


def test_the_result_is_the_command_lines(py, tenon, provider):
    provider.reply(
        URGENT,
        URGENT | {"requires_human_review": True},
        URGENT,
        URGENT | {"requires_human_review": True},
    )
    result = py.run(TRIAGE, "Down.")
    target = ["--model", py.target["model"], "--base-url", provider.url]
    printed = tenon("run", TRIAGE, "--text", "Down.", "--json", *target).stdout

    def untimed(text):
        return re.sub(r'"latency_ms":\d+|"request_id":"\w+"', "", text.strip())

    assert untimed(result.to_json()) == untimed(printed) and result.repair_count == 1
    for key in result.to_dict():
        getattr(result, key)


def test_a_validator_feeds_the_repair(py, provider):
    provider.reply(ORDER | {"sku": "Z9"}, ORDER)
    result = py.run(Order, "Order.")
    assert (result.output.sku, result.repair_count) == ("a1", 1)
    assert "/sku: take the SKU from the price list" in said(provider.requests[1])


def test_validators_and_rules_get_the_context(py, provider):
    provider.reply(ORDER | {"sku": "Z9"})
    rule = tn.Rule(lambda order, skus: order.sku.upper() in skus, takes_context=True)
    assert py.run(Order, "Order.", context=["Z9"], rules=[rule]).repair_count == 0
    assert "Z9" not in said(provider.requests[0])


def refuse(output):
    raise ValueError("never\0 \ud800")


@pytest.mark.parametrize(
    ("rule", "status", "calls", "warned"),
    [
        (even, "invalid", 2, False),
        (refuse, "invalid", 2, False),
        (lambda output: False, "invalid", 2, False),
        (lambda output: "", "invalid", 2, False),
        (lambda output: True, "ok", 1, False),
        (tn.Rule(even, advisory=True), "ok", 2, True),
        (tn.Rule(even, repairable=False), "invalid", 1, False),
    ],
)
def test_a_function_is_a_rule(py, provider, rule, status, calls, warned):
    provider.reply({"n": 3})
    result = py.run(COUNT, "Count.", rules=[rule], check=False)
    assert (result.status, len(provider.requests)) == (status, calls)
    assert any("must be even" in note.message for note in result.warnings) == warned


@pytest.mark.parametrize(
    ("rule", "raised"), [(lambda output: output["m"], KeyError), (lambda output: 0, TypeError)]
)
def test_a_bug_in_a_rule_reaches_the_caller(py, provider, rule, raised):
    provider.reply({"n": 3})
    with pytest.raises(raised):
        py.run(COUNT, "Count.", rules=[rule])
    assert len(provider.requests) == 1


def test_a_rule_runs_on_the_callers_thread_and_may_call_a_model(py, provider):
    provider.reply({"n": 1}, {"n": 2})
    seen = []

    def second_opinion(output):
        seen.append((threading.current_thread(), py.run(COUNT, "Again.").output))

    assert py.run(COUNT, "Count.", rules=[second_opinion]).output == {"n": 1}
    assert seen == [(threading.current_thread(), {"n": 2})]


@pytest.mark.parametrize("hook", ["validator", "post_init", "factory", "dataclass"])
def test_a_types_own_code_runs_once_on_the_callers_thread(py, provider, hook):
    threads = []

    def note(*values):
        threads.append(threading.current_thread())
        return 1

    class Validated(BaseModel):
        metadata: Annotated[int, AfterValidator(lambda value: note())]

    class Initialised(BaseModel):
        def model_post_init(self, context):
            note()

    class Filled(BaseModel):
        absent: int = Field(default_factory=lambda: note())

    @dataclasses.dataclass
    class Plain:
        __post_init__ = note

    kinds = {
        "validator": Validated,
        "post_init": Initialised,
        "factory": Filled,
        "dataclass": Plain,
    }
    provider.reply([{"metadata": 1}])
    assert py.run(list[kinds[hook]], "Go.", mode="prompt").output
    assert threads == [threading.current_thread()]


def test_a_type_without_validators_may_still_object(py, provider):
    class Meeting(BaseModel):
        day: PastDate

    provider.reply({"day": "9999-01-01"}, {"day": "2001-01-01"})
    assert py.run(Meeting, "When?").output.day.year == 2001
    assert "/day: Date should be in the past" in said(provider.requests[1])


def test_a_cached_answer_meets_the_rules_again(py, provider):
    provider.reply({"n": 1}, {"n": 2})
    banned = set()

    def allowed(output):
        return output["n"] not in banned

    def ask():
        result = py.run(COUNT, "Count.", rules=[allowed], cache_seconds=60)
        return result.output["n"], result.cached, result.cache_entry is not None

    assert [ask(), ask()] == [(1, False, False), (1, True, True)]
    banned.add(1)
    assert [ask(), ask()] == [(2, False, False), (2, True, True)]
    provider.reply(ORDER)
    py.run(Order, "Order.", cache_seconds=60)
    again = py.run(Order, "Order.", cache_seconds=60)
    assert again.cached and again.output == Order(**ORDER)


@pytest.mark.parametrize(
    ("reply", "raised", "status"),
    [
        ({"n": "many"}, tn.InvalidOutputError, "invalid"),
        (Answer("No.", finish="refusal"), tn.RefusalError, "refusal"),
        (Answer('{"n": 1}', finish="length"), tn.TruncatedError, "truncated"),
        (Raw({"error": {"message": "bad key"}}, 401), tn.ProviderError, "provider_error"),
    ],
)
def test_an_exception_carries_the_result(py, provider, reply, raised, status):
    provider.reply(reply)
    with pytest.raises(raised) as caught:
        py.run(COUNT, "Count.")
    error = pickle.loads(pickle.dumps(caught.value))
    assert error.result.status == status and error.result.errors[0].message in str(error)
    result = py.run(COUNT, "Count.", check=False)
    assert not result and result.parsed_output is None
    with pytest.raises(raised):
        _ = result.output


def test_numbers_keep_every_digit(py, provider):
    text = f"[{2**70 + 1},1{'0' * 5000},0.1,12.50,0.12345678901234567890123,1e400]"
    provider.reply(text)
    result = py.run({"type": "array", "items": {"type": "number"}}, "List.", mode="prompt")
    exact = [2**70 + 1, 10**5000, 0.1, 12.5, Decimal("0.12345678901234567890123"), Decimal("1e400")]
    assert result.output == exact and result.output_json == text
    assert tn.validate({"const": exact}, result.output)
    assert not tn.validate({"maximum": Decimal("0.1")}, Decimal("0.10000000000000000001"))
    provider.reply({"x": 2**70 + 1})
    assert py.run(Point, "Plot.").output.x == 2**70 + 1


def test_options_reach_the_request(py, provider, tenon):
    png = b"\x89PNG\r\n\x1a\n" + bytes(20)
    contract = tn.Contract(COUNT, name="count", prompt="{{vars.who}} {{vars.ids}}: {{input}}")
    provider.reply({"n": "x"}, {"n": 1})
    result = py.run(
        contract,
        "Count.",
        model=["openai/gpt-4.1", "openai/gpt-4o"],
        vars={"who": "Zoë", "ids": [1, 2]},
        params={"temperature": 0.5},
        attachments=[png, tenon.write("a.png", png + b"!")],
        repair=0,
        recover=False,
        fallback_on=["invalid"],
        max_output_tokens=77,
        tenant="acme",
    )
    sent = provider.requests[1]
    assert (result.model, sent.body["max_completion_tokens"]) == ("gpt-4o", 77)
    assert "Zoë [1,2]: Count." in said(sent) and b'"temperature":0.5' in sent.content
    assert all(base64.b64encode(image) in sent.content for image in (png, png + b"!"))
    py.client.close()
    assert SqliteStore(tenon.store).sql("SELECT tenant FROM log") == [("acme",)]


def test_every_policy_key_is_an_option(tenon):
    flags = re.findall(r"--(?:\[no-\])?([a-z-]+)", tenon("compile", "--help").stdout)
    others = {"json", "text", "param", "var", "config", "help"}
    assert {flag.replace("-", "_") for flag in flags} - others <= set(tn.Options.__annotations__)


@pytest.mark.parametrize(
    ("arguments", "options", "raised", "words"),
    [
        ((COUNT, ""), {}, tn.InputError, "empty"),
        ((COUNT, b"bytes"), {}, TypeError, "must be a str"),
        ((COUNT, "a\ud800"), {}, tn.InputError, "UTF-8"),
        ((COUNT, "x"), {"repiar": 1}, TypeError, "did you mean 'repair'"),
        ((COUNT, "x"), {"temperature": 1}, TypeError, "params="),
        ((COUNT, "x"), {"repair": 9}, tn.UsageError, "repair"),
        ((COUNT, "x"), {"model": "openai/a\0b"}, tn.UsageError, "NUL"),
        ((COUNT, "x"), {"model": "opnai/x"}, tn.ConfigError, "opnai"),
        ((COUNT, "x"), {"attachments": ["absent.png"]}, tn.InputError, "absent.png"),
        ((COUNT, "x"), {"rules": ["n > 1"]}, TypeError, "function"),
        ((COUNT, "x"), {"qualified_only": True}, tn.UnqualifiedError, "qualif"),
        (({"type": "objet"}, "x"), {}, tn.ContractError, "objet"),
        (("absent.yaml", "x"), {}, tn.InputError, "absent.yaml"),
        ((Point(1), "x"), {}, TypeError, "not Point"),
    ],
)
def test_a_mistake_is_named_before_any_call(py, provider, arguments, options, raised, words):
    with pytest.raises(raised, match=words):
        py.run(*arguments, **options)
    assert not provider.requests


def test_a_dict_may_change_between_calls(py, provider):
    provider.reply({"n": 3})
    schema = json.loads(json.dumps(COUNT))
    assert py.run(schema, "Count.").ok
    schema["properties"]["n"]["maximum"] = 2
    assert py.run(schema, "Count.", check=False).status == "invalid"


def test_a_contract_pickles_with_its_files_type_and_rules(py, tenon):
    files = tenon.write("c.yaml", "schema: s.json"), tenon.write("s.json", COUNT)
    pickled = pickle.dumps(tn.Contract.load(files[0], rules=[even]))
    for file in files:
        file.unlink()
    contract = pickle.loads(pickled)
    verdicts = [bool(tn.validate(contract, value)) for value in ({"n": 2}, {"n": 3}, {})]
    assert verdicts == [True, False, False]
    rule = {"name": "few", "check": "output.count < 5"}
    typed = pickle.loads(pickle.dumps(tn.Contract(Order, rules=[rule])))
    assert tn.validate(typed, ORDER)
    assert "price list" in tn.validate(typed, ORDER | {"sku": "Z9"}).errors[0].message
    assert "few" in tn.validate(typed, ORDER | {"count": 5}).errors[0].message


def test_lint_compile_and_validate_agree_with_the_commands(py, tenon):
    loose = tenon.write("loose.json", {"properties": {"a": {"not": {"const": 1}}}})
    findings = tenon("lint", loose, "--json").json()["findings"]
    assert findings and [finding._asdict() for finding in tn.lint(loose)] == findings
    model = "anthropic/claude-haiku-5-5"
    printed = tenon("compile", TRIAGE, "--model", model, "--text", "Hi", "--json").stdout
    assert tn.compile(TRIAGE, "Hi", model=model) == json.loads(printed)
    (error,) = tenon("validate", TRIAGE, "--json", stdin=URGENT).json()["errors"]
    assert tn.validate(TRIAGE, URGENT).errors == [(error["code"], error["path"], error["message"])]
    assert tn.validate(COUNT, b'{"n": 1,').errors[0].code == "malformed_json"
    assert tn.validate(Point, b'\xef\xbb\xbf{"x": 1}')
