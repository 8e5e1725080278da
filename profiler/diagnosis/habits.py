"""Findings that only past sessions can show."""

from collections.abc import Iterator

from ..openclaw.archive import Inventory
from ..openclaw.settings import Knobs
from ..results.finding import Diagnosis, Finding, Line, line, ranked
from ..scoring.statistics import middle
from . import slow_gateway, slow_model, spending
from .history import Profile

LONG_CHAT_TOKENS = 80_000
SLOW_COMPACTION_MS = 30_000
FAILING_SHARE = 0.25
SLOW_TOOL_MS = 10_000
# A rate needs at least this many cases.
ENOUGH = 5


def diagnose(profile: Profile, inventory: Inventory) -> Diagnosis:
    knobs = inventory.knobs
    return ranked([*_time(profile, knobs), *_heartbeat(profile, inventory), *_cache(profile, knobs), *_tools(profile)])


def _time(profile: Profile, knobs: Knobs) -> Iterator[Finding]:
    if (prep_ms := middle(profile.prep_ms) or 0) >= slow_gateway.SLOW_PREP_MS and len(profile.prep_ms) >= ENOUGH:
        evidence = [line("past_prep", prep_ms=prep_ms)]
        yield Finding("slow_prep", evidence, [line("run_benchmark")], seconds=sum(profile.prep_ms) / 1000)
    if (usual := profile.usual_chat_prompt or 0) >= LONG_CHAT_TOKENS:
        evidence = [line("long_chats", usual_tokens=usual, peak_tokens=profile.growth[0].peak_tokens)]
        tokens, settings = profile.total("chat").tokens, knobs.suggest("pruning")
        yield Finding("long_chats", evidence, [line("fresh_chats")], tokens=tokens, settings=settings)
    if (gap_ms := middle(profile.compaction_ms) or 0) >= SLOW_COMPACTION_MS:
        evidence = [line("slow_compaction", count=profile.compactions, gap_ms=gap_ms)]
        seconds, settings = sum(profile.compaction_ms) / 1000, knobs.suggest("pruning")
        yield Finding("slow_compaction", evidence, [line("fresh_chats")], seconds=seconds, settings=settings)


def _heartbeat(profile: Profile, inventory: Inventory) -> Iterator[Finding | Line]:
    spent, everything = profile.total("heartbeat"), profile.total().tokens
    days = sum("heartbeat" in by_origin for by_origin in profile.spent.values())
    if not spent.tokens:
        return
    values = {"spent_tokens": spent.tokens, "spent_share": spent.tokens / everything}
    if spent.tokens / days < spending.HEARTBEAT_TOKENS_A_DAY:
        yield line("past_heartbeat", **values)
        return
    evidence = [line("past_heartbeat", **values), *([line("heartbeat_cost", spent_usd=spent.usd)] if spent.usd else [])]
    if beat := inventory.heartbeat:
        advice, settings = spending.heartbeat_settings(inventory.knobs, isolated=beat.isolated, light=beat.light)
    else:
        advice, settings = line("other_heartbeat"), []
    yield Finding("heartbeat", evidence, [advice], tokens=spent.tokens, settings=settings)


def _cache(profile: Profile, knobs: Knobs) -> Iterator[Finding | Line]:
    use = profile.cache_within + profile.cache_across
    if use.share is None or use.calls < ENOUGH:
        return
    if not profile.cache_reported:
        yield line("cache_unreported")
    elif use.share >= slow_model.POOR_CACHE_SHARE:
        yield line("past_cache", hit_share=use.share)
    else:
        yield Finding(
            "cache_misses",
            [line("past_cache", hit_share=use.share, calls=use.calls)],
            [line("stable_prompt"), line("hosted_cache")],
            tokens=use.repeated_tokens - use.read_tokens,
            settings=knobs.suggest("long_cache"),
        )


def _tools(profile: Profile) -> Iterator[Finding]:
    for row in (row for row in profile.tool_rows() if row.calls >= ENOUGH):
        if row.failures >= max(FAILING_SHARE * row.calls, ENOUGH):
            evidence = [line("failing_tool", name=row.name, failures=row.failures, calls=row.calls)]
            seconds = row.total_ms * row.failures / row.calls / 1000
            yield Finding("failing_tool", evidence, [line("fix_tool")], seconds=seconds or None)
        # These two wait by design.
        elif (row.median_ms or 0) >= SLOW_TOOL_MS and row.name not in ("process", "sessions_yield"):
            evidence = [line("slow_tool", name=row.name, median_ms=row.median_ms, calls=row.calls)]
            yield Finding("slow_tool", evidence, [line("look_at_tool")], seconds=row.total_ms / 1000)
