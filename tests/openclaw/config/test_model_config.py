"""What is borrowed from a user's set-up, against the real plugin manifests of the pinned release."""

import json
import sqlite3
from contextlib import closing

import pytest

from profiler.core.errors import BadInput
from profiler.openclaw.config import config_file, model_config, model_resolution
from profiler.openclaw.gateway import provision, state_reset
from profiler.openclaw.releases import PINNED_VERSION
from tests.support.checkouts import contents

pytestmark = pytest.mark.gateway  # It downloads one.
CLAUDE = {"agents": {"defaults": {"model": {"primary": "anthropic/claude"}}}}
LOGIN = {"type": "oauth", "provider": "anthropic", "access": "a", "refresh": "r"}
KEY = {"type": "api_key", "provider": "anthropic", "key": "sk-stored"}


@pytest.fixture
def borrow(tmp_path):
    def run(settings, wish=None, **env):
        (tmp_path / ".openclaw").mkdir(exist_ok=True)
        (tmp_path / ".openclaw" / "openclaw.json").write_text(json.dumps(settings))
        user = config_file.load({"HOME": str(tmp_path)} | env)
        return model_config.build_model_config(
            user, wish or model_resolution.ModelSpec(), lambda: provision.install_openclaw(PINNED_VERSION)
        )

    return run


def store(home, layout, *profiles):
    content = json.dumps({"profiles": {f"anthropic:{n}": profile for n, profile in enumerate(profiles)}})
    path = home / ".openclaw" / layout
    path.parent.mkdir(parents=True)
    if layout.endswith(".json"):
        path.write_text(content)
        return
    table = (
        "config_machine_state (state_key, value_json)"
        if "state" in layout
        else "auth_profile_store (store_key, store_json)"
    )
    with closing(sqlite3.connect(path)) as database, database:
        database.execute("PRAGMA journal_mode = WAL")
        database.execute(f"CREATE TABLE {table}")
        database.execute(f"INSERT INTO {table} VALUES ('authProfiles.store', ?)", [content])


LAYOUTS = ["agents/main/agent/auth-profiles.json", "agents/main/agent/openclaw-agent.sqlite", "state/openclaw.sqlite"]


@pytest.mark.parametrize("layout", LAYOUTS)
def test_a_stored_key_is_borrowed_and_the_login_beside_it_is_not(borrow, tmp_path, layout):
    store(tmp_path, layout, LOGIN, KEY)
    before = contents(tmp_path)
    assert borrow(CLAUDE).env == {"ANTHROPIC_API_KEY": "sk-stored"}
    assert contents(tmp_path).keys() - before.keys() == {tmp_path / ".openclaw" / "openclaw.json"}


@pytest.mark.parametrize("layout", LAYOUTS)
def test_a_login_alone_is_refused(borrow, tmp_path, layout):
    store(tmp_path, layout, LOGIN)
    with pytest.raises(BadInput, match="oauth_login"):
        borrow(CLAUDE)


@pytest.mark.parametrize(
    ("settings", "env", "problem"),
    [
        ({"auth": {"profiles": {"a": {"provider": "anthropic", "mode": "oauth"}}}}, {}, "oauth_login"),
        ({}, {"ANTHROPIC_OAUTH_TOKEN": "t"}, "oauth_login"),
        ({}, {"ANTHROPIC_API_KEY": "sk-ant-oat01-x"}, "oauth_login"),
        ({}, {}, "no_key"),
        ({"models": {"providers": {"anthropic": {"apiKey": "${GONE}"}}}}, {}, "key_unresolved"),
        ({"agents": {"defaults": {"model": "nobody/m"}}}, {}, "provider_unknown"),
    ],
)
def test_a_model_that_cannot_be_borrowed(borrow, settings, env, problem):
    with pytest.raises(BadInput, match=problem):
        borrow(CLAUDE | settings, **env)


def test_only_the_model_and_the_search_are_borrowed_and_each_secret_is_marked(borrow):
    own = {"baseUrl": "https://m.example.com/v1", "apiKey": {"source": "env", "id": "K"}, "models": [{"id": "m"}]}
    own["headers"] = {"X-Team": "team-secret", "X-Title": "Me"}
    settings = {
        "agents": {
            "defaults": {"model": {"primary": "fast", "fallbacks": ["other/m"]}, "models": {"own/m": {"alias": "Fast"}}}
        },
        "models": {"providers": {"own": own, "other": {"apiKey": "unrelated"}}},
        "channels": {"telegram": {"botToken": "unrelated"}},
        "plugins": {
            "entries": {"brave": {"config": {"webSearch": {"apiKey": "brave-secret"}}}, "x": {"token": "unrelated"}}
        },
    }
    found = borrow(settings, K="model-secret")
    entry, search = found.settings["models"]["providers"]["own"], found.settings["plugins"]["entries"]["brave"]
    values = [entry["apiKey"], *entry["headers"].values(), search["config"]["webSearch"]["apiKey"]]
    assert [value for value in values if isinstance(value, model_resolution.ApiKey)] == [
        "model-secret",
        "team-secret",
        "brave-secret",
    ]
    assert (found.model, found.search_provider, found.unbundled_plugins[0][0].package) == (
        "own/m",
        "brave",
        "@openclaw/brave-plugin",
    )
    assert [word for word in ("unrelated", "other/m") if word in json.dumps(found.settings)] == []


def test_a_gateway_is_kept_only_after_tools_and_files_that_leave_it_as_it_was(tmp_path):
    assert not state_reset.may_have_changed_gateway(["exec", "tool_call", "web_search"], [tmp_path])
    assert state_reset.may_have_changed_gateway(["exec", "a_future_tool"], [tmp_path])
    (tmp_path / "skills").mkdir()
    assert state_reset.may_have_changed_gateway([], [tmp_path])


def test_an_ordinary_header_does_not_stand_for_the_key(borrow):
    own = {"headers": {"X-Title": "Me"}, "localService": {"command": "serve"}}
    found = borrow(CLAUDE | {"models": {"providers": {"anthropic": own}}}, ANTHROPIC_API_KEY="sk-own")
    assert found.settings["models"]["providers"]["anthropic"] == {"headers": {"X-Title": "Me"}, "apiKey": "sk-own"}


@pytest.mark.parametrize(("name", "sent"), [("Qwen/Qwen3", "Qwen/Qwen3"), ("local/m", "m"), ("custom/a/b", "a/b")])
def test_the_name_that_a_server_is_asked_for(borrow, name, sent):
    found = borrow({}, model_resolution.ModelSpec(name, api_base="http://127.0.0.1:9/v1"))
    assert found.model.partition("/")[2] == sent


def test_an_openai_model_is_kept_out_of_the_codex_harness(borrow):
    lent = borrow({"agents": {"defaults": {"model": "openai/gpt"}}}, OPENAI_API_KEY="sk-0123456789")
    assert lent.settings["agents"]["defaults"]["models"] == {"openai/gpt": {"agentRuntime": {"id": "openclaw"}}}
