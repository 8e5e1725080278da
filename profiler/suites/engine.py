"""Hand attempts to workers, grade each while the next one runs, and store it."""

import asyncio
import logging
from collections import Counter, deque
from collections.abc import Awaitable, Callable, Coroutine, Iterable, Sequence
from dataclasses import dataclass
from typing import Any, Protocol

from ..core import folders
from ..core.errors import ClawprofError, Unavailable
from . import attempt_totals
from .budget import Grant, SuiteBudget
from .metering import Allowance
from .run_folder import AttemptFolder, RunFolder
from .run_format import Attempt, Origin, Row
from .task import Task

_log = logging.getLogger(__name__)
# The next attempt would meet these failures too, so `_MAX_FAILURES` of them in a row end the run.
_LASTING_FAILURES = {
    "model_auth",
    "model_billing",
    "model_unknown",
    "model_connection",
    "model_quota",
    "model_no_vision",
    "model_thinking",
}
_MAX_FAILURES = 3
_POLL_S = 1

Grade = Callable[[Task, Attempt, AttemptFolder], Awaitable[Row]]
Explain = Callable[[ClawprofError], str]


class WorkerLost(Exception):
    """A worker went away, and what it had done is not known."""


class Worker(Protocol):
    async def prepare(self, task: Task | None = None) -> None: ...
    async def attempt(self, task: Task, sample: int, folder: AttemptFolder, allowance: Allowance) -> Attempt: ...
    async def close(self) -> None: ...


class WorkerPool(Protocol):
    async def acquire(self, most: int) -> Sequence[Worker] | None:
        """Return workers that are not yet at work, or None once there will be no more."""


class SuiteProgress(Protocol):
    def on_start(self) -> None: ...
    def on_finish(self, row: Row) -> None: ...
    def warn(self, problem: ClawprofError) -> None: ...


class FixedWorkerPool:
    def __init__(self, workers: Iterable[Worker]) -> None:
        self._free = list(workers)

    async def acquire(self, most: int) -> Sequence[Worker] | None:
        acquired, self._free = self._free[:most], self._free[most:]
        return acquired if acquired or self._free else None


async def run_together(jobs: Iterable[Coroutine[Any, Any, object]]) -> None:
    """When one fails, or this is cancelled, the others are cancelled and have time to clean up."""
    running = [asyncio.create_task(job) for job in jobs]
    try:
        for finished in asyncio.as_completed(running):
            await finished
    finally:
        await _cancel(running)


async def _cancel(running: Iterable[asyncio.Task[Any]]) -> None:
    for job in running:
        job.cancel()
    await asyncio.gather(*running, return_exceptions=True)


@dataclass
class Engine:
    folder: RunFolder
    grade: Grade
    progress: SuiteProgress
    graders: int
    explain: Explain
    budget: SuiteBudget
    most_at_once: int

    async def run(self, pending: Sequence[tuple[Task, int]], pool: WorkerPool, *, again: bool = False) -> None:
        """A stored attempt is only graded. With `again`, one that had no fair try is made anew."""
        self._waiting: deque[tuple[Task, int]] = deque()
        # The flag says whether the budget waits for the attempt's grading.
        self._finished: asyncio.Queue[tuple[Task, Attempt, bool] | None] = asyncio.Queue()
        self._too_small: dict[tuple[str, int], Allowance] = {}
        self._changed = asyncio.Event()
        self._losses: Counter[tuple[str, int]] = Counter()
        self._failures = self._under_way = 0
        self._halted = False
        self._stop: Unavailable | None = None
        for task, sample in pending:
            place = self.folder.attempt(task.id, sample)
            if (stored := place.attempt()) and (stored.gradable or not again) and not stored.cut_short:
                self._finished.put_nowait((task, stored, False))
            elif task.skip_reason:
                skipped = Attempt(task_id=task.id, sample=sample, status="skipped")
                attempt_totals.disqualify(skipped, "skipped", task.skip_reason.key, self.explain(task.skip_reason))
                self._finished.put_nowait((task, skipped, False))
            else:
                if not (stored and stored.cut_short):  # That one stays to be looked at, until it is made again.
                    folders.delete_tree(place.path)
                self._waiting.append((task, sample))
        await run_together([self._work_all(pool), *(self._grade_all() for _ in range(self.graders))])
        if self._stop and self._waiting and not (self.budget.reached or self.budget.cost_unknown):
            raise self._stop

    @property
    def _unfinished(self) -> int:
        """The number of attempts that may yet need a worker."""
        return 0 if self._halted else len(self._waiting) + self._under_way

    def _signal(self) -> None:
        self._changed.set()
        self._changed = asyncio.Event()

    async def _work_all(self, pool: WorkerPool) -> None:
        working: set[asyncio.Task[None]] = set()
        try:
            while self._unfinished or working:
                acquired = await self._acquire(pool, min(self._unfinished, self.most_at_once) - len(working))
                working |= {asyncio.create_task(self._work(worker)) for worker in acquired or ()}
                if working:
                    ended, working = await asyncio.wait(working, timeout=_POLL_S, return_when=asyncio.FIRST_COMPLETED)
                    await asyncio.gather(*ended)
                elif acquired is None:
                    break
                else:
                    await asyncio.sleep(_POLL_S)
        finally:
            await _cancel(working)
        for _ in range(self.graders):
            self._finished.put_nowait(None)

    async def _acquire(self, pool: WorkerPool, most: int) -> Sequence[Worker] | None:
        try:
            return await pool.acquire(max(most, 0))
        except Unavailable as problem:
            self._stop = problem
            return None

    async def _work(self, worker: Worker) -> None:
        """A worker stays while others work, since one that is lost leaves its attempt to be made again."""
        try:
            while self._unfinished:
                if self._waiting:
                    # It prepares before it takes a task, which a worker that is ready can have meanwhile.
                    await worker.prepare()
                if grant := self._admit():
                    await self._attempt(worker, *self._waiting.popleft(), grant)
                elif self._unfinished:
                    await self._changed.wait()
        except Unavailable as problem:  # This worker's gateway would not start. The others may go on.
            self._stop = problem
        except WorkerLost:
            pass
        finally:
            await worker.close()

    def _admit(self) -> Grant | None:
        if not self._waiting or self._halted:
            return None
        task, sample = self._waiting[0]
        verdict = self.budget.admit(task.size, self._too_small.get((task.id, sample)))
        if verdict == "stop":
            self._halted = True
            self._signal()
        return verdict if isinstance(verdict, Grant) else None

    async def _attempt(self, worker: Worker, task: Task, sample: int, grant: Grant) -> None:
        self._under_way += 1
        place = self.folder.attempt(task.id, sample)
        try:
            await worker.prepare(task)
            _log.debug("Starting attempt %d at %s, with up to %.0f tokens", sample, task.id, grant.allowance.tokens)
            self.progress.on_start()
            folders.delete_tree(place.path)
            attempt = await worker.attempt(task, sample, place, grant.allowance)
        except (Unavailable, WorkerLost) as failure:
            self.budget.settle(grant, None, lost=isinstance(failure, WorkerLost))
            self._losses[task.id, sample] += isinstance(failure, WorkerLost)
            self._give_back(task, sample)
            raise
        else:
            _log.debug("Attempt %d at %s ended as %s (%s)", sample, task.id, attempt.status, attempt.reason)
            self.budget.settle(grant, attempt)
            if attempt.cut_short:  # Its row keeps what it spent. It is made again if a larger share comes free.
                self.folder.append(Row(**dict(attempt)))
                self.budget.finish_grading()
                self._too_small[attempt.slot] = grant.allowance
                self._waiting.appendleft((task, sample))
            else:
                self._finished.put_nowait((task, attempt, True))
                self._count_failure(attempt)
        finally:
            self._under_way -= 1
            self._signal()

    def _give_back(self, task: Task, sample: int) -> None:
        """Queue the attempt again, unless it has cost several workers and so may be what ends them."""
        if self._losses[task.id, sample] < _MAX_FAILURES:
            self._waiting.appendleft((task, sample))
        else:
            lost = Attempt(task_id=task.id, sample=sample, status="error")
            attempt_totals.disqualify(lost, "error", "worker_lost")
            self._finished.put_nowait((task, lost, False))

    def _count_failure(self, attempt: Attempt) -> None:
        self._failures = self._failures + 1 if attempt.reason in _LASTING_FAILURES else 0
        if self._failures >= _MAX_FAILURES:
            self._halted = True
            self._stop = Unavailable("model_failing", times=_MAX_FAILURES, reason=attempt.detail or attempt.reason)
            if attempt.reason == "model_no_vision":
                self._stop = Unavailable("model_blind", reason=attempt.detail)

    async def _grade_all(self) -> None:
        while finished := await self._finished.get():
            task, attempt, granted = finished
            place = self.folder.attempt(task.id, attempt.sample)
            row = await self.grade(task, attempt, place) if attempt.gradable else Row(**dict(attempt))
            self.folder.append(row)
            if granted:
                self.budget.finish_grading()
            self._signal()
            _log.debug("Attempt %d at %s has the score %s", row.sample, task.id, row.score)
            self.progress.on_finish(row)


async def regrade(
    folder: RunFolder,
    origin: Origin,
    tasks: dict[str, Task],
    grade: Grade,
    at_once: int,
    advance: Callable[[int], None],
) -> None:
    """Grade stored attempts again. A score that cannot be had again, for want of the judge's key say, is kept."""
    stored, rows, limit = folder.run(), folder.rows(), asyncio.Semaphore(at_once)
    slots = [(name, sample) for sample in range(1, stored.samples + 1) for name in tasks]
    attempts = [found for slot in slots if (found := folder.attempt(*slot).attempt()) and found.gradable]

    async def grade_one(attempt: Attempt) -> None:
        async with limit:
            row = await grade(tasks[attempt.task_id], attempt, folder.attempt(*attempt.slot))
        earlier = rows.get(row.slot)
        if row.judge and row.judge.cached and earlier and earlier.judge:
            row.judge.usage = earlier.judge.usage
        if row.score is not None or earlier is None or earlier.score is None:
            rows[row.slot] = row
        advance(len(attempts))

    try:
        await run_together(map(grade_one, attempts))
    finally:
        folder.rewrite(rows.values())
        stored.origin.official &= origin.official
        stored.tasks = [tasks[task.id].to_record() if task.id in tasks else task for task in stored.tasks]
        folder.save(stored)
