"""The Review screen in a browser: the queue, and deciding cases."""

import base64
import math
import re

import pytest
import yaml
from playwright.sync_api import expect

from support import ROOT, Answer, Call
from support.asker import closed
from support.browser import PHONE, sign_in
from support.cases import approve, decided, field, open_case, queue_case, resolution
from support.documents import pdf
from support.gateway import PARIS, SCHEMA, WRONG, add_key, contract

TEXT = {"type": "string"}
PIXEL = "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mNk+M9QDwADhgGAWjR9awAAAABJRU5ErkJggg=="
MARKUP = "<img src=x onerror=alert(1)><b>x</b>"


@pytest.fixture
def gateway(serve):
    return serve("--on-failure", "review", "--repair", "0", contracts=[contract()])


def test_tenon_ui_opens_on_the_cases_if_any_wait(gateway, serve, provider, console):
    ui = serve(command="ui")
    expect(console(ui, "")).to_have_title("Traffic · tenon")
    provider.reply(WRONG)
    gateway.run()
    expect(console(ui, "")).to_have_title("Review · tenon")


def test_the_queue_is_filtered_paged_and_worked_through(store, gateway, provider, console):
    page = console(gateway, "#/review")
    expect(page.get_by_text("Nothing to review yet")).to_be_visible()
    cases = []
    for number in range(28):
        provider.reply({"city": "Paris"} if number % 9 == 1 else WRONG)
        cases.append(gateway.run(input=f"Trip {number} {MARKUP}").json()["review_id"])
    # As in a case from the first release, which has only each reply's text.
    unread = "replace(details, 'invalid_output', 'unknown')"
    store.sql(f"UPDATE queue SET details = {unread} WHERE id = '{cases[10]}'")
    page.reload()
    expect(page.get_by_role("link", name="Open 28")).to_be_visible()
    page.get_by_role("button", name="Next").click()
    expect(page.locator("tbody a")).to_have_text([f"Trip {n} {MARKUP}" for n in (25, 26, 27)])
    page.get_by_label("Reason").select_option(label="A field is missing (3)")
    expect(page.get_by_text("1–3 of 3")).to_be_visible()
    page.reload()

    page.get_by_role("link", name="Start reviewing").click()
    expect(field(page, "Size")).to_contain_text("Size must be filled in.")
    page.keyboard.press("Control+Enter")
    expect(page.get_by_label("Size")).to_be_focused()
    page.keyboard.type("l")
    page.keyboard.press("Control+Enter")
    expect(page.get_by_text(f"Trip 10 {MARKUP}")).to_be_visible()
    page.get_by_role("button", name="Skip").click()
    expect(page.get_by_text(f"Trip 19 {MARKUP}")).to_be_visible()
    page.get_by_role("button", name="Reject…").click()
    page.keyboard.press("Control+Enter")  # which does nothing without a reason
    page.keyboard.type("Spam")
    page.keyboard.press("Control+Enter")
    expect(page.get_by_text(f"Trip 10 {MARKUP}")).to_be_visible()
    page.get_by_label("Size").select_option("small")
    approve(page)
    expect(page.get_by_text("No cases match these filters")).to_be_visible()
    expect(page.locator("nav .count").first).to_have_text("25")

    assert store.sql(
        "SELECT id, state, note, resolution FROM queue WHERE decided > 0 ORDER BY seq"
    ) == [
        (cases[1], "resolved", None, '{"city":"Paris","size":"large"}'),
        (cases[10], "resolved", None, '{"city":"Paris","size":"small"}'),
        (cases[19], "rejected", "Spam", None),
    ]
    page.get_by_role("link", name="Rejected 1").click()
    page.get_by_role("link", name="Trip 19").click()
    expect(page.get_by_text("Note: Spam")).to_be_visible()


def test_an_edit_survives_and_the_later_reviewer_is_told_who_decided(
    store, serve, tenon, provider, console
):
    ana, bo, again = (
        add_key(tenon, "acme", "--reviewer", "--contract", "*", "--name", name)
        for name in ("Ana", "Bo", "Bo again")
    )
    case = queue_case(tenon, provider, SCHEMA, WRONG, "--tenant", "acme")
    following, last = (queue_case(tenon, provider, SCHEMA, WRONG, "--tenant", "acme") for _ in "12")
    gateway = serve(contracts=[contract()])
    first, second = (console(gateway, f"#/review/{case}", key=key) for key in (ana, bo))
    second.get_by_label("City").fill("Lyon")
    second.get_by_label("Size").select_option("small")
    second.get_by_label("Note on your decision").fill("By train")

    second.route("**/resolve", lambda route: route.abort(), times=1)
    approve(second)
    expect(second.get_by_role("alert")).to_contain_text("Not saved")
    second.reload()
    expect(second.get_by_label("City")).to_have_value("Lyon")
    expect(second.get_by_text("Passes the checks")).to_be_visible()

    first.get_by_label("Size").select_option("large")
    approve(first)
    expect(first.get_by_text(f"Case {following}")).to_be_visible()
    second.context.clear_cookies()
    approve(second)
    sign_in(second, again)
    expect(second.get_by_role("alert")).to_contain_text("Ana (key ")
    mine, stored = (second.get_by_role("region", name=n) for n in ("Your edit", "Stored answer"))
    expect(mine.get_by_label("City")).to_have_value("Lyon")
    expect(mine).to_contain_text("By train")
    expect(stored.get_by_label("City")).to_have_value("Paris")
    assert decided(gateway, case, ana)["resolution"] == PARIS
    second.get_by_role("button", name="Next case").click()
    expect(second.get_by_text(f"Case {last}")).to_be_visible()


def test_a_save_whose_reply_was_lost_is_not_called_a_conflict(gateway, provider, console):
    provider.reply(WRONG)
    page = console(gateway, f"#/review/{gateway.run().json()['review_id']}")
    page.get_by_label("Size").select_option("large")
    page.route("**/resolve", lambda route: (route.fetch(), route.abort()), times=1)
    approve(page)
    expect(page.get_by_role("alert")).to_contain_text("Not saved")
    approve(page)
    expect(page.get_by_text("approved this case")).to_be_visible()
    expect(page.get_by_text("your edit was not saved")).to_have_count(0)


def test_audits_are_confirmed_or_corrected(store, serve, provider, console):
    gateway = serve(contracts=[contract(policy={"audit_share": 1})])
    provider.reply(PARIS)
    cases = [gateway.run(input=f"Trip {n}").json()["review_id"] for n in range(2)]
    page = console(gateway, f"#/review/{cases[0]}")
    page.keyboard.down("Control")
    page.keyboard.down("Enter")
    expect(page.get_by_text("Trip 1")).to_be_visible()
    page.keyboard.down("Enter")  # held down, so it repeats
    page.keyboard.up("Enter")
    page.keyboard.up("Control")
    page.get_by_label("City").fill("Lyon")
    page.get_by_role("button", name="Save correction").click()
    assert [decided(gateway, case)["confirmed"] for case in cases] == [True, False]


def test_evidence_doubt_and_rules_stand_at_their_fields(gateway, tenon, provider, console):
    marked = {"x-tenon-evidence": True}
    schema = closed(name=TEXT | marked, surname=TEXT | marked, total={"type": "number"} | marked)
    rule = {"name": "cap", "check": "output.total <= 100", "message": "Over the limit (of 100)"}
    tokens = ['{"name":"', "Zoë 𠮷田", '","surname":"', "𠮷田", '","total":', "90", "}"]
    chances = [(token, math.log(0.55) if token == "90" else 0) for token in tokens]
    case = queue_case(
        tenon,
        provider,
        schema,
        Answer("".join(tokens), logprobs=chances),
        *("--confidence", "logprobs", "--min-confidence", "0.9"),
        text="😀👩‍👩‍👧 Zoë 𠮷田 paid 90, not 1,250.",
        rules=[rule],
    )
    page = console(gateway, f"#/review/{case}")
    expect(page.locator("mark")).to_have_text(["Zoë ", "𠮷田", "90"])
    expect(page.locator(".doubtful.field")).to_contain_text(["only 55% sure"])
    page.get_by_label("Surname").focus()
    expect(page.locator("mark.current")).to_have_text(["𠮷田"])
    page.locator("mark").last.click()
    expect(page.get_by_label("Total")).to_be_focused()

    page.get_by_label("Total").fill("1250")
    expect(page.locator("mark").last).to_have_text("1,250")
    expect(page.get_by_label("Total")).to_have_accessible_description("Over the limit (of 100).")
    expect(page.get_by_label("Total")).to_have_attribute("aria-invalid", "true")
    page.get_by_label("Total").fill("12")
    expect(field(page, "Total")).to_contain_text("not found in the input")
    approve(page)
    assert resolution(gateway, case) == '{"name":"Zoë 𠮷田","surname":"𠮷田","total":12}'


def test_a_rule_about_an_item_stands_at_that_items_field(gateway, tenon, provider, console):
    schema = closed(lines={"type": "array", "items": closed(name=TEXT, count={"type": "integer"})})
    rule = {"name": "some", "check": "output.lines.all(l, l.count > 0)", "message": "Order some."}
    lines = [{"name": "a", "count": 1}, {"name": "b", "count": 0}]
    case = queue_case(tenon, provider, schema, {"lines": lines}, rules=[rule])
    page = console(gateway, f"#/review/{case}")
    expect(page.locator(".form .error")).to_have_text(["Order some."])
    expect(page.get_by_label("Count").last).to_have_accessible_description("Order some.")


def test_errors_are_in_plain_words(gateway, tenon, provider, console):
    words = {
        "^[A-Z]{3}$": "This must be 3 capital letters.",
        r"^INV-\d{4,6}\.[a-z]+$": "“INV-”, then 4 to 6 digits, then “.”, then 1 or more small letters.",
        r"^ab?\d$": r"It must match the pattern ^ab?\d$.",
    }
    coded = {f"code{n}": TEXT | {"pattern": pattern} for n, pattern in enumerate(words)}
    schema = closed(customer=TEXT | {"title": "Buyer"}, **coded)
    page = console(
        gateway, f"#/review/{queue_case(tenon, provider, schema, dict.fromkeys(coded, '?'))}"
    )
    expect(page.locator(".form .error")).to_contain_text(
        ["Buyer must be filled in.", *words.values()]
    )

    invoice = yaml.safe_load((ROOT / "examples" / "invoice.yaml").read_text())
    rules = [*invoice["rules"], {"name": "known_vendor", "check": "size(output.vendor) > 1"}]
    lines = [{"description": "Paper", "amount": 85.2}, {"description": "Toner", "amount": 64.1}]
    head = {"vendor": "H", "invoice_number": "1", "issued_on": "2026-03-14", "currency": "USD"}
    case = queue_case(
        tenon, provider, invoice["schema"], head | {"lines": lines, "total": 150}, rules=rules
    )
    open_case(page, case)
    expect(field(page, "Total")).to_contain_text("add up to the total. The sum is 149.3 now.")
    expect(field(page, "Vendor")).to_contain_text("the rule “Known vendor”: size(vendor) > 1")
    page.get_by_label("Vendor").fill("Harbour")
    page.keyboard.press("Enter")
    expect(page.locator(".decision .first")).to_have_attribute("data-text", re.compile("^Total: "))
    page.get_by_label("Total", exact=True).fill("149.3")
    approve(page)
    assert decided(gateway, case)["resolution"]["vendor"] == "Harbour"


def test_an_unsaved_edit_is_marked_and_not_lost_without_a_question(serve, tenon, provider, console):
    key = add_key(tenon, "acme", "--reviewer")
    case = queue_case(tenon, provider, SCHEMA, WRONG, "--tenant", "acme")
    page = console(serve(), f"#/review/{case}", key=key, viewport=PHONE)
    page.get_by_label("Size").select_option("small")
    page.get_by_role("button", name="Skip").click()
    expect(page.locator("tbody tr")).to_contain_text("Unsaved edit")
    asked = []
    page.on("dialog", lambda dialog: (asked.append(dialog.type), dialog.dismiss()))
    page.get_by_role("button", name="Sign out").click()
    with page.expect_event("dialog"):
        page.evaluate("setTimeout(() => location.reload())")
    assert asked == ["confirm", "beforeunload"]
    page.get_by_role("link", name="To Paris.").click()
    approve(page)
    expect(page.get_by_text("All done")).to_be_visible()
    page.reload()
    assert len(asked) == 2


def test_attachments_are_shown_and_a_pdfs_text_has_the_evidence(serve, tenon, provider, console):
    tenon.write(tenon.config, {"gateway": {"convert": True}})
    schema = closed(city=TEXT | {"maxLength": 20, "x-tenon-evidence": True})
    gateway = serve(
        contracts=[contract(policy={"on_failure": "review", "repair": 0}, schema=schema)]
    )
    provider.reply({"city": "Lyon"})
    files = [
        {"name": MARKUP, "data": PIXEL},
        {"name": "a.pdf", "data": base64.b64encode(pdf("From home", "to Paris.")).decode()},
    ]
    case = gateway.run(attachments=files, context={"limit": 10**30 + 1}).json()["review_id"]
    page = console(gateway, f"#/review/{case}")
    expect(page.get_by_alt_text(MARKUP)).to_have_js_property("naturalWidth", 1)
    expect(page.get_by_text(str(10**30 + 1))).to_be_visible()
    source = page.locator("iframe[title='a.pdf']").get_attribute("src")
    assert gateway(f"/{source}").headers["Content-Type"] == "application/pdf"
    page.get_by_label("City").fill("Paris")
    expect(page.locator("mark")).to_have_text(["Paris"])
    expect(page.locator(".doubtful")).to_have_count(0)


def test_tool_calls_are_corrected_or_replaced_by_words(gateway, tenon, provider, console):
    amount = {"$defs": {"n": {"type": "integer", "maximum": 50}}}
    tools = [
        {"name": "find_order", "parameters": closed(order_id=TEXT)},
        {"name": "refund", "parameters": closed(amount={"$ref": "#/$defs/n"}) | amount},
    ]
    reply = Answer(calls=[Call("find_order", {"order_id": "A-1"}), Call("refund", {"amount": 70})])
    calls, words = (queue_case(tenon, provider, None, reply, tools=tools) for _ in range(2))
    final = queue_case(tenon, provider, SCHEMA, reply, tools=tools)
    page = console(gateway, f"#/review/{calls}")
    expect(field(page, "Amount")).to_contain_text("at most 50")
    page.get_by_label("Amount").fill("50")
    approve(page)
    assert decided(gateway, calls)["resolution"] == [
        {"name": "find_order", "arguments": {"order_id": "A-1"}},
        {"name": "refund", "arguments": {"amount": 50}},
    ]
    open_case(page, words)
    page.get_by_label("Answer: kind").select_option(label="Reply in words")
    page.get_by_role("textbox", name="Answer").fill("We cannot.")
    approve(page)
    assert decided(gateway, words)["resolution"] == "We cannot."
    open_case(page, final)
    expect(page.get_by_text("Give the final answer")).to_be_visible()
    expect(page.locator(".form .wrong .name")).to_have_text(["City", "Size"])
