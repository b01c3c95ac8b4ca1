"""The README's and the docs' examples run as they are written, and their links lead somewhere."""

import re
import shlex
import shutil
import subprocess

import pytest
import yaml

from check_layout import LAYOUT
from support import ROOT, Answer, Raw, dumps
from support.cli import KEY_VARIABLES, URL_VARIABLES
from support.gateway import Gateway, add_key, eventually

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").rglob("*.md"))]
# test_tutorial.py follows the tutorial, whose steps depend on each other.
STANDALONE = [page for page in PAGES if page.name != "tutorial.md"]
MADE_UP_ID = r"\b[0-9a-f]{12,16}\b"
TICKET = {"summary": "So.", "priority": "high", "requires_human_review": True}
CATEGORIES = {"503": "technical", "leaked and": "security", "email address": "account"}
ANSWERS = {
    "invoice_number": {
        "vendor": "Acme",
        "invoice_number": "1",
        "issued_on": "2026-01-31",
        "currency": "EUR",
        "lines": [{"description": "Nails", "amount": 2}],
        "total": 2,
    },
    "sentiment": {"summary": "So.", "sentiment": "positive", "topics": [], "needs_reply": False},
    "needs_person": Answer({"reply": "It has shipped.", "needs_person": False}, tool=False),
    "in a register": dict.fromkeys(["title", "company", "date", "amount"]),
    "colour": {"colour": "blue"},
    '"findings"': {"findings": []},
    "flew to Paris": {"city": "Paris", "country": "France"},
}
# These examples show a negative verdict.
NEGATIVE = ("tenon lint ticket.yaml", "tenon validate", "tenon diff")


def page_name(page):
    return str(page.relative_to(ROOT))


def blocks(page, *languages):
    found = re.findall(r"^```(\w*)\n(.*?)^```", page.read_text(), re.DOTALL | re.MULTILINE)
    return [text for language, text in found if language in languages]


def commands(page):
    """The lines that run tenon, but for synopses, whose optional parts are in brackets."""
    lines = [line for text in blocks(page, "sh") for line in text.splitlines()]
    for text in blocks(page, "console"):
        lines += re.findall(r"^\$ (.*)", text.replace("|\n", "|"), re.MULTILINE)
    lines = [re.sub(r"\s+#.*| \| jq .*|^exec ", "", line) for line in lines]
    return [line for line in lines if re.search(r"(^|\| +)tenon ", line) and " [" not in line]


def model(request):
    """A model that does as each example asks."""
    body, text = request.body, request.content.decode()
    if not body.get("messages"):
        return Raw({"error": {"message": "messages is empty"}}, 400)
    if 1 in (body.get("max_tokens"), body.get("max_completion_tokens")):
        return Answer("{", finish="length", output_tokens=1)
    if "Baffle" in text:
        return "I am baffled."
    last = dumps(body["messages"][-1])
    category = next((name for word, name in CATEGORIES.items() if word in last), "billing")
    known = (answer for word, answer in ANSWERS.items() if word in text)
    return next(known, TICKET | {"category": category})


@pytest.fixture
def project(tenon, provider):
    """A git checkout with the files that the examples name, and every model on loopback."""
    provider.reply(model)
    provider.routes["/v1/models"] = Raw(
        {"data": [{"id": "claude-haiku-5-5"}, {"id": "gpt-6-luna"}]}
    )
    provider.routes["/api/tags"] = Raw({"models": [{"name": "qwen2.5:1.5b"}]})
    for name in KEY_VARIABLES + URL_VARIABLES:
        if not name.lower().endswith("proxy"):
            del tenon.env[name]
    tenon.env |= dict.fromkeys(["ANTHROPIC_API_KEY", "OPENAI_API_KEY"], "made-up-key")
    tenon.env |= dict.fromkeys(["ANTHROPIC_BASE_URL", "OLLAMA_HOST"], provider.url)
    tenon.env |= {
        "OPENAI_BASE_URL": provider.url + "/v1",
        "PATH": f"{tenon.binary.parent}:{tenon.env['PATH']}",
    }
    tenon.env["TENON_MODEL"] = "anthropic/claude-haiku-5-5"
    shutil.copytree(ROOT / "examples", tenon.home / "examples")
    triage = (ROOT / "examples/triage.yaml").read_text()
    for name, content in {
        "triage.yaml": triage,
        "ticket.yaml": triage.replace(", maxLength: 300", ""),
        "ticket.txt": "I was billed twice.",
        "answer.json": TICKET | {"category": "billing"},
        "scan.pdf": "%PDF-1.4\n",
        "bench/tickets.jsonl": (ROOT / "bench/tickets.jsonl").read_text(),
    }.items():
        tenon.write(name, content)
    history = (
        "git init -qb main; git config user.name A; git config user.email a@example.com; mkdir src;"
        "for n in 1 2 3 4 5; do git commit -qm $n; echo $n > src/a.c; git add src triage.yaml; done"
    )
    assert shell(tenon, history).returncode == 0
    for name in ("triage.yaml", "contracts/triage.yaml"):
        tenon.write(name, triage.replace("[billing,", "[sales, billing,"))
    return tenon


def shell(tenon, line):
    return subprocess.run(
        ["bash", "-c", line], cwd=tenon.home, env=tenon.env, capture_output=True, text=True
    )


def real_id(tenon, line):
    if line.startswith("tenon keys"):
        add_key(tenon, "spare", "--monitor")
        return re.findall(MADE_UP_ID, tenon("keys", expect=0).stdout)[-1]
    if line.startswith("tenon queue confirm"):
        audited = ["run", "triage.yaml", "ticket.txt", "--audit-share", "1", "--json"]
        return tenon(*audited, expect=0).json()["review_id"]
    failing = ["run", "triage.yaml", "--text", "Baffle.", "--on-failure", "review", "--json"]
    return tenon(*failing, expect=1).json()["review_id"]


def start_and_stop(tenon, line):
    arguments = re.sub(r" --listen \S+| #.*", "", line) + " --listen 127.0.0.1:0"
    log = tenon.home / "serve.log"
    with log.open("wb") as stderr:
        server = tenon.start(*shlex.split(arguments)[1:], stderr=stderr)
    eventually(lambda: "listening" in log.read_text() or server.poll() is not None)
    server.terminate()
    assert tenon.wait(server).returncode == 0, log.read_text()


@pytest.mark.parametrize("page", [page for page in STANDALONE if commands(page)], ids=page_name)
def test_the_commands_run(project, page):
    for line in commands(page):
        if line.startswith(("tenon serve", "tenon ui")):
            start_and_stop(project, line)
            continue
        if re.search(MADE_UP_ID, line):
            line = re.sub(MADE_UP_ID, real_id(project, line), line)
        done = shell(project, line)
        expected = any(start in line for start in NEGATIVE)
        assert done.returncode == expected, f"{line}\n{done.stdout}{done.stderr}"


def test_the_readmes_python_runs(project, py):
    assert py.script("".join(blocks(ROOT / "README.md", "python"))) == "Paris\n"


def test_the_python_guide_prints_what_its_comments_say(project, py):
    program = "".join(blocks(ROOT / "docs/guides/python.md", "python"))
    shown = re.findall(r"print\(.*  # (.*)", program)
    assert shown and py.script(program).splitlines() == shown


def test_the_gateways_python_runs(project, py):
    gateway = Gateway(project)
    (program,) = blocks(ROOT / "docs/reference/gateway.md", "python")
    assert "city='Paris'" in py.script(program.replace("http://127.0.0.1:8080", gateway.url))


def test_each_contract_and_configuration_loads(tenon, ca_file):
    loaded = 0
    for text in (text for page in STANDALONE for text in blocks(page, "yaml")):
        part = yaml.load(text, yaml.BaseLoader)
        if not isinstance(part, dict) or {"check", "repos", "jobs", "review"} & part.keys():
            continue  # a comment, a single rule or another tool's file
        if "known_limitations" in part:
            tenon("matrix", "import", tenon.write("record.yaml", text), expect=0)
            continue
        if {"gateway", "converters"} & part.keys() or isinstance(part.get("models"), dict):
            bare = tenon.write("bare.json", {"type": "object", "required": ["a"]})
            config = tenon.write("tenon.yaml", text)
            tenon("compile", bare, "--model", "openai/gpt-6-luna", "--config", config, expect=0)
            continue
        if "providers" in part:
            tenon.write("company-ca.pem", ca_file.read_bytes())
            name = f"{[*part['providers']][-1]}/rocket-2"
            offline = ["compile", ROOT / "examples/triage.yaml", "--model", name]
            tenon(*offline, "--config", tenon.write("tenon.yaml", text), expect=0)
            continue
        schema = "" if "schema" in part else "schema: {type: object}\n"
        contract = tenon.write("part.yaml", schema + text)
        done = tenon("validate", contract, stdin={})
        assert done.returncode in (0, 1), f"{text}{done.stderr}"
        loaded += 1
    assert loaded > 5


def anchors(page):
    headings = re.findall(r"^#+ (.*)", page.read_text(), re.MULTILINE)
    return {re.sub(r"[^\w\- ]", "", heading.lower()).replace(" ", "-") for heading in headings}


@pytest.mark.parametrize(
    "page", [*PAGES, ROOT / "CONTRIBUTING.md", ROOT / "SECURITY.md"], ids=page_name
)
def test_the_links_lead_somewhere(page):
    for path, anchor in re.findall(r"\]\((?!https?:)([^)#\s]*)#?([^)\s]*)\)", page.read_text()):
        target = page.parent / path if path else page
        assert target.exists(), path
        assert not anchor or anchor in anchors(target), f"{path}#{anchor}"


def test_the_index_lists_every_page():
    index = ROOT / "docs/README.md"
    listed = {index.parent / path for path in re.findall(r"\]\(([^)#]+)", index.read_text())}
    assert set(index.parent.rglob("*.md")) - listed == {index}


def test_the_architecture_maps_every_folder_and_names_only_files_that_exist():
    page = (ROOT / "docs/architecture.md").read_text()
    assert re.findall(r"^\| `([\w/]+)/` \|", page, re.MULTILINE)[: len(LAYOUT) - 1] == LAYOUT[:-1]
    for path in re.findall(r"`([a-z]+/[a-z_/]+\.\w+)`", page):
        assert (ROOT / path).exists() or (ROOT / "src" / path).exists(), path
