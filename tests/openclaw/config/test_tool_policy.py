import pytest

from profiler.openclaw.config import tool_policy

WEB = ("web_search", "web_fetch")


def each(tools, key):
    return dict.fromkeys(tools, key)


def agent(**settings):
    return {"agents": {"entries": {"main": settings}}}


def sandboxed(mode="non-main", **tools):
    return {"agents": {"defaults": {"sandbox": {"mode": mode}}}, "tools": {"sandbox": {"tools": tools}}}


@pytest.mark.parametrize(
    ("config", "withheld"),
    [
        ({}, {}),
        ({"tools": {"profile": "minimal"}}, each(tool_policy.REQUIRED_TOOLS, "tools.profile")),
        ({"tools": {"profile": "messaging", "alsoAllow": ["group:fs"]}}, each(("exec", *WEB), "tools.profile")),
        ({"tools": {"deny": ["web_*", "Bash"]}}, each(("exec", *WEB), "tools.deny")),
        (
            {"tools": {"allow": ["group:openclaw", "read"], "deny": ["read"]}},
            {"exec": "tools.allow", "read": "tools.deny"},
        ),
        (
            {"agents": {"list": [{"id": "other"}, {"id": "main", "tools": {"deny": ["group:sessions"]}}]}},
            {"sessions_spawn": "agents.list[1].tools.deny"},
        ),
        ({"tools": {"profile": "minimal"}, **agent(tools={"profile": "coding"})}, {}),
        (
            {"tools": {"byProvider": {"P": {"profile": "minimal"}}}},
            each(tool_policy.REQUIRED_TOOLS, "tools.byProvider.P.profile"),
        ),
        ({"tools": {"byProvider": {"q": {"profile": "minimal"}}}}, {}),
        (
            {"tools": {"byProvider": {"p": {"deny": ["exec"]}, "p/m": {"deny": ["read"]}}}},
            {"read": "tools.byProvider.p/m.deny"},
        ),
        (
            agent(tools={"byProvider": {"p": {"deny": ["group:web"]}}}),
            each(WEB, "agents.entries.main.tools.byProvider.p.deny"),
        ),
        ({"tools": {"subagents": {"tools": {"deny": ["exec"]}}}}, {"exec": "tools.subagents.tools.deny"}),
        (sandboxed(), each(WEB, "agents.defaults.sandbox.mode")),
        (sandboxed(alsoAllow=["web_fetch"]), {"web_search": "agents.defaults.sandbox.mode"}),
        (sandboxed(allow=[], deny=["read"]), {"read": "tools.sandbox.tools.deny"}),
        (sandboxed("off", deny=["read"]), {}),
        (agent(sandbox={"mode": "all"}), each(WEB, "agents.entries.main.sandbox.mode")),
        ({"tools": {"web": {"fetch": {"enabled": False}}}}, {"web_fetch": "tools.web.fetch.enabled"}),
        ({"tools": {"exec": {"mode": "deny"}}}, {"exec": "tools.exec.mode"}),
        ({"tools": {"exec": {"security": "deny"}}, **agent(tools={"exec": {"security": "full"}})}, {}),
        ({"tools": {"exec": {"host": "node"}}}, {"read": "tools.exec.host"}),
        (
            {"models": {"providers": {"p": {"models": [{"id": "m", "compat": {"supportsTools": False}}]}}}},
            each(tool_policy.REQUIRED_TOOLS, "compat.supportsTools"),
        ),
    ],
)
def test_each_withheld_tool_comes_with_its_key(config, withheld):
    assert tool_policy.find_withheld_tools(config, "main", "p/m", subagent=True) == withheld


@pytest.mark.parametrize("config", [sandboxed(), {"tools": {"subagents": {"tools": {"deny": ["exec"]}}}}])
def test_rules_for_subagents_leave_the_main_chat_alone(config):
    assert tool_policy.find_withheld_tools(config, "main", "p/m", subagent=False) == {}
