"""Findings about tokens: the fixed prompt, the heartbeat and compaction."""

from collections.abc import Iterator

from ...core.turn import hides_tools
from ...openclaw.config.setting import Setting
from ...openclaw.config.suggested_settings import SettingSuggester
from ...openclaw.events.messages import OWN_RUNTIME
from ...openclaw.heartbeat_record import Heartbeat
from ..results.prompt_breakdown import PromptBreakdown
from ..results.schema import Result
from .finding import Finding, TextRef, line

# A part of the prompt is large from both of these. A fresh workspace stays under them.
LARGE_TOKENS = 3000
LARGE_SHARE = 0.1
HEARTBEAT_TOKENS_A_DAY = 200_000
_DAY_S = 86_400


def findings(result: Result, knobs: SettingSuggester) -> Iterator[Finding | TextRef]:
    if result.context:
        yield from _files(result.context)
        yield from _skills(result.context, knobs)
        yield from _tools(result.context, knobs)
    if not result.setup:
        return
    if beat := result.setup.heartbeat:
        yield from heartbeat(beat, knobs)
    if result.model.runtime not in (None, OWN_RUNTIME):  # It compacts by its own rules.
        return
    if result.setup.compaction == "off":
        settings = knobs.suggest("compaction_on")
        yield Finding("compaction_off", [line("compaction_off")], [line("compact")], settings=settings)
    else:
        yield line("compaction")


def _large(bill: PromptBreakdown, tokens: int) -> bool:
    return tokens >= LARGE_TOKENS and bill.share(tokens) >= LARGE_SHARE


def _size(bill: PromptBreakdown, tokens: int) -> dict[str, object]:
    return {"part_tokens": tokens, "part_share": bill.share(tokens)}


def _files(bill: PromptBreakdown) -> Iterator[Finding | TextRef]:
    cuts, blamed = {cut.name: cut for cut in bill.truncated}, False
    for part in bill.of("file")[:50]:
        cut, large = cuts.get(part.name), _large(bill, part.tokens)
        evidence = [line("large_file", name=part.name, **_size(bill, part.tokens))] if large else []
        evidence += [line("cut", name=cut.name, kept=f"{cut.kept_chars:,}", whole=f"{cut.chars:,}")] if cut else []
        if evidence:
            blamed = True
            yield Finding("large_file" if large else "truncated_file", evidence, [line("trim")], tokens=part.tokens)
    if not blamed and bill.of("file"):
        yield line("files", **_size(bill, bill.tokens("file")))


def _skills(bill: PromptBreakdown, knobs: SettingSuggester) -> Iterator[Finding | TextRef]:
    tokens, count = bill.tokens("skill"), len(bill.of("skill"))
    if not _large(bill, tokens):
        yield from [line("skills", count=count, **_size(bill, tokens))] if count else []
        return
    evidence = [line("many_skills", count=count, **_size(bill, tokens))]
    settings = knobs.suggest("skill_off", "NAME")
    yield Finding("many_skills", evidence, [line("fewer_skills")], tokens=tokens, settings=settings)


def _tools(bill: PromptBreakdown, knobs: SettingSuggester) -> Iterator[Finding | TextRef]:
    hidden = hides_tools(part.name for part in bill.of("tool"))
    search = [] if hidden else knobs.suggest("tool_search")
    advice = [] if hidden else [line("tool_search")]
    servers, tokens = sorted(bill.of("mcp"), key=lambda part: -part.tokens), bill.tokens("mcp")
    if _large(bill, tokens):
        evidence = [line("large_mcp", name=servers[0].name, **_size(bill, servers[0].tokens))]
        evidence += [line("all_mcp", count=len(servers), **_size(bill, tokens))] if len(servers) > 1 else []
        yield Finding("large_mcp", evidence, [*advice, line("fewer_servers")], tokens=tokens, settings=search)
    elif servers and (tokens or hidden):
        yield line("mcp", **_size(bill, tokens))


def _heartbeat_settings(knobs: SettingSuggester, *, isolated: bool, light: bool) -> tuple[TextRef, list[Setting]]:
    if isolated and light:
        return line("rarer_heartbeat"), knobs.suggest("heartbeat_off")
    missing = [knob for knob, has in (("heartbeat_isolated", isolated), ("heartbeat_light", light)) if not has]
    return line("lighter_heartbeat"), [setting for knob in missing for setting in knobs.suggest(knob)]


def heartbeat(beat: Heartbeat, knobs: SettingSuggester) -> Iterator[Finding | TextRef]:
    """By the pace at which it has really run. One turn gives no pace, and so no verdict."""
    each, every_s = beat.tokens / max(beat.turns, 1), beat.observed_every_s or beat.every_s
    a_day = each * _DAY_S / every_s
    if not beat.running:
        yield from [line("heartbeat_stopped", spent_tokens=beat.tokens)] if beat.turns else []
        return
    if a_day < HEARTBEAT_TOKENS_A_DAY or beat.turns < 2:
        cheap = beat.turns and a_day < HEARTBEAT_TOKENS_A_DAY
        yield from [line("heartbeat", turns=beat.turns, spent_tokens=beat.tokens)] if cheap else []
        return
    evidence = [line("heartbeat", turns=beat.turns, spent_tokens=beat.tokens, each_tokens=each)]
    evidence += [line("heartbeat_cost", spent_usd=beat.usd)] if beat.usd else []
    evidence += [line("heartbeat_pace", every_ms=every_s * 1000, day_tokens=a_day)]
    advice, settings = _heartbeat_settings(knobs, isolated=beat.isolated, light=beat.light)
    yield Finding("heartbeat", evidence, [advice], tokens=beat.tokens, settings=settings)
