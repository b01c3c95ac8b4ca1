"""The validator's CPU time beside its peers, as input grows, and on bad input."""

import json
import resource
import subprocess
import tempfile
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

from local_tools import Command, exit_plainly
from validation import contenders, workloads
from validation.bad_input import BadInput, bad_inputs
from validation.contenders import Timer
from validation.workloads import Workload

ROUNDS = 41
ROUND_NANOSECONDS = 10_000_000
PEERS = ["Ajv", "pydantic-core", "jsonschema-rs"]
SCALING_SIZES = [1_000, 10_000, 100_000]
MOST_GROWTH = 12
BAD_INPUT_SECONDS = 1
BAD_INPUT_BYTES = 256_000_000


@contextmanager
def saved(schema: workloads.Schema, documents: list[bytes]) -> Iterator[list[Path]]:
    with tempfile.TemporaryDirectory() as folder:
        paths = [Path(folder, "schema.json"), Path(folder, "documents.jsonl")]
        paths[0].write_text(json.dumps(schema))
        paths[1].write_bytes(b"\n".join(documents))
        yield paths


@contextmanager
def timers_for(
    programs: dict[str, Command], schema: workloads.Schema, documents: list[bytes]
) -> Iterator[dict[str, Timer]]:
    with saved(schema, documents) as paths, ExitStack() as running:
        timers = {
            "pydantic-core": contenders.pydantic_timer(schema, documents),
            "jsonschema-rs": contenders.rust_timer(schema, documents),
        }
        for name, command in programs.items():
            for label, mode in ((name, []), (f"{name} alone", ["parsed"])):
                timer = contenders.child_timer([*command, *paths, *mode])
                timers[label] = running.enter_context(timer)
        yield timers


def race(timers: dict[str, Timer], count: int) -> dict[str, float]:
    """Microseconds for one of `count` documents. Contenders take turns, and the best round counts."""
    passes = dict.fromkeys(timers, 1)
    best = dict.fromkeys(timers, float("inf"))
    for name, timer in timers.items():
        while min(timer(passes[name])[0] for _ in range(2)) < ROUND_NANOSECONDS:
            passes[name] *= 2
    for _ in range(ROUNDS):
        for name, timer in timers.items():
            spent, valid = timer(passes[name])
            assert valid == passes[name] * count, f"{name} refused a valid document"
            best[name] = min(best[name], spent / valid / 1000)
    return best


def measure(programs: dict[str, Command], load: Workload) -> dict[str, float]:
    with timers_for(programs, load.schema, [load.flawed]) as timers:
        for name, timer in timers.items():
            assert timer(1)[1] == 0, f"{name} accepted a flawed document"
    with timers_for(programs, load.schema, load.documents) as timers:
        times = race(timers, len(load.documents))
    loops = max(3, round(200 / times["tenon alone"]))
    with saved(load.schema, load.documents) as (_, path):
        return times | {"Blaze alone": contenders.blaze_microseconds(load.schema, path, loops)}


def print_row(*cells: str | float) -> None:
    def shown(cell: float) -> str:
        return f"{cell:,.0f}" if cell >= 100 else f"{cell:.3g}"

    print("|", " | ".join(c if isinstance(c, str) else shown(c) for c in cells), "|", flush=True)


def print_head(title: str, *columns: str) -> None:
    print(f"\n{title}\n")
    print_row(*columns)
    print("|---" * len(columns) + "|")


def mark(met: bool) -> str:
    return "" if met else " (missed)"


def compare(programs: dict[str, Command]) -> None:
    targets = [
        (workloads.triage(64), 2 / 3),
        (workloads.findings("findings", 16, 20), 1 / 2),
        (workloads.findings("large findings", 1, 1800), 1 / 2),
    ]
    columns = ["Document", "Bytes", "tenon", *PEERS, "tenon / fastest", "Target"]
    print_head("From bytes to verdict, CPU microseconds", *columns)
    alone = []
    for load, target in targets:
        times = measure(programs, load)
        ratio = times["tenon"] / min(times[peer] for peer in PEERS)
        size = sum(map(len, load.documents)) / len(load.documents)
        verdict = f"{target:.2f}" + mark(ratio <= target)
        print_row(load.name, size, *(times[n] for n in ["tenon", *PEERS]), f"{ratio:.2f}", verdict)
        alone.append((load.name, [times[f"{name} alone"] for name in ("tenon", "Ajv", "Blaze")]))
    print_head("Validation alone, microseconds", "Document", "tenon", "Ajv", "Blaze")
    for name, row in alone:
        print_row(name, *row)


def check_scaling(tenon: Command) -> None:
    columns = ["Input", *(f"{size:,}" for size in SCALING_SIZES), "Growth"]
    print_head("Ten times the input, CPU microseconds", *columns)
    for make in workloads.SCALED:
        timers = {}
        with ExitStack() as running:
            for size in SCALING_SIZES:
                load = make(size)
                with (
                    saved(load.schema, [load.flawed]) as paths,
                    contenders.child_timer([*tenon, *paths]) as timer,
                ):
                    assert timer(1)[1] == 0, f"a flawed {load.name} was accepted"
                paths = running.enter_context(saved(load.schema, load.documents))
                timers[str(size)] = running.enter_context(contenders.child_timer([*tenon, *paths]))
            times = list(race(timers, 1).values())
        growth = [large / small for small, large in zip(times, times[1:], strict=False)]
        shown = (f"{g:.1f}" + mark(g <= MOST_GROWTH) for g in growth)
        print_row(load.name, *times, ", ".join(shown))


def cpu_seconds_on(case: BadInput) -> float:
    """Of the whole command, which must give its answer within a capped address space."""

    def cap_memory() -> None:
        resource.setrlimit(resource.RLIMIT_AS, (BAD_INPUT_BYTES, BAD_INPUT_BYTES))

    def spent() -> float:
        usage = resource.getrusage(resource.RUSAGE_CHILDREN)
        return usage.ru_utime + usage.ru_stime

    with tempfile.TemporaryDirectory() as folder:
        schema = Path(folder, case.schema_name)
        schema.write_text(case.schema_text)
        command: Command = [contenders.BUILD / "tenon", "validate", schema, "--json"]
        before = spent()
        done = subprocess.run(
            command, input=case.document, capture_output=True, text=True, preexec_fn=cap_memory
        )
    assert case.answer in done.stdout + done.stderr, f"{case.name}: {done.stdout}{done.stderr}"
    return spent() - before


def check_bad_input() -> None:
    print_head("Bad input within 256 MB, the slowest five", "Input", "CPU seconds")
    costs = sorted(((cpu_seconds_on(case), case.name) for case in bad_inputs()), reverse=True)
    for seconds, name in costs[:5]:
        print_row(name, f"{seconds:.2f}" + mark(seconds <= BAD_INPUT_SECONDS))


def main() -> None:
    programs = {"tenon": contenders.tenon_command(), "Ajv": contenders.ajv_command()}
    compare(programs)
    check_scaling(programs["tenon"])
    check_bad_input()


if __name__ == "__main__":
    exit_plainly(main)
