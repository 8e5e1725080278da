"""Create, run and remove a copy of the user's gateway."""

import asyncio
import logging
import os
import re
import subprocess
import tempfile
from collections.abc import AsyncIterator, Iterator
from contextlib import asynccontextmanager, contextmanager, suppress
from pathlib import Path

import psutil

from ...core import paths, writing
from ...core.errors import Unavailable, WriteFailed
from ..config.config_file import format_config
from ..errors import ConfigRejected
from ..gateway.private_gateway import PrivateGateway, create_temporary_home
from ..rpc.endpoint import Endpoint
from . import confinement, path_mapping, populate_home
from .plugin_trace import PluginTrace
from .source_setup import SourceSetup

_log = logging.getLogger(__name__)

HOME_PREFIX = "clawprof-copy-"
_REQUIRED_FREE_MB = 200
# With less free space than this, a gateway's failure is blamed on the disk.
_DISK_FULL_MB = 20
_COMMAND_TIMEOUT_S = 300


class GatewayCopy:
    def __init__(self, setup: SourceSetup, home: Path) -> None:
        self.setup, self.home = setup, home
        populated = populate_home.populate(setup, home)
        self.workspace = populated.workspace
        self._gateway = PrivateGateway(setup.installation, populated.settings, home)
        gateway_env = self._gateway.env
        # The user's PATH decides which skills are listed, and finds their MCP servers.
        path = [str(setup.installation.node.parent), populated.env.get("PATH", gateway_env["PATH"])]
        self._env = populated.env | gateway_env | {"PATH": os.pathsep.join(path)}
        self._settings_and_env = [format_config(populated.settings), *self._env.values()]
        self.trace = (
            PluginTrace(home / "tracer", setup, populated.settings, self._gateway.port) if setup.mock_url else None
        )

    @property
    def endpoint(self) -> Endpoint:
        return self._gateway.endpoint

    def restore_paths(self, text: str, package_root: str | None) -> str:
        """Put the user's own paths in place of the copy's. `package_root` is the folder of their OpenClaw."""
        release = str(self.setup.installation.script.parent)
        return path_mapping.restore_paths(text.replace(release, package_root or release), self.setup, self.home)

    def list_processes(self) -> list[psutil.Process]:
        with suppress(psutil.Error):
            if root := self._gateway.process:
                return [root, *root.children(recursive=True)]
        return []

    def _build_command(self, *arguments: str) -> list[str]:
        node, *rest = self._gateway.build_command(*arguments)
        command = [node, *(("--require", str(self.trace.script)) if self.trace else ()), *rest]
        return confinement.wrap_command(command, self.setup, self.home, self._settings_and_env)

    async def run_openclaw(self, *arguments: str, config: Path | None = None) -> tuple[int, str]:
        """Run an `openclaw` command in the copy, and return its exit code and output."""
        env = self._env | ({"OPENCLAW_CONFIG_PATH": str(config)} if config else {})
        output = self.home / "command.out"  # Through a pipe, Node cuts a long output short.
        with writing.report_write_errors(output), output.open("wb") as file:
            process = await asyncio.create_subprocess_exec(
                *self._build_command(*arguments),
                stdin=subprocess.DEVNULL,
                stdout=file,
                stderr=subprocess.DEVNULL,
                env=env,
                cwd=self.home,
                start_new_session=True,
            )
        _log.debug("Started openclaw %s as process %d", " ".join(arguments[:2]), process.pid)
        try:
            with suppress(asyncio.TimeoutError):
                await asyncio.wait_for(process.wait(), _COMMAND_TIMEOUT_S)
        finally:
            with suppress(ProcessLookupError):
                process.kill()
            code = await process.wait()
            _log.debug("Process %d exited with %d", process.pid, code)
        writing.check_free_space(self.home, _DISK_FULL_MB)
        return code, output.read_text(encoding="utf-8", errors="replace")

    @asynccontextmanager
    async def launch(self) -> AsyncIterator["GatewayCopy"]:
        try:
            self._gateway.launch(self._build_command("gateway", "run"), self._env)
            yield self
        except Unavailable as error:
            raise self.explain_failure(error) from None
        finally:
            self._gateway.stop()

    async def wait_until_ready(self) -> None:
        try:
            await asyncio.to_thread(self._gateway.wait_until_ready)
        except ConfigRejected as error:
            raise ConfigRejected("copy_rejected", **error.values) from None

    def read_failed_servers(self) -> frozenset[str]:
        """Return the MCP servers that the gateway's log says it could not start."""
        return self._search_output(r'failed to start server "([^"]+)"')

    def read_failed_plugins(self) -> frozenset[str]:
        return self._search_output(r"\[plugins\] (\S+) failed (?:to load|during register)")

    def _search_output(self, pattern: str) -> frozenset[str]:
        return frozenset(re.findall(pattern, self._gateway.output_path.read_text(encoding="utf-8", errors="replace")))

    def explain_failure(self, error: Unavailable) -> WriteFailed | Unavailable:
        """Return a "disk full" error if the disk is nearly full, and otherwise `error` itself."""
        try:
            writing.check_free_space(self.home, _DISK_FULL_MB)
        except WriteFailed:
            return WriteFailed("disk_full", path=self.home.parent, reason="ENOSPC")
        return error


@contextmanager
def create_copy(setup: SourceSetup) -> Iterator[GatewayCopy]:
    """Copy the user's set-up, which can be up to 2 GB, into a temporary home, and remove it afterwards."""
    try:
        parent = Path(tempfile.gettempdir())
    except OSError:  # None of the usual temporary folders is writable.
        parent = paths.get_cache_dir() / "copies"
    # A gateway that runs as a service may give its commands a temporary folder inside its state.
    if any(
        path_mapping.resolve_links(parent).is_relative_to(path_mapping.resolve_links(root))
        for root in path_mapping.list_protected_paths(setup)
    ):
        parent = paths.get_cache_dir() / "copies"
    with create_temporary_home(HOME_PREFIX, parent) as home:
        writing.check_free_space(parent, _REQUIRED_FREE_MB)
        yield GatewayCopy(setup, home)
