"""Each way to install gives a tenon that does the main job outside the checkout."""

import json
import os
import re
import shutil
import subprocess
import sys
import sysconfig
import venv

import pytest

import bare_root
from local_tools import LOCAL, Unavailable
from support import ROOT

BUILD = ROOT / "build"
ANSWER = {
    "summary": "Billed twice.",
    "category": "billing",
    "priority": "high",
    "requires_human_review": True,
}
MODEL = "openai/gpt-4.1"
PROGRAM = (
    "import importlib.metadata as m, tenon; assert m.version('tenon-llm') == tenon.__version__;"
    "print(tenon.run('triage.yaml', 'Help.').output_json)"
)
CONSUMER = """
cmake_minimum_required(VERSION 3.20)
project(consumer C)
find_package(tenon 0.1 REQUIRED)
foreach(library tenon static)
  add_executable(with_${library} triage.c)
  target_link_libraries(with_${library} tenon::${library})
endforeach()
"""


def sh(*command, cwd=None, env=None):
    if not shutil.which(command[0]):
        pytest.skip(f"{command[0]} is not installed")
    done = subprocess.run(command, cwd=cwd, env=env, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout[-3000:] + done.stderr[-3000:]
    return done.stdout


@pytest.fixture
def triages(tenon, provider):
    """Asserts that a command, in the scratch home, prints the provider's answer."""
    provider.reply(ANSWER)
    for name in ("triage.yaml", "triage.c"):
        shutil.copy(ROOT / "examples" / name, tenon.home)

    def check(*command, **more):
        env = tenon.env | {"OPENAI_BASE_URL": provider.url, "TENON_MODEL": MODEL} | more
        assert json.loads(sh(*command, cwd=tenon.home, env=env)) == ANSWER

    return check


def test_the_library_exports_the_listed_symbols_alone():
    listed = (ROOT / "cmake" / "symbols.txt").read_text().split()
    exported = sh(
        "nm", "--dynamic", "--defined-only", "--format=just-symbols", BUILD / "libtenon.so"
    )
    headers = "".join(path.read_text() for path in (ROOT / "include" / "tenon").glob("*.h"))
    assert sorted(exported.split()) == sorted(listed)
    assert sorted(re.findall(r"\nTENON_API[^(]*?(\w+)\(", headers)) == sorted(listed)
    assert "soname: [libtenon.so.0]" in sh("readelf", "--dynamic", BUILD / "libtenon.so")


def test_cmake_installs_what_c_programs_need(tenon, triages):
    home, prefix = tenon.home, tenon.home / "moved"
    sh("cmake", "--install", BUILD, "--prefix", home / "prefix")
    (home / "prefix").rename(prefix)
    triages(prefix / "bin" / "tenon", "run", "triage.yaml", "--text", "Help.")
    assert (prefix / "share/zsh/site-functions/_tenon").exists()

    libraries = next(prefix.rglob("libtenon.a")).parent
    env = os.environ | {"PKG_CONFIG_PATH": str(libraries / "pkgconfig")}
    shared = sh("pkg-config", "--cflags", "--libs", "tenon", env=env)
    static = sh("pkg-config", "--cflags", "--libs", "--static", "tenon", env=env)
    static = static.replace("-ltenon", "-l:libtenon.a")
    sh("cc", "-std=c11", "triage.c", "-o", "shared", *shared.split(), cwd=home)
    sh("cc", "-std=c11", "triage.c", "-o", "static", *static.split(), cwd=home)
    arguments = ["triage.yaml", MODEL, "Help."]
    triages(home / "shared", *arguments, LD_LIBRARY_PATH=str(libraries))
    triages(home / "static", *arguments)

    tenon.write("CMakeLists.txt", CONSUMER)
    sh("cmake", "-B", "out", f"-DCMAKE_PREFIX_PATH={prefix}", cwd=home)
    sh("cmake", "--build", "out", cwd=home)
    for program in ("with_tenon", "with_static"):
        triages(home / "out" / program, *arguments)


def test_the_debian_package(tenon, triages):
    sh("dpkg-shlibdeps", "--version")
    sh("cpack", "--config", BUILD / "CPackConfig.cmake", "-B", tenon.home / "packed")
    (package,) = (tenon.home / "packed").glob("tenon_*.deb")
    depends = sh("dpkg-deb", "--field", package, "Depends")
    assert all(name in depends for name in ("libcurl", "libcsv", "libsqlite3"))
    assert "libllhttp" in depends or "libhttp-parser" in depends
    sh("dpkg-deb", "--extract", package, tenon.home / "root")
    usr = tenon.home / "root" / "usr"
    triages(usr / "bin" / "tenon", "run", "triage.yaml", "--text", "Help.")
    for name in (
        "include/tenon/tenon.h",
        "share/man/man1/tenon-run.1",
        "share/bash-completion/completions/tenon",
        "share/zsh/vendor-completions/_tenon",
        "share/fish/vendor_completions.d/tenon.fish",
        "share/tenon/contract.schema.json",
        "share/doc/tenon/LICENSE",
    ):
        assert (usr / name).stat().st_size > 0


@pytest.mark.timeout(900)
def test_pip_installs_from_a_folder_a_repository_and_a_wheel(
    tenon, triages, tmp_path_factory, make_provider, ca_file
):
    """One test, so that the builds can share a compiler cache."""
    try:
        system = bare_root.archive()
    except Unavailable as reason:
        pytest.skip(str(reason))
    work = tmp_path_factory.mktemp("pip")
    source = work / "source"
    sh("ccache", "--version")
    litter = shutil.ignore_patterns(".git", ".local", ".*_cache", "build", "node_modules")
    shutil.copytree(ROOT, source, ignore=litter)
    author = ["-c", "user.name=test", "-c", "user.email=test@example.invalid"]
    for command in (["init"], ["add", "."], [*author, "commit", "--no-gpg-sign", "-m", "All"]):
        sh("git", *command, cwd=source)
    # Unoptimised, and with the same relative paths in each build, for the cache.
    env = os.environ | {
        "SKBUILD_CMAKE_BUILD_TYPE": "None",
        "SKBUILD_BUILD_DIR": "build",
        "CMAKE_C_COMPILER_LAUNCHER": "ccache",
        "CCACHE_DIR": str(work / "ccache"),
        "CCACHE_BASEDIR": str(work),
        "TMPDIR": str(work),
        "TENON_LOCAL": str(LOCAL),
    }

    def pip(command, *arguments):
        shutil.rmtree(source / "build", ignore_errors=True)
        offline = ["--no-index", "--no-build-isolation", "--no-cache-dir"]
        sh(sys.executable, "-m", "pip", command, *offline, *arguments, cwd=source, env=env)

    sh("make", "wheel", cwd=source, env=env)
    wheel = shutil.move(*source.glob("dist/tenon_llm-*-py3-none-manylinux*.whl"), work)
    ways = {"folder": ".", "repository": f"git+{source.as_uri()}", "wheel": wheel}
    for way, requirement in ways.items():
        venv.create(work / way)
        pip("install", "--ignore-installed", "--prefix", work / way, requirement)
    check_that_pre_commit_builds_it(source, env | {"PRE_COMMIT_HOME": str(work / "pre-commit")})
    shutil.rmtree(source)

    for way in ways:
        triages(work / way / "bin" / "python", "-c", PROGRAM)
        triages(work / way / "bin" / "tenon", "run", "triage.yaml", "--text", "Help.")
        assert list((work / way).glob("lib*/*/site-packages/tenon/py.typed"))

    secure = make_provider(ANSWER, tls=True)
    check_in_a_bare_system(system, work / "root", wheel, tenon, secure, ca_file)


def check_that_pre_commit_builds_it(source, env):
    # pip reads "0" here as "do not isolate", and then finds the build's tools on PYTHONPATH.
    offline = {"PIP_NO_INDEX": "1", "PIP_NO_BUILD_ISOLATION": "0"}
    env = env | offline | {"PYTHONPATH": sysconfig.get_path("purelib"), "TENON_STORE": "off"}
    command = ["-m", "pre_commit", "try-repo", ".", "tenon-review-build", "--all-files"]
    assert "nothing to review" in sh(sys.executable, *command, cwd=source, env=env)


def check_in_a_bare_system(system, root, wheel, tenon, provider, ca_file):
    root.mkdir()
    sh("tar", "--extract", "--file", system, "--directory", root, "--exclude=./dev/*")
    for path in (wheel, ROOT / "examples" / "triage.yaml"):
        shutil.copy(path, root / "root")
    mounts = ["--bind", root, "/", "--dev", "/dev", "--proc", "/proc", "--chdir", "/root"]
    env = {
        "PATH": "/root/venv/bin:/usr/sbin:/usr/bin",
        "HOME": "/root",
        "OPENAI_API_KEY": tenon.env["OPENAI_API_KEY"],
        "OPENAI_BASE_URL": provider.url,
        "TENON_MODEL": MODEL,
    }

    def inside(*command):
        return sh("bwrap", "--unshare-user", "--uid", "0", "--gid", "0", *mounts, *command, env=env)

    def check_both():
        assert json.loads(inside("python3", "-c", PROGRAM)) == ANSWER
        assert json.loads(inside("tenon", "run", "triage.yaml", "--text", "Help.")) == ANSWER

    packages = inside("dpkg-query", "--show", "--showformat=${Package}\n").split()
    assert not [name for name in packages if re.search("^gcc$|^cpp|-dev$|curl|libevent", name)]
    inside("python3", "-m", "venv", "venv")
    inside("pip", "install", "--no-index", "--disable-pip-version-check", os.path.basename(wheel))

    untrusted = inside("sh", "-c", "tenon run triage.yaml --text Help. 2>&1; echo exit $?")
    assert "certificate" in untrusted and untrusted.endswith("exit 5\n")
    shutil.copy(ca_file, root / "usr/local/share/ca-certificates/test.crt")
    inside("update-ca-certificates")
    check_both()

    # Fedora keeps its certificates elsewhere.
    elsewhere = root / "etc/pki/ca-trust/extracted/pem"
    elsewhere.mkdir(parents=True)
    shutil.move(root / "etc/ssl/certs/ca-certificates.crt", elsewhere / "tls-ca-bundle.pem")
    shutil.rmtree(root / "etc/ssl")
    check_both()
