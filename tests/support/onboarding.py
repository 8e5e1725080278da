"""Gateways whose config came from `openclaw onboard`, one set-up for each wire and runtime.

Call `fetch` first, and `onboarded` only inside `namespace.isolated`. On OpenClaw's own runtime,
`namespace.in_own_network` will do too, and a suite needs it to make its sandbox.
"""

import json
import os
import socket
import subprocess
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from profiler.core import paths
from profiler.core.json_access import Json
from profiler.openclaw.clone import mock_route
from profiler.openclaw.config import config_file
from profiler.openclaw.gateway import provision
from profiler.openclaw.gateway.private_gateway import PrivateGateway, create_temporary_home
from profiler.openclaw.releases import PINNED_VERSION, Release
from profiler.simulator.behaviour import Behaviour
from profiler.simulator.server import OLLAMA_MODEL, Simulator
from tests.support.rig import Rig

CLAUDE_CODE = "@anthropic-ai/claude-code@2.1.358"
CODEX = "@openclaw/codex@2026.9.5"
MADE_UP_KEY = "sk-made-up-key-for-a-simulated-model"


def _announce(what: str = "a runtime") -> None:
    print(f"Fetching {what}", file=sys.stderr)


def _claude_code_modules() -> Path:
    return provision.install_from_npm("claude-code-2.1.358", provision.install_node(_announce), _announce, CLAUDE_CODE)


def _codex_npm_settings() -> dict[str, str]:
    """OpenClaw installs the plugin itself. It can do so offline from a cache, given the address that filled it."""
    folder, node = paths.get_cache_dir() / "codex-2026.9.5", provision.install_node(_announce)
    cache, address = folder / "npm-cache", folder / "registry.txt"
    provision.install_from_npm(folder.name, node, _announce, "--cache", str(cache), "--legacy-peer-deps", CODEX)
    if not address.exists():
        provision.run_npm(node, "view", "--cache", str(cache), CODEX, cwd=folder).check_returncode()
        address.write_text(provision.run_npm(node, "config", "get", "registry", cwd=folder).stdout.strip())
    return {"npm_config_offline": "true", "npm_config_cache": str(cache), "npm_config_registry": address.read_text()}


def fetch(version: str = PINNED_VERSION) -> None:
    provision.install_node(_announce)
    provision.install_openclaw(version, _announce)
    _claude_code_modules()
    _codex_npm_settings()


def _openclaw(rig: Rig, *arguments: str) -> None:
    done = subprocess.run(rig.gateway.build_command(*arguments), env=rig.gateway.env, capture_output=True, text=True)
    if done.returncode:
        raise RuntimeError(f"openclaw {arguments} failed: {done.stdout[-2000:]}{done.stderr[-2000:]}")


def _onboard(rig: Rig, *choice: str) -> None:
    port = str(rig.gateway.port)
    quiet = ("--skip-health", "--skip-daemon", "--skip-channels", "--skip-ui")
    _openclaw(rig, "onboard", "--non-interactive", "--accept-risk", *quiet, "--gateway-port", port, *choice)


def _custom(compatibility: str, path: str) -> Callable[[Rig], Json]:
    def onboard(rig: Rig) -> Json:
        _onboard(
            rig,
            *("--auth-choice", "custom-api-key", "--custom-api-key", MADE_UP_KEY, "--custom-provider-id", "relay"),
            *("--custom-base-url", rig.model.url + path, "--custom-model-id", "steady"),
            *("--custom-compatibility", compatibility),
        )
        return {}

    return onboard


def _moved(provider: str, api: str, url: str) -> Json:
    """A built-in provider keeps its models at another address."""
    return {"models": {"providers": {provider: {"baseUrl": url, "api": api, "models": []}}}}


def _gemini(rig: Rig) -> Json:
    _onboard(rig, "--auth-choice", "gemini-api-key", "--gemini-api-key", MADE_UP_KEY)
    return _moved("google", "google-generative-ai", f"{rig.model.url}/v1beta")


def _ollama(rig: Rig) -> Json:
    _onboard(rig, "--auth-choice", "ollama", "--custom-base-url", rig.model.url, "--custom-model-id", OLLAMA_MODEL)
    return {}


def _anthropic_key(rig: Rig) -> Json:
    _onboard(rig, "--auth-choice", "apiKey", "--anthropic-api-key", MADE_UP_KEY)
    return _moved("anthropic", "anthropic-messages", rig.model.url)


def _claude_code(rig: Rig) -> Json:
    quiet = mock_route.CLAUDE_CODE_QUIET
    env = {"ANTHROPIC_BASE_URL": rig.model.url, "ANTHROPIC_API_KEY": MADE_UP_KEY, **dict.fromkeys(quiet, "1")}
    (rig.gateway.home / ".claude").mkdir()
    (rig.gateway.home / ".claude" / "settings.json").write_text(json.dumps({"env": env}))
    rig.gateway.env["PATH"] = os.pathsep.join([str(_claude_code_modules() / ".bin"), rig.gateway.env["PATH"]])
    rig.gateway.env |= dict.fromkeys(quiet, "1")
    _onboard(rig, "--auth-choice", "skip")
    model = "anthropic/claude-opus-5"
    defaults = {"model": {"primary": model}, "models": {model: {"agentRuntime": {"id": "claude-cli"}}}}
    return {"agents": {"defaults": defaults}}


def _codex(rig: Rig) -> Json:
    rig.gateway.env |= _codex_npm_settings() | {"OPENAI_API_KEY": MADE_UP_KEY}
    _openclaw(rig, "plugins", "install", f"npm:{CODEX}", "--accept-capabilities")
    _onboard(rig, "--auth-choice", "openai-api-key", "--openai-api-key", MADE_UP_KEY)
    server = mock_route.build_codex_server(rig.model.url)
    return {"plugins": {"entries": {"codex": {"config": {"appServer": server}}}}}


@dataclass(frozen=True)
class Setup:
    wire: str
    runtime: str
    onboard: Callable[[Rig], Json]  # Returns the settings that point the result at the simulator.


SETUPS = {
    "completions": Setup("chat completions", "openclaw", _custom("openai", "/v1")),
    "responses": Setup("Responses", "openclaw", _custom("openai-responses", "/v1")),
    "anthropic": Setup("Anthropic", "openclaw", _custom("anthropic", "")),
    "gemini": Setup("Gemini", "openclaw", _gemini),
    "ollama": Setup("Ollama", "openclaw", _ollama),
    "claude-5": Setup("Anthropic", "openclaw", _anthropic_key),
    "codex": Setup("Responses", "codex", _codex),
    "claude-code": Setup("Anthropic", "claude-cli", _claude_code),
}


def _offline_settings(rig: Rig, release: Release, onboarded_config: Json) -> Json:
    """The simulator serves both web tools, and nothing else calls a model."""
    settings: Json = {"tools": {"web": {"search": {"provider": "ollama"}}}}
    if "ollama" not in onboarded_config.get("models", {}).get("providers", {}):
        settings["models"] = {"providers": {"ollama": {"baseUrl": rig.model.url, "api": "ollama", "models": []}}}
    if release.can_allow_fetch_host:
        settings["tools"]["web"]["fetch"] = {"ssrfPolicy": {"allowedHostnames": ["127.0.0.1"]}}
        settings |= {"telemetry": {"enabled": False}, "memory": {"search": {"enabled": False}}}
        settings["agents"] = {"defaults": {"utilityModel": ""}}
    return settings


def change_config(rig: Rig, settings: Json) -> None:
    path = config_file.locate(rig.gateway.env).config
    path.write_text(config_file.format_config(config_file.deep_merge(json.loads(path.read_bytes()), settings)))


@contextmanager
def onboarded(
    setup: str,
    behaviour: Behaviour | None = None,
    settings: Callable[[Rig], Json] = lambda _: {},
    version: str = PINNED_VERSION,
) -> Iterator[Rig]:
    """A running gateway with the skill. `settings` may also add files and variables before it starts."""
    if [name for _, name in socket.if_nameindex() if name.startswith(("e", "w"))]:
        raise RuntimeError("An onboarded gateway runs only inside namespace.isolated.")
    installation = provision.install_openclaw(version)
    with (
        Simulator(behaviour) as model,
        create_temporary_home() as home,
        PrivateGateway(installation, {}, home) as gateway,
    ):
        rig = Rig(model, gateway)
        change_config(rig, SETUPS[setup].onboard(rig))
        written = json.loads(config_file.locate(gateway.env).config.read_bytes())
        change_config(rig, _offline_settings(rig, Release(version), written))
        change_config(rig, settings(rig))
        rig.json("skill", "install")
        gateway.start()
        model.served.clear()
        yield rig
