"""TLS, proxies, redirects and broken servers."""

import gzip

import pytest

from support import Answer, Hangup, Raw, dumps, render
from support.asker import LAMP, LIT, MODEL

PAGE = "<html><head><title>502 Bad Gateway</title></head><body>\n<h1>Oops</h1></body></html>"


def run_at(tenon, url, **env):
    contract = tenon.write("lamp.json", LAMP)
    target = ["--model", MODEL, "--base-url", url, "--retries", "0"]
    return tenon("run", contract, *target, stdin="Is it on?", env=env)


def assert_one_line(done, *words):
    assert (done.returncode, done.stdout) == (5, "")
    assert done.stderr.count("\n") == 1, done.stderr
    for word in words:
        assert word in done.stderr


def test_a_stopped_server(tenon, closed_url):
    assert_one_line(run_at(tenon, closed_url), closed_url, "check that the server is running")


@pytest.mark.parametrize(
    ("reply", "words"),
    [
        (Raw(PAGE, 502, content_type="text/html"), ["HTML page", "502 Bad Gateway"]),
        (Raw(PAGE, 200, content_type="text/html"), ["HTML page", "check the base URL"]),
        (Hangup(), ["connection was cut"]),
        (Answer(LIT, cut=40), ["connection was cut"]),
        (Raw({"error": {"message": "line one\nline \x1b[2Jtwo"}}, 400), ["line one line"]),
    ],
)
def test_a_broken_server(tenon, provider, reply, words):
    done = run_at(tenon, provider.reply(reply).url)
    assert_one_line(done, *words)
    assert "\x1b" not in done.stderr


def test_a_redirect_is_not_followed(tenon, make_provider):
    elsewhere = make_provider(LIT)
    provider = make_provider(Raw("", 307, {"Location": elsewhere.url + "/chat/completions"}))
    assert_one_line(run_at(tenon, provider.url), "redirect")
    assert elsewhere.requests == []


def test_an_unknown_certificate_is_refused(tenon, make_provider):
    provider = make_provider(LIT, tls=True)
    assert_one_line(run_at(tenon, provider.url), "certificate", "CURL_CA_BUNDLE")
    assert provider.requests == []


@pytest.mark.parametrize("variable", ["CURL_CA_BUNDLE", "SSL_CERT_FILE"])
def test_a_private_authority_is_trusted(tenon, make_provider, ca_file, variable):
    assert run_at(tenon, make_provider(LIT, tls=True).url, **{variable: ca_file}).json() == LIT


def test_a_certificate_for_another_host_is_refused(tenon, make_provider, ca_file):
    provider = make_provider(LIT, tls="elsewhere.invalid")
    assert_one_line(run_at(tenon, provider.url, CURL_CA_BUNDLE=ca_file), "certificate")


def test_https_goes_through_the_proxy_unless_exempt(tenon, make_provider, ca_file):
    provider, proxy = make_provider(LIT, tls=True), make_provider()
    env = {"CURL_CA_BUNDLE": ca_file, "HTTPS_PROXY": proxy.url}
    assert_one_line(run_at(tenon, provider.url, NO_PROXY=None, **env), "proxy", "HTTPS_PROXY")
    assert [(seen.method, seen.path) for seen in proxy.other_requests] == [
        ("CONNECT", f"127.0.0.1:{provider.port}")
    ]
    assert run_at(tenon, provider.url, NO_PROXY="127.0.0.1", **env).json() == LIT
    assert len(proxy.other_requests) == 1


def test_a_compressed_reply_is_read(tenon, provider):
    def compressed(request):
        body = render(request, Answer(LIT)).body
        text = body if isinstance(body, str) else dumps(body)
        return Raw(gzip.compress(text.encode()), headers={"Content-Encoding": "gzip"})

    assert run_at(tenon, provider.reply(compressed).url).json() == LIT


def test_an_endless_reply_is_cut_at_the_limit(tenon, provider):
    tenon.write(tenon.config, "limits: {reply_bytes: 100000}")
    provider.reply(lambda _: Raw(iter(lambda: b'{"a":"' + b"x" * 9000, None)))
    assert_one_line(run_at(tenon, provider.url), "limits.reply_bytes")


def test_a_repair_reuses_the_connection(ask):
    ask("no", LIT)
    first, second = ask.provider.requests
    assert first.connection == second.connection


def test_a_reused_connection_that_dies_is_one_attempt(ask):
    result = ask("no", Hangup(), LIT)
    assert [attempt["kind"] for attempt in result["attempts"]] == ["first", "repair", "retry"]
    assert not result["usage"]["complete"]
