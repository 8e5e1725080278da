"""Against a gateway that stores a turn's session some time after its last event, as 2026.5.22 does when busy."""

import asyncio
import logging
import re
import time
from dataclasses import replace

import aiohttp
from aiohttp import web
from aiohttp.test_utils import TestServer as Server

from profiler.openclaw.rpc.client import Connection
from profiler.openclaw.rpc.recorder import Recorder
from profiler.openclaw.rpc.sessions import Sessions
from profiler.openclaw.rpc.turn_request import TurnRequest

CHAT = TurnRequest("Hello", "clawprof-9d5a4db5-r3-chat", timeout_s=60, ordinary=True)


def steps_of(use):
    """What the gateway did, in order, while `use` had its sessions."""
    steps = []

    async def gateway(request):
        socket = web.WebSocketResponse()
        await socket.prepare(request)

        async def answer(frame, **payload):
            await socket.send_json({"type": "res", "id": frame["id"], "ok": True, "payload": payload})

        async def turn(frame):
            steps.append("began")
            await answer(frame, status="accepted")
            end = {"sessionKey": frame["params"]["sessionKey"], "stream": "lifecycle", "data": {"phase": "end"}}
            await socket.send_json({"type": "event", "event": "agent", "payload": end | {"ts": time.time() * 1000}})
            await asyncio.sleep(0.2)
            steps.append("stored")
            await answer(frame, status="ok")

        turns = []
        async for frame in (message.json() async for message in socket):
            if frame["method"] == "agent":
                turns.append(asyncio.create_task(turn(frame)))
                continue
            if frame["method"] == "sessions.delete":
                steps.append(f"deleted {frame['params']['key']}")
            await answer(frame)
        return socket

    async def run():
        app = web.Application()
        app.router.add_get("/", gateway)
        async with Server(app) as server, aiohttp.ClientSession() as http:
            connection = Connection(await http.ws_connect(server.make_url("/")), endpoint=None)
            recorder = Recorder(connection, len)
            await recorder.subscribe()
            await use(Sessions(recorder, "main"))
            await connection.close()

    asyncio.run(run())
    return steps


def test_a_session_is_removed_only_once_it_has_been_stored():
    async def use(sessions):
        await sessions.run(CHAT)
        assert await sessions.remove_all()

    assert steps_of(use) == ["began", "stored", f"deleted agent:main:{CHAT.label}"]


def test_a_chat_goes_on_only_once_its_last_turn_has_been_stored():
    async def use(sessions):
        await sessions.run(CHAT)
        await sessions.run(replace(CHAT, follows=True))

    assert steps_of(use)[:3] == ["began", "stored", "began"]


def test_each_call_is_logged_with_its_time_and_without_its_message(caplog):
    with caplog.at_level(logging.DEBUG, "profiler"):
        steps_of(lambda sessions: sessions.run(CHAT))
    assert any(re.fullmatch(r"agent took \d+ ms: ok", line) for line in caplog.messages)
    assert CHAT.task not in caplog.text
