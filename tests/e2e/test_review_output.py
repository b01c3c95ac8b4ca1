"""How a review is shown: cards, Markdown and its templates, annotations and the clipboard."""

import base64
import re
import unicodedata

import pytest

from support import Answer, Raw
from support.reviewer import finding, found

SPAN = finding(severity="critical", line=1, line_end=2, language="py", snippet="- ```\n+ x")
LOW = finding(severity="low", title="Émile's nit")
STYLE = re.compile(r"\x1b\[[\d;]*m")


def width(line):
    return sum(1 + (unicodedata.east_asian_width(c) in "WF") for c in line)


@pytest.fixture
def shown(review):
    review.stage_sample().provider.reply(found(LOW, SPAN))
    return review


def test_the_default_markdown(shown):
    assert shown().stdout == (
        "# Code review\n\n2 findings in 1 file.\n\n## CRITICAL (1)\n\n"
        "### `app.py:1-2`: The divisor can be zero.\n\nAn empty list raises.\n\n"
        "````py\n- ```\n+ x\n````\n\n→ Return early.\n\n## LOW (1)\n\n"
        "### `app.py:2`: Émile's nit\n\nAn empty list raises.\n\n→ Return early.\n"
    )


def test_the_footer_and_the_output_file(shown):
    shown.provider.reply(Answer(found(), input_tokens=9000, cached_tokens=4000))
    assert shown("-v", "-o", "report.md").stdout == ""
    report = (shown.root / "report.md").read_text()
    assert report.startswith("# Code review\n\nNo findings.\n")
    assert "9000 in, 20 out, 4000 cached by the provider\nCost:     $0.0122\n" in report
    assert "(local cache hit)\nSaved:    $0.0122\n─" in shown("-v").stdout
    assert shown("-v", "--json").json()["findings"] == []


@pytest.mark.parametrize("columns", [30, 60, 80, 160])
def test_cards_fit_the_terminal_and_lose_nothing(review, columns):
    words = [f"word{number}" for number in range(60)]
    wordy = finding(description=" ".join(words), title="除数がゼロ" * 20, file="d/" * 70 + "a.c")
    review.stage_sample().provider.reply(found(LOW, wordy, SPAN | {"snippet": "+\t" + "x" * 200}))
    code, screen = review.on_terminal("--quiet", columns=columns)
    text = STYLE.sub("", screen)
    lines = text.splitlines()
    assert code == 0
    assert {width(line) for line in lines if line[:1] in set("╭│╰")} == {min(columns, 110)}
    assert max(map(width, lines)) <= columns
    assert re.findall(r"╭─ . (\w+)", text) == ["CRITICAL", "HIGH", "LOW"]
    assert re.findall(r"word\d+", text) == words
    assert (text.count("x"), text.count("除"), text.count("d") > 70) == (200, 20, True)
    assert "3 findings" in text


@pytest.mark.parametrize(
    ("flags", "env", "cards", "color"),
    [
        (["--color=always"], {}, True, True),
        (["--color=always"], {"NO_COLOR": "1"}, False, False),
        (["--format=cards"], {}, True, False),
        (["--color=always", "--markdown"], {}, False, False),
    ],
)
def test_colour_chooses_between_cards_and_markdown(shown, flags, env, cards, color):
    text = shown(*flags, env=env).stdout
    assert ("╭" in text, "\x1b[" in text) == (cards, color)


@pytest.mark.parametrize("form", ["cards", "markdown", "json", "sarif", "github"])
def test_control_characters_never_reach_the_terminal(review, form):
    odd = "a\x1b]0;x\x07\x9b2J\r\0z"
    texts = dict.fromkeys(
        ["file", "title", "description", "suggestion", "language", "snippet"], odd
    )
    review.stage({"b\x1b[2J.dat": b"\0", "c\x1b[2J.lock": "1"})
    rejection = Raw({"error": {"message": odd}}, 400)
    for reply, code in ((found(finding(**texts)), 0), (odd, 0), (rejection, 5)):
        review.provider.reply(reply)
        done = review("--format", form, "--no-cache", expect=code)
        assert "]0;x" in done.stdout
        assert not re.search("[\0-\x08\x0b-\x1f\x7f-\x9f]", done.stdout + done.stderr)


@pytest.mark.parametrize(
    ("template", "expected"),
    [
        (
            "{{range .Findings}}{{.PathRef}} {{.LineRef}} {{.LineEnd}};{{end}}",
            "app.py:2 2 0;app.py:1-2 1-2 2;",
        ),
        ("{{range groupBySeverity .Findings}}{{.Severity}}{{len .Items}}{{end}}", "critical1low1"),
        ("{{len (groupBySeverity .Findings)}} {{countFiles .Findings}}", "2 1"),
        (
            "{{range .Findings}}{{if .Snippet}}{{lower `ÉA`}}{{else}}{{upper .Title}}{{end}}{{end}}",
            "ÉMILE'S NITéa",
        ),
        ('{{if eq 1 2}}a{{else if ne "x" "x"}}b{{else}}c{{end}}', "c"),
        ('{{ printf "%s=%d%%\\t}}" "n" (len .Findings) }}', "n=2%\t}}"),
        ("a \r\n {{- /* {{ note }} */ -}} \n b {{-3}}", "ab -3"),
    ],
)
def test_templates(shown, template, expected):
    shown.write(".tenon/OUTPUT.md", template)
    assert shown().stdout == expected + "\n"
    assert template not in shown.message("system")


@pytest.mark.parametrize(
    ("template", "message"),
    [
        ("\n{{range .Findings}}\n", "OUTPUT.md:2: this range has no {{ end }}"),
        ("{{if eq 1 2}}{{range .Findings}}{{.Titel}}{{end}}{{end}}", "no field .Titel; it has"),
        ("{{.Title}}", "the review has no field .Title"),
        ("{{with .Findings}}{{end}}", '"with" is not supported'),
        ("{{range $f := .Findings}}{{end}}", "variables"),
        ("{{.Findings | len}}", "pipelines"),
        ("{{len .Findings | upper}}", "pipelines"),
        ('{{printf "%5s" "a"}}', "no other verbs"),
        ('{{ne 1 "1"}}', "two texts or two numbers"),
        ("{{.Findings}}", "cannot be printed"),
        ("{{upper “a”}}", "straight quotes"),
        ("{{\u00a0.Findings}}", "no-break space"),
        ("{{end}}", "belongs to no if"),
        ("{{len .Findings", 'expected "}}"'),
        ("{{" + "(" * 99, "nests more than 32"),
    ],
)
def test_anything_else_in_a_template_is_an_error_before_any_call(shown, template, message):
    shown.write(".commitbrief/OUTPUT.md", template)
    assert message in shown(expect=2).stderr
    assert not shown.provider.requests


def test_the_nearest_template_wins(shown):
    homes = [".commitbrief", ".config/tenon", "repo/.commitbrief", "repo/.tenon"]
    for folder in homes:
        shown.tenon.write(f"{folder}/OUTPUT.md", folder)
        assert shown().stdout == f"{folder}\n"
    assert shown("--template", shown.write("mine.md", "mine")).stdout == "mine\n"


@pytest.fixture
def pinned(review):
    """Findings on a span, on a line that only the old file has, and outside the diff."""
    name = "é, b.c"
    review.commit({name: "".join(f"{number}\n" for number in range(9))})
    review.stage({name: "0\nnew\n"})
    span = SPAN | {"file": name, "title": "a: [b]", "description": "50%\n::error::{0}"}
    review.provider.reply(found(span, finding(file=name, line=9, severity="medium"), LOW))
    return review


def test_github_annotations(pinned):
    advice = "%0A%0ASuggestion: Return early."
    assert pinned("--format=github").stdout.splitlines() == [
        "::error file=é%2C b.c,line=1,endLine=2,title=[critical] a%3A [b]"
        f"::50%25%0A::error::{{0}}{advice}",
        "::warning file=é%2C b.c,line=2,endLine=2,title=[medium] The divisor can be zero."
        f"::An empty list raises.{advice}",
        "::notice title=[low] Émile's nit"
        f"::app.py:2 is not in the diff.%0A%0AAn empty list raises.{advice}",
    ]


def test_sarif(pinned, sarif_schema):
    log = pinned("--format=sarif").json()
    sarif_schema.validate(log)
    results = log["runs"][0]["results"]
    places = [result["locations"][0]["physicalLocation"] for result in results]
    assert [result["level"] for result in results] == ["error", "warning", "note"]
    assert places[0]["artifactLocation"]["uri"] == "%C3%A9%2C%20b.c"
    assert [place.get("region", {}).get("startLine") for place in places] == [1, 2, None]
    assert results[0]["message"]["text"].startswith("a: \\[b\\]\n\n50%\n::error::{{0}}")
    pinned.provider.reply("Fine.")
    degraded = pinned("--format=sarif", "--no-cache").json()
    sarif_schema.validate(degraded)
    assert degraded["runs"][0]["invocations"][0]["executionSuccessful"] is False


def test_copy_tries_the_terminal_and_a_program_and_never_fails_the_review(shown):
    tools = shown.tenon.home / "tools"
    patch = shown.git("diff", "--cached")
    assert "no clipboard program" in shown.patch(patch, "--copy", env={"PATH": tools}).stderr
    shown.tenon.write("tools/xclip", '#!/bin/sh\n/bin/cat >"$HOME/copied"\n').chmod(0o755)
    done = shown.patch(patch, "--copy", env={"PATH": tools})
    rest = "An empty list raises.\n→ Return early.\n"
    expected = (
        f"[📌 LOW] app.py:2\nÉmile's nit\n{rest}\n---\n\n"
        f"[💥 CRITICAL] app.py:1-2\nThe divisor can be zero.\n{rest}"
    )
    assert (shown.tenon.home / "copied").read_text() == expected
    assert f"\x1b]52;c;{base64.b64encode(expected.encode()).decode()}\a" in done.stderr
    shown.provider.reply(found())
    assert shown.patch(patch, "--copy", "--no-cache", env={"PATH": tools}).stderr == ""
