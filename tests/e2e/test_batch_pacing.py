"""--rpm, --tpm and slowing down. Times have only lower bounds; test_pacer.c has the exact rates."""

import time

from support.batcher import all_of, echo
from support.replies import Answer, Raw

BUSY = {"error": {"message": "Rate limit reached", "type": "rate_limit_error"}}


def timed(batch, *arguments):
    started = time.monotonic()
    batch(*arguments)
    return time.monotonic() - started


def test_rpm_counts_votes_and_retries(batch, provider):
    provider.reply(Raw({"error": {"message": "down"}}, 503, {"Retry-After": "0"}), echo)
    started = time.monotonic()
    batch(batch.numbered(2), "--rpm=300", "--confidence=votes")
    assert len(provider.requests) == 7
    for number, request in enumerate(provider.requests):
        assert request.time - started >= number * 0.2 - 0.02
    assert batch.answers() == all_of(2)


def test_tpm_counts_the_reported_tokens_of_repairs_too(batch, provider):
    provider.reply(Answer("no", input_tokens=9000, output_tokens=1000), echo)
    assert timed(batch, batch.numbered(1), "--tpm=600000") >= 0.98
    assert len(provider.requests) == 2


def test_waiting_for_a_turn_does_not_use_up_the_deadline(batch, provider):
    assert timed(batch, batch.numbered(2), "--rpm=10", "--timeout-seconds=5") >= 5.9
    assert batch.answers() == all_of(2)


def test_after_a_refusal_the_later_rows_go_slower(batch, provider):
    provider.reply(echo, echo, Raw(BUSY, 429, {"Retry-After": "1"}), echo)
    batch(batch.numbered(6), "-j1")
    # Two calls were accepted for a pause of a second, so the next four take over a second more.
    assert provider.requests[-1].time - provider.requests[2].time >= 2
    assert batch.answers() == all_of(6)


def test_a_rate_must_be_a_positive_number(batch):
    assert "--rpm" in batch(batch.numbered(1), "--rpm=0", expect=2).stderr
    assert "--tpm" in batch(batch.numbered(1), "--tpm=30k", expect=2).stderr
