"""Describe a gateway's set-up through read-only calls. No model is called."""

import asyncio
import re
import time
from dataclasses import dataclass, field
from urllib.parse import urlsplit

from ...core.addresses import is_loopback, is_private_host
from ...core.errors import BadInput
from ...core.json_access import Json, get_count, get_dict, get_dicts, get_nested, get_number, get_string, get_strings
from ..config import agent_settings, tool_policy
from ..config.config_file import LOCAL_SERVERS, find_listed_model, get_primary_model, resolve_alias
from ..config.pricing import PriceBook, find_package_root
from ..config.suggested_settings import SUGGESTED_SETTINGS
from ..events.adapters import normalize_runtime_name
from ..events.messages import CLAUDE_CODE, OWN_RUNTIME, decode_messages
from ..heartbeat_record import Heartbeat
from ..releases import Release
from . import heartbeat, prompt_size
from .client import Connection
from .endpoint import Endpoint

_ACTIVE_MS = 5 * 60 * 1000
_NOT_A_CHAT = re.compile(r":(subagent|cron|acp|hook):|:heartbeat$")


@dataclass(frozen=True)
class ModelFacts:
    context_window: int | None
    # Served from this machine or its network, so that two requests may compete.
    local: bool
    loopback_port: int | None
    usd_per_million_input: float | None
    usd_per_million_cached: float | None


@dataclass(frozen=True)
class GatewayFacts:
    release: Release
    uptime_s: float | None
    agent: str
    runtime: str  # The runtime of the agent's own model.
    workspace: str
    model: str
    thinking: str | None
    # What the config gives subagents in place of the agent's own.
    subagent_model: str | None
    subagent_thinking: str | None
    skills: list[str]
    skills_known: bool
    plugins: list[str]
    mcp_servers: list[str]
    compaction: str | None
    # A provider's name; "auto" where the release picks one at the first search; "native" for the model's own.
    search_provider: str | None
    # The tools that the gateway says the user's chat lacks, although the config allows them.
    chat_missing_tools: set[str]
    last_turn_ended_at: float | None
    active_chat_tokens: int  # The longest prompt among the running chats, or else those of the last few minutes.
    is_confined_to_workspace: bool
    prompt: prompt_size.PromptSize
    prompt_session: str = field(repr=False)  # The chat that `prompt` describes, if any.
    config_saved_at: float | None  # None where the gateway's config is not a file of this machine.
    heartbeat: Heartbeat | None
    confirmed_settings: list[str]
    event_loop_delay_ms: float | None
    heap_mb: int | None
    skill_texts: dict[str, str] = field(repr=False)
    system_info: Json = field(repr=False)
    workspace_texts: dict[str, str] = field(repr=False)
    config: Json = field(repr=False)
    catalog: list[Json] = field(repr=False)
    prices: PriceBook = field(repr=False)

    @property
    def uses_own_runtime(self) -> bool:
        return self.runtime == OWN_RUNTIME

    @property
    def current_prompt(self) -> prompt_size.PromptSize:
        """`prompt`, with the workspace's files as they are now."""
        texts = self.workspace_texts
        return self.prompt if self.prompt.matches_files(texts) else self.prompt.with_files(texts)

    def is_config_newer_than(self, at_ms: float | None) -> bool:
        return bool(at_ms and self.config_saved_at and self.config_saved_at > at_ms)

    @property
    def is_prompt_outdated(self) -> bool:
        """A changed config may have changed the tools and the skills, which only the next turn's report will show."""
        return self.is_config_newer_than(self.prompt.reported_at)

    @property
    def spawn_blocking_key(self) -> str | None:
        """The key by which the agent may not spawn, or cannot run the skill's commands where the gateway is."""
        withheld = self.find_withheld_tools(self.model, subagent=False)
        sandbox = tool_policy.find_sandbox_key(self.config, self.agent, subagent=False)
        return withheld.get("sessions_spawn") or withheld.get("exec") or sandbox

    def find_withheld_tools(self, model: str, *, subagent: bool = True) -> dict[str, str]:
        """Return each tool that a session on this model does not get, with the key that withholds it."""
        found = dict.fromkeys(self.chat_missing_tools, tool_policy.UNKNOWN_RULE_KEY)
        found |= tool_policy.find_withheld_tools(self.config, self.agent, model, subagent=subagent)
        if self.get_runtime(model) == CLAUDE_CODE:  # Only the rules for commands reach its own shell and files.
            return {tool: key for tool, key in found.items() if tool not in ("exec", "read") or ".exec." in key}
        return found

    def get_runtime(self, ref: str) -> str:
        if ref == self.model:
            return self.runtime
        listed = get_string(self._find_in_catalog(ref), "agentRuntime", "id")
        return normalize_runtime_name(listed or (CLAUDE_CODE if ref.startswith(f"{CLAUDE_CODE}/") else ""))

    def list_fallbacks(self) -> list[str]:
        """Return the fallbacks of the model that subagents use."""
        paths = (("subagents", "model"), ("model",))
        model = next(
            filter(None, (agent_settings.get_agent_setting(self.config, self.agent, *path) for path in paths)), None
        )
        return [self.resolve_alias(name) for name in get_strings(model, "fallbacks")]

    def _find_in_catalog(self, ref: str) -> Json:
        provider, _, name = ref.partition("/")
        return next((row for row in self.catalog if (row.get("provider"), row.get("id")) == (provider, name)), {})

    def resolve_alias(self, name: str) -> str:
        return resolve_alias(self.config, name)

    def describe_model(self, ref: str) -> ModelFacts:
        provider = ref.partition("/")[0]
        settings = get_dict(self.config, "models", "providers", provider)
        entry, prices = self._find_in_catalog(ref) | find_listed_model(settings, ref), self.prices.look_up(ref) or {}
        try:
            url = urlsplit(get_string(settings, "baseUrl") or LOCAL_SERVERS.get(provider, ""))
            host, port = url.hostname or "", url.port
        except ValueError:
            host, port = "", None
        return ModelFacts(
            context_window=get_count(entry, "contextTokens") or get_count(entry, "contextWindow") or None,
            local=bool(host) and is_private_host(host),
            loopback_port=port if is_loopback(host) else None,
            usd_per_million_input=prices.get("input"),
            usd_per_million_cached=prices.get("cacheRead"),
        )


def is_chat(key: str) -> bool:
    return key.startswith("agent:") and not _NOT_A_CHAT.search(key)


async def find_agent(connection: Connection, agent: str | None) -> tuple[str, Json]:
    """Return the id and the entry of the named agent, or else of the gateway's default one."""
    agent_list = await connection.call("agents.list")
    agents = {get_string(row, "id"): row for row in get_dicts(agent_list, "agents")}
    agent = agent or get_string(agent_list, "defaultId")
    if agent not in agents:
        raise BadInput("unknown_agent", agent=agent, known=", ".join(agents))
    return agent, agents[agent]


async def fetch_facts(connection: Connection, agent: str | None) -> GatewayFacts:
    status = await connection.call_or_empty("status")  # First, so that its event-loop delay is not of our own making.
    agent, entry = await find_agent(connection, agent)
    scope = {"agentId": agent}
    config, listing, skill_status, search, system_info, models, texts = await asyncio.gather(
        fetch_config(connection),
        connection.call_or_empty("sessions.list", scope | {"limit": 50}),
        connection.call_or_empty("skills.status", scope),
        connection.call_or_empty("webSearch.status", scope),
        connection.call_or_empty("system.info"),
        connection.call_or_empty("models.list", {"view": "configured"}),
        prompt_size.fetch_workspace_texts(connection, agent),
    )
    chats = [key for row in get_dicts(listing, "sessions") if is_chat(key := get_string(row, "key"))]
    # A group chat can have narrower tools than the user's own.
    chat = next((key for key in chats if not re.search(":(group|channel):", key)), "")
    missing_tools, latest, (measured_chat, measured), heartbeat_usage, confirmed = await asyncio.gather(
        fetch_missing_tools(connection, chat),
        connection.call_or_empty("sessions.get", {"key": chat, "limit": 6}) if chat else asyncio.sleep(0, {}),
        _fetch_prompt_size(connection, chats[:3]),
        heartbeat.fetch_heartbeat(
            connection, agent, config, status, get_dicts(listing, "sessions"), time.time() * 1000
        ),
        confirm_settings(connection),
    )
    skills = {get_string(skill, "name"): prompt_size.format_skill(skill) for skill in list_visible_skills(skill_status)}
    file_limit = get_count(agent_settings.get_agent_setting(config, agent, "bootstrapMaxChars"))
    defaults, uptime_ms = get_dict(listing, "defaults"), get_number(connection.hello, "snapshot", "uptimeMs")
    model = get_primary_model(entry.get("model")) or f"{defaults.get('modelProvider')}/{defaults.get('model')}"
    withheld_by_config = tool_policy.find_withheld_tools(config, agent, model, subagent=False)
    search_provider = None if "web_search" in withheld_by_config else _detect_search_provider(config, search)
    if search_provider in (None, "auto", "native"):
        missing_tools.discard("web_search")
    active_since = time.time() * 1000 - _ACTIVE_MS
    active = [
        row
        for row in get_dicts(listing, "sessions")
        if row.get("key") in chats and get_count(row, "updatedAt") > active_since
    ]
    active = [row for row in active if row.get("hasActiveRun") or row.get("status") == "running"] or active
    prices = build_price_book(connection, config, skill_status)
    prices.add_recorded_prices(decode_messages(get_dicts(latest, "messages")))
    return GatewayFacts(
        release=connection.release,
        uptime_s=None if uptime_ms is None else uptime_ms / 1000,
        agent=agent,
        runtime=normalize_runtime_name(get_string(entry, "agentRuntime", "id")),
        workspace=get_string(entry, "workspace"),
        model=model,
        thinking=get_string(entry, "thinkingDefault") or get_string(defaults, "thinkingDefault") or None,
        subagent_model=get_primary_model(agent_settings.get_agent_setting(config, agent, "subagents", "model")),
        subagent_thinking=get_string(agent_settings.get_agent_setting(config, agent, "subagents", "thinking")) or None,
        skills=sorted(skills),
        skills_known=bool(skill_status),
        plugins=_list_enabled(get_dict(config, "plugins", "entries")),
        mcp_servers=_list_enabled(get_dict(config, "mcp", "servers")),
        compaction=_get_compaction_mode(get_dict(agent_settings.get_agent_setting(config, agent, "compaction"))),
        search_provider=search_provider,
        chat_missing_tools=missing_tools - set(withheld_by_config),
        last_turn_ended_at=max(
            (get_number(row, "endedAt") or 0 for row in get_dicts(listing, "sessions")), default=None
        ),
        active_chat_tokens=max((get_count(row, "totalTokens") for row in active), default=0),
        is_confined_to_workspace=tool_policy.is_confined_to_workspace(config, agent),
        prompt=measured or prompt_size.estimate_prompt_size(connection.release, file_limit, texts, skills),
        prompt_session=measured_chat,
        config_saved_at=_read_config_time(connection.endpoint),
        heartbeat=heartbeat_usage,
        confirmed_settings=confirmed,
        event_loop_delay_ms=get_number(status, "eventLoop", "delayP99Ms"),
        heap_mb=get_count(status, "processMemory", "heapUsedBytes") >> 20 or None,
        skill_texts=skills,
        system_info=system_info,
        workspace_texts=texts,
        config=config,
        catalog=get_dicts(models, "models"),
        prices=prices,
    )


def _read_config_time(endpoint: Endpoint) -> float | None:
    return endpoint.config.locations.config.stat().st_mtime * 1000 if endpoint.has_own_config else None


def list_visible_skills(status: Json) -> list[Json]:
    return [skill for skill in get_dicts(status, "skills") if skill.get("modelVisible", skill.get("eligible"))]


async def confirm_settings(connection: Connection) -> list[str]:
    """Ask an untested release which settings it knows. Skip a tested one: the first lookup blocks for up to 2 s."""
    return [] if connection.release.is_tested else await fetch_known_settings(connection)


async def fetch_known_settings(connection: Connection) -> list[str]:
    paths = {name: ".".join(suggestion.to_setting("x").path) for name, suggestion in SUGGESTED_SETTINGS.items()}
    return [
        name for name, path in paths.items() if await connection.call_or_empty("config.schema.lookup", {"path": path})
    ]


async def fetch_config(connection: Connection) -> Json:
    if connection.endpoint.has_own_config:  # The call can block a gateway for seconds.
        return connection.endpoint.config.data
    answer = await connection.call_or_empty("config.get")
    return get_dict(answer, "resolved") or get_dict(answer, "config")


def build_price_book(connection: Connection, config: Json, skill_status: Json) -> PriceBook:
    user_config = connection.endpoint.config
    return PriceBook(config, find_package_root(skill_status, user_config), user_config.locations.state)


async def fetch_usable_tools(connection: Connection, session: str) -> set[str]:
    """Return the tools that the gateway says a session has, or nothing if it does not say."""
    effective = await connection.call_or_empty("tools.effective", {"sessionKey": session}) if session else {}
    return {get_string(tool, "id") for group in get_dicts(effective, "groups") for tool in get_dicts(group, "tools")}


async def fetch_missing_tools(connection: Connection, session: str) -> set[str]:
    """Return the benchmark's tools that the gateway says the session does not have."""
    names = await fetch_usable_tools(connection, session)
    return set(tool_policy.REQUIRED_TOOLS) - names if names else set()


async def _fetch_prompt_size(connection: Connection, chats: list[str]) -> tuple[str, prompt_size.PromptSize | None]:
    for key in chats:
        if found := await prompt_size.fetch_chat_prompt_size(connection, key):
            return key, found
    return "", None


def _list_enabled(entries: Json) -> list[str]:
    return sorted(name for name, entry in entries.items() if get_nested(entry, "enabled") is not False)


def _detect_search_provider(config: Json, status: Json) -> str | None:
    if not status:
        return get_string(config, "tools", "web", "search", "provider") or "auto"
    route = get_string(status, "route", "kind")
    if route == "unavailable" and get_string(status, "model", "runtime") == "unknown":
        # It says so of any model that its catalogue lacks, although the search works.
        return get_string(status, "testProvider", "id") or None
    if route in ("disabled", "unavailable"):
        return None
    if route == "external":  # Another runtime has a search of its own, and is also offered OpenClaw's.
        return get_string(status, "provider") or "native"
    return "native" if route == "native" else get_string(status, "route", "provider") or "auto"


def _get_compaction_mode(settings: Json) -> str | None:
    if not settings:
        return None
    return "off" if settings.get("enabled") is False else get_string(settings, "mode") or "default"
