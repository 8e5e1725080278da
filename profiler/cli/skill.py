"""`clawprof skill`."""

from pathlib import Path

import click

from ..core.errors import Unavailable
from ..llm import tokenizer
from ..openclaw import skill_link
from ..speed.results import baselines
from .output import Output, with_output

_VOCABULARY_LIMIT_S = 20


@click.group()
def skill() -> None:
    """Put the skill in OpenClaw's skills folder, or take it out."""


@skill.command()
@click.option("--baselines", "folder", metavar="DIR", help="Keep baselines here from now on, such as a git checkout.")
@click.option("--vocabulary", is_flag=True, help="Also download tiktoken's vocabulary, for closer token estimates.")
@with_output
def install(output: Output, folder: str | None, vocabulary: bool) -> None:
    """Link the skill into OpenClaw."""
    if folder:
        output.tell(output.say("baseline.folder", path=baselines.set_folder(Path(folder).expanduser())))
    if vocabulary and tokenizer.find_vocabulary() is None:
        try:
            output.tell(output.say("progress.vocabulary", path=tokenizer.download_vocabulary(_VOCABULARY_LIMIT_S)))
        except Unavailable as problem:  # Everything works without it.
            output.tell(output.say.problem(problem))
    path = skill_link.install()
    output.result({"installed": str(path)}, output.say("skill.installed", path=path))


@skill.command()
@with_output
def remove(output: Output) -> None:
    """Remove the link. Results and baselines stay."""
    path = skill_link.remove()
    line = (
        output.say("file.removed", path=path) if path else output.say("skill.absent", path=skill_link.get_link_path())
    )
    output.result({"removed": path and str(path)}, line)
