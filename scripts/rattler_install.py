"""Usage: rattler_install.py PREFIX SPEC

Installs a conda-forge package with py-rattler.
"""

import asyncio
import os
import sys

from rattler import VirtualPackage, install, solve


async def main(prefix: str, spec: str) -> None:
    records = await solve(["conda-forge"], [spec], virtual_packages=VirtualPackage.detect())
    await install(records, prefix, show_progress=False)


if __name__ == "__main__":
    asyncio.run(main(*sys.argv[1:]))
    os._exit(0)  # the library's threads can crash an ordinary shutdown, after the work is done
