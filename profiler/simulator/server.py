"""An OpenAI-compatible model, a search provider and a failing page, on loopback, with exactly known timings."""

import asyncio
import itertools
import json
import re
import socket
import threading
import time
from contextlib import AsyncExitStack, suppress
from dataclasses import dataclass, field

from aiohttp import web

from ..base import tokens
from ..base.shapes import Json
from . import answers
from .chat import Reply, Request, Script

# About as o200k_base cuts text: up to two Chinese characters, or a short run of anything else.
_TOKEN = re.compile(r"[\u4e00-\u9fff]{1,2}|\s?[!-~]{1,5}|.", re.DOTALL)


@dataclass
class Behaviour:
    """May be changed between turns."""

    tokens_per_s: float = 50
    first_token_s: float = 0.5
    search_s: float = 0.3
    reasoning_tokens: int = 0
    serial: bool = False  # Serves one request at a time, as a local model may.
    lump: bool = False  # Holds the whole reply back until its last token.
    reports_usage: bool = True
    script: Script = answers.benchmark


@dataclass
class Served:
    """The truth about one model call. Times are Unix milliseconds."""

    request: Request = field(repr=False)
    prompt_tokens: int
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
        self._call_ids = itertools.count(1)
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
        arrived_at, request = time.time() * 1000, Request(await http.json())
        served = Served(request, tokens.by_bytes(request.prompt), arrived_at=arrived_at)
        self.served.append(served)
        reply = self.behaviour.script(request)
        if reply.status != 200:
            return web.json_response({"error": {"message": "Simulated failure"}}, status=reply.status)
        response = web.StreamResponse(headers={"Content-Type": "text/event-stream"})
        if reply.hang:
            await self._stop.wait()
        async with AsyncExitStack() as stack:
            if self.behaviour.serial:
                await stack.enter_async_context(self._one_at_a_time)
            with suppress(ConnectionError):
                await response.prepare(http)
                await self._stream(response, reply, served)
        return response

    async def _stream(self, response: web.StreamResponse, reply: Reply, served: Served) -> None:
        async def send(**chunk: object) -> None:
            frame = {"id": "simulated", "object": "chat.completion.chunk", "model": served.request.model, **chunk}
            await response.write(f"data: {json.dumps(frame)}\n\n".encode())

        pace, deltas = self.behaviour, self._deltas(reply, served.request)
        began = self._loop.time() + pace.first_token_s
        for index, delta in enumerate(deltas):
            # Each token has its own deadline, so that one late wake-up does not delay the rest.
            due = began + (len(deltas) - 1 if pace.lump else index) / pace.tokens_per_s
            await asyncio.sleep(due - self._loop.time())
            served.last_token_at = time.time() * 1000
            served.first_token_at = served.first_token_at or served.last_token_at
            await send(choices=[{"index": 0, "delta": delta}])
        served.output_tokens = len(deltas)
        await send(choices=[{"index": 0, "delta": {}, "finish_reason": "tool_calls" if reply.calls else "stop"}])
        if pace.reports_usage:
            usage = {"prompt_tokens": served.prompt_tokens, "completion_tokens": len(deltas)}
            await send(choices=[], usage=usage | {"total_tokens": sum(usage.values())})
        await response.write(b"data: [DONE]\n\n")

    def _deltas(self, reply: Reply, request: Request) -> list[Json]:
        """One for each token."""
        deltas: list[Json] = [{"reasoning_content": " hmm"}] * self.behaviour.reasoning_tokens
        deltas += [{"content": token} for token in _TOKEN.findall(reply.text)]
        for index, (name, arguments) in enumerate(reply.calls):
            if name not in request.offered_tools and "tool_call" in request.offered_tools:
                name, arguments = "tool_call", {"id": name, "args": arguments}
            head = {"index": index, "id": f"call{next(self._call_ids)}", "type": "function"}
            deltas.append({"tool_calls": [head | {"function": {"name": name, "arguments": ""}}]})
            pieces = _TOKEN.findall(json.dumps(arguments, ensure_ascii=False))
            deltas += [{"tool_calls": [{"index": index, "function": {"arguments": piece}}]} for piece in pieces]
        return deltas
