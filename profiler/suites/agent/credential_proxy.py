"""Hold the real keys outside the sandbox. A gateway gets placeholders, which are exchanged here on their way out.

OpenClaw shapes a request by its address: on OpenRouter's, say, it marks the prompt for caching. So a public HTTPS
address stays in the config, and this server is the gateway's proxy. Any other is replaced by one of its ports.
Every call to a model passes here, so this is also where an attempt is kept within its allowance.
"""

import asyncio
import logging
import re
import secrets
import socket
import sys
from collections.abc import Awaitable, Callable, Sequence
from contextlib import AsyncExitStack, nullcontext, suppress
from dataclasses import dataclass, field
from typing import Any
from urllib.parse import urlsplit

import aiohttp
from aiohttp import web
from yarl import URL

from ...core.addresses import is_loopback, is_private_host
from ...core.redaction import redact
from ...openclaw.config.model_resolution import ApiKey
from ..metering import Allowance, Meter, estimate_prompt_tokens, reported_usage
from .certificates import CertificateAuthority

_log = logging.getLogger(__name__)
Handler = Callable[[web.BaseRequest], Awaitable[web.StreamResponse]]
_OWN_HEADERS = re.compile(
    r"(?i)host|connection|keep-alive|proxy-.*|te|upgrade|expect|(transfer|content|accept)-encoding|content-length"
)

_REFUSAL = "This attempt has spent its allowance."
_COUNTS_WITHIN_BYTES = 1 << 18  # Counts lie this near a reply's start or end.


@dataclass
class _RealKey:
    key: str = field(repr=False)
    # Only this server gets the key: the one beside it in the settings, else the first for which it is used.
    origin: str | None


def _get_origin(url: str) -> str:
    return str(URL(url).origin())


class CredentialProxy:
    """Use as an asynchronous context manager."""

    def __init__(self, other_keys: Sequence[str] = (), turns: asyncio.Semaphore | None = None) -> None:
        """`other_keys` are only to be kept out of the results. A request waits for one of the `turns`."""
        self._other_keys = other_keys
        self._turn = turns or asyncio.Semaphore(sys.maxsize)
        self.meter = Meter(Allowance(0))  # Between attempts, nothing may call a model.
        self.authority = CertificateAuthority()
        self._held: dict[str, _RealKey] = {}
        self._targets: dict[int, str] = {}  # The key is the port that stands for each.
        self._diverted: dict[str | tuple[int, str], Handler] = {}  # The key is a user agent, or a port and a path.
        self._stack = AsyncExitStack()
        self._tunnels: set[asyncio.Task[None]] = set()

    async def __aenter__(self) -> "CredentialProxy":
        unlimited = aiohttp.ClientTimeout(total=None, sock_connect=60)
        self._clients = {
            direct: await self._stack.enter_async_context(
                aiohttp.ClientSession(trust_env=not direct, timeout=unlimited, cookie_jar=aiohttp.DummyCookieJar())
            )
            for direct in (True, False)
        }
        self._runner = web.ServerRunner(
            web.Server(self._forward, access_log=None, handler_cancellation=True), shutdown_timeout=0.1
        )
        await self._runner.setup()
        self._stack.push_async_callback(self._runner.cleanup)
        listener = self._stack.enter_context(socket.create_server(("127.0.0.1", 0)))
        listener.setblocking(False)
        self.env = {"HTTPS_PROXY": f"http://127.0.0.1:{listener.getsockname()[1]}", "NO_PROXY": "127.0.0.1,localhost"}
        self._tunnels.add(asyncio.create_task(self._accept(listener)))
        return self

    async def __aexit__(self, *_: object) -> None:
        for tunnel in self._tunnels:
            tunnel.cancel()
        await asyncio.gather(*self._tunnels, return_exceptions=True)
        await self._stack.aclose()

    def redact(self, text: str, *, is_error: bool = False) -> str:
        return redact(text, [*self._other_keys, *(held.key for held in self._held.values())], is_error=is_error)

    def redact_bytes(self, data: bytes, *, is_error: bool = False) -> bytes:
        return self.redact(data.decode("latin-1"), is_error=is_error).encode("latin-1")

    async def hide_keys(self, value: Any, origin: str | None = None) -> Any:
        """Return a copy of some settings that holds no key, and leads through this proxy."""
        if isinstance(value, ApiKey):
            placeholder = f"proxy-{secrets.token_hex(16)}"
            self._held[placeholder] = _RealKey(str(value), origin)
            return placeholder
        if isinstance(value, list):
            return [await self.hide_keys(item, origin) for item in value]
        if not isinstance(value, dict):
            return value
        address = value.get("baseUrl")
        if isinstance(address, str) and urlsplit(address).hostname:
            origin, value = _get_origin(address), value | {"baseUrl": await self._address_for(address)}
        return {name: await self.hide_keys(item, origin) for name, item in value.items()}

    async def _address_for(self, address: str) -> str:
        parts = urlsplit(address)
        if parts.scheme == "https" and not is_private_host(parts.hostname or "") and not parts.username:
            return address
        return await self._get_placeholder(address)

    async def _get_placeholder(self, address: str) -> str:
        parts, listener = urlsplit(address), socket.create_server(("127.0.0.1", 0))
        port = listener.getsockname()[1]
        known = self._targets.get(parts.port or 0) if parts.hostname == "127.0.0.1" else None
        self._targets[port] = known or f"{parts.scheme}://{parts.netloc}"
        await web.SockSite(self._runner, listener).start()
        return parts._replace(scheme="http", netloc=f"127.0.0.1:{port}").geturl()

    async def divert(self, handler: Handler, user_agent: str, address: str, path: str) -> str:
        """`handler` gets all requests under `user_agent`, and those for `path` at the new local port for `address`."""
        placeholder = await self._get_placeholder(address)
        self._diverted[user_agent] = self._diverted[urlsplit(placeholder).port or 0, path] = handler
        return placeholder

    async def _accept(self, listener: socket.socket) -> None:
        while True:
            connection, _ = await asyncio.get_running_loop().sock_accept(listener)
            self._tunnels.add(tunnel := asyncio.create_task(self._open_tunnel(connection)))
            tunnel.add_done_callback(self._tunnels.discard)

    async def _open_tunnel(self, connection: socket.socket) -> None:
        loop, head = asyncio.get_running_loop(), b""
        assert self._runner.server is not None
        with suppress(OSError, ValueError):
            while b"\r\n\r\n" not in head and len(head) < 8192 and (more := await loop.sock_recv(connection, 8192)):
                head += more
            if asked := re.match(rb"CONNECT \[?([\w.:-]+?)\]?:\d+ ", head):
                await loop.sock_sendall(connection, b"HTTP/1.1 200 OK\r\n\r\n")
                context = self.authority.issue_context(asked[1].decode())
                await loop.connect_accepted_socket(self._runner.server, connection, ssl=context)
                return
        connection.close()

    def _insert_keys(self, text: str, origin: str) -> str:
        for placeholder, held in self._held.items():
            if placeholder in text and held.origin in (None, origin):
                held.origin, text = origin, text.replace(placeholder, held.key)
        return text

    async def _forward(self, request: web.BaseRequest) -> web.StreamResponse:
        port, user_agent = request.get_extra_info("sockname")[1], request.headers.get("User-Agent", "")
        if handler := self._diverted.get(user_agent) or self._diverted.get((port, request.path)):
            return await handler(request)
        async with self._turn if request.method == "POST" else nullcontext():
            return await self._pass_on(request, port)

    async def _pass_on(self, request: web.BaseRequest, port: int) -> web.StreamResponse:
        target, response = self._targets.get(port) or f"https://{request.host}", web.StreamResponse()
        if not request.raw_path.startswith("/"):
            return web.Response(status=400)
        origin = _get_origin(target)
        url = URL(target + self._insert_keys(request.raw_path, origin), encoded=True)
        passed = {name: value for name, value in request.headers.items() if not _OWN_HEADERS.fullmatch(name)}
        headers = {name: self._insert_keys(value, origin) for name, value in passed.items()}
        if url.user:
            headers = {name: value for name, value in headers.items() if name.lower() != "authorization"}
        # Latin-1 maps each byte to one character and back. A key in a body is a search provider's.
        body = (await request.content.read()).decode("latin-1")
        body = re.sub(r'"api_?[kK]ey":\s*"proxy-\w+"', lambda found: self._insert_keys(found[0], origin), body)
        meter, prompt, heard, billed = self.meter, estimate_prompt_tokens(body.encode("latin-1")), bytearray(), True
        if prompt and not meter.admit(prompt):
            return web.json_response({"error": {"type": "invalid_request_error", "message": _REFUSAL}}, status=400)
        try:
            async with self._clients[is_loopback(url.host or "")].request(
                request.method, url, headers=headers, data=body.encode("latin-1") or None, allow_redirects=False
            ) as answer:
                _log.debug("Passed a %s to %s: HTTP %d", request.method, url.host, answer.status)
                billed = answer.ok
                response.set_status(answer.status)
                response.headers.extend(
                    (name, self.redact(value))
                    for name, value in answer.headers.items()
                    if not _OWN_HEADERS.fullmatch(name)
                )
                await response.prepare(request)
                # An error may quote the key, and is read whole so that no chunk ends in the middle of it.
                while chunk := await (answer.content.readany() if answer.ok else answer.content.read()):
                    heard += chunk
                    del heard[_COUNTS_WITHIN_BYTES:-_COUNTS_WITHIN_BYTES]
                    await response.write(self.redact_bytes(chunk, is_error=not answer.ok))
        except (aiohttp.ClientError, OSError, ValueError, asyncio.TimeoutError) as error:
            billed = not isinstance(error, aiohttp.ClientConnectorError)
            # The gateway is to see what it would have seen without this proxy: a connection that failed.
            if request.transport:
                request.transport.abort()
        finally:
            if prompt:
                meter.count(prompt, reported_usage(bytes(heard)), billed=billed)
        return response
