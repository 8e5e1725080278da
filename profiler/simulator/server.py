"""A model, a search provider and a failing page, on loopback, with exactly known timings."""

import asyncio
import socket
import threading
import time
from collections.abc import AsyncIterator
from contextlib import AsyncExitStack, suppress
from functools import partial

from aiohttp import web

from ..llm import tokenizer
from .behaviour import Behaviour, ServedCall, SimulatedUsage
from .cache import PrefixCache
from .chat import Reply, Request
from .generation import generate_tokens
from .routing import route_tool_call
from .wires.anthropic import Anthropic
from .wires.base import Wire
from .wires.completions import Completions
from .wires.gemini import Gemini
from .wires.ollama import Ollama
from .wires.responses import Responses

_IMAGE_TOKENS = 1000
_WIRES: dict[str, type[Wire]] = {
    "/v1/chat/completions": Completions,
    "/v1/responses": Responses,
    "/v1/messages": Anthropic,
    "/v1beta/models/{model}:streamGenerateContent": Gemini,
    "/api/chat": Ollama,
}
OLLAMA_MODEL = "simulated:latest"


class Simulator:
    """Runs on a thread of its own, so that nothing its owner does can disturb the pace."""

    def __init__(self, behaviour: Behaviour | None = None) -> None:
        self.behaviour = behaviour or Behaviour()
        self.served: list[ServedCall] = []
        self._socket = socket.create_server(("127.0.0.1", 0))
        self.url = f"http://127.0.0.1:{self._socket.getsockname()[1]}"
        self.error_url = f"{self.url}/500"
        self._loop = asyncio.new_event_loop()
        self._stop, self._one_at_a_time = asyncio.Event(), asyncio.Lock()
        self._caches: dict[str, PrefixCache] = {}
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
        for path, wire in _WIRES.items():
            app.router.add_post(path, partial(self._chat, wire))
        app.router.add_get("/v1/responses", self._refuse_websocket)
        app.router.add_get("/api/tags", self._list_ollama_models)
        app.router.add_post("/api/show", self._show_ollama_model)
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

    async def _refuse_websocket(self, _: web.Request) -> web.Response:
        """Refuse the upgrade, so that Codex asks again over plain HTTP."""
        return web.Response(status=426)

    async def _list_ollama_models(self, _: web.Request) -> web.Response:
        return web.json_response({"models": [{"name": OLLAMA_MODEL, "model": OLLAMA_MODEL, "size": 1 << 30}]})

    async def _show_ollama_model(self, _: web.Request) -> web.Response:
        about = {"general.architecture": "llama", "llama.context_length": 131_072}
        return web.json_response({"capabilities": ["completion", "tools"], "model_info": about})

    async def _chat(self, wire_class: type[Wire], http: web.Request) -> web.StreamResponse:
        arrived_at, body = time.time() * 1000, await http.json()
        model = http.match_info.get("model") or body.get("model", "")
        request = Request(body, http.headers, wire_class.parse_request(body) | {"model": model})
        behaviour = self.behaviour.models.get(model, self.behaviour)
        served = self._record_call(request, behaviour, arrived_at)
        reply, wire = behaviour.script(request), wire_class(behaviour.answers_as or model, behaviour)
        served.status, served.broke_off = reply.status, reply.breaks_off
        if reply.status != 200:
            return web.json_response(wire.build_error_body(reply), status=reply.status, headers=reply.headers)
        if reply.hang:
            await self._stop.wait()
        usage = SimulatedUsage(served.prompt_tokens, served.cached_tokens, tokenizer.estimate_tokens(reply.text), 0)
        if not body.get("stream") and (full_response := wire.build_full_response(reply, usage)):
            await asyncio.sleep(behaviour.first_token_s)
            served.began_at = served.first_token_at = served.last_token_at = time.time() * 1000
            served.output_tokens = usage.output
            return web.json_response(full_response)
        response = web.StreamResponse(headers={"Content-Type": wire.content_type})
        async with AsyncExitStack() as stack:
            if behaviour.serial:
                await stack.enter_async_context(self._one_at_a_time)
            with suppress(ConnectionError):
                if wire.sends_headers_early:
                    await response.prepare(http)
                async for frames in self._stream_reply(wire, reply, served):
                    await response.prepare(http)
                    await response.write(frames)
        return response

    def _record_call(self, request: Request, behaviour: Behaviour, arrived_at: float) -> ServedCall:
        prompt = request.prompt
        size = tokenizer.estimate_tokens(prompt) + _IMAGE_TOKENS * len(request.images)
        cached = self._caches.setdefault(request.model, PrefixCache()).read(prompt, behaviour.cache_hits)
        if size > (behaviour.keeps_prompt_tokens or size):
            cached = 0
        self.served.append(ServedCall(request, size, cached, arrived_at=arrived_at))
        return self.served[-1]

    async def _stream_reply(self, wire: Wire, reply: Reply, served: ServedCall) -> AsyncIterator[bytes]:
        behaviour = wire.behaviour
        reasoning = behaviour.reasoning_tokens if reply.reasoning_tokens is None else reply.reasoning_tokens
        tools = [route_tool_call(name, arguments, served.request) for name, arguments in reply.calls]
        tokens = generate_tokens(reply.text, tools, reasoning, behaviour.reasoning_shown)
        prompt_tokens = min(served.prompt_tokens, behaviour.keeps_prompt_tokens or served.prompt_tokens)
        usage = (
            behaviour.misreport(SimulatedUsage(prompt_tokens, served.cached_tokens, len(tokens), reasoning))
            if behaviour.reports_usage
            else None
        )
        wait_s = behaviour.first_token_s + (prompt_tokens - served.cached_tokens) / 1000 * behaviour.prefill_s_per_1k
        began, served.began_at = self._loop.time() + wait_s, (time.time() + wait_s) * 1000
        pending, shown = wire.start_stream(usage), False
        if pending and wire.sends_headers_early and not behaviour.lump:
            yield pending
            pending = b""
        for count, token in enumerate(tokens, 1):
            pending, shown = pending + wire.write(token), shown or bool(token.text or token.tool)
            is_buffered = behaviour.lump or count % behaviour.tokens_per_chunk or count in behaviour.buffered
            if count < len(tokens) and (is_buffered or not pending):
                continue
            await self._sleep_until(began + (count - 1) / behaviour.tokens_per_s)
            served.output_tokens, served.reasoning_tokens = count, min(count, reasoning)
            served.last_token_at = time.time() * 1000
            served.first_token_at = served.first_token_at or (served.last_token_at if shown else 0)
            if pending:
                yield pending
            pending = b""
        yield pending + wire.flush() + wire.end_stream(usage, reply.breaks_off)

    async def _sleep_until(self, due: float) -> None:
        """Sleep until a token's own deadline, so that one late wake-up does not delay the rest."""
        if (coarse_sleep_s := due - self._loop.time() - 0.05) > 0:  # Linux lets a sleep overrun by 0.1%.
            await asyncio.sleep(coarse_sleep_s)
        await asyncio.sleep(due - self._loop.time())
