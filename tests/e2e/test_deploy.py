"""The files in deploy/, checked by the programs that read them and against a live gateway."""

import json
import re
import shlex
import shutil
import subprocess

import pytest
import yaml

from support import ROOT
from support.cli import binary_path
from support.gateway import PARIS, add_key, contract

DEPLOY = ROOT / "deploy"
RULES = yaml.safe_load((DEPLOY / "alerts.yml").read_text())["groups"][0]["rules"]
UNIT = (DEPLOY / "tenon.service").read_text()


def check(program, *args):
    path = shutil.which(program) or pytest.skip(f"{program} is not installed")
    return subprocess.run([path, *args], capture_output=True, text=True)


@pytest.mark.external
def test_systemd_accepts_the_unit(tenon):
    installed = UNIT.replace("ExecStart=tenon ", f"ExecStart={binary_path()} ")
    done = check("systemd-analyze", "verify", tenon.write("tenon.service", installed))
    # It only warns of a key that it does not know.
    assert done.returncode == 0 and "tenon.service" not in done.stderr, done.stderr
    misspelt = tenon.write("tenon.service", installed.replace("PrivateTmp", "PrivateTemp"))
    assert "tenon.service" in check("systemd-analyze", "verify", misspelt).stderr


@pytest.mark.external
def test_each_alert_fires_when_it_should():
    tests = ROOT / "tests" / "deploy" / "alerts_test.yml"
    done = check("promtool", "test", "rules", tests)
    assert done.returncode == 0, done.stdout + done.stderr
    assert {rule["alert"] for rule in RULES} == set(re.findall(r"Tenon\w+", tests.read_text()))


def test_the_alerts_use_metrics_and_labels_that_exist(serve, provider, tenon):
    key = add_key(tenon, "ops", "--monitor", "--contract", "*")
    gateway = serve(contracts=[contract()])
    provider.reply(PARIS)
    assert [gateway.run(key=key).status, gateway.run("absent", key).status] == [200, 404]
    series = re.findall(r"^(tenon_\w+)(.*)", gateway("/metrics", key=key).text, re.MULTILINE)
    live = {name: set(re.findall(r'(\w+)="', labels)) for name, labels in series}
    for rule in RULES:
        names = set(re.findall(r"tenon_\w+", rule["expr"]))
        assert names <= live.keys() and (names or rule["alert"] == "TenonDown")
        used = re.findall(r'(\w+)[=!][=~]?"', rule["expr"])
        used += re.findall(r"\w+", " ".join(re.findall(r"by \((.*?)\)", rule["expr"])))
        used += re.findall(r"\$labels\.(\w+)", rule["annotations"]["summary"])
        for name in names:
            assert set(used) - {"instance"} <= live[name], rule["alert"]


def unit_command():
    return shlex.split(re.search(r"^ExecStart=tenon (.*)", UNIT.replace("\\\n", ""), re.M)[1])


def image_command():
    return json.loads(re.search(r"^CMD (.*)", (DEPLOY / "Dockerfile").read_text(), re.M)[1])


@pytest.mark.parametrize("command", [unit_command, image_command])
def test_the_gateway_takes_the_options_that_it_is_deployed_with(serve, provider, command):
    name, *words = command()
    options = dict(zip(words[::2], words[1::2], strict=True))
    del options["--contracts"], options["--listen"]
    gateway = serve(*(word for pair in options.items() for word in pair), contracts=[contract()])
    provider.reply(PARIS)
    request_id = gateway.run().headers["x-request-id"]
    line = json.loads(gateway.process.stdout.readline())
    assert (name, line["request_id"], line["status"]) == ("serve", request_id, 200)
