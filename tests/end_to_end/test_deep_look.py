"""`doctor --deep` on onboarded set-ups, with plugins whose effects are known."""

import sys
from pathlib import Path

import pytest

from profiler.llm.tokenizer import estimate_tokens
from tests.end_to_end.test_experiments import listening
from tests.support import mcp_server, planted_plugins
from tests.support.namespace import isolated
from tests.support.onboarding import change_config, fetch, onboarded
from tests.support.planted_plugins import ADDED_TEXT, WAIT_MS, install_hook, install_plugin, plant_three_among_ten
from tests.support.released import breaks

pytestmark = pytest.mark.gateway
LOGIN = "sk-ant-oat01-made-up-login"


def plant_callers(rig, url):
    """Four reach a service, each in another way. Two fail, and one delays each tool call."""
    get = f'import("node:http").then(http => new Promise(done => http.get("{url}/get", done).on("error", done)))'
    program = f"""execFileSync("{sys.executable}", ["-c", "import urllib.request as r; r.urlopen('{url}/run')"])"""
    hooks = {
        "fetches": f'fetch("{url}/fetch").then(() => undefined, () => undefined)',
        "gets": f"{get}.then(() => undefined)",
        "runs": f'import("node:child_process").then(p => void p.{program}).catch(() => undefined)',
    }
    entries = {}
    for name, body in hooks.items():
        entries |= install_plugin(rig, name, f'api.on("before_prompt_build", () => {body})')
    entries |= install_plugin(rig, "broken", 'throw new Error("No.")')
    entries |= install_plugin(rig, "throws", 'api.on("before_prompt_build", () => { throw new Error("No.") })')
    entries |= install_plugin(rig, "guards", 'api.on("before_tool_call", () => new Promise(go => setTimeout(go, 400)))')
    entries |= install_plugin(rig, "imports", planted_plugins.HARMLESS)
    with (rig.gateway.home / ".openclaw/extensions/imports/index.js").open("a") as file:
        file.write(f'\nfetch("{url}/import").catch(() => undefined)')
    return entries


def look(setup, version="2026.9.6", *, with_callers=False, more=None):
    """Return the result, the calls that the model and the service had from it, and the size of a real prompt."""
    with listening() as (url, heard):

        def plant(rig):
            settings = plant_three_among_ten(rig)
            settings["plugins"]["entries"] |= plant_callers(rig, url) if with_callers else {}
            return settings | (more(rig) if more else {})

        with onboarded(setup, settings=plant, version=version) as rig:
            for message in ("Hello.", "Hello again."):
                rig.chat(message, "agent:main:main")
            rig.gateway.stop()
            real_tokens, reached = rig.model.served[0].prompt_tokens, set(heard)
            rig.model.served.clear()
            heard.clear()
            if setup == "claude-5":
                change_config(rig, {"models": {"providers": {"anthropic": {"apiKey": LOGIN, "auth": "token"}}}})
            result = rig.json("doctor", "--deep", "--max-seconds", "1")
            assert breaks("doctor --deep", result, folder=Path(result["report_file"]).parent) == []
            return result, len(rig.model.served) + len(heard), real_tokens, reached


def by_name(rows, key, value):
    return {row[key]: row[value] for row in rows}


def assert_planted_are_named(result):
    tokens, ms = by_name(result["context"]["parts"], "name", "tokens"), by_name(result["prep"], "owner", "ms")
    assert tokens["p5"] == pytest.approx(estimate_tokens(ADDED_TEXT), abs=2)
    assert ms["p8"] == pytest.approx(WAIT_MS, abs=100)
    assert (tokens["AGENTS.md"] > 500, tokens["weather"] > 20) == (True, True)


@pytest.fixture(scope="module", autouse=True)
def _fetched():
    fetch()


def test_with_only_a_login_it_names_each_planted_plugin_and_those_that_it_kept_from_their_service():
    result, calls, real_tokens, reached = isolated(look, "claude-5", with_callers=True)
    assert_planted_are_named(result)
    assert (calls, reached) == (0, {"/fetch", "/get", "/run", "/import"})
    assert result["context"]["total_tokens"] == pytest.approx(real_tokens, rel=0.03)
    assert (result["cache_break"]["owner"], result["model"]["wire"]) == ("p2", "anthropic-messages")
    assert result["cache_break"]["cost"]["usd_per_month"] > 0
    unmeasured, sources = by_name(result["not_measured"], "owner", "reason"), by_name(result["prep"], "owner", "source")
    assert unmeasured == dict.fromkeys(("fetches", "gets", "imports"), "service") | {"broken": "not_loaded"}
    assert (sources["runs"], sources["throws"], sources["p8"]) == ("estimated", "estimated", "measured")
    assert by_name(result["later"], "owner", "ms") == {"guards": pytest.approx(400, abs=100)}


@pytest.mark.parametrize(("setup", "runtime"), [("codex", "codex"), ("claude-code", "claude-cli")])
def test_another_runtime_runs_in_the_copy_too_and_its_limits_are_named(setup, runtime):
    result, calls, _, _ = isolated(look, setup)
    assert_planted_are_named(result)
    assert (calls, result["model"]["runtime"]) == (0, runtime)
    assert any("login" in note for note in result["notes"])
    # Codex adds the changed text to the end of the chat, and Claude Code keeps a chat's first system prompt.
    assert (result["cache_break"], result["cache"]["changing_plugins"]) == (None, ["p2"] if setup == "codex" else [])


@pytest.mark.long
@pytest.mark.parametrize(
    ("setup", "version"),
    [("gemini", "2026.9.6"), ("ollama", "2026.9.6"), ("responses", "2026.7.1-2"), ("completions", "2026.5.22")],
)
def test_each_wire_and_release(setup, version):
    fetch(version)
    result, calls, real_tokens, _ = isolated(look, setup, version)
    assert_planted_are_named(result)
    assert (calls, result["cache_break"]["owner"]) == (0, "p2")
    assert result["context"]["total_tokens"] == pytest.approx(real_tokens, rel=0.03)


def add_server_and_hook(rig):
    server = {"command": sys.executable, "args": [mcp_server.__file__, "8", "2"]}
    hook = install_hook(rig, "dawdles", "await new Promise(done => setTimeout(done, 5000))")
    return hook | {"mcp": {"servers": {"tracker": server}}, "tools": {"toolSearch": False}}


@pytest.mark.long
def test_a_server_is_traced_and_a_hook_of_the_users_own_is_found_by_halving():
    result, _, _, _ = isolated(look, "completions", more=add_server_and_hook)
    hooks, ms = by_name(result["prep"], "owner", "hooks"), by_name(result["prep"], "owner", "ms")
    assert hooks["tracker"]["initialize"] == pytest.approx(2000, abs=300)
    # The tests' gateways share two cores, so the six pairs of a halving scatter by most of a second.
    assert ms["dawdles"] == pytest.approx(5000, rel=0.2)
    assert by_name(result["context"]["parts"], "name", "tokens")["tracker"] > 1000
