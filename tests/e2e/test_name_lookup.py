"""The deadline holds through a name look-up that outlasts every wait of these tests."""

import ctypes
import re

import pytest

from support.asker import LAMP, LIT, codes
from support.gateway import chat_body, contract


def libcurl_version():
    library = ctypes.CDLL("libcurl.so.4")
    library.curl_version.restype = ctypes.c_char_p
    return tuple(map(int, re.match(rb"libcurl/(\d+)\.(\d+)", library.curl_version()).groups()))


@pytest.fixture
def hosts(tenon, provider):
    """The providers `slow` and `quick`, which are both `provider`."""
    if libcurl_version() < (7, 87):
        pytest.skip("libcurl before 7.87 cannot abandon a name look-up")
    hosts = {
        name: {"wire": "openai-chat", "base_url": f"http://{name}.invalid:{provider.port}"}
        for name in ("slow", "quick")
    }
    tenon.write(tenon.config, {"providers": hosts})
    tenon.preload("slow_lookup")
    tenon.env["NO_PROXY"] = "127.0.0.1,.invalid"
    provider.reply(LIT)


@pytest.fixture
def run(tenon, hosts):
    lamp = tenon.write("lamp.json", LAMP)
    return lambda *flags: tenon("run", lamp, "--json", *flags, stdin="Is it on?").json()


def test_the_deadline_ends_a_slow_lookup(run, provider):
    result = run("--model", "slow/m", "--timeout-seconds", "0.3")
    assert (codes(result["errors"]), provider.requests) == (["connection_failed"], [])


def test_a_fallback_is_tried_after_a_slow_lookup(run):
    result = run("--model", "slow/m", "--model", "quick/m", "--timeout-seconds", "6")
    assert (result["parsed_output"], result["provider"]) == (LIT, "quick")


def test_a_client_that_hangs_up_during_a_lookup_does_not_stop_the_gateway(hosts, serve):
    gateway = serve("--workers", "1", contracts=[contract(models=["quick/m"])])
    leaving = gateway.open("/v1/chat/completions", chat_body("slow/m", LAMP))
    assert gateway.chat("quick/m", LAMP).answer == LIT
    leaving.close()
    for _ in range(2):
        assert gateway.chat("quick/m", LAMP).answer == LIT
