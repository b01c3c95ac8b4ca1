"""Usage: freeze_release.py BUILD NAME

Runs the release that was built in the folder BUILD on tests/releases/NAME/project, and saves what it
writes in tests/releases/NAME. docs/internals/development.md says when to do that.
"""

import json
import os
import socket
import sqlite3
import subprocess
import sys
import tempfile
from contextlib import ExitStack, closing, contextmanager
from pathlib import Path

from support import KEY, Answer, Tenon, dumps
from support import releases as frozen
from support.gateway import add_key, eventually
from support.postgres import Postgres, find_programs

PACK = """
import pickle, sys, tenon
from shipment import Shipment

out = sys.argv[1]
with open(f"{out}/invoice.packed.json", "wb") as file:
    file.write(tenon.Contract.load("invoice.yaml").__getstate__()[0])
shipment = tenon.Contract(Shipment, instructions="Describe the shipment.")
with open(f"{out}/shipment.pickle", "wb") as file:
    pickle.dump(shipment, file, protocol=0)
print(tenon.run(shipment, "Help.", model="acme/m").contract_sha256)
"""


@contextmanager
def project(provider, release):
    with tempfile.TemporaryDirectory() as home, socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        closed_url = f"http://127.0.0.1:{closed.getsockname()[1]}"
        with closing(Tenon(Path(home).resolve(), closed_url)) as tenon:
            frozen.set_up_project(tenon, provider, release)
            yield tenon


def save(path, text, tenon):
    text = text.replace(str(tenon.home), frozen.PROJECT)
    assert KEY not in text and str(tenon.binary.parent) not in text, path
    path.write_text(text, encoding="utf-8")


def as_json(value):
    return json.dumps(value, indent=1, ensure_ascii=False) + "\n"


def freeze_options(tenon, release):
    options = frozen.options_of(tenon("completion", "bash", expect=0).stdout)
    save(release / "options.json", as_json(options), tenon)


def freeze_contracts(tenon, provider, release):
    hashes = {}
    for name, answer in frozen.VALID_ANSWERS.items():
        provider.reply(answer)
        result = tenon("run", name, *frozen.ACME, *frozen.RUN, expect=0).json()
        hashes[name] = {key: result[key] for key in ("contract_sha256", "schema_version")}
    provider.reply(frozen.SHIPMENT)
    env = tenon.env | {"PYTHONPATH": str(tenon.binary.parent / "python")}
    command = [sys.executable, "-B", "-c", PACK, release]
    digest = subprocess.check_output(command, cwd=tenon.home, env=env, text=True)
    hashes["shipment.py"] = {"contract_sha256": digest.strip()}
    save(release / "hashes.json", as_json(hashes), tenon)


def freeze_batch(tenon, provider, release, source):
    """Killed during the fourth of five rows. The second is invalid, even after its repair."""
    provider.reply(frozen.TICKET, "No idea.", "None.", frozen.TICKET, Answer(delay=600))
    provider.requests.clear()
    output = tenon.home / f"{source}.out"
    process = tenon.start(*frozen.batch_command(source))
    provider.wait_for(5)
    eventually(lambda: output.read_bytes().count(b"\n") == 3)
    process.kill()
    process.wait()
    save(release / output.name, output.read_text(encoding="utf-8"), tenon)


def fill_store(tenon, provider):
    """Put rows in every table, and give what the release itself then shows of them."""
    provider.reply(frozen.TICKET)
    tenon("test", "triage.yaml", expect=0)
    tenon("log", "prune", "--before", "0s", expect=0)  # to keep the store small
    tenon(*frozen.CACHED_RUN, expect=0)

    provider.reply(frozen.DEAR_INVOICE)
    failing = ["run", "invoice.yaml", *frozen.ACME, *frozen.RUN, "--attach", "scan.pdf"]
    cases = {
        state: tenon(*failing, "--tenant", "north", expect=1).json()["review_id"]
        for state in ("open", "resolved", "rejected")
    }
    tenon("queue", "resolve", cases["resolved"], "--text", dumps(frozen.INVOICE), expect=0)
    tenon("queue", "reject", cases["rejected"], "--note", "It's a duplicate.", expect=0)

    keys = {
        "live": add_key(tenon, "north", "--contract", "triage", "--rate", "600"),
        "monitor": add_key(tenon, "ops", "--monitor"),
        "revoked": add_key(tenon, "south", "--contract", "*", "--model", "acme/*"),
    }
    tenon("keys", "revoke", keys["revoked"].split("_")[1], expect=0)

    commands = frozen.LISTINGS | {
        state: ["queue", "show", case, "--json"] for state, case in cases.items()
    }
    shown = [
        {"command": command, "stdout": tenon(*command, expect=0).stdout}
        for command in commands.values()
    ]
    return {"cases": cases, "gateway_keys": keys, "shown": shown}


def dump_sqlite(path):
    """A dump leaves out what the file's header holds, so that goes first."""
    with closing(sqlite3.connect(path)) as database:
        header = [
            f"PRAGMA {name} = {database.execute(f'PRAGMA {name}').fetchone()[0]};"
            for name in ("auto_vacuum", "journal_mode", "application_id", "user_version")
        ]
        return "\n".join([*header, *database.iterdump(), ""])


def dump_postgres(url):
    """Plain statements, without the settings and commands that only some versions know."""
    command = [find_programs() / "pg_dump", "--schema=tenon", "--inserts", "--no-owner", url]
    lines = subprocess.check_output(command, encoding="utf-8").split("\n")
    return "".join(
        f"{line}\n" for line in lines if line and not line.startswith(("--", "SET ", "\\"))
    )


def freeze(release):
    with ExitStack() as stack:
        provider = stack.enter_context(closing(frozen.start_provider()))
        with project(provider, release) as tenon:
            freeze_options(tenon, release)
            freeze_contracts(tenon, provider, release)
            provider.reply(frozen.FINDINGS)
            save(release / "review.json", tenon(*frozen.REVIEW, expect=0).stdout, tenon)
            for source in frozen.BATCH_INPUTS:
                freeze_batch(tenon, provider, release, source)

        with project(provider, release) as tenon:
            save(release / "sqlite.json", as_json(fill_store(tenon, provider)), tenon)
            save(release / "sqlite.sql", dump_sqlite(tenon.store), tenon)
            save(release / "matrix.json", tenon("matrix", "export", expect=0).stdout, tenon)

        server = stack.enter_context(closing(Postgres(find_programs())))
        server.create()
        with project(provider, release) as tenon:
            tenon.env["TENON_STORE"] = server.new_store().location
            save(release / "postgres.json", as_json(fill_store(tenon, provider)), tenon)
            save(release / "postgres.sql", dump_postgres(server.url), tenon)


if __name__ == "__main__":
    if len(sys.argv) != 3:
        sys.exit(__doc__)
    target = frozen.RELEASES / sys.argv[2]
    if (target / "hashes.json").exists():
        sys.exit(f"{target} is frozen already, and must never change")
    os.environ["TENON"] = str(Path(sys.argv[1]) / "tenon")
    freeze(target)
