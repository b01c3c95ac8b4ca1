"""Semantic rules, through `tenon validate`."""

import random
from decimal import Decimal, localcontext

import pytest

from support import ROOT
from support.asker import LIT, codes

TICKET = {"summary": "Down.", "category": "technical", "priority": "urgent"}


def judge(tenon, contract, document, *flags):
    done = tenon("validate", contract, "--json", *flags, stdin=document)
    verdict = done.json()
    assert done.returncode == (0 if verdict["valid"] else 1)
    return verdict


def with_rules(tenon, *rules):
    return tenon.write("c.json", {"schema": {"type": "object"}, "rules": list(rules)})


def test_an_urgent_ticket_needs_review(tenon):
    triage = ROOT / "examples" / "triage.yaml"
    assert judge(tenon, triage, TICKET | {"requires_human_review": True})["valid"]
    [error] = judge(tenon, triage, TICKET | {"requires_human_review": False})["errors"]
    assert error["code"] == "semantic_rule_failed"
    assert error["message"] == (
        "rule urgent_needs_review failed: An urgent ticket must be marked for human review. "
        '(output.priority is "urgent"; output.requires_human_review is false)'
    )
    assert codes(judge(tenon, triage, TICKET)["errors"]) == ["missing_required_field"]


def test_an_invoice_sums_to_the_cent(tenon):
    def errors(total):
        amounts = ["0.1", "0.2", "1e2", "-8.00"]
        invoice = {"vendor": "Kiln", "invoice_number": "1", "issued_on": "2026-02-03"}
        invoice["lines"] = [{"description": "Ink", "amount": Decimal(text)} for text in amounts]
        invoice |= {"currency": "EUR", "total": Decimal(total)}
        return judge(tenon, ROOT / "examples" / "invoice.yaml", invoice)["errors"]

    assert errors("92.30") == []
    assert "is 92.3; output.total is 92.31" in errors("92.31")[0]["message"]
    assert codes(errors("92.300000000000000001")) == ["semantic_rule_failed"]


def test_arithmetic_agrees_with_pythons_decimal(tenon):
    draw = random.Random(1)

    def number():
        bound = 10 ** draw.choice([0, 2, 9, 17, 18, 19, 40])
        return Decimal(f"{draw.randint(-bound, bound)}e{draw.choice([0, 0, -2, 1, -21, 25])}")

    rows = []
    with localcontext(prec=500):
        for index in range(2000):
            a, b, c = number(), number(), number()
            rows.append(
                f'{{"a":{a},"b":{b},"c":{c},"r":{a * b - c + a + index % 2 * Decimal("1e-50")}}}'
            )
    contract = with_rules(
        tenon, {"check": "sum([output.a * output.b - output.c, output.a]) == output.r"}
    )
    done = tenon("validate", contract, "--jsonl", "--json", stdin="\n".join(rows), expect=1)
    assert [line["valid"] for line in done.lines()] == [True, False] * 1000


@pytest.mark.parametrize(
    ("name", "content"),
    [("x.json", '\ufeff{"ids": ["A7", "B9"]}\r\n'), ("x.yaml", "ids:\n- A7\n- B9\n")],
)
def test_a_rule_reads_the_context_and_never_shows_it(tenon, name, content):
    contract = with_rules(tenon, {"check": "output.id in context.ids"})
    context = ["--context", tenon.write(name, content)]
    assert judge(tenon, contract, {"id": "B9"}, *context)["valid"]
    message = judge(tenon, contract, {"id": "C1"}, *context)["errors"][0]["message"]
    assert "C1" in message
    assert "A7" not in message
    assert "context was not given" in judge(tenon, contract, {"id": "B9"})["errors"][0]["message"]


def test_an_advisory_rule_only_warns(tenon):
    contract = with_rules(
        tenon,
        {"check": "output.n > 1", "advisory": True},
        {"check": "output.n > 2", "advisory": True, "repairable": False},
        {"check": "output.n > 0"},
    )
    verdict = judge(tenon, contract, {"n": 1})
    assert (verdict["valid"], len(verdict["warnings"])) == (True, 2)
    [error] = judge(tenon, contract, {"n": 0})["errors"]
    assert error["message"].startswith("rule rule_3 failed")


@pytest.mark.parametrize("advisory", [False, True])
def test_a_limit_is_never_absorbed(tenon, advisory):
    rule = {"check": "output.n + 1 > 0 || true", "advisory": advisory}
    contract = with_rules(tenon, {"check": "false"}, rule)
    assert codes(judge(tenon, contract, '{"n": 1e999999999}')["errors"]) == ["limit_exceeded"]


def test_rules_share_one_budget(tenon):
    tenon.write(tenon.config, "limits: {steps: 1000}")
    rule = {"check": "output.l.all(x, x)"}
    document = {"l": [True] * 400}
    assert judge(tenon, with_rules(tenon, rule), document)["valid"]
    [error] = judge(tenon, with_rules(tenon, rule, rule, rule), document)["errors"]
    assert "limits.steps" in error["message"]


def test_a_repair_shows_neither_the_context_nor_a_sensitive_rule(tenon, ask, provider):
    context = tenon.write("context.json", {"most": 47.125})
    rules = [
        {"check": "output.watts <= context.most", "message": "Too bright."},
        {"check": "false", "message": "Unspoken.", "advisory": True, "repairable": False},
    ]
    result = ask(LIT, LIT | {"watts": 40}, rules=rules, flags=["--context", context])
    assert (result["status"], result["repair_count"]) == ("ok", 1)
    repair = provider.requests[1].content
    assert b"Too bright." in repair
    assert b"47.125" not in repair
    assert b"Unspoken." not in repair
