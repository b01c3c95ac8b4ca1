"""Forking while other threads use tenon."""

from support import Answer
from support.stores import SqliteStore

PROGRAM = """
    import faulthandler, os, threading, tenon
    SCHEMA = {"type": "object", "properties": {"s": {"type": "string", "pattern": "^[a-z]+$"}}}

    def in_child(work):
        if pid := os.fork():
            return os.waitstatus_to_exitcode(os.waitpid(pid, 0)[1])
        faulthandler.dump_traceback_later(60, exit=True)
        work()
        os._exit(0)
"""


def test_no_child_blocks_or_loses_its_row(py, tenon, provider):
    provider.reply({"s": "a"})
    source = """
    def ask(name):
        result = tenon.run(tenon.Contract(SCHEMA, name=name), "Go.", cache_seconds=1, cache="refresh")
        assert result.status == "ok" and not result.warnings, result.warnings

    def stream():
        list(tenon.stream_partial(SCHEMA, "Go."))

    def reopen():
        with tenon.Client() as client:
            list(client.batch(SCHEMA, ["Go."]))

    def repeat(work):
        while not done:
            work()

    done = False
    works = [lambda: ask("parent"), stream, reopen]
    threads = [threading.Thread(target=repeat, args=[work]) for work in works]
    for thread in threads:
        thread.start()
    print({in_child(lambda: ask("child")) for _ in range(int(os.environ["FORKS"]))})
    done = True
    """
    forks = 30
    assert py.script(PROGRAM + source, FORKS=str(forks), PYTHONWARNINGS="ignore") == "{0}\n"
    store = SqliteStore(tenon.store)
    assert len(store.sql("SELECT id FROM log WHERE workflow = 'child'")) == forks
    assert store.sql("PRAGMA integrity_check") == [("ok",)]


def test_a_child_does_not_wait_for_its_parents_request(py, provider):
    provider.reply(Answer('{"s": "a", "more": "', endless="x", pause=0.01))
    source = """
    def go_on():
        try:
            list(events)
        except tenon.CancelledError as error:
            print(error, flush=True)
        tenon.close()

    events = tenon.stream(SCHEMA, "Go.", mode="json")
    next(events)
    print(in_child(go_on))
    """
    printed = py.script(PROGRAM + source, PYTHONWARNINGS="ignore")
    assert printed == "the request belongs to the process that this one forked from\n0\n"


def test_a_fork_waits_for_the_imports_of_a_first_call(py, provider):
    provider.reply({"s": "a"})
    source = """
    import dataclasses, sys, time

    @dataclasses.dataclass
    class Word:
        s: str

    threading.Thread(target=tenon.run, args=[Word, "Go."]).start()
    while "pydantic" not in sys.modules:
        time.sleep(0.001)
    print(in_child(lambda: tenon.run(Word, "Go.")))
    """
    assert py.script(PROGRAM + source, PYTHONWARNINGS="ignore") == "0\n"
