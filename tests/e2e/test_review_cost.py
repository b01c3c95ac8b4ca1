"""What a review costs: the dry run, the limit, and the question before a large one."""

from decimal import Decimal

import pytest

from support import Answer
from support.reviewer import CLEAN, finding, found, new_file

TEN_FILES = "".join(new_file(f"{name}.c", *[name * 40] * 5) for name in "abcdefghij")
IN_TEN = ["--part-bytes", 300]
AWS = "AKIA" + "Q7" * 8


def test_a_dry_run_shows_what_a_review_then_sends_and_needs_no_key(review):
    patch = TEN_FILES + new_file("go.sum", "x")
    review.patch(patch, *IN_TEN, "--concurrency=1")
    sent = [review.message("user", call) for call in range(10)]
    review.tenon.drop_keys()
    plan = review.patch(patch, *IN_TEN, "--show-prompt", "--json").json()
    assert [part["prompt"] for part in plan["parts"]] == sent
    assert plan["system_prompt"] == review.message("system")
    assert plan["files"][0] == {"file": "a.c", "added": 5, "removed": 0, "binary": False}
    assert (plan["ignored"], plan["calls"]["likely"]) == (["go.sum"], 10)
    assert plan["input_tokens"]["likely"] == sum(part["input_tokens"] for part in plan["parts"])
    price = (2 * plan["input_tokens"]["likely"] + 8 * plan["output_tokens"]["likely"]) / Decimal(
        1e6
    )
    assert plan["cost_usd"]["likely"] == price
    text = review.patch(patch, *IN_TEN, "--dry-run", "--max-cost=0.001").stdout
    for phrase in ("a.c (+5 -0)", "go.sum (ignored)", "10. j.c", f"${price:.4f}", "over --max"):
        assert phrase in text
    assert "aaaa" not in text
    assert len(review.provider.requests) == 10
    assert review("--dry-run", "--json").json()["parts"] == []


def test_a_shown_prompt_has_no_secret_in_it(review):
    review.write("TENON.md", f"Use {AWS}\n")
    done = review.patch(new_file("a.env", f"key={AWS}"), "--show-prompt")
    assert "1| +key=[masked secret]" in done.stdout
    assert "a.env:1: an AWS access key; it would stop a review" in done.stderr
    assert AWS not in done.stdout + done.stderr


def test_max_cost_covers_the_whole_review_and_the_rest_is_no_pass(review):
    review.provider.reply(Answer(CLEAN, input_tokens=1000, output_tokens=250))  # $0.004
    flags = [*IN_TEN, "--max-cost", "0.03", "--json", "--quiet"]
    done = review.patch(TEN_FILES, *flags, expect=1)
    meta = done.json()["meta"]
    paid = len(review.provider.requests)
    assert 5 <= paid <= 7
    assert (meta["status"], meta["complete"], meta["parts"]) == ("over_budget", False, 10)
    assert (len(meta["failed_parts"]), meta["cost_usd"]) == (10 - paid, paid * Decimal("0.004"))
    assert done.stderr.count("--max-cost") == 1
    assert review.patch(TEN_FILES, *flags).json()["meta"]["complete"]  # the rest is in the cache
    assert len(review.provider.requests) == 10


def test_max_cost_holds_for_one_part_and_says_when_it_was_passed(review):
    done = review.stage_sample()("--max-cost=0.0001", expect=1)
    assert ("No findings" in done.stdout, review.provider.requests) == (False, [])
    review.provider.reply(Answer(found(finding()), output_tokens=4000))
    assert "over --max-cost" in review("--max-cost=0.01", "--quiet").stderr
    review.target[1] = "openai/unheard-of"
    assert "no known price" in review("--max-cost=1", expect=2).stderr
    assert "unknown cost" in review("--dry-run").stdout


@pytest.mark.parametrize(
    ("flags", "typed", "sends"), [([], "n\n", False), ([], "y\n", True), (["--yes"], "", True)]
)
def test_a_terminal_is_asked_before_a_large_review(review, flags, typed, sends):
    review.target[1] = "openai/o1"  # dear enough for a small diff to count as large
    review.stage({"rows.csv": "alpha,beta,gamma,delta\n" * 6000})
    code, shown = review.on_terminal(*flags, typed=typed)
    assert "this is a large review: 4 parts" in shown
    assert ("Send it? [y/N]" in shown) == bool(typed)
    assert (code, len(review.provider.requests)) == ((0, 4) if sends else (2, 0))


def test_anything_else_is_warned_even_if_the_model_has_no_price(review):
    review.target[1] = "openai/unheard-of"
    done = review.patch(
        new_file("a.csv", *["alpha,beta," * 100] * 900), "-q", "--part-bytes=600000"
    )
    assert done.stderr.startswith("warning: this is a large review: 2 parts, about ")
