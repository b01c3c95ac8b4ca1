"""Usage: screenshots.py FOLDER [NAME...]

Saves pictures of the console's screens, light and dark, at a phone's and a desktop's width. The
data is a made-up week, which goes through a real gateway from a scripted provider on loopback.
"""

import itertools
import random
import socket
import sys
import tempfile
from contextlib import ExitStack, closing
from pathlib import Path

import yaml

from support import ROOT, Answer, Provider, Tenon, dumps
from support.browser import DESKTOP, PHONE, Console, launch, settle, sign_in
from support.gateway import Gateway, add_key
from support.stores import SqliteStore
from support.team import model

REQUESTS = 900
WEEK_MS = 7 * 24 * 3600 * 1000
PRICES = {"cloud/small": 0.4, "cloud/large": 3, "local/8b": 0.05, "local/1b": 0.01, "cloud/next": 1}
TICKETS = {
    "billed twice": ("The customer was billed twice in March.", "billing", "high", True),
    "returned 503": ("The API has been down for an hour.", "technical", "urgent", True),
    "key leaked": ("A leaked key is being used to take data.", "security", "urgent", True),
    "email address": ("The customer wants to change their email.", "account", "low", False),
}
INVOICE = """Harbour Office Supply
14 Quay Street, Portland

Invoice HOS-{number}
Date: 2026-03-14
Bill to: Accounts payable

Printer paper, 4 boxes at 21.30    85.20
Toner cartridge                    64.10
Shipping                            7.45
Sales tax                          12.54

Total due (USD)                   169.29

Payment is due within 30 days."""


def invoice(vendor, number, day, currency, total, lines):
    head = {"vendor": vendor, "invoice_number": number, "issued_on": day, "currency": currency}
    return head | {"lines": [{"description": d, "amount": a} for d, a in lines], "total": total}


class Models:
    """Answers as each model would. `ailing` makes cloud/small worse."""

    def __init__(self):
        self.random = random.Random(1)
        self.ailing = False

    def answer(self, name, text):
        if "Pine Hosting" in text:
            return invoice("Pine Hosting", "17", "2026-01-05", "EUR", 12.5, [("Web hosting", 12.5)])
        if "Kiln Print" in text:
            lines = [("Posters", 80), ("Loyalty discount", -8)]
            return invoice("Kiln Print", "KP-204", "2026-02-03", "USD", 72, lines)
        if "HOS-" in text:
            number = int(text.partition("HOS-")[2][:4])
            lines = [("Printer paper", 85.2), ("Toner cartridge", 64.1), ("Shipping", 7.45)]
            lines += [("Sales tax", 12.54)] * (number % 7 != 0)
            currency = "US$" if number % 14 == 0 else "USD"
            return invoice(
                "Harbour Office Supply", f"HOS-{number}", "2026-03-14", currency, 169.29, lines
            )
        labels = next((TICKETS[key] for key in TICKETS if key in text), TICKETS["billed twice"])
        answer = dict(
            zip(("summary", "category", "priority", "requires_human_review"), labels, strict=True)
        )
        slips = 0.6 if name == "1b" else 0.85 if name == "small" and self.ailing else 0.02
        return answer | {"category": "refunds"} if self.random.random() < slips else answer

    def __call__(self, request):
        def reply(_):
            answer = self.answer(request.body["model"], dumps(request.body["messages"]))
            return Answer(answer, input_tokens=620, output_tokens=70)

        return model(ordinary=reply, pressure=reply, stream=reply, tool=reply)(request)


def write_contracts(tenon, url):
    hosts = {name: {"base_url": url, "key_optional": True} for name in ("cloud", "local")}
    prices = {name: {"price": {"input": usd, "output": 4 * usd}} for name, usd in PRICES.items()}
    tenon.write(tenon.config, {"providers": hosts, "models": prices})
    triage, bill = (
        yaml.safe_load((ROOT / "examples" / f"{name}.yaml").read_text())
        for name in ("triage", "invoice")
    )
    for name in ("vendor", "invoice_number", "total"):
        bill["schema"]["properties"][name]["x-tenon-evidence"] = True
    bill["schema"]["properties"]["currency"] = {
        "type": "string",
        "enum": ["USD", "EUR", "GBP", "CAD", "CHF", "JPY"],
    }
    policy = {"on_failure": "review", "review_cost_usd": 0.5}
    triage |= {"models": ["cloud/small", "cloud/large", "local/1b"], "policy": policy}
    bill |= {"models": ["cloud/large", "local/8b"], "policy": policy}
    tenon.write("contracts/triage.json", triage)
    tenon.write("contracts/invoice.json", bill | {"instructions": "Extract one invoice."})
    tenon("test", "contracts", expect=1)
    tenon.write("contracts/invoice.json", bill)
    tenon("test", "contracts/invoice.json", "--model", "cloud/large", expect=0)
    tenon.write("contracts/triage.json", triage | {"models": [*triage["models"], "cloud/next"]})
    return [case["input"] for case in triage["tests"]]


def send_a_week(tenon, models, tickets, key):
    with closing(Gateway(tenon)) as gateway:
        for number in range(REQUESTS):
            models.ailing = number > REQUESTS * 0.85
            if number % 5 == 0:
                gateway.run("invoice", key, input=INVOICE.format(number=2000 + number // 5))
            else:
                gateway.run("support_triage", key, input=tickets[number % len(tickets)])
    store = SqliteStore(tenon.store)
    age = f"((SELECT max(seq) FROM log) - seq) * {WEEK_MS // REQUESTS}"
    store.sql(
        f"UPDATE log SET time = time - {age}, latency_ms = 500 + seq * 7919 % 900 WHERE origin = 'serve'"
    )
    store.sql("UPDATE queue SET time = (SELECT time FROM log WHERE review_id = queue.id)")


def places(gateway, key):
    cases = gateway("/v1/queue?workflow=invoice", key=key).json()["data"]
    case = next(each for each in cases if each["failure_type"] != "semantic_rule_failed")
    return {
        "review": "#/review",
        "case": f"#/review/{case['id']}",
        "traffic": "#/traffic",
        "requests": "#/traffic/requests",
        "models": "#/models?open=support_triage@1+cloud/large",
    }


def main(folder, *names):
    with ExitStack() as stack:
        closed = stack.enter_context(socket.socket())
        closed.bind(("127.0.0.1", 0))
        closed_url = f"http://127.0.0.1:{closed.getsockname()[1]}"
        home = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        tenon = stack.enter_context(closing(Tenon(home, closed_url)))
        models = Models()
        tickets = write_contracts(tenon, stack.enter_context(closing(Provider(models))).url)
        send_a_week(tenon, models, tickets, add_key(tenon, "finance", "--contract", "*"))
        key = add_key(tenon, "finance", "--reviewer")
        gateway = stack.enter_context(closing(Gateway(tenon)))
        console = stack.enter_context(closing(Console(stack.enter_context(launch(closed_url)))))

        def save(page, name):
            sizes = {"desktop": DESKTOP, "phone": PHONE}
            for size, scheme in itertools.product(sizes, ("light", "dark")):
                page.set_viewport_size(sizes[size])
                page.emulate_media(color_scheme=scheme)
                # A case's buttons stick to the window, and would cut through a taller picture.
                path = Path(folder) / f"{name}-{size}-{scheme}.png"
                page.screenshot(path=path, full_page=name != "case")

        page = console.blank()
        page.goto(gateway.url)
        page.wait_for_selector("#sign-in")
        if not names or "sign-in" in names:
            save(page, "sign-in")
        sign_in(page, key)
        settle(page)
        for name, place in places(gateway, key).items():
            if not names or name in names:
                page.goto(f"{gateway.url}/ui{place}")
                page.reload()
                settle(page)
                save(page, name)


if __name__ == "__main__":
    if len(sys.argv) < 2:
        sys.exit(__doc__)
    main(*sys.argv[1:])
