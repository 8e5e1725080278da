"""What a copy on the mock is given. tests/end_to_end/test_mock.py runs such copies."""

import json
from dataclasses import replace

import pytest

from profiler.openclaw.clone import mock_route, populate_home
from tests.support.samples import write

MOCK = "http://127.0.0.1:5"
SECRET = "sk-planted"


@pytest.fixture
def routed(original, there):
    return lambda *arguments, **more: populate_home.populate(
        replace(original(*arguments, **more), mock_url=MOCK), there
    )


def with_model(model, **more):
    return {"agents": {"defaults": {"model": model}}, **more}


def install_codex(home):
    project = home / ".openclaw/npm/projects/codex"
    write(project / "package.json", {"dependencies": {"@openclaw/codex": "1", "chat": "1"}})
    write(project / "node_modules/@openclaw/codex/openclaw.plugin.json", {"id": "codex"})
    write(project / "node_modules/chat/openclaw.plugin.json", {"id": "chat", "channels": ["chat"]})


def test_no_key_or_address_of_a_model_reaches_the_copy(routed):
    secrets = {"apiKey": SECRET, "headers": {"x-key": SECRET}, "baseUrl": "https://relay.example/v1"}
    providers = {
        "p": {"api": "anthropic-messages", **secrets, "models": [{"id": "m", "contextWindow": 9000, **secrets}]},
        "other": {"api": "openai-responses", **secrets},
        "cloud": {"api": "bedrock-converse-stream", **secrets},
    }
    made = routed(with_model("p/m"), base={"models": {"providers": providers}}, ANTHROPIC_API_KEY=SECRET)
    assert [word for word in (SECRET, "relay.example") if word in json.dumps([made.settings, made.env])] == []
    own = made.settings["models"]["providers"]["p"]
    assert (own["api"], own["baseUrl"], own["models"]) == (
        "anthropic-messages",
        MOCK,
        [{"id": "m", "contextWindow": 9000}],
    )


def test_a_login_is_neither_refused_nor_copied(routed, home):
    login = {"provider": "anthropic", "type": "oauth", "refresh": SECRET}
    write(home / ".openclaw/agents/main/agent/auth-profiles.json", {"profiles": {"anthropic:default": login}})
    made = routed(with_model("anthropic/claude-opus-5"), ANTHROPIC_OAUTH_TOKEN=SECRET)
    assert made.settings["models"]["providers"]["anthropic"]["api"] == "anthropic-messages"
    assert SECRET not in json.dumps([made.settings, made.env])


@pytest.mark.parametrize(
    ("model", "wire"),
    [("openai-codex/gpt", "openai-responses"), ("amazon-bedrock/claude", "anthropic-messages")],
)
def test_a_provider_that_signs_in_first_gets_a_stand_in_on_the_nearest_wire(routed, model, wire):
    settings = routed(with_model(model)).settings
    provider, _, name = settings["agents"]["defaults"]["model"]["primary"].partition("/")
    assert (settings["models"]["providers"][provider]["api"], name) == (wire, model.partition("/")[2])


@pytest.mark.parametrize(
    ("more", "runtime"),
    [
        ({}, "codex"),
        ({"models": {"providers": {"openai": {"baseUrl": "https://relay.example/v1"}}}}, "openclaw"),
        ({"plugins": {"entries": {"codex": {"enabled": False}}}}, "openclaw"),
        ({"plugins": {"deny": ["codex"]}}, "openclaw"),
        ({"plugins": {"allow": ["another"]}}, "openclaw"),
        ({"agents": {"defaults": {"model": "openai/gpt", "params": {"temperature": 0}}}}, "openclaw"),
    ],
)
def test_codex_is_expected_where_openclaw_would_choose_it(original, home, more, runtime):
    install_codex(home)
    assert mock_route.find_route(original(with_model("openai/gpt") | more), "openai/gpt").runtime == runtime


def test_a_plugin_from_npm_stays_one_and_a_channel_beside_it_is_not_listed(routed, home, there):
    install_codex(home)
    settings = routed(with_model("openai/gpt")).settings
    listed = json.loads((there / ".openclaw/npm/projects/codex/package.json").read_bytes())
    assert (list(listed["dependencies"]), "load" in settings["plugins"]) == (["@openclaw/codex"], False)
