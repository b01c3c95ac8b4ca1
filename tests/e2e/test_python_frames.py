"""DataFrames into a batch, and results into a DataFrame."""

import csv
import datetime
import pickle
from decimal import Decimal

import numpy as np
import pandas as pd
import pytest

import tenon as tn
from support import Answer
from support.batcher import SCHEMA, prompt_of

pytestmark = pytest.mark.usefixtures("batch")
NUMBER = {"type": ["number", "null"]}
LINE = {"type": "object", "properties": {"n": NUMBER}}
ORDER = {
    "type": "object",
    "properties": {
        "who": {
            "type": "object",
            "properties": {"name": {"type": "string", "x-tenon-evidence": True}},
        },
        "status": {"type": "boolean"},
        "lines": {"type": "array", "items": LINE},
    },
}


def echoes(results):
    return [r.parsed_output["echo"] if r.ok else r.status for r in results]


def as_sent(request):
    return Answer(prompt_of(request))


def test_cells_are_sent_as_a_spreadsheet_shows_them(py):
    columns = {
        "Whole Number": ([3, None], "3"),
        "wide": (pd.array([2**60 + 1, None], "Int64"), str(2**60 + 1)),
        "small": (np.array([0.1, np.nan], "float32"), "0.1"),
        "day": (pd.to_datetime(["2024-02-01", None]), "2024-02-01"),
        "moment": (pd.to_datetime(["2024-02-01 09:30Z", None]), "2024-02-01T09:30:00+00:00"),
        "date": ([datetime.date(2024, 2, 1), pd.NA], "2024-02-01"),
        "flag": (pd.array([True, None], "boolean"), "true"),
        "kind": (pd.Categorical(["007", None]), "007"),
        "money": ([Decimal("1.10"), Decimal("NaN")], "1.10"),
        "list": ([np.array([1, 2]), None], "[1,2]"),
    }
    frame = pd.DataFrame({"Input": ["a", "b"], **{k: cells for k, (cells, _) in columns.items()}})
    names = [name.lower().replace(" ", "_") for name in columns]
    contract = tn.Contract(
        SCHEMA, prompt="|".join(["{{input}}", *(f"{{{{vars.{n}}}}}" for n in names)])
    )
    expected = ["|".join(["a", *(text for _, text in columns.values())]), "b" + "|" * len(names)]
    assert echoes(py.batch(contract, frame)) == expected
    records = frame.set_axis(["input", *names], axis=1).to_dict("records")
    row = {"input": "c", "vars": {**records[0], "whole_number": np.int64(4), "day": pd.NaT}}
    assert echoes(py.batch(contract, [row]))[0].startswith(f"c|4|{2**60 + 1}|")


def test_a_frame_without_the_column_costs_nothing(py, provider):
    frame = pd.DataFrame({"text": ["a"], 0: ["b"]})
    with pytest.raises(tn.InputError, match=r'no column "input".*"text", "0".*input_column='):
        next(py.batch(SCHEMA, frame))
    assert provider.requests == []
    assert echoes(py.batch(SCHEMA, frame, input_column=0)) == ["b"]


@pytest.mark.parametrize(
    "index",
    [
        pd.RangeIndex(3),
        pd.Index([7, 7, 2]),
        pd.to_datetime(["2024-02-03", "2024-02-01", "2024-02-02"]),
        pd.MultiIndex.from_tuples([("a", 1), ("a", 2), ("b", 1)]),
    ],
)
def test_results_line_up_with_any_index(py, index):
    frame = pd.DataFrame({"input": ["a", np.nan, "c"]}, index=index)
    for inputs in (frame, frame["input"].rename("any")):
        results = list(py.batch(SCHEMA, inputs))
        assert [r.id for r in results] == list(index)
        frame["echo"] = tn.to_frame(results)["echo"]
        assert frame["echo"].fillna("-").tolist() == ["a", "-", "c"]


def test_ids_come_from_a_column_or_a_named_index(py):
    frame = pd.DataFrame({"ID": [10, None, 30], "input": list("abc")})
    for inputs in (frame, frame.set_index("ID")):
        results = list(py.batch(SCHEMA, inputs))
        assert [r.id for r in results] == [10, None, 30]
        assert echoes(results) == ["a", "bad_row", "c"]
    assert [r.id for r in py.batch(SCHEMA, frame, id_column="")] == [1, 2, 3]


@pytest.mark.parametrize("first", ["id", "number"])
def test_a_frame_resumes_the_commands_run_of_its_file(py, tenon, batch, first):
    source = tenon.write("rows.csv", f"{first},input,fault\n1,a,=1+1\n2,,\n3,c,x\n")
    batch(source, "--table", "command.csv", "--keep-columns", expect=1)
    options = {"table": tenon.home / "python.csv", "keep_columns": True, "output": batch.out}
    numbering = {} if first == "id" else {"id_column": ""}
    results = py.batch(tenon.home / "echo.json", pd.read_csv(source), **options, **numbering)
    assert echoes(results) == ["a", "bad_row", "c"] and len(batch.prompts()) == 2
    assert options["table"].read_bytes() == (tenon.home / "command.csv").read_bytes()


@pytest.mark.parametrize("explode", [None, "lines"])
def test_a_frame_has_the_columns_of_the_table(py, tenon, provider, explode):
    provider.reply(as_sent)
    rows = ['{"who": {"name": "=Zoë"}, "status": true, "lines": [{"n": 1}, {"n": 2}]}', "", "{}"]
    table = tenon.home / "t.csv"
    results = list(py.batch(ORDER, rows, mode="json", table=table, explode=explode))
    frame = tn.to_frame(pickle.loads(pickle.dumps(results)), explode=explode)
    with open(table, newline="", encoding="utf-8-sig") as file:
        header, *lines = csv.reader(file)
    assert list(frame.columns) == header and len(frame) == len(lines)
    assert frame["id"].tolist() == ([1, 1, 2, 3] if explode else [1, 2, 3])
    assert frame.iloc[0][["who.name", "who.name.evidence", "output.status"]].tolist() == [
        "=Zoë",
        "=Zoë",
        True,
    ]
    assert frame["status"].tolist()[-2:] == ["bad_row", "ok"]
    if explode:
        assert frame["lines.n"].tolist()[:2] == [1, 2]
    else:
        assert frame["lines"][0] == [{"n": 1}, {"n": 2}]


@pytest.mark.parametrize(
    ("numbers", "dtype"),
    [
        (["9007199254740993", "null"], "Int64"),
        (["0.1", "2"], "float64"),
        (["9007199254740993", "0.5"], "object"),
        (["0.12345678901234567890123", "0.1", "null"], "object"),
        (["123456789012345678901234567890", "1e400"], "object"),
    ],
)
def test_no_digit_is_lost(py, provider, numbers, dtype):
    provider.reply(as_sent)
    column = tn.to_frame(py.batch(LINE, [f'{{"n": {n}}}' for n in numbers], mode="json"))["n"]
    assert column.dtype == dtype
    present = [Decimal(n) for n in numbers if n != "null"]
    assert [Decimal(str(cell)) for cell in column.dropna()] == present


def test_results_of_single_calls_and_of_none(py, provider):
    provider.reply(as_sent)
    results = [
        py.run(ORDER, text, mode="json") for text in ('{"lines": [{"n": 1}]}', '{"status": false}')
    ]
    frame = tn.to_frame(results, explode="lines")
    assert list(frame.columns) == ["id", "item", "lines.n", "output.status", "status", "error"]
    assert frame["id"].tolist() == [1, 2]
    assert "who.name" in tn.to_frame(results, contract=ORDER)
    assert tn.to_frame([py.run(None, "Hi.")])["output"].tolist() == ["Hi."]
    assert tn.to_frame([]).empty
    with pytest.raises(tn.UsageError, match="line"):
        tn.to_frame(py.batch(ORDER, ["{}"] * 99, mode="json", concurrency=1), explode="line")
    assert len(provider.requests) < 9


def test_pandas_is_optional(py, provider):
    source = f"""
        import sys
        sys.modules["pandas"] = sys.modules["numpy"] = None
        import tenon
        print(next(tenon.batch({SCHEMA}, ["a"])).output)
        try:
            tenon.to_frame(tenon.batch({SCHEMA}, ["b"]))
        except ImportError as error:
            print(error)
    """
    assert py.script(source) == "{'echo': 'a'}\ntenon.to_frame needs pandas: pip install pandas\n"
    assert len(provider.requests) == 1


def test_an_index_of_several_levels_can_be_joined(py):
    index = pd.MultiIndex.from_tuples([("x", 2), ("x", 1)], names=["file", "page"])
    frame = pd.DataFrame({"input": ["a", "b"]}, index=index)
    assert list(frame.join(tn.to_frame(py.batch(SCHEMA, frame)))["echo"]) == ["a", "b"]


def test_an_index_that_repeats_is_explained(py, tenon):
    frame = pd.DataFrame({"input": ["a", "b"]}, index=[0, 0])
    with pytest.raises(tn.InputError, match=r'index repeats a label.*id_column=""'):
        next(py.batch(SCHEMA, frame, table=tenon.home / "t.csv"))
    assert echoes(py.batch(SCHEMA, frame, table=tenon.home / "t.csv", id_column="")) == ["a", "b"]
