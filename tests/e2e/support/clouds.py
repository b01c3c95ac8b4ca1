"""Loopback stand-ins for the clouds' token endpoints, and for hosts that check what they issue."""

import base64
import json
import secrets
import threading
import time
from datetime import datetime, timezone
from functools import cache
from urllib.parse import parse_qsl, urlsplit

import pytest
from botocore.auth import SigV4Auth
from botocore.awsrequest import AWSRequest
from botocore.credentials import Credentials
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import padding, rsa

from .asker import LAMP, LIT
from .replies import Raw

# Each secret of these tests starts so, which lets one check show that none is printed.
SECRET = "s3cr3t"
CLIENT_SECRET = f"{SECRET}~client+secret/with=signs&"
SUBJECT_TOKEN = f"{SECRET}-subject-token-of-the-pod"
ROLE = "arn:aws:iam::123456789012:role/tenon"
ROLES_PATH = "/latest/meta-data/iam/security-credentials/"
GOOGLE_METADATA_PATH = "/computeMetadata/v1/instance/service-accounts/default/token"

# A provider for each cloud. They share one wire format, since credentials do not depend on it.
PROVIDERS = {
    "aws": {"cloud": "aws", "region_env": ["AWS_REGION", "AWS_DEFAULT_REGION"]},
    "google": {"cloud": "google"},
    "azure": {},
    "acme": {},
}


def iso(seconds):
    return datetime.fromtimestamp(seconds, timezone.utc).strftime("%Y-%m-%dT%H:%M:%SZ")


def form_of(request):
    assert request.headers["Content-Type"] == "application/x-www-form-urlencoded"
    return dict(parse_qsl(request.content.decode(), strict_parsing=True))


def query_of(request):
    return dict(parse_qsl(urlsplit(request.path).query))


@cache
def rsa_key():
    return rsa.generate_private_key(public_exponent=65537, key_size=2048)


def verified_jwt(token):
    """The header and claims of a token that rsa_key() has signed."""
    parts = [base64.urlsafe_b64decode(part + "==") for part in token.split(".")]
    signed = token.rpartition(".")[0].encode()
    rsa_key().public_key().verify(parts[2], signed, padding.PKCS1v15(), hashes.SHA256())
    assert not set(token) & set("+/=")
    return json.loads(parts[0]), json.loads(parts[1])


def service_account(token_uri):
    pem = rsa_key().private_bytes(
        serialization.Encoding.PEM,
        serialization.PrivateFormat.PKCS8,
        serialization.NoEncryption(),
    )
    return {
        "type": "service_account",
        "project_id": "project-of-the-key",
        "private_key_id": "key-1",
        "private_key": pem.decode(),
        "client_email": "robot@example.test",
        "token_uri": token_uri,
    }


def botocore_authorization(request, credentials, region, service="bedrock"):
    """What botocore signs for the same request, at the same time and with the same headers."""
    names = request.headers["Authorization"].split("SignedHeaders=")[1].split(",")[0].split(";")
    assert {"host", "x-amz-date", "content-type"} <= set(names)
    assert request.headers["X-Amz-Security-Token"] == credentials.token
    assert ("x-amz-security-token" in names) == bool(credentials.token)
    same = AWSRequest(
        request.method,
        f"http://{request.headers['Host']}{request.path}",
        {name: request.headers[name] for name in names},
        request.content,
    )
    same.context["timestamp"] = request.headers["X-Amz-Date"]
    signer = SigV4Auth(credentials, service, region)
    text = signer.string_to_sign(same, signer.canonical_request(same))
    signer._inject_signature_to_request(same, signer.signature(text, same))
    return same.headers["Authorization"]


class Cloud:
    """Issues credentials at `server`, and has `host` answer only calls that carry good ones."""

    def __init__(self, tenon, host, server):
        self.tenon, self.host, self.server = tenon, host, server
        self.lifetime = 3600
        self.delay = 0
        self.region = "eu-west-1"
        self.issued = []  # each token, or the id of each AWS key
        self.refused = 0
        self._good = {}  # for each of those: its end, and AWS keys
        self._lock = threading.Lock()
        tenon.drop_keys()
        tenon.env["AWS_REGION"] = self.region
        host.reply(self.answer)
        self.configure()

    def configure(self, **more):
        """Lay settings over those of the providers, which all call `host`."""
        providers = {
            name: {"base_url": self.host.url} | PROVIDERS.get(name, {}) | more.get(name, {})
            for name in PROVIDERS | more
        }
        self.tenon.write(self.tenon.config, {"providers": providers})

    def run(self, provider, *flags, expect=0, **env):
        contract = self.tenon.write("lamp.json", LAMP)
        target = ["--model", f"{provider}/m", "--mode", "json", "--json"]
        done = self.tenon("run", contract, *target, *flags, stdin="On?", env=env, expect=expect)
        assert SECRET not in done.stdout + done.stderr
        return done

    def failure(self, provider, *flags, **env):
        """The one line that says why no call could be made."""
        done = self.run(provider, *flags, expect=None, **env)
        assert not self.host.requests
        if done.returncode == 2:
            [line] = done.stderr.splitlines()
            return line
        [error] = done.json()["attempts"][-1]["errors"]
        assert (done.returncode, error["code"]) == (5, "credentials_unavailable")
        assert "\n" not in error["message"]
        return error["message"]

    def _issue(self, name, keys=None):
        time.sleep(self.delay)
        end = int(time.time() + self.lifetime) + 1
        with self._lock:
            self.issued.append(name)
            self._good[name] = end, keys
        return end

    def token(self):
        token = f"{SECRET}-{secrets.token_hex(16)}"
        self._issue(token)
        return token

    def oauth(self):
        return {"access_token": self.token(), "expires_in": self.lifetime, "token_type": "Bearer"}

    def aws_keys(self, token_name="Token"):
        keys = Credentials(
            f"ASIA{secrets.token_hex(8).upper()}",
            f"{SECRET}/{secrets.token_hex(16)}+",
            f"{SECRET}+{secrets.token_hex(200)}==" if token_name else None,
        )
        end = self._issue(keys.access_key, keys)
        made = {"AccessKeyId": keys.access_key, "SecretAccessKey": keys.secret_key}
        return made | ({token_name: keys.token, "Expiration": iso(end)} if token_name else {})

    def revoke(self):
        with self._lock:
            self._good.clear()

    def answer(self, request):
        sent = request.headers.get("Authorization", "")
        is_signed = sent.startswith("AWS4")
        name = sent.split("=")[1].split("/")[0] if is_signed else sent.removeprefix("Bearer ")
        with self._lock:
            end, keys = self._good.get(name, (0, None))
            if time.time() < end:
                assert not keys or sent == botocore_authorization(request, keys, self.region)
                return LIT
            self.refused += 1
        if not is_signed:
            return Raw({"error": {"message": f"{name} is no longer good"}}, 401)
        message = f"The token {request.headers['X-Amz-Security-Token']} has expired"
        return Raw({"message": message}, 403, {"x-amzn-errortype": "ExpiredTokenException:"})

    # Each of these sets one flow up, and gives its provider.

    def aws_web_identity(self):
        def assume_role(request):
            assert "Authorization" not in request.headers
            assert form_of(request) == {
                "Action": "AssumeRoleWithWebIdentity",
                "Version": "2011-06-15",
                "RoleArn": ROLE,
                "RoleSessionName": "tenon",
                "WebIdentityToken": file.read_text().strip(),
            }
            keys = self.aws_keys("SessionToken").items()
            members = "\n".join(f"<{name}>{value}</{name}>" for name, value in keys)
            return Raw(f"<Response><Credentials>{members}</Credentials></Response>")

        file = self.tenon.write("subject", SUBJECT_TOKEN + "\n")
        self.server.routes["/"] = assume_role
        self.tenon.env |= {
            "AWS_WEB_IDENTITY_TOKEN_FILE": str(file),
            "AWS_ROLE_ARN": ROLE,
            "AWS_ENDPOINT_URL_STS": self.server.url,
        }
        return "aws"

    def aws_container(self):
        def give(request):
            assert (request.method, request.headers["Authorization"]) == ("GET", SUBJECT_TOKEN)
            return Raw(self.aws_keys())

        self.server.routes["/v1/credentials"] = give
        file = self.tenon.write("subject", SUBJECT_TOKEN)
        self.tenon.env |= {
            "AWS_CONTAINER_CREDENTIALS_FULL_URI": f"{self.server.url}/v1/credentials",
            "AWS_CONTAINER_AUTHORIZATION_TOKEN_FILE": str(file),
        }
        return "aws"

    def aws_instance(self):
        def open_session(request):
            assert (request.method, request.headers["Content-Length"]) == ("PUT", "0")
            assert int(request.headers["x-aws-ec2-metadata-token-ttl-seconds"]) > 0
            return Raw(SUBJECT_TOKEN)

        def in_session(make):
            def give(request):
                assert request.headers["x-aws-ec2-metadata-token"] == SUBJECT_TOKEN
                return Raw(make())

            return give

        self.server.routes |= {
            "/latest/api/token": open_session,
            ROLES_PATH: in_session(lambda: "web-role\n"),
            f"{ROLES_PATH}web-role": in_session(self.aws_keys),
        }
        self.tenon.env["AWS_EC2_METADATA_SERVICE_ENDPOINT"] = f"{self.server.url}/"
        self.tenon.env["AWS_EC2_METADATA_DISABLED"] = "false"
        return "aws"

    def _google_file(self, content, check):
        def exchange(request):
            check(form_of(request))
            return Raw(self.oauth())

        self.server.routes["/token"] = exchange
        file = self.tenon.write("google.json", content)
        self.tenon.env["GOOGLE_APPLICATION_CREDENTIALS"] = str(file)
        return "google"

    def google_service_account(self):
        def check(form):
            header, claims = verified_jwt(form.pop("assertion"))
            assert form == {"grant_type": "urn:ietf:params:oauth:grant-type:jwt-bearer"}
            assert header == {"alg": "RS256", "typ": "JWT", "kid": "key-1"}
            assert abs(claims["iat"] - time.time()) < 300
            assert claims.pop("exp") - claims.pop("iat") == 3600
            assert claims == {
                "iss": "robot@example.test",
                "aud": "https://oauth2.googleapis.com/token",
                "scope": "https://www.googleapis.com/auth/cloud-platform",
            }

        return self._google_file(service_account(f"{self.server.url}/token"), check)

    def google_user(self):
        user = {"client_id": "app", "client_secret": CLIENT_SECRET, "refresh_token": SUBJECT_TOKEN}

        def check(form):
            assert form == user | {"grant_type": "refresh_token"}

        more = {"type": "authorized_user", "quota_project_id": "who-pays"}
        return self._google_file(user | more | {"token_uri": f"{self.server.url}/token"}, check)

    def google_workload_identity(self):
        pool = {
            "audience": "//pools/p",
            "subject_token_type": "urn:ietf:params:oauth:token-type:jwt",
        }

        def check(form):
            assert form == pool | {
                "grant_type": "urn:ietf:params:oauth:grant-type:token-exchange",
                "scope": "https://www.googleapis.com/auth/cloud-platform",
                "requested_token_type": "urn:ietf:params:oauth:token-type:access_token",
                "subject_token": SUBJECT_TOKEN,
            }

        source = {"file": str(self.tenon.write("subject", SUBJECT_TOKEN))}
        more = {"type": "external_account", "token_url": f"{self.server.url}/token"}
        return self._google_file(pool | more | {"credential_source": source}, check)

    def google_metadata(self):
        def give(request):
            assert request.headers["Metadata-Flavor"] == "Google"
            return Raw(self.oauth())

        self.server.routes[GOOGLE_METADATA_PATH] = give
        self.tenon.env["GCE_METADATA_HOST"] = f"127.0.0.1:{self.server.port}"
        self.tenon.env["NO_GCE_CHECK"] = "false"
        return "google"

    def _azure_application(self, proof, **env):
        def exchange(request):
            assert form_of(request) == proof | {
                "grant_type": "client_credentials",
                "client_id": "app",
                "scope": "https://cognitiveservices.azure.com/.default",
            }
            return Raw(self.oauth())

        self.server.routes["/org/oauth2/v2.0/token"] = exchange
        self.tenon.env |= env | {
            "AZURE_AUTHORITY_HOST": f"{self.server.url}/",
            "AZURE_TENANT_ID": "org",
            "AZURE_CLIENT_ID": "app",
            "AZURE_TOKEN_CREDENTIALS": "prod",
        }
        return "azure"

    def azure_secret(self):
        proof = {"client_secret": CLIENT_SECRET}
        return self._azure_application(proof, AZURE_CLIENT_SECRET=CLIENT_SECRET)

    def azure_federated_token(self):
        proof = {
            "client_assertion": SUBJECT_TOKEN,
            "client_assertion_type": "urn:ietf:params:oauth:client-assertion-type:jwt-bearer",
        }
        file = self.tenon.write("subject", SUBJECT_TOKEN)
        return self._azure_application(proof, AZURE_FEDERATED_TOKEN_FILE=str(file))

    def _azure_identity(self, path, version, header, **env):
        def give(request):
            assert request.headers[header[0]] == header[1]
            resource = "https://cognitiveservices.azure.com"
            assert query_of(request) == {"api-version": version, "resource": resource}
            token = self.token()
            end = str(self._good[token][0])
            return Raw({"access_token": token, "expires_in": "86399", "expires_on": end})

        self.server.routes[path] = give
        self.tenon.env |= env | {"AZURE_TOKEN_CREDENTIALS": "prod"}
        return "azure"

    def azure_app_service(self):
        return self._azure_identity(
            "/msi/token",
            "2019-08-01",
            ("X-IDENTITY-HEADER", SUBJECT_TOKEN),
            IDENTITY_ENDPOINT=f"{self.server.url}/msi/token",
            IDENTITY_HEADER=SUBJECT_TOKEN,
        )

    def azure_machine(self):
        return self._azure_identity(
            "/metadata/identity/oauth2/token",
            "2018-02-01",
            ("Metadata", "true"),
            AZURE_POD_IDENTITY_AUTHORITY_HOST=self.server.url,
        )


@pytest.fixture
def cloud(tenon, provider, make_provider):
    """For a file that lists this module in `pytest_plugins`, so that no other imports the SDKs."""
    return Cloud(tenon, provider, make_provider())
