"""How long work tells what it is doing. A feature words its progress, and a `Progress` shows it."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Protocol

import rich.progress

from . import terminal
from .report import Tone


class Progress(Protocol):
    def note(self, line: str, tone: Tone = "plain") -> None:
        """Show a line that stays."""

    def update(self, status: str, *, left_s: float | None = None) -> None:
        """Say what is going on now, in place of the last status. `left_s` estimates the time that is left."""

    def advance(self, total: int | None, line: str = "") -> None:
        """Count one more finished step, of `total` if that is known. `line` tells how it went."""


class _TerminalProgress:
    def __init__(self, bar: rich.progress.Progress, status: str) -> None:
        self._bar, self._task = bar, bar.add_task(status, total=None)

    def note(self, line: str, tone: Tone = "plain") -> None:
        terminal.print_prose(self._bar.console, [line], terminal.STYLES[tone])

    def update(self, status: str, *, left_s: float | None = None) -> None:
        self._bar.update(self._task, description=status)

    def advance(self, total: int | None, line: str = "") -> None:
        self._bar.update(self._task, advance=1, total=total)
        if line:  # A pipe has no bar, so its lines carry the status.
            status = "" if self._bar.console.is_terminal else f"  [{self._bar.tasks[0].description}]"
            self.note(f"  {line}{status}", "muted")


@contextmanager
def show_progress(status: str = "") -> Iterator[Progress]:
    """Draw a bar on standard error. A pipe gets only the notes."""
    console = terminal.open_console(stderr=True)
    columns = (
        rich.progress.SpinnerColumn(),
        rich.progress.TextColumn("{task.description}", markup=False),
        rich.progress.BarColumn(),
        rich.progress.TimeElapsedColumn(),
    )
    # The bar is seldom redrawn, because the process that draws it is also the one that records.
    with rich.progress.Progress(
        *columns, console=console, transient=True, refresh_per_second=2, disable=not console.is_terminal
    ) as bar:
        yield _TerminalProgress(bar, status)
