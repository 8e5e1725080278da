"""`doctor --deep`: find who owns each part of a turn's prompt and preparation, and who breaks the prompt cache."""

import math
import time
from collections.abc import Collection
from dataclasses import dataclass, field, replace
from functools import cached_property
from statistics import median

from ..core.errors import ClawprofError, Interrupted
from ..openclaw.clone import confinement, extensions
from ..openclaw.clone.source_setup import SourceSetup
from ..openclaw.gateway.provision import Announce
from ..speed.findings.finding import TextRef
from ..speed.results.prompt_breakdown import PromptBreakdown, PromptPart
from . import current_setup, recent_use
from .mock.cache import CacheBreak, PromptShape
from .mock.comparison import Comparison, Question, compare_on_mock
from .mock.gateway import TIMED_KINDS, MockTurn, TurnKind
from .mock.prompt_text import BUILTIN, Owner
from .mock.snapshot import Snapshot
from .options import ExperimentOptions, ExperimentProgress
from .prediction import Prediction, Predictor

MIN_LISTED_MS = 5
# Turning an extension off also changes a few words of OpenClaw's own.
_MIN_UNTRACED_TOKENS = 150
_MIN_REST_MS = 150
_HALVING_LIMIT_S = 480  # No halving is begun this long after the first.


@dataclass(frozen=True)
class PrepShare:
    """How long each kind of turn waits for one owner. `by_hook` is of the kind that waits longest."""

    owner: Owner
    ms_by_kind: dict[TurnKind, float]
    by_hook: dict[str, float] = field(default_factory=dict)
    is_traced: bool = True  # Otherwise it is the difference to a copy without the owner.
    # Beside a traced time, what else a copy without the owner saves: OpenClaw's work on a server's tools, for example.
    untraced_ms: dict[TurnKind, float] = field(default_factory=dict)

    @property
    def ms(self) -> float:
        return max(self.ms_by_kind.values())


@dataclass(frozen=True)
class Untraced:
    """What turning some extensions off changes, beyond what the tracer and the prompt's text account for."""

    ms_by_kind: dict[TurnKind, float] = field(default_factory=dict)
    tokens: int = 0
    breaks_cache: bool = False

    def __bool__(self) -> bool:
        return bool(self.ms_by_kind or self.tokens or self.breaks_cache)

    def subtract(self, found: "Untraced") -> "Untraced":
        times = {kind: ms - found.ms_by_kind.get(kind, 0) for kind, ms in self.ms_by_kind.items()}
        tokens = self.tokens - found.tokens
        return Untraced(
            {kind: ms for kind, ms in times.items() if ms > max(_MIN_REST_MS, self.ms_by_kind[kind] / 4)},
            tokens if tokens >= _MIN_UNTRACED_TOKENS else 0,
            self.breaks_cache and not found.breaks_cache,
        )


def _get_untraced_ms(turn: MockTurn) -> float:
    return turn.prep_ms - turn.sum_traced_ms()


def split_suspects(suspects: list[Owner], in_prompt: Collection[Owner]) -> tuple[list[Owner], list[Owner]]:
    """Split off the likeliest first. Hooks are not traced at all, and a changing prompt restarts Claude Code."""
    by_kind = ([owner for owner in suspects if owner[0] == kind] for kind in ("hook", "mcp"))
    for chosen in (*by_kind, [owner for owner in suspects if owner in in_prompt]):
        if 0 < len(chosen) < len(suspects):
            return chosen, [owner for owner in suspects if owner not in chosen]
    return suspects[: len(suspects) // 2], suspects[len(suspects) // 2 :]


def find_untraced(comparison: Comparison, expected: Untraced | None = None) -> Untraced:
    """`comparison` holds the whole set-up against one without some of its extensions.

    Once a delay is known to exist, it is `expected`, and a half has it if it shows more than half of it.
    """
    assert comparison.a is not None and comparison.b is not None
    times = {}
    for kind in TIMED_KINDS:
        if estimate := comparison.estimate(kind, _get_untraced_ms):
            has_half = expected and -estimate.value > max(expected.ms_by_kind.get(kind, math.inf) / 2, _MIN_REST_MS)
            if has_half or comparison.judge_time(kind, _get_untraced_ms) == "better":
                times[kind] = -estimate.value
    whole, without = (side.survey.breakdown for side in (comparison.a, comparison.b))
    tokens = sum(whole.sum_tokens(kind) - without.sum_tokens(kind) for kind in ("builtin", "other"))
    found, remains = comparison.a.cache_break, comparison.b.cache_break
    return Untraced(
        times,
        tokens if tokens >= _MIN_UNTRACED_TOKENS else 0,
        found is not None and found.owner[0] in ("builtin", "other") and remains is None,
    )


def share_traced_time(turns: dict[TurnKind, list[MockTurn]]) -> list[PrepShare]:
    calls = {(call.kind, call.owner, call.hook) for some in turns.values() for turn in some for call in turn.traced}
    shares = []
    for kind, name in sorted({call[:2] for call in calls}):
        ms_by_kind = {one: median(turn.sum_traced_ms(name) for turn in some) for one, some in turns.items()}
        slowest = turns[max(ms_by_kind, key=ms_by_kind.__getitem__)]
        hooks = {
            hook: median(t.sum_traced_ms(name, hook) for t in slowest) for _, owner, hook in calls if owner == name
        }
        shares.append(PrepShare((kind, name), ms_by_kind, {hook: ms for hook, ms in sorted(hooks.items()) if ms >= 1}))
    return shares


@dataclass
class DeepLook:
    options: ExperimentOptions
    source: SourceSetup
    notes: list[TextRef]
    outcome: Comparison = field(default_factory=Comparison)  # The whole set-up against one without its extensions.
    by_halving: dict[Owner, Untraced] = field(default_factory=dict)
    unowned: Untraced = Untraced()  # The extensions cause it, and halving did not find which.
    cache_saving: Prediction | None = None
    can_run: bool = True
    _halving_deadline: float = field(default=math.inf, init=False)

    @cached_property
    def extensions(self) -> list[Owner]:
        return [*extensions.list_extensions(self.source)]

    async def prepare(self, progress: ExperimentProgress) -> None:
        """There is nothing to check or to ask first."""

    async def _compare_without(
        self, owners: list[Owner], progress: ExperimentProgress, kinds: tuple[TurnKind, ...] = TIMED_KINDS
    ) -> Comparison:
        question = Question(time.monotonic() + self.options.max_seconds, _get_untraced_ms, kinds)
        return await compare_on_mock(self.source, extensions.turn_off(self.source, owners), progress, question)

    async def run(self, progress: ExperimentProgress, _store: object) -> None:
        usage, owners = await recent_use.read_recent_use(self.source), self.extensions
        self.outcome = await self._compare_without(owners, progress)
        if not (whole := self.outcome.a):
            return
        if whole.cache_break:
            predictor = Predictor(self.source, usage, whole.shapes, whole.survey.breakdown.counter)
            self.cache_saving = predictor.predict(self._mend_cache(whole), {})
        if owners and (untraced := find_untraced(self.outcome)):
            self.unowned, self._halving_deadline = untraced, time.monotonic() + _HALVING_LIMIT_S
            try:
                await self._halve(
                    [owner for owner in owners if owner not in whole.survey.unmeasured], untraced, progress
                )
            except ClawprofError as problem:
                stopped = "interrupted" if isinstance(problem, Interrupted) else "failed"
                self.outcome = replace(self.outcome, stopped=stopped, error=problem)

    def _mend_cache(self, whole: Snapshot) -> dict[TurnKind, PromptShape]:
        """Return the shapes as they would be without the break. Sessions then share as much as without extensions."""
        bare = (self.outcome.b or whole).shapes
        return {
            kind: replace(shape, break_tokens=None, shared_tokens=max(shape.shared_tokens, bare[kind].shared_tokens))
            for kind, shape in whole.shapes.items()
        }

    async def _measure_half(self, half: list[Owner], expected: Untraced, progress: ExperimentProgress) -> Untraced:
        progress.on_stage("halving", names=", ".join(name for _, name in half))
        comparison = await self._compare_without(half, progress, tuple(expected.ms_by_kind))
        if comparison.error:
            raise comparison.error
        return find_untraced(comparison, expected)

    async def _halve(self, suspects: list[Owner], untraced: Untraced, progress: ExperimentProgress) -> None:
        """Find who among the suspects causes `untraced`. The second half causes whatever the first does not."""
        if len(suspects) == 1 and untraced:
            self.by_halving[suspects[0]], self.unowned = untraced, self.unowned.subtract(untraced)
        if len(suspects) <= 1 or not untraced or time.monotonic() > self._halving_deadline:
            return
        parts = self.outcome.a.survey.breakdown.parts if self.outcome.a else []
        first, second = split_suspects(suspects, {(part.kind, part.name) for part in parts})
        in_first = await self._measure_half(first, untraced, progress)
        await self._halve(first, in_first, progress)
        rest = untraced.subtract(in_first)
        if len(second) == 1 and rest.ms_by_kind:  # A time is laid at one owner only where its own absence showed it.
            rest = await self._measure_half(second, rest, progress)
        await self._halve(second, rest, progress)

    @property
    def turns(self) -> dict[TurnKind, list[MockTurn]]:
        return {kind: [whole for whole, _ in pairs] for kind, pairs in self.outcome.pairs.items()}

    def list_later_waits(self) -> dict[tuple[str, str], float]:
        """Return the time for which a turn waits for each plugin's hook once the model has been called."""
        turns = self.turns.values()
        hooks = {
            (call.owner, call.hook) for some in turns for turn in some for call in turn.traced if call.kind == "plugin"
        }
        return {
            hook: max(median(turn.sum_traced_ms(*hook, is_later=True) for turn in some) for some in turns)
            for hook in sorted(hooks)
        }

    def _list_untraced(self) -> list[Owner]:
        """The tracer sees no hook of the `hooks` folder, and on some releases it may see nothing."""
        is_working = any(turn.traced for turns in self.turns.values() for turn in turns)
        return [owner for owner in self.extensions if owner[0] == "hook" or not is_working]

    def find_unmeasured(self, whole: Snapshot) -> dict[Owner, str]:
        """Return each extension whose time is unknown, with the reason.

        An untraced one is `undecided` while a delay has been neither ruled out nor laid at an owner.
        """
        found = {owner for owner, untraced in self.by_halving.items() if untraced.ms_by_kind}
        is_open = self.unowned.ms_by_kind or self.outcome.stopped
        undecided = {owner: "undecided" for owner in self._list_untraced() if is_open and owner not in found}
        return undecided | whole.survey.unmeasured

    def list_prep_shares(self, whole: Snapshot) -> list[PrepShare]:
        """List every extension that was measured, and the built-in plugins that take any time, the slowest first."""
        added, no_time = self.extensions, dict.fromkeys(TIMED_KINDS, 0.0)
        unseen, unmeasured = self._list_untraced(), self.find_unmeasured(whole)
        shares = {owner: PrepShare(owner, no_time, is_traced=owner not in unseen) for owner in added}
        shares |= {
            one.owner: one for one in share_traced_time(self.turns) if one.owner in added or one.ms >= MIN_LISTED_MS
        }
        for owner, untraced in self.by_halving.items():
            if untraced.ms_by_kind and shares[owner].ms >= _MIN_REST_MS:
                shares[owner] = replace(shares[owner], untraced_ms=untraced.ms_by_kind)
            elif untraced.ms_by_kind:
                times = {kind: ms + untraced.ms_by_kind.get(kind, 0) for kind, ms in shares[owner].ms_by_kind.items()}
                shares[owner] = replace(shares[owner], ms_by_kind=times, is_traced=False)
        return sorted((one for one in shares.values() if one.owner not in unmeasured), key=lambda s: -s.ms)

    def build_breakdown(self, whole: Snapshot) -> PromptBreakdown:
        tokens = {(part.kind, part.name): part.tokens for part in whole.survey.breakdown.parts}
        for owner, untraced in self.by_halving.items():
            moved = min(untraced.tokens, tokens[BUILTIN])
            tokens |= {owner: tokens.get(owner, 0) + moved, BUILTIN: tokens[BUILTIN] - moved} if moved else {}
        parts = [PromptPart(kind=kind, name=name, tokens=count) for (kind, name), count in tokens.items()]
        return whole.survey.breakdown.model_copy(update={"parts": parts})

    def find_cache_break(self, whole: Snapshot) -> CacheBreak | None:
        owner = next((owner for owner, untraced in self.by_halving.items() if untraced.breaks_cache), None)
        return replace(whole.cache_break, owner=owner) if whole.cache_break and owner else whole.cache_break


def set_up_deep_look(options: ExperimentOptions, announce: Announce) -> DeepLook:
    source = current_setup.load_and_install(options, announce, on_mock=True)
    confinement.require_confinement(source)
    return DeepLook(options, source, current_setup.list_caveats(source, on_mock=True))
