"""The set-up scripts: the layout check, interrupted installations, servers and the demo."""

import os
import shutil
import subprocess
import sys
import time

import pytest

import check_layout
import demo as demo_script
import local_models
import local_tools
from support import ROOT, loads


def test_the_layout_check_names_each_include_that_points_down(tmp_path):
    files = {
        "src/base/str.h": '#include <stdio.h>\n#include "json/value.h"\n#include "../json/value.h"',
        "src/json/value.h": '#include "base/str.h"\n#include "value.h"',
        "src/stray/odd.c": "",
    }
    for name, text in files.items():
        (tmp_path / name).parent.mkdir(parents=True)
        (tmp_path / name).write_text(text)
    places = [line.partition(": ")[0] for line in check_layout.violations(tmp_path)]
    assert places == ["src/base/str.h:2", "src/base/str.h:3", "src/stray/odd.c"]


def test_the_reviewer_may_include_the_library_but_not_the_command_line(tenon):
    for name in ("include/tenon/tenon.h", "src/base/str.h", "apps/cli/cli.h", "apps/review/a.h"):
        tenon.write(name, "")
    headers = ["tenon/tenon.h", "review/a.h", "base/str.h", "cli/cli.h", "../../src/base/str.h"]
    tenon.write("apps/review/a.c", "".join(f'#include "{header}"\n' for header in headers))
    places = [line.partition(": ")[0] for line in check_layout.violations(tenon.home)]
    assert places == ["apps/review/a.c:4"]


def test_the_command_line_may_include_the_gateway_but_not_the_reverse(tenon):
    tenon.write("apps/cli/cli.h", '#include "gateway/service.h"')
    tenon.write("apps/gateway/service.h", '#include "cli/cli.h"')
    places = [line.partition(": ")[0] for line in check_layout.violations(tenon.home)]
    assert places == ["apps/gateway/service.h:1"]


@pytest.mark.parametrize(
    ("header", "fault"),
    [
        ("typedef int second;", None),
        ("typedef long first;", "first"),
        ("first undeclared(void);", "first"),
        ("struct unguarded { int a; };", "unguarded"),
    ],
)
def test_the_header_check(tenon, header, fault):
    tenon.write("include/a.h", "typedef int first;\n")
    tenon.write("src/b.h", f"{header}\n")
    (tenon.home / "apps").mkdir()
    command = [ROOT / "scripts" / "check_headers.sh", tenon.home]
    done = subprocess.run(command, capture_output=True, text=True)
    assert done.returncode == bool(fault) and (fault or "") in done.stderr


def test_an_interrupted_installation_is_redone_and_a_whole_one_is_kept(tmp_path, monkeypatch):
    monkeypatch.setattr(local_tools, "LOCAL", tmp_path)

    def interrupted(folder):
        (folder / "half").touch()
        raise KeyboardInterrupt

    def contents(recipe, name):
        folder = local_tools.provide("tool", recipe, lambda folder: (folder / name).touch())
        return [path.name for path in folder.glob("[!.]*")]

    with pytest.raises(KeyboardInterrupt):
        local_tools.provide("tool", "1.0", interrupted)
    assert contents("1.0", "first") == ["first"]
    assert contents("1.0", "second") == ["first"]
    assert contents("2.0", "third") == ["third"]


def test_a_server_that_dies_at_once_is_reported_with_its_words():
    port = local_models.free_port()
    with (
        pytest.raises(local_tools.Unavailable, match="no such model"),
        local_models.serving(["echo", "no such model"], {}, port, "/"),
    ):
        pass


def test_a_server_ends_when_its_owner_is_killed(tmp_path):
    port = local_models.free_port()
    server = [
        sys.executable,
        "-m",
        "http.server",
        "-b",
        "127.0.0.1",
        "-d",
        str(tmp_path),
        str(port),
    ]
    code = f"""from local_models import serving
with serving({server}, {{}}, {port}, "/"):
    print(flush=True)
    input()"""
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    env = os.environ | {"TMPDIR": str(tmp_path)}
    with subprocess.Popen(
        [sys.executable, "-c", code], cwd=ROOT / "scripts", env=env, **pipes
    ) as owner:
        owner.stdout.readline()
        assert local_models.answers(port, "/")
        owner.kill()
    deadline = time.monotonic() + 20
    while local_models.answers(port, "/"):
        assert time.monotonic() < deadline, "the server outlived its owner"
        time.sleep(0.02)


def test_without_apt_the_missing_packages_are_named(tmp_path):
    for program in ("bash", "cat"):
        (tmp_path / program).symlink_to(shutil.which(program))
    done = subprocess.run(
        [ROOT / "scripts" / "packages.sh", "build"],
        env={"PATH": str(tmp_path)},
        capture_output=True,
        text=True,
    )
    assert (done.returncode, done.stdout) == (1, "")
    assert "apt-get install build-essential cmake" in done.stderr
    assert "brew install cmake ninja" in done.stderr


TRIAGED = {
    "summary": "Charged twice.",
    "category": "billing",
    "priority": "high",
    "requires_human_review": True,
}


def demo(tenon, *model, **env):
    settings = os.environ | tenon.env | {"TENON": str(tenon.binary)} | env
    return subprocess.run(
        [ROOT / "scripts" / "demo.sh", *model], env=settings, capture_output=True, text=True
    )


def test_the_demo_with_a_hosted_model_prints_the_json_alone_and_downloads_nothing(
    tenon, provider, tmp_path
):
    provider.reply(TRIAGED)
    local = tmp_path / "local"
    model = "anthropic/claude-haiku-5-5"
    done = demo(tenon, model, ANTHROPIC_BASE_URL=provider.url, TENON_LOCAL=str(local))
    assert (done.returncode, loads(done.stdout)) == (0, TRIAGED)
    assert all(path.name.startswith("demo.db") for path in local.iterdir())


def test_the_demo_falls_back_to_a_model_that_can_be_had(monkeypatch, capsys):
    def only_the_test_model(model):
        if model != local_models.TEST_MODEL:
            raise local_tools.Unavailable(f"{model.repository} could not be downloaded")

    monkeypatch.delenv("LOCAL_MODEL", raising=False)
    monkeypatch.setattr(demo_script, "model_folder", only_the_test_model)
    assert demo_script.best_model() == local_models.TEST_MODEL
    said = capsys.readouterr()
    assert not said.out and "Falling back" in said.err
