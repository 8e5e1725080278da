from types import SimpleNamespace

import pytest

from profiler.core.errors import BadInput
from profiler.experiments import candidates
from profiler.experiments.change import SetupChange
from profiler.experiments.recent_use import RecentUse, describe_gaps
from profiler.openclaw.config import edits
from profiler.speed.findings.finding import text_ref
from profiler.usage.index.database import open_temporary_index
from profiler.usage.index.queries import Period
from profiler.usage.index.schema import digest
from profiler.usage.profile import ToolRecord, UsageProfile
from tests.support.mock_turns import survey

UNKNOWN, NOTHING_USED = RecentUse(False, ()), RecentUse(True, ())


def skill(name, source="openclaw-workspace", **more):
    return {"name": name, "source": source, "filePath": f"/w/skills/{name}-folder/SKILL.md", **more}


@pytest.fixture
def propose(original):
    def run(settings=None, usage=NOTHING_USED, servers=(), thinking="off", version="2026.9.6", **seen):
        facts = SimpleNamespace(
            confirmed_settings=[],
            mcp_servers=list(servers),
            thinking=thinking,
            subagent_thinking=None,
        )
        made = original(settings, version=version)
        found = candidates.propose_candidates(made, survey(preflight=SimpleNamespace(facts=facts), **seen), usage)
        return [
            (one.id, one.names, edits.build_patches(made.user_config.raw_data, one.build_settings(made))[0])
            for one in found
            if isinstance(one, candidates.Candidate)
        ]

    return run


def test_a_lean_set_up_has_none(propose):
    shipped = [skill("weather", "openclaw-bundled"), skill("canvas", "openclaw-extra"), skill("openclaw-benchmark")]
    assert propose(skills=shipped) == []


def test_only_own_skills_that_are_known_to_be_unused_are_candidates(propose):
    skills = [
        skill("a"),
        skill("b", "openclaw-managed", skillKey="b.key"),
        skill("c", always=True),
        skill("d", dispatched=True),
    ]
    assert propose(skills=skills) == [
        ("skills", ("a", "b"), {"skills": {"entries": {"a": {"enabled": False}, "b.key": {"enabled": False}}}})
    ]
    assert propose(skills=skills, usage=RecentUse(True, (), frozenset({digest("a-folder")})))[0][1] == ("b",)
    assert propose(skills=skills, servers=["git"], usage=UNKNOWN) == []


@pytest.mark.parametrize("tool", ["git__log", "mcp__git__log", "git.log"])
def test_a_server_is_in_use_under_each_runtimes_name_for_its_tool(propose, tool):
    usage = RecentUse(True, (), tools=frozenset({tool}))
    assert [one[:2] for one in propose(usage=usage, servers=["git", "wiki"])] == [("mcp", ("wiki",))]


def test_tool_search_comes_before_anything_is_taken_away_and_what_is_in_use_stays(propose):
    tools = dict.fromkeys(("exec", "web_search", "tts", "pdf", "git__log", "git__push", "idle__x"), 4000)
    usage = RecentUse(True, (), tools=frozenset({"pdf", "git__log"}))
    assert propose({"tools": {"deny": ["browser"]}}, usage, ["git", "idle"], tool_chars=tools) == [
        ("tool_search", (), {"tools": {"toolSearch": {"mode": "tools"}}}),
        ("mcp", ("idle",), {"mcp": {"servers": {"idle": {"enabled": False}}}}),
        ("tools", ("git__push", "tts"), {"tools": {"deny": ["browser", "git__push", "tts"]}}),
    ]


def test_what_a_script_may_have_used_is_not_called_unused(propose):
    usage = RecentUse(True, (), tools=frozenset({"(script)"}))
    proposed = propose({}, usage, ["git", "wiki"], tool_chars={"tts": 4000, "git__log": 4000})
    assert [one[:2] for one in proposed] == [("tool_search", ())]


def test_each_gap_in_what_is_known_of_usage_is_named():
    with open_temporary_index() as index:
        profile = UsageProfile(index, Period(0, 1), {})
    profile.turns["chat"], profile.sessions, profile.partly_read_sessions, profile.damaged_sessions = 9, 4, 2, 1
    profile.tools["(script)"] = ToolRecord()
    assert describe_gaps(profile) == (
        text_ref("usage", days=30, sessions=4),
        text_ref("usage_partial", gaps=3),
        text_ref("usage_scripts"),
    )


def test_a_release_without_a_switch_for_servers_has_their_tools_denied(propose):
    assert propose(servers=["my server"], version="2026.5.22")[0][2] == {"tools": {"deny": ["my-server__*"]}}


def test_thinking_is_turned_off_wherever_it_is_set(propose):
    agents = {"defaults": {"subagents": {"thinking": "low"}}, "entries": {"main": {"thinkingDefault": "high"}}}
    off = {"defaults": {"subagents": {"thinking": "off"}}, "entries": {"main": {"thinkingDefault": "off"}}}
    assert propose({"agents": agents}, thinking="high") == [("thinking", ("high", "off"), {"agents": off})]


def test_only_ollamas_window_is_shrunk_and_leaves_room_for_the_prompt(propose):
    def ollama(api, window):
        provider = {"api": api, "baseUrl": "http://127.0.0.1:11434", "models": [{"id": "q", "contextWindow": window}]}
        return propose({"models": {"providers": {"o": provider}}, "agents": {"defaults": {"model": "o/q"}}})

    [(_, names, patch)] = ollama("ollama", 262_144)
    assert names == ("262,144", "32,768")
    assert patch["models"]["providers"]["o"]["models"][0]["params"] == {"num_ctx": 32_768}
    assert (ollama("ollama", 32_768), ollama("openai-completions", 262_144)) == ([], [])


def test_another_model_answers_every_test_with_no_fallback(original):
    defaults = {
        "model": {"primary": "p/m", "fallbacks": ["p/f"]},
        "subagents": {"model": "p/s"},
        "models": {"p/n": {"alias": "n"}},
    }
    made = original({"agents": {"defaults": defaults}})
    changed = SetupChange(model="n").apply(made)
    assert (made.models, changed.models) == (["p/m", "p/s"], ["p/n", "p/n"])
    assert changed.user_config.data["agents"]["defaults"]["model"] == {"primary": "p/n"}
    with pytest.raises(BadInput, match="copy_no_provider"):
        SetupChange(model="nobody/m").apply(made)


@pytest.mark.parametrize(
    ("typed", "expected"),
    [
        ("tools.toolSearch=false", False),
        ("plugins.entries.recall.config.model=x/y", False),
        ("agents.defaults.bootstrapMaxChars=5000", False),
        ("agents.defaults.model.primary=p/n", True),
        ("agents.entries.main.thinkingDefault=off", True),
        ("agents.defaults={subagents: {thinking: 'low'}}", True),
        ("agents.defaults.params.cacheRetention=long", True),
        ("models.providers.p.baseUrl=http://127.0.0.1:8/v1", True),
    ],
)
def test_only_a_change_about_the_model_needs_the_real_one(typed, expected):
    assert SetupChange(typed=[typed]).is_about_model is expected


def test_a_patch_changes_what_its_keys_name_and_null_removes(original):
    made = original({"tools": {"deny": ["a"], "profile": "full", "toolSearch": True}})
    changed = SetupChange(patch={"tools": {"deny": ["b"], "toolSearch": None}}).apply(made)
    assert changed.user_config.data["tools"] == {"deny": ["b"], "profile": "full"}


def test_a_misspelt_plugin_is_named(original):
    with pytest.raises(BadInput, match="unknown_plugin"):
        SetupChange(typed=["plugins.entries.antropic.enabled=false"]).apply(original())
    assert SetupChange(typed=["plugins.entries.anthropic.enabled=false"]).apply(original()) != original()
