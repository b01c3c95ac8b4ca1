"""Python's batches: their inputs, stops, files and rules."""

import asyncio
import csv
import gc
import itertools
import os
import pickle
import signal
import sys
import time
from threading import Event
from types import SimpleNamespace

import pytest
from pydantic import BaseModel, field_validator

import tenon as tn
from support import Raw
from support.batcher import SCHEMA, all_of, echo, prompt_of
from support.documents import CONFIG, SENTENCE, TEXT_ONLY, pdf, script, workbook, written_as

FOREVER = Raw(itertools.repeat(b" "), pause=0.01)
REJECTED = Raw({"error": {"message": "Incorrect API key provided"}}, 401)
DEAR = {"model": "openai/dear", "max_output_tokens": 20, "max_calls": 1}  # $0.02 a row


class Echo(BaseModel):
    echo: str


@pytest.fixture(params=["thread", "asyncio"])
def drain(request, py, batch):
    """Lists the results of `batch` or `abatch`. After an exception they are in `drain.results`."""

    async def on_loop(*args, **options):
        async for result in py.abatch(*args, **options):
            run.results.append(result)

    def run(*args, **options):
        run.results = []
        if request.param == "thread":
            run.results.extend(py.batch(*args, mode="json", **options))
        else:
            asyncio.run(on_loop(*args, mode="json", **options))
        return run.results

    return run


def texts(count):
    return [f"row {number}" for number in range(1, count + 1)]


def answers(results):
    return [(r.id, r.parsed_output["echo"] if r.ok else r.status) for r in results]


def table_in(path):
    with open(path, newline="", encoding="utf-8-sig") as file:
        return list(csv.DictReader(file))


def test_each_input_has_a_result_with_its_id(drain, tenon, batch):
    key = ("any", object)
    rows = [
        "a",
        {"id": "T-2", "input": "b"},
        "",
        None,
        {"id": 5.5, "input": float("nan")},
        tenon.home / "missing.txt",
        {"id": key, "input": tenon.write("c.txt", "c")},
        {"id": "T-2", "input": "d"},
    ]
    results = drain(Echo, rows)
    bad = [(3, "bad_row"), (4, "bad_row"), (5.5, "bad_row"), (6, "bad_row")]
    assert answers(results) == [(1, "a"), ("T-2", "b"), *bad, (key, "c"), ("T-2", "d")]
    assert sorted(batch.prompts()) == list("abcd")
    assert results[1].to_dict()["id"] == "T-2" and results[1].output == Echo(echo="b")
    assert answers(pickle.loads(pickle.dumps(results))) == answers(results)
    with pytest.raises(tn.InputError, match=r"missing\.txt"):
        _ = results[5].output
    assert repr(results[2]).startswith("<Result bad_row: errors=")


def test_it_reads_no_further_than_a_slow_row_allows(py, batch, provider):
    read, release = [], Event()

    def endless():
        for number in itertools.count():
            read.append(number)
            if len(read) == 128:
                release.set()
            yield str(number)

    provider.reply(lambda r: (prompt_of(r) != "0" or release.wait(60)) and echo(r))
    results = py.batch(SCHEMA, endless(), concurrency=2)
    assert read == []
    assert next(results).output == {"echo": "0"} and len(read) == 128


def test_a_rejected_key_stops_it_after_the_results_before(drain, provider):
    provider.reply(echo, echo, REJECTED)
    with pytest.raises(tn.ProviderError, match=r"10 failures in a row.*API key") as stop:
        drain(SCHEMA, texts(500), concurrency=1)
    assert [r.status for r in drain.results] == ["ok"] * 2 + ["provider_error"] * 10
    assert len(provider.requests) == 12 and stop.value.result is drain.results[-1]
    assert str(pickle.loads(pickle.dumps(stop.value))) == str(stop.value)
    assert len(drain(SCHEMA, texts(10))) == 10  # no row was left, so nothing was cut short


def test_a_setting_that_no_row_can_use_raises(drain, provider):
    with pytest.raises(tn.UsageError, match=r"max_cost=.*no known price"):
        drain(SCHEMA, texts(3), model="openai/unpriced", max_cost=1)
    for wrong in ({"max_cost": 0}, {"rpm": "many"}, {"explode": "echo"}, {"retry_failed": True}):
        with pytest.raises(tn.UsageError, match=next(iter(wrong))):
            drain(SCHEMA, texts(3), **wrong)
    assert provider.requests == []


def test_a_spending_limit_stops_it_and_the_output_resumes_it(drain, batch):
    table = batch.tenon.home / "t.csv"
    with pytest.raises(tn.LimitError, match=r"max_cost, with \$0\.06 charged"):
        drain(Echo, texts(9), max_cost=0.05, **DEAR)
    assert answers(drain.results) == all_of(3)
    with pytest.raises(tn.LimitError):
        drain(Echo, texts(5), max_cost=0.05, table=table, **DEAR)
    assert [row["status"] for row in table_in(table)] == ["ok"] * 3 + ["not_run"] * 2
    results = drain(Echo, texts(5), max_cost=0.04, table=table, **DEAR)
    assert [r.output for r in results] == [Echo(echo=text) for text in texts(5)]
    assert [row["echo"] for row in table_in(table)] == texts(5) and len(batch.prompts()) == 8


def test_a_frame_that_is_stopped_keeps_its_results(py, batch):
    with pytest.raises(tn.LimitError) as stop:
        tn.to_frame(py.batch(Echo, texts(9), max_cost=0.05, **DEAR))
    assert list(tn.to_frame(stop.value.results)["echo"]) == texts(3)


def test_rates_space_the_calls(py, batch):
    started = time.monotonic()
    assert all(py.batch(SCHEMA, texts(4), rpm=600))
    assert time.monotonic() - started > 0.25


@pytest.mark.parametrize("as_path", [True, False])
def test_python_and_the_command_resume_each_other(drain, batch, as_path):
    rows = [{"input": "a"}, {"id": "x", "input": "b", "context": {"n": 1}}, {"input": "c"}, {}]
    source = batch.rows(*rows)
    contract = tn.Contract.load(batch.tenon.home / "echo.json", Echo)
    batch(source, expect=1)
    batch.out.write_text("".join(batch.out.read_text().splitlines(True)[:2]))
    results = drain(contract, source if as_path else rows, output=batch.out)
    assert answers(results) == [(1, "a"), ("x", "b"), (3, "c"), (4, "bad_row")]
    assert [r.output for r in results[:3]] == [Echo(echo=text) for text in "abc"]
    assert [r.to_json() for r in results] == batch.out.read_text().splitlines()
    batch(source, expect=1)
    assert sorted(batch.prompts()) == list("abcc")
    with pytest.raises(tn.InputError, match=r"has changed.*accept_changes="):
        drain(contract, rows[:3], output=batch.out)


def test_a_kept_result_must_pass_this_runs_type_and_rules(drain, batch, provider, caplog):
    class Picky(Echo):
        @field_validator("echo")
        @classmethod
        def not_the_first(cls, value):
            assert value != "row 1"
            return value.upper()

    source = batch.numbered(3)
    batch(source)
    provider.reply({"echo": "new"})
    rule = tn.Rule(
        lambda output, text: output.echo != text.upper() or "3" not in text, takes_input=True
    )
    contract = tn.Contract.load(batch.tenon.home / "echo.json", Picky, rules=[rule])
    results = drain(contract, source, output=batch.out)
    assert [r.output.echo for r in results] == ["NEW", "ROW 2", "NEW"]
    assert batch.answers() == [(1, "new"), (2, "row 2"), (3, "new")]
    assert "are run again: 2" in caplog.text


def test_failed_rows_are_retried_on_request(drain, batch, provider):
    provider.reply(echo, REJECTED)
    with pytest.raises(tn.OutageError):
        drain(Echo, texts(15), output=batch.out, concurrency=1)
    assert len(drain.results) == 11
    provider.reply(echo)
    assert sum(r.ok for r in drain(Echo, texts(15), output=batch.out)) == 5
    assert answers(drain(Echo, texts(15), output=batch.out, retry_failed=True)) == all_of(15)
    assert batch.answers() == all_of(15)


def test_the_files_are_whole_after_the_last_result_and_after_a_break(py, batch, provider):
    table = batch.tenon.home / "t.csv"
    provider.reply(lambda r: echo(r) if prompt_of(r) == "row 1" else FOREVER)
    for _ in py.batch(SCHEMA, texts(2), table=table):
        provider.wait_for(2)
        break
    assert provider.hung_up.wait(30)
    assert [row["status"] for row in table_in(table)] == ["ok", "not_run"]
    provider.reply(echo)
    results = py.batch(SCHEMA, texts(2), table=table)
    assert next(results).ok and next(results).ok
    assert [row["echo"] for row in table_in(table)] == texts(2)


def test_a_table_that_cannot_be_written_after_a_break_is_reported(py, batch, caplog):
    table = batch.tenon.home / "t.csv"
    for _ in py.batch(SCHEMA, texts(2), table=table, concurrency=1):
        table.mkdir()
        break
    assert "the table must be a file of its own" in caplog.text


def test_a_pipe_among_the_paths_costs_only_its_row(drain, tenon, batch):
    os.mkfifo(tenon.home / "pipe")
    assert answers(drain(Echo, [tenon.home / "pipe", "a"])) == [(1, "bad_row"), (2, "a")]


def test_evaluate_says_which_sheet_it_read(py, tenon, batch, caplog):
    book = workbook(New=[["input", "expected.echo"], ["a", "a"]], Old=[["input"]])
    py.client.evaluate(
        Echo, tenon.write("labels.xlsx", book), results=[{"id": 1, "status": "refused"}]
    )
    assert 'only "New" is read; choose another with sheet=' in caplog.text


def test_it_takes_folders_files_and_workbooks(drain, tenon, batch, monkeypatch):
    tenon.write(tenon.config, CONFIG)
    monkeypatch.setenv("TMPDIR", str(tenon.write("tmp/kept", "").parent))
    paths = [
        tenon.write("in/a.docx", written_as("docx")),
        tenon.write("in/b.pdf", pdf("One")[:60]),
        tenon.write("in/c.txt", "c"),
    ]
    expected = [f"{SENTENCE}\n\nVAT 42\n", "bad_row", "c"]
    by_name = list(zip([path.name for path in paths], expected, strict=True))
    assert answers(drain(Echo, tenon.home / "in", model=TEXT_ONLY)) == by_name
    assert [path.name for path in (tenon.home / "tmp").iterdir()] == ["kept"]
    for options in ({}, {"output": batch.out}):
        assert answers(drain(Echo, paths, model=TEXT_ONLY, **options)) == list(
            enumerate(expected, 1)
        )
    tenon.write("in/c.txt", "changed")
    with pytest.raises(tn.InputError, match="an attached file"):
        drain(Echo, paths, model=TEXT_ONLY, output=batch.out)
    book = tenon.write("rows.xlsx", workbook(S=[["No", "Text"], ["007", "x"], [8, None]]))
    results = drain(Echo, book, input_column="text", id_column="no")
    assert answers(results) == [("007", "x"), ("8", "bad_row")]


def test_a_notice_comes_before_the_failure_that_it_explains(py, tenon, batch, caplog):
    book = tenon.write("rows.xlsx", workbook(Cover=[["Export"]], Rows=[["input"], ["a"]]))
    with pytest.raises(tn.InputError, match='no column "input"'):
        next(py.batch(SCHEMA, book))
    assert 'only "Cover" is read; choose another with sheet=' in caplog.text


def test_rules_get_each_rows_context_and_input(drain, batch):
    rule = tn.Rule(lambda *seen: heard.append(seen[1:]), takes_context=True, takes_input=True)
    rows = [{"input": "a", "context": {"n": 1}}, {"input": "b"}]
    for inputs, options in [(rows, {}), (rows, {"output": batch.out}), (batch.rows(*rows), {})]:
        heard = []
        drain(SCHEMA, inputs, rules=[rule], context={"n": 0}, concurrency=1, **options)
        assert heard == [({"n": 1}, "a"), ({"n": 0}, "b")]


def test_a_rows_context_need_not_be_json(drain, batch):
    handle = object()
    rule = tn.Rule(lambda _, context: context["db"] is handle, takes_context=True)
    rows = [{"input": "a", "context": {"db": handle}}]
    for options in ({}, {"output": batch.out}, {"output": batch.out}):
        assert answers(drain(SCHEMA, rows, rules=[rule], **options)) == [(1, "a")]
    assert len(batch.prompts()) == 2


def test_async_rules_run_at_once(py, batch):
    async def main():
        heard, everyone = [], asyncio.Event()

        async def waits_for_the_others(output):
            heard.append(output)
            if len(heard) == 8:
                everyone.set()
            await asyncio.wait_for(everyone.wait(), 30)

        options = {"rules": [waits_for_the_others], "output": batch.out}
        return answers([result async for result in py.abatch(Echo, texts(8), **options)])

    assert asyncio.run(main()) == all_of(8)
    assert asyncio.run(main()) == all_of(8) and len(batch.prompts()) == 8  # and on kept results


def test_the_wait_for_a_rule_leaves_time_for_the_repair(py, batch):
    seen = []

    def slow_once(output):
        if not seen:
            time.sleep(3.1)
        seen.append(output["echo"])
        return seen.count(output["echo"]) > 1

    results = list(py.batch(SCHEMA, ["a", "b"], rules=[slow_once], timeout_seconds=3, mode="json"))
    assert [(r.status, r.repair_count) for r in results] == [("ok", 1)] * 2


def test_a_rule_that_raises_ends_it(drain):
    with pytest.raises(ZeroDivisionError):
        drain(SCHEMA, texts(20), rules=[lambda output: 1 / 0])


def test_a_row_behind_a_slow_converter_is_not_lost_to_the_limit(py, tenon, batch, provider):
    gate = tenon.home / "gate"
    wait = script(tenon, "wait", f"until [ -e '{gate}' ]; do sleep 0.02; done; echo text")
    dear = {"takes_pdfs": False, "price": {"input": 0, "output": 1000}}
    tenon.write(tenon.config, {"models": {"openai/dear": dear}, "converters": {"pdf": wait}})
    provider.reply(lambda request: gate.touch() or echo(request))
    results = []
    with pytest.raises(tn.LimitError):
        results.extend(
            py.batch(SCHEMA, [tenon.write("a.pdf", pdf("One")), "b"], max_cost=0.01, **DEAR)
        )
    assert answers(results) == [(1, "not_run"), (2, "b")]


def test_a_fake_model_answers_a_folder_in_order(py, tenon, provider):
    tenon.write("in/a.docx", written_as("docx"))
    tenon.write("in/b.txt", "b")
    with tn.testing.fake([Echo(echo="1"), {"echo": 2, "x": 0}, {"echo": "2"}]) as model:
        results = tn.batch(Echo, tenon.home / "in", table=tenon.home / "t.csv")
        assert answers(results) == [("a.docx", "1"), ("b.txt", "2")]
    assert len(model.requests) == 3 and provider.requests == []


def test_batches_share_a_client_until_it_is_closed(py, batch):
    first, second = (py.batch(Echo, texts(30)) for _ in range(2))
    for one, other in itertools.islice(zip(first, second, strict=True), 20):
        assert one.output == other.output == py.run(Echo, one.output.echo).output
    py.client.close()
    with pytest.raises(tn.CancelledError):
        next(first)
    del second
    gc.collect()
    assert next(py.batch(Echo, ["again"])).ok


def test_cancelling_abatch_hangs_up(py, batch, provider):
    provider.reply(FOREVER)

    async def main():
        task = asyncio.ensure_future(anext(py.abatch(SCHEMA, ["a"], output=batch.out)))
        await asyncio.to_thread(provider.wait_for, 1)
        task.cancel()
        await asyncio.wait([task])

    asyncio.run(main())
    assert provider.hung_up.wait(30)


def test_ctrl_c_keeps_what_is_done(py, tenon, batch, provider):
    provider.reply(echo, FOREVER)
    call = f"tenon.batch({SCHEMA}, {texts(3)}, concurrency=1, output='out.jsonl')"
    process = py.start("-c", f"import tenon; list({call})")
    provider.wait_for(2)
    process.send_signal(signal.SIGINT)
    assert tenon.wait(process).stderr.endswith("KeyboardInterrupt\n")
    assert batch.answers() == all_of(1)


def test_a_fork_or_an_exit_in_the_middle(py, batch):
    source = f"""
        import os, sys, tenon
        results = tenon.batch({SCHEMA}, {texts(30)}, output="out.jsonl")
        next(results)
        if not os.fork():
            try:
                next(results)
            except tenon.CancelledError:
                print("child", next(tenon.batch({SCHEMA}, ["a"])).status)
            sys.exit()
        os.wait()
        print("parent", next(results).status)
    """
    assert py.script(source, PYTHONWARNINGS="ignore") == "child ok\nparent ok\n"


def test_progress_in_a_terminal_a_log_and_a_notebook(py, batch, capsys, monkeypatch):
    def run(inputs=("a", "", "b")):
        list(py.batch(SCHEMA, inputs, progress=True, **DEAR))
        return capsys.readouterr().err

    assert run(iter(["a"])) == "tenon: 1/?  1 ok  0 failed  $0.0200\n"
    monkeypatch.setattr(sys.stderr, "isatty", lambda: True)
    monkeypatch.setenv("COLUMNS", "80")
    assert run().endswith(f"\r[{'#' * 20}] 3/3  2 ok  1 failed  $0.0400\033[K\n")
    shown = []

    def display(bundle, **_):
        shown.append(bundle["text/html"])
        return SimpleNamespace(update=display)

    notebook = SimpleNamespace(
        get_ipython=lambda: SimpleNamespace(kernel=None), display=SimpleNamespace(display=display)
    )
    monkeypatch.setitem(sys.modules, "IPython", notebook)
    assert run() == ""
    assert shown[0].startswith('<progress value="0" max="3">')
    assert shown[-1] == '<progress value="3" max="3"></progress> 3/3  2 ok  1 failed  $0.0400'
