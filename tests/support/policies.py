"""Each kind of tool policy, put into a running gateway's config in turn."""

import json
import time

from profiler.core.json_access import Json, get_dicts
from profiler.openclaw.config import config_file, tool_policy
from tests.support.onboarding import onboarded

_NON_MAIN: Json = {"agents": {"defaults": {"sandbox": {"mode": "non-main"}}}}
_POLICIES: dict[str, Json] = {
    "profile": {"tools": {"profile": "messaging", "alsoAllow": ["read"]}},
    "deny": {"tools": {"deny": ["group:web"]}},
    "allow": {"tools": {"allow": ["group:fs", "web_*"]}},
    "provider's profile": {"tools": {"byProvider": {"relay": {"profile": "minimal", "alsoAllow": ["exec"]}}}},
    "model's list": {"tools": {"byProvider": {"relay": {"deny": ["read"]}, "relay/steady": {"deny": ["bash"]}}}},
    "agent's": {"agents": {"entries": {"main": {"tools": {"deny": ["web_fetch"]}}}}},
    "agent's provider": {"agents": {"entries": {"main": {"tools": {"byProvider": {"relay": {"allow": ["read"]}}}}}}},
    "subagents": {"tools": {"subagents": {"tools": {"allow": ["exec"], "alsoAllow": ["web_search"]}}}},
    "sandbox": _NON_MAIN,
    "sandbox's additions": _NON_MAIN
    | {"tools": {"sandbox": {"tools": {"alsoAllow": ["web_fetch"], "deny": ["read"]}}}},
    "search off": {"tools": {"web": {"search": {"enabled": False}}}},
}
_RELOAD_S = 30


def ours_and_the_gateways() -> dict[str, tuple[set[str], set[str]]]:
    """The tools that a subagent lacks. No turn runs under these policies, so no sandbox is ever started."""
    key, compared = "agent:main:subagent:policies", {}
    with onboarded("completions") as rig:
        rig.chat("Hello.", key)
        path = config_file.locate(rig.gateway.env).config
        plain = json.loads(path.read_bytes())
        for name, policy in _POLICIES.items():
            settings = config_file.deep_merge(plain, policy)
            path.write_text(config_file.format_config(settings))
            ours = set(tool_policy.find_withheld_tools(settings, "main", "relay/steady", subagent=True))
            deadline, theirs = time.monotonic() + _RELOAD_S, set[str]()
            while theirs != ours and time.monotonic() < deadline:
                time.sleep(1)
                groups = get_dicts(rig.call("tools.effective", sessionKey=key), "groups")
                theirs = set(tool_policy.REQUIRED_TOOLS) - {
                    tool["id"] for group in groups for tool in get_dicts(group, "tools")
                }
            compared[name] = ours, theirs
    return compared
