"""`nearest_examples`: which labelled rows are sent with an input, and where."""

import json
import pickle
import random
import re
import signal
import sqlite3
from concurrent.futures import ThreadPoolExecutor

import pytest

from support import Answer
from support.gateway import MODEL, eventually
from tenon import Contract

SCHEMA = {
    "type": "object",
    "required": ["topic"],
    "additionalProperties": False,
    "properties": {"topic": {"type": "string", "enum": ["card", "refund", "rate"]}},
}
ROWS = {
    "My card has not arrived": "card",
    "Where is the new card": "card",
    "I want to be refunded": "refund",
    "Refunds for a cancelled order": "refund",
    "What exchange rate applies": "rate",
    "我的银行卡还没有到": "card",
    "请给我退款": "refund",
    "Café: señor asked about the euro": "rate",
}
CARD = Answer({"topic": "card"})


def lines(rows):
    return "".join(
        json.dumps({"id": at, "input": text, "expected": {"topic": topic}}) + "\n"
        for at, (text, topic) in enumerate(rows.items())
    )


def document(count=2, **more):
    setting = {"from": "labels.jsonl", "count": count}
    return {"name": "topic", "schema": SCHEMA, "nearest_examples": setting, **more}


def write(tenon, rows=ROWS, **more):
    tenon.write("labels.jsonl", rows if isinstance(rows, str) else lines(rows))
    return tenon.write("topic.json", document(**more))


def target(provider, model="openai/gpt-6-luna"):
    return ["--model", model, "--base-url", provider.url]


def asked(request):
    """What the user's turns say, in order."""
    body = request.body
    turns = [turn for turn in body.get("messages") or body["input"] if turn.get("role") == "user"]
    contents = [turn["content"] for turn in turns]
    return [each if isinstance(each, str) else each[-1]["text"] for each in contents]


def picked(tenon, provider, contract, text):
    provider.reply(CARD)
    tenon("run", contract, *target(provider), stdin=text, expect=0)
    return asked(provider.requests[-1])[:-1]


@pytest.mark.parametrize(
    ("text", "examples"),
    [
        ("refunding my order", ["My card has not arrived", "Refunds for a cancelled order"]),
        ("CAFE senor", ["Café: señor asked about the euro"]),
        ("怎么申请退款？", ["请给我退款"]),
        (
            'NEAR("exchange*" NOT ^rate) OR {x}: -"',
            ["My card has not arrived", "What exchange rate applies"],
        ),
        ("zebra?!", []),
        ("?!", []),
        ("exchange " + "zebra " * 300_000, ["What exchange rate applies"]),
    ],
    ids=["stems", "accents", "chinese", "query syntax", "no match", "no word", "long"],
)
def test_the_nearest_rows_are_sent_with_the_nearest_last(tenon, provider, text, examples):
    assert picked(tenon, provider, write(tenon), text) == examples


def test_the_order_is_that_of_fts5(tenon, provider):
    chance = random.Random(5)
    words = [
        "card",
        "cards",
        "arrive",
        "arriving",
        "lost",
        "refund",
        "refunded",
        "rate",
        "fee",
        "pin",
        "top",
        "up",
        "the",
        "my",
        "a",
    ]
    words += [f"shop{number}" for number in range(40)]
    texts = {" ".join(chance.choices(words, k=chance.randint(3, 14))) for _ in range(300)}
    rows = dict.fromkeys(sorted(texts), "card")
    contract = write(tenon, rows, count=6)
    database = sqlite3.connect(":memory:")
    database.execute("CREATE VIRTUAL TABLE t USING fts5(text, tokenize=porter)")
    database.executemany("INSERT INTO t VALUES (?)", [[text] for text in rows])
    for text in ["my lost card", "refunds shop7 fee", "arrived the pin shop1 shop30"]:
        query = " OR ".join(re.findall(r"\w+", text))
        best = database.execute(
            "SELECT text FROM t(?) ORDER BY round(rank, 9), rowid DESC LIMIT 6", [query]
        )
        assert picked(tenon, provider, contract, text) == [row[0] for row in best][::-1]
    database.close()


def test_they_follow_the_prefix_that_the_provider_caches(tenon, provider):
    fixed = [{"input": "A fixed one", "output": {"topic": "rate"}}]
    contract = write(tenon, count=1, examples=fixed)
    provider.reply(CARD)
    tenon("run", contract, *target(provider, "anthropic/claude-haiku-5-5"), stdin="new?", expect=0)
    assert asked(provider.requests[0]) == ["A fixed one", "Where is the new card", "new?"]
    messages = provider.requests[0].body["messages"]
    assert [at for at, turn in enumerate(messages) if "cache_control" in json.dumps(turn)] == [1]


def test_a_test_case_never_gets_its_own_row(tenon, provider):
    text = "where is  the NEW card"
    contract = write(tenon, count=1, tests=[{"name": "own", "input": text}])
    assert picked(tenon, provider, contract, text) == ["Where is the new card"]
    provider.requests.clear()
    tenon("test", contract, *target(provider))
    sent = [asked(request) for request in provider.requests if text in request.content.decode()]
    assert sent
    assert all("Where is the new card" not in turns and len(turns) > 1 for turns in sent)


@pytest.mark.parametrize(
    ("row", "message"),
    [
        ('{"input": "x", "expected": {"topic": "loan"}}', "topic"),
        ('{"input": "x", "expected": {}}', "no field"),
        ('{"input": "x"}', "expected"),
        ('{"expected": {"topic": "card"}}', "input"),
        ('{"input": "x", ', "JSON"),
    ],
)
def test_a_bad_row_is_named_with_its_line(tenon, provider, row, message):
    contract = write(tenon, lines(ROWS) + "\n" + row + "\n")
    done = tenon("run", contract, *target(provider), stdin="card")
    assert done.returncode != 0
    assert "labels.jsonl:10:" in done.stderr
    assert message in done.stderr
    assert not provider.requests


def test_the_hash_covers_the_rows_and_the_count_but_not_their_layout(tenon):
    def sha256(*args, **more):
        flags = ["--model", "openai/gpt-6-luna", "--json"]
        shown = tenon("compile", write(tenon, *args, **more), *flags, expect=0).stdout
        return re.search(r'"contract_sha256": ?"(\w+)"', shown)[1]

    first = sha256()
    assert sha256("\ufeff" + lines(ROWS).replace("\n", "\r\n\r\n").replace(": {", ":{")) == first
    assert sha256(count=3) != first
    assert sha256(ROWS | {"请给我退款": "card"}) != first


def test_the_gateway_picks_for_each_of_many_requests_and_reloads_the_rows(serve, provider, tenon):
    provider.reply(CARD)
    tenon.write("contracts/labels.jsonl", lines(ROWS))
    gateway = serve(contracts=[document(count=1, models=[MODEL], policy={"qualified_only": False})])
    texts = [text for text in ROWS for _ in range(4)]

    def run(text):
        reply = gateway.run("topic", input=text).json()
        return reply.get("status", reply)

    with ThreadPoolExecutor(8) as pool:
        assert list(pool.map(run, texts)) == ["ok"] * len(texts)
    assert sorted(asked(each) for each in provider.requests) == sorted([t, t] for t in texts)
    tenon.write("contracts/labels.jsonl", lines({"A zebra card": "card"}))
    gateway.process.send_signal(signal.SIGHUP)
    eventually(lambda: "reloaded" in gateway.log)
    run("zebra")
    assert asked(provider.requests[-1]) == ["A zebra card", "zebra"]


def test_the_rows_may_be_a_table(tenon, provider):
    tenon.write("labels.csv", "\ufeffinput;expected.topic\r\nLost card;card\r\nThe rate;rate\r\n")
    contract = tenon.write("topic.json", document() | {"nearest_examples": {"from": "labels.csv"}})
    assert picked(tenon, provider, contract, "rates") == ["The rate"]


def test_python_takes_rows_in_place_and_pickles_those_of_a_file(py, provider, tenon):
    rows = [json.loads(line) for line in lines(ROWS).splitlines()]
    packed = pickle.dumps(Contract.load(write(tenon)))
    (tenon.home / "labels.jsonl").unlink()
    provider.reply(CARD)
    for contract in (pickle.loads(packed), Contract(SCHEMA, nearest_examples={"from": rows})):
        py.run(contract, "exchange")
        assert asked(provider.requests[-1]) == ["What exchange rate applies", "exchange"]


def test_a_row_with_attachments_is_left_out_with_a_warning(tenon, provider):
    row = {"input": "Zebra", "attachments": ["a.png"], "expected": {"topic": "card"}}
    path = write(tenon, lines(ROWS) + json.dumps(row))
    provider.reply(CARD)
    done = tenon("run", path, *target(provider), "--json", stdin="Zebra", expect=0)
    (warning,) = done.json()["warnings"]
    assert (warning["code"], asked(provider.requests[0])) == ("examples_skipped", ["Zebra"])
    assert "1 of its 9 rows" in warning["message"]
