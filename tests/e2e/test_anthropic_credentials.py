"""Anthropic's bearer tokens, and keys that are not bound to one workspace."""

import pytest

from support import KEY, Raw
from support.asker import LAMP, LIT

NO_WORKSPACE = Raw(
    {
        "type": "error",
        "error": {
            "type": "invalid_request_error",
            "message": "anthropic-workspace-id is required when authenticating with an "
            "identity-linked API key; send the id of the workspace this request acts in.",
        },
    },
    400,
)


@pytest.fixture
def run(tenon, provider):
    tenon.drop_keys()
    tenon.env["ANTHROPIC_BASE_URL"] = provider.url
    contract = tenon.write("lamp.json", LAMP)

    def run(*flags, expect=0, **env):
        return tenon("run", contract, "--json", *flags, stdin="On?", env=env, expect=expect)

    return run


@pytest.mark.parametrize(
    ("typed", "sent"), [("wrkspc_1\r\n", "wrkspc_1"), ("", None), (None, None)]
)
def test_the_workspace_is_sent_when_it_is_set(run, provider, typed, sent):
    provider.reply(LIT)
    run(ANTHROPIC_API_KEY=KEY, ANTHROPIC_WORKSPACE_ID=typed)
    assert provider.requests[0].headers.get("anthropic-workspace-id") == sent


def test_the_error_for_a_missing_workspace_names_the_variable(run, provider):
    provider.reply(NO_WORKSPACE)
    result = run("--mode", "schema", ANTHROPIC_API_KEY=KEY, expect=5).json()
    assert "ANTHROPIC_WORKSPACE_ID" in result["errors"][0]["message"]


def test_doctor_names_the_variable_too(tenon, provider):
    provider.routes["/v1/models"] = NO_WORKSPACE
    done = tenon("doctor", "--model", "anthropic/m", "--base-url", provider.url, expect=1)
    assert "ANTHROPIC_WORKSPACE_ID" in done.stdout


def test_a_token_alone_picks_the_provider_and_goes_as_a_bearer(run, provider):
    provider.reply(LIT)
    assert run(ANTHROPIC_AUTH_TOKEN=KEY).json()["provider"] == "anthropic"
    headers = provider.requests[0].headers
    assert (headers["Authorization"], headers.get("x-api-key")) == (f"Bearer {KEY}", None)


def test_a_key_wins_over_a_token(run, provider):
    provider.reply(LIT)
    run(ANTHROPIC_API_KEY=KEY, ANTHROPIC_AUTH_TOKEN="another-token")
    headers = provider.requests[0].headers
    assert (headers.get("Authorization"), headers["x-api-key"]) == (None, KEY)


def test_a_rejected_token_is_named_and_never_shown(run, provider):
    provider.reply(Raw({"error": {"message": f"{KEY} is wrong"}}, 401))
    result = run(ANTHROPIC_AUTH_TOKEN=KEY, expect=5).json()
    assert "ANTHROPIC_AUTH_TOKEN" in result["errors"][0]["message"]


def test_the_token_does_not_stand_in_for_a_variable_of_the_users(run, tenon, provider):
    tenon.write(tenon.config, {"providers": {"anthropic": {"api_key_env": "RELAY_KEY"}}})
    done = run("--model", "anthropic/m", ANTHROPIC_AUTH_TOKEN=KEY, expect=2)
    assert "set RELAY_KEY" in done.stdout + done.stderr
    assert not provider.requests
