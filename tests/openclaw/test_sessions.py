import asyncio
from types import SimpleNamespace

import aiohttp
from aiohttp import web
from aiohttp.test_utils import TestServer as Server

from profiler.openclaw.client import Connection
from profiler.openclaw.sessions import Sessions

LABEL = "clawprof-9d5a4db5-r3-bare"


def test_a_session_that_is_stored_after_its_turn_has_ended_is_removed_too():
    """The order of 2026.5.22 on a busy machine."""
    stored, deleted = [], []

    async def gateway(request):
        socket = web.WebSocketResponse()
        await socket.prepare(request)

        async def answer(frame, **payload):
            await socket.send_json({"type": "res", "id": frame["id"], "ok": True, "payload": payload})

        async def turn(frame):
            await answer(frame, status="accepted")
            await asyncio.sleep(0.2)
            stored.append({"key": f"agent:main:{LABEL}", "label": LABEL})
            await answer(frame, status="ok")

        turns = []
        async for frame in (message.json() async for message in socket):
            if frame["method"] == "agent":
                turns.append(asyncio.create_task(turn(frame)))
                continue
            if frame["method"] == "sessions.delete":
                deleted.append(frame["params"]["key"])
            await answer(frame, sessions=stored)
        return socket

    async def run():
        app = web.Application()
        app.router.add_get("/", gateway)
        async with Server(app) as server, aiohttp.ClientSession() as http:
            connection = Connection(await http.ws_connect(server.make_url("/")), endpoint=None)
            await connection.call("agent")
            removed = await Sessions(SimpleNamespace(connection=connection), "main").remove_all()
            await connection.close()
        return removed

    assert (asyncio.run(run()), deleted) == (True, [f"agent:main:{LABEL}"])
