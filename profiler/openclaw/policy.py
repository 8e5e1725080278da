"""Which of the tools that the benchmark needs does the config allow?"""

from fnmatch import fnmatchcase

from ..base.shapes import Json, dig, rows, string, table, words

_GROUPS = {
    "exec": ("group:runtime", "bash"),
    "read": ("group:fs",),
    "web_search": ("group:web", "group:openclaw"),
    "web_fetch": ("group:web", "group:openclaw"),
    "sessions_spawn": ("group:sessions", "group:openclaw"),
}
NEEDED = tuple(_GROUPS)
# Any other profile has them all.
_PROFILES = {"minimal": [], "messaging": ["sessions_spawn"]}


def roster(config: Json) -> dict[str, Json]:
    """Each declared agent's settings. They are a list before 2026.8.1."""
    keyed = {name: entry for name, entry in table(config, "agents", "entries").items() if isinstance(entry, dict)}
    return {string(row, "id"): row for row in rows(config, "agents", "list")} | keyed


def agent_entry(config: Json, agent: str) -> Json:
    return roster(config).get(agent, {})


def agent_setting(config: Json, agent: str, *path: str) -> object:
    own = dig(agent_entry(config, agent), *path)
    return dig(config, "agents", "defaults", *path) if own is None else own


def _matches(tool: str, patterns: list[str]) -> bool:
    return any(fnmatchcase(tool, pattern.lower()) or pattern.lower() in _GROUPS[tool] for pattern in patterns)


def _passes(tool: str, rules: Json) -> bool:
    allow = words(rules, "allow")
    listed = not allow or _matches(tool, allow + words(rules, "alsoAllow"))
    return listed and not _matches(tool, words(rules, "deny"))


def allowed(config: Json, agent: str) -> set[str]:
    """For an ordinary session. The gateway's own answer, where there is a session to ask about, knows more."""
    layers = [table(agent_entry(config, agent), "tools"), table(config, "tools")]
    profile = next((string(layer, "profile") for layer in layers if string(layer, "profile")), "full")
    offered = _PROFILES.get(profile, ["*"]) + [name for layer in layers for name in words(layer, "alsoAllow")]
    return {tool for tool in NEEDED if _matches(tool, offered) and all(_passes(tool, layer) for layer in layers)}


def allowed_to_subagents(config: Json, tools: set[str]) -> set[str]:
    return {tool for tool in tools if _passes(tool, table(config, "tools", "subagents", "tools"))}


def confined_to_workspace(config: Json, agent: str) -> bool:
    """Whether a subagent's `read` is barred from /tmp."""
    layers = (agent_entry(config, agent), config)
    workspace_only = any(dig(layer, "tools", "fs", "workspaceOnly") for layer in layers)
    return workspace_only or agent_setting(config, agent, "sandbox", "mode") in ("non-main", "all")
