"""The one client for direct calls to a model, and the one loop that retries them."""

import asyncio
import logging
import math
import random
import time
from collections.abc import Awaitable, Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from email.utils import parsedate_to_datetime
from typing import TYPE_CHECKING, Protocol, TypeVar
from urllib.parse import urlsplit

from ..core.json_access import Json, map_strings
from ..core.redaction import redact
from . import replies, requests
from .errors import ConnectionFailed, ModelError, OverBudget, TimedOut, build_error
from .replies import ModelReply, ToolUse
from .requests import Message, ModelSettings, Tool

if TYPE_CHECKING:
    from .transport import Transport

_log = logging.getLogger(__name__)
T = TypeVar("T")


@dataclass(frozen=True)
class ModelServer:
    url: str = field(repr=False)  # The whole address of the call, which may hold a key.
    headers: dict[str, str] = field(repr=False)
    secrets: Sequence[str] = field(repr=False)  # These are cut out of whatever the server says.
    anthropic: bool = False


class RequestBudget(Protocol):
    """The client consults a budget about every request that it sends, including those that fail."""

    async def admit(self) -> bool:
        """Say whether one more request may be sent. Each yes is followed by one call to `settle`."""

    def settle(self, reply: ModelReply | None, *, billed: bool) -> None:
        """Count the request. `reply` is None if no response came, and has an `error` if the response was a failure."""


class ModelClient:
    """A client for one model. Workers share one, so that none of them sends while the server has asked for a pause."""

    def __init__(
        self,
        server: ModelServer,
        settings: ModelSettings,
        timeout_s: float,
        adapt: Callable[[ModelSettings, str], ModelSettings],
    ) -> None:
        """`adapt` is given the settings and the words with which the server refused them, and returns those to try."""
        self._server, self._settings, self._timeout_s, self._adapt = server, settings, timeout_s, adapt
        self._paused_until = 0.0
        self._transport: Transport | None = None
        self._opening = asyncio.Lock()

    async def prepare(self) -> None:
        """Load what a request needs, so that the first one's time is the model's."""
        await self._open_transport()

    async def aclose(self) -> None:
        if self._transport:
            await self._transport.close()

    async def complete(
        self, messages: Sequence[Message], budget: RequestBudget, tools: Sequence[Tool] = ()
    ) -> ModelReply:
        """Send a conversation and return the model's reply, or raise a `ModelError`.

        The request is repeated only if the server refuses a setting that can be adapted. Later calls keep that change.
        """
        while True:
            transport = await self._open_transport()
            while (pause_s := self._paused_until - time.monotonic()) > 0:
                await asyncio.sleep(pause_s)
            settings = self._settings
            encode = requests.encode_anthropic if self._server.anthropic else requests.encode_openai
            status, retry_after_s, reply = await self._send(transport, encode(settings, messages, tools), budget)
            if 200 <= status < 300 and not reply.error:
                return reply
            if status in (400, 422) and (adapted := self._adapt(settings, reply.error)) != settings:
                _log.debug("The server refused a setting. Trying %s", adapted)
                self._settings = adapted
                continue
            error = build_error(status, reply.error, retry_after_s)
            self._paused_until = max(self._paused_until, time.monotonic() + (error.retry_after_s or 0))
            raise error

    async def _open_transport(self) -> "Transport":
        def create() -> "Transport":
            from .transport import Transport

            return Transport(self._server.url, self._server.headers, anthropic=self._server.anthropic)

        async with self._opening:
            # The imports run in a thread, because the event loop may be timing an agent's turn.
            self._transport = self._transport or await asyncio.to_thread(create)
        return self._transport

    async def _send(
        self, transport: "Transport", body: Json, budget: RequestBudget
    ) -> tuple[int, float | None, ModelReply]:
        """Send one request within the budget. Return the status, the pause that the server asks for, and the reply."""
        if not await budget.admit():
            raise OverBudget
        began, reply, billed, outcome = time.monotonic(), None, True, "no response"
        try:
            response = await asyncio.wait_for(transport.post(body), self._timeout_s)
            billed, outcome = not response.is_error, f"HTTP {response.status_code}"
            reply = self._parse(response.content.decode(errors="replace"), is_error=response.is_error)
            outcome += ", failed" if reply.error else f", {reply.usage}"
            return response.status_code, parse_retry_after(response.headers.get("Retry-After", "")), reply
        except asyncio.TimeoutError:
            outcome = "timed out"
            raise TimedOut from None
        except ConnectionFailed as error:
            billed, outcome = error.billed, error.detail
            raise
        finally:
            budget.settle(reply, billed=billed)
            host, took_s = urlsplit(self._server.url).hostname, time.monotonic() - began
            _log.debug("Request to %s at %s took %.2f s: %s", body["model"], host, took_s, outcome)

    def _parse(self, body: str, *, is_error: bool) -> ModelReply:
        def hide_keys(text: str) -> str:
            return redact(text, self._server.secrets, is_error=is_error)

        reply = (replies.parse_anthropic if self._server.anthropic else replies.parse_openai)(hide_keys(body))
        # A key may have come in pieces of a stream, or with JSON's escapes, so the parsed texts are redacted again.
        return replace(
            reply,
            text=hide_keys(reply.text),
            reasoning=hide_keys(reply.reasoning),
            tool_uses=[ToolUse(hide_keys(use.name), map_strings(use.arguments, hide_keys)) for use in reply.tool_uses],
            error=hide_keys(reply.error),
        )


def parse_retry_after(header: str) -> float | None:
    """Return the seconds to wait. The header gives either a number of seconds or a date."""
    with suppress(ValueError):
        return max(float(header), 0) if math.isfinite(float(header)) else None
    with suppress(ValueError, TypeError, OverflowError):
        return max(parsedate_to_datetime(header).timestamp() - time.time(), 0)
    return None


async def retry(
    call: Callable[[], Awaitable[T]],
    max_tries: Mapping[type[ModelError], int],
    on_retry: Callable[[ModelError], object] = lambda _: None,
) -> T:
    """Repeat `call` until it succeeds, or has had as many tries as `max_tries` allows for its last error's class."""
    tries = 0
    while True:
        try:
            return await call()
        except ModelError as error:
            if (tries := tries + 1) >= max_tries.get(type(error), 1):
                raise
            _log.debug("Try %d ended in %s. Trying again", tries, type(error).__name__)
            on_retry(error)
            if error.retry_after_s is None:  # Otherwise the client itself waits.
                await asyncio.sleep(min(2 ** (tries - 1), 30) * random.uniform(0.5, 1))
