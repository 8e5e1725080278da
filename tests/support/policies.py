"""Each kind of tool policy, put into a running gateway's config in turn."""

import json
import subprocess
import time

from profiler.core.json_access import Json, get_dicts, get_nested, get_strings
from profiler.openclaw.config import config_file, tool_policy
from tests.support.onboarding import onboarded
from tests.support.rig import Rig

_NON_MAIN: Json = {"agents": {"defaults": {"sandbox": {"mode": "non-main"}}}}
_POLICIES: dict[str, Json] = {
    "profile": {"tools": {"profile": "messaging", "alsoAllow": ["read"]}},
    "deny": {"tools": {"deny": ["group:web"]}},
    "allow": {"tools": {"allow": ["group:fs", "web_*"]}},
    "provider's profile": {"tools": {"byProvider": {"relay": {"profile": "minimal", "alsoAllow": ["exec"]}}}},
    "model's list": {"tools": {"byProvider": {"relay": {"deny": ["read"]}, "relay/steady": {"deny": ["bash"]}}}},
    "agent's": {"agents": {"entries": {"main": {"tools": {"deny": ["web_fetch"]}}}}},
    "agent's provider": {"agents": {"entries": {"main": {"tools": {"byProvider": {"relay": {"allow": ["read"]}}}}}}},
    "subagents": {"tools": {"toolSearch": False, "subagents": {"tools": {"allow": ["exec", "web_search"]}}}},
    "sandbox": _NON_MAIN,
    "sandbox's additions": _NON_MAIN
    | {"tools": {"sandbox": {"tools": {"alsoAllow": ["web_fetch"], "deny": ["read"]}}}},
    "search off": {"tools": {"web": {"search": {"enabled": False}}}},
}
_RELOAD_S = 60
_KEY = "agent:main:subagent:policies"


def _ask_for_tools(rig: Rig, settings: Json) -> set[str]:
    """Ask OpenClaw which tools the subagent has. `tools.effective` knows neither a sandbox's rules nor a subagent's."""
    if get_nested(settings, "agents", "defaults", "sandbox"):  # No turn is run, so no sandbox is ever started.
        command = rig.gateway.build_command("sandbox", "explain", "--session", _KEY, "--json")
        explained = json.loads(subprocess.check_output(command, env=rig.gateway.env, cwd=rig.gateway.home))
        allowed, denied = (get_strings(explained, "sandbox", "tools", name) for name in ("allow", "deny"))
        return set(allowed) - set(denied)
    if get_nested(settings, "tools", "subagents"):
        rig.chat("Hello again.", _KEY)
        return rig.model.served[-1].request.offered_tools
    groups = get_dicts(rig.call("tools.effective", sessionKey=_KEY), "groups")
    return {tool["id"] for group in groups for tool in get_dicts(group, "tools")}


def ours_and_the_gateways() -> dict[str, tuple[set[str], set[str]]]:
    """Return the tools that a subagent lacks under each policy, by our reading and by OpenClaw's."""
    compared = {}
    with onboarded("completions") as rig:
        rig.chat("Hello.", _KEY)
        path = config_file.locate(rig.gateway.env).config
        plain = json.loads(path.read_bytes())
        for name, policy in _POLICIES.items():
            settings = config_file.deep_merge(plain, policy)
            path.write_text(config_file.format_config(settings))
            ours = set(tool_policy.find_withheld_tools(settings, "main", "relay/steady", subagent=True))
            deadline, theirs = time.monotonic() + _RELOAD_S, set[str]()
            while theirs != ours and time.monotonic() < deadline:
                time.sleep(1)
                theirs = set(tool_policy.REQUIRED_TOOLS) - _ask_for_tools(rig, settings)
            compared[name] = ours, theirs
    return compared
