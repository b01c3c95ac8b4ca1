"""Usage: register.py FOLDER TABLE.csv

Enters each document of a folder in a spreadsheet, with the words and the page that each value came
from. It needs TENON_MODEL and the provider's key. If it is stopped, run it again to resume.
"""

import sys
from pathlib import Path

import tenon


def main(folder: str, table: str) -> None:
    contract = tenon.Contract.load(Path(__file__).with_name("register.yaml"))
    for result in tenon.batch(contract, Path(folder), convert=True, table=table, progress=True):
        if not result.ok:
            print(f"{result.id}: {result.errors[0]}")


if __name__ == "__main__":
    if len(sys.argv) != 3:
        sys.exit(__doc__)
    main(*sys.argv[1:])
