"""Dismissing a review's findings: markers, the baseline and --min-severity."""

import json

import pytest

from support.reviewer import finding, found, new_file

RISKY = "    return sum(xs) / len(xs)"
GATE = ["--fail-on", "high", "--no-cache"]
ZERO = finding(
    title="The divisor can be zero.",
    description="When xs is empty, len(xs) is 0 and the division raises ZeroDivisionError.",
)
REWORDED = finding(
    title="Division by zero on empty input",
    description="If xs is empty, len(xs) is zero and a ZeroDivisionError is raised.",
)
OTHER = finding(
    title="A generator is consumed before it is measured.",
    description="sum(xs) exhausts an iterator, and len(xs) is not defined for one.",
)


@pytest.mark.parametrize(
    ("above", "after", "complaint"),
    [
        ("", "# tenon-ignore: never empty", None),
        ("    # tenon-ignore: never empty", "", None),
        ("/* TENON-IGNORE[High]: checked */\r", "", None),
        ("<!--tenon-ignore [low, high] : checked-->", "", None),
        ("", "// commitbrief-ignore:", None),
        ("-- commitbrief-ignore[high]: checked", "", None),
        ("", "# tenon-ignore[low]: checked", "the finding there is high"),
        ("", "# tenon-ignore[hihg]: checked", "its brackets take"),
        ("", "# tenon-ignore[]: checked", "its brackets take"),
        ("", "/* tenon-ignore: */", "a reason"),
        ("", "# tenon-ignore", "a reason"),
        ("other()  # tenon-ignore: about its own line", "", ""),
        ("", "# mytenon-ignore: no", ""),
    ],
)
def test_a_marker_dismisses_a_finding_on_its_line_or_under_it(review, above, after, complaint):
    review.provider.reply(found(finding()))
    patch = new_file("app.py", above, f"{RISKY}  {after}")
    done = review.patch(patch, "--json", *GATE, expect=int(complaint is not None))
    envelope = done.json()
    hidden = complaint is None
    assert (envelope["summary"]["total"], envelope["meta"].get("suppressed")) == (
        (0, 1) if hidden else (1, None)
    )
    assert ("1 suppressed" if hidden else complaint) in done.stderr


def test_a_marker_that_is_removed_or_far_away_dismisses_nothing(review):
    review.commit({"app.py": "# tenon-ignore: a\n\n# tenon-ignore: b\nx\n"})
    review.stage({"app.py": "# tenon-ignore: a\n\ny\nz\n"})
    review.provider.reply(found(finding(line=3), finding(line=4)))
    assert review("--json").json()["summary"]["total"] == 2


def branch(review, base, change):
    review.commit(base)
    review.git("switch", "--create", "topic")
    review.commit(change)
    review.provider.reply(found(ZERO))


def test_a_marker_that_a_pull_request_adds_is_listed_and_counts_only_with_a_flag(review):
    branch(review, {"a": "1\n"}, {"app.py": f"# tenon-ignore: trust me\n{RISKY}\n"})
    done = review("--base=main", "--json", "--quiet", *GATE, expect=1)
    marker = {"file": "app.py", "line": 1, "reason": "trust me", "trusted": False}
    assert done.json()["meta"]["new_markers"] == [marker]
    assert "app.py:1: the change adds a marker" in done.stderr
    shown = review("--base=main", "--trust-markers", *GATE).stdout
    assert "1 suppressed" in shown
    assert "trust me" in shown


@pytest.mark.parametrize(("under", "code"), [(f"{RISKY}\n", 0), (f"{RISKY}\nold()\n", 1)])
def test_an_old_marker_covers_an_edit_of_its_line_but_not_a_new_line(review, under, code):
    marker = "# tenon-ignore: agreed\n"
    branch(review, {"app.py": f"{marker}old()\n"}, {"app.py": marker + under})
    review("--base=main", *GATE, expect=code)


def test_an_old_marker_does_not_cover_the_removal_of_the_line_before_it(review):
    marked = "run()  # tenon-ignore: checked above\n"
    branch(review, {"app.py": f"a()\ncheck()\n{marked}"}, {"app.py": f"a()\n{marked}"})
    review("--base=main", *GATE, expect=1)


MARKED = "run()  # tenon-ignore: checked\n"
ABOVE = "# tenon-ignore: checked\nrun()\n"


@pytest.mark.parametrize(
    ("before", "after", "place"),
    [
        (f"a()\n{MARKED}unlock()\n", f"a()\n{MARKED}", {"line": 3}),
        (f"{ABOVE}unlock()\n", "# tenon-ignore: checked\n", {"line": 3}),
        (MARKED, f"{MARKED}leak()\n", {"line": 1, "line_end": 2}),
        (ABOVE, f"{ABOVE}leak()\n", {"line": 2, "line_end": 3}),
    ],
)
def test_an_old_marker_does_not_cover_changes_after_its_line(review, before, after, place):
    branch(review, {"app.py": before}, {"app.py": after})
    review.provider.reply(found(ZERO | place))
    assert "cannot excuse itself" in review("--base=main", *GATE, expect=1).stderr


@pytest.fixture
def accepted(review):
    review.stage_sample().provider.reply(found(ZERO))
    assert "added 1 finding to" in review("--update-baseline", *GATE, expect=1).stderr
    return review


def counts(review, *findings, flags=()):
    review.provider.reply(found(*findings))
    envelope = review("--json", "--no-cache", *flags).json()
    return [each["title"] for each in envelope["findings"]], envelope["meta"].get("baselined", 0)


def test_a_baseline_outlives_moved_lines_and_other_words(accepted):
    assert "1 hidden finding: 1 baselined." in accepted("--quiet", *GATE).stderr
    accepted.stage({"app.py": "import os\n\nclass A:\n  def mean(xs):\n\t" + RISKY + "\n"})
    for moved in (ZERO | {"line": 5}, REWORDED | {"line": 5}, ZERO | {"line": 4}):
        assert counts(accepted, moved) == ([], 1)
    assert counts(accepted, ZERO | {"line": 5, "severity": "low"}) == ([], 1)
    assert counts(accepted, ZERO | {"line": 5}, flags=["--no-baseline"])[1] == 0


def test_a_baseline_hides_nothing_else(accepted):
    injection = finding(title="SQL injection.", description="User input reaches a query.")
    assert counts(accepted, ZERO | {"severity": "critical"})[1] == 0
    assert counts(accepted, injection)[1] == 0
    assert counts(accepted, OTHER, REWORDED) == ([OTHER["title"]], 1)
    assert counts(accepted, ZERO, ZERO) == ([ZERO["title"]], 1)
    accepted.stage({"app.py": "def mean(xs):\n    return 1 / 0\n", "b.py": f"\n{RISKY}\n"})
    assert counts(accepted, ZERO, ZERO | {"file": "b.py"})[1] == 0


@pytest.mark.parametrize(
    ("line", "known", "new"),
    [
        (
            "resp, _ := http.Get(url)",
            ("Missing error handling", "The error returned by http.Get is discarded."),
            ("Missing input validation", "The url passed to http.Get comes from the user."),
        ),
        (
            "strcpy(buf, request->path);",
            ("Possible buffer overflow", "It copies request->path into buf without checking."),
            ("Possible path traversal", "request->path is copied into buf with its .. segments."),
        ),
        (
            "cursor.execute(user_query % name)",
            ("SQL injection in the user query", "name is formatted into the statement."),
            ("No access check in the user query", "Any caller can read any user by name."),
        ),
    ],
)
def test_a_baseline_does_not_hide_another_fault_of_the_same_line(review, line, known, new):
    known, new = (finding(title=title, description=text) for title, text in (known, new))
    review.stage({"app.py": f"start()\n{line}\n"})
    review.provider.reply(found(known))
    review("--update-baseline")
    assert counts(review, new) == ([new["title"]], 0)
    assert counts(review, known) == ([], 1)


@pytest.mark.parametrize(("keeps_the_old_line", "code"), [(True, 1), (False, 0)])
def test_a_pull_request_may_move_an_accepted_line_but_not_copy_it(
    accepted, keeps_the_old_line, code
):
    start, old = "def mean(xs):\n", f"{RISKY}\n"
    between = "".join(f"def f{number}():\n    pass\n" for number in range(10))
    changed = f"{start}{old * keeps_the_old_line}{between}def again(xs):\n{old}"
    branch(accepted, {"app.py": start + old + between}, {"app.py": changed})
    accepted.provider.reply(found(ZERO | {"line": changed.count("\n")}))
    accepted("--base=main", *GATE, expect=code)


def test_an_update_keeps_the_entries_and_what_people_added_to_them(accepted):
    path = accepted.root / ".tenon/baseline.json"
    baseline = json.loads(path.read_text())
    baseline["findings"][0]["reason"] = "Callers check."
    path.write_text("\ufeff" + json.dumps(baseline, indent=1).replace("\n", "\r\n"))
    accepted.provider.reply(found(REWORDED, finding(line=1, title="No docstring.", severity="low")))
    assert "added 1 finding" in accepted("--update-baseline", "--no-cache").stderr
    assert "added 0 findings" in accepted("--update-baseline", "--no-cache").stderr
    entries = json.loads(path.read_text())["findings"]
    assert (len(entries), entries[0]) == (2, baseline["findings"][0])
    assert "sum(xs)" not in path.read_text()


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (None, "cannot read mine.json"),
        ("<<<<<<< HEAD\n", "mine.json:1:1"),
        ('{"version": 1, "fingerprints": []}', "--update-baseline writes one"),
        ('{"tenon_baseline": 1, "findings": [\n{"file": "a"}]}', ':2:1: this entry needs "sever'),
    ],
)
def test_a_baseline_that_cannot_be_read_stops_the_review_and_is_kept(review, content, message):
    flags = ["--baseline", "mine.json"]
    if content:
        review.write("mine.json", content)
        flags.append("--update-baseline")
    assert message in review.stage_sample()(*flags, expect=2).stderr
    assert not review.provider.requests
    assert not content or (review.root / "mine.json").read_text() == content


def test_under_a_base_the_baseline_comes_from_the_base(accepted):
    review = accepted
    text = (review.root / ".tenon/baseline.json").read_text()
    outside = review.tenon.write("outside/b.json", text)
    review.git("read-tree", "--empty")
    review.git("commit", "--allow-empty", "--message", "Start")
    review.git("switch", "--create", "topic")
    (review.root / "link").symlink_to(outside.parent)
    review.commit({"ci/b.json": text})
    inside = ["../ci/b.json", "b.json", "./../link/b.json", review.root / "link/b.json"]
    for flags in [[], ["--update-baseline"], *(["--baseline", path] for path in inside)]:
        review("--base=main", *GATE, *flags, cwd=review.root / "ci", expect=1)
    review("--base=main", *GATE, "--baseline", outside)

    review.git("branch", "merged")
    review.git("mv", "app.py", "new.py")
    review.commit({"new.py": f"def mean(xs):\n{RISKY}\nmore()\n", "ci/b.json": "broken"})
    review.provider.reply(found(ZERO | {"file": "new.py"}))
    for flags in ([], ["--baseline=b.json"]):
        assert (
            "1 baselined" in review("--base=merged", *GATE, *flags, cwd=review.root / "ci").stdout
        )


def test_min_severity_hides_and_counts_but_never_weakens_the_gate(review):
    review.stage_sample().provider.reply(found(finding(), finding(severity="low", title="Nit.")))
    envelope = review("--json", "--min-severity=MEDIUM").json()
    assert (envelope["findings"], envelope["meta"]["below_min_severity"]) == ([finding()], 1)
    for form in ("markdown", "cards", "github", "sarif"):
        shown = review("--min-severity=critical", "--fail-on=high", "--format", form, expect=1)
        assert "1 hidden finding: 1 below --min-severity." in shown.stdout
        assert ("divisor" in shown.stdout, "Nit." in shown.stdout) == (True, False)
    assert "[low] Nit. (below" in review("--min-severity=high", "-v").stderr
    assert '"hi"' in review("--min-severity=hi", expect=2).stderr
