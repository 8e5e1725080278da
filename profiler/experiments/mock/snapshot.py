"""Sum up what a copy's turns on the mock have shown of its prompts."""

import re
from contextlib import suppress
from dataclasses import dataclass, field, replace
from pathlib import Path
from statistics import median_low

from ...core.json_access import Json, get_string
from ...llm.tokenizer import TokenCounter
from ...openclaw.clone import mock_route, user_programs
from ...openclaw.clone.mock_route import ModelRoute
from ...openclaw.events.messages import CODEX
from ...openclaw.rpc import facts, prompt_size
from ...speed.plan import BenchmarkPlan
from ...speed.preflight import Preflight, run_preflight
from ...speed.results.prompt_breakdown import PART_KINDS, PromptBreakdown, PromptPart
from . import cache
from .cache import CacheBreak, PromptShape
from .gateway import MockGateway, MockTurn, TurnKind
from .prompt_text import KnownTexts, Owner, PromptText

_REPORT_TOLERANCE = 1.25  # The report gives characters, and not tokens.
_REQUEST_PARAMS = (
    *("model", "temperature", "top_p", "thinking", "think", "reasoning", "reasoning_effort", "output_config"),
    *("max_tokens", "max_completion_tokens", "max_output_tokens", "tool_choice", "generationConfig", "options"),
)


@dataclass(frozen=True)
class Survey:
    """What one turn shows of a set-up."""

    route: ModelRoute
    preflight: Preflight
    breakdown: PromptBreakdown
    tool_chars: dict[str, int]  # The size of each tool whose schema is sent in full.
    tools: frozenset[str]  # All that the model can call, with those behind tool search.
    skills: list[Json]  # The skills that the model is told of. A `dispatched` one can be used without being read.
    # Why each plugin or MCP server that the copy could not run as the user's gateway does was not measured.
    unmeasured: dict[Owner, str]
    server_ms: dict[str, float] = field(default_factory=dict)  # How long the turn waited for each MCP server.


@dataclass(frozen=True)
class Snapshot:
    """What many turns show of a set-up."""

    survey: Survey
    shapes: dict[TurnKind, PromptShape]
    cache_break: CacheBreak | None
    side_calls: int
    memory_mb: float
    # Why a plugin's time may be another on the user's gateway: it starts a `program`, or its hook `threw` an error.
    doubts: dict[str, str]
    params: Json  # The settings that a request carries beside its prompt.
    changing_plugins: tuple[str, ...] = ()  # They add other text to each reply, wherever in the prompt.


def agrees_with_report(breakdown: PromptBreakdown) -> bool:
    """Hold the request's size against OpenClaw's own report, which may leave out what plugins and hooks add."""
    least = breakdown.total_tokens - breakdown.sum_tokens("plugin") - breakdown.sum_tokens("hook")
    return least / _REPORT_TOLERANCE <= breakdown.own_count <= breakdown.total_tokens * _REPORT_TOLERANCE


def _describe_known_texts(gateway: MockGateway, preflight: Preflight) -> KnownTexts:
    setup = gateway.copy.setup
    added, locations = set(user_programs.find_plugin_ids(setup)), setup.user_config.locations
    return KnownTexts(
        preflight.facts.workspace_texts,
        preflight.facts.mcp_servers,
        {tool: plugin for tool, plugin in gateway.tool_owners.items() if plugin in added},
        {str(gateway.copy.home): str(locations.home)},
    )


def _read_prompt(turn: MockTurn, known: KnownTexts) -> PromptText:
    return PromptText(turn.request, turn.marker, turn.traced, known)


def _count_parts(prompt: PromptText, count: TokenCounter) -> dict[Owner, int]:
    texts = prompt.split()
    return dict(zip(texts, count.count_each(list(texts.values())), strict=True))


def _find_unmeasured(gateway: MockGateway) -> dict[Owner, str]:
    setup, trace = gateway.copy.setup, gateway.trace
    hooked = {call.owner for turn in gateway.turns for call in turn.traced if call.hook.startswith("before_")}
    relevant = {*user_programs.find_plugin_ids(setup), *hooked} - {CODEX}
    found: dict[Owner, str] = {("plugin", name): "service" for name in sorted(trace.plugins["refused"] & relevant)}
    found |= {("plugin", name): "not_loaded" for name in sorted(gateway.copy.read_failed_plugins() & relevant)}
    return found | {("mcp", name): "not_started" for name in sorted(gateway.copy.read_failed_servers())}


async def take_survey(gateway: MockGateway) -> Survey:
    """Describe the set-up from its latest new chat. OpenClaw's own report of the prompt is the second witness."""
    connection, setup, turn = gateway.connection, gateway.copy.setup, gateway.select_turns("new_chat")[-1]
    preflight = await run_preflight(connection, BenchmarkPlan(agent=setup.agent))
    report = await prompt_size.fetch_prompt_size(connection, gateway.chat_key) or preflight.facts.prompt
    reported, route = preflight.prompt_counter.build_breakdown(report), mock_route.find_route(setup, setup.models[0])
    prompt = _read_prompt(turn, _describe_known_texts(gateway, preflight))
    parts = _count_parts(prompt, preflight.token_counter)
    parts |= {("mcp", name): parts.get(("mcp", name), 0) for name in preflight.facts.mcp_servers}
    if route.runtime == CODEX:  # At the mock's address, Codex leaves out the skills and some of the files.
        listed = (part for part in reported.parts if part.kind in ("file", "skill"))
        parts = {(part.kind, part.name): part.tokens for part in listed} | parts
    order = sorted(parts, key=lambda owner: (PART_KINDS.index(owner[0]), owner[1]))
    counted = {
        "total_tokens": sum(parts.values()),
        "parts": [PromptPart(kind=kind, name=name, tokens=parts[kind, name]) for kind, name in order],
    }
    skills = facts.list_visible_skills(await connection.call_or_empty("skills.status", {"agentId": setup.agent}))
    for skill in skills:
        with suppress(OSError):
            text = Path(get_string(skill, "filePath")).read_bytes()
            skill["dispatched"] = bool(re.search(rb"(?m)^command-dispatch:", text))
    return Survey(
        route,
        replace(preflight, prompt_tokens=sum(parts.values())),
        reported.model_copy(update=counted),
        report.tools,
        prompt.tools | await facts.fetch_usable_tools(connection, gateway.chat_key),
        skills,
        _find_unmeasured(gateway),
        {server: turn.sum_traced_ms(server) for server in preflight.facts.mcp_servers},
    )


async def take_snapshot(gateway: MockGateway) -> Snapshot:
    """Describe the set-up from all its turns. This may wait a minute, to see whether a clock breaks the cache."""
    memory_mb, survey = median_low(gateway.memory_mb), await take_survey(gateway)
    count, known = survey.preflight.token_counter, _describe_known_texts(gateway, survey.preflight)
    replies = await gateway.run_replies_a_minute_apart()
    earlier, later = (_read_prompt(turn, known) for turn in replies)
    before, after = ({(call.owner, text) for call in turn.traced for text in call.texts} for turn in replies)
    owners = later.split()
    changing = tuple(sorted({plugin for plugin, _ in after - before if ("plugin", plugin) in owners}))
    cache_break, served = cache.find_break(earlier, later, count), cache.count_shared_tokens(earlier, later, count)
    shapes: dict[TurnKind, PromptShape] = {}
    for kind in ("new_chat", "subagent", "light"):
        while len(gateway.select_turns(kind)) < 2:
            await gateway.run_turn(kind)
        first, last = (_read_prompt(turn, known) for turn in gateway.select_turns(kind)[-2:])
        tokens = survey.breakdown.total_tokens if kind == "new_chat" else count(last.text)
        shapes[kind] = PromptShape(tokens, cache.count_shared_tokens(first, last, count))
    earlier_tokens, later_tokens = count.count_each([earlier.text, later.text])
    in_chat = {"break_tokens": served} if cache_break else {"tail_tokens": max(earlier_tokens - served, 0)}
    shapes["reply"] = replace(shapes["new_chat"], growth_tokens=max(later_tokens - earlier_tokens, 0), **in_chat)
    side_calls = median_low(turn.side_calls for turn in gateway.select_turns("reply"))
    added = set(user_programs.find_plugin_ids(gateway.copy.setup)) - {name for _, name in survey.unmeasured}
    doubts = {name: why for why in ("program", "threw") for name in sorted(gateway.trace.plugins[why] & added)}
    params = {name: value for name, value in gateway.turns[0].request.body.items() if name in _REQUEST_PARAMS}
    return Snapshot(survey, shapes, cache_break, side_calls, memory_mb, doubts, params, changing)
