"""The review's contract, envelope, grounding, fallback, cache, parts and exit codes."""

import json
import re
import subprocess
from decimal import Decimal
from pathlib import Path

import pytest

from support import ROOT, Answer, Raw
from support.reviewer import CLEAN, WARNING, finding, found, new_file

GOLDEN = Path(__file__).with_name("review_request.json")
FULL = finding(severity="low", line=1, line_end=2, language="python", snippet="+ def mean(xs):")
DOWN = Raw({"error": {"message": "down"}}, 503)
TOO_LONG = Raw({"error": {"message": "too long", "code": "context_length_exceeded"}}, 400)
THREE_FILES = "".join(new_file(f"{name}.c", *[name * 40] * 5) for name in "abc")
IN_THREE = ["--part-bytes", 300, "--retries", 0]


def test_the_request_is_frozen_since_a_change_empties_every_cache(review):
    review.stage_sample()()
    assert json.loads(review.provider.requests[0].content) == json.loads(GOLDEN.read_text())


def test_the_envelope_has_its_keys_in_order_and_drops_what_is_unknown_or_empty(review):
    review.stage_sample()
    shuffled = dict(reversed(FULL.items()))
    sparse = finding(line_end=0, snippet="", confidence=1)
    review.provider.reply(Answer(found(shuffled, sparse), input_tokens=900, cached_tokens=400))
    done = review("--json")
    envelope = json.loads(done.stdout)
    assert done.stdout == json.dumps(envelope, indent=2) + "\n"
    assert list(envelope) == ["schema", "content", "findings", "summary", "meta"]
    assert (envelope["schema"], envelope["content"]) == (1, "")
    assert envelope["findings"] == [FULL, finding()]
    assert " ".join(envelope["findings"][0]) == (
        "severity file line line_end title description suggestion language snippet"
    )
    counts = {"critical": 0, "high": 1, "medium": 0, "low": 1, "info": 0}
    assert envelope["summary"] == {"total": 2, "files": 1} | counts
    meta = envelope["meta"]
    assert " ".join(meta).startswith(
        "provider model lang usage cost_usd latency_ms cached timestamp status"
    )
    assert (meta["provider"], meta["model"], meta["lang"]) == ("openai", "gpt-4.1", "en")
    assert meta["usage"] == {"input_tokens": 900, "output_tokens": 20, "cached_input_tokens": 400}
    assert (meta["cost_usd"], meta["status"], meta["complete"]) == (0.00136, "ok", True)
    assert re.fullmatch(r"\d{4}-\d\d-\d\dT[\d:.]+Z", meta["timestamp"])


@pytest.mark.parametrize("mode", ["auto", "tool"])
def test_one_diff_gives_one_envelope_through_every_wire_format(review, mode):
    review.stage_sample()
    nulls = dict.fromkeys(["line_end", "language", "snippet"])
    strict = ("chat", "responses")  # there every key is required, and null means absent
    review.provider.reply(
        lambda request: found(FULL, finding(**nulls) if request.wire in strict else finding())
    )
    envelopes = []
    models = ["openai/gpt-4.1", "openai-responses/gpt-4.1", "anthropic/claude-haiku-4-5"]
    for model in [*models, "gemini/gemini-2.5-flash", "ollama/qwen2.5"]:
        review.target = ["--model", model, "--base-url", review.provider.url, "--mode", mode]
        envelope = review("--json").json()
        for key in ("provider", "model", "cost_usd", "cost_known", "latency_ms", "timestamp"):
            del envelope["meta"][key]
        envelopes.append(envelope)
    requests = review.provider.requests
    assert [each.wire for each in requests] == [*strict, "anthropic", "gemini", "ollama"]
    for each in requests:
        as_tool = mode == "tool" or (mode, each.wire) == ("auto", "anthropic")
        assert each.tool == ("report_findings" if as_tool else None)
    assert requests[2].body["system"][-1]["cache_control"] == {"type": "ephemeral"}
    assert envelopes[0]["findings"] == [FULL, finding()]
    assert envelopes == [envelopes[0]] * 5


def test_an_empty_diff_has_an_envelope_and_needs_no_model(review):
    review.target = []
    review.tenon.drop_keys()
    done = review("--json", "--fail-on", "any", "--fail-closed")
    envelope = done.json()
    assert (envelope["findings"], envelope["summary"]["total"]) == ([], 0)
    assert (envelope["meta"]["status"], envelope["meta"]["parts"]) == ("ok", 0)
    assert "no changes are staged" in done.stderr
    assert review().stdout == ""


@pytest.mark.parametrize(
    ("astray", "complaint"),
    [(finding(line=90), "no line 90 of app.py"), (finding(file="b.py"), "no file b.py")],
)
def test_an_ungrounded_finding_gets_the_repair_and_is_then_kept_and_marked(
    review, astray, complaint
):
    review.stage_sample().provider.reply(found(astray), found(finding()))
    assert review("--json", "--no-cache").json()["findings"] == [finding()]
    assert complaint in review.provider.requests[1].body["messages"][-1]["content"]

    review.provider.reply(found(astray))
    envelope = review("--json", "--fail-on", "high", expect=1).json()
    assert envelope["findings"] == [astray | {"grounded": False}]
    assert envelope["meta"]["status"] == "ok"
    assert "(not in the diff)" in review().stdout
    assert len(review.provider.requests) == 4


def test_removed_lines_and_files_without_lines_are_grounded(review):
    review.commit({"old.c": "1\n2\n3\n", "run": "x\n"})
    (review.root / "old.c").unlink()
    (review.root / "run").chmod(0o755)
    reply = found(finding(file="old.c", line=3), finding(file="run", line=0))
    review.provider.reply(reply)
    assert review("-u", "--json").json()["findings"] == reply["findings"]
    assert len(review.provider.requests) == 1


@pytest.mark.parametrize(
    "bad", ["Looks fine!", "{}", "null", found(finding(severity="huge")), found(finding(title=""))]
)
def test_after_one_failed_repair_the_first_text_is_shown(review, bad):
    review.stage_sample().provider.reply(bad, "Sorry.")
    done = review("--json", "--quiet")
    envelope = done.json()
    assert done.stderr == WARNING
    content = envelope["content"]
    assert (content if isinstance(bad, str) else json.loads(content)) == bad
    assert (envelope["findings"], envelope["meta"]["usage"]["input_tokens"]) == ([], 200)
    assert (envelope["meta"]["status"], envelope["meta"]["degraded"]) == ("invalid", True)
    assert len(review.provider.requests) == 2


def test_a_fallback_is_replayed_and_skips_the_gate_unless_it_is_closed(review, store):
    review.stage_sample().provider.reply("Looks fine!", "Sorry.")
    first = review("--fail-on", "any")
    assert (first.stdout, WARNING in first.stderr) == ("Looks fine!\n", True)
    assert "--fail-on is skipped" in first.stderr
    assert "markdown-fallback" in str(store.sql("SELECT format FROM cache"))
    again = review("--fail-on", "any")
    assert (again.stdout, WARNING in again.stderr) == (first.stdout, False)
    assert len(review.provider.requests) == 2

    assert "not a pass" in review("--fail-closed", expect=1).stderr
    assert len(review.provider.requests) == 4
    review.provider.reply(CLEAN)
    assert "No findings" in review("--fail-closed").stdout


def test_the_cache_lasts_a_week_and_leaves_the_repository_alone(review, store):
    review.stage_sample().provider.reply(found(finding()))
    before = sorted(review.root.rglob("*"))
    first, hit = review("--json").json(), review("--json").json()
    assert hit["findings"] == first["findings"]
    assert (hit["meta"]["cached"], hit["meta"]["latency_ms"]) == (True, 0)
    assert hit["meta"]["usage"] == first["meta"]["usage"]
    assert hit["meta"]["cost_usd"] == first["meta"]["cost_usd"] == Decimal("0.00036")
    assert "604800000" in str(store.sql("SELECT expires - time AS life FROM cache"))
    assert sorted(review.root.rglob("*")) == before
    assert len(review.provider.requests) == 1

    review("--no-cache")
    review("--lang", "tr")
    assert "language: tr." in review.message("system")
    review.write("TENON.md", "Mind the gap.")
    review()
    assert len(review.provider.requests) == 4


@pytest.mark.parametrize(
    ("replies", "status", "code"),
    [
        ([Answer("No.", finish="refusal")], "refusal", 3),
        ([Answer('{"findings": [', finish="length")], "truncated", 4),
        ([DOWN], "provider_error", 5),
        (["Looks fine!", DOWN], "provider_error", 5),
    ],
)
def test_other_failures_keep_their_exit_codes_and_never_look_clean(review, replies, status, code):
    review.stage_sample().provider.reply(*replies)
    done = review("--json", "--retries", 0, "--fail-on", "any", expect=code)
    meta = done.json()["meta"]
    assert (meta["status"], meta["complete"], meta["degraded"]) == (status, False, False)
    assert WARNING not in done.stderr
    shown = review("--retries", 0, expect=code).stdout
    assert "incomplete" in shown
    assert "No findings" not in shown


@pytest.mark.parametrize(
    ("level", "code"), [("critical", 0), ("HIGH", 1), ("low", 1), ("any", 1), ("none", 0), ("", 0)]
)
def test_fail_on_gates_after_the_report(review, level, code):
    review.stage_sample().provider.reply(found(finding()))
    done = review("--fail-on", level, expect=code)
    assert "The divisor can be zero." in done.stdout
    assert ("1 finding at" in done.stderr) == bool(code)


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        (["--fail-on", "hihg"], '"hihg"'),
        (["--format", "xml"], "sarif"),
        (["--color", "maybe"], "never"),
        (["-s", "-u"], "choose one"),
        (["HEAD~1"], "diff HEAD~1"),
        (["diff"], "needs arguments"),
        (["diff", "no-such-ref"], "no-such-ref"),
        (["-o", "no/such/folder"], "cannot write"),
        (["--file", "a[b"], "not closed"),
        (["--patch", "missing.diff"], "missing.diff"),
        (["--concurrency", 0], "from 1"),
        (["--repair", 9], "repair"),
    ],
)
def test_a_mistake_is_named_before_any_call(review, flags, message):
    assert message in review.stage_sample()(*flags, expect=2).stderr
    assert not review.provider.requests


def test_a_review_that_cannot_start_says_so_in_the_envelope(review):
    review.stage_sample()("--json", "-o", "../review.json")
    done = review("--json", "-o", "../review.json", "--base", "no-such-ref", expect=2)
    meta = json.loads((review.tenon.home / "review.json").read_text())["meta"]
    assert (meta["status"], meta["complete"], meta["files_reviewed"]) == ("error", False, 0)
    assert done.stderr == f"tenon: {meta['failed_parts'][0]['message']}\n"
    review.tenon.drop_keys()
    review.target = ["--model", "nobody/x", "--base-url", review.provider.url]
    assert review("--json", expect=2).json()["meta"]["status"] == "error"


@pytest.mark.parametrize(
    ("model", "flags", "limit"),
    [("gpt-4.1", [], 4096), ("o3", [], 25000), ("o3", ["--max-output-tokens", 4096], 4096)],
)
def test_a_reasoning_model_has_room_for_its_thoughts(review, model, flags, limit):
    review.target[1] = f"openai/{model}"
    review.stage_sample()(*flags)
    assert review.provider.requests[0].body["max_completion_tokens"] == limit


def test_a_truncated_review_is_asked_for_again(review):
    review.stage_sample().provider.reply(Answer('{"findings": [', finish="length"), CLEAN)
    review(expect=4)
    assert "No findings" in review().stdout


def test_the_provider_may_be_named_apart_from_the_model(review):
    review.target = ["--provider", "openai", "--base-url", review.provider.url]
    assert review.stage_sample()("--model", "o3", "--json").json()["meta"]["model"] == "o3"


def rows_of(requests):
    prompts = [request.body["messages"][1]["content"] for request in requests]
    return sorted(row for prompt in prompts for row in re.findall(r"^\d+\| .*", prompt, re.M))


def test_a_large_diff_is_sent_whole_in_parts_at_once_and_reported_in_order(review):
    lines = [f"line {number} of a long file" for number in range(1, 121)]

    def answer(request):
        prompt = request.body["messages"][1]["content"]
        file, line = re.search(r"File: (\S+).*?^(\d+)\| ", prompt, re.M | re.S).groups()
        review.provider.wait_for(3)
        return Answer(found(finding(file=file, line=int(line))), delay=0.1 * (line == "1"))

    review.provider.reply(answer)
    patch = new_file("long.c", *lines) + new_file("short.c", "end")
    envelope = review.patch(patch, "--json", "--part-bytes", 800, "--concurrency", 3).json()
    expected = [f"{number}| +{line}" for number, line in enumerate(lines, 1)]
    assert rows_of(review.provider.requests) == sorted([*expected, "1| +end"])
    starts = [each["line"] for each in envelope["findings"] if each["file"] == "long.c"]
    assert starts == sorted(starts)
    assert envelope["meta"]["parts"] == len(review.provider.requests) > 4
    assert envelope["meta"]["usage"]["output_tokens"] == 20 * envelope["meta"]["parts"]
    assert review.provider.peak_concurrency == 3


def test_a_hunk_that_fits_a_part_is_not_cut(review):
    hunks = "".join(f"@@ -{at},0 +{at},3 @@\n" + f"+{'x' * 50}\n" * 3 for at in (10, 20, 30))
    review.patch(f"--- a/a.c\n+++ b/a.c\n{hunks}", "--part-bytes", 330)
    assert [len(rows_of([request])) for request in review.provider.requests] == [3, 3, 3]


def test_a_part_that_overflows_the_context_is_cut_again(review):
    lines = [f"{number:060}" for number in range(100)]
    accepted = []

    def answer(request):
        if len(request.body["messages"][1]["content"]) > 2500:
            return TOO_LONG
        accepted.append(request)
        return CLEAN

    review.provider.reply(answer)
    assert review.patch(new_file("a.c", *lines), "--json").json()["meta"]["complete"]
    assert rows_of(accepted) == sorted(f"{at}| +{line}" for at, line in enumerate(lines, 1))
    review.provider.reply(TOO_LONG)
    assert "context_length_exceeded" in review.patch(new_file("b.c", *lines), expect=5).stderr


def by_file(**replies):
    return lambda request: replies[re.search(rb"File: (\w)", request.content)[1].decode()]


def test_one_failed_part_makes_the_review_incomplete_and_only_it_is_asked_again(review):
    review.provider.reply(by_file(a=found(finding(file="a.c")), b=DOWN, c=CLEAN))
    done = review.patch(THREE_FILES, *IN_THREE, "--json", expect=5)
    envelope = done.json()
    assert "incomplete: 1 of 3 parts" in done.stderr
    assert [part["part"] for part in envelope["meta"]["failed_parts"]] == ["b.c"]
    assert envelope["summary"]["total"] == 1
    review.provider.reply(CLEAN)
    meta = review.patch(THREE_FILES, *IN_THREE, "--json").json()["meta"]
    assert (meta["complete"], meta["cached"], len(review.provider.requests)) == (True, False, 4)


def test_a_part_that_degrades_is_no_pass_for_the_whole(review):
    review.provider.reply(by_file(a=found(finding(file="a.c")), b="Fine.", c=CLEAN))
    done = review.patch(THREE_FILES, *IN_THREE, "--fail-on", "critical", expect=1)
    assert done.stderr.count(WARNING) == 1
    assert all(text in done.stdout for text in ("incomplete", "a.c:2", "Fine."))


CRITICAL = finding(severity="critical")
BROKEN = finding(severity="low", line=1, suggestion="")


@pytest.mark.parametrize(
    "replies",
    [
        [found(BROKEN, CRITICAL)],
        [found(CRITICAL | {"snippet": None}, BROKEN), "Sorry."],
        ["Hm.", f"```json\n{json.dumps(found(BROKEN, CRITICAL))}\n```"],
        [{"findings": json.dumps([CRITICAL, BROKEN])}],
        [f'{{"findings": [{{"title": "a "b""}}, {json.dumps(CRITICAL)}]}}'],
    ],
)
def test_a_valid_finding_counts_beside_a_broken_one_even_from_the_cache(review, replies):
    review.stage_sample().provider.reply(*replies)
    for cached in (False, True):
        envelope = review("--json", "--fail-on", "high", expect=1).json()
        assert envelope["findings"] == [CRITICAL | {"incomplete": True}]
        assert (envelope["meta"]["complete"], envelope["meta"]["cached"]) == (False, cached)
    assert review().stdout.startswith("> **The review is incomplete: only some findings")


def test_a_repair_cannot_drop_a_valid_finding_now_or_in_the_cache(review):
    mended = BROKEN | {"suggestion": "Rename it."}
    review.stage_sample().provider.reply(found(CRITICAL, BROKEN), found(mended))
    envelope = review("--json", "--fail-on=high", expect=1).json()
    assert envelope["findings"] == [mended, CRITICAL | {"incomplete": True}]
    whole = found(CRITICAL | {"title": "Zero divides."}, mended)
    review.provider.reply(found(CRITICAL, BROKEN), whole)
    for cached in (False, True):
        envelope = review("--json").json()
        assert (envelope["findings"], envelope["meta"]["cached"]) == (whole["findings"], cached)


def test_a_broken_finding_that_would_fail_the_gate_is_no_pass(review):
    review.stage_sample().provider.reply(found(finding(severity="low"), finding(suggestion="")))
    assert "a high finding that is not valid" in review("--fail-on=high", expect=1).stderr
    assert "incomplete review" in review("--fail-on=critical", "--quiet").stderr


def test_a_finding_outlives_an_outage_during_its_repair_and_a_fallback(review):
    review.stage_sample().provider.reply(found(CRITICAL, BROKEN), DOWN)
    assert review("--json", "--retries=0", expect=5).json()["summary"]["critical"] == 1
    for _ in range(2):
        review.provider.reply("Hm.", found(CRITICAL, BROKEN), "Fine.")
        review("--model", "openai/o3", "--fail-on=high", expect=1)


def test_a_part_whose_reply_is_cut_is_asked_again_in_halves(review):
    def answer(request):
        files = re.findall(r"File: (\S+)", request.body["messages"][1]["content"])
        cut = Answer('{"findings": [', finish="length")
        return cut if len(files) > 1 else found(finding(file=files[0]))

    review.provider.reply(answer)
    envelope = review.patch(THREE_FILES, "--json").json()
    assert [each["file"] for each in envelope["findings"]] == ["a.c", "b.c", "c.c"]
    assert (envelope["meta"]["complete"], envelope["meta"]["parts"]) == (True, 3)
    assert envelope["meta"]["usage"]["output_tokens"] == 20 * len(review.provider.requests) == 80


def test_a_model_that_is_always_cut_is_not_asked_without_end(review):
    text = json.dumps(found(CRITICAL | {"file": "a.c"}, BROKEN))[:-30]
    review.provider.reply(Answer(text, finish="length"))
    patch = new_file("a.c", *["x" * 70] * 600)
    envelope = review.patch(patch, "--json", "--concurrency=1", expect=4).json()
    assert envelope["findings"][0]["incomplete"]
    assert len(review.provider.requests) < 25


def test_an_outage_is_told_once_with_the_way_past_a_hook(review):
    review.provider.reply(DOWN)
    review.stage({f"{name}.c": f"{name * 40}\n" * 5 for name in "abc"})
    streams = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT}
    command = [review.tenon.binary, "review", *review.target, *map(str, IN_THREE)]
    done = subprocess.run(command, cwd=review.root, env=review.tenon.env, check=False, **streams)
    shown = done.stdout.decode()
    assert (done.returncode, shown.count("down"), shown.count("incomplete")) == (5, 1, 1)
    assert "a.c, and 2 more parts" in shown
    assert "--no-verify" in shown


def test_the_help_and_the_gate_speak_of_the_review(review):
    text = " ".join(review("--help").stdout.split())
    for phrase in ("(default 604800", "degrade (the default", "N calls for each part"):
        assert phrase in text
    advice = review.stage_sample()("--qualified-only", expect=2).stderr
    assert "tenon review contract >" in advice
    assert "report_findings.json" not in advice
    clean = review("--format=github").stdout
    assert clean == "::notice title=tenon review::No findings: 1 file reviewed.\n"


def test_a_real_model_reviews_a_change_to_this_project(review, ollama):
    head = (ROOT / "src" / "base" / "digest.c").read_text()
    review.commit({"digest.c": head, "TENON.md": "Report one bug at most."})
    review.stage({"digest.c": head.replace("return TENON_OK;", "return TENON_ERR_IO;")})
    review.target = ["--model", f"ollama/{ollama.model}", "--base-url", ollama.url]
    limits = ["--max-output-tokens", 150, "--repair", 0, "--param", "temperature=0"]
    done = review("--json", *limits, expect=None, timeout=300)
    envelope = done.json()
    # So small a model may well run on until it is cut off; either way the status is the truth.
    outcome = (envelope["meta"]["status"], done.returncode)
    was_cut = envelope["meta"]["usage"]["output_tokens"] >= 150
    halves_fit = envelope["meta"]["parts"] > 1 and outcome == ("ok", 0)
    assert halves_fit or outcome == (("truncated", 4) if was_cut else ("ok", 0))
    assert envelope["meta"]["usage"]["input_tokens"] > 400
    assert envelope["summary"]["total"] == len(envelope["findings"])


def test_an_abbreviation_keeps_its_meaning_when_options_are_added(review):
    done = review.stage_sample()("--a", "--ve", "--s", "--d=.", "--max-c", 1, "--min-s", 1)
    assert "Tokens:" in done.stdout
    review("--u", "--di", ".")
    assert "unknown option --fail" in review("--fail", expect=2).stderr
