"""Plan a run that sends one request for each attempt, and make its attempts."""

import time
from collections.abc import Callable
from dataclasses import dataclass

from ...llm import errors
from ...llm.requests import Message
from ...llm.tokenizer import estimate_tokens
from ...openclaw.config import model_endpoint
from ...openclaw.config.model_resolution import ModelSpec
from .. import attempt_totals
from ..engine import Worker
from ..estimate import Estimate, estimate_requests
from ..metering import Allowance, Meter
from ..model_calls import MeteredRequests, SuiteModel, choose_reply_tokens
from ..run_folder import AttemptFolder
from ..run_format import Answer, Attempt, SuiteSetup
from ..run_plan import Options, RunRequest, build_record
from ..task import Task
from .direct_suite import DirectSuite
from .model_plan import ModelPlan, ModelWorker


@dataclass(frozen=True)
class DirectPlan(ModelPlan):
    build_messages: Callable[[Task], list[Message]]

    def estimate_prompt_tokens(self, task: Task) -> int:
        return sum(estimate_tokens(message.text) for message in self.build_messages(task))

    def estimate(self, tasks: list[Task]) -> Estimate:
        tokens = sum(map(self.estimate_prompt_tokens, tasks))
        return estimate_requests(len(tasks), tokens, self.prices, "suite.cost.direct")

    async def create_worker(self, client: SuiteModel) -> Worker:
        return _DirectWorker(client, self)


@dataclass
class _DirectWorker(ModelWorker):
    plan: DirectPlan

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
