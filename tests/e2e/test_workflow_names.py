"""Contracts that are named after files with characters outside ASCII."""

import hashlib

import pytest

from support import dumps
from support.gateway import add_key
from support.team import CONTRACT, INVALID, model

NAMELESS = {key: value for key, value in CONTRACT.items() if key != "name"} | {"models": ["a/m"]}
RUN = ["--text", "Help.", "--json"]


def workflow_of(name, stem):
    return f"{name}.{hashlib.sha256(stem.encode()).hexdigest()[:8]}"


def workflows(tenon, *command):
    return sorted(row["workflow"] for row in tenon(*command, "--json", expect=0).lines())


@pytest.mark.parametrize(
    ("name", "stems"), [("output", ["請求", "注文"]), ("v2", ["счёт v2", "заказ v2"])]
)
def test_each_file_is_its_own_workflow(team, store, name, stems):
    tenon = team.tenon
    host = team.host("a")
    first, second = (tenon.write(f"{stem}.json", NAMELESS) for stem in stems)
    expected = [workflow_of(name, stem) for stem in stems]
    for path, workflow in zip([first, second], expected, strict=True):
        done = tenon("run", path, *RUN, "--mode", "tool", expect=0)
        assert (done.json()["workflow"], host.requests[-1].tool) == (workflow, name)
    assert workflows(tenon, "log", "--workflow", expected[0]) == expected[:1]
    assert workflows(tenon, "log", "--workflow", name) == sorted(expected)
    assert workflows(tenon, "log", "--workflow", name[:-1]) == []
    tenon("test", first, expect=0)
    tenon("run", first, *RUN, "--qualified-only", expect=0)
    tenon("run", second, *RUN, "--qualified-only", expect=2)
    tenon("matrix", "remove", "--workflow", name, expect=0)
    assert store.sql("SELECT workflow FROM matrix") == []


def test_a_record_under_the_name_alone_counts_until_a_later_test(team):
    """That is where the first release filed it."""
    tenon = team.tenon
    host = team.host("a")
    tenon("test", tenon.write("output.json", NAMELESS), expect=0)
    path = tenon.write("請求.json", NAMELESS)

    def states():
        listed = tenon("matrix", path, "--json", expect=0).json()
        return [(record["workflow"], record["state"]) for record in listed]

    tenon("run", path, *RUN, "--qualified-only", expect=0)
    assert states() == [("output", "qualified")]
    host.reply(model(ordinary=INVALID))
    tenon("test", path, expect=1)
    tenon("run", path, *RUN, "--qualified-only", expect=2)
    assert states() == [(workflow_of("output", "請求"), "failed")]


def test_the_gateway_and_its_keys_go_by_the_name(team, serve):
    tenon = team.tenon
    team.host("a", model(ordinary=INVALID))
    policy = {"qualified_only": False, "on_failure": "review"}
    tenon.write("contracts/résumé.json", NAMELESS | {"policy": policy})
    key = add_key(tenon, "north", "--contract", "r_sum")
    other_key = add_key(tenon, "north", "--contract", "triage")
    gateway = serve()
    result = gateway.run("r_sum", key).json()
    assert result["workflow"] == workflow_of("r_sum", "résumé")
    assert result["review_id"] in dumps(gateway("/v1/queue?workflow=r_sum", key=key).json())
    assert result["review_id"] not in dumps(gateway("/v1/queue", key=other_key).json())
