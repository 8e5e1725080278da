"""An experiment's result on the terminal."""

from ...render import terminal
from .experiment_view import ExperimentView

_STYLES = {"ok": "bold green", "failed": "bold red"}


def show(view: ExperimentView) -> None:
    out, trial = terminal.console(), view.trial
    terminal.headline(out, view.headline, view.badges)
    terminal.prose(out, [*view.sides, view.spending], "dim")
    if trial:
        out.print()
        terminal.prose(out, view.lead)
        terminal.prose(out, [trial.cause], "bold")
        for table in (trial.metrics, trial.phases):
            terminal.heading(out, table.title)
            out.print(terminal.table(table.headers, table.rows, right=(1, 2, 3)))
    for section in view.sections:
        terminal.heading(out, section.title)
        terminal.prose(out, section.lines, "dim" if section.items else "", "" if section.items else "·")
        for item in section.items:
            terminal.prose(out, [" · ".join(filter(None, (item.title, item.word)))], _STYLES.get(item.status, ""), "-")
            terminal.prose(out, item.lines, bullet=" ")
            terminal.lines(out, item.commands, "cyan", "  ")
    terminal.ending(out, view.notes, view.files)
