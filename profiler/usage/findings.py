"""Findings that only past sessions can show."""

from collections.abc import Collection, Iterator
from dataclasses import replace
from datetime import date

from ..core.statistics import median_of_known
from ..openclaw.config.suggested_settings import SettingSuggester
from ..openclaw.past.inventory import Inventory
from ..speed.findings import provider_faults, slow_gateway, slow_model, token_use
from ..speed.findings.finding import Diagnosis, Finding, TextRef, build_diagnosis, text_ref
from .bill import Bill
from .profile import UsageProfile
from .savings import SHORT_CHAT_TOKENS, name_fix, sum_saving_usd

LONG_CHAT_TOKENS = 80_000
SLOW_COMPACTION_MS = 30_000
TOOL_FAILURE_SHARE = 0.25
SLOW_TOOL_MS = 10_000
# A rate needs at least this many cases.
MIN_CASES = 5
MIN_PAUSES = 3
TURN_FAILURE_SHARE = 0.1
RETRY_SHARE = 0.05
SMALL_HEARTBEAT_SHARE = 0.2


def diagnose(profile: UsageProfile, bill: Bill, inventory: Inventory, fixed: Collection[str] = ()) -> Diagnosis:
    """Diagnose a period. A finding whose fix is in `fixed` holds only for turns that are past, and is left out."""
    suggester = inventory.suggester
    found = [
        *_diagnose_failures(profile),
        *_diagnose_delays(profile, bill, suggester),
        *_diagnose_heartbeat(bill, inventory),
        *_diagnose_cache(profile, suggester),
        *_diagnose_tools(profile),
    ]
    return build_diagnosis(
        [
            _add_saving(item, profile, bill) if isinstance(item, Finding) else item
            for item in found
            if not (isinstance(item, Finding) and name_fix(item) in fixed)
        ]
    )


def _add_saving(finding: Finding, profile: UsageProfile, bill: Bill) -> Finding:
    if not (fix := name_fix(finding)):
        return replace(finding, monthly_usd=None if bill.total.usd is None else 0)
    saved_usd = sum_saving_usd(profile.turn_costs, [fix])
    if not saved_usd:  # A cache without a price of its own saves an unknown amount.
        return replace(finding, monthly_usd=None if fix == "cache_misses" else saved_usd)
    monthly_usd = saved_usd / bill.months
    values = {"monthly_usd": monthly_usd, "short_tokens": SHORT_CHAT_TOKENS}
    saving = TextRef(f"saving_{fix.partition(':')[0]}", dict(values))
    return replace(finding, monthly_usd=monthly_usd, advice=[*finding.advice, saving])


def _diagnose_failures(profile: UsageProfile) -> Iterator[Finding]:
    turns, lost_ms = sum(profile.turns.values()), profile.ms_by_part["retry"]
    if failed := sum(profile.failed_turns.values()):
        evidence, advice = provider_faults.describe_failures(profile.failed_turns)
        summary = text_ref("failed_turns", failed=failed, turns=turns)
        yield Finding("failed_turns", [summary, *evidence], [advice], is_urgent=failed >= TURN_FAILURE_SHARE * turns)
    evidence, advice = provider_faults.describe_failures(profile.retried_calls)
    if profile.fallbacks:
        (primary, fallback), count = profile.fallbacks.most_common(1)[0]
        summary = text_ref("past_fallback", primary=primary, fallback=fallback, count=count, turns=turns)
        yield Finding("failing_primary", [summary, *evidence], [advice], seconds=profile.fallback_ms / 1000 or None)
    elif profile.retried_turns and lost_ms >= RETRY_SHARE * sum(profile.ms_by_part.values()):
        summary = text_ref("past_retries", count=profile.retried_turns, turns=turns)
        yield Finding("retries", [summary, *evidence], [advice], seconds=lost_ms / 1000)


def _diagnose_delays(profile: UsageProfile, bill: Bill, suggester: SettingSuggester) -> Iterator[Finding]:
    prep_ms = median_of_known(profile.prep_ms) or 0
    if prep_ms >= slow_gateway.get_slow_prep_ms(profile.main_runtime) and len(profile.prep_ms) >= MIN_CASES:
        evidence = [text_ref("past_prep", prep_ms=prep_ms)]
        yield Finding("slow_prep", evidence, [text_ref("run_benchmark")], seconds=sum(profile.prep_ms) / 1000)
    if (usual := profile.median_chat_prompt_tokens or 0) >= LONG_CHAT_TOKENS:
        evidence = [text_ref("long_chats", usual_tokens=usual, peak_tokens=profile.growth[0].peak_tokens)]
        tokens, settings = bill.sum_origin("chat").tokens, suggester.suggest("pruning")
        yield Finding("long_chats", evidence, [text_ref("fresh_chats")], tokens=tokens, settings=settings)
    if (gap_ms := median_of_known(profile.compaction_ms) or 0) >= SLOW_COMPACTION_MS:
        evidence = [text_ref("slow_compaction", count=profile.compactions, gap_ms=gap_ms)]
        seconds, settings = sum(profile.compaction_ms) / 1000, suggester.suggest("pruning")
        yield Finding("slow_compaction", evidence, [text_ref("fresh_chats")], seconds=seconds, settings=settings)


def _diagnose_heartbeat(bill: Bill, inventory: Inventory) -> Iterator[Finding | TextRef]:
    """Diagnose heartbeat spending. The agent's own heartbeat is judged as `doctor` and `run` judge it."""
    spent, beat = bill.sum_origin("heartbeat"), inventory.heartbeat
    if not spent.tokens:
        return
    past = text_ref("past_heartbeat", spent_tokens=spent.tokens, spent_share=spent.tokens / bill.total.tokens)
    current = [*token_use.diagnose_heartbeat(beat, inventory.suggester)] if beat else []
    tokens_today = bill.sum_origin("heartbeat", date.today()).tokens
    if finding := next((found for found in current if isinstance(found, Finding)), None):
        yield replace(finding, evidence=[past, *finding.evidence], tokens=spent.tokens)
    elif tokens_today - (beat.tokens if beat else 0) >= token_use.HEARTBEAT_TOKENS_PER_DAY:
        yield Finding("heartbeat", [past], [text_ref("other_heartbeat")], tokens=spent.tokens)
    elif spent.tokens < SMALL_HEARTBEAT_SHARE * bill.total.tokens:
        yield past
    elif not (beat and beat.running):
        yield text_ref("heartbeat_stopped", spent_tokens=spent.tokens)


def _diagnose_cache(profile: UsageProfile, suggester: SettingSuggester) -> Iterator[Finding | TextRef]:
    """Judge cache hits within turns and across turns separately.

    A prompt that changes with every turn still hits the cache in all the later calls of that turn.
    """
    uses = {"within": (profile.cache_within_turns, MIN_CASES), "across": (profile.cache_across_turns, MIN_PAUSES)}
    judged = {name: use for name, (use, min_calls) in uses.items() if use.calls >= min_calls}
    if not judged:
        return
    lines = {name: text_ref(f"past_cache_{name}", hit_share=use.share, calls=use.calls) for name, use in judged.items()}
    if not profile.is_cache_reported:
        yield text_ref("cache_unreported")
    elif any((use.share or 0) < slow_model.POOR_CACHE_SHARE for use in judged.values()):
        missed = sum(use.repeated_tokens - use.read_tokens for use in judged.values())
        advice, settings = [text_ref("stable_prompt"), text_ref("hosted_cache")], suggester.suggest("long_cache")
        yield Finding("cache_misses", [*lines.values()], advice, tokens=missed, settings=settings)
    elif "across" in judged:
        yield text_ref("past_cache", hit_share=judged["across"].share)


def _diagnose_tools(profile: UsageProfile) -> Iterator[Finding]:
    for row in (row for row in profile.summarise_tools() if row.calls >= MIN_CASES):
        if row.failures >= max(TOOL_FAILURE_SHARE * row.calls, MIN_CASES):
            evidence = [text_ref("failing_tool", name=row.name, failures=row.failures, calls=row.calls)]
            seconds = profile.tools[row.name].failed_ms / 1000
            yield Finding("failing_tool", evidence, [text_ref("fix_tool")], seconds=seconds or None, subject=row.name)
        # These two wait by design.
        elif (row.median_ms or 0) >= SLOW_TOOL_MS and row.name not in ("process", "sessions_yield"):
            evidence = [text_ref("slow_tool", name=row.name, median_ms=row.median_ms, calls=row.calls)]
            yield Finding("slow_tool", evidence, [text_ref("look_at_tool")], seconds=row.total_ms / 1000)
