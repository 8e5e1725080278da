"""Alternate single turns between two copies on the mock, until the paired differences decide."""

import asyncio
import time
from collections.abc import Callable, Iterator
from contextlib import AsyncExitStack, contextmanager
from dataclasses import dataclass, field
from statistics import fmean, median

from ...core import statistics
from ...core.errors import ClawprofError, Interrupted, Unavailable
from ...core.statistics import DifferenceEstimate, Verdict
from ...openclaw.clone.source_setup import SourceSetup
from ..options import ExperimentProgress, Side
from . import gateway, snapshot
from .gateway import TIMED_KINDS, MockGateway, MockTurn, TurnKind
from .snapshot import Snapshot

# The interval is looked at after every second pair, and each look is a chance of error. docs/experiments.md has more.
CONFIDENCE, _TRIM, MIN_PAIRS = 0.99, 0.2, 6
# Two times are the same if the interval lies within the band, and differ if it lies beyond half of it.
_BAND_MS, _BAND_SHARE = 200, 0.1
# Prompts are counted exactly. A smaller change than this share of one is reported, and decides nothing.
PROMPT_BAND = 0.05

Measure = Callable[[MockTurn], float]


def get_total_ms(turn: MockTurn) -> float:
    return turn.total_ms


def get_prep_ms(turn: MockTurn) -> float:
    return turn.prep_ms


def get_tool_ms(turn: MockTurn) -> float:
    return turn.last_requested_at - turn.requested_at


def judge_difference(difference: DifferenceEstimate | None, band: float) -> Verdict:
    if difference is None:
        return "inconclusive"
    if difference.low > band / 2 or difference.high < -band / 2:
        return "worse" if difference.value > 0 else "better"
    return "same" if -band < difference.low and difference.high < band else "inconclusive"


@dataclass
class Comparison:
    pairs: dict[TurnKind, list[tuple[MockTurn, MockTurn]]] = field(
        default_factory=lambda: {kind: [] for kind in TIMED_KINDS}
    )
    a: Snapshot | None = None
    b: Snapshot | None = None
    # Why it ended undecided: `max_seconds`, `interrupted` or `failed`.
    stopped: str | None = None
    error: ClawprofError | None = None
    failed_side: Side | None = None

    @property
    def pair_count(self) -> int:
        return sum(map(len, self.pairs.values()))

    def compute_medians(self, kind: TurnKind, measure: Measure) -> tuple[float, float]:
        before, after = (median(map(measure, side)) for side in zip(*self.pairs[kind], strict=True))
        return before, after

    def compute_means(self, kind: TurnKind, measure: Measure) -> tuple[float, float]:
        """Return each side's mean over the pairs that the trimming keeps. They differ by just what `estimate` says."""
        pairs = sorted(((measure(a), measure(b)) for a, b in self.pairs[kind]), key=lambda pair: pair[1] - pair[0])
        cut = int(len(pairs) * _TRIM)
        before, after = map(fmean, zip(*pairs[cut : len(pairs) - cut], strict=True))
        return before, after

    def estimate(self, kind: TurnKind, measure: Measure = get_total_ms) -> DifferenceEstimate | None:
        differences = [measure(b) - measure(a) for a, b in self.pairs[kind]]
        return statistics.estimate_difference(differences, CONFIDENCE, _TRIM) if len(differences) >= MIN_PAIRS else None

    def compute_band_ms(self, kind: TurnKind) -> float:
        return max(_BAND_MS, _BAND_SHARE * min(self.compute_medians(kind, get_total_ms))) if self.pairs[kind] else 0

    def judge_time(self, kind: TurnKind, measure: Measure = get_total_ms) -> Verdict:
        return judge_difference(self.estimate(kind, measure), self.compute_band_ms(kind))

    def judge_measures(self) -> dict[str, Verdict]:
        """Judge the time of each kind of turn, and each figure of the prompt. For all of them, less is better."""
        verdicts: dict[str, Verdict] = {kind: self.judge_time(kind) for kind in TIMED_KINDS}
        if self.a and self.b:
            (chat_a, sub_a), (chat_b, sub_b) = ((s.shapes["reply"], s.shapes["subagent"]) for s in (self.a, self.b))
            changes = {
                "prompt": chat_b.tokens / chat_a.tokens - 1,
                "subagent_prompt": sub_b.tokens / sub_a.tokens - 1,
                "cache": (chat_b.uncached_tokens - chat_a.uncached_tokens) / chat_a.tokens,
                "side_calls": self.b.side_calls - self.a.side_calls,
            }
            for name, change in changes.items():
                verdicts[name] = "same" if abs(change) < PROMPT_BAND else "worse" if change > 0 else "better"
        return verdicts

    @property
    def is_mixed(self) -> bool:
        return {"better", "worse"} <= set(self.judge_measures().values())

    @property
    def verdict(self) -> Verdict:
        found = set(self.judge_measures().values())
        if self.is_mixed or not (self.a and self.b):
            return "inconclusive"
        return next(verdict for verdict in ("worse", "better", "inconclusive", "same") if verdict in found)


@dataclass(frozen=True)
class Question:
    """What a comparison has to decide, and by when on the monotonic clock."""

    deadline: float
    measure: Measure = get_total_ms
    kinds: tuple[TurnKind, ...] = TIMED_KINDS


class _Run:
    def __init__(self, progress: ExperimentProgress, question: Question) -> None:
        self._progress, self._question = progress, question
        self.comparison = Comparison()

    @contextmanager
    def _blame(self, side: Side) -> Iterator[None]:
        try:
            yield
        except Unavailable:
            self.comparison.failed_side = self.comparison.failed_side or side
            raise

    async def _start(self, stack: AsyncExitStack, sources: dict[Side, SourceSetup]) -> dict[Side, MockGateway]:
        launched = {side: await stack.enter_async_context(gateway.launch_copy(sources[side])) for side in sources}

        async def warm_up(side: Side) -> MockGateway:
            connected = await gateway.connect(stack, *launched[side])
            await connected.warm_up()
            return connected

        # Both are waited for, since B is to blame only if A does not fail too.
        outcomes = await asyncio.gather(*map(warm_up, sources), return_exceptions=True)
        gateways = {}
        for side, outcome in zip(sources, outcomes, strict=True):
            with self._blame(side):
                if isinstance(outcome, BaseException):
                    raise outcome
                gateways[side] = outcome
        return gateways

    def _list_undecided(self) -> list[TurnKind]:
        kinds, measure = self._question.kinds, self._question.measure
        return [kind for kind in kinds if self.comparison.judge_time(kind, measure) == "inconclusive"]

    async def _run_two_pairs(self, gateways: dict[Side, MockGateway], kind: TurnKind) -> None:
        turns = []
        for side in ("a", "b", "b", "a"):
            with self._blame(side):
                turns.append(await gateways[side].run_turn(kind))
        self.comparison.pairs[kind] += [(turns[0], turns[1]), (turns[3], turns[2])]

    async def run(self, a: SourceSetup, b: SourceSetup) -> None:
        comparison = self.comparison
        self._progress.on_stage("copies")
        async with AsyncExitStack() as stack:
            gateways = await self._start(stack, {"a": a, "b": b})
            self._progress.on_stage("pairs")
            while undecided := self._list_undecided():
                kind = min(undecided, key=lambda kind: len(comparison.pairs[kind]))
                if len(comparison.pairs[kind]) >= MIN_PAIRS and time.monotonic() > self._question.deadline:
                    comparison.stopped = "max_seconds"
                    break
                await self._run_two_pairs(gateways, kind)
                self._progress.on_pairs(comparison.pair_count)
            comparison.a, comparison.b = await asyncio.gather(*map(snapshot.take_snapshot, gateways.values()))


async def compare_on_mock(
    a: SourceSetup, b: SourceSetup, progress: ExperimentProgress, question: Question
) -> Comparison:
    """Run pairs of turns until the question is decided for each kind, or its time is up."""
    run = _Run(progress, question)
    try:
        await run.run(a, b)
    except asyncio.CancelledError:
        run.comparison.stopped, run.comparison.error = "interrupted", Interrupted("interrupted_early")
    except Unavailable as problem:
        run.comparison.stopped, run.comparison.error = "failed", problem
    return run.comparison
