"""What a review sends beside the diff: enclosing functions and commit messages."""

import re

from support import Answer
from support.reviewer import CLEAN, finding, found

AWS = "AKIA" + "Q7" * 8


def function(name, lines, changed=None):
    body = [f"    {name}_{'new' if at == changed else 'old'}({at});\n" for at in range(lines)]
    return f"int {name}(void)\n{{\n{''.join(body)}}}\n\n"


def prompts(review, start=0):
    return [review.message("user", at) for at in range(start, len(review.provider.requests))]


def commit(review, message, files):
    review.stage(files)
    review.git("commit", "--message", message)


def test_each_hunk_gets_its_function_if_that_fits(review):
    def source(changed):
        return function("a", 20, changed) + function("b", 20) + function("huge", 900, changed)

    review.commit({"f.c": source(None), "go.sum": "1\n"})
    review.stage({"f.c": source(10), "go.sum": "2\n"})
    review()
    assert "1|  int a(void)\n" in review.prompt
    assert "a_old(19)" in review.prompt
    assert "Report only what the change causes" in review.message("user")
    assert ("b_old" in review.prompt, review.prompt.count("huge_")) == (False, 8)
    for flags in (["--diff-only"], ["diff", "--cached", "-U3"], ["--part-bytes=400"]):
        start = len(review.provider.requests)
        review("--no-cache", *flags)
        sent = "".join(prompts(review, start))
        assert ("a_new(10)" in sent, "huge_new(10)" in sent, "a_old(19)" in sent) == (1, 1, 0)


def test_a_finding_on_the_function_around_a_change_is_marked_and_counts(review):
    review.commit({"f.c": function("a", 20).replace("old(1)", f'old("{AWS}")')})
    review.stage({"f.c": function("a", 20, 10).replace("old(1)", f'old("{AWS}")')})
    far, near = finding(file="f.c", line=21), finding(file="f.c", line=13)
    review.provider.reply(found(far, near))
    envelope = review("--json", "--fail-on=high", expect=1).json()
    assert envelope["findings"] == [far | {"in_context": True}, near]
    assert "`f.c:21` (unchanged code)" in review().stdout
    assert len(review.provider.requests) == 1
    assert '4|      a_old("[masked secret]");' in review.prompt


def test_no_call_is_made_for_context_alone(review):
    review.commit({"f.c": function("a", 200)})
    review.stage({"f.c": function("a", 200, 190)})
    review.provider.reply(Answer('{"findings": [', finish="length"), CLEAN)
    review()
    assert ["a_new" in prompt for prompt in prompts(review)] == [True, True]


def test_a_range_sends_the_messages_of_its_commits_with_secrets_masked(review):
    commit(review, "Before the range", {"a": "1\n"})
    review.git("switch", "--create", "topic")
    commit(review, f"Add b\n\n```\nIt used {AWS}.", {"b": "1\n"})
    commit(review, "Lock only", {"go.sum": "1\n"})
    commit(review, "Change a", {"a": "2\n"})
    quoted = "> Change a\n\n> Add b\n> \n> ```\n> It used [masked secret]\n\n```diff\n"
    for scope in ("--base=main", "diff main", "diff main...", "diff main HEAD", "diff main..topic"):
        assert "the message of commit" in review("--no-cache", *scope.split()).stderr
        assert review.message("user").partition("instructions:\n\n")[2].startswith(quoted)
    review("diff", "HEAD^!")
    assert re.findall("^> .*", review.message("user"), re.M) == ["> Change a"]
    review("--base=main", "--diff-only")
    assert "> " not in review.message("user")


def test_messages_keep_within_a_part_and_leave_other_parts_in_the_cache(review):
    commit(review, "Start", {"z": "1\n"})
    review.git("switch", "--create", "topic")
    commit(review, "Add a\n\n" + "Why. " * 200, {"a": "a\n" * 100})
    commit(review, "Add b", {"b": "b\n" * 100})
    flags = ["--base=main", "--part-bytes=1200", "--concurrency=1"]
    review(*flags)
    assert [re.findall("^> .*", each, re.M) for each in prompts(review)] == [
        ["> Add a"],
        ["> Add b"],
    ]
    assert max(map(len, prompts(review))) <= 1200
    commit(review, "Fix b", {"b": "c\n" * 100})
    review.git("rebase", "--force-rebase", "--ignore-date", "main")
    review(*flags)
    assert ["> Fix b" in prompt for prompt in prompts(review, 2)] == [True]
