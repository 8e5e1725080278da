"""`clawprof score`, which is also `score.py`."""

from pathlib import Path
from typing import Any

import click

from ..core.errors import Unavailable
from ..speed.results.loading import load_result
from ..speed.scoring import formula
from . import options
from .output import Output, with_card, with_format, with_output
from .publishing import Publisher, show


@click.command()
@click.argument("metrics", type=click.Path(path_type=Path, readable=False))
@options.scoring
@with_format
@with_card
@with_output
def score(output: Output, metrics: Path, **flags: Any) -> int:
    """Score a metrics file, and write its HTML report."""
    result = load_result(metrics)
    problem = None if formula.compute_score(result) else Unavailable("no_score", path=metrics)
    publisher = Publisher(options.ScoringOptions(**flags), output.say, before_run=False)
    return show(publisher.publish(result, metrics.absolute(), problem, fresh=False), output)
