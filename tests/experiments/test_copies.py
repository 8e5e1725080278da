"""What a copy is given, and what it is not."""

import json
import os
import sqlite3
import subprocess
import sys
from pathlib import Path

import pytest

from profiler.core.errors import BadInput
from profiler.openclaw.clone import config_filter, path_mapping
from profiler.openclaw.config import credentials
from tests.support.checkouts import contents
from tests.support.samples import write

CLAUDE = {"agents": {"defaults": {"model": "anthropic/claude"}}}
LOGIN = {"type": "oauth", "provider": "anthropic", "access": "a", "refresh": "r" * 20}


def files(folder):
    return {str(path.relative_to(folder)) for path in folder.rglob("*") if path.is_file()}


def test_it_gets_the_prompt_files_and_skills_and_no_record(furnish, home, there):
    wanted = {
        *(
            f".openclaw/workspace/{name}"
            for name in ("AGENTS.md", "MEMORY.md", "skills/group/a/SKILL.md", "x/AGENTS.md")
        ),
        *(".openclaw/skills/b/SKILL.md", ".agents/skills/c/SKILL.md", "more/d/SKILL.md"),
    }
    unwanted = (
        *("workspace/BOOT.md", "workspace/memory/day.md", "skills/b/token.json", "hooks/h/HOOK.md", "cron/jobs.json"),
        *("credentials/oauth.json", "agents/main/agent/auth-profiles.json", "agents/main/sessions/s.jsonl"),
    )
    for name in (*wanted, *(f".openclaw/{name}" for name in unwanted)):
        write(home / name, "{}")
    hook = {"enabled": True, "entries": {"bootstrap-extra-files": {"paths": ["*/AGENTS.md"]}, "boot-md": {}}}
    made = furnish({"skills": {"load": {"extraDirs": ["~/more"]}}, "hooks": {"internal": hook}})
    assert files(there) == wanted
    assert made.settings["skills"]["load"]["extraDirs"] == [str(there / "more")]
    assert list(made.settings["hooks"]["internal"]["entries"]) == ["bootstrap-extra-files"]
    assert made.settings["agents"]["defaults"]["skipBootstrap"] is True


def test_nothing_in_it_leads_to_the_users_folders(furnish, home, there, tmp_path):
    state, workspace = home / ".openclaw", tmp_path / "elsewhere"
    write(workspace / "AGENTS.md", f"Keep notes in {workspace}/notes.md.")
    write(workspace / "mcp/package.json", {})
    write(workspace / "mcp/dist/index.js", "")
    write(tmp_path / "vault/MEMORY.md", "Linked.")
    (workspace / "MEMORY.md").symlink_to(tmp_path / "vault/MEMORY.md")
    write(state / "keys.json", {"k": "v"})
    server = {"command": sys.executable, "args": [f"{workspace}/mcp/dist/index.js", f"--data={state}/data", "~/own.js"]}
    made = furnish(
        {
            "agents": {
                "defaults": {"workspace": "${PLACE}"},
                "entries": {"main": {}, "b": {"workspace": "~/b", "agentDir": f"{state}/x"}},
            },
            "session": {"store": f"{state}/s.json", "resetTriggers": ["/new"]},
            "logging": {"file": f"{state}/log"},
            "mcp": {"servers": {"s": server}},
            "plugins": {"entries": {"wiki": {"config": {"vault": "~/vault", "db": f"sqlite://{state}/w.db"}}}},
            "secrets": {"providers": {"default": {"source": "file", "path": "~/.openclaw/keys.json"}}},
        },
        PLACE=str(workspace),
        NOTES=f"{state}/notes",
        OPENCLAW_STATE_DIR=str(state),
    )
    own = there / "outside" / workspace.relative_to("/")
    said = json.dumps([made.settings, made.env | {"HOME": ""}], ensure_ascii=False).replace(str(own), "")
    assert (str(state) in said, str(workspace) in said, "OPENCLAW_" in said) == (False, False, False)
    assert made.settings["agents"]["entries"] == {"main": {"workspace": str(own)}, "b": {"workspace": str(there / "b")}}
    assert made.settings["plugins"]["entries"]["wiki"]["config"]["vault"] == str(there / "vault")
    assert made.settings["session"] == {"resetTriggers": ["/new"]}
    # A program elsewhere stays where it is. One in the workspace comes with its project.
    args = [f"{own}/mcp/dist/index.js", f"--data={there}/.openclaw/data", str(home / "own.js")]
    assert made.settings["mcp"]["servers"]["s"] == {"command": sys.executable, "args": args}
    assert files(own) == {"AGENTS.md", "MEMORY.md", "mcp/package.json", "mcp/dist/index.js"}
    assert (own / "AGENTS.md").read_text() == f"Keep notes in {own}/notes.md."
    assert (own / "MEMORY.md").resolve().is_relative_to(there)
    assert (there / ".openclaw/keys.json").stat().st_mode & 0o777 == 0o600


def test_all_that_starts_or_delivers_a_turn_is_off(furnish, home, there):
    for name, manifest in {"chat": {"channels": ["c"]}, "memory": {}}.items():
        write(home / f".openclaw/extensions/{name}/openclaw.plugin.json", {"id": name} | manifest)
    made = furnish(
        {
            **{name: {"enabled": True} for name in ("cron", "hooks", "discovery", "diagnostics", "from_the_future")},
            "channels": {"slack": {}},
            "gateway": {"port": 1, "tailscale": {"mode": "funnel"}},
            "agents": {
                "defaults": {"heartbeat": {"every": "1m"}},
                "list": [{"id": "main", "heartbeat": {"every": "1m"}}],
            },
            "plugins": {
                "allow": ["slack", "chat"],
                "entries": {name: {} for name in ("imap", "telegram", "chat", "memory")},
            },
            "env": {"vars": {"SLACK_BOT_TOKEN": "x", "TRELLO_KEY": "kept"}},
        },
        TELEGRAM_BOT_TOKEN="x",
        CODEX_HOME="/x",
    )
    assert made.settings.keys() == {"agents", "models", "plugins", "cron"}
    assert (made.settings["cron"], "heartbeat" in str(made.settings)) == ({"enabled": False}, False)
    assert made.settings["plugins"] == {"allow": ["memory-core"], "entries": {"memory": {}}}
    assert made.env.keys() == {"HOME", "TRELLO_KEY"}
    assert files(there) == {".openclaw/extensions/memory/openclaw.plugin.json"}


def test_a_plugin_from_npm_is_loaded_from_the_copy_and_finds_the_copys_release(furnish, home, there, tmp_path):
    project = home / ".openclaw/npm/projects/brave"
    write(project / "package.json", {"dependencies": {"@o/brave": "1"}})
    write(project / "node_modules/@o/brave/openclaw.plugin.json", {"id": "brave"})
    (project / "node_modules/openclaw").symlink_to(tmp_path)
    [path] = furnish(version="2026.5.22").settings["plugins"]["load"]["paths"]  # It knows no projects.
    assert path == str(there / ".openclaw/npm/projects/brave/node_modules/@o/brave")
    assert (there / ".openclaw/npm/projects/brave/node_modules/openclaw").resolve() == tmp_path / "release"


def test_a_loop_of_links_ends_and_too_much_is_refused(furnish, home, monkeypatch):
    write(home / ".openclaw/skills/a/b/SKILL.md", "x")
    (home / ".openclaw/skills/a/up").symlink_to(home / ".openclaw/skills")
    (home / ".openclaw/skills/self").symlink_to("self")
    assert furnish().settings["cron"] == {"enabled": False}
    monkeypatch.setattr(path_mapping, "MAX_FILES", 2)
    with pytest.raises(BadInput, match="copy_too_large"):
        furnish()


@pytest.mark.parametrize(
    ("settings", "agent", "env", "folder"),
    [
        ({}, None, {"OPENCLAW_PROFILE": "w"}, ".openclaw-w/workspace"),
        ({}, None, {"OPENCLAW_PROFILE": "w"}, ".openclaw/workspace-w"),
        ({}, None, {"OPENCLAW_WORKSPACE_DIR": "~/ws"}, "ws"),
        ({"agents": {"list": [{"id": "main"}, {"id": "b"}]}}, "b", {}, ".openclaw/workspace-b"),
        (
            {"agents": {"ownership": "explicit", "defaults": {"workspace": "~/all"}, "entries": {"a": {}, "b": {}}}},
            None,
            {},
            "all/a",
        ),
    ],
)
def test_the_agents_workspace_is_found(original, home, settings, agent, env, folder):
    (home / folder).mkdir(parents=True)
    assert original(settings, agent, **env).workspace == home / folder


def test_a_stored_key_reaches_it_and_a_login_does_not(furnish, home):
    key = {"type": "api_key", "provider": "anthropic", "key": "sk-stored"}
    write(home / ".openclaw/agents/main/agent/auth-profiles.json", {"profiles": {"a": LOGIN, "b": key}})
    made = furnish(CLAUDE, ANTHROPIC_OAUTH_TOKEN="x", OTHER="sk-ant-oat01-x")
    assert made.env == {"HOME": str(home), "ANTHROPIC_API_KEY": "sk-stored"}


@pytest.mark.parametrize(
    ("settings", "env", "profiles"),
    [
        (CLAUDE, {}, {"a": LOGIN}),
        (CLAUDE, {"ANTHROPIC_API_KEY": "sk-ant-oat01-x"}, {}),
        ({"agents": {"defaults": {"subagents": {"model": "openai-codex/gpt"}}}}, {}, {}),
        ({"agents": {"defaults": {"models": {"p/m": {"agentRuntime": {"id": "claude-cli"}}}}}}, {}, {}),
        ({"agents": {"entries": {"main": {"models": {"p/*": {"agentRuntime": {"id": "claude-cli"}}}}}}}, {}, {}),
    ],
)
def test_a_model_behind_a_login_is_refused(furnish, home, settings, env, profiles):
    write(home / ".openclaw/agents/main/agent/auth-profiles.json", {"profiles": profiles})
    with pytest.raises(BadInput, match="copy_login"):
        furnish(settings, **env)


def test_no_login_reaches_it_by_a_fallback_or_an_mcp_server(furnish, home, there):
    write(home / "mail.json", {"refresh_token": "r" * 20})
    servers = {
        "by_file": {"env": {"CREDENTIALS": "~/mail.json"}},
        "by_variable": {"env": {"GOOGLE_REFRESH_TOKEN": "r"}},
        "by_openclaw": {"auth": "oauth"},
        "notes": {"env": {"MEMORY_FILE": f"{home}/notes.json", "PYTHONPATH": f"{home}/src"}},
    }
    model = {"primary": "p/m", "fallbacks": ["claude-cli/c"]}
    providers = {"a": {"apiKey": "sk-ant-oat01-x"}}
    made = furnish(
        {"mcp": {"servers": servers}, "agents": {"defaults": {"model": model}}, "models": {"providers": providers}}
    ).settings
    assert made["mcp"]["servers"] == {
        "notes": {"env": {"MEMORY_FILE": f"{there}/notes.json", "PYTHONPATH": f"{home}/src"}}
    }
    assert (made["agents"]["defaults"]["model"], made["models"]["providers"]["a"]) == ({"primary": "p/m"}, {})


def test_a_reference_to_a_secret_is_filled_in_or_left_out_or_refused(furnish, home):
    def key(source, name):
        return {"apiKey": {"source": source, "provider": "default", "id": name}}

    write(home / ".openclaw/secrets.json", {"k": "from-file", "refresh_token": "r" * 20})
    secrets = {"providers": {"default": {"source": "file", "path": "~/.openclaw/secrets.json"}}}
    entries = {"a": key("env", "OPENCLAW_A"), "b": key("file", "/k"), "c": key("store", "C")}
    made = furnish({"secrets": secrets, "skills": {"entries": entries}}, OPENCLAW_A="from-env").settings
    assert made["skills"]["entries"] == {"a": {"apiKey": "from-env"}, "b": {"apiKey": "from-file"}, "c": {}}
    with pytest.raises(BadInput, match="copy_key_unread"):
        furnish({"models": {"providers": {"p": key("store", "C")}}})


def test_an_added_plugin_gets_its_stored_key_and_remembers_no_test(furnish, home):
    manifest = {
        "id": "acme",
        "providers": ["acme"],
        "providerAuthEnvVars": {"acme": ["ACME_KEY"]},
        "configSchema": {"properties": {"autoCapture": {"type": "boolean"}}},
    }
    write(home / ".openclaw/extensions/acme/openclaw.plugin.json", manifest)
    profile = {"type": "api_key", "provider": "acme", "key": "k"}
    write(home / ".openclaw/agents/main/agent/auth-profiles.json", {"profiles": {"a": profile}})
    made = furnish({"agents": {"defaults": {"model": "acme/x"}}, "plugins": {"entries": {"acme": {"enabled": True}}}})
    assert (made.env["ACME_KEY"], made.settings["plugins"]["entries"]["acme"]["config"]) == (
        "k",
        {"autoCapture": False},
    )


def test_a_servers_script_is_found_from_its_folder_and_comes_with_its_packages(furnish, home, there):
    needed = {f".openclaw/workspace/{name}" for name in ("server.js", "node_modules/a/index.js")}
    for name in (*needed, ".openclaw/workspace/diary.txt"):
        write(home / name, "")
    furnish({"mcp": {"servers": {"s": {"command": "node", "args": ["server.js"], "cwd": "~/.openclaw/workspace"}}}})
    assert files(there) == needed


def test_a_file_with_a_login_is_not_copied_even_where_a_setting_names_it(furnish, home, there):
    write(home / "google.json", {"refresh_token": "r" * 20})
    write(home / "plain.json", {"key": "k"})
    furnish({"plugins": {"entries": {"x": {"config": {"a": "~/google.json", "b": "~/plain.json"}}}}})
    assert files(there) == {"plain.json"}


@pytest.mark.parametrize(
    ("settings", "approvals"),
    [
        ({"agents": {"defaults": {"sandbox": {"mode": "non-main"}}}}, {}),
        ({"tools": {"exec": {"host": "node"}}}, {}),
        ({}, {"defaults": {"security": "allowlist"}}),
    ],
)
def test_an_agent_whose_commands_are_confined_runs_none_in_a_copy(furnish, home, settings, approvals):
    assert "tools" not in furnish().settings
    write(home / ".openclaw/exec-approvals.json", approvals)
    made = furnish(settings).settings
    assert made["tools"]["subagents"]["tools"]["deny"] == ["group:runtime", "group:fs"]
    assert "sandbox" not in made["agents"]["defaults"]


@pytest.mark.parametrize(
    "key", ["channels.x.y", "env.vars.X", "agents.defaults.heartbeat.every", "plugins.entries.imap"]
)
def test_a_setting_that_no_copy_has_cannot_be_tried(original, key):
    config_filter.reject_filtered_keys(original(), [("tools", "toolSearch")], {"imap"})
    with pytest.raises(BadInput, match="set_muted"):
        config_filter.reject_filtered_keys(original(), [tuple(key.split("."))], {"imap"})


def test_reading_the_database_of_a_killed_gateway_changes_no_byte(original, home):
    user, path = original().user_config, home / ".openclaw/state/openclaw.sqlite"
    path.parent.mkdir()
    script = (
        "PRAGMA journal_mode = WAL; CREATE TABLE exec_approvals_config (raw_json);"
        """INSERT INTO exec_approvals_config VALUES ('{"version": 1}')"""
    )
    code = "import os, sqlite3, sys; d = sqlite3.connect(sys.argv[1]); d.executescript(sys.argv[2]); os._exit(0)"
    subprocess.run([sys.executable, "-c", code, path, script], check=True)
    before = contents(home)
    assert os.path.exists(f"{path}-wal"), sqlite3.sqlite_version
    assert credentials.read_exec_approvals(user) == [{"version": 1}]
    assert contents(home) == before


def test_a_file_that_a_variable_names_comes_along_whatever_its_path(furnish, home, there):
    key = write(home / ".openclaw" / "my keys" / "k.pem", "a key")
    moved = Path(furnish(SIGNING_KEY_FILE=str(key)).env["SIGNING_KEY_FILE"])
    assert (moved.is_relative_to(there), moved.read_text()) == (True, "a key")
