"""A gateway of our own, in a temporary home on a free loopback port. It never sees the user's state."""

import http.client
import logging
import os
import re
import secrets
import socket
import subprocess
import sys
import time
from contextlib import AbstractContextManager, closing, suppress
from pathlib import Path

import psutil

from ...core import folders, processes, reading, writing
from ...core.json_access import Json
from ..config import config_file, edits
from ..errors import ConfigRejected, GatewayStartFailed
from ..releases import Release
from ..rpc import endpoint
from . import supervisor
from .provision import Installation

_log = logging.getLogger(__name__)

PROCESS_FILE = "gateway.json"
_START_TIMEOUT_S = 240
_DISABLING_VARIABLES = (
    "OPENCLAW_DISABLE_BONJOUR",
    "OPENCLAW_NO_AUTO_UPDATE",
    "OPENCLAW_NO_RESPAWN",
    "OPENCLAW_OFFLINE",
    "OPENCLAW_SKIP_BROWSER_CONTROL_SERVER",
    "OPENCLAW_SKIP_CHANNELS",
    "OPENCLAW_SKIP_CRON",
    "DO_NOT_TRACK",
)


def build_loopback_settings(release: Release, base_url: str, model_ref: str) -> Json:
    """Return settings under which the model and both web tools use one OpenAI-compatible server at `base_url`."""
    provider, _, name = model_ref.partition("/")
    model = {"id": name, "name": name, "contextWindow": 200_000, "maxTokens": 4096}
    web: Json = {"search": {"provider": "ollama"}}
    if release.can_allow_fetch_host:
        web["fetch"] = {"ssrfPolicy": {"allowedHostnames": ["127.0.0.1"]}}
    return {
        "models": {
            "mode": "replace",
            "providers": {
                provider: {
                    "baseUrl": f"{base_url}/v1",
                    "apiKey": "unused",
                    "api": "openai-completions",
                    "models": [model | {"compat": {"supportsUsageInStreaming": True}}],
                },
                # Only for web_search: this provider needs no key and takes any address.
                "ollama": {"baseUrl": base_url, "api": "ollama", "models": []},
            },
        },
        "agents": {"defaults": {"model": {"primary": model_ref}}},
        "tools": {"deny": ["browser"], "web": web},
    }


def find_free_port() -> int:
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return int(probe.getsockname()[1])


def _kill_leftover(home: Path) -> None:
    """Kill a gateway whose supervisor has died and so cannot stop it."""
    if process := processes.find_running_process(reading.read_object_or_empty(home / PROCESS_FILE)):
        _log.debug("Ending the leftover gateway %d", process.pid)
        supervisor.kill_process_tree(process)


def create_temporary_home(
    prefix: str = "clawprof-gateway-", parent: Path | None = None
) -> AbstractContextManager[Path]:
    return folders.make_temporary_folder(prefix, parent, _kill_leftover)


def _parse_unknown_keys(output: str) -> list[edits.Key]:
    sections = re.findall(r'([\w.<>-]+): Unrecognized keys?: ((?:"[^"]+",? ?)+)', output)
    return [
        (*(() if section == "<root>" else section.split(".")), name)
        for section, names in sections
        for name in re.findall('"([^"]+)"', names)
    ]


class PrivateGateway:
    """A gateway process. Use it as a context manager, and call `start` once its home has been populated."""

    def __init__(self, installation: Installation, settings: Json, home: Path, own: Json | None = None) -> None:
        """Write the config. `own` adds clawprof's own settings; an untested release drops those that it rejects."""
        self._installation, self.home = installation, home
        self.port = find_free_port()
        self.process: psutil.Process | None = None
        self._supervisor: subprocess.Popen[bytes] | None = None
        self.output_path = self.home / "gateway.out"
        self.env = {
            "HOME": str(self.home),
            "TMPDIR": str(self.home / "tmp"),
            "PATH": os.pathsep.join([str(installation.node.parent), str(Path(sys.executable).parent), os.defpath]),
            **dict.fromkeys(_DISABLING_VARIABLES, "1"),
        }
        auth = {"mode": "token", "token": secrets.token_hex(16)}
        release = Release(installation.version)
        base: Json = {
            "gateway": {"mode": "local", "port": self.port, "bind": "loopback", "auth": auth},
            "update": {"checkOnStart": False},
            "discovery": {"mdns": {"mode": "off"}},
            "logging": {"file": str(self.home / "gateway.log")},
            "models": {release.catalog_refresh_key: {"enabled": False}},
            "agents": {"defaults": {"heartbeat": {"every": "0m"}}},
        }
        if release.reviews_long_turns:
            base["skills"] = {"workshop": {"autonomous": {"mode": "off"}}}
        with writing.report_write_errors(self.home):
            (self.home / "tmp").mkdir(exist_ok=True)
        self._own_settings, self._given_settings = config_file.deep_merge(base, own or {}), settings
        self._write_config()

    def _write_config(self) -> None:
        content = config_file.format_config(config_file.deep_merge(self._own_settings, self._given_settings))
        writing.write_atomically(config_file.locate(self.env).config, content, private=True)

    def __enter__(self) -> "PrivateGateway":
        return self

    def __exit__(self, *_: object) -> None:
        self.stop()

    @property
    def endpoint(self) -> endpoint.Endpoint:
        return endpoint.find_endpoint(config_file.load(self.env), private=True)

    def build_command(self, *arguments: str) -> list[str]:
        return [str(self._installation.node), str(self._installation.script), *arguments]

    def start(self, command: list[str] | None = None, env: dict[str, str] | None = None) -> None:
        """Launch the gateway and wait for it. Pass `command` and `env` if a sandbox has the files in other places."""
        self.launch(command, env)
        self.wait_until_ready()

    def launch(self, command: list[str] | None = None, env: dict[str, str] | None = None) -> None:
        self._launched_with = command, env
        # Under the gateway's HOME, Python would not find packages that were installed for the user.
        supervised = [sys.executable, "-I", supervisor.__file__, str(Path(psutil.__file__).parents[1]), str(self.home)]
        with writing.report_write_errors(self.output_path), self.output_path.open("wb") as output:
            self._supervisor = subprocess.Popen(
                supervised + (command or self.build_command("gateway", "run")),
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=output,
                env=env or self.env,
                cwd=self.home,
                start_new_session=True,  # Keep Ctrl-C from the gateway, which must last until the run is saved.
            )
        assert self._supervisor.stdout is not None
        self.process = None
        with suppress(ValueError, psutil.Error):
            self.process = psutil.Process(int(self._supervisor.stdout.readline()))
            _log.debug(
                "Started OpenClaw %s as process %d on port %d", self._installation.version, self.process.pid, self.port
            )
            writing.write_atomically(
                self.home / PROCESS_FILE, writing.format_json(processes.identify_process(self.process.pid))
            )

    def wait_until_ready(self) -> None:
        deadline = time.monotonic() + _START_TIMEOUT_S
        while self.process and self.process.is_running() and time.monotonic() < deadline:
            if self._is_ready():
                _log.debug("The gateway on port %d is ready", self.port)
                return
            time.sleep(0.25)
        output = " ".join(self.output_path.read_text(encoding="utf-8", errors="replace").split())
        version, known = self._installation.version, edits.remove_keys(self._own_settings, _parse_unknown_keys(output))
        if known != self._own_settings and not Release(version).is_tested:
            self.stop()
            self._own_settings = known
            self._write_config()
            self.start(*self._launched_with)
            return
        # Its advice, to run `openclaw doctor`, is left out: that would act on the user's own config.
        if rejected := re.findall(r'Invalid config at .*?openclaw\.json\S* (.*?) Run "', output):
            raise ConfigRejected(
                "config_rejected", version=version, keys=re.sub(r"openclaw.json:\d+ — ", "", rejected[-1])
            )
        raise GatewayStartFailed("private_gateway", version=version, output=output[-400:])

    def _is_ready(self) -> bool:
        try:
            with closing(http.client.HTTPConnection("127.0.0.1", self.port, timeout=5)) as connection:
                connection.request("GET", "/readyz")
                return connection.getresponse().status == 200
        except (OSError, http.client.HTTPException):
            return False

    def stop(self) -> None:
        if self._supervisor:
            self._supervisor.communicate(b".")
            self._supervisor = None
            _log.debug("Stopped the gateway on port %d", self.port)
