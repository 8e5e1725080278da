"""What the tests of the suite `mine` on stored sessions share."""

import asyncio
import signal
from pathlib import Path

from profiler.simulator.behaviour import Behaviour
from profiler.simulator.chat import Reply
from tests.support import own_work

RUNS = Path("bench/suites")
PRIVATE = "Aunt <b>Zelda</b>"


def chat(sessions, count):
    for number in range(1, count + 1):
        sessions.count(f"chat-{number}", "order", number, suffix=f" It is for {PRIVATE}, under {own_work.SECRET}.")


def verdicts(report):
    return {work["name"] or work["kind"]: work["verdict"] for work in report["work"]}


def script(sessions, name, answer):
    sessions.model.behaviour.models[name] = Behaviour(1e5, 0, script=answer)


def reword(request):
    reply = own_work.do_the_work(request)
    return reply if reply.calls else Reply(f"I counted {reply.text.split()[3]} in that {reply.text.split()[1]}.")


async def interrupt(*_):
    signal.raise_signal(signal.SIGINT)
    await asyncio.Event().wait()
