"""What a run records of itself, whether its replies are asked for or read from a file."""

from ... import VERSION
from .. import run_plan
from ..run_format import SuiteRun, SuiteSetup
from ..run_options import SuiteOptions
from ..task import Task
from .coordinates import CoordinateConvention
from .dataset import Dataset


def record(
    asked: SuiteOptions, model: str, found: Dataset, tasks: list[Task], convention: CoordinateConvention
) -> SuiteRun:
    setup = SuiteSetup(
        model=model,
        thinking=asked.thinking,
        timeout_multiplier=asked.timeout_multiplier,
        dataset=found.name,
        instructions=asked.instructions,
        space=convention.space,
        preset=convention.preset,
        max_pixels=asked.max_pixels,
    )
    return SuiteRun(
        clawprof=VERSION,
        suite="cua",
        started=run_plan.now(),
        setup=setup,
        origin=found.origin,
        samples=asked.samples,
        options=asked.kept(),
        tasks=[task.planned for task in tasks],
    )


def usable(tasks: list[Task]) -> list[Task]:
    """Where not one can be had, the fault is the dataset's."""
    if all(task.obstacle for task in tasks) and (first := tasks[0].obstacle):
        raise first
    return tasks
