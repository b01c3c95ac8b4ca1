"""tenon doctor."""

import pytest

from support import KEY, Raw
from support.cli import URL_VARIABLES

LISTINGS = {
    "openai": ("/models", {"data": [{"id": "big-2026-01-31"}]}),
    "anthropic": ("/v1/models", {"data": [{"id": "big-20260131"}], "has_more": False}),
    "gemini": ("/v1beta/models", {"models": [{"name": "models/big"}]}),
    "cohere": ("/v1/models", {"models": [{"name": "big"}]}),
    "ollama": ("/api/tags", {"models": [{"name": "big:latest"}]}),
}


@pytest.fixture
def doctor(tenon):
    """Runs it with no provider set up, and gives what is not ok."""
    tenon.drop_keys()
    for name in set(URL_VARIABLES) - {"OLLAMA_HOST", "HTTPS_PROXY", "http_proxy"}:
        del tenon.env[name]

    def run(*options, expect):
        found = tenon("doctor", "--json", *options, expect=expect).json()
        troubles = [check for check in found["checks"] if check["status"] != "ok"]
        assert all(trouble["fix"] for trouble in troubles)
        assert found["healthy"] == (expect == 0)
        return [
            f"{t['status']} {t['check']}: {t['message']}; {t['fix']}"
            for t in troubles
            if t["check"] != "catalog"  # it ages
        ]

    return run


@pytest.fixture
def host(team):
    provider = team.host("a")
    provider.routes["/models"] = Raw({"data": [{"id": "m"}]})
    return provider


def test_it_checks_what_a_review_needs(doctor, tenon):
    healthy = tenon("doctor", "--json").json()["checks"]
    assert [c["status"] for c in healthy if c["check"] == "review"] == ["ok"] * 4
    tenon.write("TENON.md", b"\xff")
    tenon.write(".tenonignore", "a[b")
    tenon.write(".tenon/OUTPUT.md", "{{ .Title }}")
    tenon.env["PATH"] = str(tenon.home)
    troubles = [line for line in doctor(expect=1) if line.startswith("failed review")]
    causes = ["cannot run git", "TENON.md:1", ".tenonignore:1", "OUTPUT.md:1"]
    assert [cause in line for cause, line in zip(causes, troubles, strict=True)] == [True] * 4


@pytest.mark.parametrize("name", LISTINGS)
def test_a_model_is_looked_for_in_each_providers_list(doctor, tenon, provider, name):
    route, listing = LISTINGS[name]
    provider.routes[route] = Raw(listing)
    tenon.write(tenon.config, {"providers": {name: {"base_url": provider.url, "api_key_env": "K"}}})
    tenon.env["K"] = KEY
    assert doctor("--model", f"{name}/big", expect=0) == []
    assert KEY in str(provider.other_requests[0].headers)
    [trouble] = doctor("--model", f"{name}/bigger", expect=1)
    assert f"{name} does not have bigger" in trouble
    provider.routes[route] = Raw({"error": f"{KEY} is wrong"}, 401)
    assert doctor("--model", f"{name}/big", expect=1)[0].endswith("put a valid key in K")
    assert not provider.requests


def test_every_provider_that_is_set_up_is_asked(doctor, tenon, provider):
    [trouble] = doctor(expect=1)
    assert "start its server, or correct OLLAMA_HOST" in trouble
    provider.routes["/api/tags"] = Raw({"models": []})
    tenon.env |= {"OLLAMA_HOST": provider.url, "OPENAI_BASE_URL": provider.url}
    no_key, no_model = doctor(expect=1)
    assert "OPENAI_API_KEY" in no_key
    assert "unset OPENAI_BASE_URL if you do not use openai" in no_key
    assert "ollama pull" in no_model


def test_a_host_that_lists_nothing_is_settled_by_a_live_call(doctor, provider):
    target = ["--model", "vllm/m", "--base-url", provider.url]
    assert doctor(*target, expect=0)[0].startswith("warning providers")
    provider.reply({"colour": "blue"})
    doctor(*target, "--live", expect=0)
    assert len(provider.requests) == 1
    provider.reply("Blue, I think.")
    assert doctor(*target, "--live", expect=1)[1].startswith("failed live: vllm/m gave invalid")


def test_a_real_model_answers(doctor, ollama):
    target = ["--model", f"ollama/{ollama.model}", "--base-url", ollama.url]
    assert doctor(*target, "--live", expect=0) == []


def test_a_broken_configuration_is_a_finding(doctor, tenon):
    tenon.write(tenon.config, "provider: {}")
    [trouble] = doctor(expect=1)
    assert trouble.startswith(f"failed configuration: {tenon.config}:1")


def test_a_broken_store_or_contract_does_not_stop_the_other_checks(doctor, team, host):
    team.tenon.write("store.db", "This is no database. " * 20)
    team.tenon.write("bad.yaml", "schema: {type: thing}")
    troubles = doctor("bad.yaml", team.path, expect=1)
    assert [trouble.split(":")[0] for trouble in troubles] == ["failed store", "failed contracts"]
    assert len(host.other_requests) == 1


@pytest.mark.usefixtures("host")
def test_stale_records_and_a_closed_gate_name_the_test_to_run(doctor, team):
    team.edit(policy={"qualified_only": True})
    assert doctor(team.path, expect=1)[0].endswith(f"run `tenon test {team.path}`")
    team.test()
    assert doctor(team.path, expect=0) == []
    team.edit(instructions="Sort it.")
    stale = doctor(expect=1)[0]
    assert f"is stale (changed: instructions); run `tenon test {team.path} --model a/m`" in stale
    team.test()
    shown = team.tenon("doctor", team.path, "--quiet", expect=0).stdout
    assert shown.endswith(" 0 failed\n")
    assert "\nok " not in f"\n{shown}"
