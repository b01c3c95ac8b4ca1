"""Fetches a minimal Debian system with Python and no compiler, to try the wheel in."""

import platform
import shutil
from pathlib import Path

from local_tools import Unavailable, exit_plainly, provide, run_quietly

PACKAGES = "python3-venv,ca-certificates"


def archive() -> Path:
    """The system as a tar file. It is this machine's release, since a wheel needs its glibc."""
    system = platform.freedesktop_os_release()
    if system["ID"] != "debian" or not shutil.which("mmdebstrap"):
        raise Unavailable("A bare Debian root needs Debian, and its package mmdebstrap")
    release = system["VERSION_CODENAME"]

    def fetch(folder: Path) -> None:
        options = ["--variant=essential", f"--include={PACKAGES}"]
        run_quietly("mmdebstrap", ["mmdebstrap", *options, release, folder / "root.tar"])

    return provide("bare-root", f"{release} {PACKAGES}", fetch) / "root.tar"


def main() -> None:
    print(archive())


if __name__ == "__main__":
    exit_plainly(main)
