"""Findings about tokens: the fixed prompt, the heartbeat and compaction."""

from collections.abc import Iterator

from ...core.turn import hides_tools
from ...openclaw.config.setting import Setting
from ...openclaw.config.suggested_settings import SettingSuggester
from ...openclaw.events.messages import OWN_RUNTIME
from ...openclaw.heartbeat_record import Heartbeat
from ..results.prompt_breakdown import PromptBreakdown
from ..results.schema import Result
from .finding import Finding, TextRef, text_ref

# A part of the prompt is large if it reaches both limits. A fresh workspace stays under them.
LARGE_TOKENS = 3000
LARGE_SHARE = 0.1
MANY_TOOLS_TOKENS = 20_000
HEARTBEAT_TOKENS_PER_DAY = 200_000
_DAY_S = 86_400


def diagnose_token_use(result: Result, suggester: SettingSuggester) -> Iterator[Finding | TextRef]:
    is_own_runtime = result.model.runtime in (None, OWN_RUNTIME)
    if result.context:
        yield from _diagnose_files(result.context)
        yield from _diagnose_skills(result.context, suggester)
        yield from _diagnose_tools(result.context, suggester, is_own_runtime)
    if not result.setup:
        return
    if beat := result.setup.heartbeat:
        yield from diagnose_heartbeat(beat, suggester)
    if not is_own_runtime:  # Another runtime compacts by its own rules.
        return
    if result.setup.compaction == "off":
        settings = suggester.suggest("compaction_on")
        yield Finding("compaction_off", [text_ref("compaction_off")], [text_ref("compact")], settings=settings)
    else:
        yield text_ref("compaction")


def _is_large(breakdown: PromptBreakdown, tokens: int) -> bool:
    return tokens >= LARGE_TOKENS and breakdown.compute_share(tokens) >= LARGE_SHARE


def _describe_size(breakdown: PromptBreakdown, tokens: int) -> dict[str, object]:
    return {"part_tokens": tokens, "part_share": breakdown.compute_share(tokens)}


def _diagnose_files(breakdown: PromptBreakdown) -> Iterator[Finding | TextRef]:
    truncated, has_finding = {cut.name: cut for cut in breakdown.truncated}, False
    for part in breakdown.get_parts("file")[:50]:
        cut, large = truncated.get(part.name), _is_large(breakdown, part.tokens)
        evidence = [text_ref("large_file", name=part.name, **_describe_size(breakdown, part.tokens))] if large else []
        evidence += [text_ref("cut", name=cut.name, kept=f"{cut.kept_chars:,}", whole=f"{cut.chars:,}")] if cut else []
        if evidence:
            has_finding = True
            yield Finding("large_file" if large else "truncated_file", evidence, [text_ref("trim")], tokens=part.tokens)
    if not has_finding and breakdown.get_parts("file"):
        yield text_ref("files", **_describe_size(breakdown, breakdown.sum_tokens("file")))


def _diagnose_skills(breakdown: PromptBreakdown, suggester: SettingSuggester) -> Iterator[Finding | TextRef]:
    tokens, count = breakdown.sum_tokens("skill"), len(breakdown.get_parts("skill"))
    if not _is_large(breakdown, tokens):
        if count:
            yield text_ref("skills", count=count, **_describe_size(breakdown, tokens))
        return
    evidence = [text_ref("many_skills", count=count, **_describe_size(breakdown, tokens))]
    settings = suggester.suggest("skill_off", "NAME")
    yield Finding("many_skills", evidence, [text_ref("fewer_skills")], tokens=tokens, settings=settings)


def _diagnose_tools(
    breakdown: PromptBreakdown, suggester: SettingSuggester, is_own_runtime: bool
) -> Iterator[Finding | TextRef]:
    hidden = hides_tools(part.name for part in breakdown.get_parts("tool"))
    search = [] if hidden else suggester.suggest("tool_search")
    advice = [] if hidden else [text_ref("tool_search")]
    servers, tokens = sorted(breakdown.get_parts("mcp"), key=lambda part: -part.tokens), breakdown.sum_tokens("mcp")
    if _is_large(breakdown, tokens):
        evidence = [text_ref("large_mcp", name=servers[0].name, **_describe_size(breakdown, servers[0].tokens))]
        if len(servers) > 1:
            evidence.append(text_ref("all_mcp", count=len(servers), **_describe_size(breakdown, tokens)))
        yield Finding("large_mcp", evidence, [*advice, text_ref("fewer_servers")], tokens=tokens, settings=search)
        return
    if servers and (tokens or hidden):
        yield text_ref("mcp", **_describe_size(breakdown, tokens))
    if search and is_own_runtime and (tokens := breakdown.sum_tokens("tool")) >= MANY_TOOLS_TOKENS:
        evidence = [text_ref("many_tools", count=len(breakdown.get_parts("tool")), **_describe_size(breakdown, tokens))]
        yield Finding("many_tools", evidence, advice, tokens=tokens, settings=search)


def _advise_heartbeat(suggester: SettingSuggester, *, isolated: bool, light: bool) -> tuple[TextRef, list[Setting]]:
    if isolated and light:
        return text_ref("rarer_heartbeat"), suggester.suggest("heartbeat_off")
    missing = [name for name, has in (("heartbeat_isolated", isolated), ("heartbeat_light", light)) if not has]
    return text_ref("lighter_heartbeat"), [setting for name in missing for setting in suggester.suggest(name)]


def diagnose_heartbeat(beat: Heartbeat, suggester: SettingSuggester) -> Iterator[Finding | TextRef]:
    """Judge the heartbeat's cost by how often it has really run. One turn shows no rate, so it gets no verdict."""
    tokens_per_turn, every_s = beat.tokens / max(beat.turns, 1), beat.observed_every_s or beat.every_s
    tokens_per_day = tokens_per_turn * _DAY_S / every_s
    if not beat.running:
        if beat.turns:
            yield text_ref("heartbeat_stopped", spent_tokens=beat.tokens)
        return
    if tokens_per_day < HEARTBEAT_TOKENS_PER_DAY or beat.turns < 2:
        if beat.turns and tokens_per_day < HEARTBEAT_TOKENS_PER_DAY:
            yield text_ref("heartbeat", turns=beat.turns, spent_tokens=beat.tokens)
        return
    evidence = [text_ref("heartbeat", turns=beat.turns, spent_tokens=beat.tokens, each_tokens=tokens_per_turn)]
    evidence += [text_ref("heartbeat_cost", spent_usd=beat.usd)] if beat.usd else []
    evidence += [text_ref("heartbeat_pace", every_ms=every_s * 1000, day_tokens=tokens_per_day)]
    advice, settings = _advise_heartbeat(suggester, isolated=beat.isolated, light=beat.light)
    yield Finding("heartbeat", evidence, [advice], tokens=beat.tokens, settings=settings)
