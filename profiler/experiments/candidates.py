"""The changes that `tune` may try, those that ask the least of the user first."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from fnmatch import fnmatchcase
from pathlib import Path

from ..core import paths
from ..core.json_access import Json, get_dicts, get_string, get_strings
from ..openclaw.clone.source_setup import SourceSetup
from ..openclaw.config import config_file, edits
from ..openclaw.config.setting import Setting
from ..openclaw.config.suggested_settings import SettingSuggester
from ..openclaw.rpc import prompt_size
from ..speed.findings.finding import TextRef, line
from ..speed.results.prompt_breakdown import Kind, PromptBreakdown
from .change import skill_off, thinking_at
from .recent_use import RecentUse
from .survey import Survey

# A cut of less than this share of the prompt cannot lift the score by the 10% that a gain needs.
LEAST_SHARE = 0.05
_MAX_SERVERS = 5
# The tests need these, or an agent does even in a month in which it never calls one.
_BASIC_TOOLS = (
    *("apply_patch", "edit", "exec", "ls", "memory_*", "message", "openclaw", "process", "read", "session*"),
    *("subagents", "tool_*", "wait", "web_*", "write"),
)
_OWN_SKILLS = ("openclaw-workspace", "openclaw-managed", "openclaw-workshop", "agents-skills-*")
_WINDOWS = (32_768, 65_536)
_DENY = ("tools", "deny")


@dataclass(frozen=True)
class Candidate:
    id: str
    names: tuple[str, ...] = ()  # Of what it turns off; or the value before and after.
    settings: tuple[Setting, ...] = ()
    denied: tuple[str, ...] = ()  # Tools.
    # For one that can only shorten the prompt: by how many tokens at most, for each part of the bill.
    cuts: dict[tuple[Kind, str], float] | None = field(default=None, compare=False)

    def on(self, original: SourceSetup) -> list[Setting]:
        denial = [Setting(_DENY, [*get_strings(original.user.written, *_DENY), *self.denied])] if self.denied else []
        return [*self.settings, *denial]

    def share(self, bill: PromptBreakdown) -> float | None:
        """Of a prompt that earlier changes may have shortened."""
        cuts = self.cuts
        return (
            None if cuts is None else bill.share(sum(min(cuts.get((p.kind, p.name), 0), p.tokens) for p in bill.parts))
        )


Proposal = Iterator[Candidate | TextRef]


def propose(original: SourceSetup, seen: Survey, usage: RecentUse) -> list[Candidate | TextRef]:
    """A line says why there is none of some kind."""
    knobs = SettingSuggester(original.release, tuple(seen.checked.facts.confirmed_settings))
    return [
        *_tool_search(seen, knobs),
        *_servers(seen, usage, knobs),
        *_skills(original, seen, usage),
        *_tools(seen, usage),
        *_window(original, seen),
        *_thinking(original, seen),
    ]


def _tool_search(seen: Survey, knobs: SettingSuggester) -> Proposal:
    if seen.searches_tools:
        yield line("tool_search_on")
    elif settings := knobs.suggest("tool_search"):
        cuts = {(part.kind, part.name): float(part.tokens) for part in (*seen.bill.of("tool"), *seen.bill.of("mcp"))}
        yield Candidate("tool_search", settings=tuple(settings), cuts=cuts)


def _used_servers(seen: Survey, usage: RecentUse) -> set[str | None]:
    return {prompt_size.mcp_server(tool, seen.checked.facts.mcp_servers) for tool in usage.tools}


def _servers(seen: Survey, usage: RecentUse, knobs: SettingSuggester) -> Proposal:
    """Each is started for every session, so even one with few tools may cost time."""
    sizes, used = {part.name: part.tokens for part in seen.bill.of("mcp")}, _used_servers(seen, usage)
    servers = seen.checked.facts.mcp_servers
    idle = sorted((name for name in servers if name not in used), key=lambda name: -sizes.get(name, 0))
    if not idle:
        yield line("servers_used" if servers else "no_servers")
    # Where any of them may be in use, the user has to be able to choose.
    for names in ([idle] if usage.knows_tools else [[name] for name in idle[:_MAX_SERVERS]]) if idle else ():
        settings = tuple(setting for name in names for setting in knobs.suggest("mcp_off", name))
        yield Candidate("mcp", tuple(names), settings, () if settings else tuple(map(prompt_size.mcp_tools, names)))


def _is_own(skill: Json, original: SourceSetup) -> bool:
    source = get_string(skill, "source")
    added = source == "openclaw-extra" and "plugin-skills" not in Path(get_string(skill, "filePath")).parts
    return any(fnmatchcase(source, pattern) for pattern in _OWN_SKILLS) or (
        added
        and bool(get_strings(original.user.data, "skills", "load", "extraDirs"))
        and "node_modules" not in get_string(skill, "filePath")
    )


def _skills(original: SourceSetup, seen: Survey, usage: RecentUse) -> Proposal:
    own = [
        s
        for s in seen.skills
        if _is_own(s, original) and s.get("name") != paths.SKILL_NAME and not (s.get("always") or s.get("dispatched"))
    ]
    used = usage.skill_folders
    idle = [s for s in own if used.isdisjoint((Path(get_string(s, "filePath")).parent.name, get_string(s, "name")))]
    if not idle:
        yield line("skills_used" if own else "no_skills")
        return
    names = sorted(get_string(skill, "name") for skill in idle)
    cuts = {(part.kind, part.name): float(part.tokens) for part in seen.bill.of("skill") if part.name in set(names)}
    yield Candidate("skills", tuple(names), tuple(map(skill_off, idle)), cuts=cuts)


def _tools(seen: Survey, usage: RecentUse) -> Proposal:
    """Those of OpenClaw and its plugins, and the idle ones of a server that is in use."""
    servers, used = seen.checked.facts.mcp_servers, _used_servers(seen, usage)
    cuts: dict[tuple[Kind, str], float] = {}
    names = []
    for name, chars in sorted(seen.tool_chars.items()):
        server = prompt_size.mcp_server(name, servers)
        basic = not server and any(fnmatchcase(name, pattern) for pattern in _BASIC_TOOLS)
        if name not in usage.tools and not basic and (not server or server in used):
            part: tuple[Kind, str] = ("mcp", server) if server else ("tool", name)
            cuts[part] = cuts.get(part, 0) + chars / 4
            names.append(name)
    if names and usage.knows_tools:
        yield Candidate("tools", tuple(names), denied=tuple(names), cuts=cuts)
    else:
        yield line("tools_unknown" if names else "tools_used")


def _window(original: SourceSetup, seen: Survey) -> Proposal:
    """Only Ollama is told the window. Any other server has set its memory aside already."""
    model = original.models[1]
    provider, _, name = model.partition("/")
    listed = get_dicts(original.provider(model), "models")
    index = next((index for index, row in enumerate(listed) if row.get("id") == name), None)
    if (
        index is None
        or not seen.checked.facts.describe_model(model).local
        or "ollama" not in (provider, original.provider(model).get("api"))
    ):
        yield line("window_fixed")
        return
    entry = ("models", "providers", provider, "models", str(index))
    pins = [*original.keys_of("models", model, "params", "num_ctx"), (*entry, "params", "num_ctx")]
    sizes = [edits.at(original.user.data, key) for key in (*pins, (*entry, "contextTokens"), (*entry, "contextWindow"))]
    now = next((size for size in sizes if isinstance(size, int)), 0)
    smaller = next((size for size in _WINDOWS if 2 * seen.bill.total_tokens <= size < now), None)
    if smaller is None:
        yield line("window_small")
        return
    settings = tuple(Setting(key, smaller) for key in (*pins, (*entry, "contextTokens")))
    yield Candidate("window", (f"{now:,}", f"{smaller:,}"), settings)


def _thinking(original: SourceSetup, seen: Survey) -> Proposal:
    facts, model = seen.checked.facts, original.models[1]
    reasons = config_file.listed_model(original.provider(model), model).get("reasoning")
    level = facts.subagent_thinking or facts.thinking
    if level in (None, "off") or reasons is False:
        yield line("thinking_off")
    else:
        yield Candidate("thinking", (str(level), "off"), tuple(thinking_at(original, "off")))
