"""`clawprof suite`."""

import click

from .lazy import LazyGroup

_COMMANDS = {
    "list": ("suite_tasks", "list_tasks"),
    "prepare": ("suite_tasks", "prepare"),
    "run": ("suite_run", "run"),
    "grade": ("suite_stored", "grade"),
    "check": ("suite_check", "check"),
    "report": ("suite_stored", "report"),
    "start": ("suite_job", "start"),
}


@click.group(cls=LazyGroup, places=_COMMANDS)
def suite() -> None:
    """Measure accuracy: an agent's on private and confined gateways, or a vision model's."""
