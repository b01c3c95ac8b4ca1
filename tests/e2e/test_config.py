"""The configuration file: where it is found, providers, and limits."""

import shutil

import pytest

from support import KEY, Answer
from support.asker import LAMP, LIT, codes


@pytest.fixture
def run(tenon):
    """Ask `model` under the configuration `config`."""

    def ask(config, *flags, model="acme/test", expect=0, **options):
        tenon.write(tenon.config, config)
        contract = tenon.write("lamp.json", LAMP)
        flags = ["--model", model, "--retries", "0", "--text", "Is it on?", *flags]
        return tenon("run", contract, *flags, expect=expect, **options)

    return ask


@pytest.fixture
def acme(provider):
    """The configuration of a new provider, with more settings."""
    provider.reply(Answer(LIT))
    return lambda **more: {"providers": {"acme": {"base_url": provider.url + "/v1/"} | more}}


def test_the_file_is_the_option_then_the_variable_then_the_config_folder(tenon):
    def file_read(*flags, **env):
        return tenon("validate", tenon.write("s.json", {}), *flags, env=env, expect=2).stderr

    for name in ["flag.yaml", "variable.yaml", "xdg/tenon/tenon.yaml", tenon.config]:
        tenon.write(name, "wrong: 1")
    xdg = tenon.home / "xdg"
    assert "flag.yaml:1:1" in file_read("--config", "flag.yaml", TENON_CONFIG="variable.yaml")
    assert "variable.yaml:1:1" in file_read(TENON_CONFIG="variable.yaml", XDG_CONFIG_HOME=xdg)
    assert "xdg/tenon/tenon.yaml:1:1" in file_read(XDG_CONFIG_HOME=xdg)
    assert ".config/tenon/tenon.yaml:1:1" in file_read(XDG_CONFIG_HOME=None)
    assert "cannot read none.yaml" in file_read("--config", "none.yaml")
    assert "cannot read none.yaml" in file_read(TENON_CONFIG="none.yaml")


@pytest.mark.parametrize(
    "env",
    [
        {},
        {"XDG_CONFIG_HOME": "."},
        {"XDG_CONFIG_HOME": "", "HOME": "."},
        {"XDG_CONFIG_HOME": None, "HOME": None},
    ],
)
def test_the_working_folder_is_never_read(tenon, env):
    for name in ["tenon.yaml", "tenon/tenon.yaml", ".config/tenon/tenon.yaml"]:
        tenon.write(f"clone/{name}", "wrong: 1")
    schema = tenon.write("clone/s.json", {})
    tenon("validate", schema, stdin="1", cwd=schema.parent, env=env, expect=0)


@pytest.mark.parametrize(
    ("config", "message"),
    [
        ("provider: {}", '1:1: unknown key "provider" in the configuration; did you mean'),
        ("- openai", "1:1: the configuration must be a map"),
        ("limits: {nestng: 9}", '1:10: unknown key "nestng" in limits; did you mean "nesting"?'),
        ("limits: {input_bytes: 64MB}", "1:23: limits.input_bytes must be a whole number from 1"),
        ("limits: {nesting: 100000}", "from 1 to 2048"),
        ("providers: {opnai: {}}", 'did you mean "openai"?'),
        ("providers: {acme: {baseurl: x}}", 'did you mean "base_url"?'),
        ("providers: {acme: {base_url: 'file:///x'}}", "must start with http:// or https://"),
        (f"providers: {{openai: {{api_key: {KEY}}}}}", "api_key_env"),
        (f"providers: {{openai: {{api_key_env: {KEY}}}}}", "never its value"),
        ('providers: {openai: {headers: {X-A: "a\\r\\nX-B: b"}}}', "must be one line of text"),
    ],
)
def test_a_mistake_is_named(run, config, message):
    assert message in run(config, expect=2).stderr


def test_a_new_provider_gets_its_own_key_and_headers(run, acme, provider):
    config = acme(api_key_env="ACME_KEY", headers={"X-Team": 7}, header_env={"X-Org": "ACME_ORG"})
    assert "ACME_KEY" in run(config, expect=2).stderr
    assert "line break" in run(config, env={"ACME_KEY": "a\nb"}, expect=2).stderr
    assert run(config, env={"ACME_KEY": "acme-key\r\n", "ACME_ORG": "o"}).json() == LIT
    [request] = provider.requests
    assert request.path == "/v1/chat/completions"
    sent = [request.headers[name] for name in ["Authorization", "X-Team", "X-Org"]]
    assert sent == ["Bearer acme-key", "7", "o"]


def test_a_new_provider_is_sent_no_other_key(run, acme, provider):
    run(acme())
    assert KEY not in str(provider.requests[0].headers)
    assert "Authorization" not in provider.requests[0].headers


def test_a_url_may_hold_a_password_and_a_query(run, acme, provider):
    run(acme(base_url=provider.url.replace("//", "//me:p%40ss@") + "/v1?api-version=1"))
    assert provider.requests[0].path == "/v1/chat/completions?api-version=1"
    assert provider.requests[0].headers["Authorization"] == "Basic bWU6cEBzcw=="


def test_the_base_url_is_the_option_then_the_file_then_the_variable(run, provider):
    provider.reply(Answer(LIT))
    config = {"providers": {"openai": {"base_url": provider.url + "/file"}}}
    options = {"model": "openai/gpt-4.1", "env": {"OPENAI_BASE_URL": provider.url + "/variable"}}
    run(config, "--base-url", provider.url + "/option", **options)
    run(config, **options)
    run("# nothing yet\r\n", **options)
    assert [sent.path.split("/")[1] for sent in provider.requests] == ["option", "file", "variable"]


def test_a_private_ca_is_found_beside_the_file(tenon, run, make_provider, ca_file):
    server = make_provider(Answer(LIT), tls=True)
    run({"providers": {"acme": {"base_url": server.url}}}, expect=5)
    config = {"providers": {"acme": {"base_url": server.url, "ca_file": "ca.pem"}}}
    assert "ca_file" in run(config, expect=2).stderr
    assert server.requests == []
    shutil.copy(ca_file, tenon.config.parent / "ca.pem")
    assert run(config).json() == LIT


@pytest.mark.parametrize(
    ("limit", "expect"),
    [("contract_bytes", 2), ("input_bytes", 2), ("reply_bytes", 5), ("steps", 1)],
)
def test_a_lowered_limit_names_itself(run, acme, limit, expect):
    assert f"limits.{limit}" in run(acme() | {"limits": {limit: 1}}, expect=expect).stderr


def test_limits_may_be_raised_or_lowered(tenon):
    schema = tenon.write("s.json", {"type": "array", "items": {"$ref": "#"}})

    def errors(document):
        return codes(tenon("validate", schema, "--json", stdin=document).json()["errors"])

    deep = "[" * 2048 + "]" * 2048
    assert errors(deep) == ["limit_exceeded"]
    assert len(errors([1] * 50)) == 20
    tenon.write(tenon.config, "\ufefflimits:\r\n  nesting: 2048\r\n  errors: 3\r\n")
    assert errors(deep) == []
    assert len(errors([1] * 50)) == 3
