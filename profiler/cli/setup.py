"""The steps of install.sh that need Python."""

from pathlib import Path

import click

from ..base import tokens
from ..base.problems import Unavailable
from ..results import baselines
from .output import Output, with_output

_VOCABULARY_LIMIT_S = 20


@click.command(hidden=True)
@click.option("--offline", is_flag=True)
@click.option("--baselines", "folder", type=click.Path(path_type=Path))
@with_output
def setup(output: Output, offline: bool, folder: Path | None) -> None:
    if folder:
        baselines.choose_folder(folder.expanduser())
        output.tell(output.say("baseline.folder", path=folder.expanduser().resolve()))
    if not offline and tokens.vocabulary() is None:
        try:
            output.tell(output.say("progress.vocabulary", path=tokens.fetch_vocabulary(_VOCABULARY_LIMIT_S)))
        except Unavailable as problem:  # Everything works without it.
            output.tell(output.say.problem(problem))
