"""The part of a config that a copy runs with: all that shapes a turn, and nothing that starts or delivers one."""

from ...core.errors import BadInput
from ...core.json_access import Json, dig, get_dict, get_dicts, get_string, get_strings
from ..config import agent_settings, credentials, edits
from ..config.setting import Setting
from . import api_keys, installed_plugins
from .source_setup import SourceSetup

EXTRA_FILES = ("hooks", "internal", "entries", "bootstrap-extra-files")
# A section that is not named here is left out, and so is any that a later release adds.
_KEPT = (
    *("acp", "agents", "attachments", "commands", "mcp", "media", "memory", "messages", "models", "plugins", "proxy"),
    *("secrets", "security", "session", "skills", "surfaces", "tools", "tts", "ui"),
)
_ALSO_KEPT = (("meta", "migrations"), ("browser", "enabled"), ("hooks", "internal", "enabled"), EXTRA_FILES)
# Indexing the user's documents anew would be paid for, and no test searches them.
_MEMORY = (("memory", "search"), ("memorySearch",))
# With these, a memory plugin would store the tests in the user's own account.
_REMEMBERING = ("autoCapture", "autoRetain")
_OF_AN_AGENT = (
    *(("heartbeat",), ("agentDir",), ("sandbox",), ("tools", "exec", "host"), ("tools", "exec", "node")),
    # A fallback would hide a failure, and may be reached through a login.
    *(("model", "fallbacks"), ("subagents", "model", "fallbacks")),
    *((*memory, key) for memory in _MEMORY for key in ("extraPaths", "qmd")),
)
_DROPPED = (
    *(("models", "catalogRefresh"), ("models", "pricing"), ("session", "store"), ("skills", "workshop", "autonomous")),
    *(("memory", "backend"), ("memory", "qmd"), ("memory", "search", "extraPaths"), ("mcp", "apps")),
    *(("tools", "exec", "host"), ("tools", "exec", "node"), ("secrets", "egressProxy"), ("plugins", "installs")),
)


def _agents(config: Json) -> list[edits.Key]:
    listed = [("agents", "list", str(index)) for index in range(len(get_dicts(config, "agents", "list")))]
    keyed = [("agents", "entries", name) for name in get_dict(config, "agents", "entries")]
    return [("agents", "defaults"), *listed, *keyed]


def _dropped(config: Json, silenced: set[str]) -> list[edits.Key]:
    return [
        *_DROPPED,
        *((*agent, *key) for agent in _agents(config) for key in _OF_AN_AGENT),
        *(("plugins", "entries", name) for name in silenced),
    ]


def refuse_muted(config: Json, changed: list[edits.Key], silenced: set[str]) -> None:
    """A change to a setting that no copy has would always be found to make no difference."""
    for key in changed:
        kept = key[0] in _KEPT or any(edits.overlap(key, other) for other in _ALSO_KEPT)
        if not kept or any(key[: len(other)] == other for other in _dropped(config, silenced)):
            raise BadInput("set_muted", key=edits.spelled(key))


def confines_commands(original: SourceSetup) -> bool:
    """Whether the user's agent runs commands elsewhere, or only with approval. A copy can do neither."""
    config, agent = original.user.data, original.agent
    hosts = [
        get_string(layer, "tools", "exec", "host") for layer in (agent_settings.agent_entry(config, agent), config)
    ]
    sandboxed = agent_settings.agent_setting(config, agent, "sandbox", "mode") in ("non-main", "all")
    rules = [
        get_dict(approvals, *key)
        for approvals in credentials.exec_approvals(original.user)
        for key in (("defaults",), ("agents", "*"), ("agents", agent))
    ]
    asks = any(rule.get("security", "full") != "full" or rule.get("ask") == "always" for rule in rules)
    return sandboxed or asks or next(filter(None, hosts), "") in ("node", "sandbox")


def muted(original: SourceSetup, silenced: set[str]) -> Json:
    """`silenced` are the ids of the plugins to leave out."""
    whole, installed = (
        get_dict(api_keys.inlined(original.user.spelled_out(), original.user)),
        installed_plugins.installed(original),
    )
    left_out = {one.named for one in installed if one.named and one.id in silenced}
    config = {name: whole[name] for name in _KEPT if name in whole}
    settings = [Setting(key, edits.at(whole, key)) for key in _ALSO_KEPT]
    settings += [Setting(key, None) for key in _dropped(whole, silenced)]
    settings.append(Setting(("cron", "enabled"), False))
    settings += [Setting(("mcp", "servers", name), None) for name in api_keys.servers_with_login(original.user)]
    for one in installed:
        offered = (
            get_dict(one.manifest, "configSchema", "properties") if dig(whole, "plugins", "entries", one.id) else {}
        )
        switches = [name for name in _REMEMBERING if dig(offered, name, "type") == "boolean" and one.id not in silenced]
        settings += [Setting(("plugins", "entries", one.id, "config", name), False) for name in switches]
    # It only limits which model may be asked for.
    policies = [(*agent, "modelPolicy") for agent in _agents(whole)]
    settings += [Setting(key, {}) for key in policies if edits.at(whole, key)]
    if dig(whole, "hooks", "internal", "enabled"):  # With no entry, every hook that is found would be on.
        settings.append(Setting((*EXTRA_FILES, "enabled"), edits.at(whole, (*EXTRA_FILES, "enabled")) is not False))
    for key, unwanted in ((("allow",), silenced), (("deny",), silenced), (("load", "paths"), left_out)):
        if names := get_strings(whole, "plugins", *key):
            kept = [name for name in names if name not in unwanted]
            # An empty list would allow every plugin.
            settings.append(Setting(("plugins", *key), kept or (["memory-core"] if key == ("allow",) else [])))
    if confines_commands(original):
        denied = ("tools", "subagents", "tools", "deny")
        settings.append(Setting(denied, [*get_strings(whole, *denied), "group:runtime", "group:fs"]))
    return edits.applied(config, settings)
