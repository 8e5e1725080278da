"""Propose the changes that `tune` may try, starting with those that ask the least of the user."""

from collections.abc import Iterator
from dataclasses import dataclass
from fnmatch import fnmatchcase
from pathlib import Path

from ..core import paths
from ..core.json_access import Json, get_dicts, get_string, get_strings
from ..core.turn import hides_tools
from ..openclaw.clone.source_setup import SourceSetup
from ..openclaw.config import config_file, edits, model_resolution
from ..openclaw.config.setting import Setting
from ..openclaw.config.suggested_settings import SettingSuggester
from ..openclaw.rpc import prompt_size
from ..speed.findings.finding import TextRef, text_ref
from .change import build_skill_off_setting, build_thinking_settings
from .mock.snapshot import Survey
from .recent_use import RecentUse

# These are never denied: the tests need them, or an agent does even if it has not called them for a month.
_BASIC_TOOLS = (
    *("apply_patch", "edit", "exec", "ls", "memory_*", "message", "openclaw", "process", "read", "session*"),
    *("subagents", "tool_*", "wait", "web_*", "write"),
)
_USER_SKILL_SOURCES = ("openclaw-workspace", "openclaw-managed", "openclaw-workshop", "agents-skills-*")
_WINDOWS = (32_768, 65_536)
_DENY = ("tools", "deny")


@dataclass(frozen=True)
class Candidate:
    id: str
    names: tuple[str, ...] = ()  # The names of what it turns off, or the values before and after.
    settings: tuple[Setting, ...] = ()
    denied_tools: tuple[str, ...] = ()  # The tools that it denies.
    is_about_model: bool = False  # A mock cannot show what it does.

    def build_settings(self, source: SourceSetup) -> list[Setting]:
        denial = (
            [Setting(_DENY, [*get_strings(source.user_config.raw_data, *_DENY), *self.denied_tools])]
            if self.denied_tools
            else []
        )
        return [*self.settings, *denial]


Proposal = Iterator[Candidate | TextRef]


def propose_candidates(
    source: SourceSetup, survey: Survey, usage: RecentUse, *, sees_tools: bool = True
) -> list[Candidate | TextRef]:
    """Return the candidates. For each kind that has none, return a note that says why."""
    suggester = SettingSuggester(source.release, tuple(survey.preflight.facts.confirmed_settings))
    return [
        *(_propose_tool_search(survey, suggester) if sees_tools else [text_ref("tools_unseen")]),
        *_propose_servers_off(survey, usage, suggester),
        *_propose_skills_off(source, survey, usage),
        *(_propose_tools_off(survey, usage) if sees_tools else []),
        *_propose_smaller_window(source, survey),
        *_propose_thinking_off(source, survey),
    ]


def _propose_tool_search(survey: Survey, suggester: SettingSuggester) -> Proposal:
    if hides_tools(survey.tool_chars):
        yield text_ref("tool_search_on")
    elif settings := suggester.suggest("tool_search"):
        yield Candidate("tool_search", settings=tuple(settings))


def _find_used_servers(survey: Survey, usage: RecentUse) -> set[str | None]:
    # Codex puts a dot between a server and its tool.
    return {
        prompt_size.find_mcp_server(tool.replace(".", "__", 1), survey.preflight.facts.mcp_servers)
        for tool in usage.tools
    }


def _propose_servers_off(survey: Survey, usage: RecentUse, suggester: SettingSuggester) -> Proposal:
    """Propose turning off unused MCP servers. Each starts for every session, so even a small one may cost time."""
    servers, used = survey.preflight.facts.mcp_servers, _find_used_servers(survey, usage)
    unused = sorted(name for name in servers if name not in used)
    if not (unused and usage.has_tool_usage):
        yield text_ref("servers_unknown" if unused else "servers_used" if servers else "no_servers")
        return
    settings = tuple(setting for name in unused for setting in suggester.suggest("mcp_off", name))
    denied = () if settings else tuple(map(prompt_size.build_mcp_tool_pattern, unused))
    yield Candidate("mcp", tuple(unused), settings, denied)


def _is_user_skill(skill: Json, source: SourceSetup) -> bool:
    origin = get_string(skill, "source")
    added = origin == "openclaw-extra" and "plugin-skills" not in Path(get_string(skill, "filePath")).parts
    return any(fnmatchcase(origin, pattern) for pattern in _USER_SKILL_SOURCES) or (
        added
        and bool(get_strings(source.user_config.data, "skills", "load", "extraDirs"))
        and "node_modules" not in get_string(skill, "filePath")
    )


def _propose_skills_off(source: SourceSetup, survey: Survey, usage: RecentUse) -> Proposal:
    own = [
        skill
        for skill in survey.skills
        if _is_user_skill(skill, source)
        and skill.get("name") != paths.SKILL_NAME
        and not (skill.get("always") or skill.get("dispatched"))
    ]
    unused = [
        s for s in own if not usage.has_read_skill(Path(get_string(s, "filePath")).parent.name, get_string(s, "name"))
    ]
    if not (unused and usage.is_known):
        yield text_ref("skills_unknown" if unused else "skills_used" if own else "no_skills")
        return
    names = sorted(get_string(skill, "name") for skill in unused)
    yield Candidate("skills", tuple(names), tuple(map(build_skill_off_setting, unused)))


def _propose_tools_off(survey: Survey, usage: RecentUse) -> Proposal:
    """Propose denying the unused tools of OpenClaw, of its plugins, and of MCP servers that are in use."""
    servers, used = survey.preflight.facts.mcp_servers, _find_used_servers(survey, usage)
    names = []
    for name in sorted(survey.tool_chars):
        server = prompt_size.find_mcp_server(name, servers)
        basic = not server and any(fnmatchcase(name, pattern) for pattern in _BASIC_TOOLS)
        if name not in usage.tools and not basic and (not server or server in used):
            names.append(name)
    if names and usage.has_tool_usage and usage.tools:
        yield Candidate("tools", tuple(names), denied_tools=tuple(names))
    else:
        yield text_ref("tools_unknown" if names else "tools_used")


def _propose_smaller_window(source: SourceSetup, survey: Survey) -> Proposal:
    """Propose a smaller context window. Only Ollama is told the size; other servers have already reserved memory."""
    model = source.models[1]
    provider, _, name = model.partition("/")
    listed = get_dicts(source.get_provider_settings(model), "models")
    index = next((index for index, row in enumerate(listed) if row.get("id") == name), None)
    if (
        index is None
        or not model_resolution.is_local("", source.get_provider_settings(model))
        or "ollama" not in (provider, source.get_provider_settings(model).get("api"))
    ):
        yield text_ref("window_fixed")
        return
    entry = ("models", "providers", provider, "models", str(index))
    ctx_keys = [*source.find_setting_keys("models", model, "params", "num_ctx"), (*entry, "params", "num_ctx")]
    sizes = [
        edits.get_value(source.user_config.data, key)
        for key in (*ctx_keys, (*entry, "contextTokens"), (*entry, "contextWindow"))
    ]
    current = next((size for size in sizes if isinstance(size, int)), 0)
    smaller = next((size for size in _WINDOWS if 2 * survey.breakdown.total_tokens <= size < current), None)
    if smaller is None:
        yield text_ref("window_small")
        return
    settings = tuple(Setting(key, smaller) for key in (*ctx_keys, (*entry, "contextTokens")))
    yield Candidate("window", (f"{current:,}", f"{smaller:,}"), settings, is_about_model=True)


def _propose_thinking_off(source: SourceSetup, survey: Survey) -> Proposal:
    facts, model = survey.preflight.facts, source.models[1]
    can_reason = config_file.find_listed_model(source.get_provider_settings(model), model).get("reasoning")
    level = facts.subagent_thinking or facts.thinking
    if level in (None, "off") or can_reason is False:
        yield text_ref("thinking_off")
    else:
        yield Candidate(
            "thinking", (str(level), "off"), tuple(build_thinking_settings(source, "off")), is_about_model=True
        )
