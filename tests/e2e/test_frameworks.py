"""Real frameworks through the gateway, with only the base URL and the model changed.

The scripts are in tests/frameworks. A way's name says what it must give: a `loop` calls two tools
and ends in a typed answer, `typed` gives only that answer, `plain` gives text, and `progress` gives
the answer as it grows.
"""

import json
import os
import subprocess

import pytest

from local_tools import Unavailable, node_packages, venv_python
from support import ROOT, Answer, dumps
from support.gateway import PARIS, WRONG
from support.replies import Call

FOLDER = ROOT / "tests" / "frameworks"
MODELS = {
    "openai/gpt-4.1": "chat",
    "anthropic/claude-haiku-5-5": "anthropic",
    "gemini/gemini-4-neon": "gemini",
}
HELLO = "Hello there, Ann."
SIGNATURE = "dGhpbmtpbmc+Pz8/"
STEPS = [("find_city", "person", "Ann"), ("count_people", "city", "Paris")]
RESULTS = [b"It is Paris.", b"It has 2100000."]


def answer_tool(request):
    """The offered tool that takes the answer, if there is one."""
    offered = request.body.get("tools") or []
    tools = [one for tool in offered for one in tool.get("functionDeclarations", [tool])]
    names = (name for name, tool in zip(request.tools, tools, strict=True) if "size" in dumps(tool))
    return next(names, None)


def model(request):
    """It gets the first call's argument wrong, and the answer too where that can be repaired."""
    sent = request.content
    if b"Say hello" in sent:
        return Answer(HELLO, tool=False)
    step = sum(result in sent for result in RESULTS)
    if "find_city" in request.tools and step < len(STEPS):
        name, key, value = STEPS[step]
        value = 424242 if step == 0 and b"424242" not in sent else value
        calls = [Call(name, {key: value}, f"call_{step}")]
        return Answer("Let me see.", calls=calls, thinking="Hm.", signature=SIGNATURE)
    if b"<city>" in sent:  # DSPy's own format
        return Answer("<city>Paris</city>\n<size>large</size>", tool=False)
    if tool := answer_tool(request):
        return Answer(calls=[Call(tool, PARIS if b"vast" in sent or request.streamed else WRONG)])
    return Answer(PARIS, tool=False, pause=0.005)


def run_script(tenon, command, **options):
    """Any address but the gateway's goes to a proxy that refuses connections."""
    proxies = {name: value for name, value in tenon.env.items() if name.lower().endswith("_proxy")}
    env = proxies | {"PATH": os.environ["PATH"], "HOME": str(tenon.home), "NO_PROXY": "127.0.0.1"}
    done = subprocess.run(command, env=env, capture_output=True, text=True, **options)
    assert done.returncode == 0, done.stderr
    return json.loads(done.stdout.splitlines()[-1])


def check(results, provider):
    failures = [f"{way}: {each['error']}" for way, each in results.items() if "error" in each]
    assert not failures, "\n".join(failures)
    loops = 0
    for label, result in results.items():
        kind = label.split()[1].split("_")[0]
        loops += kind == "loop"
        steps = [[name, value] for name, _, value in STEPS] if kind == "loop" else []
        assert result["calls"] == steps, label
        if kind == "progress":
            assert {"city": "Paris"} in result["answer"] and result["answer"][-1] == PARIS, label
        else:
            assert result["answer"] == (HELLO if kind == "plain" else PARIS), label
    assert {each.wire for each in provider.requests} == set(MODELS.values())
    assert sum(b"424242" in each.content for each in provider.requests) == loops
    for request in provider.requests:
        steps = sum(result in request.content for result in RESULTS)
        if request.wire != "chat" and steps:
            assert request.content.count(SIGNATURE.encode()) >= steps, request.content


@pytest.fixture(scope="session")
def frameworks_python():
    try:
        return venv_python("frameworks", [FOLDER / "requirements.txt"])
    except Unavailable as reason:
        pytest.skip(str(reason))


@pytest.mark.parametrize("script", sorted(path.name for path in FOLDER.glob("with_*.py")))
def test_a_python_framework(serve, provider, tenon, frameworks_python, script):
    provider.reply(model)
    command = [frameworks_python, "-B", FOLDER / script, serve().url, *MODELS]
    check(run_script(tenon, command), provider)


def test_the_vercel_ai_sdk(serve, provider, tenon):
    try:
        node, folder = node_packages("test", ROOT / "tests" / "node" / "package.json")
    except Unavailable as reason:
        pytest.skip(str(reason))
    provider.reply(model)
    # From standard input, the script finds its packages in the working folder.
    script = (ROOT / "tests" / "node" / "vercel.mjs").read_text()
    command = [node, "--input-type=module", "-", serve().url, *MODELS]
    check(run_script(tenon, command, input=script, cwd=folder), provider)
    second_turns = [each for each in provider.requests if b"hello again" in each.content]
    assert [each.content.count(HELLO.encode()) for each in second_turns] == [1] * len(MODELS)
