"""No line of a batch is lost: to a retry, a kill, an outage, or another program."""

import os
import resource
import shutil
import signal
import threading
import time

import pytest

from support import Answer, Hangup, Raw
from support.batcher import all_of, echo, prompt_of

REJECTED = Raw({"error": {"message": "Incorrect API key provided"}}, 401)


def pause_at(provider, prompt):
    """Echo every row, but hold the one with that prompt until the event is set."""
    released = threading.Event()
    provider.reply(lambda call: (prompt_of(call) != prompt or released.wait(60)) and echo(call))
    return released


def wait_until(condition):
    deadline = time.monotonic() + 30
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.01)


def files_of(tenon):
    return sorted(path.name for path in tenon.home.glob("out*"))


def fail_all(batch, count):
    source = batch.numbered(count)
    batch.provider.reply(Answer("no"))
    batch(source, "--repair=0", expect=1)
    return source


def test_a_retry_that_stops_keeps_the_lines_that_it_did_not_reach(batch, provider, tenon):
    source = fail_all(batch, 30)
    before = batch.lines()
    provider.reply(REJECTED)
    done = batch(source, "-j1", "--retry-failed", "--json", expect=1)
    summary = done.json()
    assert (summary["stopped_by"], summary["failed"], summary["not_run"]) == (
        "provider_error",
        30,
        0,
    )
    assert "30 failed, 20 of them not retried" in done.stderr
    assert [line["status"] for line in batch.lines()[:10]] == ["provider_error"] * 10
    assert (batch.lines()[10:], files_of(tenon)) == (before[10:], ["out.jsonl"])


def kill_during_a_retry(batch):
    """Rows 1 and 2 are merged or journalled, and row 3 is in flight."""
    source = fail_all(batch, 4)
    released = pause_at(batch.provider, "row 3")
    process = batch.start(source, "-j1", "--retry-failed")
    batch.provider.wait_for(4 + 3)
    process.kill()
    batch.tenon.wait(process)
    released.set()
    return source


def test_a_killed_retry_keeps_every_line_and_every_answer(batch, tenon):
    source = kill_during_a_retry(batch)
    assert [line["id"] for line in batch.lines()] == [1, 2, 3, 4]
    with (tenon.home / "out.jsonl.tenon-retried").open("a") as journal:
        journal.write('{"id":3,"sta')
    batch(source, expect=1)
    assert (batch.answers()[:2], files_of(tenon)) == (all_of(2), ["out.jsonl"])
    batch(source, "-j1", "--retry-failed")
    assert (batch.answers(), batch.prompts()[7:]) == (all_of(4), ["row 3", "row 4"])


def test_deleting_the_output_of_a_killed_retry_starts_afresh(batch, tenon):
    source = kill_during_a_retry(batch)
    batch.out.unlink()
    batch(source)
    assert (len(batch.prompts()), files_of(tenon)) == (7 + 4, ["out.jsonl"])


def test_retried_rows_reach_the_output_while_the_run_goes_on(batch, provider, tenon):
    source = fail_all(batch, 3)
    released = pause_at(provider, "row 3")
    process = batch.start(source, "-j1", "--retry-failed")
    wait_until(lambda: batch.answers()[:2] == all_of(2))
    released.set()
    assert tenon.wait(process).returncode == 0


def replace(path):
    edited = path.with_name("sed.tmp")
    edited.write_bytes(path.read_bytes().replace(b"row 1", b"mine"))
    edited.replace(path)


def overwrite(path):
    info = path.stat()
    with path.open("r+b") as file:
        file.write(b"mine")
    os.utime(path, ns=(info.st_atime_ns, info.st_mtime_ns + 10**9))


def append(path):
    with path.open("a") as file:
        file.write("mine\n")


@pytest.mark.parametrize("resumed", [False, True], ids=["new", "resumed"])
@pytest.mark.parametrize(
    ("change", "notice", "saved"),
    [
        (replace, "changed by another program", b"mine"),
        (overwrite, "changed by another program", b"mine"),
        (append, "changed by another program", b"mine"),
        (lambda path: os.truncate(path, 7), "changed by another program", b'{"id":1'),
        (lambda path: os.truncate(path, 0), "emptied", None),
        (os.unlink, "deleted", None),
        (lambda path: path.rename(path.with_name("moved")), "moved", None),
    ],
    ids=["replaced", "overwritten", "appended", "cut", "emptied", "deleted", "moved"],
)
def test_an_output_that_another_program_changes_is_restored(
    batch, provider, tenon, resumed, change, notice, saved
):
    source = batch.numbered(5)
    if resumed:
        batch(source)
        batch.out.write_text("".join(batch.out.read_text().splitlines(True)[:2]))
    calls = len(provider.requests) + (3 if resumed else 5)
    released = pause_at(provider, "row 3")
    process = batch.start(source, "-j1")
    provider.wait_for(calls - 2)
    change(batch.out)
    released.set()
    done = tenon.wait(process)
    assert (done.returncode, batch.answers(), len(provider.requests)) == (0, all_of(5), calls)
    assert notice in done.stderr
    assert files_of(tenon) == ["out.jsonl", "out.jsonl.tenon-saved-1"][: 2 if saved else 1]
    assert not saved or saved in (tenon.home / "out.jsonl.tenon-saved-1").read_bytes()


def test_a_deleted_output_is_back_and_locked_before_the_next_row_ends(batch, provider, tenon):
    source = batch.numbered(3)
    released = pause_at(provider, "row 3")
    process = batch.start(source, "-j1")
    provider.wait_for(3)
    batch.out.unlink()
    batch.wait_for_lines(2)
    assert "locked by another batch" in batch(source, expect=2).stderr
    os.utime(batch.out, (1, 1))
    released.set()
    assert tenon.wait(process).stderr.count("during the run") == 1


def test_a_link_that_was_replaced_by_a_file_gets_the_results(batch, provider, tenon):
    batch.out.symlink_to(tenon.write("real.jsonl", ""))
    released = pause_at(provider, "row 2")
    process = batch.start(batch.numbered(3), "-j1")
    provider.wait_for(2)
    replace(batch.out)
    released.set()
    assert (tenon.wait(process).returncode, batch.answers()) == (0, all_of(3))


def test_a_deleted_folder_comes_back_with_the_output(batch, provider, tenon):
    batch.out = tenon.write("results/today/out.jsonl", "")
    released = pause_at(provider, "row 2")
    process = batch.start(batch.numbered(3), "-j1")
    provider.wait_for(2)
    (tenon.home / "results").rename(tenon.home / "trash")
    shutil.rmtree(tenon.home / "trash")
    released.set()
    assert (tenon.wait(process).returncode, batch.answers()) == (0, all_of(3))


def test_the_working_folder_may_be_renamed_during_a_run(batch, provider, tenon):
    old, new = tenon.write("old/out.jsonl", "").parent, tenon.home / "new"
    shutil.copy(tenon.home / "echo.json", old)
    batch.out = "out.jsonl"
    released = pause_at(provider, "row 1")
    process = batch.start(batch.numbered(3), "-j2", cwd=old)
    provider.wait_for(3)
    old.rename(new)
    released.set()
    batch.out = new / "out.jsonl"
    assert (tenon.wait(process).returncode, batch.answers(), old.exists()) == (0, all_of(3), False)


def test_a_second_batch_that_took_the_name_keeps_it(batch, provider, tenon):
    source = batch.numbered(4)
    released = pause_at(provider, "row 2")
    first = batch.start(source, "-j1")
    provider.wait_for(2)
    first.send_signal(signal.SIGSTOP)
    os.waitpid(first.pid, os.WUNTRACED)
    batch.out.unlink()
    second = batch.start(source, "-j1")
    provider.wait_for(4)
    first.send_signal(signal.SIGCONT)
    saved = tenon.home / "out.jsonl.tenon-saved-1"
    wait_until(saved.exists)
    released.set()
    stopped = tenon.wait(first)
    assert (stopped.returncode, saved.name in stopped.stderr) == (2, True)
    assert (tenon.wait(second).returncode, batch.answers()) == (0, all_of(4))
    shutil.copy(saved, batch.out)
    assert batch.answers()[:1] == all_of(1)


def test_a_full_disk_during_a_retry_leaves_every_line(batch, provider):
    source = fail_all(batch, 20)
    limit = batch.out.stat().st_size + 5000

    def limit_file_size():
        signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
        resource.setrlimit(resource.RLIMIT_FSIZE, (limit, limit))

    provider.reply(echo)
    options = {"preexec_fn": limit_file_size, "env": {"TENON_STORE": "off"}}
    assert "cannot write" in batch(source, "-j1", "--retry-failed", expect=2, **options).stderr
    assert len(batch.lines()) == 20
    batch(source, "--retry-failed")
    assert (batch.answers(), len(provider.requests)) == (all_of(20), 20 + 20 + 1)


@pytest.mark.parametrize("kind", ["edited", "created", "in a folder"])
def test_an_attachment_that_changes_during_the_run_makes_its_row_bad(batch, provider, tenon, kind):
    tenon.write("in/a.txt", "row 1")
    if kind != "created":
        tenon.write("in/b.pdf", "%PDF-old")
    folder = kind == "in a folder"
    source = "in" if folder else batch.rows({"input": "row 1"}, {"attachments": ["in/b.pdf"]})
    released = pause_at(provider, "row 1")
    process = batch.start(source, "-j1")
    provider.wait_for(1)
    tenon.write("in/b.pdf", "%PDF-new")
    released.set()
    assert (tenon.wait(process).returncode, len(provider.requests)) == (1, 1)
    assert batch.lines()[1]["status"] == "bad_row"
    assert "b.pdf changed after the batch had started" in batch.answers()[1][1]
    batch(source, *["--accept-changes"] * folder)
    assert len(provider.requests) == 2


@pytest.mark.parametrize(
    ("failure", "flags"),
    [
        (Raw("busy", 503), []),
        (Raw("oops", 500), []),
        (Raw("late", 504), []),
        (Hangup(), []),
        (Answer("late", delay=30), ["--timeout-seconds=0.1"]),
    ],
    ids=["503", "500", "504", "hang-up", "silence"],
)
def test_a_provider_that_is_down_stops_the_batch(batch, provider, failure, flags):
    provider.reply(failure)
    summary = batch(batch.numbered(40), "-j1", "--retries=0", "--json", *flags, expect=1).json()
    assert (summary["stopped_by"], summary["not_run"]) == ("provider_error", 30)


def test_ten_rows_that_crash_the_server_do_not_hold_up_the_rest(batch, provider):
    source = batch.numbered(13)
    provider.reply(lambda call: echo(call) if int(prompt_of(call)[4:]) > 10 else Raw("oops", 500))
    batch(source, "-j1", "--retries=0", expect=1)
    batch(source, "-j1", "--retries=0", "--retry-failed", expect=1)
    assert batch.answers()[10:] == all_of(13)[10:]


def test_a_row_runs_once_its_changed_attachment_is_put_back(batch, provider, tenon):
    image = b"\x89PNG\r\n\x1a\n" + bytes(40)
    scan = tenon.write("scan.png", image)
    rows = batch.rows({"input": "first"}, {"input": "second", "attachments": ["scan.png"]})
    released = pause_at(provider, "first")
    process = batch.start(rows, "-j1")
    provider.wait_for(1)
    scan.write_bytes(image + b"more")
    released.set()
    assert "add --accept-changes" in tenon.wait(process).stderr
    scan.write_bytes(image)
    batch(rows, "--accept-changes")
    assert batch.prompts() == ["first", "image_url+text"]
