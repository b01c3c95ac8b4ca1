"""Each cloud's token flows, against stand-ins on loopback."""

import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from support import Raw
from support.asker import LAMP, LIT
from support.clouds import CLIENT_SECRET, SECRET, SUBJECT_TOKEN, service_account
from support.gateway import add_key, contract

pytestmark = pytest.mark.threads  # a thread fetches each token

pytest_plugins = ["support.clouds"]

# Each flow, and how `doctor` names it.
FLOWS = {
    "aws_web_identity": "web identity as arn:aws:iam::",
    "aws_container": "the container's role",
    "aws_instance": "the instance metadata endpoint at http://127.0.0.1:",
    "google_service_account": "the service_account in ",
    "google_user": "the authorized_user in ",
    "google_workload_identity": "the external_account in ",
    "google_metadata": "the metadata server at http://127.0.0.1:",
    "azure_secret": "AZURE_CLIENT_SECRET",
    "azure_federated_token": "AZURE_FEDERATED_TOKEN_FILE",
    "azure_app_service": "the managed identity at http://127.0.0.1:",
    "azure_machine": "the managed identity at http://127.0.0.1:",
}
MACHINES = ["aws_instance", "google_metadata", "azure_machine"]


def served(name, provider):
    return contract(name, {"mode": "json"}, schema=LAMP, models=[f"{provider}/m"])


@pytest.mark.parametrize("flow", FLOWS)
def test_a_flow_gives_credentials_and_doctor_names_it(cloud, flow):
    provider = getattr(cloud, flow)()
    assert cloud.run(provider).json()["parsed_output"] == LIT
    assert (len(cloud.issued), cloud.refused) == (1, 0)
    report = cloud.tenon("doctor", "--json", "--model", f"{provider}/m").stdout
    assert f"{provider} has its credentials from {FLOWS[flow]}" in report
    assert SECRET not in report


@pytest.mark.parametrize("round_", range(4))
def test_tokens_expire_under_load_and_no_call_notices(cloud, serve, round_):
    """Each round runs one flow of each cloud at once, on all workers and for two contracts."""
    flows = [
        [flow for flow in FLOWS if flow.startswith(name)] for name in ("aws", "google", "azure")
    ]
    providers = [getattr(cloud, each[round_ % len(each)])() for each in flows]
    cloud.lifetime, cloud.delay = 3, 0.05
    names = {f"{provider}{n}": provider for provider in providers for n in range(2)}
    gateway = serve("--workers", "3", contracts=[served(*pair) for pair in names.items()])

    def keep_asking(name):
        while len(cloud.issued) < 9:
            result = gateway.run(name).json()
            assert result["status"] == "ok", result
            time.sleep(0.03)

    started = time.monotonic()
    with ThreadPoolExecutor(12) as pool:
        list(pool.map(keep_asking, [*names] * 2))
    # A token of 3 s is replaced after 1.1 s at the soonest, so one for each worker would show.
    assert len(cloud.issued) <= 3 * (1 + (time.monotonic() - started) / 1.1)
    assert SECRET not in gateway.log


def test_calls_that_find_no_token_share_one_fetch_and_block_no_worker(cloud, serve):
    cloud.google_metadata()
    cloud.delay = 1.5
    gateway = serve("--workers", "2", contracts=[served("lamp", "google")])
    waiting = [gateway.open("/v1/contracts/lamp/run", {"input": f"{n}?"}) for n in range(10)]
    assert [gateway("/healthz").status for _ in range(4)] == [200] * 4
    assert [gateway.read(each).json()["status"] for each in waiting] == ["ok"] * 10
    assert len(cloud.issued) == 1


def test_a_token_is_used_while_its_early_refresh_fails(cloud, serve):
    cloud.azure_secret()
    cloud.lifetime = 8
    gateway = serve(contracts=[served("lamp", "azure")])
    assert gateway.run("lamp").json()["status"] == "ok"
    cloud.server.routes["/org/oauth2/v2.0/token"] = Raw("busy", 503)
    while len(cloud.server.other_requests) < 2:
        assert gateway.run("lamp").json()["status"] == "ok"
        time.sleep(0.1)


@pytest.mark.parametrize("flow", ["aws_container", "google_user", "azure_secret"])
def test_rejected_credentials_are_replaced_once_and_never_shown(cloud, flow):
    provider = getattr(cloud, flow)()

    def revoke_first(request):
        cloud.revoke()
        return cloud.answer(request)

    cloud.host.reply(revoke_first, cloud.answer)
    result = cloud.run(provider, "--retries", "0").json()
    assert [attempt["kind"] for attempt in result["attempts"]] == ["first", "retry"]
    assert "[redacted]" in result["attempts"][0]["errors"][0]["message"]
    assert len(cloud.issued) == 2

    cloud.host.reply(revoke_first)
    assert len(cloud.run(provider, expect=5).json()["attempts"]) == 2
    assert len(cloud.run(provider, "--max-calls", "1", expect=5).json()["attempts"]) == 1
    assert SECRET.encode() not in cloud.tenon.store.read_bytes()


def test_a_lack_of_permission_fetches_nothing_again(cloud):
    cloud.host.reply(Raw({"message": "no"}, 403, {"x-amzn-errortype": "AccessDeniedException"}))
    assert len(cloud.run(cloud.aws_container(), expect=5).json()["attempts"]) == 1
    assert len(cloud.issued) == 1


@pytest.mark.parametrize("flow", MACHINES)
def test_a_metadata_endpoint_is_asked_only_for_a_named_model_of_its_cloud(cloud, flow):
    provider = getattr(cloud, flow)()
    cloud.configure(**{provider: {"default_model": "m"}})
    done = cloud.tenon("run", cloud.tenon.write("lamp.json", LAMP), stdin="On?", expect=2)
    assert "no model is named and none was found" in done.stderr
    assert f"so a call would ask {FLOWS[flow]}" in cloud.tenon("doctor", "--json").stdout
    cloud.run("acme", expect=5)
    assert not cloud.server.other_requests


@pytest.mark.parametrize("flow", MACHINES)
def test_a_metadata_request_bypasses_the_proxy(cloud, flow, make_provider):
    """Of the two names for loopback, only the model's is exempt from the proxy."""
    provider, proxy = getattr(cloud, flow)(), make_provider()
    cloud.configure(**{provider: {"base_url": f"http://localhost:{cloud.host.port}"}})
    cloud.run(provider, NO_PROXY="localhost", http_proxy=proxy.url)
    assert not proxy.other_requests


@pytest.mark.parametrize(
    ("flow", "switch", "tried"),
    [
        ("aws_instance", {"AWS_EC2_METADATA_DISABLED": "True"}, "the profile default in"),
        ("google_metadata", {"NO_GCE_CHECK": "true"}, "GOOGLE_APPLICATION_CREDENTIALS"),
        ("azure_machine", {"AZURE_TOKEN_CREDENTIALS": "dev"}, "AZURE_OPENAI_API_KEY"),
    ],
)
def test_a_switched_off_endpoint_is_not_asked_and_each_source_is_listed(cloud, flow, switch, tried):
    provider = getattr(cloud, flow)()
    message = cloud.failure(provider, **switch)
    assert tried in message and f"(off by {next(iter(switch))})" in message
    report = cloud.tenon("doctor", "--json", "--model", f"{provider}/m", env=switch, expect=1)
    assert tried in report.stdout
    assert not cloud.server.other_requests


def test_an_absent_metadata_endpoint_is_tried_once_and_the_other_sources_are_named(cloud):
    """The shared environment has moved the endpoint to a closed loopback port."""
    result = cloud.run("google", expect=5, NO_GCE_CHECK="false").json()
    [attempt] = result["attempts"]
    message = attempt["errors"][0]["message"]
    assert "the metadata server at http://127.0.0.1:" in message
    assert "does not answer; set up GOOGLE_APPLICATION_CREDENTIALS" in message


def test_a_refusal_to_issue_gives_the_cause_and_the_fix_and_no_secret(cloud):
    def refuse(request):
        words = (
            f"AADSTS7000215: Invalid secret {CLIENT_SECRET}.\r\nSent: {request.content.decode()}"
        )
        return Raw({"error": "invalid_client", "error_description": words}, 401)

    cloud.azure_secret()
    cloud.server.routes["/org/oauth2/v2.0/token"] = refuse
    message = cloud.failure("azure")
    assert "AZURE_CLIENT_SECRET at " in message and "HTTP 401 (AADSTS7000215: Invalid" in message
    assert message.endswith("check the secret, AZURE_CLIENT_ID and AZURE_TENANT_ID")
    assert len(cloud.server.other_requests) == 1


@pytest.mark.parametrize(
    ("reply", "words"),
    [
        (Raw(SUBJECT_TOKEN), "the reply holds no access token; run `gcloud auth"),
        (Raw({"access_token": "x" * 70000}), "the reply holds no access token"),
        (Raw({"access_token": f"{SECRET}\r\nX: y"}), "they hold a space, a line break"),
        (Raw({"access_token": SUBJECT_TOKEN, "expires_on": 5}), "expired at 1970-01-01 00:00:05"),
        (Raw("", 302, {"Location": "/elsewhere"}), "answered HTTP 302"),
        (Raw({"error": "invalid_grant"}, 400), "(invalid_grant); run `gcloud auth"),
    ],
)
def test_a_bad_reply_from_a_token_endpoint_is_explained(cloud, reply, words):
    cloud.google_user()
    cloud.server.routes["/token"] = reply
    assert words in cloud.failure("google")
    assert len(cloud.server.other_requests) == 1


def test_a_busy_token_endpoint_is_tried_again(cloud):
    cloud.google_user()
    replies = [cloud.server.routes["/token"], lambda _: Raw("", 503)]
    cloud.server.routes["/token"] = lambda request: replies.pop()(request)
    first, *_ = cloud.run("google", "--retries", "3").json()["attempts"]
    assert first["errors"][0]["code"] == "credentials_unavailable"


def test_the_deadline_ends_the_wait_for_a_token(cloud):
    cloud.google_user()
    cloud.server.routes["/token"] = Raw({}, delay=600)
    assert "outlasted timeout_seconds" in cloud.failure("google", "--timeout-seconds", "1")


def test_gclouds_file_is_found_and_its_quota_project_is_sent(cloud):
    cloud.google_user()
    content = (cloud.tenon.home / "google.json").read_bytes()
    cloud.tenon.write(".config/gcloud/application_default_credentials.json", content)
    cloud.run("google", GOOGLE_APPLICATION_CREDENTIALS=None)
    assert cloud.host.requests[0].headers["x-goog-user-project"] == "who-pays"


@pytest.mark.parametrize(
    ("change", "words"),
    [
        ({"private_key": SUBJECT_TOKEN}, "not an RSA key in PEM form; download the key file"),
        ({"client_email": None}, "google.json has no client_email; get the file again"),
        ({"type": "other"}, "is not a Google credentials file"),
        ({"type": "impersonated_service_account"}, "to `gcloud auth application-default print-"),
        (f'{{"private_key": {SUBJECT_TOKEN}}}', "google.json:1:17: this is not valid JSON"),
    ],
)
def test_a_malformed_google_file_is_explained(cloud, change, words):
    cloud.google_service_account()
    good = service_account(f"{cloud.server.url}/token")
    cloud.tenon.write("google.json", good | change if isinstance(change, dict) else change)
    assert words in cloud.failure("google")
    assert not cloud.server.other_requests


def test_an_azure_key_or_a_ready_token_wins_and_a_named_variable_is_never_passed_over(cloud):
    cloud.azure_secret()
    cloud.run("azure", AZURE_OPENAI_AD_TOKEN=cloud.token())
    cloud.run("azure", expect=5, AZURE_OPENAI_API_KEY="a-key-of-azure")
    assert cloud.host.requests[1].headers["api-key"] == "a-key-of-azure"
    cloud.configure(azure={"api_key_env": "OTHER_KEY"})
    assert "set OTHER_KEY" in cloud.run("azure", expect=2).stderr
    assert not cloud.server.other_requests


def test_azures_scope_and_identity_are_settings(cloud):
    cloud.azure_machine()
    cloud.server.routes["/metadata/identity/oauth2/token"] = lambda _: Raw(cloud.oauth())
    cloud.configure(azure={"token_scope": "https://ai.azure.com/.default", "client_id": "mine"})
    cloud.run("azure", AZURE_CLIENT_ID="other")
    [asked] = cloud.server.other_requests
    assert asked.path.endswith("&resource=https%3A%2F%2Fai.azure.com&client_id=mine")


def test_half_of_an_azure_application_is_an_error(cloud):
    cloud.azure_secret()
    assert "set without AZURE_TENANT_ID; set that" in cloud.failure("azure", AZURE_TENANT_ID=None)


def test_a_tenant_learns_nothing_of_the_operators_credentials(cloud, serve):
    cloud.configure(acme={"api_key_file": "operators-file"}, azure={"api_key_command": "false"})
    key = add_key(cloud.tenon, "guest", "--contract", "lamp")
    models = ["acme/m", "aws/m", "azure/m"]
    gateway = serve(contracts=[served("lamp", "acme") | {"models": models}])
    text = gateway.run("lamp", key=key).text
    assert "model_skipped" in text and "credentials_unavailable" in text
    assert str(cloud.tenon.home) not in text and "api_key_" not in text and "AWS_" not in text
