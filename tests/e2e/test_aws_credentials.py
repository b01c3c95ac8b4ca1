"""AWS credentials from variables and profiles, and the signatures that botocore checks."""

import sys
import time
from urllib.parse import quote

import pytest

from support import Raw, dumps
from support.asker import LAMP
from support.clouds import SECRET, iso
from support.gateway import contract

pytest_plugins = ["support.clouds"]


def variables(keys):
    return {
        "AWS_ACCESS_KEY_ID": keys["AccessKeyId"],
        "AWS_SECRET_ACCESS_KEY": keys["SecretAccessKey"],
        "AWS_SESSION_TOKEN": keys.get("Token"),
    }


def section(heading, keys):
    lines = [f"{name.lower()} = {value}\n" for name, value in variables(keys).items() if value]
    return f"[{heading}]\n{''.join(lines)}"


def key_id(cloud):
    return cloud.host.requests[-1].headers["Authorization"].split("=")[1].split("/")[0]


@pytest.mark.parametrize("token", ["Token", None])
@pytest.mark.parametrize(
    "rest", ["", "/model/a.b-v1%3A0", "/arn%3Aaws%3A1%3Aprofile%2Fx~_", "/p?b=2&a-b=%2F&a=&a=1"]
)
def test_botocore_signs_the_same(cloud, rest, token):
    headers = {"X-Amzn-Bedrock-Trace": "two  spaces", "X-Other": "unsigned"}
    cloud.configure(aws={"base_url": cloud.host.url + rest, "headers": headers})
    cloud.run("aws", **variables(cloud.aws_keys(token)))
    assert ";x-amzn-bedrock-trace," in cloud.host.requests[0].headers["Authorization"]


def test_sources_are_tried_in_the_order_of_the_sdk(cloud):
    cloud.aws_instance()
    first, second, third, fourth = (cloud.aws_keys() for _ in range(4))
    printed = cloud.tenon.write("printed", third | {"Version": 1, "SessionToken": third["Token"]})

    def used(**env):
        cloud.run("aws", **env)
        return key_id(cloud)

    cloud.tenon.write(".aws/config", section("default", fourth))
    assert used() == fourth["AccessKeyId"]
    cloud.tenon.write(
        ".aws/config", f"{section('default', fourth)}credential_process=cat {printed}"
    )
    assert used() == third["AccessKeyId"]
    cloud.tenon.write(".aws/credentials", section("default", second))
    assert used() == second["AccessKeyId"]
    assert used(**variables(first)) == first["AccessKeyId"]
    assert not cloud.server.other_requests


@pytest.mark.parametrize(
    "untidy",
    [
        lambda text: "\ufeff" + text.replace("\n", "\r\n"),
        lambda text: text.replace(" = ", "=").replace("aws_", "  AWS_").rstrip(),
        lambda text: text.replace("\n", "  # as of May\n; note\n\n"),
        lambda text: text.replace("= ", '= "').replace("\n", '"\n').replace(']"', "]"),
        lambda text: text.replace("]\n", "]\ns3 =\n  aws_access_key_id = nested\n"),
        lambda text: f"[other]\nnot a setting\n{text}[work2]\naws_access_key_id = no\n",
    ],
)
def test_a_profile_is_read_as_people_save_it(cloud, untidy):
    cloud.tenon.write(".aws/credentials", untidy(section("work", cloud.aws_keys())))
    cloud.run("aws", AWS_PROFILE="work")


def test_a_provider_that_extends_another_has_its_own_profile_and_region(cloud):
    ours, theirs = cloud.aws_keys(), cloud.aws_keys()
    files = {
        "AWS_SHARED_CREDENTIALS_FILE": cloud.tenon.write("keys", section("other", theirs)),
        "AWS_CONFIG_FILE": cloud.tenon.write("settings", "[profile other]\nregion = us-east-2"),
    }
    cloud.configure(
        second={"extends": "aws", "profile": "other"},
        third={"extends": "second", "region": "ap-south-1"},
    )
    for provider, region, keys, variable in [
        ("aws", "eu-west-1", ours, "eu-west-1"),
        ("second", "us-east-2", theirs, None),
        ("third", "ap-south-1", theirs, "eu-west-1"),
    ]:
        cloud.region = region
        cloud.run(provider, AWS_REGION=variable, **variables(ours), **files)
        assert key_id(cloud) == keys["AccessKeyId"]


def test_a_rewritten_profile_is_used_within_two_seconds(cloud, serve):
    cloud.tenon.write(".aws/credentials", section("default", cloud.aws_keys()))
    gateway = serve(contracts=[contract("lamp", {"mode": "json"}, schema=LAMP, models=["aws/m"])])
    assert gateway.run("lamp").json()["status"] == "ok"
    cloud.tenon.write(".aws/credentials", section("default", cloud.aws_keys()))
    time.sleep(2)
    assert gateway.run("lamp", input="Again?").json()["status"] == "ok"
    assert key_id(cloud) == cloud.issued[1]


def test_the_output_of_export_credentials_is_signed_with(cloud):
    printed = dumps(cloud.aws_keys("SessionToken") | {"Version": 1}).replace('Z"', '.5+00:00"')
    cloud.configure(aws={"api_key_command": [sys.executable, "-c", f"print({printed!r})"]})
    cloud.run("aws")
    assert key_id(cloud) == cloud.issued[0]


EXPORT = "api_key_command in tenon.yaml to `aws configure export-credentials --profile default`"


@pytest.mark.parametrize(
    ("settings", "words"),
    [
        (
            "sso_session = org\nsso_account_id = 1",
            f"by SSO, which tenon leaves to a command|{EXPORT}",
        ),
        ("role_arn = arn:r\nsource_profile = base", f"assumes a role|{EXPORT}"),
        (f"aws_secret_access_key = {SECRET}", "it lacks aws_access_key_id; add that"),
        (f"aws_secret_access_key {SECRET}", "config:2: write this line as name = value"),
        ("region = a\nregion = b", "config:3: |keep one"),
        (f"aws_access_key_id = A\naws_secret_access_key = {SECRET} x", "a space|copy them again"),
        ("credential_process = false", "false exited with status 1; run it by hand"),
        (f"credential_process = echo {SECRET}", 'malformed; it must be JSON with "Version": 1'),
    ],
)
def test_a_profile_that_cannot_be_used_is_explained(cloud, settings, words):
    cloud.aws_instance()
    cloud.tenon.write(".aws/config", f"[default]\n{settings}\n")
    message = cloud.failure("aws")
    assert all(part in message for part in words.split("|")), message
    assert not cloud.server.other_requests


@pytest.mark.parametrize(
    ("env", "words"),
    [
        ({"AWS_REGION": None}, "needs a region: set AWS_REGION, or providers.aws.region"),
        ({"AWS_REGION": "US East"}, "AWS_REGION is not a region's code"),
        ({"AWS_SECRET_ACCESS_KEY": None}, "without AWS_SECRET_ACCESS_KEY; set both"),
        (
            {"AWS_ACCESS_KEY_ID": None, "AWS_PROFILE": "typo"},
            'AWS_PROFILE names the profile "typo"',
        ),
        ({"AWS_CREDENTIAL_EXPIRATION": iso(86400)}, "expired at 1970-01-02 00:00:00 UTC; export"),
        ({"AWS_CREDENTIAL_EXPIRATION": "2001-01-01T02:30:00+02:30"}, "at 2001-01-01 00:00:00"),
        ({"AWS_CREDENTIAL_EXPIRATION": "soon"}, "their expiry is not a time"),
    ],
)
def test_variables_that_cannot_be_used_are_explained(cloud, env, words):
    assert words in cloud.failure("aws", **variables(cloud.aws_keys()) | env)


def test_expired_variables_are_named_and_not_sent_twice(cloud):
    keys = cloud.aws_keys()
    cloud.revoke()
    [attempt] = cloud.run("aws", expect=5, **variables(keys)).json()["attempts"]
    assert attempt["errors"][0]["message"].endswith(
        "has expired (the key is from AWS_ACCESS_KEY_ID)"
    )


def test_a_refusal_by_sts_is_explained(cloud):
    cloud.aws_web_identity()
    error = "<ErrorResponse><Error><Message>Token is expired</Message></Error></ErrorResponse>"
    cloud.server.routes["/"] = Raw(error, 400)
    assert "HTTP 400 (Token is expired); check the token file" in cloud.failure("aws")


@pytest.mark.parametrize("stream", [[], ["--stream"]])
@pytest.mark.parametrize(
    "model",
    [
        "us.amazon.nova-micro-v1:0",
        "arn:aws:bedrock:eu-west-1:123456789012:application-inference-profile/a1b2",
    ],
)
def test_botocore_signs_a_call_to_bedrock_the_same(cloud, model, stream):
    cloud.aws_container()
    arguments = ["run", cloud.tenon.write("lamp.json", LAMP), "--model", f"bedrock/{model}"]
    env = {"AWS_ENDPOINT_URL_BEDROCK_RUNTIME": cloud.host.url}
    cloud.tenon(*arguments, *stream, stdin="On?", env=env, expect=0)
    assert f"/model/{quote(model, safe='')}/converse" in cloud.host.requests[0].path
    assert key_id(cloud) == cloud.issued[0]
