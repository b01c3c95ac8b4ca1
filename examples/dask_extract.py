"""Usage: dask_extract.py TICKETS.csv [SCHEDULER]

Triages the `input` column on a Dask cluster, a local one by default, and prints JSON Lines. The
workers need tenon-llm, the provider's key and TENON_MODEL. The contract travels with the tasks.
"""

import csv
import json
import sys
from pathlib import Path
from typing import Any

from distributed import Client

import tenon

ROWS_IN_A_TASK = 100


def triage(texts: list[str], contract: tenon.Contract) -> list[dict[str, Any]]:
    # Calls spend their time waiting, so each task keeps several in flight.
    results = tenon.batch(contract, texts, concurrency=16)
    return [
        {"input": text, "status": result.status, "output": result.parsed_output}
        for text, result in zip(texts, results, strict=True)
    ]


def main(path: str, scheduler: str | None = None) -> None:
    contract = tenon.Contract.load(Path(__file__).with_name("triage.yaml"))
    with open(path, newline="", encoding="utf-8-sig") as file:
        rows = csv.DictReader(file)
        if "input" not in (rows.fieldnames or ()):
            sys.exit(f"{path} needs commas, and a first line that names the column `input`")
        texts = [row["input"] for row in rows if row["input"] and row["input"].strip()]
    parts = [texts[at : at + ROWS_IN_A_TASK] for at in range(0, len(texts), ROWS_IN_A_TASK)]
    local = {} if scheduler else {"n_workers": 2, "dashboard_address": None}
    with Client(scheduler, **local) as cluster:
        for future in cluster.map(triage, parts, contract=contract, pure=False):
            for row in future.result():
                print(json.dumps(row))


if __name__ == "__main__":
    main(*sys.argv[1:])
