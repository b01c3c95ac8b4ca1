"""The gateway's HTTP/1.1, byte by byte, with each of the two parsers that it can be built with."""

import re
import socket
import struct
import time
from http.client import parse_headers

import pytest

from support import Answer, dumps, loads
from support.gateway import PARIS, Response, add_key, chat_body, contract, eventually

POST = b"POST /v1/chat/completions HTTP/1.1\r\nHost: localhost\r\n"
CHUNKED = POST + b"Transfer-Encoding: chunked\r\n\r\n"
HEALTH = b"GET /healthz HTTP/1.1\r\nHost: localhost\r\n\r\n"
BODY = dumps(chat_body()).encode()


@pytest.fixture(autouse=True, params=["product_parser", "other_parser"])
def parser(request, tenon):
    if request.param == "other_parser":
        others = list(tenon.binary.parent.glob("tenon_with_*"))
        tenon.binary = others[0] if others else pytest.skip("this build has one HTTP parser")


def post(body=BODY, headers=b"", start=POST):
    return start + headers + b"Content-Length: %d\r\n\r\n" % len(body) + body


class Client:
    def __init__(self, gateway, first=b""):
        self.socket = gateway.connect()
        self.socket.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        self.file = self.socket.makefile("rb")
        self.send = self.socket.sendall
        self.send(first)

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.file.close()
        self.socket.close()

    def read(self, has_body=True):
        status = int(re.fullmatch(rb"HTTP/1.1 (\d+) .*\r\n", self.file.readline())[1])
        headers = parse_headers(self.file)
        length = int(headers.get("Content-Length", 0)) if has_body else 0
        return Response(status, headers, self.file.read(length).decode())

    def has_ended(self):
        return self.file.read() == b""


MALFORMED = {
    "two lengths": post(headers=b"Content-Length: 1\r\n"),
    "one length twice": post(headers=b"Content-Length: %d\r\n" % len(BODY)),
    "length and chunks": post(b"0\r\n\r\n", b"Transfer-Encoding: chunked\r\n"),
    "chunks and length": POST + b"Content-Length: 0\r\nTransfer-Encoding: chunked\r\n\r\n",
    "chunks in 1.0": CHUNKED.replace(b"1.1", b"1.0") + b"0\r\n\r\n",
    **{
        f"length {value}": POST + b"Content-Length: " + value + b"\r\n\r\n{}"
        for value in (b"+2", b"-2", b"2, 2", b"0x2", b"2 2", b"", b"9" * 30)
    },
    **{
        f"coding {value}": POST + b"Transfer-Encoding: " + value + b"\r\n\r\n0\r\n\r\n"
        for value in (b"gzip, chunked", b"chunked, chunked", b"xchunked", b"identity", b"")
    },
    "folded": post(headers=b"X: a\r\n b\r\n"),
    "space before colon": POST + b"Content-Length : 2\r\n\r\n{}",
    "no colon": post(headers=b"X\r\n"),
    "no name": post(headers=b": a\r\n"),
    "bare LF": post(headers=b"X: a\n"),
    "bare LF at the end": HEALTH[:-2] + b"\n",
    "bare CR": post(headers=b"X: a\rY: b\r\n"),
    "NUL": post(headers=b"X: a\0b\r\n"),
    "two hosts": post(headers=b"Host: localhost\r\n"),
    "many headers": post(headers=b"X: a\r\n" * 300),
    "endless header": POST + b"X: " + b"a" * 70000,
    "no version": b"GET /healthz\r\n",
    "HTTP/2": b"PRI * HTTP/2.0\r\n\r\nSM\r\n\r\n",
    "TLS": b"\x16\x03\x01\x02\x00\x01",
    "endless chunk size": CHUNKED + b"0" * 5000,
    "endless extension": CHUNKED + b"1;" + b"a" * 5000,
    "many extensions": CHUNKED + (b"1;" + b"a" * 900 + b"\r\n \r\n") * 30,
    "endless trailers": CHUNKED + b"0\r\n" + b"X: a\r\n" * 5000,
    "folded trailer": CHUNKED + b"0\r\nX: a\r\n b\r\n\r\n",
    "bare LF after a size": CHUNKED + b"2\n{}\r\n0\r\n\r\n",
    "bare LF in an extension": CHUNKED + b"2;a\nb\r\n{}\r\n0\r\n\r\n",
    "long chunk": CHUNKED + b"2\r\n{}xx0\r\n\r\n",
    **{
        f"size {value}": CHUNKED + value + b"\r\n{}\r\n0\r\n\r\n"
        for value in (b"", b"0x2", b"-2", b"2 a", b"1" + b"0" * 16 + b"2")
    },
}


def test_malformed_requests_get_one_json_error_and_nothing_after_them_is_served(serve):
    gateway = serve()
    ids = set()
    for name, request in MALFORMED.items():
        with Client(gateway, request + (b"" if "endless" in name else HEALTH)) as client:
            response = client.read()
            assert response.status == 400 and client.has_ended(), name
            assert response.error["code"] == "malformed_request", name
            ids.add(response.headers["x-request-id"])
    assert len(ids) == len(MALFORMED)
    assert gateway.metric('tenon_http_responses_total{tenant="",code="400"}') == len(MALFORMED)


def test_one_connection_takes_every_form_of_request_whole_or_byte_by_byte(serve, provider):
    gateway = serve()
    provider.reply(PARIS)
    chunks = b"5;note=a\r\n%s\r\n%X\r\n%s\r\n" % (BODY[:5], len(BODY) - 5, BODY[5:])
    upgrade = b"Connection: Upgrade, HTTP2-Settings\r\nUpgrade: h2c\r\nHTTP2-Settings: AA\r\n"
    chats = [
        post(headers=b"Empty:\r\nPadded: \t a \t\r\n") + b"\r\n",
        CHUNKED + chunks + b"0\r\nOrigin: http://site.test\r\n\r\n",
        post(headers=upgrade),
        POST + upgrade + b"transfer-encoding: Chunked \r\n\r\n" + chunks + b"0\r\n\r\n",
        post(start=POST.replace(b"/v1/chat", b"http://localhost/v1/%63hat")),
        post(headers=b"Connection: keep-alive\r\n", start=POST.replace(b"1.1", b"1.0")),
    ]
    unwanted = post(HEALTH, start=POST.replace(b"chat", b"nowhere"))
    last = HEALTH[:-2] + b"Connection: close\r\n\r\n"
    sent = b"".join([*chats, unwanted, HEALTH.replace(b"GET", b"HEAD"), last, HEALTH])
    for size in (len(sent), 1):
        with Client(gateway) as client:
            for at in range(0, len(sent), size):
                client.send(sent[at : at + size])
            assert [client.read().answer for _ in chats] == [PARIS] * len(chats)
            assert client.read().refusal == (404, "unknown_url")
            head, health = client.read(has_body=False), client.read()
            assert int(head.headers["Content-Length"]) == len(health.text) and client.has_ended()


def test_the_key_route_and_length_are_checked_before_the_body(serve, provider, tenon):
    tenon.write(tenon.config, {"limits": {"request_bytes": 400000}})
    key = b"Authorization: Bearer %s\r\n" % add_key(tenon, "acme", "--model", "*").encode()
    gateway = serve()
    provider.reply(PARIS)
    expect = b"Expect: 100-continue\r\n"
    for head, refusal in (
        (POST + b"Content-Length: 400000\r\n", (401, "invalid_api_key")),
        (POST + b"Transfer-Encoding: chunked\r\n", (401, "invalid_api_key")),
        (POST + key + b"Content-Length: 400001\r\n", (413, "request_too_large")),
        (b"POST /v2 HTTP/1.1\r\nContent-Length: 400000\r\n" + key, (404, "unknown_url")),
    ):
        for more in (b"", expect):
            with Client(gateway, head + more + b"\r\n") as client:
                assert client.read().refusal == refusal and client.has_ended()
    with Client(gateway, post(headers=key + expect)[: -len(BODY)]) as client:
        assert client.read().status == 100
        client.send(BODY)
        assert client.read().answer == PARIS
        client.send(CHUNKED[:-2] + key + b"\r\n" + (b"1000\r\n" + b" " * 4096 + b"\r\n") * 100)
        assert client.read().refusal == (413, "request_too_large")
    # A client that sends all of its body before it reads still gets the refusal.
    assert gateway.chat(text="x" * 8000000).refusal == (401, "invalid_api_key")


def test_nothing_is_read_while_a_response_is_unsent(serve):
    gateway = serve("--workers", "1")
    count = 2000
    with Client(gateway, HEALTH.replace(b"healthz", b"openapi.json") * count) as client:
        size = len(client.read().text)
        time.sleep(1)
        assert gateway.metric("tenon_http_responses_total") * size < 8e6 < count * size
        assert all(len(client.read().text) == size for _ in range(600))


def test_clients_that_stall_in_a_head_or_never_read_are_dropped(serve):
    gateway = serve("--client-timeout", "1")
    unread = HEALTH.replace(b"healthz", b"openapi.json") * 1000
    with Client(gateway, unread), Client(gateway, HEALTH + POST) as stalled:
        assert stalled.read().status == 200
        assert stalled.read().refusal == (408, "request_timeout")
        eventually(lambda: gateway.metric("tenon_connections") == 1)


@pytest.mark.parametrize("reset", [False, True])
def test_leaving_is_noticed_behind_a_pipelined_request(serve, provider, reset):
    gateway = serve()
    provider.reply(Answer(PARIS, delay=100))
    with Client(gateway, post()) as client:
        provider.wait_for(1)
        client.send(post())
        client.socket.setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, struct.pack("ii", reset, 0))
    eventually(lambda: gateway.metric("tenon_open_requests") == 0)
    assert len(provider.requests) == 1


def test_a_stream_to_an_http_1_0_proxy_ends_with_its_connection(serve, provider):
    gateway = serve(contracts=[contract()])
    provider.reply(PARIS)
    start = b"POST /v1/contracts/place/run HTTP/1.0\r\n"
    with Client(gateway, post(b'{"input": "x", "stream": true}', start=start)) as client:
        assert "Transfer-Encoding" not in client.read().headers
        *_, last, end = client.file.read().decode().split("\n\n")
    assert "Paris" in dumps(loads(last.removeprefix("data: "))) and end == ""
