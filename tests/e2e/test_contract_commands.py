"""What test, lint, doctor, diff, report and serve tell a user who works on several contracts."""

import pytest

from support import ROOT, Answer, Raw
from support.team import CONTRACT, INVALID, VALID, model

NAMELESS = {key: value for key, value in CONTRACT.items() if key != "name"}


def with_field(field):
    schema = CONTRACT["schema"]
    return schema | {"properties": schema["properties"] | {"signals": field}}


def test_a_bounded_list_of_free_text_can_be_tested_and_served(team, serve):
    team.host("a")
    team.edit(schema=with_field({"type": "array", "items": {"type": "string"}, "maxItems": 5}))
    assert team.test()["a"]["serve_blockers"] == []
    gateway = serve(contracts=[team.contract])
    assert gateway.run("triage").json()["status"] == "ok"


def test_test_reports_what_would_stop_serve(team):
    team.host("a")
    team.edit(schema=with_field({"type": "string"}))
    shown = team.tenon("test", team.path, expect=0).stdout
    assert "`tenon serve` will refuse triage" in shown
    assert "/properties/signals: free text has no maxLength (a) [unbounded_string]" in shown
    assert "lint_error" in team.tenon("test", team.path, "--offline", "--format", "junit").stdout
    team.edit(lint={"no_such_rule": "off"})
    assert "no_such_rule" in team.test("--offline")["a"]["serve_blockers"][0]


@pytest.mark.parametrize(
    ("reply", "supported", "source"),
    [
        (VALID, True, "observed"),
        (INVALID, True, "observed"),
        (Raw({"error": {"message": "tools are not supported"}}, 400), False, "observed"),
        (
            Raw({"choices": [{"message": {"content": "Hi."}, "finish_reason": "stop"}]}),
            False,
            "observed",
        ),
        (Raw("busy", 503), True, "catalog"),
    ],
)
def test_one_live_call_observes_tool_calling(team, reply, supported, source):
    team.host("a", model(tool=reply))
    result = team.test()["a"]
    key = "supports_tool_calling"
    assert (result[key], result["ability_sources"][key]) == (supported, source)
    assert [case["runs"] for case in result["cases"] if case["name"] == "tool_call"] == [1]
    assert result["verdict"] == "qualified"


def test_the_calls_are_announced_and_one_input_is_called_out(team):
    host = team.host("a")
    team.edit(tests=[{"input": "Help."}], policy={"min_samples": 20})
    done = team.tenon("test", team.path, expect=0)
    assert len(host.requests) == 56
    assert "with 56 calls" in done.stderr
    assert "only one test input" in done.stderr
    assert "it was tested on only one input" in team.matrix()[0]["known_limitations"]
    assert ("5 valid without a repair" in done.stdout, "held" in done.stdout) == (True, False)


def test_the_starter_is_tested_on_several_inputs(team):
    answer = {"summary": "Fine.", "sentiment": "positive", "topics": ["app"], "needs_reply": True}
    host = team.host(
        "a",
        lambda request: model(ordinary=answer, pressure=answer, stream=answer, tool=answer)(
            request
        ),
    )
    done = team.tenon("test", ROOT / "data/starter.yaml", "--model", "a/m", expect=1)
    assert len(host.requests) == 49
    assert "only one" not in done.stderr
    assert "12 of 20 ordinary calls passed" in done.stdout


def test_a_folder_is_the_contracts_in_it(team):
    host = team.host("a")
    write = team.tenon.write
    write("all/shared.json", CONTRACT["schema"])
    write("all/notes.txt", "Not a contract.")
    for name in ["one", "two"]:
        write(f"all/{name}.json", team.contract | {"name": name, "schema": "shared.json"})
    team.tenon("lint", "all", expect=0)
    results = team.tenon("test", "all/", team.path, "--json", expect=0).json()
    assert [(r["workflow"], r["verdict"]) for r in results] == [
        (name, "qualified") for name in ["one", "two", "triage"]
    ]
    assert [r["contract_path"].rpartition("/")[2] for r in team.matrix("all")] == [
        "one.json",
        "two.json",
    ]
    assert "all/two.json is two" in team.tenon("doctor", "all").stdout
    assert " on a/m: not qualified" in team.tenon("test", "all", "--offline", expect=0).stdout

    host.requests.clear()
    write("all/zero.yaml", "schema: [")
    assert "zero.yaml" in team.tenon("test", "all", expect=2).stderr
    assert host.requests == []
    (team.tenon.home / "none").mkdir()
    assert "has no .yaml" in team.tenon("lint", "none", expect=2).stderr


def test_file_names_that_give_one_name_are_not_served_together(team):
    team.host("a")
    contract = NAMELESS | {"models": ["a/m"]}
    first = team.tenon.write("all/請求.json", contract)
    team.tenon.write("all/注文.json", contract | {"instructions": "Read the order."})
    for command in [["lint"], ["test"], ["serve", "--listen", "127.0.0.1:0", "--contracts"]]:
        said = team.tenon(*command, "all", expect=2).stderr
        assert 'would both be served as "output"' in said
    assert "give it a `name`" in team.tenon("lint", first, expect=0).stderr
    team.tenon.write("all/請求.json", contract | {"name": "invoice"})
    assert team.tenon("lint", first, expect=0).stderr == ""
    team.tenon("lint", "all", expect=0)


def test_tables_fit_a_narrow_terminal_and_lose_nothing(team):
    host = team.host("a-provider-with-a-long-name", model(ordinary=INVALID))
    team.edit(name="customer_support_triage")
    team.tenon.env["COLUMNS"] = "80"
    shown = [team.tenon("test", team.path, expect=1).stdout]
    host.reply(Answer(VALID))
    team.run()
    shown += [team.tenon(command, expect=0).stdout for command in ["matrix", "report"]]
    assert max(len(line) for text in shown for line in text.splitlines()) <= 80
    del team.tenon.env["COLUMNS"]
    for command, narrow in zip(["matrix", "report"], shown[1:], strict=True):
        wide = team.tenon(command, expect=0).stdout
        assert max(map(len, wide.splitlines())) > 80
        assert set(wide.splitlines()[-1].split()) - {"-"} <= set(narrow.split())


@pytest.mark.parametrize(
    ("edit", "causes"),
    [
        ({"instructions": "Sort it."}, ["instructions"]),
        ({"params": {"seed": 1}}, ["params"]),
        ({"models": [{"model": "a/m", "params": {"seed": 1}}]}, ["params"]),
        ({"policy": {"mode": "json", "min_samples": 50}}, ["mode", "min_samples"]),
        ({"name": "sorting", "models": ["a/m", "b/m"]}, ["name", "models"]),
        ({"tests": [], "version": "2"}, []),
    ],
)
def test_diff_says_when_an_edit_closes_the_gate(tenon, edit, causes):
    old = CONTRACT | {"models": ["a/m"]}
    files = [tenon.write("old.json", old), tenon.write("new.json", old | edit)]
    assert tenon("diff", *files, "--json", expect=0).json()["needs_retest"] == causes
    said = tenon("diff", *files, expect=0).stderr
    assert (f"(changed: {', '.join(causes)}); run `tenon test" in said) == bool(causes)


def test_a_report_overwrites_only_an_earlier_report(tenon):
    for text in ["<!doctype html><title>Mine</title>", "<p>Mine</p>"]:
        mine = tenon.write("mine.html", text)
        assert "not a report that tenon wrote" in tenon("report", "--html", mine, expect=2).stderr
        assert mine.read_text() == text
    for _ in range(2):
        tenon("report", "--html", "report.html", expect=0)


def test_doctor_takes_the_default_model_and_does_not_advise_what_it_is_doing(tenon, provider):
    provider.reply(lambda r: Raw("no", 404) if r.method == "GET" else Answer({"colour": "blue"}))
    assert "needs a model" in tenon("doctor", "--base-url", provider.url, expect=2).stderr
    tenon.env |= {"TENON_MODEL": "vllm/m", "VLLM_BASE_URL": provider.url}
    tenon("doctor", tenon.write("c.json", CONTRACT), expect=0)
    assert "--live" in tenon("doctor", "--base-url", provider.url, expect=0).stdout
    shown = tenon("doctor", "--base-url", provider.url, "--live", expect=0).stdout
    assert ("vllm/m gave a valid answer" in shown, "--live" in shown) == (True, False)


def test_serve_takes_the_default_model_for_its_base_url(serve, make_provider):
    host = make_provider(VALID)
    ungated = CONTRACT | {"policy": {"qualified_only": False}}
    gateway = serve("--base-url", host.url, contracts=[ungated], env={"TENON_MODEL": "vllm/m"})
    assert gateway.run("triage").json()["provider"] == "vllm"
    assert len(host.requests) == 1


def test_a_rejected_probe_does_not_move_the_test_to_another_mode(team):
    def no_streamed_schema(request):
        strict = request.body.get("response_format", {}).get("type") == "json_schema"
        return Raw({"error": {"message": "bad request"}}, 400) if strict else VALID

    team.host("a", model(stream=no_streamed_schema))
    result = team.test("--concurrency", "1")["a"]
    assert (result["verdict"], result["mode"]) == ("qualified", "schema")
    assert not result["supports_streaming_structured_output"]


def test_a_gated_call_starts_with_the_cap_that_the_host_accepted(team):
    def limited(request):
        if request.body["max_tokens"] <= 2048:
            return model()(request)
        message = (
            "max_tokens is too large: 4096. This model supports at most 2048 completion tokens"
        )
        return Raw({"error": {"message": message}}, 400)

    host = team.host("a", limited)
    assert team.test()["a"]["token_cap"] == 2048
    host.requests.clear()
    team.gated()
    assert [request.body["max_tokens"] for request in host.requests] == [2048]
