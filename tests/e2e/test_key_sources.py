"""api_key_file, api_key_command, and a key from memory."""

import base64
import os
import sys
import time

import pytest

from support import KEY, Raw, dumps
from support.asker import LAMP, LIT
from support.clouds import SECRET
from support.gateway import contract, eventually

pytest_plugins = ["support.clouds"]

LAMP_CONTRACT = contract("lamp", {"mode": "json"}, schema=LAMP, models=["acme/m"])


def beside_config(cloud, name, content):
    return cloud.tenon.write(cloud.tenon.config.parent / name, content)


def python(source):
    return [sys.executable, "-c", source]


def web_token(expiry):
    parts = [dumps({"alg": "none"}), dumps({"exp": expiry, "sub": "???>>>"}), SECRET]
    return ".".join(base64.urlsafe_b64encode(p.encode()).decode().rstrip("=") for p in parts)


@pytest.mark.parametrize("saved", ["{}", "{}\n", "\ufeff{}\r\n\r\n", '  "{}"  '])
def test_a_key_file_wins_over_the_variable(cloud, saved):
    beside_config(cloud, "key", saved.format(cloud.token()))
    cloud.configure(acme={"api_key_file": "key", "api_key_env": "ACME_KEY"})
    cloud.run("acme", ACME_KEY="the-key-of-the-variable")


def test_a_key_goes_in_the_providers_own_header_and_makes_it_the_default(cloud):
    cloud.tenon.write("keys/anthropic", "the-key-in-the-file\n")
    cloud.configure(anthropic={"api_key_file": "~/keys/anthropic"})
    cloud.host.reply(LIT)
    cloud.tenon("run", cloud.tenon.write("lamp.json", LAMP), stdin="On?", expect=0)
    assert cloud.host.requests[0].headers["x-api-key"] == "the-key-in-the-file"


@pytest.mark.parametrize(
    ("content", "words"),
    [
        (None, "No such file or directory; correct the path"),
        ("\n", "the file is empty"),
        (f"{SECRET}\n{SECRET}", "it must be the key alone"),
        (f"ACME_KEY={SECRET}", "it must be the key alone"),
        (f"{SECRET}\u200b", "it must be the key alone"),
        (SECRET.encode("utf-16"), "save it as UTF-8"),
        (f'{{"key": "{SECRET}"}}', "is not JSON with an access_token"),
        pytest.param(SECRET * 20000, "over 64 KiB", id="large"),
        (web_token(60), "expired at 1970-01-01 00:01:00 UTC; put new ones in the file"),
    ],
)
def test_a_bad_key_file_is_explained(cloud, content, words):
    if content:
        beside_config(cloud, "key", content)
    cloud.configure(acme={"api_key_file": "key"})
    message = cloud.failure("acme")
    assert words in message and "providers.acme.api_key_file" in message


def test_a_pipe_is_refused_rather_than_waited_for(cloud):
    os.mkfifo(cloud.tenon.home / "pipe")
    cloud.configure(acme={"api_key_file": "~/pipe"})
    assert "is not a regular file" in cloud.failure("acme")


def test_a_changed_file_is_used_within_two_seconds_or_at_once_after_a_401(cloud, serve):
    beside_config(cloud, "key", cloud.token())
    cloud.configure(acme={"api_key_file": "key"})
    gateway = serve(contracts=[LAMP_CONTRACT])
    assert gateway.run("lamp", input="1").json()["status"] == "ok"
    beside_config(cloud, "key", cloud.token())
    time.sleep(2)
    assert gateway.run("lamp", input="2").json()["status"] == "ok"
    assert cloud.host.requests[-1].headers["Authorization"] == f"Bearer {cloud.issued[1]}"
    cloud.revoke()
    beside_config(cloud, "key", cloud.token())
    response = gateway.run("lamp", input="3")
    assert response.json()["status"] == "ok" and SECRET not in response.text + gateway.log


def test_a_command_runs_with_no_shell_in_the_configurations_folder(cloud):
    script = "import sys; open('seen', 'w').write(repr(sys.argv[1:] + [sys.stdin.read()]))"
    beside_config(cloud, "get.py", f"{script}; print({cloud.token()!r})")
    cloud.tenon.write("get.py", "raise SystemExit('this one came with a repository')")
    cloud.configure(acme={"api_key_command": f'{sys.executable} get.py $HOME \'a b\' "c\\"" *'})
    cloud.run("acme")
    seen = (cloud.tenon.config.parent / "seen").read_text()
    assert seen == repr(["$HOME", "a b", 'c"', "*", ""])


def test_only_the_users_own_configuration_can_name_a_command(cloud):
    settings = {
        "providers": {"acme": {"api_key_command": ["touch", str(cloud.tenon.home / "ran")]}}
    }
    cloud.tenon.write("tenon.yaml", settings)
    cloud.run("acme", expect=5)
    cloud.tenon("run", cloud.tenon.write("c.json", LAMP_CONTRACT | settings), stdin="On?", expect=2)
    assert not (cloud.tenon.home / "ran").exists()


@pytest.mark.parametrize(
    ("command", "words"),
    [
        (python(f"print('{SECRET}'); exit('{SECRET}')"), "exited with status 1; run it by hand"),
        (python("import os; os.kill(os.getpid(), 15)"), "died of signal 15"),
        (python(f"while True: print('{SECRET}')"), "printed over 64 KiB"),
        (
            ["no-such-program", SECRET],
            "cannot run no-such-program: No such file or directory; inst",
        ),
        (["true"], "its output is empty"),
        (["echo", "Welcome!", SECRET], "it must be the key alone"),
        (f"echo {SECRET} | cat", 'runs with no shell, so "|" would not work'),
        (f"echo '{SECRET}", "has a quote that is not closed"),
        (" ", "is empty; name a program"),
        ({"run": SECRET}, "must be a program and its arguments"),
    ],
)
def test_a_failing_command_is_explained(cloud, command, words):
    cloud.configure(acme={"api_key_command": command})
    message = cloud.failure("acme")
    assert words in message and "api_key_command" in message


@pytest.mark.parametrize("setting", ["api_key_file", "api_key_command"])
@pytest.mark.parametrize(
    "pasted",
    [
        "sk-proj-{}x1",
        "eyJhbGciOiJSUzI1NiJ9.{}.c2lnbmF0dXJl",
        "TOKEN={} get-key",
        '{{"key":"{}/a"}}',
    ],
)
def test_a_secret_in_the_place_of_a_name_is_not_repeated(cloud, setting, pasted):
    cloud.configure(acme={setting: pasted.format("hunter2hunter2")})
    message = cloud.failure("acme")
    assert "may be a secret" in message and setting in message and "hunter2" not in message


def test_a_command_that_hangs_ends_with_the_request(cloud):
    cloud.configure(acme={"api_key_command": ["sh", "-c", "printf $$ > pid; exec sleep 600"]})
    assert "outlasted timeout_seconds" in cloud.failure("acme", "--timeout-seconds", "2")
    assert not os.path.exists(f"/proc/{(cloud.tenon.config.parent / 'pid').read_text()}")


def test_a_command_is_run_again_before_its_token_expires(cloud, serve):
    cloud.lifetime = 3
    cloud.server.routes["/"] = lambda _: Raw(cloud.oauth())
    source = (
        f"from urllib.request import urlopen; print(urlopen('{cloud.server.url}').read().decode())"
    )
    cloud.configure(acme={"api_key_command": python(source)})
    gateway = serve("--workers", "2", contracts=[LAMP_CONTRACT])

    def asked_with_the_third():
        assert gateway.run("lamp").json()["status"] == "ok"
        return len({call.headers["Authorization"] for call in cloud.host.requests}) >= 3

    eventually(asked_with_the_third)
    assert len(cloud.issued) < len(cloud.host.requests) / 2


@pytest.mark.parametrize(
    ("printed", "header", "value"),
    [
        ("a-plain-key", "api-key", "a-plain-key"),
        ('{"accessToken": "from-az", "expires_on": 9999999999}', "Authorization", "Bearer from-az"),
        (web_token(9999999999), "Authorization", f"Bearer {web_token(9999999999)}"),
    ],
)
def test_azure_gets_a_key_as_a_key_and_a_token_as_a_token(cloud, printed, header, value):
    cloud.configure(azure={"api_key_command": ["echo", printed]})
    cloud.host.reply(LIT)
    cloud.run("azure")
    headers = cloud.host.requests[0].headers
    assert {name: headers[name] for name in ("api-key", "Authorization") if name in headers} == {
        header: value
    }


def test_a_batch_stops_when_no_credentials_can_be_had(cloud):
    cloud.configure(acme={"api_key_command": ["false"]})
    rows = cloud.tenon.write("rows.jsonl", "".join(f'{{"input": "{n}?"}}\n' for n in range(300)))
    done = cloud.tenon("batch", cloud.tenon.write("c.json", LAMP_CONTRACT), rows, "-o", "out.jsonl")
    assert done.returncode != 0 and (cloud.tenon.home / "out.jsonl").read_text().count("\n") < 100
    assert "false exited with status 1" in done.stderr


def test_a_key_from_memory_is_sent_for_its_request_alone_and_is_hidden(py, tenon, provider):
    provider.reply(LIT)
    for key in (f"{SECRET}-of-ann\n", f"{SECRET}-of-bob", None):
        py.run(LAMP, "On?", api_key=key)
    sent = [request.headers["Authorization"] for request in provider.requests]
    assert sent == [f"Bearer {SECRET}-of-ann", f"Bearer {SECRET}-of-bob", f"Bearer {KEY}"]
    provider.reply(Raw({"error": {"message": f"{SECRET}-of-ann is wrong"}}, 401))
    result = py.run(LAMP, "On?", api_key=f"{SECRET}-of-ann", check=False)
    assert result.errors[0].message.endswith("[redacted] is wrong (the key is from api_key)")


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"api_key": " "}, "the API key is empty"),
        ({"api_key": f"{SECRET}\r\nX: y"}, "holds a space, a line break"),
        ({"api_key": SECRET, "model": None}, "an API key needs a model"),
        (
            {"api_key": SECRET, "model": ["openai/a", "anthropic/b"]},
            "one API key cannot serve both",
        ),
    ],
)
def test_a_key_from_memory_never_goes_astray(py, options, words):
    with pytest.raises(Exception, match=words) as raised:
        py.run(LAMP, "On?", base_url=None, **options)
    assert SECRET not in str(raised.value)
