"""Hands attempts to workers, grades each while the next one runs, and stores it."""

import asyncio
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
from .run_format import Attempt, Row
from .task import Task

# Failures that the next attempt would meet too, and how many in a row end the run.
_LASTING = {
    "model_auth",
    "model_billing",
    "model_unknown",
    "model_connection",
    "model_quota",
    "model_no_vision",
    "model_thinking",
}
_PATIENCE = 3
_HIRING_S = 1

Grade = Callable[[Task, Attempt, AttemptFolder], Awaitable[Row]]


class WorkerLost(Exception):
    """It went away, and whatever it was doing is not known."""


class Worker(Protocol):
    async def prepare(self, task: Task | None = None) -> None: ...
    async def attempt(self, task: Task, sample: int, folder: AttemptFolder, allowance: Allowance) -> Attempt: ...
    async def close(self) -> None: ...


class WorkerPool(Protocol):
    async def hire(self, most: int) -> Sequence[Worker] | None:
        """Workers that are not yet at work. None once there will be no more."""


class SuiteProgress(Protocol):
    def began(self) -> None: ...
    def finished(self, row: Row) -> None: ...
    def warn(self, problem: ClawprofError) -> None: ...


class FixedWorkerPool:
    def __init__(self, workers: Iterable[Worker]) -> None:
        self._free = list(workers)

    async def hire(self, most: int) -> Sequence[Worker] | None:
        hired, self._free = self._free[:most], self._free[most:]
        return hired if hired or self._free else None


async def together(jobs: Iterable[Coroutine[Any, Any, object]]) -> None:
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
    explain: Callable[[ClawprofError], str]
    budget: SuiteBudget
    most_at_once: int

    async def run(self, wanted: Sequence[tuple[Task, int]], crew: WorkerPool, *, again: bool = False) -> None:
        """A stored attempt is only graded. With `again`, one that had no fair try is made anew."""
        self._waiting: deque[tuple[Task, int]] = deque()
        # With each attempt, whether the budget waits for its grading.
        self._finished: asyncio.Queue[tuple[Task, Attempt, bool] | None] = asyncio.Queue()
        self._too_small: dict[tuple[str, int], Allowance] = {}
        self._changed = asyncio.Event()
        self._losses: Counter[tuple[str, int]] = Counter()
        self._failures = self._under_way = 0
        self._halted = False
        self._stop: Unavailable | None = None
        for task, sample in wanted:
            place = self.folder.attempt(task.id, sample)
            if (stored := place.attempt()) and (stored.gradable or not again) and not stored.cut_short:
                self._finished.put_nowait((task, stored, False))
            elif task.obstacle:
                skipped = Attempt(task_id=task.id, sample=sample, status="skipped")
                attempt_totals.disqualify(skipped, "skipped", task.obstacle.key, self.explain(task.obstacle))
                self._finished.put_nowait((task, skipped, False))
            else:
                if not (stored and stored.cut_short):  # That one stays to be looked at, until it is made again.
                    folders.remove(place.path)
                self._waiting.append((task, sample))
        await together([self._work_all(crew), *(self._grade_all() for _ in range(self.graders))])
        if self._stop and self._waiting and not (self.budget.reached or self.budget.cost_unknown):
            raise self._stop

    @property
    def _open(self) -> int:
        """Attempts that may yet need a worker."""
        return 0 if self._halted else len(self._waiting) + self._under_way

    def _signal(self) -> None:
        self._changed.set()
        self._changed = asyncio.Event()

    async def _work_all(self, crew: WorkerPool) -> None:
        lanes: set[asyncio.Task[None]] = set()
        try:
            while self._open or lanes:
                hired = await self._hire(crew, min(self._open, self.most_at_once) - len(lanes))
                lanes |= {asyncio.create_task(self._work(worker)) for worker in hired or ()}
                if lanes:
                    ended, lanes = await asyncio.wait(lanes, timeout=_HIRING_S, return_when=asyncio.FIRST_COMPLETED)
                    await asyncio.gather(*ended)
                elif hired is None:
                    break
                else:
                    await asyncio.sleep(_HIRING_S)
        finally:
            await _cancel(lanes)
        for _ in range(self.graders):
            self._finished.put_nowait(None)

    async def _hire(self, crew: WorkerPool, most: int) -> Sequence[Worker] | None:
        try:
            return await crew.hire(max(most, 0))
        except Unavailable as problem:
            self._stop = problem
            return None

    async def _work(self, worker: Worker) -> None:
        """It stays while others work, since a worker that is lost leaves its attempt to be made again."""
        try:
            while self._open:
                if self._waiting:
                    await worker.prepare()  # Before it takes a task, which a worker that is ready can have meanwhile.
                if grant := self._admitted():
                    await self._attempt(worker, *self._waiting.popleft(), grant)
                elif self._open:
                    await self._changed.wait()
        except Unavailable as problem:  # This worker's gateway would not start. The others may go on.
            self._stop = problem
        except WorkerLost:
            pass
        finally:
            await worker.close()

    def _admitted(self) -> Grant | None:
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
            self.progress.began()
            folders.remove(place.path)
            attempt = await worker.attempt(task, sample, place, grant.allowance)
        except (Unavailable, WorkerLost) as failure:
            self.budget.settle(grant, None, lost=isinstance(failure, WorkerLost))
            self._losses[task.id, sample] += isinstance(failure, WorkerLost)
            self._give_back(task, sample)
            raise
        else:
            self.budget.settle(grant, attempt)
            if attempt.cut_short:  # Its row keeps what it spent. It is made again if a larger share comes free.
                self.folder.append(Row(**dict(attempt)))
                self.budget.graded()
                self._too_small[attempt.slot] = grant.allowance
                self._waiting.appendleft((task, sample))
            else:
                self._finished.put_nowait((task, attempt, True))
                self._note(attempt)
        finally:
            self._under_way -= 1
            self._signal()

    def _give_back(self, task: Task, sample: int) -> None:
        """One that has cost several workers may be what ends them."""
        if self._losses[task.id, sample] < _PATIENCE:
            self._waiting.appendleft((task, sample))
        else:
            lost = Attempt(task_id=task.id, sample=sample, status="error")
            attempt_totals.disqualify(lost, "error", "worker_lost")
            self._finished.put_nowait((task, lost, False))

    def _note(self, attempt: Attempt) -> None:
        self._failures = self._failures + 1 if attempt.reason in _LASTING else 0
        if self._failures >= _PATIENCE:
            self._halted = True
            self._stop = Unavailable("model_failing", times=_PATIENCE, reason=attempt.detail or attempt.reason)
            if attempt.reason == "model_no_vision":
                self._stop = Unavailable("model_blind", reason=attempt.detail)

    async def _grade_all(self) -> None:
        while finished := await self._finished.get():
            task, attempt, granted = finished
            place = self.folder.attempt(task.id, attempt.sample)
            row = await self.grade(task, attempt, place) if attempt.gradable else Row(**dict(attempt))
            self.folder.append(row)
            if granted:
                self.budget.graded()
            self._signal()
            self.progress.finished(row)
