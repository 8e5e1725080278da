"""A session keeps the prompt report of its last turn, whoever began that turn."""

import asyncio

import pytest

from profiler.openclaw.releases import Release
from profiler.openclaw.rpc.prompt_size import fetch_chat_prompt_size

REPORTED_AT = 5000
CHAT = {"content": "hello"}
HEARTBEAT = {"content": "[OpenClaw heartbeat poll]"}


class Gateway:
    release = Release("2026.7.1-2")

    def __init__(self, messages):
        report = {"generatedAt": REPORTED_AT, "systemPrompt": {"chars": 30_000}}
        self._answers = {
            "sessions.usage": {"sessions": [{"contextWeight": report}]},
            "sessions.get": {"messages": messages},
        }

    async def call_or_empty(self, method, params):
        return self._answers[method]


def turn(opening, at):
    return [{"role": "user", "timestamp": at, **opening}, {"role": "assistant", "timestamp": at + 500}]


@pytest.mark.parametrize(
    ("messages", "is_used"),
    [
        pytest.param(turn(HEARTBEAT, 1000) + turn(CHAT, 4800), True, id="a chat after a heartbeat"),
        pytest.param(turn(CHAT, 1000) + turn(HEARTBEAT, 4800), False, id="a heartbeat after a chat"),
        pytest.param(turn(CHAT, 1000) + turn(HEARTBEAT, 5100), False, id="stamped after its preparation"),
        pytest.param(turn(HEARTBEAT, 4800) + turn(CHAT, 9000), False, id="the chat's turn is still running"),
        pytest.param(turn({"content": "[cron:1 news] Go"}, 4800), False, id="a job"),
        pytest.param(turn(CHAT | {"provenance": {"kind": "inter_session"}}, 4800), False, id="an announcement"),
    ],
)
def test_only_an_ordinary_turns_report_stands_for_a_chat(messages, is_used):
    size = asyncio.run(fetch_chat_prompt_size(Gateway(messages), "agent:main:main"))
    assert (size is not None) == is_used
