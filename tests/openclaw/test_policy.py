import pytest

from profiler.openclaw import policy

ALL = set(policy.NEEDED)


@pytest.mark.parametrize(
    ("config", "allowed"),
    [
        ({}, ALL),
        ({"tools": {"profile": "minimal"}}, set()),
        ({"tools": {"profile": "messaging", "alsoAllow": ["group:fs"]}}, {"sessions_spawn", "read"}),
        ({"tools": {"deny": ["web_*", "Bash"]}}, {"sessions_spawn", "read"}),
        ({"tools": {"allow": ["exec", "read"], "deny": ["read"]}}, {"exec"}),
        ({"agents": {"list": [{"id": "main", "tools": {"deny": ["group:sessions"]}}]}}, ALL - {"sessions_spawn"}),
        ({"tools": {"profile": "minimal"}, "agents": {"entries": {"main": {"tools": {"profile": "coding"}}}}}, ALL),
    ],
)
def test_allowed_tools(config, allowed):
    assert policy.allowed(config, "main") == allowed


def test_subagents_can_be_denied_more():
    assert policy.allowed_to_subagents({"tools": {"subagents": {"tools": {"deny": ["exec"]}}}}, ALL) == ALL - {"exec"}
