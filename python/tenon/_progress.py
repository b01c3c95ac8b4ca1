"""A batch's progress: a bar in a terminal or in Jupyter, and otherwise a line now and then."""

from __future__ import annotations

import sys
from collections.abc import Callable, Mapping
from datetime import timedelta
from time import monotonic
from typing import Any

REDRAW_SECONDS = 0.1
LOG_SECONDS = 30
BAR_WIDTH = 20


class Progress:
    def __init__(self, total: int | None) -> None:
        self._total = total
        self._started = monotonic()
        self._shown_at = self._started - REDRAW_SECONDS
        self._display: Any = None
        shell = getattr(sys.modules.get("IPython"), "get_ipython", lambda: None)()
        self._gap: float = REDRAW_SECONDS
        self._draw: Callable[[str, int, bool], None]
        if hasattr(shell, "kernel"):
            self._draw = self._in_notebook
        elif sys.stderr and sys.stderr.isatty():
            self._draw = self._in_terminal
        else:
            self._draw, self._gap = self._in_log, LOG_SECONDS

    def is_due(self) -> bool:
        return monotonic() - self._shown_at >= self._gap

    def show(self, counts: Mapping[str, Any], *, last: bool = False) -> None:
        self._shown_at = monotonic()
        self._total = total = counts.get("rows") or self._total
        done = counts["ok"] + counts["failed"]
        cost = f"${counts['cost_usd']:.4f}"
        if not counts["cost_known"]:
            cost = f"{cost}+" if counts["cost_usd"] else "cost unknown"
        text = f"{done}/{total or '?'}  {counts['ok']} ok  {counts['failed']} failed  {cost}"
        if total and counts["resumed"] < done < total and not last:
            each = (self._shown_at - self._started) / (done - counts["resumed"])
            text += f"  {timedelta(seconds=round(each * (total - done)))} left"
        self._draw(text, done, last)

    def end(self) -> None:
        """The batch was cut short, so leave the bar's line."""
        if self._draw == self._in_terminal:
            print(file=sys.stderr)

    def _in_notebook(self, text: str, done: int, last: bool) -> None:
        total = self._total or (done if last else None)
        amount = f' value="{done}" max="{total}"' if total else ""
        bundle = {"text/html": f"<progress{amount}></progress> {text}", "text/plain": text}
        if self._display is None:
            display = sys.modules["IPython"].display.display
            self._display = display(bundle, raw=True, display_id=True)
        else:
            self._display.update(bundle, raw=True)

    def _in_terminal(self, text: str, done: int, last: bool) -> None:
        from shutil import get_terminal_size

        width = get_terminal_size().columns - 1  # a line that wraps cannot be redrawn
        if self._total and BAR_WIDTH + len(f"[] {text}") <= width:
            bar = "#" * (min(done, self._total) * BAR_WIDTH // self._total)
            text = f"[{bar:-<{BAR_WIDTH}}] {text}"
        print(f"\r{text[:width]}\033[K", end="\n" * last, file=sys.stderr, flush=True)

    def _in_log(self, text: str, done: int, last: bool) -> None:
        print(f"tenon: {text}", file=sys.stderr, flush=True)
