"""Progress bars, on standard error."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager

from rich import progress

from . import terminal


@contextmanager
def counting(description: str) -> Iterator[Callable[[int | None], None]]:
    """Yields what to call after each item, with their number if it is known."""
    with blank() as bar:
        task = bar.add_task(description, total=None)
        yield lambda total: bar.update(task, advance=1, total=total)


@contextmanager
def reporting(description: str, total: int) -> Iterator[Callable[[str, str], None]]:
    """Yields what to call after each item, with a line about it and the state of the whole."""
    with blank() as bar:
        task = bar.add_task(description, total=total)

        def report(line: str, standing: str) -> None:
            terminal.lines(bar.console, [f"  {line}" if bar.console.is_terminal else f"  {line}  [{standing}]"], "dim")
            bar.update(task, advance=1, description=standing)

        yield report


@contextmanager
def status() -> Iterator[tuple[Callable[[str], None], Callable[[str], None]]]:
    """For work of unknown length. Yields what to call with a line that stays, and with one that the next replaces."""
    with blank() as bar:
        task = bar.add_task("", total=None)
        yield lambda line: terminal.prose(bar.console, [line]), lambda line: bar.update(task, description=line)


def blank() -> progress.Progress:
    out = terminal.console(stderr=True)
    columns = (
        progress.SpinnerColumn(),
        progress.TextColumn("{task.description}", markup=False),
        progress.BarColumn(),
        progress.TimeElapsedColumn(),
    )
    # Seldom redrawn: the process that draws is the one that records.
    return progress.Progress(*columns, console=out, transient=True, refresh_per_second=2, disable=not out.is_terminal)
