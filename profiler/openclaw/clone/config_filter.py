"""Filter a config for a copy: keep all that shapes a turn, and drop whatever starts or delivers one."""

from ...core.errors import BadInput
from ...core.json_access import Json, get_dict, get_dicts, get_nested, get_string, get_strings
from ..config import agent_settings, credentials, edits
from ..config.setting import Setting
from . import api_keys, installed_plugins
from .source_setup import SourceSetup

HOOKS = ("hooks", "internal")
EXTRA_FILES_HOOK = (*HOOKS, "entries", "bootstrap-extra-files")
# A section that is not named here is left out, and so is any that a later release adds.
_KEPT_SECTIONS = (
    *("acp", "agents", "attachments", "commands", "mcp", "media", "memory", "messages", "models", "plugins", "proxy"),
    *("secrets", "security", "session", "skills", "surfaces", "tools", "tts", "ui"),
)
_KEPT_KEYS = (("meta", "migrations"), ("browser", "enabled"), ("hooks", "internal", "enabled"), EXTRA_FILES_HOOK)
# Memory search's extra sources are dropped: indexing the user's documents again costs money, and no test searches them.
_MEMORY_SEARCH_KEYS = (("memory", "search"), ("memorySearch",))
# With these, a memory plugin would store the tests in the user's own account.
_AUTO_MEMORY_SWITCHES = ("autoCapture", "autoRetain")
_DROPPED_AGENT_KEYS = (
    *(("heartbeat",), ("agentDir",), ("sandbox",), ("tools", "exec", "host"), ("tools", "exec", "node")),
    # A fallback would hide a failure, and may be reached through a login.
    *(("model", "fallbacks"), ("subagents", "model", "fallbacks")),
    *((*memory, key) for memory in _MEMORY_SEARCH_KEYS for key in ("extraPaths", "qmd")),
)
_DROPPED_KEYS = (
    *(("models", "catalogRefresh"), ("models", "pricing"), ("session", "store"), ("skills", "workshop", "autonomous")),
    *(("memory", "backend"), ("memory", "qmd"), ("memory", "search", "extraPaths"), ("mcp", "apps")),
    *(("tools", "exec", "host"), ("tools", "exec", "node"), ("secrets", "egressProxy"), ("plugins", "installs")),
)


def _list_agent_keys(config: Json) -> list[edits.Key]:
    listed = [("agents", "list", str(index)) for index in range(len(get_dicts(config, "agents", "list")))]
    keyed = [("agents", "entries", name) for name in get_dict(config, "agents", "entries")]
    return [("agents", "defaults"), *listed, *keyed]


def _list_dropped_keys(config: Json, denied_plugins: set[str]) -> list[edits.Key]:
    return [
        *_DROPPED_KEYS,
        *((*agent, *key) for agent in _list_agent_keys(config) for key in _DROPPED_AGENT_KEYS),
        *(("plugins", "entries", name) for name in denied_plugins),
    ]


def _list_kept_keys(setup: SourceSetup) -> list[edits.Key]:
    return [*_KEPT_KEYS, *([HOOKS] if setup.runs_hooks else [])]


def reject_filtered_keys(setup: SourceSetup, changed: list[edits.Key], denied_plugins: set[str]) -> None:
    """Reject a change to a setting that copies leave out, since it would always appear to make no difference."""
    config = setup.user_config.data
    for key in changed:
        kept = key[0] in _KEPT_SECTIONS or any(edits.keys_overlap(key, other) for other in _list_kept_keys(setup))
        if not kept or any(key[: len(other)] == other for other in _list_dropped_keys(config, denied_plugins)):
            raise BadInput("set_muted", key=edits.format_key(key))


def has_restricted_commands(setup: SourceSetup) -> bool:
    """Return whether the user's agent runs commands elsewhere, or only with approval. A copy can do neither."""
    config, agent = setup.user_config.data, setup.agent
    hosts = [
        get_string(layer, "tools", "exec", "host") for layer in (agent_settings.get_agent_entry(config, agent), config)
    ]
    sandboxed = agent_settings.get_agent_setting(config, agent, "sandbox", "mode") in ("non-main", "all")
    rules = [
        get_dict(approvals, *key)
        for approvals in credentials.read_exec_approvals(setup.user_config)
        for key in (("defaults",), ("agents", "*"), ("agents", agent))
    ]
    needs_approval = any(rule.get("security", "full") != "full" or rule.get("ask") == "always" for rule in rules)
    return sandboxed or needs_approval or next(filter(None, hosts), "") in ("node", "sandbox")


def filter_config(setup: SourceSetup, denied_plugins: set[str]) -> Json:
    """Return the user's config as a copy may run it, without the plugins whose ids are in `denied_plugins`."""
    full_config = get_dict(api_keys.resolve_secret_references(setup.user_config.to_file_data(), setup.user_config))
    installed = installed_plugins.find_plugins(setup)
    denied_paths = {plugin.load_path for plugin in installed if plugin.load_path and plugin.id in denied_plugins}
    config = {name: full_config[name] for name in _KEPT_SECTIONS if name in full_config}
    settings = [Setting(key, edits.get_value(full_config, key)) for key in _list_kept_keys(setup)]
    settings += [Setting(key, None) for key in _list_dropped_keys(full_config, denied_plugins)]
    settings.append(Setting(("cron", "enabled"), False))
    settings += [
        Setting(("mcp", "servers", name), None) for name in api_keys.find_servers_with_login(setup.user_config)
    ]
    for plugin in installed:
        if plugin.id in denied_plugins or not get_nested(full_config, "plugins", "entries", plugin.id):
            continue
        properties = get_dict(plugin.manifest, "configSchema", "properties")
        switches = [name for name in _AUTO_MEMORY_SWITCHES if get_nested(properties, name, "type") == "boolean"]
        settings += [Setting(("plugins", "entries", plugin.id, "config", name), False) for name in switches]
    # A model policy only limits which models may be requested, so it is cleared.
    policies = [(*agent, "modelPolicy") for agent in _list_agent_keys(full_config)]
    settings += [Setting(key, {}) for key in policies if edits.get_value(full_config, key)]
    # With no entry, every hook that is found would be on.
    if get_nested(full_config, *HOOKS, "enabled") and not setup.runs_hooks:
        switch = (*EXTRA_FILES_HOOK, "enabled")
        settings.append(Setting(switch, edits.get_value(full_config, switch) is not False))
    for key, unwanted in ((("allow",), denied_plugins), (("deny",), denied_plugins), (("load", "paths"), denied_paths)):
        if names := get_strings(full_config, "plugins", *key):
            kept = [name for name in names if name not in unwanted]
            # An empty list would allow every plugin.
            settings.append(Setting(("plugins", *key), kept or (["memory-core"] if key == ("allow",) else [])))
    if has_restricted_commands(setup):
        deny_key = ("tools", "subagents", "tools", "deny")
        settings.append(Setting(deny_key, [*get_strings(full_config, *deny_key), "group:runtime", "group:fs"]))
    return edits.apply_settings(config, settings)
