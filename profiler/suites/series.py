"""A command with several models makes one run for each. They share a name, by which they are resumed together."""

import hashlib
import re

from ..core.errors import BadInput
from ..core.json_access import Json
from . import run_options, run_plan
from .run_folder import RunFolder
from .run_format import Series, SuiteRun
from .run_options import SuiteOptions


def _slug(model: str, models: list[str]) -> str:
    def short(name: str) -> str:
        return re.sub(r"[^A-Za-z0-9.]+", "-", name)[-50:].strip("-.")

    twins = sum(short(other).lower() == short(model).lower() for other in models) > 1
    return short(model) + f"-{hashlib.sha256(model.encode(errors='replace')).hexdigest()[:6]}" * (
        twins or not short(model)
    )


def _earlier(asked: SuiteOptions) -> SuiteRun | None:
    """The latest run that `--resume` could mean."""
    if not (asked.resume or asked.retry_errors):
        return None
    if asked.run_name and (single := RunFolder(run_plan.output_of(asked) / asked.run_name)).exists:
        if len(asked.models) > 1:
            raise BadInput("series_of_single", path=single.path)
        return None
    runs = [run for _, run in run_plan.stored_runs(asked, f"{asked.run_name}_" if asked.run_name else "")]
    if asked.run_name:
        runs = [run for run in runs if run.series and run.series.name == asked.run_name]
    elif len(asked.models) > 1:
        runs = [run for run in runs if run.series]
    return runs[0] if runs else None


def split(values: Json) -> list[tuple[Json, Series | None]]:
    """The options of each run. A resumed series may gain models."""
    asked = run_options.checked(values)
    earlier = _earlier(asked)
    if earlier and earlier.series:
        series = Series(name=earlier.series.name, models=list(dict.fromkeys([*earlier.series.models, *asked.models])))
        values = run_options.located(earlier.options) | values
    elif len(asked.models) <= 1:
        return [(values, None)]
    elif (asked.resume or asked.retry_errors) and not asked.run_name:
        raise BadInput("nothing_to_resume", path=run_plan.output_of(asked))
    else:
        series = Series(name=asked.run_name or run_plan.new_name(run_options.name_of(asked.suite)), models=asked.models)
    # A name depends on the models before it alone, so that it stays when the series grows.
    names = (_slug(model, series.models[: place + 1]) for place, model in enumerate(series.models))
    return [
        (values | {"model": model, "run_name": f"{series.name}_{name}"}, series)
        for model, name in zip(series.models, names, strict=True)
    ]
