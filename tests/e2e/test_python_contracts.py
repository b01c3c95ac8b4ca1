"""Contract.save(), tenon.test, and MODULE:NAME on the command line."""

import json
import pickle
import random
import signal
import sys
import threading
import venv
from decimal import Decimal
from pathlib import Path
from typing import Annotated, Literal

import pytest
from pydantic import UUID4, BaseModel, Field, HttpUrl, PastDate, field_validator

import tenon as tn
from support import Answer
from support.binding import PACKAGE_FOLDER
from support.team import CONTRACT, INVALID, VALID, model

MODULE = """
from typing import Literal
import tenon
from pydantic import BaseModel, Field, field_validator

class Ticket(BaseModel, extra="forbid"):
    summary: str = Field(max_length=40)
    category: Literal["billing", "outage"]
    urgent: bool = False
    tags: list[Literal["card"]] = Field([], max_length=3)

class Checked(Ticket):
    @field_validator("summary")
    @classmethod
    def is_brief(cls, summary):
        return summary

TESTS = [{"input": "I was billed twice."}, {"input": "Refund me."}]
triage = tenon.Contract(Ticket, tests=TESTS, policy={"min_samples": 2})
count = 3
"""


class Ticket(BaseModel, extra="forbid"):
    summary: str = Field(max_length=40)
    category: Literal["billing", "outage"]
    urgent: bool = False
    tags: list[Literal["card"]] = Field([], max_length=3)


class Checked(Ticket):
    @field_validator("summary")
    @classmethod
    def is_brief(cls, summary):
        return summary


TESTS = [{"input": "I was billed twice."}, {"input": "Refund me."}]
TRIAGE = tn.Contract(Ticket, tests=TESTS, policy={"min_samples": 2})


def flags(py):
    return ["--model", py.target["model"], "--base-url", py.target["base_url"]]


@pytest.mark.parametrize("name", ["other.yaml", "請求.json"])
def test_a_saved_file_is_the_same_contract(tmp_path, name):
    pieces = [
        *"ab \n\t\r:#-'\"\\{[,|>!&*%@`~\x00\x85\u2028\ufeffé😀",
        "null",
        "1e3",
        "no",
        ": ",
        "\n\n",
    ]
    chance = random.Random(1)
    texts = ["".join(chance.choices(pieces, k=chance.randrange(6))) for _ in range(1500)]
    texts += ["k" * 2000, "two\nlines\n", "two\n\n  lines", "<<", ".5", "a.b", "x?", "---\n..."]
    numbers = [1e-7, Decimal("1.10"), Decimal("1E+400"), 10**30, -0.0]
    values = [numbers, {t: [t, {"a": t}] for t in texts}, *([t] for t in texts), [[], {}, [[None]]]]
    for contract in (
        tn.Contract({"type": "object", "examples": values}),
        tn.Contract(Ticket, instructions="One.\n  Two.\n", tools=[Ticket], version="007"),
        tn.Contract(CONTRACT),
        tn.Contract(None),
        pickle.loads(pickle.dumps(TRIAGE)),
    ):
        contract.save(tmp_path / name)
        saved = tn.Contract.load(tmp_path / name)
        assert (saved.sha256, saved.workflow) == (contract.sha256, contract.workflow)


def test_it_says_what_it_leaves_out(tmp_path):
    contract = tn.Contract(list[Checked], rules=[tn.Rule(bool, name="polite")])
    with pytest.warns(UserWarning, match="only in Python: Checked.is_brief, polite"):
        contract.save(tmp_path / "c.yaml")
    text = (tmp_path / "c.yaml").read_text()
    assert "#   Checked.is_brief\n" in text and "enum: [billing, outage]\n" in text


def test_it_names_the_constraints_that_a_schema_cannot_hold():
    kind = tuple[PastDate, HttpUrl, UUID4, dict[int, Path], Annotated[str, Field(pattern=r"\pL")]]
    assert tn.Contract(kind).python_checks == [
        "the limits of a date",
        "the scheme of a URL",
        "the version of a UUID",
        "the keys of a dict",
        r"the pattern \pL",
    ]


def test_a_loaded_contract_still_finds_its_files_or_is_not_saved(tenon):
    tenon.write("a/schema.json", CONTRACT["schema"])
    loaded = tn.Contract.load(tenon.write("a/請求.yaml", "schema: schema.json"))
    loaded.save(tenon.home / "b.yaml")
    assert tn.Contract.load(tenon.home / "b.yaml").workflow == loaded.workflow
    before = (tenon.home / "b.yaml").read_text()
    with pytest.raises(tn.ContractError, match="b.yaml would not load"):
        tn.Contract.load(tenon.write("a/c.json", {"$ref": "schema.json"})).save(
            tenon.home / "b.yaml"
        )
    assert (tenon.home / "b.yaml").read_text() == before and not list(tenon.home.glob(".*.yaml"))
    with pytest.raises(tn.InputError, match="cannot write"):
        loaded.save(tenon.home / "nowhere" / "b.yaml")


def test_a_qualification_holds_for_the_type_the_file_and_the_module(py, provider, python):
    provider.reply(model())
    with pytest.raises(tn.UnqualifiedError, match=r"Call tenon\.test\(contract\)"):
        py.run(pickle.loads(pickle.dumps(TRIAGE)), "Help.", qualified_only=True)
    report = py.client.test(TRIAGE, **py.target)
    assert (report.passed, report.qualified) == (True, [py.target["model"]])
    assert py.run(TRIAGE, "Help.", qualified_only=True).contract_sha256 == TRIAGE.sha256
    TRIAGE.save(python.home / "saved.yaml")
    for operand in ("saved.yaml", "shop.models:triage"):
        arguments = ["--text", "Help.", "--json", "--qualified-only", *flags(py)]
        result = python("run", operand, *arguments, expect=0).json()
        assert (result["workflow"], result["contract_sha256"]) == ("Ticket", TRIAGE.sha256)

    provider.reply(model(ordinary=INVALID))
    report = py.client.test(TRIAGE, **py.target)
    assert not report and "failed" in str(report)
    with pytest.raises(tn.UnqualifiedError):
        py.run(TRIAGE, "Help.", qualified_only=True)


def test_the_report_is_the_commands_and_mistakes_cost_nothing(py, provider, tenon):
    path = tenon.write("triage.json", CONTRACT)
    (ours,) = py.client.test(path, offline=True, **py.target)
    (theirs,) = json.loads(tenon("test", path, "--offline", "--json", *flags(py)).stdout)
    assert ours | {"tested_at": 0} == theirs | {"tested_at": 0}
    for options in ({"runs": 0}, {"max_cost": -1}, {"tools": [Ticket]}):
        with pytest.raises(tn.UsageError):
            py.client.test(path, **options, **py.target)
    with pytest.raises(TypeError, match="tenon.Contract"):
        py.client.test(Ticket, tests=TESTS)
    assert not provider.requests
    provider.reply(model())
    with pytest.warns(UserWarning, match="do not run these checks in Python: Checked.is_brief"):
        assert py.client.test(Checked, **py.target).qualified == []


def test_under_a_fake_it_reaches_no_provider_and_qualifies_nothing(py, provider, tenon):
    with tn.testing.fake(lambda _: VALID) as fake:
        py.client.test(TRIAGE, **py.target)
        assert [entry["model"] for entry in py.client.test(TRIAGE)] == ["fake/model"]
    assert fake.requests and not provider.requests
    assert tenon("matrix", "--json", expect=0).json() == []


def test_ctrl_c_stops_the_tests_and_records_nothing(py, provider, tenon):
    called, over = threading.Event(), threading.Event()
    provider.reply(lambda _: (called.set(), over.wait(60), Answer(VALID))[-1])
    process = py.start("-c", f"import tenon; tenon.test({CONTRACT!r})")
    assert called.wait(60)
    process.send_signal(signal.SIGINT)
    stderr = tenon.wait(process, timeout=30).stderr
    over.set()
    assert stderr.endswith("KeyboardInterrupt\n")
    assert tenon("matrix", "--json", expect=0).json() == []


@pytest.fixture
def python(tenon):
    """The command, in a folder with the package `shop`."""
    tenon.env |= {"TENON_PYTHON": sys.executable, "PYTHONPATH": str(PACKAGE_FOLDER)}
    tenon.write("shop/__init__.py", "")
    tenon.write("shop/models.py", MODULE)
    return tenon


def test_each_command_takes_a_module(python, py, provider, serve):
    provider.reply(model())
    name = "shop.models:triage"
    python.write("rows.jsonl", '{"input": "a", "expected": {"category": "billing"}}\n')
    python.write("bad.json", INVALID)
    assert "tenon test shop.models:triage" in (
        python("run", name, "--text=a", "--qualified-only", *flags(py), expect=2).stderr
    )
    for command in (
        ["lint"],
        ["compile"],
        ["test"],
        ["batch", "rows.jsonl", "-o", "out.jsonl"],
        ["eval", "rows.jsonl"],
    ):
        python(
            command[0], name, *command[1:], *flags(py)[: 2 if command == ["lint"] else 4], expect=0
        )
    assert python("validate", "shop/models.py:Ticket", "bad.json", expect=1)
    TRIAGE.save(python.home / "old.yaml")
    python("diff", "old.yaml", name, expect=0)
    assert py.run(TRIAGE, "Help.", qualified_only=True).ok

    python.write("trap.py", "open('imported', 'w')")
    gateway = serve("--contracts", name, *flags(py))
    for asked, status in (("Ticket", 200), ("trap:X", 404)):
        body = {"model": asked, "messages": [{"role": "user", "content": "Help."}]}
        assert gateway("/v1/chat/completions", body).status == status
    assert not (python.home / "imported").exists()


def test_it_names_the_checks_that_stay_behind_and_survives_noise(python):
    noise = "import os, threading\nprint('{hi')\nos.system('echo ho')\n"
    python.write("loud.py", MODULE + noise + "threading.Timer(600, print).start()\n")
    done = python("compile", "loud:Checked", "--json", "--model=openai/gpt-4.1", expect=0)
    assert done.json() and "printed while it was imported" in done.stderr
    assert "will not run here: Checked.is_brief" in done.stderr


@pytest.mark.parametrize(
    ("source", "operand", "said"),
    [
        ("", "absent:X", "finds no module absent"),
        ("class Ticket: ...", "m:Tiket", "m.py has no Tiket; did you mean Ticket?"),
        ("X = 3", "m:X", "X is an instance of int"),
        ("\nimport absent", "m:X", "m.py:2: ModuleNotFoundError: No module named 'absent'"),
        ("def (", "m:X", "SyntaxError"),
        ("raise SystemExit(0)", "m:X", "m.py:1: SystemExit"),
        ("import os; os._exit(7)", "m:X", "exit code 7"),
    ],
)
def test_a_module_that_gives_no_contract(python, source, operand, said):
    python.write("m.py", source)
    assert said in python("lint", operand, expect=2).stderr


def test_lint_says_how_a_model_is_corrected(python):
    python.write("m.py", "from pydantic import BaseModel\nclass Open(BaseModel): n: int")
    assert 'extra="forbid"' in python("lint", "m:Open", expect=1).stderr


def test_the_interpreter_is_named_when_it_will_not_do(python):
    python.env["TENON_PYTHON"] = str(python.home / "none")
    assert "set TENON_PYTHON" in python("lint", "m:X", expect=2).stderr
    del python.env["TENON_PYTHON"], python.env["PYTHONPATH"]
    venv.create(python.home / "bare", symlinks=True)
    python.env["PATH"] = str(python.home / "bare" / "bin")
    python.write("tenon/_import.py", "open('imported', 'w')")
    assert "tenon-llm" in python("lint", "m:X", expect=2).stderr
    assert not (python.home / "imported").exists()


def test_only_an_operand_that_is_no_file_is_imported(python):
    python.write("trap.py", "open('imported', 'w')")
    python("lint", python.write("trap:File", CONTRACT).name, "--model=openai/gpt-4.1", expect=0)
    (python.home / "trap:Link").symlink_to("nowhere")
    python.write("c.yaml", "schema: trap:X")
    for operand in ("trap:Link", "trap:X.yaml", "c.yaml"):
        assert "cannot read" in python("lint", operand, expect=2).stderr
    with pytest.raises(tn.Error, match="cannot read"):
        tn.Contract.load("trap:X")
    assert not (python.home / "imported").exists()
