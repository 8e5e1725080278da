"""Run a benchmark's turns on one gateway, a step at a time."""

import asyncio
import logging
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from datetime import datetime, timezone
from pathlib import Path
from typing import Protocol

from .. import VERSION
from ..core.errors import BadInput, ClawprofError, ModelAccountFailed, ModelFailed, Unavailable
from ..core.turn import Turn
from ..openclaw import runtime_processes
from ..openclaw.benchmark_marks import make_label
from ..openclaw.config import tool_policy
from ..openclaw.rpc import client, logged_retries, prep_stages, transcripts
from ..openclaw.rpc.endpoint import Endpoint
from ..openclaw.rpc.identity import DRIVER, READER
from ..openclaw.rpc.recorder import Recorder
from ..openclaw.rpc.turn_request import TurnRequest
from . import checks, prompts
from .budgeted_turns import LOOP_REASON, BudgetedTurns
from .driver import Driver
from .measurement import host, initial_context
from .measurement.build_result import build_result
from .plan import BenchmarkPlan
from .preflight import PROBE_TURNS, ROUND_TESTS, Preflight, refresh_preflight, run_preflight
from .results import store
from .results.schema import (
    BARE,
    CHAT,
    CONTROL,
    FILE_CHAIN,
    FOLLOW_UP,
    GENERATION,
    PROBES,
    WARM_UP,
    BenchmarkRun,
    Result,
    Sample,
)
from .token_budget import LimitReached, TokenBudget

_log = logging.getLogger(__name__)

# The run ends when a round has had this many turns and the model has answered none of them.
_MAX_FAILED_TURNS = 3


class RoundProgress(Protocol):
    def on_test_start(self, test: str, round_number: int) -> None: ...

    def on_test_end(self, sample: Sample) -> None: ...


@asynccontextmanager
async def open_rounds(
    endpoint: Endpoint, driver: Driver, plan: BenchmarkPlan, progress: RoundProgress, budget: TokenBudget | None = None
) -> AsyncIterator["Rounds"]:
    """Connect to the gateway and run the pre-flight checks, without calling the model.

    Pass `budget` to share one between runs. Otherwise the run gets its own.
    """
    async with client.connect(endpoint, DRIVER if driver.name == "terminal" else READER) as connection:
        preflight = await run_preflight(connection, plan)
        if preflight.is_prompt_outdated and not endpoint.is_private:
            last = store.load_last_scored(preflight.model_label)
            if measured := initial_context.get_newer_breakdown(preflight, last):
                preflight = preflight.with_prompt_tokens(measured.total_tokens)
        recorder = Recorder(connection, preflight.token_counter, preflight.runtime)
        driver.attach(recorder, preflight)
        await recorder.subscribe()
        model_port = preflight.facts.describe_model(preflight.model).loopback_port
        sampler = host.HostSampler(preflight.gateway_process, preflight.facts, model_port)
        sampling = asyncio.create_task(sampler.run())
        budget = budget or TokenBudget(preflight.compute_token_limit(plan, by_agent=driver.name == "agent"))
        try:
            yield Rounds(recorder, driver, plan, preflight, sampler, progress, budget)
        finally:
            sampling.cancel()
            runtime_processes.terminate_for_sessions(preflight.gateway_process, recorder.runtime_sessions)


class Rounds:
    def __init__(
        self,
        recorder: Recorder,
        driver: Driver,
        plan: BenchmarkPlan,
        preflight: Preflight,
        sampler: host.HostSampler,
        progress: RoundProgress,
        budget: TokenBudget,
    ) -> None:
        self._budgeted_turns = BudgetedTurns(recorder, driver, plan, budget)
        self._recorder, self._connection = recorder, recorder.connection
        self._driver, self._plan = driver, plan
        self.preflight, self._sampler, self._progress = preflight, sampler, progress
        self._run = BenchmarkRun(
            id=plan.run_id,
            started_at=datetime.now(timezone.utc),
            clawprof_version=VERSION,
            driver=driver.name,
            rounds_planned=plan.rounds,
            prompts=plan.prompts,
            prompts_hash=prompts.hash_prompts(plan.prompts),
            token_counter=preflight.token_counter.method,
        )
        self.samples: list[Sample] = []
        self._turns_by_run: dict[str, tuple[float, Turn]] = {}  # Each with the time at which it began.
        self._subagents: dict[str, str] = {}
        self._reports: initial_context.PromptReports | None = None

    async def warm_up(self) -> None:
        await self.run_and_record(WARM_UP, 0)

    async def prime_cache(self) -> None:
        """Put both kinds of subagent prompt into the provider's cache, so that round 1 is like the others."""
        for test in (CONTROL, GENERATION):
            self._progress.on_test_end(await self._run_test(test, 0))

    async def run_round(self, number: int) -> None:
        for test in ROUND_TESTS:
            await self.run_and_record(test, number)

    async def read_gateway_log(self) -> None:
        """Add to the turns what only the log shows of them."""
        lines = await transcripts.fetch_log_lines(self._connection)
        for run_id, stage in prep_stages.parse_slowest_stages(lines).items():
            if run_id in self._turns_by_run:
                self._turns_by_run[run_id][1].slowest_stage = stage
        for retried in logged_retries.parse_retried_calls(lines):
            retried.add_to_its_turn(self._turns_by_run)

    async def run_probes(self) -> None:
        """Run the probe turns, none of which can fail the run.

        Call this after the rounds, so that the probes do not disturb a local model's prompt cache during them.
        """
        numbers = range(1, PROBE_TURNS + 1)
        for series in ([*((CHAT, n) for n in numbers), (FOLLOW_UP, 1)], [(BARE, n) for n in numbers]):
            for test, number in series:
                if self.preflight.find_missing_tool(test):
                    break
                try:
                    await self.run_and_record(test, number)
                except (client.RpcError, BadInput, LimitReached):
                    break
                if self.samples[-1].status != "ok":
                    break

    async def run_and_record(self, test: str, number: int) -> None:
        self._progress.on_test_start(test, number)
        if missing := self.preflight.find_missing_tool(test):
            sample = Sample(round=number, test=test, status="skipped", reason=missing.reason, policy=missing.policy)
            _log.debug("Skipping test %s: %s", test, missing.reason)
        else:
            sample = await self._run_test(test, number)
        self.samples.append(sample)
        self._progress.on_test_end(sample)
        self._raise_if_model_keeps_failing(sample)

    async def _run_test(self, test: str, number: int) -> Sample:
        plan, facts = self._plan, self.preflight.facts
        is_windows = str(self.preflight.system.os).startswith("Windows")
        question = prompts.build_question(
            test,
            number,
            run_id=plan.run_id,
            language=plan.prompts,
            error_url=plan.error_url,
            folder="" if facts.is_confined_to_workspace or is_windows else "/tmp/",
            is_windows=is_windows,
        )
        request = TurnRequest(
            task=question.prompt,
            label=make_label(plan.run_id, number, test),
            timeout_s=plan.timeout_s,
            light=test == CONTROL,
            ordinary=test == WARM_UP or test in PROBES,
            follows=test == FOLLOW_UP,
            bare=test == BARE,
            agent=plan.agent,
            # A probe says something about the tests only if it is answered by the same model.
            model=(self.preflight.fallback_model if test in PROBES else None) or plan.model,
            thinking=plan.thinking,
        )
        _log.debug("Starting the turn %s", request.label)
        try:
            observation, looped = await self._budgeted_turns.run_turn(request, self.preflight)
        finally:
            if test == FILE_CHAIN:  # The model may not have got as far as its `rm`.
                with suppress(OSError):
                    Path(facts.workspace, question.file).unlink()
        self._turns_by_run[observation.run_id] = observation.spawned_at, observation.turn
        if observation.turn.answered_calls and test in (CONTROL, GENERATION) and not self._reports:
            self._subagents[test] = observation.key
            if test == GENERATION:
                model = observation.turn.answered_calls[-1].model
                self.preflight = await refresh_preflight(self._connection, self.preflight, observation.key, model)
                chat = self._driver.chat_key
                self._reports = await initial_context.fetch_prompt_reports(
                    self._connection, self.preflight, chat, self._subagents
                )
        if test not in (WARM_UP, CHAT):  # A chat may get a second message, which needs its warm process.
            runtime_processes.terminate_for_sessions(self.preflight.gateway_process, self._recorder.runtime_sessions)
        limits = checks.ToolLimits(
            approval=tool_policy.find_approval_key(facts.config, facts.agent),
            sandbox=tool_policy.find_sandbox_key(facts.config, facts.agent, subagent=True),
            has_search=facts.search_provider not in (None, "native"),
        )
        sample = checks.build_sample(observation, question, limits)
        if looped:
            sample.status, sample.reason, sample.policy = "failed", LOOP_REASON, None
        _log_turn(request.label, observation.turn, sample)
        return sample

    def _raise_if_model_keeps_failing(self, last: Sample) -> None:
        if last.turn is None or last.turn.outcome == "ok" or last.test in PROBES:
            return
        # A cold local model may time out on its first turn only. An error has already had OpenClaw's retries.
        warm_up_failed = last.test == WARM_UP and last.turn.outcome == "error"
        turns = [s.turn for s in self.samples if s.turn and s.round in ((0, 1) if last.round == 1 else (last.round,))]
        if warm_up_failed or (len(turns) >= _MAX_FAILED_TURNS and all(turn.outcome != "ok" for turn in turns)):
            raise _explain_model_failure(last, self._plan.timeout_s)

    def build_result(self, stopped: str | None) -> Result:
        reports, chat_calls = self._reports, self._driver.chat_calls
        breakdown = (
            initial_context.build_run_breakdown(self.preflight.prompt_counter, reports, chat_calls, self.samples)
            if reports
            else None
        )
        return build_result(
            self._run.model_copy(update={"stopped": stopped}),
            self._plan,
            self.preflight,
            self.samples,
            breakdown,
            self._driver.chat_prep_ms,
            self._sampler.summarise(),
        )

    def explain_missing_score(self) -> ClawprofError:
        """Return an error that explains why Test 1 gave no timings."""
        return _explain_model_failure(next(s for s in self.samples if s.test == GENERATION), self._plan.timeout_s)


def _log_turn(turn_label: str, turn: Turn, sample: Sample) -> None:
    for call in turn.calls:
        tokens = f"{call.prompt_tokens} prompt and {call.output_tokens} output tokens"
        outcome = f"failed ({call.error}, HTTP {call.http_status})" if call.failed else tokens
        _log.debug("A request to %s took %.0f ms: %s", call.model, call.end_ms - call.start_ms, outcome)
    outcome = f"{sample.status} ({sample.reason})" if sample.reason else sample.status
    _log.debug("The turn %s took %.0f ms, with %d tool calls: %s", turn_label, turn.end_ms, len(turn.tools), outcome)


def _explain_model_failure(sample: Sample, timeout_s: float) -> ClawprofError:
    turn = sample.turn
    if sample.reason == LOOP_REASON:
        return ModelFailed("model_loops")
    if turn is None or turn.outcome == "timeout":
        return ModelFailed("model_hangs", seconds=f"{timeout_s:g}")
    if turn.outcome == "ok":
        return Unavailable("events_missing")
    error_class = ModelAccountFailed if turn.error in ("auth", "billing", "rate_limit") else ModelFailed
    return error_class(
        f"model_{turn.error or 'other'}", status=f" (HTTP {turn.http_status})" if turn.http_status else ""
    )
