"""One run, from pre-flight to the stored result."""

import asyncio
import hashlib
import tempfile
from contextlib import AbstractContextManager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Protocol
from urllib.parse import urlsplit

from ..core import folders, paths
from ..core.errors import BadInput, Interrupted, Problem, Unavailable
from ..openclaw.rpc.endpoint import Endpoint
from .driver import Driver
from .plan import Plan
from .preflight import Preflight
from .results import store
from .results.schema import Result
from .rounds import Rounds, Watcher, opened


class Progress(Watcher, Protocol):
    def planned(self, checked: Preflight, plan: Plan) -> None: ...

    def left_sessions(self) -> None: ...


@dataclass(frozen=True)
class Outcome:
    result: Result
    path: Path
    # What ended the run early or kept it from being stored properly. The file holds all that was finished.
    problem: Problem | None


def _alone_on(endpoint: Endpoint) -> AbstractContextManager[None]:
    """Two runs on one gateway would each measure the other."""
    place = str(urlsplit(endpoint.url).port) if endpoint.on_loopback else endpoint.address
    folder = endpoint.config.where.home if endpoint.private else paths.state() / "locks"
    lock = folder / f"{hashlib.sha256(place.encode()).hexdigest()[:12]}.lock"
    return folders.held(lock, Unavailable("already_running", address=endpoint.address))


async def measure(endpoint: Endpoint, driver: Driver, plan: Plan, progress: Progress) -> Outcome:
    """Cancelling this is how a run is stopped. It raises only where there is nothing to keep."""
    store.check_writable()
    with _alone_on(endpoint):
        async with opened(endpoint, driver, plan, progress) as rounds:
            progress.planned(rounds.checked, plan)
            try:
                return await _run(rounds, plan, from_terminal=driver.name == "terminal")
            finally:
                removed = False
                with suppress(asyncio.CancelledError):  # Too late to stop the run, whose result must still be shown.
                    removed = await driver.close()
                if not removed:
                    progress.left_sessions()


async def _run(rounds: Rounds, plan: Plan, *, from_terminal: bool) -> Outcome:
    path: Path | None = None
    problem: Problem | None = None
    try:
        if from_terminal:
            await rounds.warm_up()
        for number in range(1, plan.rounds + 1):
            await rounds.round(number)
            with suppress(BadInput):  # The last write reports it.
                path = store.save(rounds.result("killed"), path)
        if from_terminal:
            await rounds.probe()
        await rounds.read_stages()
    except Problem as error:
        problem = error
    except asyncio.CancelledError:
        problem = Interrupted("interrupted")
    if problem and not rounds.samples:
        raise problem
    return _stored(rounds, path, problem)


def _stored(rounds: Rounds, path: Path | None, problem: Problem | None) -> Outcome:
    result = rounds.result(problem.key if problem else None)
    if result.gen_tok_s is None and problem is None:
        problem = rounds.unscored()
    try:
        path = store.save(result, path)
        if result.gen_tok_s is not None and not result.model.simulated:
            store.set_latest(result)
    except BadInput as error:  # The tokens are spent, so the result must land somewhere.
        path = store.save(result, Path(tempfile.mkdtemp(prefix="clawprof-")) / "metrics.json")
        problem = error
    return Outcome(result, path, problem)
