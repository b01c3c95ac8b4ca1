"""Gemini and Claude on Vertex AI: addresses, the vendors' SDKs, and real replies."""

import json
import re

import pytest

from support import KEY, Answer, Raw
from support.asker import LAMP, LIT
from test_sdks import CONTRACT, PDF, PNG, as_protobuf_reads, drain

pytestmark = pytest.mark.usefixtures("in_a_project")
pytest_plugins = ["support.clouds"]

GEMINI = "gemini-3.5-flash"
CLAUDE = "claude-haiku-4-5@20251001"


@pytest.fixture
def in_a_project(tenon):
    tenon.env |= {"GOOGLE_CLOUD_PROJECT": "shop", "GOOGLE_CLOUD_LOCATION": "us-east5"}
    tenon.write(tenon.config, {"providers": {"vertex": {"api_key_file": "~/token"}}})
    tenon.write("token", KEY)


def send_gemini(url, body, streamed):
    from google.genai import Client, types
    from google.oauth2.credentials import Credentials

    beside = {key: value for key, value in body.items() if key != "contents"}
    place = {"project": "shop", "location": "us-east5", "credentials": Credentials(KEY)}
    options = {"base_url": url, "api_version": "v1"}
    with Client(vertexai=True, http_options=options, **place) as client:
        call = client.models.generate_content_stream if streamed else client.models.generate_content
        reply = call(
            model=GEMINI,
            contents=[types.Content.model_validate_json(json.dumps(c)) for c in body["contents"]],
            config=types.GenerateContentConfig.model_validate(
                beside.pop("generationConfig") | beside
            ),
        )
        drain(reply, streamed)


def send_claude(url, body, streamed):
    from anthropic import AnthropicVertex

    client = AnthropicVertex(
        region="us-east5", project_id="shop", access_token=KEY, base_url=f"{url}/v1"
    )
    arguments = {key: value for key, value in body.items() if key != "anthropic_version"}
    # The SDK has a newer version, but only this one is seen accepted in the recordings.
    version = {"anthropic_version": "vertex-2023-10-16"}
    sampling = {key: arguments.pop(key) for key in ("temperature", "top_p") if key in arguments}
    drain(
        client.messages.create(model=CLAUDE, extra_body=version | sampling, **arguments), streamed
    )


@pytest.mark.parametrize(
    ("model", "send", "mode", "streamed"),
    [
        (model, send, mode, streamed)
        for model, send in [(GEMINI, send_gemini), (CLAUDE, send_claude)]
        for mode, streamed in [("schema", False), ("tool", False), ("tool", True)]
    ],
)
def test_the_sdk_sends_what_tenon_sends(ask, monkeypatch, model, send, mode, streamed):
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    files = [ask.tenon.write("a.png", PNG), ask.tenon.write("b.pdf", PDF)]
    flags = ["--stream"] * streamed + [word for file in files for word in ("--attach", file)]
    wrong = Answer({"state": "on", "watts": 500})
    result = ask(wrong, LIT, models=[f"vertex/{model}"], mode=mode, flags=flags, **CONTRACT)
    assert (result["status"], result["repair_count"]) == ("ok", 1)
    ours = ask.provider.requests[-1]
    send(ask.provider.url, json.loads(ours.content), streamed)
    theirs = ask.provider.requests[-1]
    assert theirs is not ours and theirs.path == ours.path
    assert theirs.headers["Authorization"] == ours.headers["Authorization"] == f"Bearer {KEY}"
    assert not {"x-api-key", "x-goog-api-key"} & {name.lower() for name in ours.headers}
    read = as_protobuf_reads if send is send_gemini else lambda value: value
    assert read(json.loads(theirs.content)) == read(json.loads(ours.content))


@pytest.mark.parametrize("stream", [False, True])
def test_real_replies_decode_as_recorded(ask, shared, stream):
    paths = sorted((shared / "data" / "recordings-clouds" / "vertex").glob("*.json"))
    assert paths
    for path in paths:
        recording = json.loads(path.read_bytes())
        response, expect = recording["response"], recording["expect"]
        model = re.search(r"/models/([^:]+):", recording["request"]["path"])[1]
        result = ask(
            Raw(response["body"], response["status"], content_type=response["content_type"]),
            schema=expect.get("schema", LAMP),
            name=recording.get("tool", "answer"),
            models=[f"vertex/{model}"],
            mode="tool" if recording["mode"] == "tool" else "schema",
            flags=["--repair", "0", "--retries", "0", "--max-calls", "1", *["--stream"] * stream],
        )
        said = result["usage"] | {"status": result["status"], "output": result["parsed_output"]}
        names = {"status", "output", "input_tokens", "output_tokens"} & expect.keys()
        if result["attempts"][0].get("aborted"):
            names = {"status"}
        assert {name: said[name] for name in names} == {name: expect[name] for name in names}, path


def test_claude_gets_a_plain_tool_and_both_families_their_vendors_prices(ask):
    for model, vendor in [(GEMINI, f"gemini/{GEMINI}"), (CLAUDE, "anthropic/claude-haiku-4-5")]:
        direct = ask(LIT, models=[vendor], mode="auto")
        result = ask(LIT, models=[f"vertex/{model}"], mode="auto")
        assert (result["provider"], result["cost_usd"]) == ("vertex", direct["cost_usd"])
        assert result["cost_usd"] > 0
    assert result["mode"] == "tool" and "strict" not in ask.provider.requests[-1].body["tools"][0]


def called(cloud, model, **env):
    """The start of the path that a call of `model` goes to."""
    contract = cloud.tenon.write("lamp.json", LAMP)
    cloud.tenon("run", contract, "--model", model, stdin="On?", env=env, expect=0)
    return cloud.host.requests[-1].path.split("/publishers/")[0]


def test_each_family_takes_its_own_variables_and_both_share_one_token(cloud):
    cloud.google_service_account()
    cloud.tenon.env |= {
        "GOOGLE_VERTEX_BASE_URL": f"{cloud.host.url}/",
        "ANTHROPIC_VERTEX_BASE_URL": f"{cloud.host.url}/v1",
        "ANTHROPIC_VERTEX_PROJECT_ID": "lab",
        "CLOUD_ML_REGION": "global",
    }
    cloud.tenon.write(cloud.tenon.config, {})
    assert called(cloud, f"vertex/{GEMINI}") == "/v1/projects/shop/locations/us-east5"
    assert called(cloud, f"vertex/{CLAUDE}") == "/v1/projects/lab/locations/global"
    unset = {"GOOGLE_CLOUD_PROJECT": None, "ANTHROPIC_VERTEX_PROJECT_ID": None}
    assert "/projects/project-of-the-key/" in called(cloud, f"vertex/{GEMINI}", **unset)
    cloud.issued.clear()
    cloud.tenon("doctor", "--model", f"vertex/{GEMINI}", "--model", f"vertex/{CLAUDE}", expect=0)
    assert len(cloud.issued) == 1


def test_a_provider_that_extends_vertex_has_its_own_place_and_credentials(cloud):
    cloud.google_service_account()
    cloud.tenon.env["ANTHROPIC_VERTEX_BASE_URL"] = cloud.host.url
    other = {
        "extends": "vertex",
        "region": "eu",
        "project": "lab",
        "credentials_file": "~/google.json",
    }
    providers = {"vertex": {"api_key_command": ["false"]}, "other": other}
    cloud.tenon.write(cloud.tenon.config, {"providers": providers})
    path = called(cloud, f"other/{CLAUDE}", GOOGLE_APPLICATION_CREDENTIALS="missing.json")
    assert path == "/v1/projects/lab/locations/eu"


@pytest.mark.parametrize(
    ("env", "words"),
    [
        (
            {"GOOGLE_CLOUD_LOCATION": None},
            "needs a region: set GOOGLE_CLOUD_LOCATION, or providers",
        ),
        ({"GOOGLE_CLOUD_PROJECT": None}, "needs a project: set GOOGLE_CLOUD_PROJECT, or providers"),
        ({"GOOGLE_CLOUD_PROJECT": "My Project"}, "GOOGLE_CLOUD_PROJECT is not a project's id"),
    ],
)
def test_a_missing_place_is_explained(ask, env, words):
    ask.tenon.env |= env
    done = ask.run(LIT, models=[f"vertex/{GEMINI}"])
    assert done.returncode == 2 and words in done.stderr and done.stderr.count("\n") == 1


def test_an_express_key_needs_no_place(ask):
    express = {"extends": "vertex", "path_prefix": "/v1", "api_key_env": "GEMINI_API_KEY"}
    providers = {"express": express | {"key_header": "x-goog-api-key"}}
    ask.tenon.write(ask.tenon.config, {"providers": providers})
    del ask.tenon.env["GOOGLE_CLOUD_PROJECT"], ask.tenon.env["GOOGLE_CLOUD_LOCATION"]
    assert ask(LIT, models=[f"express/{GEMINI}"])["status"] == "ok"
    [sent] = ask.provider.requests
    assert sent.path == f"/v1/publishers/google/models/{GEMINI}:generateContent"
    assert (sent.headers["x-goog-api-key"], sent.headers["Authorization"]) == (KEY, None)
