"""`clawprof skill`."""

import click

from ..openclaw import skill as skill_link
from .output import Output, with_output


@click.group()
def skill() -> None:
    """Put the skill in OpenClaw's skills folder, or take it out."""


@skill.command()
@with_output
def install(output: Output) -> None:
    """Link the skill into OpenClaw."""
    path = skill_link.install()
    output.result({"installed": str(path)}, output.say("skill.installed", path=path))


@skill.command()
@with_output
def remove(output: Output) -> None:
    """Remove the link. Results and baselines stay."""
    path = skill_link.remove()
    line = output.say("file.removed", path=path) if path else output.say("skill.absent", path=skill_link.path())
    output.result({"removed": path and str(path)}, line)
