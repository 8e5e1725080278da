"""What the plans share whose workers all send text to one model."""

from abc import abstractmethod
from collections.abc import AsyncIterator
from contextlib import aclosing, asynccontextmanager
from dataclasses import dataclass

from ...openclaw.config.model_endpoint import ModelEndpoint
from ..engine import Explain, FixedWorkerPool, Worker, WorkerPool
from ..model_calls import SuiteModel
from ..run_plan import RunPlan
from ..task import Task

_TIMEOUT_S = 300


@dataclass
class ModelWorker:
    client: SuiteModel

    async def prepare(self, task: Task | None = None) -> None:
        await self.client.prepare()

    async def close(self) -> None:
        """The plan closes the client."""


@dataclass(frozen=True)
class ModelPlan(RunPlan):
    default_parallel = 4

    target: ModelEndpoint

    @abstractmethod
    async def create_worker(self, client: SuiteModel) -> Worker:
        """Return the worker that makes every attempt, several at once."""

    @asynccontextmanager
    async def open_workers(self, explain: Explain) -> AsyncIterator[WorkerPool]:
        timeout_s = _TIMEOUT_S * self.options.timeout_multiplier
        async with aclosing(SuiteModel(self.target, self.options.thinking, self.reply_tokens, timeout_s)) as client:
            yield FixedWorkerPool([await self.create_worker(client)] * self.most_at_once)
