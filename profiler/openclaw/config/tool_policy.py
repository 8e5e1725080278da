"""Work out which of the benchmark's tools a config withholds, and by which key."""

from collections.abc import Iterator
from dataclasses import dataclass
from fnmatch import fnmatchcase

from ...core.json_access import Json, get_dict, get_nested, get_string, get_strings
from . import config_file
from .agent_settings import get_agent_entry, get_agent_path, get_agent_setting

_GROUPS = {
    "exec": ("group:runtime", "bash"),
    "read": ("group:fs",),
    "web_search": ("group:web", "group:openclaw"),
    "web_fetch": ("group:web", "group:openclaw"),
    "sessions_spawn": ("group:sessions", "group:openclaw"),
}
REQUIRED_TOOLS = tuple(_GROUPS)
# Any other profile has all the tools.
_PROFILES = {"minimal": [], "messaging": ["sessions_spawn"]}
_SANDBOX_DEFAULT_TOOLS = ["exec", "read", "sessions_spawn"]
# Stands for a rule that the config does not show, such as one for a sender, a group chat or a session.
UNKNOWN_RULE_KEY = "tools.effective"

WithheldTools = Iterator[tuple[str, str]]  # A tool, and a key that withholds it.


@dataclass(frozen=True)
class _Layer:
    key: str
    rules: Json


def _matches(tool: str, patterns: list[str]) -> bool:
    names = [pattern.strip().lower() for pattern in patterns]
    return any(fnmatchcase(tool, name) or name in _GROUPS[tool] for name in names)


def _get_provider_layer(layer: _Layer, model: str) -> _Layer:
    """Return the layer's `byProvider` rules. An entry for the model replaces the one for its provider."""
    entries = {key.lower(): key for key in get_dict(layer.rules, "byProvider")}
    key = entries.get(model.lower()) or entries.get(model.partition("/")[0].lower(), "")
    return _Layer(f"{layer.key}.byProvider.{key}", get_dict(layer.rules, "byProvider", key))


def _check_profile(*layers: _Layer) -> WithheldTools:
    """Yield the tools that the profile withholds. The first layer to set a key overrides the others."""
    chosen = next((layer for layer in layers if get_string(layer.rules, "profile")), None)
    if chosen:
        added = next((get_strings(layer.rules, "alsoAllow") for layer in layers if "alsoAllow" in layer.rules), [])
        offered = _PROFILES.get(get_string(chosen.rules, "profile"), ["*"]) + added
        yield from ((tool, f"{chosen.key}.profile") for tool in REQUIRED_TOOLS if not _matches(tool, offered))


def _check_lists(layer: _Layer) -> WithheldTools:
    allow = get_strings(layer.rules, "allow")
    for tool in REQUIRED_TOOLS:
        if _matches(tool, get_strings(layer.rules, "deny")):
            yield tool, f"{layer.key}.deny"
        elif allow and not _matches(tool, allow + get_strings(layer.rules, "alsoAllow")):
            yield tool, f"{layer.key}.allow"


def _check_sandbox(mode_key: str, *layers: _Layer) -> WithheldTools:
    def get_rule(name: str) -> tuple[str, list[str]] | None:
        keys = ((f"{layer.key}.sandbox.tools.{name}", get_dict(layer.rules, "sandbox", "tools")) for layer in layers)
        return next(((key, get_strings(rules, name)) for key, rules in keys if name in rules), None)

    allow_key, allow = get_rule("allow") or (mode_key, _SANDBOX_DEFAULT_TOOLS)
    deny_key, deny = get_rule("deny") or ("", [])
    _, added = get_rule("alsoAllow") or ("", [])
    for tool in REQUIRED_TOOLS:
        if _matches(tool, deny):
            yield tool, deny_key
        elif allow and not _matches(tool, allow + added):
            yield tool, allow_key


def _find_setting_key(config: Json, agent: str, *path: str) -> str:
    own = get_nested(get_agent_entry(config, agent), *path) is not None
    return ".".join([get_agent_path(config, agent) if own else "agents.defaults", *path])


def _get_layers(config: Json, agent: str) -> tuple[_Layer, _Layer]:
    own = _Layer(f"{get_agent_path(config, agent)}.tools", get_dict(get_agent_entry(config, agent), "tools"))
    return own, _Layer("tools", get_dict(config, "tools"))


def find_sandbox_key(config: Json, agent: str, *, subagent: bool) -> str | None:
    """Return the key that puts the session in a sandbox. An ordinary session is taken to be the agent's main one."""
    modes = ("non-main", "all") if subagent else ("all",)
    sandboxed = get_agent_setting(config, agent, "sandbox", "mode") in modes
    return _find_setting_key(config, agent, "sandbox", "mode") if sandboxed else None


def _get_exec_setting(config: Json, agent: str, name: str) -> tuple[str, str]:
    found = (
        (f"{layer.key}.exec.{name}", get_string(layer.rules, "exec", name)) for layer in _get_layers(config, agent)
    )
    return next(((key, value) for key, value in found if value), ("", ""))


def find_approval_key(config: Json, agent: str) -> str | None:
    """Return the key by which some commands are refused or need approval."""
    settings = (_get_exec_setting(config, agent, name) for name in ("mode", "security", "ask"))
    return next((key for key, value in settings if value not in ("", "full", "off")), None)


def _check_all_rules(config: Json, agent: str, model: str, subagent: bool) -> WithheldTools:
    """Yield every withheld tool with its key, in the order in which OpenClaw filters."""
    own, shared = _get_layers(config, agent)
    own_provider, shared_provider = _get_provider_layer(own, model), _get_provider_layer(shared, model)
    if get_nested(config_file.find_model_entry(config, model), "compat", "supportsTools") is False:
        yield from ((tool, "compat.supportsTools") for tool in REQUIRED_TOOLS)
    yield from _check_profile(own, shared)
    yield from _check_profile(own_provider, shared_provider)
    for layer in (shared, shared_provider, own, own_provider):
        yield from _check_lists(layer)
    if mode_key := find_sandbox_key(config, agent, subagent=subagent):
        yield from _check_sandbox(mode_key, own, shared)
    if subagent:
        yield from _check_lists(_Layer("tools.subagents.tools", get_dict(config, "tools", "subagents", "tools")))
    for kind in ("search", "fetch"):
        if get_nested(config, "tools", "web", kind, "enabled") is False:
            yield f"web_{kind}", f"tools.web.{kind}.enabled"
    for key, value in (_get_exec_setting(config, agent, name) for name in ("mode", "security")):
        if value == "deny":
            yield "exec", key
    if (host := _get_exec_setting(config, agent, "host"))[1] == "node":  # `read` cannot see what a command wrote there.
        yield "read", host[0]


def find_withheld_tools(config: Json, agent: str, model: str, *, subagent: bool) -> dict[str, str]:
    """Return each withheld tool, with the first key that withholds it."""
    return dict(reversed([*_check_all_rules(config, agent, model, subagent)]))


def is_confined_to_workspace(config: Json, agent: str) -> bool:
    """Return whether a subagent's `read` is limited to the workspace, and so barred from /tmp."""
    workspace_only = any(get_nested(layer.rules, "fs", "workspaceOnly") for layer in _get_layers(config, agent))
    return workspace_only or find_sandbox_key(config, agent, subagent=True) is not None
