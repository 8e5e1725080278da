"""A copy from its making to its removal."""

import asyncio
import logging
import os
import re
import subprocess
import tempfile
from collections.abc import AsyncIterator, Iterator
from contextlib import asynccontextmanager, contextmanager, suppress
from pathlib import Path

from ...core import paths, writing
from ...core.errors import Unavailable, WriteFailed
from ..config.config_file import as_text
from ..errors import ConfigRejected
from ..gateway.private_gateway import PrivateGateway, temporary_home
from ..rpc.endpoint import Endpoint
from . import confinement, path_mapping, populate_home
from .source_setup import SourceSetup

_log = logging.getLogger(__name__)

PREFIX = "clawprof-copy-"
_ROOM_MB = 200
# With less than this left, a gateway's failure is put down to the disk.
_FULL_MB = 20
_COMMAND_TIMEOUT_S = 300


class GatewayCopy:
    def __init__(self, original: SourceSetup, home: Path) -> None:
        self.original, self.home = original, home
        furnished = populate_home.furnish(original, home)
        self._gateway = PrivateGateway(original.installation, furnished.settings, home)
        own = self._gateway.env
        # The user's PATH decides which skills are listed, and finds their MCP servers.
        path = [str(original.installation.node.parent), furnished.env.get("PATH", own["PATH"])]
        self._env = furnished.env | own | {"PATH": os.pathsep.join(path)}
        self._texts = [as_text(furnished.settings), *self._env.values()]

    @property
    def endpoint(self) -> Endpoint:
        return self._gateway.endpoint

    def _command(self, *arguments: str) -> list[str]:
        return confinement.confined(self._gateway.command(*arguments), self.original, self.home, self._texts)

    async def openclaw(self, *arguments: str, config: Path | None = None) -> tuple[int, str]:
        """OpenClaw's own command line, in the copy. Gives the exit code and the output."""
        env = self._env | ({"OPENCLAW_CONFIG_PATH": str(config)} if config else {})
        output = self.home / "command.out"  # Through a pipe, Node cuts a long output short.
        with writing.writing_to(output), output.open("wb") as file:
            quiet = subprocess.DEVNULL
            process = await asyncio.create_subprocess_exec(
                *self._command(*arguments),
                stdin=quiet,
                stdout=file,
                stderr=quiet,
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
        writing.check_room(self.home, _FULL_MB)
        return code, output.read_text(encoding="utf-8", errors="replace")

    @asynccontextmanager
    async def launched(self) -> AsyncIterator["GatewayCopy"]:
        try:
            self._gateway.launch(self._command("gateway", "run"), self._env)
            yield self
        except Unavailable as problem:
            raise self.explained(problem) from None
        finally:
            self._gateway.stop()

    async def ready(self) -> None:
        try:
            await asyncio.to_thread(self._gateway.wait)
        except ConfigRejected as problem:
            raise ConfigRejected("copy_rejected", **problem.values) from None

    def failed_servers(self) -> frozenset[str]:
        """The MCP servers that its gateway could not start."""
        said = self._gateway.output.read_text(encoding="utf-8", errors="replace")
        return frozenset(re.findall(r'failed to start server "([^"]+)"', said))

    def explained(self, problem: Unavailable) -> WriteFailed | Unavailable:
        try:
            writing.check_room(self.home, _FULL_MB)
        except WriteFailed:
            return WriteFailed("disk_full", path=self.home.parent, reason="ENOSPC")
        return problem


@contextmanager
def made(original: SourceSetup) -> Iterator[GatewayCopy]:
    try:
        parent = Path(tempfile.gettempdir())
    except OSError:  # None of the usual places takes a file.
        parent = paths.cache() / "copies"
    # A gateway that runs as a service may give its commands a temporary folder inside its state.
    if any(
        path_mapping.real(parent).is_relative_to(path_mapping.real(root)) for root in path_mapping.guarded(original)
    ):
        parent = paths.cache() / "copies"
    with temporary_home(PREFIX, parent) as home:
        writing.check_room(parent, _ROOM_MB)
        yield GatewayCopy(original, home)
