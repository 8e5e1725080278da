"""Turns and snapshots of a copy on the mock, made up with known figures."""

import random

from profiler.experiments.mock.cache import PromptShape
from profiler.experiments.mock.comparison import Comparison
from profiler.experiments.mock.gateway import TIMED_KINDS, MockTurn
from profiler.experiments.mock.snapshot import Snapshot, Survey
from profiler.openclaw.clone.mock_route import ModelRoute
from profiler.openclaw.clone.plugin_trace import TracedCall
from profiler.speed.results.prompt_breakdown import PromptBreakdown, PromptPart

PARTS = {("builtin", ""): 10_000, ("file", "AGENTS.md"): 5000}


def hook(owner, at=0, ms=0, texts=(), name="before_prompt_build", kind="plugin"):
    return TracedCall(kind, owner, name, at, None if ms is None else at + ms, tuple(texts), ())


def turn(kind="reply", prep_ms=400, traced=()):
    return MockTurn(kind, "s", "m", 0, prep_ms, prep_ms, prep_ms + 50, None, list(traced), 0)


def shapes(tokens=15_000, break_tokens=None):
    shared = tokens if break_tokens is None else break_tokens
    found = dict.fromkeys(("new_chat", "subagent", "light"), PromptShape(tokens, shared))
    return found | {"reply": PromptShape(tokens, shared, break_tokens)}


def survey(parts=PARTS, preflight=None, tool_chars=None, skills=(), tools=(), unmeasured=None):
    total = sum(parts.values())
    listed = [PromptPart(kind=kind, name=name, tokens=tokens) for (kind, name), tokens in parts.items()]
    breakdown = PromptBreakdown(
        total_tokens=total, total_source="estimated", own_count=total, counter="bytes/4", itemised=True, parts=listed
    )
    route, sizes = ModelRoute("p/m", "openclaw", "openai-completions"), tool_chars or {"tool_search": 1}
    return Survey(route, preflight, breakdown, sizes, frozenset(tools), list(skills), unmeasured or {})


def snapshot(parts=PARTS, cache_break=None, side_calls=0, **surveyed):
    sizes = shapes(sum(parts.values()), cache_break and cache_break.token)
    return Snapshot(survey(parts, **surveyed), sizes, cache_break, side_calls, 900, {}, {})


def comparison(change_ms=0, noise_ms=20, pairs=8, a=None, b=None, seed=1, traced=()):
    """B's preparation takes `change_ms` longer. `traced` are the calls in each turn of A."""
    draw = random.Random(seed)

    def draw_turn(kind, ms, calls=()):
        return turn(kind, ms + abs(draw.gauss(0, noise_ms)), calls)

    drawn = {
        kind: [(draw_turn(kind, 1000, traced), draw_turn(kind, 1000 + change_ms)) for _ in range(pairs)]
        for kind in TIMED_KINDS
    }
    return Comparison(drawn, a or snapshot(), b or snapshot())
