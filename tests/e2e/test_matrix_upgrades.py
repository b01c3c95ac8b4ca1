"""Which records count after tenon itself has changed, and records that people write or edit."""

import pytest

from support import Raw, dumps
from support.team import INVALID, model

TYPED = {
    "workflow": "triage",
    "schema_version": "2026-05-01",
    "model": "a/m",
    "supports_strict_schema": True,
    "supports_tool_calling": True,
    "supports_streaming_structured_output": False,
    "refusal_signal_normalized": True,
    "contract_tests_passed": True,
    "known_limitations": ["slow on Mondays"],
}


def exported(team):
    return team.tenon("matrix", "export", expect=0).json()


def load(team, records, expect=0):
    return team.tenon("matrix", "import", "-", stdin=dumps(records), expect=expect)


def move_to_other_release(team, first_format=False, cap=None, **basis):
    """Start a new store whose one record was made by a tenon that differs in `basis` and `cap`."""
    [record] = exported(team)
    record["basis"] |= basis
    record["mode"] = record["basis"]["mode"]
    if cap:
        record["params"]["max_output_tokens"] = record["token_cap"] = cap
    if first_format:
        for key in ["user_settings", "generated_limitations", "token_cap"]:
            record.pop(key, None)
    team.tenon.env["TENON_STORE"] += ".new"
    load(team, [record])


def configure(team, **settings):
    team.config["models"]["a/m"] |= settings
    team.tenon.write(team.tenon.config, team.config)


@pytest.mark.parametrize("first_format", [False, True])
@pytest.mark.parametrize("part", ["compiler", "adapter", "lowering"])
def test_a_record_from_another_release_counts_and_a_new_test_is_advised(team, part, first_format):
    team.host("a")
    team.test()
    move_to_other_release(team, first_format, **{part: "0"})
    assert team.gated().json()["status"] == "ok"
    [listed] = team.matrix(team.path)
    assert (listed["state"], listed["changed"]) == ("qualified", [])
    assert listed["changed_in_tenon"] == [part]
    assert "run `tenon test` again" in team.tenon("matrix", team.path, expect=0).stdout
    checks = team.tenon("doctor", team.path, "--json", expect=0).json()["checks"]
    [advice] = [check for check in checks if check["check"] == "matrix"]
    assert (advice["status"], "tenon test" in advice["fix"]) == ("warning", True)

    team.test()
    assert [record["changed_in_tenon"] for record in team.matrix()] == [[]]


@pytest.mark.parametrize("first_format", [False, True])
def test_the_users_own_change_still_makes_such_a_record_stale(team, first_format):
    team.host("a")
    team.test()
    move_to_other_release(team, first_format, compiler="0")
    assert "(changed: mode)" in team.gated("--mode", "json", expect=2).stderr
    assert "(changed: params)" in team.gated("--max-output-tokens", "99", expect=2).stderr
    configure(team, price={"input": 9, "output": 9}, takes_images=True)
    team.gated()
    configure(team, body={"top_k": 3})
    assert "(changed: lowering)" in team.gated(expect=2).stderr
    team.edit(instructions="Sort it.")
    assert "(changed: instructions)" in team.gated(expect=2).stderr


@pytest.mark.parametrize("first_format", [False, True])
def test_a_model_that_the_user_configured_outlasts_an_upgrade_but_not_an_edit(team, first_format):
    team.host("a")
    configure(team, body={"top_k": 3})
    team.test()
    move_to_other_release(team, first_format)
    configure(team, body={"top_k": 4})
    assert "(changed: lowering)" in team.gated(expect=2).stderr
    configure(team, body={"top_k": 3})
    move_to_other_release(team, first_format, compiler="0", lowering="0")
    team.gated()


def test_a_gated_call_keeps_the_tested_mode_and_cap(team):
    host = team.host("a")
    team.test()
    move_to_other_release(team, cap=1234, mode="json", lowering="0")
    assert team.gated().json()["mode"] == "json"
    assert host.requests[-1].body["max_tokens"] == 1234
    assert team.matrix(team.path)[0]["changed_in_tenon"] == ["mode", "default_cap"]
    assert team.run().json()["mode"] == "schema"
    assert host.requests[-1].body["max_tokens"] == 4096


def test_removing_a_cap_or_a_mode_is_the_users_change(team):
    team.host("a")
    plain = team.contract
    for setting, name in [({"max_output_tokens": 500}, "params"), ({"mode": "json"}, "mode")]:
        team.tenon.env["TENON_STORE"] += ".new"
        team.edit(policy=setting)
        team.test()
        team.contract = plain
        team.edit()
        assert f"(changed: {name})" in team.gated(expect=2).stderr


def test_a_new_verdict_decides_but_a_test_that_proves_nothing_does_not(team):
    host = team.host("a")
    team.test()
    move_to_other_release(team, compiler="0")
    assert team.test("--runs", "1")["a"]["verdict"] == "unproven"
    team.gated()
    assert [record["state"] for record in team.matrix(team.path)] == ["qualified"]
    host.reply(INVALID)
    team.test(expect=1)
    assert "failed its tests" in team.gated(expect=2).stderr
    assert [record["state"] for record in team.matrix(team.path)] == ["failed"]


def test_a_typed_record_is_unproven_and_its_limitations_outlast_tests(team, store):
    team.host("a")
    assert "unproven" in load(team, [TYPED]).stderr
    [listed] = team.matrix(team.path)
    assert (listed["state"], listed["contract_tests_passed"]) == ("unproven", False)
    assert listed["supports_tool_calling"] is True
    assert "unproven" in team.tenon("matrix", expect=0).stdout
    assert "a/m is untested" in team.gated(expect=2).stderr
    assert "imported 0 of 1" in load(team, exported(team)).stdout
    assert team.tenon("report", "--html", "page.html").returncode == 0

    for instructions in ["Classify the ticket.", "Sort it."]:
        team.edit(instructions=instructions)
        assert team.test()["a"]["known_limitations"].count("slow on Mondays") == 1
        [listed] = team.matrix()
        assert (listed["state"], listed["known_limitations"][-1]) == (
            "qualified",
            "slow on Mondays",
        )
    load(team, TYPED | {"known_limitations": ["no emoji"]})
    team.gated()
    assert team.test()["a"]["known_limitations"][-2:] == ["slow on Mondays", "no emoji"]


@pytest.mark.parametrize("first_format", [False, True])
def test_a_limitation_added_to_an_export_stays_until_it_is_deleted(team, first_format):
    host = team.host("a", model(stream=Raw({"error": {"message": "no"}}, 400)))
    team.test()
    move_to_other_release(team, first_format)
    [record] = exported(team)
    assert "the provider rejected a streamed call" in record["known_limitations"]
    record["known_limitations"].append("slow on Mondays")
    assert "imported 1 of 1" in load(team, [record]).stdout
    host.reply(model())
    lines = team.test()["a"]["known_limitations"]
    assert ("slow on Mondays" in lines, "streamed call" in dumps(lines)) == (True, False)

    [record] = exported(team)
    record["known_limitations"].remove("slow on Mondays")
    load(team, [record])
    assert "slow on Mondays" not in team.test()["a"]["known_limitations"]


def test_a_typed_record_may_be_yaml_and_its_mistakes_are_named(team):
    text = "workflow: triage\r\nschema_version: 2\r\nmodel: a/m\r\nknown_limitations: [slow]\r\n"
    team.tenon("matrix", "import", team.tenon.write("m.yaml", "\ufeff" + text), expect=0)
    assert team.matrix()[0]["schema_version"] == "2"
    for wrong, cause in [
        ({"supports_tool_calling": "yes"}, '"supports_tool_calling" must be true or false'),
        ({"known_limitations": "slow"}, '"known_limitations" must be a list of strings'),
        ({"model": None}, '"model" must be a string'),
        ({"schema_version": []}, '"schema_version" must be a string or a number'),
    ]:
        assert cause in load(team, [TYPED | wrong], expect=2).stderr
    assert len(team.matrix()) == 1
    said = load(team, [TYPED | {"workflow": "triage ", "model": "gpt-4.1"}]).stderr
    assert 'no contract can be named "triage "' in said
    assert "write provider/model" in said


def test_doctor_warns_when_no_tested_model_qualifies(team):
    team.host("a", INVALID)
    team.test(expect=1)
    checks = team.tenon("doctor", team.path, "--json", expect=0).json()["checks"]
    [finding] = [check for check in checks if check["check"] == "matrix"]
    assert finding["status"] == "warning"
    assert "no model is qualified for triage (a/m: failed" in finding["message"]
