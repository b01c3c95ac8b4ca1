"""Unpacks llhttp's sources under .local/ on Debian 12, so that the tests can build with it.

The package that has them depends on Node.js, so it is downloaded and not installed.
"""

import shutil
import subprocess
from pathlib import Path

from local_tools import exit_plainly, provide, run_quietly

PACKAGE = "node-llhttp"


def unpack(folder: Path) -> None:
    # Package lists of its own need no root, and the system's may be empty.
    lists = folder / "apt" / "lists"
    (lists / "partial").mkdir(parents=True)
    apt = ["apt-get", "-qq", "-o", f"Dir::State::lists={lists}", "-o", f"Dir::Cache={lists.parent}"]
    subprocess.run([*apt, "update"], capture_output=True)  # one unreachable source does no harm
    run_quietly(f"Downloading {PACKAGE}", ["env", "-C", lists.parent, *apt, "download", PACKAGE])
    (package,) = lists.parent.glob("*.deb")
    run_quietly(f"Unpacking {PACKAGE}", ["dpkg-deb", "--extract", package, folder])
    shutil.rmtree(lists.parent)


def main() -> None:
    has_library = subprocess.run(["pkg-config", "--exists", "libllhttp"]).returncode == 0
    if not has_library and shutil.which("apt-get"):
        provide("llhttp", PACKAGE, unpack)


if __name__ == "__main__":
    exit_plainly(main)
