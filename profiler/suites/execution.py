"""Carry out a plan, or grade a stored run again."""

import asyncio
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager

from ..core.errors import BadInput, ClawprofError
from ..llm.requests import THINKING_TOKENS
from .agent import agent_worker
from .agent.agent_plan import AgentPlan, AnyPlan
from .agent.agent_suite import AgentTaskSet
from .agent.agent_worker import AgentWorker
from .agent.graders import Graders
from .budget import ATTEMPT_TOKENS
from .cluster import worker_pool
from .cua.vision_client import MOST_OUTPUT_TOKENS
from .cua.vision_worker import local_worker
from .engine import Engine, FixedWorkerPool, Grade, SuiteProgress, WorkerPool, together
from .run_folder import RunFolder
from .run_format import Attempt
from .task import Task

# A cluster's size is not known until its workers have joined.
_USUAL_LANES = 64
_AGENT_REPLY_TOKENS = 32_000


@asynccontextmanager
async def _crew(
    plan: AnyPlan, progress: SuiteProgress, explain: Callable[[ClawprofError], str]
) -> AsyncIterator[WorkerPool]:
    asked = plan.options
    if asked.scheduler:
        async with worker_pool.joined(plan, asked.scheduler, explain, progress.warn) as crew:
            yield crew
    elif isinstance(plan, AgentPlan):
        loan, keys = plan.loan, [plan.judge.key]
        with agent_worker.equipped(plan.furniture, plan.snapshots, loan.settings, loan.env, plan.manner, keys) as kit:
            yield FixedWorkerPool(AgentWorker(kit) for _ in range(plan.most_at_once))
    else:
        async with local_worker(plan, explain) as worker:
            yield FixedWorkerPool([worker] * plan.most_at_once)


async def run(
    plan: AnyPlan, wanted: list[tuple[Task, int]], progress: SuiteProgress, explain: Callable[[ClawprofError], str]
) -> None:
    """The caller holds the folder's lock."""
    asked, budget = plan.options, plan.budget
    prices = plan.loan.prices if isinstance(plan, AgentPlan) else plan.target.prices
    reply_tokens = (
        _AGENT_REPLY_TOKENS
        if isinstance(plan, AgentPlan)
        else MOST_OUTPUT_TOKENS + THINKING_TOKENS[asked.thinking or "off"]
    )
    lanes = min(plan.most_at_once, len(wanted), _USUAL_LANES) or 1
    budget.next_model(prices, asked.max_attempt_tokens or ATTEMPT_TOKENS, lanes, reply_tokens)
    engine = Engine(plan.folder, plan.grade, progress, asked.grader_parallel, explain, budget, plan.most_at_once)
    plan.save()
    try:
        async with _crew(plan, progress, explain) as crew:
            await engine.run(wanted, crew, again=asked.retry_errors)
        if budget.reached:
            plan.folder.save(plan.run.model_copy(update={"stopped": budget.reached}))
        elif budget.cost_unknown and len(plan.folder.rows()) < len(plan.run.tasks) * plan.run.samples:
            raise BadInput("max_cost_unknown", model=plan.run.setup.model)
    finally:
        plan.folder.discard_if_empty()


def unchanged_tasks(folder: RunFolder, suite: AgentTaskSet, graders: Graders) -> dict[str, Task]:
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
    folder: RunFolder,
    suite: AgentTaskSet,
    tasks: dict[str, Task],
    grade: Grade,
    graders: int,
    advance: Callable[[int], None],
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
