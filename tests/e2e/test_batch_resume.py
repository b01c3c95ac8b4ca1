"""`tenon batch` stopped and run again: each row once, and none paid for twice."""

import random
import resource
import signal
import threading
import time

import pytest

from support import Answer, Raw, dumps
from support.batcher import all_of, echo, prompt_of


def hold(*prompts):
    return lambda request: echo(request, delay=60 if prompt_of(request) in prompts else 0)


def test_a_finished_batch_is_left_alone(batch):
    batch(batch.numbered(3))
    before = batch.out.read_bytes(), batch.out.stat().st_ino
    resaved = '{ "input": "row 1" }\r', "", {"input": "row 2"}, {"input": "row 3"}
    summary = batch(batch.rows(*resaved, name="moved.jsonl"), "--json").json()
    assert (batch.out.read_bytes(), batch.out.stat().st_ino) == before
    assert (summary["resumed"], summary["run_cost_usd"], len(batch.prompts())) == (3, 0, 3)


def test_the_stored_format_keeps_its_hashes(batch, tenon):
    """Other values here would strand every output on disk: raise the format instead."""
    tenon.write("a.pdf", "%PDF-1.7")
    batch(batch.rows({"id": "a", "input": "x", "attachments": ["a.pdf"]}), "--var", "k=v")
    assert batch.lines()[0]["batch"] == {
        "format": 1,
        "input": "f9ff22851075d6acd9437e6980bb7495c89fd8762c2d453373749838b2f3d265",
        "row": "80c20a52405adb4be8101749d30b3c36",
    }


@pytest.mark.parametrize(("kept", "cut", "redone"), [(3, 1, 0), (3, 40, 1), (1, 40, 3)])
def test_a_torn_last_line_is_discarded(batch, kept, cut, redone):
    source = batch.numbered(3)
    batch(source)
    batch.out.write_bytes(b"".join(batch.out.read_bytes().splitlines(True)[:kept])[:-cut])
    done = batch(source)
    assert batch.answers() == all_of(3)
    assert len(batch.prompts()) == 3 + redone
    assert ("discarded" in done.stderr) == bool(redone)


def test_a_file_that_is_not_this_batchs_is_never_touched(batch):
    source = batch.numbered(2)
    batch(source)
    first, second = batch.out.read_text().splitlines(True)
    for content, cause in {
        "my notes": "not the output of a batch",
        '{"id":1,"input":"x"}': "not the output of a batch",
        f"{first}{{oops\n{second}": "out.jsonl:2 is damaged",
        first.replace('"format":1', '"format":2'): "newer tenon",
    }.items():
        batch.out.write_text(content)
        assert cause in batch(source, "--retry-failed", "--accept-changes", expect=2).stderr
        assert batch.out.read_text() == content
    assert "is the input" in batch(batch.out, expect=2).stderr


def test_a_changed_contract_or_input_is_refused(batch):
    batch(batch.numbered(2))
    before = batch.out.read_bytes()
    assert "input has changed" in batch(batch.numbered(3), expect=2).stderr
    assert "input has changed" in batch(batch.numbered(2), "--var", "a=b", expect=2).stderr
    batch.contract(instructions="Shout.")
    assert "contract echo.json has changed" in batch(batch.numbered(2), expect=2).stderr
    assert (batch.out.read_bytes(), len(batch.prompts())) == (before, 2)


def test_a_missing_attachment_may_appear_but_not_change(batch, tenon):
    source = batch.rows({"attachments": ["a.pdf"]})
    batch(source, expect=1)
    tenon.write("a.pdf", "%PDF-1")
    batch(source)
    tenon.write("a.pdf", "%PDF-2")
    assert "an attached file" in batch(source, expect=2).stderr


def test_accepted_changes_pay_only_for_what_changed(batch):
    a, b, c = ({"id": name, "input": name} for name in "abc")
    batch(batch.rows(a, b, c, "{oops"), "-j1", expect=1)
    source = batch.rows({"id": "new", "input": "new"}, b | {"input": "B"}, a)
    batch(source, "-j1", "--accept-changes")
    batch(source)
    assert batch.answers() == [("new", "new"), ("b", "B"), ("a", "a")]
    assert batch.prompts() == ["a", "b", "c", "new", "B"]


def test_retry_failed_redoes_only_failures_and_replaces_the_file_whole(batch, provider, tenon):
    source = batch.numbered(4)
    real = tenon.write("real.jsonl", "")
    real.chmod(0o640)
    batch.out.symlink_to(real)
    provider.reply(echo, Answer("no"), Raw("bad", 400), echo)
    batch(source, "-j1", "--repair=0", expect=1)
    assert "--retry-failed" in batch(source, expect=1).stderr
    before = real.read_bytes()
    batch(source, "--retry-failed", "--model", "nobody/x", expect=2)
    with real.open("rb") as reader:
        batch(source, "-j1", "--retry-failed")
        assert reader.read() == before
    assert batch.answers() == all_of(4)
    assert batch.prompts()[4:] == ["row 2", "row 3"]
    assert (batch.out.is_symlink(), real.stat().st_mode & 0o777) == (True, 0o640)


def test_retry_failed_is_not_served_the_failure_from_the_cache(batch, provider):
    source, caching = batch.numbered(1), ["--cache-seconds=60", "--on-failure=degrade"]
    provider.reply(Answer("no"), echo)
    batch(source, *caching, "--repair=0", expect=1)
    batch(source, *caching, "--repair=0", "--retry-failed")
    batch.out.unlink()
    assert "1 ok; 0 calls" in batch(source, *caching, "--repair=0").stderr
    assert batch.answers() == all_of(1)


def test_the_output_is_locked_even_across_a_rewrite(batch, provider):
    source = batch.numbered(2)
    batch.out.write_text('{"id":')
    provider.reply(hold("row 2"))
    batch.start(source)
    batch.wait_for_lines(1)
    assert "locked by another batch" in batch(source, expect=2).stderr
    assert batch.answers() == all_of(1)


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_a_signal_keeps_the_calls_in_flight(batch, provider, tenon, number):
    source = batch.numbered(5)
    released = threading.Event()
    provider.reply(lambda request: released.wait(30) and echo(request))
    process = batch.start(source, "-j2")
    provider.wait_for(2)
    process.send_signal(number)
    assert b"stopping" in process.stderr.readline()
    released.set()
    assert tenon.wait(process).returncode == 128 + number
    assert batch.answers() == all_of(2)
    batch(source)
    assert (batch.answers(), len(batch.prompts())) == (all_of(5), 5)


def test_a_second_ctrl_c_hangs_up(batch, provider, tenon):
    provider.reply(hold("row 1"))
    process = batch.start(batch.numbered(2), "--json")
    batch.wait_for_lines(1)
    process.send_signal(signal.SIGINT)
    process.stderr.readline()
    process.send_signal(signal.SIGINT)
    summary = tenon.wait(process).json()
    assert (summary["stopped_by"], summary["not_run"]) == ("signal", 1)
    assert batch.answers() == [(2, "row 2")]


def test_kill_9_at_random_moments_loses_and_doubles_nothing(batch, provider, tenon):
    """Each run has its own seed parameter, which shows whose call each one was."""
    chance, count, kills = random.Random(5), 240, 12
    source = batch.numbered(count)

    def flaky(request):
        # Seeded for each call, since threads would draw from a shared generator in any order.
        own = random.Random(f"{request.body['seed']} {prompt_of(request)}")
        failing = request.body["seed"] < kills and own.random() < 0.2
        return Raw("no", 400) if failing else echo(request, delay=own.random() / 100)

    provider.reply(flaky)
    finished, first_known = {}, {}
    for run in range(kills):
        process = batch.start(source, "--retry-failed", "--param", f"seed={run}")
        goal = len(provider.requests) + chance.randrange(40)
        while process.poll() is None and len(provider.requests) < goal:
            time.sleep(0.001)
        time.sleep(chance.random() / 100)
        process.kill()
        assert tenon.wait(process).returncode in (-signal.SIGKILL, 0, 1)
        lines = batch.lines()
        assert len({line["id"] for line in lines}) == len(lines)
        now = {line["id"]: dumps(line) for line in lines if line["status"] == "ok"}
        assert finished.items() <= now.items()
        finished = now
        first_known = {f"row {number}": run for number in now} | first_known
    assert finished
    batch(source, "--retry-failed", "--param", f"seed={kills}")
    assert batch.answers() == all_of(count)
    for request in provider.requests:
        assert request.body["seed"] <= first_known.get(prompt_of(request), kills)
    assert [path.name for path in tenon.home.glob("out*")] == ["out.jsonl"]


def test_a_full_disk_stops_the_batch_and_it_resumes(batch):
    def limit_file_size():
        signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
        resource.setrlimit(resource.RLIMIT_FSIZE, (6000, 6000))

    source = batch.numbered(30)
    done = batch(source, "-j2", expect=2, preexec_fn=limit_file_size, env={"TENON_STORE": "off"})
    assert "cannot write" in done.stderr
    assert len(batch.prompts()) < 10
    batch(source)
    assert batch.answers() == all_of(30)
