"""Carry out a plan, or grade a stored run again."""

import asyncio
from collections.abc import AsyncIterator, Callable, Sequence
from contextlib import asynccontextmanager

from ..base.problems import BadInput, Problem
from ..base.shapes import dig
from ..openclaw import config
from ..results.run_folder import RunFolder
from ..results.suite import Attempt
from ..simulator.server import Simulator
from . import rehearsal
from .cua.asking import askers
from .cua.planning import ScreenPlan
from .engine import Engine, Grade, Progress, Worker, together
from .graders import Graders
from .planning import AgentPlan
from .relay import Relay
from .station import Equipment, Station
from .suite import Suite
from .task import Task


@asynccontextmanager
async def _stations(plan: AgentPlan) -> AsyncIterator[Sequence[Worker]]:
    asked = plan.options
    async with Relay([plan.judge.key]) as relay:
        with Simulator(rehearsal.behaviour()) as model:
            listed = bool(dig(plan.loan.settings, "agents", "defaults", "models"))
            settings = config.merged(
                await relay.disguise(plan.loan.settings), rehearsal.settings(model.url, listed=listed)
            )
            env = await relay.disguise(plan.loan.env) | relay.env
            kit = Equipment(
                plan.furniture,
                relay,
                plan.snapshots,
                settings,
                env,
                asked.thinking,
                asked.timeout_multiplier,
                any(task.offline for task in plan.tasks),
            )
            yield [Station(kit) for _ in range(asked.parallel)]


async def run(
    plan: AgentPlan | ScreenPlan, wanted: list[tuple[Task, int]], progress: Progress, explain: Callable[[Problem], str]
) -> None:
    """The caller holds the folder's lock."""
    engine = Engine(plan.folder, plan.grade, progress, plan.options.grader_parallel, explain)
    plan.folder.save(plan.run)
    try:
        async with _stations(plan) if isinstance(plan, AgentPlan) else askers(plan, explain) as workers:
            await engine.run(wanted, workers, again=plan.options.retry_errors)
    finally:
        plan.folder.discard_if_empty()


def unchanged_tasks(folder: RunFolder, suite: Suite, graders: Graders) -> dict[str, Task]:
    """A run's tasks as they are now. Their checks may have been mended, but the agent must have had the same to do."""
    stored = folder.run()
    ran = {task.id: task for task in stored.tasks if (folder.path / "attempts" / task.id).exists()}
    tasks = [suite.tasks[name] for name in ran if name in suite.tasks]
    found = {task.id: task for task in (suite.draw(tasks, graders, stored.setup.seed or 0) if suite.draw else tasks)}
    for name, was in ran.items():
        if name not in found or found[name].obstacle:
            raise BadInput("grade_task_missing", task=name, path=suite.root)
        if was.given not in (None, found[name].planned.given):
            raise BadInput("grade_task_changed", task=name)
    return found


async def grade_again(
    folder: RunFolder, suite: Suite, tasks: dict[str, Task], grade: Grade, graders: int, advance: Callable[[int], None]
) -> None:
    """A score that cannot be had again, for want of the judge's key say, is kept."""
    stored, rows, turn = folder.run(), folder.rows(), asyncio.Semaphore(graders)
    places = [(name, sample) for sample in range(1, stored.samples + 1) for name in tasks]
    attempts = [found for slot in places if (found := folder.attempt(*slot).attempt()) and found.gradable]

    async def one(attempt: Attempt) -> None:
        async with turn:
            row = await grade(tasks[attempt.task_id], attempt, folder.attempt(*attempt.slot))
        earlier = rows.get(row.slot)
        if row.judge and row.judge.cached and earlier and earlier.judge:
            row.judge.usage = earlier.judge.usage
        if row.score is not None or earlier is None or earlier.score is None:
            rows[row.slot] = row
        advance(len(attempts))

    try:
        await together(map(one, attempts))
    finally:
        folder.rewrite(rows.values())
        stored.origin.official &= suite.origin.official
        stored.tasks = [tasks[task.id].planned if task.id in tasks else task for task in stored.tasks]
        folder.save(stored)
