"""The man pages and completions hold what --help does, and real programs can read them."""

import os
import pty
import re
import shutil
import subprocess

import pytest


def run(program, *args, **options):
    if not shutil.which(program):
        pytest.skip(f"{program} is not installed")
    done = subprocess.run([program, *args], capture_output=True, text=True, **options)
    assert (done.returncode, done.stderr) == (0, "")
    return done.stdout


def long_options(text):
    found = re.findall(r"^ +(?:-\w, )?--(\[no-\])?([a-z-]+)", text, re.MULTILINE)
    return {f"--{name}" for _, name in found} | {f"--no-{name}" for toggle, name in found if toggle}


@pytest.fixture
def options(tenon):
    """Each command's long options, by its --help."""
    commands = re.findall(r"^  ([a-z]+) +[A-Z]", tenon("--help").stdout, re.MULTILINE)
    assert {"run", "queue", "manual"} <= set(commands)
    helps = {name: tenon(name, "--help", expect=0).stdout for name in commands}
    return {
        name: long_options(text.split("\nOptions:")[1].split("\nExample:")[0])
        for name, text in helps.items()
    }


def test_help_leaves_out_what_a_command_refuses_or_has_no_use_for(tenon, options):
    for name, kept, left_out in [
        ("serve", "--model", {"--tenant"}),
        ("keys", "--tenant", {"--workflow", "--since", "--before"}),
        ("compile", "--mode", {"--retries", "--shadow"}),
        ("eval", "--confidence", {"--audit-share", "--shadow"}),
        ("test", "--repair", {"--on-failure", "--qualified-only"}),
    ]:
        assert kept in options[name]
        assert not left_out & options[name]
    assert {"--workflow", "--since", "--before"} <= options["log"]
    assert "tenon keys add TENANT" in tenon("serve", "--tenant", "a", expect=2).stderr


def test_each_command_has_a_man_page(tenon, options):
    tenon("manual", tenon.home, expect=0)

    def page(title):
        return run("groff", "-man", "-ww", "-Tascii", "-P-cbou", tenon.home / f"{title}.1")

    overview = page("tenon")
    for name, expected in options.items():
        assert f"tenon-{name}(1)" in overview
        text = page(f"tenon-{name}").split("\nOPTIONS")[1].split("\nEXAMPLES")[0]
        assert long_options(re.sub(r"(?m)^ {10,}.*", "", text)) == expected
    assert "absent/tenon.1" in tenon("manual", "absent", expect=2).stderr


@pytest.mark.parametrize("shell", ["bash", "fish"])
def test_a_shell_completes_commands_actions_and_options(tenon, options, shell):
    script = tenon.write("script", tenon("completion", shell, expect=0).stdout)

    def offered(line):
        words = " ".join(f"'{word}'" for word in line.split(" "))
        ask = {
            "bash": f"COMP_WORDS=({words}) COMP_CWORD={line.count(' ')}; _tenon;"
            'for word in "${COMPREPLY[@]}"; do echo "$word"; done',
            "fish": f"complete -C '{line}'",
        }
        quiet = ["--no-config"] if shell == "fish" else []
        lines = run(shell, *quiet, "-c", f"source {script}; {ask[shell]}", env=tenon.env)
        return {line.split("\t")[0] for line in lines.splitlines()}

    assert offered("tenon ") - {"--help", "--version"} == set(options)
    assert {"list", "resolve"} <= offered("tenon queue ")
    assert offered("tenon run --model ") == set()
    for name, expected in options.items():
        assert offered(f"tenon {name} --") == expected


def test_zsh_completes_as_one_types(tenon, options):
    script = tenon.write("functions/_tenon", tenon("completion", "zsh", expect=0).stdout)
    run("zsh", "-n", script)
    lines = ["tenon vali", "tenon queue reso", "tenon run --no-recov", "tenon run --attach tick"]
    lines += [f"tenon {name} --hel" for name in options]
    tenon.write("ticket.png", "")
    tenon.write(
        ".zshrc",
        f"fpath=({script.parent} $fpath); autoload compinit; compinit -u -D\n"
        'tenon() { echo "$*" >> typed }\n',
    )
    ours, theirs = pty.openpty()
    terminal = {"stdin": theirs, "stdout": theirs, "stderr": theirs, "start_new_session": True}
    env = tenon.env | {"TERM": "xterm"}
    with subprocess.Popen(["zsh", "-d", "-i"], cwd=tenon.home, env=env, **terminal) as shell:
        os.close(theirs)
        for line in [*(f"{line}\t\r" for line in lines), "exit\r"]:
            shown = b""
            while b"\x1b[?2004h" not in shown:  # the line editor is ready
                shown += os.read(ours, 4096)
            os.write(ours, line.encode())
        shell.wait(30)
    os.close(ours)
    expected = ["validate", "queue resolve", "run --no-recover", "run --attach ticket.png"]
    expected += [f"{name} --help" for name in options]
    assert (tenon.home / "typed").read_text().splitlines() == expected


def test_an_unknown_shell_is_refused(tenon):
    assert "bash, zsh or fish" in tenon("completion", "tcsh", expect=2).stderr
