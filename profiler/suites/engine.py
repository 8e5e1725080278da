"""Hands attempts to workers, grades each while the next one runs, and stores it."""

import asyncio
from collections import deque
from collections.abc import Awaitable, Callable, Coroutine, Iterable, Sequence
from dataclasses import dataclass
from typing import Any, Protocol

from ..base.problems import Problem, Unavailable
from ..results.run_folder import AttemptFolder, RunFolder
from ..results.suite import Attempt, Row
from . import folders, tally
from .task import Task

# Failures that the next attempt would meet too, and how many in a row end the run.
_LASTING = {"model_auth", "model_billing", "model_unknown", "model_connection", "model_quota", "model_no_vision"}
_PATIENCE = 3

Grade = Callable[[Task, Attempt, AttemptFolder], Awaitable[Row]]


class Worker(Protocol):
    async def prepare(self, task: Task | None = None) -> None: ...
    async def attempt(self, task: Task, sample: int, folder: AttemptFolder) -> Attempt: ...
    async def close(self) -> None: ...


class Progress(Protocol):
    def began(self) -> None: ...
    def finished(self, row: Row) -> None: ...


async def together(jobs: Iterable[Coroutine[Any, Any, object]]) -> None:
    """When one fails, or this is cancelled, the others are cancelled and have time to clean up."""
    running = [asyncio.create_task(job) for job in jobs]
    try:
        for finished in asyncio.as_completed(running):
            await finished
    finally:
        for job in running:
            job.cancel()
        await asyncio.gather(*running, return_exceptions=True)


@dataclass
class Engine:
    folder: RunFolder
    grade: Grade
    progress: Progress
    graders: int
    explain: Callable[[Problem], str]

    async def run(self, wanted: Sequence[tuple[Task, int]], workers: Sequence[Worker], *, again: bool = False) -> None:
        """A stored attempt is only graded. With `again`, one that had no fair try is made anew."""
        self._waiting: deque[tuple[Task, int]] = deque()
        self._finished: asyncio.Queue[tuple[Task, Attempt] | None] = asyncio.Queue()
        self._failures = 0
        self._stop: Unavailable | None = None
        for task, sample in wanted:
            place = self.folder.attempt(task.id, sample)
            if (stored := place.attempt()) and (stored.gradable or not again):
                self._finished.put_nowait((task, stored))
            elif task.obstacle:
                skipped = Attempt(task_id=task.id, sample=sample, status="skipped")
                tally.disqualify(skipped, "skipped", task.obstacle.key, self.explain(task.obstacle))
                self._finished.put_nowait((task, skipped))
            else:
                folders.remove(place.path)
                self._waiting.append((task, sample))
        await together([self._work_all(workers), *(self._grade_all() for _ in range(self.graders))])
        if self._stop and self._waiting:
            raise self._stop

    async def _work_all(self, workers: Sequence[Worker]) -> None:
        await together(self._work(worker) for worker in workers[: len(self._waiting)])
        for _ in range(self.graders):
            self._finished.put_nowait(None)

    async def _work(self, worker: Worker) -> None:
        try:
            while self._waiting and self._failures < _PATIENCE:
                await worker.prepare()  # Before it takes a task, which a worker that is ready can have meanwhile.
                if self._waiting:
                    await self._attempt(worker, *self._waiting.popleft())
        except Unavailable as problem:  # This worker's gateway would not start. The others may go on.
            self._stop = problem
        finally:
            await worker.close()

    async def _attempt(self, worker: Worker, task: Task, sample: int) -> None:
        try:
            await worker.prepare(task)
        except Unavailable:
            self._waiting.appendleft((task, sample))
            raise
        self.progress.began()
        attempt = await worker.attempt(task, sample, self.folder.attempt(task.id, sample))
        self._finished.put_nowait((task, attempt))
        self._failures = self._failures + 1 if attempt.reason in _LASTING else 0
        if self._failures >= _PATIENCE:
            self._stop = Unavailable("model_failing", times=_PATIENCE, reason=attempt.detail or attempt.reason)
            if attempt.reason == "model_no_vision":
                self._stop = Unavailable("model_blind", reason=attempt.detail)

    async def _grade_all(self) -> None:
        while finished := await self._finished.get():
            task, attempt = finished
            place = self.folder.attempt(task.id, attempt.sample)
            row = await self.grade(task, attempt, place) if attempt.gradable else Row(**dict(attempt))
            self.folder.append(row)
            self.progress.finished(row)
