"""The sandbox in which one attempt's commands run. Closing it ends every process that they started."""

import asyncio
import json
import re
import shlex
from collections.abc import AsyncIterator, Callable, Iterable
from contextlib import AsyncExitStack, asynccontextmanager, suppress

from . import network
from .layout import SandboxLayout
from .resource_limits import Resource, ResourceLimits, watch_resources

# Only the command sandbox sets this, so that the self-test can tell where its command ran.
MARK = "CLAWPROF_SANDBOX"
_SERVICE_TIMEOUT_S = 60
_EXPORT = re.compile(r"^\s*export\s+\w+=.*$", re.MULTILINE)


class ServiceFailed(Exception):
    pass


@asynccontextmanager
async def open_command_sandbox(
    layout: SandboxLayout,
    withheld: Iterable[str],
    timeout_s: float,
    on_exceeded: Callable[[Resource], object],
    service: str = "",
    *,
    offline: bool = False,
) -> AsyncIterator[None]:
    """A task with a mock service has no way out: that service's ports are fixed, and it listens on every interface."""
    listener, reach = layout.listener.fileno(), "none" if service or offline else layout.mounts.network
    limits, slirp = ResourceLimits.for_task(timeout_s, layout.workspace), layout.mounts.slirp
    command = [layout.python, "-I", "-S", f"{layout.scripts}/command_server.py", str(listener), str(limits.disk_bytes)]
    process = await asyncio.create_subprocess_exec(
        *layout.command_sandbox(reach).command(*command, as_init=True),
        stdin=asyncio.subprocess.PIPE,
        stdout=asyncio.subprocess.PIPE,
        stderr=asyncio.subprocess.DEVNULL,
        env={},
        pass_fds=[listener],
        start_new_session=True,
    )
    assert process.stdin is not None
    stdin = process.stdin

    def send(env: dict[str, str]) -> None:
        # OpenClaw puts this before the PATH in each command. Left empty, it would stand for the current folder.
        own = {MARK: "1", "OPENCLAW_PREPEND_PATH": env["PATH"].partition(":")[0]}
        stdin.write(json.dumps({"withheld": list(withheld), "env": env | own}).encode() + b"\n")

    try:
        async with AsyncExitStack() as stack:
            if reach == "public" and slirp:
                await stack.enter_async_context(network.connect(slirp, await network.wait_for_first_process(process)))
            await stack.enter_async_context(watch_resources(process.pid, layout.shared, limits, on_exceeded))
            send(layout.env | ({} if reach == "none" else network.get_proxy_settings(public_only=reach == "public")))
            if service:
                send(layout.env | await _start_service(layout, service))
            yield
    finally:
        stdin.close()
        with suppress(asyncio.TimeoutError):
            await asyncio.wait_for(process.wait(), 10)
        if process.returncode is None:
            process.kill()
            await process.wait()


async def _start_service(layout: SandboxLayout, service: str) -> dict[str, str]:
    # Its output goes to a file, which a server that stays in the background can keep open.
    script = f'out=$(mktemp); ({service}) >"$out" 2>&1 </dev/null; code=$?; cat "$out"; rm "$out"; exit $code'
    shell = await asyncio.create_subprocess_exec(
        *layout.shell_command("-c", script),
        stdout=asyncio.subprocess.PIPE,
        stderr=asyncio.subprocess.STDOUT,
        cwd="/",
        env={},
    )
    try:
        said = (await asyncio.wait_for(shell.communicate(), _SERVICE_TIMEOUT_S))[0].decode(errors="replace")
    except asyncio.TimeoutError:
        shell.kill()
        raise ServiceFailed(f"{_SERVICE_TIMEOUT_S} s") from None
    if shell.returncode:
        raise ServiceFailed(" ".join(said.split())[-300:])
    try:
        pairs = [" ".join(shlex.split(line)[1:]).partition("=") for line in _EXPORT.findall(said)]
    except ValueError as error:
        raise ServiceFailed(str(error)) from None
    return {name: value for name, _, value in pairs}
