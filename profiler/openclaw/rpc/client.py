"""A connection to the gateway: the handshake, calls and events."""

import asyncio
import itertools
import json
import logging
import os
import time
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager, suppress
from dataclasses import dataclass
from typing import Any

import aiohttp

from ...core.errors import BadInput, ClawprofError, Unavailable
from ...core.json_access import Json, get_count, get_dict, get_string
from ..agent_shell import is_in_agent_sandbox, is_run_by_agent
from ..errors import GatewayDown, GatewayLost, GatewayStalled
from ..releases import TESTED_VERSIONS, Release
from .endpoint import Endpoint, Secret
from .identity import DRIVER, Identity, Role

_log = logging.getLogger(__name__)

# A gateway that has just started can block its event loop for over 40 s.
CALL_TIMEOUT_S = 90.0
_MAX_FRAME_BYTES = 64 << 20

Listener = Callable[[str, Json], None]


@dataclass(frozen=True)
class Patience:
    """How long to wait for the gateway's greeting, which it sends unless its event loop is blocked, and for a call."""

    greeting_s: float
    call_s: float


class RpcError(Unavailable):
    """The gateway answered a call with an error."""

    def __init__(self, method: str, error: Json) -> None:
        self.reason = get_string(error, "message")
        self.details = get_dict(error, "details")
        self.code = get_string(self.details, "code") or get_string(error, "code")
        super().__init__("gateway_refused", method=method, reason=self.reason[:300])


class Connection:
    def __init__(self, socket: aiohttp.ClientWebSocketResponse, endpoint: Endpoint) -> None:
        self.endpoint = endpoint
        self.hello: Json = {}
        self.connected_at = time.time() * 1000
        self.listeners: list[Listener] = []
        self.timeout_s = CALL_TIMEOUT_S  # For a call that names no limit of its own.
        self._socket = socket
        self._ids = itertools.count(1)
        self._pending: dict[str, asyncio.Future[Json]] = {}
        # A turn is answered twice: as `accepted`, and again once its session has been stored.
        self._accepted: dict[str, asyncio.Future[None]] = {}
        self._reader = asyncio.create_task(self._read())

    @property
    def release(self) -> Release:
        return Release(get_string(self.hello, "server", "version"))

    async def call(self, method: str, params: Json | None = None, timeout_s: float | None = None) -> Json:
        call_id, timeout_s = str(next(self._ids)), timeout_s or self.timeout_s
        answer = self._pending[call_id] = asyncio.get_running_loop().create_future()
        began, outcome = time.monotonic(), "no answer"
        try:
            with suppress(ConnectionError):  # The reader notices too, and `until` reports it.
                await self._socket.send_json({"type": "req", "id": call_id, "method": method, "params": params or {}})
            if not await self.wait_for(answer, timeout_s):
                raise GatewayStalled("gateway_silent", address=self.endpoint.address, seconds=round(timeout_s))
            frame = answer.result()
            outcome = "ok" if frame.get("ok") else f"refused ({get_string(frame, 'error', 'code')})"
        finally:
            del self._pending[call_id]
            _log.debug("%s took %.0f ms: %s", method, (time.monotonic() - began) * 1000, outcome)
        if not frame.get("ok"):
            raise RpcError(method, get_dict(frame, "error"))
        return get_dict(frame, "payload")

    async def call_or_empty(self, method: str, params: Json | None = None) -> Json:
        """Make a call that some releases lack or refuse. The answer is then empty."""
        try:
            return await self.call(method, params)
        except RpcError:
            return {}

    async def wait_for(self, future: asyncio.Future[Any], timeout_s: float) -> bool:
        """Wait for `future`, and return False on a timeout. Raise `GatewayLost` if the gateway goes away first."""
        await asyncio.wait([future, self._reader], timeout=max(timeout_s, 0), return_when=asyncio.FIRST_COMPLETED)
        if not future.done() and self._reader.done():
            self._reader.result()  # A listener's bug must not be mistaken for a lost connection.
            raise GatewayLost("gateway_lost", address=self.endpoint.address)
        return future.done()

    async def wait_for_turns(self, timeout_s: float) -> None:
        """Wait until the gateway has finished the turns that were started here."""
        await self.wait_for(asyncio.gather(*self._accepted.values()), timeout_s)

    async def _read(self) -> None:
        async for message in self._socket:
            frame = _parse_frame(message)
            call_id = get_string(frame, "id")
            if frame.get("type") == "event":
                for listener in tuple(self.listeners):
                    listener(get_string(frame, "event"), get_dict(frame, "payload"))
            elif call_id in self._accepted:
                self._accepted.pop(call_id).set_result(None)
            elif (answer := self._pending.get(call_id)) and not answer.done():
                answer.set_result(frame)
                if get_string(frame, "payload", "status") == "accepted":
                    self._accepted[call_id] = answer.get_loop().create_future()

    async def close(self) -> None:
        self._reader.cancel()
        with suppress(asyncio.TimeoutError, ConnectionError):
            await asyncio.wait_for(self._socket.close(), 1)


def _parse_frame(message: aiohttp.WSMessage) -> Json:
    with suppress(ValueError):
        if message.type is aiohttp.WSMsgType.TEXT:
            return get_dict(json.loads(message.data))
    return {}


def refuse_to_drive_from_exec(endpoint: Endpoint) -> None:
    """OpenClaw forbids a command that an agent runs to send messages to that agent's gateway."""
    if is_run_by_agent() and not endpoint.is_private:
        raise BadInput("run_under_exec")


@asynccontextmanager
async def connect(endpoint: Endpoint, role: Role, patience: Patience | None = None) -> AsyncIterator[Connection]:
    if role is DRIVER:
        refuse_to_drive_from_exec(endpoint)
    _log.debug("Connecting to the gateway at %s as %s", endpoint.address, role.name)
    identity = Identity(role, endpoint)
    async with aiohttp.ClientSession(trust_env=not endpoint.is_on_loopback) as http:
        connection = await _authenticate(http, endpoint, identity, patience or Patience(CALL_TIMEOUT_S, CALL_TIMEOUT_S))
        _log.debug("Connected to OpenClaw %s", connection.release.version)
        try:
            identity.save_device_token(get_string(connection.hello, "auth", "deviceToken"))
            yield connection
        finally:
            await connection.close()


async def _authenticate(
    http: aiohttp.ClientSession, endpoint: Endpoint, identity: Identity, patience: Patience
) -> Connection:
    secrets: list[Secret | None] = [*endpoint.secrets] or [identity.read_device_token()]
    retries, drops = 30, 0
    while True:
        try:
            return await _handshake(http, endpoint, identity, secrets[0], patience)
        except RpcError as refusal:
            if refusal.code == "UNAVAILABLE" and (retries := retries - 1):  # The gateway is still starting.
                await asyncio.sleep(1)
            elif "MISMATCH" in refusal.code and len(secrets) > 1:
                del secrets[0]
            else:
                raise _explain_refusal(refusal, endpoint) from None
        except GatewayLost:
            # When a gateway's event loop has been blocked, its handshake timer fires first and drops the connection.
            if (drops := drops + 1) > 2:
                raise


async def _handshake(
    http: aiohttp.ClientSession, endpoint: Endpoint, identity: Identity, secret: Secret | None, patience: Patience
) -> Connection:
    # The scheme is changed to http(s), so that HTTP(S)_PROXY applies to a remote gateway.
    url = "http" + endpoint.url[2:] if endpoint.url.startswith("ws") else endpoint.url
    try:
        opening = http.ws_connect(url, max_msg_size=_MAX_FRAME_BYTES, ssl=_choose_tls_check(endpoint))
        socket = await asyncio.wait_for(opening, patience.greeting_s)
        challenge = get_dict(_parse_frame(await socket.receive(patience.greeting_s)), "payload")
    except asyncio.TimeoutError:
        raise GatewayStalled("gateway_silent", address=endpoint.address, seconds=round(patience.greeting_s)) from None
    except (aiohttp.ClientSSLError, aiohttp.ServerFingerprintMismatch):
        raise Unavailable("gateway_tls", address=endpoint.address) from None
    except (aiohttp.ClientConnectorError, OSError):
        raise _explain_no_connection(endpoint) from None
    except aiohttp.ClientError:
        raise Unavailable("gateway_foreign", address=endpoint.address) from None
    connection = Connection(socket, endpoint)
    connection.timeout_s = patience.call_s
    try:
        if not get_string(challenge, "nonce"):
            raise Unavailable("gateway_foreign", address=endpoint.address)
        params = identity.build_connect_params(challenge["nonce"], get_count(challenge, "ts"), secret)
        connection.hello = await connection.call("connect", params)
    except BaseException:
        await connection.close()
        raise
    return connection


def _choose_tls_check(endpoint: Endpoint) -> aiohttp.Fingerprint | bool:
    if digits := endpoint.tls_fingerprint.lower().removeprefix("sha256").replace(":", ""):
        try:
            return aiohttp.Fingerprint(bytes.fromhex(digits))
        except ValueError:
            raise Unavailable("gateway_tls", address=endpoint.address) from None
    return not endpoint.is_on_loopback  # A local gateway signs its own certificate.


def _explain_no_connection(endpoint: Endpoint) -> Unavailable:
    values = {"address": endpoint.address, "path": endpoint.config.locations.config}
    if os.environ.get("CODEX_SANDBOX_NETWORK_DISABLED"):
        return Unavailable("agent_offline", **values)
    if endpoint.config.exists:
        return GatewayDown("gateway_down", **values)
    return Unavailable("in_agent_sandbox" if is_in_agent_sandbox() else "gateway_down_no_config", **values)


def _explain_refusal(refusal: RpcError, endpoint: Endpoint) -> ClawprofError:
    if "PAIR" in refusal.code:
        return Unavailable("gateway_pairing", request=get_string(refusal.details, "requestId") or "REQUEST_ID")
    if "RATE_LIMITED" in refusal.code:
        return Unavailable("gateway_locked_out")
    if "protocol mismatch" in refusal.reason:
        return Unavailable("gateway_protocol", address=endpoint.address, tested=", ".join(TESTED_VERSIONS))
    if not refusal.code.startswith("AUTH_"):
        return refusal
    kind = "password" if "PASSWORD" in refusal.code else "token"
    variable = f"OPENCLAW_GATEWAY_{kind.upper()}"
    if endpoint.secrets:
        origins = ", ".join(secret.origin for secret in endpoint.secrets)
        return Unavailable("gateway_wrong_secret", kind=kind, origin=origins, variable=variable)
    if endpoint.unresolved_secret:
        return Unavailable("gateway_unresolved_secret", origin=endpoint.unresolved_secret, variable=variable)
    return Unavailable("gateway_no_secret", kind=kind, path=endpoint.config.locations.config, variable=variable)
