"""Which plugins and variables would let a copy be heard or reached from outside."""

import re
from collections.abc import Mapping

from ...core.json_access import get_dict, get_strings
from ..config import model_resolution, plugins
from . import api_keys, installed_plugins
from .source_setup import SourceSetup

# They listen, announce, deliver or work on a timer of their own, without being channels.
_PLUGINS = (
    *("beam", "bonjour", "crabbox", "diagnostics-otel", "diagnostics-prometheus", "facetime", "google-meet", "imap"),
    *("logbook", "session-share", "skill-workshop", "team-reports", "teams-meetings", "thread-ownership"),
    *("voice-call", "webhooks", "workboard", "zoom-meetings"),
)
# They name the user's folders, logins, service manager or telemetry.
_VARIABLES = re.compile(
    r"(OPENCLAW|CLAWDBOT|CLAWPROF|XDG|OTEL|DBUS|SYSTEMD|LAUNCH|XPC|TWILIO|WATCHDOG)_.*|(OLD)?PWD"
    r"|CODEX_HOME|CLAUDE_CONFIG_DIR|PI_CODING_AGENT_DIR|INVOCATION_ID|JOURNAL_STREAM|NOTIFY_SOCKET|NODE_COMPILE_CACHE"
)


def silenced(original: SourceSetup) -> set[str]:
    """The ids of the plugins that no copy loads."""
    return {
        *_PLUGINS,
        *(set(get_dict(original.user.data, "channels")) - {"defaults", "modelByChannel"}),
        *plugins.channels(original.installation),
        *(one.id for one in installed_plugins.installed(original) if get_strings(one.manifest, "channels")),
    }


def harmless(env: Mapping[str, str], plugin_ids: set[str]) -> dict[str, str]:
    """A channel's token in a variable is enough to turn that channel on."""
    prefixes = tuple(f"{name.upper().replace('-', '_')}_" for name in plugin_ids)
    return {
        name: value
        for name, value in env.items()
        if not (_VARIABLES.fullmatch(name) or name.startswith(prefixes) or model_resolution.is_login(value))
        if not api_keys.LOGIN_VARIABLE.fullmatch(name) and "=" not in name and "\0" not in name + value
    }
