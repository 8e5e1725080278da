"""Which plugins and variables would let a copy be heard or reached from outside."""

import re
from collections.abc import Mapping
from pathlib import Path

from ...base.shapes import string, table, words
from .. import choice, plugins
from .original import Original

# They listen, announce, deliver or work on a timer of their own, without being channels.
_PLUGINS = (
    *("beam", "bonjour", "crabbox", "diagnostics-otel", "diagnostics-prometheus", "facetime", "google-meet", "imap"),
    *("logbook", "session-share", "skill-workshop", "team-reports", "teams-meetings", "thread-ownership"),
    *("voice-call", "webhooks", "workboard", "zoom-meetings"),
)
# They name the user's folders, logins, service manager or telemetry.
_VARIABLES = re.compile(
    r"(OPENCLAW|CLAWDBOT|CLAWPROF|XDG|OTEL|DBUS|SYSTEMD|LAUNCH|XPC|TWILIO|WATCHDOG)_.*|.*OAUTH.*|(OLD)?PWD"
    r"|CODEX_HOME|CLAUDE_CONFIG_DIR|PI_CODING_AGENT_DIR|INVOCATION_ID|JOURNAL_STREAM|NOTIFY_SOCKET|NODE_COMPILE_CACHE"
)


def plugin_ids(original: Original, folders: list[Path]) -> set[str]:
    """`folders` are those of the plugins that the user has installed."""
    own = (plugins.manifest(folder) for folder in folders)
    return {
        *_PLUGINS,
        *(set(table(original.user.data, "channels")) - {"defaults", "modelByChannel"}),
        *plugins.channels(original.installation),
        *(string(manifest, "id") for manifest in own if words(manifest, "channels")),
    }


def harmless(env: Mapping[str, str], silenced: set[str]) -> dict[str, str]:
    """A channel's token in a variable is enough to turn that channel on."""
    prefixes = tuple(f"{name.upper().replace('-', '_')}_" for name in silenced)
    return {
        name: value
        for name, value in env.items()
        if not (_VARIABLES.fullmatch(name) or name.startswith(prefixes) or choice.is_login(value))
        if "=" not in name and "\0" not in name + value
    }
