"""Usage: local_tools.py NAME REQUIREMENTS...

Installs tools under .local/ (or $TENON_LOCAL). As a command, it makes a virtual environment and
prints the path of its interpreter. Needs only the standard library.
"""

import fcntl
import os
import shutil
import subprocess
import sys
from collections.abc import Callable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import NoReturn

SCRIPTS = Path(__file__).resolve().parent
LOCAL = Path(os.environ.get("TENON_LOCAL") or SCRIPTS.parent / ".local").resolve()

Command = Sequence[str | Path]


class Unavailable(Exception):
    """Something could not be installed or started. The message is for the user."""


def notice(text: str) -> None:
    print(text, file=sys.stderr, flush=True)


def exit_plainly(main: Callable[[], int | None]) -> NoReturn:
    """Run a script's main function, without a traceback for what a user can expect."""
    try:
        sys.exit(main())
    except Unavailable as reason:
        sys.exit(str(reason))
    except KeyboardInterrupt:
        sys.exit(130)


def run_quietly(what: str, command: Command, env: Mapping[str, str] | None = None) -> str:
    """Give a command's stdout. If it fails, say that `what` failed, with its last words."""
    done = subprocess.run(
        command,
        env=os.environ | dict(env or {}),
        stdin=subprocess.DEVNULL,
        capture_output=True,
        text=True,
        errors="replace",
    )
    if done.returncode:
        last_words = (done.stderr or done.stdout).strip().splitlines()[-3:]
        raise Unavailable("\n  ".join([f"{what} failed (exit {done.returncode}).", *last_words]))
    return done.stdout


def provide(name: str, recipe: str, fill: Callable[[Path], None]) -> Path:
    """The folder `name`, filled once for each recipe.

    The recipe is recorded last, so work that was interrupted is thrown away and done again. The
    lock lets parallel tests and several checkouts share one copy.
    """
    folder = LOCAL / name
    record = folder / ".recipe"
    folder.parent.mkdir(parents=True, exist_ok=True)
    with open(f"{folder}.lock", "w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        recipe = f"{folder}\n{recipe}"  # installed programs stop working when they are moved
        if not record.exists() or record.read_text() != recipe:
            record.unlink(missing_ok=True)
            shutil.rmtree(folder, ignore_errors=True)
            folder.mkdir()
            fill(folder)
            record.write_text(recipe)
    return folder


def venv_python(name: str, requirements: Sequence[Path]) -> Path:
    def install(folder: Path) -> None:
        notice(f"Installing Python packages into {folder}")
        run_quietly("Making a virtual environment", [sys.executable, "-m", "venv", folder])
        files = [f"--requirement={path}" for path in requirements]
        run_quietly("pip", [folder / "bin" / "python3", "-m", "pip", "install", *files])

    recipe = "\n".join([sys.version, *(path.read_text() for path in requirements)])
    return provide(f"venv/{name}", recipe, install) / "bin" / "python3"


def conda_installers(prefix: Path, spec: str) -> Iterator[tuple[str, Command]]:
    """Each way that this machine has to install a conda-forge package into `prefix`."""
    for tool in ("micromamba", "mamba", "conda"):
        if shutil.which(tool):
            options = ["--yes", "--override-channels", "--channel", "conda-forge"]
            yield tool, [tool, "create", *options, "--prefix", prefix, spec]
    if shutil.which("pixi"):
        options = ["--channel", "conda-forge", "--environment", prefix.name]
        yield (
            "pixi",
            ["env", f"PIXI_HOME={prefix.parents[1]}", "pixi", "global", "install", *options, spec],
        )
    python = venv_python("rattler", [SCRIPTS / "requirements-rattler.txt"])
    yield "py-rattler", [python, SCRIPTS / "rattler_install.py", prefix, spec]


def find_program(name: str, spec: str, advice: str) -> Path:
    """A program from PATH, or else from the conda-forge package `spec`."""
    if on_path := shutil.which(name):
        return Path(on_path)
    prefix = Path("envs", "main")  # the shape that pixi insists on

    def install(folder: Path) -> None:
        for tool, command in conda_installers(folder / prefix, spec):
            notice(f"Installing {spec} from conda-forge with {tool}")
            shutil.rmtree(folder / prefix, ignore_errors=True)
            try:
                run_quietly(tool, command)
                return
            except Unavailable as reason:
                notice(str(reason))
        raise Unavailable("No installer worked.")

    # One prefix for each program: in a shared one, Ollama loads llama.cpp's ggml and fails.
    try:
        return provide(f"programs/{name}", spec, install) / prefix / "bin" / name
    except Unavailable as reason:
        notice(str(reason))
        raise Unavailable(f"{name} could not be installed: {advice}, then try again.") from None


def node_packages(name: str, manifest: Path) -> tuple[Path, Path]:
    """Node, and a folder whose node_modules holds what a package.json asks for."""
    npm = find_program("npm", "nodejs=22", "install Node.js 20 or later")
    path = {"PATH": f"{npm.parent}{os.pathsep}{os.environ['PATH']}"}

    def install(folder: Path) -> None:
        notice(f"Installing Node packages into {folder}")
        shutil.copy(manifest, folder / "package.json")
        options = ["--ignore-scripts", "--no-audit", "--no-fund", "--prefix", str(folder)]
        run_quietly("npm", [npm, "install", *options], path)

    node = shutil.which("node", path=path["PATH"]) or "node"
    return Path(node), provide(f"node/{name}", manifest.read_text(), install)


def main() -> None:
    print(venv_python(sys.argv[1], [Path(path) for path in sys.argv[2:]]))


if __name__ == "__main__":
    exit_plainly(main)
