"""The Python package: streams, batches, asyncio, threads, signals and processes."""

import asyncio
import itertools
import json
import re
import signal
from concurrent.futures import ThreadPoolExecutor
from threading import Barrier, Event

import pytest

import tenon as tn
from support import ROOT, Answer, Raw
from support.stores import SqliteStore

COUNT = {"type": "object", "required": ["n"], "properties": {"n": {"type": "integer"}}}
ENDLESS = Answer('{"n": 1, "more": "', endless="x", pause=0.01)
FOREVER = Raw(itertools.repeat(b" "), pause=0.01)


def echo(request):
    return {"n": int(request.body["messages"][-1]["content"])}


async def collect(events):
    return [event async for event in events]


@pytest.fixture(params=["thread", "asyncio"])
def drain(request, py):
    """drain("stream", ...) lists what the blocking or the async form gives."""
    if request.param == "thread":
        return lambda name, *args, **more: list(getattr(py, name)(*args, **more))
    return lambda name, *args, **more: asyncio.run(collect(getattr(py, f"a{name}")(*args, **more)))


def test_a_stream_gives_parts_restarts_and_the_result(drain, provider):
    provider.reply({"n": 3}, {"n": 4})
    first, restart, second, result = drain("stream", COUNT, "Go.", rules=[lambda o: o["n"] == 4])
    assert (first, second) == (tn.Part("/n", 3), tn.Part("/n", 4))
    assert isinstance(restart, tn.Restart) and result.output == {"n": 4}


def test_leaving_a_stream_hangs_up(py, provider):
    provider.reply(ENDLESS)
    for event in py.stream(COUNT, "Go.", mode="json"):
        assert event == tn.Part("/n", 1)
        break
    assert provider.hung_up.wait(30)


def test_a_batch_keeps_its_order_and_its_concurrency(drain, provider):
    together = Barrier(4)

    def in_fours(request):
        together.wait(30)
        return echo(request)

    provider.reply(in_fours)
    results = drain("batch", COUNT, map(str, range(20)), concurrency=4)
    assert [result.output["n"] for result in results] == list(range(20))
    assert provider.peak_concurrency == 4


def test_rows_have_their_own_values_and_statuses(drain, provider):
    provider.reply(echo)
    rule = {"name": "cap", "check": "output.n <= context.most"}
    contract = tn.Contract(COUNT, prompt="{{vars.tens}}{{input}}", rules=[rule])
    rows = ["1", {"input": "2", "vars": {"tens": 5}}, {"input": "3", "context": {"most": 0}}]
    results = drain("batch", contract, rows, vars={"tens": 1}, context={"most": 99}, repair=0)
    assert [result.parsed_output for result in results] == [{"n": 11}, {"n": 52}, None]


def test_a_batch_waits_out_rate_limits(py, provider):
    provider.reply(Raw({}, 429, {"retry-after-ms": "1"}), {"n": 1})
    assert next(py.batch(COUNT, ["1"], retries=0)).ok


def test_a_bad_row_raises_after_the_results_before_it(py, provider):
    provider.reply(echo)
    results = py.batch(COUNT, ["1", "2", {"text": "3"}, "4"])
    assert [next(results).output, next(results).output] == [{"n": 1}, {"n": 2}]
    with pytest.raises(tn.InputError, match="unknown key 'text'"):
        next(results)
    assert len(provider.requests) == 2
    with pytest.raises(TypeError, match="iterable"):
        py.batch(COUNT, "12")


def test_async_calls_overlap_and_take_async_rules(py, provider):
    provider.reply(echo)

    async def main():
        heard, everyone = [], asyncio.Event()

        async def waits_for_the_others(output):
            heard.append(output)
            if len(heard) == 5:
                everyone.set()
            await everyone.wait()
            if output["n"] == 0:
                raise ValueError("not zero")

        options = {"rules": [waits_for_the_others], "repair": 0, "check": False}
        return await asyncio.gather(*(py.arun(COUNT, str(n), **options) for n in range(5)))

    assert [result.ok for result in asyncio.run(main())] == [False, True, True, True, True]
    with pytest.raises(TypeError, match="needs arun"):
        py.run(COUNT, "1", rules=[collect])


def test_cancelling_a_task_hangs_up(py, provider):
    provider.reply(FOREVER, {"n": 2})

    async def main():
        task = asyncio.create_task(py.arun(COUNT, "Go."))
        await asyncio.to_thread(provider.wait_for, 1)
        task.cancel()
        with pytest.raises(asyncio.CancelledError):
            await task
        return await py.arun(COUNT, "Go.")

    assert asyncio.run(main()).output == {"n": 2}
    assert provider.hung_up.wait(30)


def test_threads_share_a_client(py, provider):
    provider.reply(echo)
    with ThreadPoolExecutor(8) as pool:
        outputs = pool.map(lambda n: py.run(COUNT, str(n), rules=[bool]).output, range(64))
    assert [output["n"] for output in outputs] == list(range(64))


def test_closing_cancels_what_runs_and_the_client_opens_again(py, provider):
    provider.reply(FOREVER, {"n": 2})
    asked, closed = Event(), Event()

    def slow(output):
        asked.set()
        return closed.wait(30)

    with ThreadPoolExecutor() as pool:
        on_the_wire = pool.submit(py.run, COUNT, "Go.")
        provider.wait_for(1)
        in_a_rule = pool.submit(py.run, COUNT, "Go.", rules=[slow])
        assert asked.wait(30)
        py.client.close()
        closed.set()
        for waiting in (on_the_wire, in_a_rule):
            assert isinstance(waiting.exception(), tn.CancelledError)
    assert py.run(COUNT, "Go.").output == {"n": 2}


def test_ctrl_c_hangs_up_and_is_logged(py, tenon, provider):
    provider.reply(FOREVER)
    process = py.start("-c", f"import tenon; tenon.run({COUNT}, 'Go.')")
    provider.wait_for(1)
    process.send_signal(signal.SIGINT)
    done = tenon.wait(process)
    assert done.returncode == -signal.SIGINT and done.stderr.endswith("KeyboardInterrupt\n")
    assert SqliteStore(tenon.store).sql("SELECT status FROM log") == [("cancelled",)]


def test_python_may_end_in_the_middle_of_a_stream(py, provider):
    provider.reply(ENDLESS)
    source = f"import tenon; s = tenon.stream({COUNT}, 'Go.', mode='json'); print(next(s))"
    assert py.script(source) == "Part(path='/n', value=1)\n"


def test_forked_workers_call_and_log_too(py, tenon, provider):
    provider.reply(echo)
    source = f"""
        import functools, multiprocessing, tenon
        ask = functools.partial(tenon.run, tenon.Contract({COUNT}))
        ask("0")
        with multiprocessing.get_context("fork").Pool(2) as pool:
            print([result.output["n"] for result in [*pool.map(ask, "123"), ask("4")]])
    """
    assert py.script(source) == "[1, 2, 3, 4]\n"
    assert len(SqliteStore(tenon.store).sql("SELECT status FROM log")) == 5


@pytest.mark.parametrize(
    "ending",
    [
        "ask()",
        "ask(); sys.exit()",
        "ask(); sys.modules['tenon'].close(); os._exit(0)",
        "os.wait() if os.fork() else work()",
        "p = multiprocessing.get_context('spawn').Process(target=work); p.start(); p.join()",
    ],
)
def test_the_last_row_is_kept_however_a_process_ends(py, tenon, provider, ending):
    provider.reply({"n": 1})
    py.script(f"""
        import multiprocessing, os, sys
        def ask():
            import tenon
            tenon.run({COUNT}, "Go.")
        def work():
            ask()
            os._exit(0)
        if __name__ == "__main__":
            {ending}
    """)
    assert SqliteStore(tenon.store).sql("SELECT status FROM log") == [("ok",)]


def test_a_case_is_committed_before_its_result(py, tenon, provider):
    provider.reply({"n": "one"})
    printed = py.script(f"""
        import os, tenon
        print(tenon.run({COUNT}, "Go.", check=False, on_failure="review").review_id, flush=True)
        os._exit(0)
    """)
    assert SqliteStore(tenon.store).sql("SELECT review_id FROM log") == [(printed.strip(),)]


def test_a_store_that_fails_is_logged(py, tenon, provider, monkeypatch, caplog):
    monkeypatch.setenv("TENON_STORE", str(tenon.write("notes.txt", "no database\n" * 99)))
    provider.reply({"n": 1})
    assert py.run(COUNT, "Go.").ok
    py.client.close()
    assert "requests are not being logged" in caplog.text


def test_a_collector_that_fails_is_logged(py, provider, monkeypatch, caplog):
    monkeypatch.setenv("OTEL_EXPORTER_OTLP_ENDPOINT", provider.url)
    monkeypatch.setenv("TENON_TRACE_WAIT_MS", "30000")
    provider.reply({"n": 1})
    assert py.run(COUNT, "Go.").ok
    py.client.close()
    assert [record.name for record in caplog.records if "404" in record.message] == ["tenon"]


def test_pydantic_is_optional(py, provider):
    provider.reply({"n": 1})
    source = f"""
        import sys
        sys.modules["pydantic"] = sys.modules["typing_extensions"] = None
        import tenon
        print(tenon.run({COUNT}, "Go.").output)
        try:
            tenon.run(int, "Go.")
        except tenon.ContractError as error:
            print(error)
    """
    assert re.fullmatch(r"\{'n': 1\}\n.*pip install pydantic\n", py.script(source))


def test_the_dask_example_runs_on_a_local_cluster(py, tenon, provider):
    def triage(request):
        summary = request.body["messages"][-1]["content"]
        labels = {"category": "other", "priority": "low", "requires_human_review": False}
        return {"summary": summary, **labels}

    provider.reply(triage)
    tickets = tenon.write("tickets.csv", "input\n" + "".join(f"t{n}\n" for n in range(205)))
    done = tenon.wait(py.start(ROOT / "examples" / "dask_extract.py", tickets), timeout=200)
    assert done.returncode == 0, done.stderr
    summaries = [json.loads(line)["output"]["summary"] for line in done.stdout.splitlines()]
    assert summaries == [f"Ticket: t{n}" for n in range(205)]


def test_the_manuals_examples_run_and_are_well_typed(py, tenon, provider):
    provider.reply(
        {
            "summary": "Billed.",
            "category": "billing",
            "priority": "low",
            "requires_human_review": True,
        }
    )
    (tenon.home / "examples").symlink_to(ROOT / "examples")
    blocks = re.findall(
        r"```python\n(.*?)```", (ROOT / "docs/reference/python.md").read_text(), re.DOTALL
    )
    printed = py.script("\n".join(blocks), ANTHROPIC_BASE_URL=provider.url)
    assert printed.startswith("billing 20 ") and "/summary Billed." in printed
    reveal = (
        'reveal_type(tenon.run(Ticket).output)\nreveal_type(tenon.run({"type": "null"}).output)'
    )
    program = tenon.write("typed.py", "\n".join([*blocks, reveal]))
    options = ["--strict", "--cache-dir", ROOT / ".mypy_cache"]
    checked = tenon.wait(py.start("-m", "mypy", *options, program), timeout=200)
    assert checked.returncode == 0, checked.stdout
    assert re.findall(r'Revealed type is "(.*)"', checked.stdout) == ["typed.Ticket", "Any"]
