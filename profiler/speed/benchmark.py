"""One run, from pre-flight to the stored result."""

import asyncio
import hashlib
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from datetime import datetime, timezone
from pathlib import Path
from typing import Protocol
from urllib.parse import urlsplit

from filelock import FileLock, Timeout

from .. import VERSION
from ..base import places, writing
from ..base.problems import BadInput, Interrupted, Problem, Unavailable
from ..openclaw import client, stages
from ..openclaw.assignment import Assignment, label
from ..openclaw.endpoint import Endpoint
from ..openclaw.identity import DRIVER, READER
from ..openclaw.recorder import Recorder
from ..results import store
from ..results.bill import Bill
from ..results.schema import BARE, CHAT, CONTROL, FOLLOW_UP, PROBES, WARM_UP, Result, Run, Sample
from ..results.turn import Turn
from . import checks, context, host, preflight, prompts
from .assembly import assemble
from .driver import Driver
from .plan import Plan
from .preflight import PROBE_TURNS, ROUND, Preflight

# So many turns in a row without an answer, and none with one in that round, end the run.
_HOPELESS_TURNS = 3


class Progress(Protocol):
    def planned(self, checked: Preflight, plan: Plan) -> None: ...

    def began(self, test: str, round_number: int) -> None: ...

    def finished(self, sample: Sample) -> None: ...

    def left_sessions(self) -> None: ...


@dataclass(frozen=True)
class Outcome:
    result: Result
    path: Path
    # What ended the run early or kept it from being stored properly. The file holds all that was finished.
    problem: Problem | None


@contextmanager
def _alone_on(endpoint: Endpoint) -> Iterator[None]:
    """Two runs on one gateway would each measure the other."""
    place = str(urlsplit(endpoint.url).port) if endpoint.on_loopback else endpoint.address
    folder = endpoint.config.where.home if endpoint.private else places.state() / "locks"
    writing.check_writable(folder)
    try:
        lock = FileLock(folder / f"{hashlib.sha256(place.encode()).hexdigest()[:12]}.lock").acquire(blocking=False)
    except Timeout:
        raise Unavailable("already_running", address=endpoint.address) from None
    with lock:
        yield


async def measure(endpoint: Endpoint, driver: Driver, plan: Plan, progress: Progress) -> Outcome:
    """Cancelling this is how a run is stopped. It raises only where there is nothing to keep."""
    store.check_writable()
    with _alone_on(endpoint):
        async with client.connect(endpoint, DRIVER if driver.name == "terminal" else READER) as connection:
            checked = await preflight.check(connection, plan)
            recorder = Recorder(connection, checked.counter)
            driver.attach(recorder, checked)
            await recorder.subscribe()
            progress.planned(checked, plan)
            return await _Benchmark(recorder, driver, plan, checked, progress).run()


class _Benchmark:
    def __init__(self, recorder: Recorder, driver: Driver, plan: Plan, checked: Preflight, progress: Progress) -> None:
        self._connection, self._driver, self._plan = recorder.connection, driver, plan
        self._checked, self._progress = checked, progress
        self._run = Run(
            id=plan.run_id,
            started_at=datetime.now(timezone.utc),
            clawprof_version=VERSION,
            driver=driver.name,
            rounds_planned=plan.rounds,
            prompts=plan.prompts,
            prompts_hash=prompts.fingerprint(plan.prompts),
            token_counter=checked.counter.method,
        )
        model_port = checked.facts.describe_model(checked.model).loopback_port
        self._sampler = host.Sampler(checked.gateway, checked.facts, model_port)
        self._samples: list[Sample] = []
        self._turns_by_run: dict[str, Turn] = {}
        self._bill: Bill | None = None
        self._path: Path | None = None

    async def run(self) -> Outcome:
        sampling = asyncio.create_task(self._sampler.run())
        problem: Problem | None = None
        try:
            await self._all_rounds()
        except Problem as error:
            problem = error
        except asyncio.CancelledError:
            problem = Interrupted("interrupted")
        finally:
            sampling.cancel()
        try:
            if problem and not self._samples:
                raise problem
            return self._finish(problem)
        finally:
            if not await self._driver.close():
                self._progress.left_sessions()

    async def _all_rounds(self) -> None:
        if self._driver.name == "terminal":
            await self._take(WARM_UP, 0)
        for number in range(1, self._plan.rounds + 1):
            for test in ROUND:
                await self._take(test, number)
            with suppress(BadInput):  # The last write reports it.
                self._path = store.save(self._result("killed"), self._path)
        if self._driver.name == "terminal":
            await self._probe()
        for run_id, stage in (await stages.slowest(self._connection)).items():
            if run_id in self._turns_by_run:
                self._turns_by_run[run_id].slowest_stage = stage

    async def _probe(self) -> None:
        """After the rounds, so that a local model's prompt cache serves them undisturbed. No probe can fail the run."""
        numbers = range(1, PROBE_TURNS + 1)
        for series in ([*((CHAT, n) for n in numbers), (FOLLOW_UP, 1)], [(BARE, n) for n in numbers]):
            for test, number in series:
                try:
                    await self._take(test, number)
                except (client.Refused, BadInput):
                    break
                if self._samples[-1].status != "ok":
                    break

    async def _take(self, test: str, number: int) -> None:
        self._progress.began(test, number)
        if reason := self._checked.lacking(test):
            sample = Sample(round=number, test=test, status="skipped", reason=reason)
        else:
            sample = await self._ask(test, number)
        self._samples.append(sample)
        self._progress.finished(sample)
        self._stop_if_hopeless(sample)

    async def _ask(self, test: str, number: int) -> Sample:
        plan, facts = self._plan, self._checked.facts
        question = prompts.question(
            test,
            number,
            run_id=plan.run_id,
            language=plan.prompts,
            error_url=plan.error_url,
            folder="" if facts.confined else "/tmp/",
        )
        assignment = Assignment(
            task=question.prompt,
            label=label(plan.run_id, number, test),
            timeout_s=plan.timeout_s,
            light=test == CONTROL,
            ordinary=test == WARM_UP or test in PROBES,
            follows=test == FOLLOW_UP,
            bare=test == BARE,
            agent=plan.agent,
            model=plan.model,
            thinking=plan.thinking,
        )
        try:
            seen = await self._driver.perform(assignment)
        finally:
            if test == "4":  # The model may not have got as far as its `rm`.
                with suppress(OSError):
                    Path(facts.workspace, question.file).unlink()
        self._turns_by_run[seen.run_id] = seen.turn
        if test == "1" and seen.turn.answered and not self._bill:
            self._bill = await context.of_run(
                self._connection,
                self._checked,
                measured=self._driver.context_tokens,
                chat=self._driver.chat,
                subagent=seen.key,
                subagent_tokens=seen.turn.answered[0].prompt_tokens,
            )
        return checks.judge(seen, question)

    def _stop_if_hopeless(self, last: Sample) -> None:
        if last.turn is None or last.turn.outcome == "ok" or last.test in PROBES:
            return
        # A cold local model may time out on its first turn only. An error has already had OpenClaw's retries.
        broken = last.test == WARM_UP and last.turn.outcome == "error"
        turns = [s.turn for s in self._samples if s.turn and s.round in ((0, 1) if last.round == 1 else (last.round,))]
        if broken or (len(turns) >= _HOPELESS_TURNS and all(turn.outcome != "ok" for turn in turns)):
            raise _model_problem(last, self._plan.timeout_s)

    def _result(self, stopped: str | None) -> Result:
        return assemble(
            self._run.model_copy(update={"stopped": stopped}),
            self._plan,
            self._checked,
            self._samples,
            self._bill,
            self._driver.chat_prep_ms,
            self._sampler.summary(),
        )

    def _finish(self, problem: Problem | None) -> Outcome:
        result = self._result(problem.key if problem else None)
        if result.gen_tok_s is None and problem is None:
            problem = _model_problem(next(s for s in self._samples if s.test == "1"), self._plan.timeout_s)
        try:
            self._path = store.save(result, self._path)
            if result.gen_tok_s is not None and not result.model.simulated:
                store.set_latest(result)
        except BadInput as error:  # The tokens are spent, so the result must land somewhere.
            self._path = store.save(result, Path(tempfile.mkdtemp(prefix="clawprof-")) / "metrics.json")
            problem = error
        return Outcome(result, self._path, problem)


def _model_problem(sample: Sample, timeout_s: float) -> Problem:
    turn = sample.turn
    if turn is None or turn.outcome == "timeout":
        return Unavailable("model_hangs", seconds=f"{timeout_s:g}")
    return Unavailable(
        f"model_{turn.error or 'other'}", status=f" (HTTP {turn.http_status})" if turn.http_status else ""
    )
