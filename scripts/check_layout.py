"""Checks that a folder includes only the folders that come before it in the layout."""

import posixpath
import re
import sys
from collections.abc import Iterator
from pathlib import Path

LAYOUT = [
    "include/tenon",
    "src/base",
    "src/json",
    "src/schema",
    "src/score",
    "src/rules",
    "src/evidence",
    "src/contract",
    "src/catalog",
    "src/compile",
    "src/lint",
    "src/wire",
    "src/answer",
    "src/confidence",
    "src/request",
    "src/table",
    "src/config",
    "src/net",
    "src/process",
    "src/convert",
    "src/auth",
    "src/store",
    "src/telemetry",
    "src/client",
    "src/batch",
    "src/report",
    "src/eval",
    "src/qualify",
    "src/api",
    "apps/gateway",
    "apps/review",
    "apps",
]
INCLUDE = re.compile(r'\s*#\s*include\s*["<]([^">]+)[">]')


def rank(path: str) -> int | None:
    return next((at for at, folder in enumerate(LAYOUT) if path.startswith(f"{folder}/")), None)


def resolve(root: Path, source: str, header: str) -> str | None:
    """The project's file that an include names, or None for a system header."""
    bases = (posixpath.dirname(source), "include", "src", "apps")
    candidates = (posixpath.normpath(f"{base}/{header}") for base in bases)
    return next((path for path in candidates if (root / path).is_file()), None)


def violations(root: Path) -> Iterator[str]:
    files = (path for top in ("include", "src", "apps") for path in (root / top).rglob("*.[ch]"))
    for file in sorted(files):
        source = file.relative_to(root).as_posix()
        own = rank(source)
        if own is None:
            yield f"{source}: its folder is not in LAYOUT in scripts/check_layout.py"
            continue
        for number, line in enumerate(file.read_text(encoding="utf-8").splitlines(), 1):
            if (include := INCLUDE.match(line)) and (target := resolve(root, source, include[1])):
                other = rank(target)
                if other is None or other > own:
                    yield f"{source}:{number}: {LAYOUT[own]} may not include {target}"


if __name__ == "__main__":
    sys.exit("\n".join(violations(Path(__file__).resolve().parents[1])) or None)
