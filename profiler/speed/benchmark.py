"""Run one benchmark, from the pre-flight checks to the stored result."""

import asyncio
import hashlib
import tempfile
from contextlib import AbstractContextManager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Protocol
from urllib.parse import urlsplit

from ..core import folders, paths
from ..core.errors import BadInput, ClawprofError, Interrupted, Unavailable
from ..openclaw.rpc.endpoint import Endpoint
from .driver import Driver
from .plan import BenchmarkPlan
from .preflight import Preflight
from .results import store
from .results.schema import Result
from .rounds import RoundProgress, Rounds, open_rounds


class BenchmarkProgress(RoundProgress, Protocol):
    def on_planned(self, preflight: Preflight, plan: BenchmarkPlan) -> None: ...

    def on_sessions_left(self) -> None: ...


@dataclass(frozen=True)
class BenchmarkOutcome:
    result: Result
    path: Path
    # The error that ended the run early or kept it from being stored properly. The file holds all finished work.
    error: ClawprofError | None


def _lock_gateway(endpoint: Endpoint) -> AbstractContextManager[None]:
    """Lock the gateway for this run, since two runs on one gateway would each measure the other."""
    gateway_id = str(urlsplit(endpoint.url).port) if endpoint.is_on_loopback else endpoint.address
    folder = endpoint.config.locations.home if endpoint.is_private else paths.get_state_dir() / "locks"
    lock = folder / f"{hashlib.sha256(gateway_id.encode()).hexdigest()[:12]}.lock"
    return folders.acquire_lock(lock, Unavailable("already_running", address=endpoint.address))


async def run_benchmark(
    endpoint: Endpoint, driver: Driver, plan: BenchmarkPlan, progress: BenchmarkProgress
) -> BenchmarkOutcome:
    """Run the benchmark and store its result.

    Cancel the task to stop it early. It raises only if there is no result to keep.
    """
    store.check_writable()
    with _lock_gateway(endpoint):
        async with open_rounds(endpoint, driver, plan, progress) as rounds:
            progress.on_planned(rounds.preflight, plan)
            try:
                return await _run(rounds, plan, from_terminal=driver.name == "terminal")
            finally:
                removed = False
                with suppress(asyncio.CancelledError):  # It is too late to stop, and the result must still be shown.
                    removed = await driver.close()
                if not removed:
                    progress.on_sessions_left()


async def _run(rounds: Rounds, plan: BenchmarkPlan, *, from_terminal: bool) -> BenchmarkOutcome:
    path: Path | None = None
    problem: ClawprofError | None = None
    try:
        if from_terminal:
            await rounds.warm_up()
        for number in range(1, plan.rounds + 1):
            await rounds.run_round(number)
            with suppress(BadInput):  # The final save reports the error.
                path = store.save(rounds.build_result("killed"), path)
        if from_terminal:
            await rounds.run_probes()
        await rounds.read_gateway_log()
    except ClawprofError as error:
        problem = error
    except asyncio.CancelledError:
        problem = Interrupted("interrupted")
    if problem and not rounds.samples:
        raise problem
    return _save_outcome(rounds, path, problem)


def _save_outcome(rounds: Rounds, path: Path | None, problem: ClawprofError | None) -> BenchmarkOutcome:
    result = rounds.build_result(problem.key if problem else None)
    if result.gen_tok_s is None and problem is None:
        problem = rounds.explain_missing_score()
    try:
        path = store.save(result, path)
        if result.gen_tok_s is not None and not result.model.simulated:
            store.save_as_latest(result)
    except BadInput as error:  # The tokens are spent, so the result must be saved somewhere.
        path = store.save(result, Path(tempfile.mkdtemp(prefix="clawprof-")) / "metrics.json")
        problem = error
    return BenchmarkOutcome(result, path, problem)
