"""The public web for an agent's commands, and nothing of this machine or its private network.

The sandbox has a network namespace of its own. slirp4netns carries its traffic out, and refuses the host's loopback.
Routes that the sandbox has no right to change refuse every other address that is not public.
"""

import asyncio
import fcntl
import ipaddress
import os
import shutil
import socket
import sys
from collections.abc import AsyncIterator
from contextlib import AsyncExitStack, asynccontextmanager, suppress
from pathlib import Path
from urllib.parse import urlsplit

import psutil

from ....core.errors import Unavailable
from ....openclaw.gateway import provision
from .bubblewrap import INSIDE, Confinement

RESOLVER = "nameserver 10.0.2.3\n"  # slirp4netns passes it on to the host's.
_PROXY_VARIABLES = ("HTTP_PROXY", "HTTPS_PROXY", "http_proxy", "https_proxy")
_NOT_PUBLIC = (
    *("0.0.0.0/8", "10.0.0.0/8", "100.64.0.0/10", "169.254.0.0/16", "172.16.0.0/12", "192.0.0.0/24"),
    *("192.168.0.0/16", "198.19.0.0/16", "224.0.0.0/3"),
    "168.63.129.16/32",  # This is Azure's service for its own machines.
)
# Some VPN clients give every public name an address in this range.
_VPN_ADDRESSES = ipaddress.IPv4Network("198.18.0.0/15")
_NS_GET_USERNS = 0xB701


def list_private_networks() -> list[str]:
    """The list has this machine's own addresses and the networks that it is on, which may be public ones."""
    networks = list(map(ipaddress.IPv4Network, _NOT_PUBLIC))
    for address in (address for found in psutil.net_if_addrs().values() for address in found):
        if address.family == socket.AF_INET and not address.address.startswith("127."):
            link = ipaddress.IPv4Network(f"{address.address}/{address.netmask or 32}", strict=False)
            networks.append(ipaddress.IPv4Network(address.address) if link.subnet_of(_VPN_ADDRESSES) else link)
    return [str(network) for network in ipaddress.collapse_addresses(networks)]


def _is_public(url: str) -> bool:
    with suppress(OSError, ValueError):
        address = ipaddress.IPv4Address(
            socket.gethostbyname(urlsplit(url if "://" in url else f"//{url}").hostname or "")
        )
        return not (
            address.is_loopback or any(address in ipaddress.IPv4Network(net) for net in list_private_networks())
        )
    return False


def get_proxy_settings(*, public_only: bool) -> dict[str, str]:
    """Return the user's proxy, unless its address holds a password."""
    given = {
        name: os.environ[name] for name in _PROXY_VARIABLES if os.environ.get(name) and "@" not in os.environ[name]
    }
    usable = {name: url for name, url in given.items() if not public_only or _is_public(url)}
    return usable | {name: os.environ[name] for name in ("NO_PROXY", "no_proxy") if usable and name in os.environ}


def has_private_proxy() -> bool:
    return get_proxy_settings(public_only=True) != get_proxy_settings(public_only=False)


@asynccontextmanager
async def connect(slirp: Path, pid: int) -> AsyncIterator[None]:
    """`pid` is a process in the sandbox. The routes are in place before there is any way out."""
    async with AsyncExitStack() as stack:

        def close_later(descriptor: int) -> int:
            stack.callback(os.close, descriptor)
            return descriptor

        try:
            net = close_later(os.open(f"/proc/{pid}/ns/net", os.O_RDONLY))
            user = close_later(fcntl.ioctl(net, _NS_GET_USERNS))
        except OSError as error:
            raise Unavailable("no_public_network", reason=error.strerror) from None
        routes = [sys.executable, "-I", "-S", str(INSIDE / "routes.py"), str(user), str(net), *list_private_networks()]
        if await (process := await _start(routes, user, net)).wait():
            raise await _kill_and_explain(process)
        # It ends when the other end of this pipe closes, however its owner dies.
        alive, owner = os.pipe()
        options = [
            "--configure",
            "--disable-host-loopback",
            "--mtu=65520",
            "--ready-fd=1",
            f"--exit-fd={close_later(alive)}",
        ]
        options += ["--netns-type=path", f"--userns-path=/proc/self/fd/{user}", f"/proc/self/fd/{net}", "tap0"]
        try:
            process = await _start([str(slirp), *options], user, net, alive)
            stack.push_async_callback(process.communicate)
        finally:
            close_later(owner)
        assert process.stdout
        if not (await process.stdout.read()).endswith(b"1"):  # It closes the stream when it is ready, or has failed.
            raise await _kill_and_explain(process)
        yield


async def _start(command: list[str], *descriptors: int) -> asyncio.subprocess.Process:
    pipe, nothing = asyncio.subprocess.PIPE, asyncio.subprocess.DEVNULL
    return await asyncio.create_subprocess_exec(
        *command, stdin=nothing, stdout=pipe, stderr=pipe, env={}, pass_fds=descriptors, start_new_session=True
    )


async def _kill_and_explain(process: asyncio.subprocess.Process) -> Unavailable:
    with suppress(ProcessLookupError):
        process.kill()
    said = (await process.communicate())[1].decode(errors="replace")
    return Unavailable("no_public_network", reason=" ".join(said.split())[-200:])


def provide_slirp(confinement: Confinement, announce: provision.Announce) -> Path:
    """Return the system's slirp4netns or download conda-forge's, once it has connected a sandbox on this machine."""
    try:
        found = shutil.which("slirp4netns")
        slirp = Path(found) if found else _download_slirp(announce) / "bin" / "slirp4netns"
    except Unavailable as problem:
        raise Unavailable("no_public_network", reason=problem.values["reason"]) from None
    asyncio.run(_test_slirp(slirp, confinement))
    return slirp


def _download_slirp(announce: provision.Announce) -> Path:
    return provision.install_from_conda("slirp4netns", "slirp4netns", lambda: announce("slirp4netns"))


async def _test_slirp(slirp: Path, confinement: Confinement) -> None:
    command = confinement.sandbox(network=False).command("/bin/sh", "-c", "echo; read _", as_init=True)
    pipe = asyncio.subprocess.PIPE
    process = await asyncio.create_subprocess_exec(*command, stdin=pipe, stdout=pipe)
    try:
        async with connect(slirp, await wait_for_first_process(process)):
            pass
    finally:
        await process.communicate(b"\n")


async def wait_for_first_process(bubblewrap: asyncio.subprocess.Process) -> int:
    """Return the id of a sandbox's first process, once that has printed a line to say that it runs."""
    assert bubblewrap.stdout
    await bubblewrap.stdout.readline()
    with suppress(psutil.Error, IndexError):
        return psutil.Process(bubblewrap.pid).children()[0].pid
    raise Unavailable("no_public_network", reason="bubblewrap")
