"""Predict what a difference between two set-ups on the mock would do on the user's real model."""

import functools
from dataclasses import dataclass, replace
from datetime import datetime
from statistics import fmean

from ..core.turn import Turn
from ..llm.usage import Prices
from ..openclaw.clone.source_setup import SourceSetup
from ..openclaw.events.messages import OWN_RUNTIME, strip_model_path
from ..speed.measurement import figures
from ..speed.results import store
from ..speed.results.schema import WARM_UP, Result
from ..speed.scoring.formula import compute_score
from . import workload
from .mock.cache import PromptShape
from .mock.comparison import Comparison, Measure, get_prep_ms, get_tool_ms
from .mock.gateway import TurnKind
from .provider_model import CallChange, ProviderModel, Shapes
from .recent_use import RecentUse
from .workload import PastTurn

# Tokenizers differ by no more than this. A larger gap between a provider's count and ours has another cause.
_SCALE_RANGE = (0.7, 1.4)


@dataclass(frozen=True)
class Prediction:
    """Each figure is a change, and None where nothing real is known to predict it from."""

    seconds_per_turn: float | None
    has_reading_time: bool  # Otherwise the seconds leave out the time in which the model reads the prompt.
    usd_per_month: float | None
    usd_per_1000_replies: float | None
    scores: tuple[float, float] | None  # Of the last run, and of that run with the change.
    run_at: datetime | None
    history_turns: int


@dataclass(frozen=True)
class TimeChange:
    """What a change adds to OpenClaw's own time in a turn."""

    prep_ms: float = 0
    finish_ms: float = 0
    per_tool_ms: float = 0

    def sum_ms(self, turn: Turn) -> float:
        return self.prep_ms + self.finish_ms + self.per_tool_ms * len(turn.real_tools)


def _choose_change_ms(comparison: Comparison, kind: TurnKind, measure: Measure, traced_ms: float = 0) -> float:
    """Take the tracer's figure, which has no noise, where the pairs agree with it. Take noise for no change."""
    paired = comparison.estimate(kind, measure)
    if paired is None:
        return 0
    if paired.low <= traced_ms <= paired.high:
        return traced_ms
    return 0 if paired.low <= 0 <= paired.high else paired.value


def measure_time_changes(comparison: Comparison) -> dict[TurnKind, TimeChange]:
    per_tool_ms = _choose_change_ms(comparison, "subagent", get_tool_ms)
    changes = {}
    for kind in comparison.pairs:
        before, after = comparison.compute_medians(kind, lambda turn: turn.sum_traced_ms())
        prep_ms = _choose_change_ms(comparison, kind, get_prep_ms, after - before)
        changes[kind] = TimeChange(prep_ms, _choose_change_ms(comparison, kind, lambda t: t.finish_ms), per_tool_ms)
    return changes | {"light": changes["subagent"]}


def _scale_shapes(shapes: Shapes, factor: float) -> Shapes:
    def scale(shape: PromptShape) -> PromptShape:
        return replace(shape, **{name: round(value * factor) for name, value in vars(shape).items() if value})

    return {kind: scale(shape) for kind, shape in shapes.items()}


def _price_change(change: CallChange, prices: Prices) -> float:
    fresh = prices.get("cacheWrite") if change.call.cache_write_tokens else None
    return (
        change.uncached * (fresh or prices["input"]) + change.cached * prices.get("cacheRead", prices["input"])
    ) / 1e6


class Predictor:
    """Replays the user's last run and their history with the prompts and times of another set-up."""

    def __init__(self, source: SourceSetup, usage: RecentUse, shapes: Shapes, counter: str) -> None:
        """`shapes` describe the set-up as it is, in the tokens of the named counter."""
        self._usage, self._model = usage, source.models[0]
        self._look_up_prices = functools.cache(source.look_up_prices)
        self._run = store.load_last_scored(strip_model_path(source.models[1]))
        self._run_turns = workload.list_run_turns(self._run) if self._run else []
        self._scale = self._find_token_scale(counter)
        self._shapes = _scale_shapes(shapes, self._scale)
        has_price = "cacheRead" in (self._look_up_prices(self._model) or {})
        self._in_run, self._in_history = (
            ProviderModel(turns, self._shapes, has_cache_price=has_price) for turns in (self._run_turns, usage.turns)
        )

    def _find_token_scale(self, counter: str) -> float:
        """Return how many tokens the provider counts for one of ours."""
        context = self._run.context if self._run and self._run.model.runtime in (None, OWN_RUNTIME) else None
        if not context or context.fault or (context.total_source, context.counter) != ("measured", counter):
            return 1
        return min(max(context.total_tokens / context.own_count, _SCALE_RANGE[0]), _SCALE_RANGE[1])

    def predict(self, shapes: Shapes, times: dict[TurnKind, TimeChange]) -> Prediction:
        after = _scale_shapes(shapes, self._scale)
        # A run has each call's wait for its first token, which history lacks.
        ms_per_token = self._in_history.ms_per_token if self._in_run.ms_per_token is None else self._in_run.ms_per_token
        chats = [past for past in self._run_turns if past.kind in ("new_chat", "reply") and past.test != WARM_UP]
        provider, turns = (self._in_history, self._usage.turns) if self._usage.turns else (self._in_run, chats)
        changes_ms = [
            times.get(past.kind, TimeChange()).sum_ms(past.turn)
            + (ms_per_token or 0) * sum(change.uncached for change in provider.predict(past, after, for_time=True))
            for past in turns
        ]
        can_time = provider.can_time(after, ms_per_token)
        can_score = self._run_turns and self._in_run.can_time(after, self._in_run.ms_per_token)
        return Prediction(
            fmean(changes_ms) / 1000 if changes_ms and can_time else None,
            can_time and (ms_per_token is not None or self._is_same_prompt(after)),
            self._predict_month(after),
            self._predict_replies(after),
            self._predict_scores(self._run, after, times) if self._run and can_score else None,
            self._run.started_at if self._run else None,
            len(self._usage.turns),
        )

    def _is_same_prompt(self, after: Shapes) -> bool:
        old, new = self._shapes["reply"], after["reply"]
        return max(abs(new.tokens - old.tokens), abs(new.uncached_tokens - old.uncached_tokens)) < old.tokens / 100

    def _predict_month(self, after: Shapes) -> float | None:
        changes = (one for past in self._usage.turns for one in self._in_history.predict(past, after, for_time=False))
        priced = [
            _price_change(change, listed)
            for change in changes
            if (listed := self._look_up_prices(change.call.model or self._model))
        ]
        return sum(priced) / self._usage.months if priced else None

    def _predict_replies(self, after: Shapes) -> float | None:
        """Price a thousand replies of one call each, in short chats that the provider's cache still holds."""
        if not (prices := self._look_up_prices(self._model)):
            return None
        old, new = self._shapes["reply"], after["reply"]
        fresh = max(prices["input"], prices.get("cacheWrite", 0)) * (new.uncached_tokens - old.uncached_tokens)
        return (fresh + prices.get("cacheRead", prices["input"]) * (new.cacheable_tokens - old.cacheable_tokens)) / 1000

    def _predict_scores(
        self, run: Result, after: Shapes, times: dict[TurnKind, TimeChange]
    ) -> tuple[float, float] | None:
        shifted = {id(past.turn): self._shift_turn(past, after, times) for past in self._run_turns}
        samples = [sample.model_copy(update={"turn": shifted.get(id(sample.turn))}) for sample in run.samples]
        tokens = (run.initial_ctx_tokens or 0) + after["new_chat"].tokens - self._shapes["new_chat"].tokens
        if tokens < after["new_chat"].tokens / 2:  # The run was made on another set-up, with a much smaller prompt.
            return None
        predicted = figures.compute_figures(samples, tokens, figures.choose_tool_tests(run.samples))
        before, score = compute_score(run), compute_score(predicted)
        return (before.value, score.value) if before and score else None

    def _shift_turn(self, past: PastTurn, after: Shapes, times: dict[TurnKind, TimeChange]) -> Turn:
        """Move the two times of a turn that the score reads: its first token, and its end."""
        turn, change = past.turn, times.get(past.kind, TimeChange())
        speed = self._in_run.ms_per_token or 0
        reading_ms = [speed * one.uncached for one in self._in_run.predict(past, after, for_time=True)] or [0]
        calls = [
            call.model_copy(update={"first_token_ms": max(call.first_token_ms + change.prep_ms + reading_ms[0], 1)})
            if call.first_token_ms
            else call
            for call in turn.calls
        ]
        end_ms = max(turn.end_ms + change.sum_ms(turn) + sum(reading_ms), 1)
        return turn.model_copy(update={"calls": calls, "end_ms": end_ms})


def predict_change(source: SourceSetup, usage: RecentUse, comparison: Comparison) -> Prediction | None:
    if not (comparison.a and comparison.b):
        return None
    predictor = Predictor(source, usage, comparison.a.shapes, comparison.a.survey.breakdown.counter)
    return predictor.predict(comparison.b.shapes, measure_time_changes(comparison))
