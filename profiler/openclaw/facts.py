"""Describe a gateway's set-up through read-only calls. No model is called."""

import asyncio
import re
import time
from dataclasses import dataclass, field
from urllib.parse import urlsplit

from ..base.addresses import is_loopback, is_nearby
from ..base.problems import BadInput
from ..base.shapes import Json, count, dig, number, rows, string, table
from ..results.schema import Heartbeat
from . import heartbeat, policy, prompt_size
from .client import Connection
from .config import LOCAL_SERVERS, listed_model, price, primary, resolve_alias
from .releases import Release
from .settings import KNOBS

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
class Facts:
    release: Release
    uptime_s: float | None
    agent: str
    own_runtime: bool  # Else another harness, such as Codex, runs its turns.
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
    can_spawn: bool
    subagent_tools: set[str]
    confined: bool
    prompt: prompt_size.PromptSize
    prompt_session: str = field(repr=False)  # The chat that `prompt` describes, if any.
    heartbeat: Heartbeat | None
    confirmed_settings: list[str]
    event_loop_delay_ms: float | None
    heap_mb: int | None
    skill_texts: dict[str, str] = field(repr=False)
    system_info: Json = field(repr=False)
    workspace_texts: dict[str, str] = field(repr=False)
    config: Json = field(repr=False)
    catalog: list[Json] = field(repr=False)

    def resolve_alias(self, name: str) -> str:
        return resolve_alias(self.config, name)

    def describe_model(self, ref: str) -> ModelFacts:
        provider, _, name = ref.partition("/")
        settings = table(self.config, "models", "providers", provider)
        entry = next((row for row in self.catalog if (row.get("provider"), row.get("id")) == (provider, name)), {})
        entry = entry | listed_model(settings, ref)
        try:
            url = urlsplit(string(settings, "baseUrl") or LOCAL_SERVERS.get(provider, ""))
            host, port = url.hostname or "", url.port
        except ValueError:
            host, port = "", None
        return ModelFacts(
            context_window=count(entry, "contextTokens") or count(entry, "contextWindow") or None,
            local=bool(host) and is_nearby(host),
            loopback_port=port if is_loopback(host) else None,
            usd_per_million_input=price(entry, "input"),
            usd_per_million_cached=price(entry, "cacheRead"),
        )


def is_chat(key: str) -> bool:
    return key.startswith("agent:") and not _NOT_A_CHAT.search(key)


async def find_agent(connection: Connection, agent: str | None) -> tuple[str, Json]:
    """The one named, else the gateway's default: its id and its row."""
    roster = await connection.call("agents.list")
    agents = {string(row, "id"): row for row in rows(roster, "agents")}
    agent = agent or string(roster, "defaultId")
    if agent not in agents:
        raise BadInput("unknown_agent", agent=agent, known=", ".join(agents))
    return agent, agents[agent]


async def gather(connection: Connection, agent: str | None) -> Facts:
    status = await connection.ask("status")  # First, so that its event-loop delay is not of our own making.
    agent, entry = await find_agent(connection, agent)
    scope = {"agentId": agent}
    config, listing, skill_status, search, system_info, models, texts = await asyncio.gather(
        configuration(connection),
        connection.ask("sessions.list", scope | {"limit": 50}),
        connection.ask("skills.status", scope),
        connection.ask("webSearch.status", scope),
        connection.ask("system.info"),
        connection.ask("models.list", {"view": "configured"}),
        prompt_size.workspace_texts(connection, agent),
    )
    chats = [key for row in rows(listing, "sessions") if is_chat(key := string(row, "key"))]
    # A group chat can have narrower tools than the user's own.
    chat = next((key for key in chats if not re.search(":(group|channel):", key)), "")
    tools, (measured_chat, measured), beats, confirmed = await asyncio.gather(
        _tools(connection, config, agent, chat),
        _prompt_size(connection, chats[:3]),
        heartbeat.recent(connection, agent, config, status, rows(listing, "sessions"), time.time() * 1000),
        confirmed_settings(connection),
    )
    skills = {string(skill, "name"): prompt_size.skill_text(skill) for skill in visible_skills(skill_status)}
    file_limit = count(policy.agent_setting(config, agent, "bootstrapMaxChars"))
    defaults, uptime_ms = table(listing, "defaults"), number(connection.hello, "snapshot", "uptimeMs")
    search_provider = _search_provider(config, search) if "web_search" in tools else None
    usable = tools - ({"web_search"} if search_provider in (None, "native") else set())
    runtime = string(entry, "agentRuntime", "id")
    usable -= {"exec", "read"} if runtime == "codex" else set()  # It has its own shell and files.
    return Facts(
        release=connection.release,
        uptime_s=None if uptime_ms is None else uptime_ms / 1000,
        agent=agent,
        own_runtime=runtime in ("", "auto", "openclaw", "pi"),
        workspace=string(entry, "workspace"),
        model=primary(entry.get("model")) or f"{defaults.get('modelProvider')}/{defaults.get('model')}",
        thinking=string(entry, "thinkingDefault") or string(defaults, "thinkingDefault") or None,
        subagent_model=primary(policy.agent_setting(config, agent, "subagents", "model")),
        subagent_thinking=string(policy.agent_setting(config, agent, "subagents", "thinking")) or None,
        skills=sorted(skills),
        skills_known=bool(skill_status),
        plugins=_enabled(table(config, "plugins", "entries")),
        mcp_servers=_enabled(table(config, "mcp", "servers")),
        compaction=_compaction(table(policy.agent_setting(config, agent, "compaction"))),
        search_provider=search_provider,
        can_spawn="sessions_spawn" in tools,
        subagent_tools=policy.allowed_to_subagents(config, usable),
        confined=policy.confined_to_workspace(config, agent),
        prompt=measured or prompt_size.without_session(connection.release, file_limit, texts, skills),
        prompt_session=measured_chat,
        heartbeat=beats,
        confirmed_settings=confirmed,
        event_loop_delay_ms=number(status, "eventLoop", "delayP99Ms"),
        heap_mb=count(status, "processMemory", "heapUsedBytes") >> 20 or None,
        skill_texts=skills,
        system_info=system_info,
        workspace_texts=texts,
        config=config,
        catalog=rows(models, "models"),
    )


def visible_skills(status: Json) -> list[Json]:
    return [skill for skill in rows(status, "skills") if skill.get("modelVisible", skill.get("eligible"))]


async def confirmed_settings(connection: Connection) -> list[str]:
    """A tested release is not asked: the first lookup blocks a gateway for up to two seconds."""
    return [] if connection.release.tested else await known_settings(connection)


async def known_settings(connection: Connection) -> list[str]:
    paths = {name: ".".join(knob.setting("x").path) for name, knob in KNOBS.items()}
    return [name for name, path in paths.items() if await connection.ask("config.schema.lookup", {"path": path})]


async def configuration(connection: Connection) -> Json:
    if connection.endpoint.config_is_its_own:  # The call can block a gateway for seconds.
        return connection.endpoint.config.data
    answer = await connection.ask("config.get")
    return table(answer, "resolved") or table(answer, "config")


async def _tools(connection: Connection, config: Json, agent: str, chat: str) -> set[str]:
    effective = await connection.ask("tools.effective", {"sessionKey": chat}) if chat else {}
    names = {string(tool, "id") for group in rows(effective, "groups") for tool in rows(group, "tools")}
    tools = names & set(policy.NEEDED) if names else policy.allowed(config, agent)
    return tools - {f"web_{k}" for k in ("search", "fetch") if dig(config, "tools", "web", k, "enabled") is False}


async def _prompt_size(connection: Connection, chats: list[str]) -> tuple[str, prompt_size.PromptSize | None]:
    for key in chats:
        if found := await prompt_size.of_session(connection, key):
            return key, found
    return "", None


def _enabled(entries: Json) -> list[str]:
    return sorted(name for name, entry in entries.items() if dig(entry, "enabled") is not False)


def _search_provider(config: Json, status: Json) -> str | None:
    if not status:
        return string(config, "tools", "web", "search", "provider") or "auto"
    route = string(status, "route", "kind")
    if route in ("disabled", "unavailable"):
        return None
    return "native" if route in ("native", "external") else string(status, "route", "provider") or "auto"


def _compaction(settings: Json) -> str | None:
    if not settings:
        return None
    return "off" if settings.get("enabled") is False else string(settings, "mode") or "default"
