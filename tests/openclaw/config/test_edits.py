import pytest
from hypothesis import given
from hypothesis import strategies as st

from profiler.core.errors import BadInput
from profiler.openclaw.config import edits
from profiler.openclaw.config.setting import Setting


@pytest.mark.parametrize(
    ("typed", "path", "value"),
    [
        ("tools.toolSearch=false", ("tools", "toolSearch"), False),
        (" a.b = high ", ("a", "b"), "high"),
        ("a={mode: 'tools'}", ("a",), {"mode": "tools"}),
        ('a["p/m-4.5"].b=1', ("a", "p/m-4.5", "b"), 1),
        ("a[0][x.y]=null", ("a", "0", "x.y"), None),
        ("a=http://h/?k=v", ("a",), "http://h/?k=v"),
        ("技能.名=值", ("技能", "名"), "值"),
        ("a=NaN", ("a",), "NaN"),
        ("a=", ("a",), ""),
    ],
)
def test_a_setting_is_read_as_openclaw_reads_it(typed, path, value):
    assert edits.parse_setting(typed) == Setting(path, value)


@pytest.mark.parametrize("typed", ["a", "=1", "a..b=1", "a[=1", "a b=sk-secret", "a={k: 'sk-secret'", "a=\udcff"])
def test_a_slip_is_refused_without_repeating_the_value(typed):
    with pytest.raises(BadInput) as refusal:
        edits.parse_setting(typed)
    assert "sk-secret" not in str(refusal.value.values)


@pytest.mark.parametrize(
    ("typed", "shown"),
    [
        ("models.providers.p.apiKey=short", "***"),
        ("mcp.servers.s={env: {X: 'abc'}, enabled: true}", {"env": {"X": "***"}, "enabled": True}),
        ("agents.defaults.workspace=/home/me/w", "***"),
        ("a.prompt=tell me about my debts", "***"),
        ("a.b=sk-0123456789abcdefghijklmnop", "***"),
        ("agents.defaults.model=anthropic/claude-sonnet-4-5", "anthropic/claude-sonnet-4-5"),
        ("a.maxTokens=4096", 4096),
        ("tools.deny=['github_identity_status', 'sk-0123456789abcdefghij']", ["github_identity_status", "***"]),
        ("a.b=github_identity_status", "***"),
    ],
)
def test_a_result_shows_only_a_harmless_value(typed, shown):
    setting = edits.parse_setting(typed)
    assert edits.mask_sensitive(setting.value, setting.path) == shown


def test_a_setting_replaces_removes_and_reaches_into_a_list():
    before = {"a": "word", "b": [{"c": 1}], "d": {"e": 1}}
    after = edits.apply_settings(before, map(edits.parse_setting, ["a.x=1", "b[0].c=2", "d.e=null", "no.such=null"]))
    assert (after, before["b"]) == ({"a": {"x": 1}, "b": [{"c": 2}], "d": {}}, [{"c": 1}])
    with pytest.raises(BadInput, match="set_no_item"):
        edits.apply_settings(before, [edits.parse_setting("b[1].c=2")])


def test_the_agents_survive_a_release_that_lists_them_in_the_other_way():
    keyed = {"agents": {"entries": {"main": {"model": "p/m", "new": 1}}}}
    listed = edits.remove_keys(keyed, [("agents", "entries"), ("agents", "list", "0", "new")])
    assert listed == {"agents": {"list": [{"id": "main", "model": "p/m"}]}}
    assert edits.remove_keys(listed, [("agents", "list")]) == {"agents": {"entries": {"main": {"model": "p/m"}}}}


def merge(target, patch):
    """RFC 7396."""
    if not isinstance(patch, dict):
        return patch
    target = target if isinstance(target, dict) else {}
    return {
        k: merge(target.get(k), patch[k]) if k in patch else target[k]
        for k in target | patch
        if patch.get(k, 0) is not None
    }


VALUES = st.recursive(st.integers(0, 2) | st.just([1]), lambda inner: st.dictionaries(st.sampled_from("ab"), inner))


@given(VALUES, VALUES)
def test_a_patch_makes_its_setting_and_its_undo_brings_the_old_value_back(old, new):
    before, setting = {"x": {"y": old, "z": 1}}, Setting(("x", "y"), new)
    do, undo = edits.build_patches(before, [setting])
    assert merge(before, do) == edits.apply_settings(before, [setting])
    assert merge(merge(before, do), undo) == before


def test_a_patch_holds_a_whole_list_and_says_if_that_has_a_secret():
    def patch(header):
        models = [{"id": "m", "maxTokens": 1, "headers": {"X-Pass": header}}]
        return edits.build_patches({"models": models}, [edits.parse_setting("models[0].contextTokens=9")])[0]

    assert patch("${PASS}")["models"][0] == {
        "id": "m",
        "maxTokens": 1,
        "headers": {"X-Pass": "${PASS}"},
        "contextTokens": 9,
    }
    assert (edits.contains_secret(patch("${PASS}")), edits.contains_secret(patch("abc"))) == (False, True)
