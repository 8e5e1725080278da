"""A command with several models makes one run for each. They share a name, by which they are resumed together."""

import hashlib
import re

from ..core.errors import BadInput
from . import run_plan
from .run_folder import RunFolder
from .run_format import Series, SuiteRun
from .run_options import SuiteOptions


def _make_slug(model: str, models: list[str]) -> str:
    def shorten(name: str) -> str:
        return re.sub(r"[^A-Za-z0-9.]+", "-", name)[-50:].strip("-.")

    slug = shorten(model)
    if slug and sum(shorten(other).lower() == slug.lower() for other in models) == 1:
        return slug
    return f"{slug}-{hashlib.sha256(model.encode(errors='replace')).hexdigest()[:6]}"


def _find_earlier_run(suite: str, options: SuiteOptions) -> SuiteRun | None:
    """Return the latest run that `--resume` could mean. A name that means none must not start a run on the defaults."""
    if not (options.resume or options.retry_errors):
        return None
    if (name := options.run_name) and (single := RunFolder(run_plan.get_output(options) / name)).exists:
        if len(options.models) > 1:
            raise BadInput("series_of_single", path=single.path)
        return None
    runs = [run for _, run in run_plan.read_stored_runs(suite, options, f"{name}_" if name else "")]
    if name:
        runs = [run for run in runs if run.series and run.series.name == name]
        if not runs:
            raise BadInput("no_such_run", path=run_plan.get_output(options) / name)
    elif len(options.models) > 1:
        runs = [run for run in runs if run.series]
    return runs[0] if runs else None


def split(suite: str, options: SuiteOptions) -> list[tuple[SuiteOptions, Series | None]]:
    """Return the options of each run. A resumed series may gain models."""
    earlier = _find_earlier_run(suite, options)
    if earlier and earlier.series:
        series = Series(name=earlier.series.name, models=list(dict.fromkeys([*earlier.series.models, *options.models])))
        options = options.fill_from(earlier.options)
    elif len(options.models) <= 1:
        return [(options, None)]
    elif options.resume or options.retry_errors:
        raise BadInput("nothing_to_resume", path=run_plan.get_output(options))
    else:
        series = Series(name=options.run_name or run_plan.make_run_name(suite), models=options.models)
    # A name depends only on the models before it, so that it stays the same when the series grows.
    names = (_make_slug(model, series.models[: place + 1]) for place, model in enumerate(series.models))
    return [
        (options.override({"model": model, "run_name": f"{series.name}_{name}"}), series)
        for model, name in zip(series.models, names, strict=True)
    ]
