"""Plan a run that sends one request for each attempt, and make its attempts."""

import time
from collections.abc import AsyncIterator, Callable
from contextlib import aclosing, asynccontextmanager
from dataclasses import dataclass

from ...llm import errors
from ...llm.requests import Message
from ...llm.tokenizer import estimate_tokens
from ...openclaw.config import model_endpoint
from ...openclaw.config.model_resolution import ModelSpec
from .. import attempt_totals
from ..engine import Explain, FixedWorkerPool, WorkerPool
from ..estimate import Estimate, estimate_requests
from ..metering import Allowance, Meter
from ..model_calls import TIMEOUT_S, MeteredRequests, SuiteModel, choose_reply_tokens
from ..run_folder import AttemptFolder
from ..run_format import Answer, Attempt, SuiteSetup
from ..run_plan import Options, RunPlan, RunRequest, build_record
from ..task import Task
from .direct_suite import DirectSuite


@dataclass(frozen=True)
class DirectPlan(RunPlan):
    default_parallel = 4

    target: model_endpoint.ModelEndpoint
    build_messages: Callable[[Task], list[Message]]

    def estimate_prompt_tokens(self, task: Task) -> int:
        return sum(estimate_tokens(message.text) for message in self.build_messages(task))

    def estimate(self, tasks: list[Task]) -> Estimate:
        tokens = sum(map(self.estimate_prompt_tokens, tasks))
        return estimate_requests(len(tasks), tokens, self.prices, "suite.cost.direct")

    @asynccontextmanager
    async def open_workers(self, explain: Explain) -> AsyncIterator[WorkerPool]:
        timeout_s = TIMEOUT_S * self.options.timeout_multiplier
        client = SuiteModel(self.target, self.options.thinking, self.reply_tokens, timeout_s)
        async with aclosing(client):
            yield FixedWorkerPool([_DirectWorker(self, client)] * self.most_at_once)


@dataclass
class _DirectWorker:
    plan: DirectPlan
    client: SuiteModel

    async def prepare(self, task: Task | None = None) -> None:
        await self.client.prepare()

    async def close(self) -> None:
        """The plan closes the client."""

    async def attempt(self, task: Task, sample: int, folder: AttemptFolder, allowance: Allowance) -> Attempt:
        began, attempt = time.monotonic(), Attempt(task_id=task.id, sample=sample, status="ok", started_at=time.time())
        messages, retried = self.plan.build_messages(task), list[errors.ModelError]()
        budget = MeteredRequests(Meter(allowance), self.plan.estimate_prompt_tokens(task))
        try:
            reply, attempt.usage = await self.client.ask(messages, budget, retried.append)
            attempt.answers = [Answer(reply=reply.text_with_tool_uses, cut=reply.truncated)]
        except errors.ModelError as failure:
            attempt_totals.disqualify(attempt, "error", failure.reason, failure.detail)
        budget.meter.conclude(attempt)
        attempt.retries, attempt.duration_s = len(retried), round(time.monotonic() - began, 3)
        said = [*messages, *(Message("assistant", answer.reply) for answer in attempt.answers)]
        folder.save(attempt, ({"type": "message", "message": {"role": m.role, "content": m.text}} for m in said))
        return attempt


def build_plan(suite: DirectSuite[Options], request: RunRequest[Options]) -> DirectPlan:
    options = request.options
    known = suite.load_tasks(options, request.announce)
    tasks, spec = request.select_tasks(known), ModelSpec(options.model, options.models_file, options.api_base)
    target = model_endpoint.resolve_endpoint(request.user, spec, needs_vision=False)
    setup = SuiteSetup(model=target.ref, thinking=options.thinking, timeout_multiplier=options.timeout_multiplier)
    return DirectPlan(
        options=options,
        folder=request.folder,
        budget=request.budget,
        run=request.continue_run(build_record(suite.name, options, setup, known.origin, tasks)),
        tasks=tasks,
        grade=suite.grade,
        prices=target.prices,
        reply_tokens=choose_reply_tokens(target, options.thinking),
        consent_key=suite.consent_key,
        target=target,
        build_messages=suite.build_messages,
    )
