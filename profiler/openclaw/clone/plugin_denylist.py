"""List the plugins and variables that would let a copy send messages or be reached from outside."""

import re
from collections.abc import Mapping

from ...core.json_access import get_dict, get_strings
from ..config import model_resolution, plugins
from . import api_keys, installed_plugins
from .source_setup import SourceSetup

# These plugins are not channels, but they listen, announce, deliver or work on a timer of their own.
_DENIED_PLUGINS = (
    *("beam", "bonjour", "crabbox", "diagnostics-otel", "diagnostics-prometheus", "facetime", "google-meet", "imap"),
    *("logbook", "session-share", "skill-workshop", "team-reports", "teams-meetings", "thread-ownership"),
    *("voice-call", "webhooks", "workboard", "zoom-meetings"),
)
# These variables name the user's folders, logins, service manager or telemetry.
_DENIED_VARIABLES = re.compile(
    r"(OPENCLAW|CLAWDBOT|CLAWPROF|XDG|OTEL|DBUS|SYSTEMD|LAUNCH|XPC|TWILIO|WATCHDOG)_.*|(OLD)?PWD"
    r"|CODEX_HOME|CLAUDE_CONFIG_DIR|PI_CODING_AGENT_DIR|INVOCATION_ID|JOURNAL_STREAM|NOTIFY_SOCKET|NODE_COMPILE_CACHE"
)


def find_denied_plugins(setup: SourceSetup) -> set[str]:
    """Return the ids of the plugins that no copy loads."""
    return {
        *_DENIED_PLUGINS,
        *(set(get_dict(setup.user_config.data, "channels")) - {"defaults", "modelByChannel"}),
        *plugins.find_channel_ids(setup.installation),
        *(plugin.id for plugin in installed_plugins.find_plugins(setup) if get_strings(plugin.manifest, "channels")),
    }


def filter_env(env: Mapping[str, str], plugin_ids: set[str]) -> dict[str, str]:
    """Return the variables that a copy may have. A channel's token in a variable is enough to turn that channel on."""
    prefixes = tuple(f"{name.upper().replace('-', '_')}_" for name in plugin_ids)
    return {
        name: value
        for name, value in env.items()
        if not (_DENIED_VARIABLES.fullmatch(name) or name.startswith(prefixes) or model_resolution.is_login(value))
        if not api_keys.LOGIN_VARIABLE.fullmatch(name) and "=" not in name and "\0" not in name + value
    }
