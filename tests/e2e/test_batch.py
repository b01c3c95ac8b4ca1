"""How `tenon batch` runs its rows: concurrency, rate limits, spending and what it shows."""

import fcntl
import os
import pty
import re
import select
import struct
import termios
import threading
from decimal import Decimal
from pathlib import Path

import pytest

from support import Answer, Hangup, Raw
from support.batcher import all_of, echo, prompt_of

BUSY = {"error": {"message": "slow down", "type": "requests", "code": "rate_limit_exceeded"}}


def test_rows_run_at_once_and_end_in_order(batch, provider):
    together = threading.Barrier(4, timeout=30)

    def answer(request):
        together.wait()
        return echo(request, delay=0.05 * (prompt_of(request) == "row 1"))

    provider.reply(answer)
    batch(batch.numbered(8), "--concurrency", 4)
    assert (provider.peak_concurrency, batch.answers()) == (4, all_of(8))


def test_the_summary_charges_each_call_to_its_model(batch, provider):
    batch.models = ["openai/dear", "openai/unpriced"]
    provider.reply(echo, Answer("cut", finish="length"), echo, Answer("No.", finish="refusal"))
    done = batch(batch.rows(*({"input": text} for text in "abc"), "{"), "-j1", "--json", expect=1)
    assert "2 ok, 2 failed (1 bad_row)" in done.stderr
    assert "openai/dear: 1 ok, 1 refusal; 3 calls, 300 tokens in, 60 out, $0.06" in done.stderr
    assert "openai/unpriced: 1 ok; 1 call, 100 tokens in, 20 out, cost unknown" in done.stderr
    assert "id 3: refusal" in done.stderr
    assert "\r" not in done.stderr
    dear, unpriced = done.json()["models"]
    assert (dear["calls"], dear["cost_usd"], unpriced["cost_usd"]) == (3, Decimal("0.06"), None)


def test_a_rate_limit_is_waited_out_past_the_retries_and_calls(batch, provider):
    batch.models = ["openai/gpt-4.1", "openai/weak"]
    busy = Raw(BUSY, 429, {"Retry-After": "0"})
    provider.reply(Raw(BUSY, 429, {"retry-after-ms": "400"}), busy, busy, echo)
    done = batch(batch.numbered(1), "--retries=0", "--max-calls=2")
    assert [request.body["model"] for request in provider.requests] == ["gpt-4.1"] * 4
    assert provider.requests[1].time - provider.requests[0].time >= 0.39
    assert done.stderr.count("rate limit") == 1
    assert "4 calls, 100 tokens in, 20 out, $" in done.stderr


def test_a_rate_limit_past_the_deadline_fails_the_row_without_a_fallback(batch, provider):
    batch.models = ["openai/gpt-4.1", "openai/weak"]
    provider.reply(Raw(BUSY, 429, {"Retry-After": "3600"}))
    batch(batch.numbered(1), expect=1)
    assert (batch.lines()[0]["errors"][0]["code"], len(provider.requests)) == ("rate_limited", 1)


def test_waiting_out_a_rate_limit_takes_no_memory(batch, provider, tenon):
    size = 2 << 20
    peaks = []
    started = threading.Event()

    def busy(request):
        started.wait(30)
        status = Path(f"/proc/{process.pid}/status").read_text()
        peaks.append(int(re.search(r"VmHWM:\s*(\d+)", status)[1]) << 10)
        return Raw(BUSY, 429, {"Retry-After": "0"})

    if not Path("/proc/self/status").exists():
        pytest.skip("a process's peak memory is read from /proc")
    provider.reply(*[busy] * 5, Answer({"echo": ""}))
    process = batch.start(batch.rows({"input": "x" * size}))
    started.set()
    assert tenon.wait(process).returncode == 0
    assert peaks[-1] - peaks[0] < 2 * size
    assert len({request.content for request in provider.requests}) == 1


def test_a_spent_quota_still_falls_back(batch, provider):
    batch.models = ["openai/gpt-4.1", "openai/weak"]
    provider.reply(Raw({"error": {"message": "pay", "code": "insufficient_quota"}}, 429), echo)
    batch(batch.numbered(1))
    assert batch.lines()[0]["model"] == "weak"


def test_max_cost_stops_however_many_could_run_at_once(batch):
    batch.models = ["openai/dear"]
    source = batch.numbered(8)
    done = batch(source, "--max-cost", "0.10", "-j", 50, "--json", expect=1)
    assert (batch.answers(), done.json()["stopped_by"]) == (all_of(5), "max_cost")
    assert "stopped by --max-cost, with $0.1000" in done.stderr
    assert batch(source, "--max-cost", "0.06", "--json").json()["stopped_by"] is None
    assert (batch.answers(), len(batch.prompts())) == (all_of(8), 8)


NO_USAGE = {"choices": [{"message": {"content": '{"echo": ""}'}, "finish_reason": "stop"}]}


@pytest.mark.parametrize(("reply", "calls"), [(Raw(NO_USAGE), 3), (Hangup(), 3), (Raw("", 400), 9)])
def test_unreported_usage_is_charged_at_the_token_cap(batch, provider, reply, calls):
    batch.models = ["openai/dear"]
    provider.reply(reply)
    batch(batch.numbered(9), "--max-cost=3", "--max-output-tokens=1000", "--retries=0", expect=1)
    assert len(batch.lines()) == calls


def test_max_cost_allows_for_the_retries_of_rows_in_flight(batch, provider):
    batch.models = ["openai/dear"]
    provider.reply(Hangup())
    limits = ["--max-cost=6", "--max-output-tokens=1000", "--retries=1", "--repair=0"]
    batch(batch.numbered(9), *limits, expect=1)
    assert len(provider.requests) == 6


def test_max_cost_allows_for_the_votes_of_rows_in_flight(batch, provider):
    batch.models = ["openai/dear"]
    provider.reply(Hangup())
    limits = ["--max-cost=6", "--max-output-tokens=1000", "--retries=0", "--repair=0"]
    batch(batch.numbered(9), *limits, "--confidence=votes", expect=1)
    assert len(provider.requests) == 6


def test_max_cost_refuses_an_unpriced_fallback(batch):
    batch.models = ["openai/dear", "openai/unpriced"]
    done = batch(batch.numbered(2), "--max-cost=1", expect=2)
    assert "openai/unpriced has no known price" in done.stderr
    assert not batch.prompts()
    assert not batch.out.exists()


@pytest.mark.parametrize(
    "option",
    ["--max-cost=0", "--max-cost=1,5", "--max-cost=nan", "--concurrency=0", "--delimiter=ab"],
)
def test_a_bad_option_is_named(batch, option):
    assert option.split("=")[0] in batch(batch.numbered(1), option, expect=2).stderr


def test_a_missing_key_stops_the_batch_instead_of_failing_each_row(batch, tenon):
    tenon.drop_keys()
    arguments = ["batch", "echo.json", batch.numbered(2), "-o", batch.out, "-m", "gemini/x"]
    assert "GEMINI_API_KEY" in tenon(*arguments, expect=2).stderr
    assert not batch.out.exists()


REJECTED = Raw({"error": {"message": "Incorrect API key provided"}}, 401)


@pytest.mark.parametrize(
    ("failure", "cause"),
    [
        (REJECTED, "OPENAI_API_KEY"),
        (Raw({"error": {"message": "pay", "code": "insufficient_quota"}}, 429), "quota"),
        (Raw(BUSY, 429, {"Retry-After": "3600"}), "rate limit"),
        (Raw("<html>", 404), "base URL"),
    ],
)
def test_a_failure_that_every_row_would_meet_stops_the_batch(batch, provider, failure, cause):
    source = batch.numbered(20)
    provider.reply(echo, failure)
    done = batch(source, "-j1", "--json", expect=1)
    assert (done.json()["stopped_by"], done.json()["not_run"]) == ("provider_error", 9)
    assert re.search(f"stopped after 10 failures in a row.*{cause}", done.stderr)
    provider.reply(echo)
    batch(source, "--retry-failed")
    assert (batch.answers(), len(provider.requests)) == (all_of(20), 11 + 19)


@pytest.mark.parametrize(
    "replies",
    [[Raw("", 400)], [*[Raw("", 403)] * 18, echo, Raw("", 403)], [Answer("no"), REJECTED] * 12],
    ids=["a row's own", "a broken streak", "one model answers"],
)
def test_other_failures_do_not_stop_the_batch(batch, provider, replies):
    batch.models = ["openai/gpt-4.1", "openai/weak"]
    provider.reply(*replies)
    done = batch(batch.numbered(12), "-j1", "--repair=0", "--json", expect=1)
    assert (done.json()["stopped_by"], len(batch.lines())) == (None, 12)


def test_the_cause_of_a_fallback_is_told_once(batch, provider):
    batch.models = ["openai/gpt-4.1", "openai/weak"]
    provider.reply(lambda request: echo(request) if request.body["model"] == "weak" else REJECTED)
    done = batch(batch.numbered(12))
    assert done.stderr.count("fell back after provider_error from openai/gpt-4.1: the API") == 1


@pytest.mark.parametrize(("columns", "bar"), [(100, r"\[#{12}-{12}\] "), (44, "")])
def test_a_terminal_gets_a_bar_that_fits(batch, provider, tenon, columns, bar):
    batch.models = ["openai/dear"]
    released = threading.Event()
    provider.reply(echo, Raw("\x1b[2J", 400), lambda request: released.wait(30) and echo(request))
    screen, terminal = pty.openpty()
    fcntl.ioctl(terminal, termios.TIOCSWINSZ, struct.pack("4H", 24, columns, 0, 0))
    process = batch.start(batch.numbered(4), "-j1", stderr=terminal)
    shown = ""
    while not re.search(rf"\r{bar}2/4  1 ok  1 failed  \$0\.0200  \d+s left\x1b\[K", shown):
        assert select.select([screen], [], [], 30)[0], shown
        assert len(shown) < 20_000, shown
        shown += os.read(screen, 4096).decode()
    released.set()
    assert tenon.wait(process).returncode == 1
    while "retry-failed" not in shown:
        shown += os.read(screen, 4096).decode()
    os.close(screen)
    os.close(terminal)
    assert "\r\x1b[Ktenon: " in shown
    assert "\x1b[2J" not in shown
