"""A model, a search provider and a failing page, on loopback, with exactly known timings."""

import asyncio
import socket
import threading
import time
from collections.abc import AsyncIterator
from contextlib import AsyncExitStack, suppress
from dataclasses import dataclass, field

from aiohttp import web

from ..base import tokens
from . import answers, wires
from .cache import PrefixCache
from .chat import Reply, Request, Script

_IMAGE_TOKENS = 1000


@dataclass
class Behaviour:
    """May be changed between turns."""

    tokens_per_s: float = 50
    first_token_s: float = 0.5
    search_s: float = 0.3
    # The time to read a thousand prompt tokens that the cache does not hold, and the share of calls that may use it.
    prefill_s_per_1k: float = 0
    cache_hits: float = 1
    reasoning_tokens: int = 0
    hides_reasoning: bool = False  # Bills it and takes its time, but does not stream it.
    serial: bool = False  # Serves one request at a time, as a local model may.
    lump: bool = False  # Holds the whole reply back until its last token.
    reports_usage: bool = True
    script: Script = answers.benchmark


@dataclass
class Served:
    """The truth about one model call. Times are Unix milliseconds."""

    request: Request = field(repr=False)
    prompt_tokens: int
    cached_tokens: int = 0
    output_tokens: int = 0
    arrived_at: float = 0
    first_token_at: float = 0
    last_token_at: float = 0


class Simulator:
    """Runs on a thread of its own, so that nothing its owner does can disturb the pace."""

    def __init__(self, behaviour: Behaviour | None = None) -> None:
        self.behaviour = behaviour or Behaviour()
        self.served: list[Served] = []
        self._socket = socket.create_server(("127.0.0.1", 0))
        self.url = f"http://127.0.0.1:{self._socket.getsockname()[1]}"
        self.error_url = f"{self.url}/500"
        self._loop = asyncio.new_event_loop()
        self._stop, self._one_at_a_time = asyncio.Event(), asyncio.Lock()
        self._cache = PrefixCache()
        self._thread = threading.Thread(target=lambda: self._loop.run_until_complete(self._serve()), daemon=True)

    def __enter__(self) -> "Simulator":
        self._thread.start()
        return self

    def __exit__(self, *_: object) -> None:
        self._loop.call_soon_threadsafe(self._stop.set)
        self._thread.join()
        self._loop.close()

    async def _serve(self) -> None:
        app = web.Application(client_max_size=64 << 20)
        app.router.add_post("/v1/chat/completions", self._chat)
        app.router.add_post("/v1/messages", self._chat)
        app.router.add_post("/api/chat", self._chat)
        app.router.add_post("/api/experimental/web_search", self._search)
        app.router.add_get("/500", self._fail)
        runner = web.AppRunner(app, access_log=None, handler_cancellation=True, shutdown_timeout=0.1)
        await runner.setup()
        await web.SockSite(runner, self._socket).start()
        await self._stop.wait()
        await runner.cleanup()

    async def _fail(self, _: web.Request) -> web.Response:
        return web.Response(status=500, text="Simulated failure")

    async def _search(self, _: web.Request) -> web.Response:
        await asyncio.sleep(self.behaviour.search_s)
        results = [{"title": f"Simulated result {n}", "url": f"{self.url}/{n}", "content": "Text."} for n in (1, 2, 3)]
        return web.json_response({"results": results})

    async def _chat(self, http: web.Request) -> web.StreamResponse:
        arrived_at, request = time.time() * 1000, Request(await http.json(), http.headers)
        prompt = request.prompt
        cached = self._cache.read(prompt, self.behaviour.cache_hits)
        served = Served(
            request, tokens.by_bytes(prompt) + _IMAGE_TOKENS * len(request.images), cached, arrived_at=arrived_at
        )
        self.served.append(served)
        reply = self.behaviour.script(request)
        if reply.status != 200:
            failure = {"error": {"message": reply.text or "Simulated failure"}}
            return web.json_response(failure, status=reply.status, headers=reply.headers)
        if http.path != "/api/chat" and not request.body.get("stream") and not reply.hang:
            await asyncio.sleep(self.behaviour.first_token_s)
            served.first_token_at = served.last_token_at = time.time() * 1000
            whole = wires.whole_anthropic if http.path == "/v1/messages" else wires.whole_openai
            return web.json_response(whole(reply, served.prompt_tokens))
        wire = wires.Ollama(request) if http.path == "/api/chat" else wires.OpenAI(request)
        response = web.StreamResponse(headers={"Content-Type": wire.content_type})
        if reply.hang:
            await self._stop.wait()
        async with AsyncExitStack() as stack:
            if self.behaviour.serial:
                await stack.enter_async_context(self._one_at_a_time)
            with suppress(ConnectionError):
                if isinstance(wire, wires.OpenAI):  # Ollama sends no header before it has a token.
                    await response.prepare(http)
                async for frame in self._paced(wire, reply, served):
                    await response.prepare(http)
                    await response.write(frame)
        return response

    async def _paced(self, wire: wires.Wire, reply: Reply, served: Served) -> AsyncIterator[bytes]:
        pace = self.behaviour
        frames = wire.tokens(reply, pace.reasoning_tokens)
        hidden = pace.reasoning_tokens if pace.hides_reasoning else 0
        prefill_s = (served.prompt_tokens - served.cached_tokens) / 1000 * pace.prefill_s_per_1k
        began = self._loop.time() + pace.first_token_s + prefill_s
        for index, frame in enumerate(frames[hidden:], hidden):
            # Each token has its own deadline, so that one late wake-up does not delay the rest.
            due = began + (len(frames) - 1 if pace.lump else index) / pace.tokens_per_s
            if (long_s := due - self._loop.time() - 0.05) > 0:  # Linux lets a sleep overrun by 0.1%.
                await asyncio.sleep(long_s)
            await asyncio.sleep(due - self._loop.time())
            served.last_token_at = time.time() * 1000
            served.first_token_at = served.first_token_at or served.last_token_at
            yield frame
        served.output_tokens = len(frames)
        usage = wires.Usage(served.prompt_tokens, served.cached_tokens, len(frames), pace.reasoning_tokens)
        yield wire.ending(reply, usage if pace.reports_usage else None)
