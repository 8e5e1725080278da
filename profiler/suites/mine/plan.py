"""Plan a run of `mine`, and make its attempts."""

import time
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from urllib.parse import urlsplit

from ...core import folders
from ...core.json_access import Json, get_dicts, get_string
from ...llm import errors
from ...llm.replies import ModelReply
from ...llm.requests import Message, Tool
from ...llm.tokenizer import estimate_tokens
from ...openclaw.config import model_endpoint
from ...openclaw.config.config_file import Config
from ...openclaw.config.model_resolution import ModelSpec
from ...openclaw.past.recording import Recording
from ...render import units
from ...render.text import join_first
from .. import attempt_totals
from ..agent.judge import DEFAULT_JUDGE, Judge
from ..direct.model_plan import ModelPlan, ModelWorker
from ..engine import Worker
from ..estimate import Estimate, estimate_requests, round_roughly
from ..metering import Allowance, Meter
from ..model_calls import MeteredRequests, SuiteModel, choose_reply_tokens
from ..run_folder import AttemptFolder
from ..run_format import Answer, Attempt, AttemptUsage, Row, SuiteSetup
from ..run_plan import RunRequest, Wording, build_record
from ..selection import TaskSet
from ..task import Task
from . import agreement, prompts, sampling
from .options import MineOptions
from .replay import REPLAY_FILE, Context, Replay, count_tokens, replay_turn
from .sample import Candidate, Material, SampleFolder, read_record, write_record
from .verdict import LEAST_TURNS

# Where a provider gave no counts, the system prompt and the tools are taken to be this large.
_USUAL_PROMPT_TOKENS = 15_000
_VERDICT_TOKENS = 500


async def grade(material: Material, judge: Judge, task: Task, attempt: Attempt, folder: AttemptFolder) -> Row:
    replay = read_record(Replay, folder.path / REPLAY_FILE)
    return await agreement.grade(attempt, material.recordings[task.id], replay, judge)


def estimate_judging(material: Material, tasks: Sequence[Task], judge: Judge) -> AttemptUsage:
    """Estimate the most that the judge reads. The candidate's side is taken to be as long as the original's."""
    tokens = sum(2 * estimate_tokens(agreement.describe_for_judge(material.recordings[t.id], Replay())) for t in tasks)
    extra = _VERDICT_TOKENS * len(tasks)
    return judge.add_price(AttemptUsage(input_tokens=round_roughly(tokens + extra), output_tokens=extra))


def limit_judging(material: Material, tasks: Sequence[Task], judge: Judge) -> int:
    """Return the tokens that the default limit allows the judge, whose every reply may be of its longest."""
    return 2 * estimate_judging(material, tasks, judge).tokens + len(tasks) * judge.max_tokens


def describe_judging(material: Material, tasks: Sequence[Task], judge: Judge, say: Wording) -> str:
    usage = estimate_judging(material, tasks, judge)
    price = units.dollars(usage.cost_usd) if usage.cost_usd else say("suite.unknown")
    values = {
        "model": judge.model,
        "host": urlsplit(judge.base_url).hostname,
        "count": len({task.id for task in tasks}),
    }
    return say("mine.sends_to_judge", **values, tokens=units.whole(usage.tokens), price=price)


@dataclass(frozen=True)
class MinePlan(ModelPlan):
    material: Material
    judge: Judge
    user: Config
    announce: Callable[[str], None]

    def _list_pending_tasks(self) -> list[Task]:
        return [task for task, _ in self.find_pending()]

    def _estimate_prompt_tokens(self, task: Task) -> int:
        turn = self.material.sample.get_turn(task.id)
        if recorded := turn.usage.tokens - (turn.usage.output_tokens or 0):
            return recorded
        return task.size * (_USUAL_PROMPT_TOKENS + estimate_tokens(self.material.recordings[task.id].model_dump_json()))

    def estimate(self, tasks: list[Task]) -> Estimate:
        tokens = sum(map(self._estimate_prompt_tokens, tasks))
        estimate = estimate_requests(sum(task.size for task in tasks), tokens, self.prices, "suite.cost.direct")
        judging = limit_judging(self.material, tasks, self.judge) if self.judge.usable else 0
        return replace(estimate, limit_tokens=estimate.limit_tokens + judging)

    def describe(self, say: Wording) -> str:
        count, host = len({task.id for task in self._list_pending_tasks()}), urlsplit(self.target.url).hostname
        return say("mine.sends", count=count, model=self.target.ref, host=host)

    def _list_configured_models(self) -> list[str]:
        """Return those of the candidate's provider."""
        provider = self.target.ref.partition("/")[0]
        return [get_string(one, "id") for one in get_dicts(self.user.data, "models", "providers", provider, "models")]

    @property
    def _is_configured(self) -> bool:
        if listed := self._list_configured_models():
            return self.target.name in listed
        has_provider = self.target.ref.partition("/")[0] in self.material.sample.allowed.providers
        return has_provider or not (self.options.api_base or self.options.models_file)

    def _warn_of_unlisted_model(self, say: Wording) -> list[str]:
        """A provider may serve more models than the config lists, so this may be a typing mistake or not."""
        if self._is_configured or self.options.models_file or self.options.api_base:
            return []
        return [say("mine.unlisted", model=self.target.ref, known=join_first(self._list_configured_models(), 8))]

    def list_warnings(self, say: Wording) -> list[str]:
        judging = describe_judging(self.material, self._list_pending_tasks(), self.judge, say)
        most_turns = max(Counter(turn.work for turn in self.material.sample.turns).values())
        return [
            *self._warn_of_unlisted_model(say),
            *([say("mine.cannot_move", least=LEAST_TURNS)] if most_turns < LEAST_TURNS else []),
            judging if self.judge.usable else say("mine.no_judge"),
            say("mine.masked", count=self.material.sample.masked),
        ]

    def save(self) -> None:
        self.folder.make_private()
        candidate = Candidate(prices=self.prices, is_configured=self._is_configured)
        SampleFolder(self.folder.path).save(self.material, candidate)
        super().save()

    def discard(self) -> None:
        super().discard()
        folders.delete_tree(SampleFolder(self.folder.path).path)

    async def _add_prompts(self) -> None:
        sample, known = self.material.sample, self.material.prompts.by_source
        wanted = {task.id for task in self._list_pending_tasks()}
        sources = [sample.get_work(turn).source for turn in sample.turns if turn.id in wanted]
        if missing := [source for source in sources if source.key not in known]:
            masker = self.material.masker or await sampling.rebuild_masker(self.user, sample)
            found = await prompts.capture_prompts(self.user, sample, missing, self.announce)
            known.update(zip(found, masker.mask(list(found.values())), strict=True))
            SampleFolder(self.folder.path).save_prompts(self.material.prompts)

    async def create_worker(self, client: SuiteModel) -> Worker:
        await self._add_prompts()
        return _ReplayWorker(client, self.material)


def _list_events(recording: Recording, replay: Replay) -> Iterator[Json]:
    """Write the turn as a transcript. The conversation before it is in the sample."""
    yield {"role": "user", "content": recording.request}
    for step in replay.steps:
        calls = [{"type": "toolCall", "name": call.name, "arguments": call.arguments} for call in step.calls]
        yield {"role": "assistant", "content": [{"type": "text", "text": step.text}, *calls]}
        for n in (*(call.recorded for call in step.calls if call.recorded is not None), *step.supplied):
            call = recording.calls[n]
            yield {"role": "toolResult", "toolName": call.name, "content": call.result, "isError": call.failed}
    if replay.answer is not None:
        yield {"role": "assistant", "content": replay.answer}


@dataclass
class _ReplayWorker(ModelWorker):
    material: Material

    async def attempt(self, task: Task, sample: int, folder: AttemptFolder, allowance: Allowance) -> Attempt:
        began, attempt = time.monotonic(), Attempt(task_id=task.id, sample=sample, status="ok", started_at=time.time())
        drawn, recording = self.material.sample, self.material.recordings[task.id]
        turn = drawn.get_turn(task.id)
        work, meter, replay = drawn.get_work(turn), Meter(allowance), Replay()
        context = Context.build(self.material.prompts.by_source[work.source.key], work.tools, turn.at)
        usages, retried = list[AttemptUsage](), list[errors.ModelError]()

        async def ask(messages: Sequence[Message], tools: Sequence[Tool]) -> ModelReply:
            budget = MeteredRequests(meter, count_tokens(messages, tools))
            reply, usage = await self.client.ask(messages, budget, retried.append, tools)
            usages.append(usage)
            attempt.answers.append(Answer(reply=reply.text_with_tool_uses, cut=reply.truncated))
            return reply

        try:
            if missing := context.list_missing_tools(recording):
                attempt_totals.disqualify(attempt, "error", "tool_not_rebuilt", ", ".join(missing))
            else:
                await replay_turn(recording, context, drawn.home, ask, replay)
        except errors.ModelError as failure:
            if errors.classify(failure.detail).kind == "context_overflow":
                replay.is_too_long = True
            else:
                attempt_totals.disqualify(attempt, "error", failure.reason, failure.detail)
        meter.conclude(attempt)
        attempt.gradable &= not meter.reached  # Half a turn says nothing of agreement.
        attempt.usage, attempt.tool_calls = attempt_totals.total(usages), len(replay.calls)
        attempt.retries, attempt.duration_s = len(retried), round(time.monotonic() - began, 3)
        write_record(replay, folder.path / REPLAY_FILE)
        folder.save(attempt, ({"type": "message", "message": event} for event in _list_events(recording, replay)))
        return attempt


def build_plan(suite: str, request: RunRequest[MineOptions], material: Material, known: TaskSet) -> MinePlan:
    options, user = request.options, request.user
    spec = ModelSpec(options.model, options.models_file, options.api_base)
    target = model_endpoint.resolve_endpoint(user, spec, needs_vision=False)
    judge, tasks = DEFAULT_JUDGE.apply_environment(user.env, request.budget), request.select_tasks(known)
    setup = SuiteSetup(model=target.ref, thinking=options.thinking, timeout_multiplier=options.timeout_multiplier)
    return MinePlan(
        options=options,
        folder=request.folder,
        budget=request.budget,
        run=request.continue_run(build_record(suite, options, setup, known.origin, tasks)),
        tasks=tasks,
        grade=partial(grade, material, judge),
        prices=target.prices,
        reply_tokens=choose_reply_tokens(target, options.thinking),
        consent_key="mine.consent",
        material=material,
        target=target,
        judge=judge,
        user=user,
        announce=request.announce,
    )
