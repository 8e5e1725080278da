"""`clawprof ab` and `clawprof tune`."""

from dataclasses import fields
from pathlib import Path
from typing import Any, TypeVar

import click

from ...core import reading
from ...core.errors import BadInput
from ...core.json_access import Json
from ...experiments.change import SetupChange
from ...experiments.options import DEFAULT_SECONDS, ExperimentOptions, RealModelOptions
from .. import options
from ..output import Output, combine_decorators, with_output
from .lifecycle import ExperimentRequest
from .running import run_experiment

Built = TypeVar("Built", SetupChange, RealModelOptions)

_experiment_options = combine_decorators(
    options.agent,
    options.number("--max-seconds", "Seconds after which a comparison on the mock is inconclusive", DEFAULT_SECONDS),
    click.option(
        "--dry-run", is_flag=True, help="Show what would be tried, and its cost. Starts none of your programs."
    ),
    options.no_sandbox,
    options.detach,
    click.option("--real-model", "is_asked_for", is_flag=True, help="Run the six tests on your own model, for tokens."),
    click.option(
        "--yes",
        "agreed",
        is_flag=False,
        flag_value="",
        metavar="[ID]",
        help="Agree to the cost of a run on your model. The agent gives the id that was printed with the cost.",
    ),
    options.number("--max-rounds", "On your model: rounds a side before a comparison is inconclusive", 10, 100),
    options.number("--max-tokens", "On your model: stop before the experiment takes more tokens than this", 5_000_000),
    options.prompts,
    options.timeout,
    options.error_url,
)


def _take(kind: type[Built], flags: dict[str, Any]) -> Built:
    return kind(**{field.name: flags.pop(field.name) for field in fields(kind)})


def _read_patch(_: click.Context, __: click.Parameter, name: str | None) -> Json:
    if name is None:
        return {}
    path = Path(name).expanduser()
    if not isinstance(patch := reading.read_json(path), dict) or not patch:
        raise BadInput("patch_shape", path=path)
    return patch


@click.command()
@click.option("--openclaw", metavar="VERSION", help="Another release, or 'latest'.")
@options.model
@options.thinking
@click.option("--set", "typed", multiple=True, metavar="KEY=VALUE", help="Another config value. May be repeated.")
@click.option("--patch", metavar="FILE", callback=_read_patch, help="A config patch, such as the one from tune.")
@click.option(
    "--without-skill", "without_skills", multiple=True, metavar="NAME", help="A skill to turn off. May be repeated."
)
@_experiment_options
@with_output
def ab(output: Output, detach: bool, agreed: str | None, **flags: Any) -> int:
    """Measure a change before you make it, on two private copies of your set-up and a mock model."""
    change, real = _take(SetupChange, flags), _take(RealModelOptions, flags)
    request = ExperimentRequest("ab", ExperimentOptions(**flags, real=real), change)
    return run_experiment(request, output, detach=detach, agreed=agreed)


@click.command()
@_experiment_options
@with_output
def tune(output: Output, detach: bool, agreed: str | None, **flags: Any) -> int:
    """Find the settings that make your set-up faster, and prove it on a mock model. Changes nothing."""
    real = _take(RealModelOptions, flags)
    if real.is_asked_for and detach:
        raise click.UsageError("With --detach, confirm the patch by ab --patch.", click.get_current_context())
    request = ExperimentRequest("tune", ExperimentOptions(**flags, real=real))
    return run_experiment(request, output, detach=detach, agreed=agreed)
