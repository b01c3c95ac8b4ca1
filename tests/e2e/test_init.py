"""tenon init."""

import pytest

from support import ROOT

STARTER = (ROOT / "data" / "starter.yaml").read_text()


@pytest.mark.parametrize(("args", "name"), [([], "contract.yaml"), (["my one.yml"], "my one.yml")])
def test_writes_the_starter(tenon, args, name):
    done = tenon("init", *args, expect=0)
    assert (tenon.home / name).read_text() == STARTER
    assert name in done.stderr
    assert done.stdout == ""


def test_a_dash_prints_it(tenon):
    assert tenon("init", "-", expect=0).stdout == STARTER


def test_never_overwrites(tenon):
    mine = tenon.write("contract.yaml", "mine")
    assert "already exists" in tenon("init", expect=2).stderr
    assert mine.read_text() == "mine"


@pytest.mark.parametrize(
    ("args", "cause"),
    [(["a.json"], "YAML"), (["no/such/a.yaml"], "cannot create"), (["a", "b"], "one file")],
)
def test_bad_usage_names_its_cause(tenon, args, cause):
    assert cause in tenon("init", *args, expect=2).stderr
