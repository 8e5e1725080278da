"""`clawprof suite`."""

import click

from ..lazy_group import LazyGroup

_COMMANDS = {
    "list": ("suite.tasks", "list_tasks"),
    "prepare": ("suite.tasks", "prepare"),
    "run": ("suite.run", "run"),
    "grade": ("suite.stored_runs", "grade"),
    "check": ("suite.check", "check"),
    "report": ("suite.stored_runs", "report"),
    "start": ("suite.start", "start"),
}


@click.group(cls=LazyGroup, locations=_COMMANDS)
def suite() -> None:
    """Measure accuracy: an agent's on private and confined gateways, or a vision model's."""
