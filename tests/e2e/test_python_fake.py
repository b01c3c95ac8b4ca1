"""tenon.testing, the use of the cache alone, and the log of attempts."""

import asyncio
import itertools
import logging
import re
from concurrent.futures import ThreadPoolExecutor
from datetime import date
from decimal import Decimal

import pytest
from pydantic import BaseModel, Field, field_validator

import tenon as tn
from support import KEY, ROOT, Raw
from support.gateway import PARIS
from tenon.testing import Call, Outage, RateLimit, Refusal, Timeout, Truncated, fake

COUNT = {"type": "object", "required": ["n"], "properties": {"n": {"type": "integer"}}}


class User(BaseModel):
    name: str
    age: int = Field(ge=0)

    @field_validator("name")
    @classmethod
    def is_capitalised(cls, name):
        assert name.istitle(), "capitalise the name"
        return name


ANN = User(name="Ann", age=30)


@pytest.fixture(autouse=True)
def nothing_real_is_reached(py, provider, request):
    yield
    assert not provider.requests or "provider" in request.function.__code__.co_varnames


class Payment(BaseModel):
    due_on: date = Field(alias="dueOn")
    amount: Decimal
    tags: dict[str, int] = {}


PAYMENT = Payment(dueOn=date(2027, 1, 2), amount=Decimal("0.12345678901234567890"), tags={"é": 1})


@pytest.mark.parametrize(
    "kind, reply, output",
    [
        (User, {"name": "Ann", "age": 30}, ANN),
        (User, ANN, ANN),
        (User, 'Here:\n```json\n{"name": "Ann", "age": "30",}\n```', ANN),
        (list[User], [ANN, ANN], [ANN, ANN]),
        (list[User], [], []),
        (Payment, PAYMENT, PAYMENT),
        (int, 10**30, 10**30),
        (None, "Grüße 😀", "Grüße 😀"),
    ],
)
def test_a_reply_is_a_value_an_instance_or_text(kind, reply, output):
    with fake([reply, reply]) as model:
        assert tn.run(kind, "Go.").output == output
        assert list(tn.stream(kind, "Go."))[-1].output == output
    assert [request.text for request in model.requests] == ["Go.", "Go."]


def test_a_test_sees_each_repair():
    with fake([{"name": "Ann", "age": -1}, {"name": "ann", "age": 30}, ANN]) as model:
        result = tn.run(User, "Ann is 30.", repair=2, instructions="Find the user.")
    assert (result.output, result.repair_count, model.unused) == (ANN, 2, 0)
    first, second, third = model.requests
    assert first.messages[0]["content"].startswith("Find the user.")
    assert "/age" in second.text and "capitalise the name" in third.text
    assert [message["role"] for message in second.messages][1:] == ["user", "assistant", "user"]


@pytest.mark.parametrize("streamed", [False, True])
@pytest.mark.parametrize(
    "reply, status, code, calls",
    [
        (Refusal("No."), "refusal", "refused", 1),
        (Truncated('{"n": 1'), "truncated", "token_limit", 1),
        (RateLimit(), "provider_error", "rate_limited", 7),
        (Outage, "provider_error", "overloaded", 7),
        (Timeout(), "provider_error", "timeout", 1),
    ],
)
def test_a_failure_ends_as_a_real_one_does(reply, status, code, calls, streamed):
    options = {"retries": 6, "max_calls": 7}
    with fake(lambda _: reply) as model:
        *_, result = (
            tn.stream(COUNT, "Go.", **options)
            if streamed
            else [tn.run(COUNT, "Go.", check=False, **options)]
        )
    assert (result.status, result.errors[0].code, len(model.requests)) == (status, code, calls)


def test_waits_pass_only_on_the_requests_clock():
    with fake(lambda _: RateLimit()):
        (result,) = tn.batch(COUNT, ["Go."], timeout_seconds=1000)
    assert result.status == "provider_error" and result.latency_ms > 900_000


@pytest.mark.parametrize(
    "options",
    [
        {},
        {"model": "anthropic/claude-haiku-5-5", "mode": "tool"},
        {"model": "bedrock/any", "qualified_only": True, "cache_seconds": 60},
        {"model": "ollama/llama", "params": {"num_ctx": 4096, "temperature": 0}},
        {"model": "an-alias", "on_failure": "review", "audit_share": 1},
        {"model": "own-provider/x", "api_key": "sk-" + "k" * 30},
    ],
)
def test_nothing_real_is_used_whatever_is_named(py, tenon, monkeypatch, options):
    monkeypatch.setenv("TENON_CONFIG", "/missing/tenon.yaml")
    monkeypatch.setenv("TENON_LOG", str(tenon.home / "log.jsonl"))
    before = set(tenon.home.rglob("*"))
    with fake([{"n": 1}, {"n": 2}]):
        assert tn.run(COUNT, "Go.", **options).output == {"n": 1}
        assert tn.Client("/missing/other.yaml").run(COUNT, "Go.", **options).output == {"n": 2}
    assert set(tenon.home.rglob("*")) == before


def test_a_client_in_use_is_replaced_only_within_the_block(py, provider):
    provider.reply({"n": 0})
    assert py.run(COUNT, "Go.").output == {"n": 0}
    earlier = [py.stream(COUNT, "Go."), py.batch(COUNT, ["Go."])]
    with fake([{"n": 1}] * 4):
        assert py.run(COUNT, "Go.").output == {"n": 1}
        with fake([{"n": 2}]):
            assert py.run(COUNT, "Go.").output == {"n": 2}
        assert [list(events)[-1].output for events in earlier] == [{"n": 1}] * 2
        later = [py.stream(COUNT, "Go."), py.batch(COUNT, ["Go."])]
    for events in later:
        with pytest.raises(tn.UsageError, match="block has ended"):
            list(events)
    assert py.run(COUNT, "Go.").output == {"n": 0}
    assert len(provider.requests) == 2


def test_fallback_and_aliases(tenon):
    config = tenon.write("fake.yaml", "aliases: {fast: [openai/a, anthropic/b]}")
    with fake([Timeout(), {"n": 1}], config=config) as model:
        result = tn.run(COUNT, "Go.", model="fast")
    assert [request.model for request in model.requests] == ["a", "b"]
    assert (result.provider, result.model) == ("anthropic", "b")


def test_votes_take_replies():
    with fake([{"n": 1}, {"n": 2}, {"n": 2}]):
        result = tn.run(COUNT, "Go.", confidence="auto")
    assert result.output == {"n": 2} and result.confidence["method"] == "votes"


def test_tool_calls_are_checked_and_typed():
    def weather(city: str, days: int = 1): ...

    replies = [
        Call(weather, {"days": 2}),
        [Call("weather", {"city": "Oslo"}), Call(User, ANN)],
        ANN,
    ]
    with fake(replies) as model:
        messages = [{"role": "user", "content": "Go."}]
        result = tn.run(User, messages=messages, tools=[weather, User])
        calls = result.tool_calls
        assert [call.arguments for call in calls] == [{"city": "Oslo", "days": 1}, ANN]
        messages += [result.message, *(call.reply("sunny") for call in calls)]
        *_, last = tn.stream(User, messages=messages, tools=[weather, User])
    assert last.output == ANN and model.requests[0].tools == ["weather", "User"]
    assert "city" in model.requests[1].text and model.requests[2].text == "sunny"


def test_a_batch_takes_its_replies_row_by_row():
    replies = [reply for n in range(20) for reply in (RateLimit(), {"n": "no"}, {"n": n})]

    async def on_loop():
        return [result async for result in tn.abatch(COUNT, ["Go."] * 20)]

    with fake(replies * 2):
        for results in (list(tn.batch(COUNT, ["Go."] * 20)), asyncio.run(on_loop())):
            assert [result.output["n"] for result in results] == list(range(20))


def test_a_block_may_end_in_the_middle_of_a_batch():
    with fake(lambda _: {"n": 1}):
        results = tn.batch(COUNT, ["Go."] * 5000)
        assert next(results).ok
    with pytest.raises(tn.Error):
        list(results)


def test_threads_and_tasks_share_the_fake():
    async def on_loop():
        return await asyncio.gather(*(tn.arun(COUNT, str(n)) for n in range(20)))

    with fake(lambda request: {"n": int(request.text)}), ThreadPoolExecutor(4) as pool:
        for results in (
            pool.map(lambda n: tn.run(COUNT, str(n)), range(20)),
            asyncio.run(on_loop()),
        ):
            assert [result.output["n"] for result in results] == list(range(20))


def test_mistakes_are_named():
    with fake([{"n": "one"}]), pytest.raises(tn.UsageError, match="no reply left for call 2.*/n"):
        tn.run(COUNT, "Go.", check=False)
    with fake([{"n": 1}]), pytest.raises(tn.UsageError, match="no reply left for call 2"):
        list(tn.batch(COUNT, ["a", "b"]))
    with fake([lambda _: 1 / 0]), pytest.raises(tn.UsageError, match="ZeroDivisionError"):
        tn.run(COUNT, "Go.")
    for replies in ({"n": 1}, ANN, "text", [TimeoutError()], [User]):
        with pytest.raises(TypeError, match="a list, even of one|a reply is"), fake(replies):
            pass


def test_the_guides_tests_pass_with_the_plugin(py, tenon):
    (plugin,) = re.findall(r'pytest11\]\ntenon = "(.*)"', (ROOT / "pyproject.toml").read_text())
    guide = (ROOT / "docs/guides/python-tests.md").read_text()
    source = "\n".join(re.findall(r"```python\n(.*?)```", guide, re.DOTALL))
    test = tenon.write("test_mine.py", source)
    env = {"ANTHROPIC_API_KEY": "", "TENON_MODEL": "", "PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1"}
    done = tenon.wait(py.start("-m", "pytest", "-p", plugin, test, **env), timeout=120)
    assert "3 passed" in done.stdout


@pytest.mark.parametrize("model", ["openai/gpt-4.1", "anthropic/claude-haiku-5-5"])
def test_the_cache_alone_replays_without_a_key(py, provider, monkeypatch, model):
    provider.reply({"n": 1})
    options = {"model": model, "cache_seconds": 60}
    py.run(COUNT, "Go.", **options)
    for _ in range(2):
        py.client.close()
        assert py.run(COUNT, "Go.", cache="only", **options).cached
        with pytest.raises(tn.NotCachedError, match="no fresh, valid answer"):
            py.run(COUNT, "Other.", cache="only", **options)
        monkeypatch.delenv(f"{model.split('/')[0].upper()}_API_KEY", raising=False)
    with pytest.raises(tn.NotCachedError, match="no fresh, valid answer"):
        py.run(COUNT, "Go.", cache="only", rules=[lambda _: False], **options)
    with pytest.raises(tn.NotCachedError, match="cache_seconds is not set"):
        py.run(COUNT, "Go.", cache="only", model=model)
    assert len(provider.requests) == 1


def test_the_commands_can_use_the_cache_alone(tenon, provider):
    provider.reply({"n": 1})
    flags = [tenon.write("n.json", COUNT), "--model", "openai/gpt-4.1", "--base-url", provider.url]
    flags += ["--cache-seconds", "60"]
    tenon("run", *flags, stdin="Go.", expect=0)
    assert tenon("run", *flags, "--cache", "only", stdin="Go.", expect=0).json() == {"n": 1}
    assert "forbids a call" in tenon("run", *flags, "--cache", "only", stdin="No.", expect=2).stderr
    rows = tenon.write("rows.jsonl", '{"input": "No."}\n')
    stopped = tenon("batch", *flags, rows, "-o", "out.jsonl", "--cache", "only", expect=2)
    assert "forbids a call" in stopped.stderr
    labels = tenon.write("labels.jsonl", '{"input": "No.", "expected": {"n": 1}}\n')
    for command in (["eval", *flags, labels], ["test", *flags]):
        assert "forbids a call" in tenon(*command, "--cache", "only", expect=2).stderr
    assert len(provider.requests) == 1


def test_so_can_a_review(review, provider):
    review.stage_sample()
    assert "forbids a call" in review("--cache", "only", expect=2).stderr
    review()
    assert review("--cache", "only", "--json").json()["meta"]["cached"]
    assert len(provider.requests) == 1


def test_so_can_the_gateway(serve, provider):
    provider.reply(PARIS)
    first = serve("--cache-seconds", "60")
    first.chat()
    first.close()
    gateway = serve("--cache-seconds", "60", "--cache", "only")
    assert gateway.chat().answer == PARIS
    for miss in ({"text": "Other."}, {"logprobs": True}):
        done = gateway.chat(**miss)
        assert (done.refusal, done.headers["x-should-retry"]) == ((503, "not_cached"), "false")
    assert len(provider.requests) == 1


def test_the_replies_may_never_end():
    with fake({"n": n} for n in itertools.count()):
        assert [tn.run(COUNT, "Go.").output["n"] for _ in range(3)] == [0, 1, 2]


def test_a_partial_has_the_sets_and_tuples_of_its_type():
    class Bag(BaseModel):
        tags: set[str]
        sizes: tuple[int, ...]

    with fake([{"tags": ["a rather long tag"], "sizes": [1, 2]}]):
        *partials, result = tn.stream_partial(Bag, "Go.")
    assert {type(each.value.tags) for each in partials} <= {set, type(None)}
    assert partials[-1].value == result.output


def test_attempts_are_logged_without_content(py, provider, caplog):
    busy = Raw({"error": {"message": f"private {KEY}"}}, status=503, headers={"Retry-After": "0"})
    provider.reply(busy, {"n": "private", "private": 1}, {"n": 1})
    with caplog.at_level(logging.DEBUG, "tenon"):
        result = py.run(COUNT, "private", mode="json")
        list(py.batch(COUNT, ["private"], mode="json"))
    py.run(COUNT, "Not logged.", mode="json")
    first, retry, repair, of_batch = caplog.messages
    assert first.startswith(f"request {result.request_id} attempt 1 (first) to openai/gpt-4.1")
    assert "provider_error" in first and "HTTP 503" in first
    assert "(retry)" in retry and "invalid" in retry and "errors: type_mismatch" in retry
    assert "(repair)" in repair and "100 tokens in and 20 out" in repair and ": ok" in of_batch
    assert "private" not in caplog.text and KEY not in caplog.text


def test_the_migration_guide_prints_what_its_comments_say(capsys):
    def reply(request):
        if request.tools and request.messages[-1]["role"] == "user":
            return Call("age_of", {"name": "Ann"})
        return [ANN] if request.text.startswith("List") else ANN

    guide = (ROOT / "docs/guides/migrating.md").read_text()
    program = "\n".join(re.findall(r"```python\n(.*?)```", guide, re.DOTALL))
    with fake(reply):
        exec(program, {})
    assert capsys.readouterr().out.splitlines() == re.findall(r"print\(.*  # (.*)", program)


def test_contract_tests_and_evaluations_use_the_fake(tenon):
    contract = tn.Contract(COUNT, tests=[{"input": "Go."}])
    with fake(lambda _: {"n": 1}) as model:
        (scores,) = tn.evaluate(contract, [{"input": "Go.", "expected": {"n": 1}}])
        assert scores["accuracy"] == 1 and len(model.requests) == 1
        tn.test(contract, model="openai/gpt-4.1")
    assert len(model.requests) > 1 and not tenon.store.exists()
