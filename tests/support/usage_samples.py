"""Stored messages in the shapes that the three releases give, and a usage index to put them in."""

import itertools
from contextlib import contextmanager
from dataclasses import dataclass, field

from profiler.openclaw.events.messages import decode_messages
from profiler.openclaw.events.past_turns import build_past_turns, detect_job
from profiler.openclaw.events.turn_builder import Transcript
from profiler.openclaw.past.compactions import find_compactions
from profiler.openclaw.past.inventory import Inventory
from profiler.openclaw.past.past_sessions import PastSession
from profiler.openclaw.releases import PINNED_VERSION, Release
from profiler.render.text import Translator
from profiler.usage.history import build_history
from profiler.usage.index import links, queries, writer
from profiler.usage.index.database import UsageIndex, open_temporary_index
from profiler.usage.index.queries import DAY_MS, Period
from profiler.usage.index.schema import IndexState
from profiler.usage.report.history_view import HistoryView
from profiler.usage.report.turn_view import TurnView
from profiler.usage.selection import TurnChoice, choose_turn
from profiler.usage.waterfall import build_waterfall

T = 1_798_000_000_000
HOUR_MS = 3_600_000
# Dollars for a million tokens. The model `p/m`, which a reply has by default, has no price.
PRICES = {
    "p/cheap": {"input": 1.0, "cacheRead": 0.1, "output": 5.0},
    "p/dear": {"input": 3.0, "cacheRead": 0.3, "output": 15.0},
}


def user(at, text="hi", **more):
    return {"role": "user", "content": text, "timestamp": T + at, **more}


def reply(start, end, prompt=10_000, cached=0, usd=0, output=10, **more):
    usage = {"input": prompt - cached, "cacheRead": cached, "output": output, "cost": {"total": usd}}
    written = {"__openclaw": {"recordTimestampMs": T + end}} if end else {}
    return {
        "role": "assistant",
        "provider": "p",
        "model": "m",
        "usage": usage,
        "timestamp": T + start,
        **written,
        **more,
    }


def asking(start, end, *names, **more):
    """A reply that asks for tools. Each call's id is its tool's name."""
    return reply(start, end, content=[{"type": "toolCall", "id": name, "name": name} for name in names], **more)


def result(at, name="exec", **more):
    return {"role": "toolResult", "toolName": name, "toolCallId": "c", "timestamp": T + at, **more}


def stored(message, at, **metadata):
    return message | {"__openclaw": {"recordTimestampMs": T + at, **metadata}}


def chat(gap_ms=10_000, opening="hi", prep_ms=100, turns=30, start=0, model_ms=500, **usage):
    began = (start + number * gap_ms for number in range(turns))
    return [m for at in began for m in (user(at, opening), reply(at + prep_ms, at + prep_ms + model_ms, **usage))]


@dataclass
class IndexedUse:
    index: UsageIndex
    _numbers: itertools.count = field(default_factory=itertools.count)

    def add(self, messages, key="agent:main:main", version=PINNED_VERSION, attempts=(), session=None, **more):
        transcript = Transcript(messages, Release(version), **more.pop("transcript", {}))
        turns = build_past_turns(key, transcript, attempts, more.pop("tool_runs", ()))
        agent, compactions = key.split(":")[1] if key else "main", find_compactions(decode_messages(messages))
        name = session or f"session-{next(self._numbers)}"
        writer.add_sessions(
            self.index, [PastSession(name, agent, key, T, turns, compactions, job=detect_job(key), **more)]
        )
        links.link_subagents(self.index, T)

    def set_inventory(self, **changes):
        folders = {"weather": "weather", "<b>notes</b>": "notes-2"}
        inventory = Inventory(version=PINNED_VERSION, skill_folders=folders, **changes)
        state = IndexState(updated_at=T, agents=("main",), inventories={"": inventory}, prices=PRICES)
        self.index.save("state", state)

    def view(self, language="en", until=DAY_MS, days=7):
        period = Period(T + until - days * DAY_MS, T + until)
        return HistoryView(build_history(self.index, period, period.before(days)), Translator(language))

    def turn(self, language="en", running=(), **choice):
        chosen = choose_turn(self.index, TurnChoice(**choice), Period(0, float("inf")), running)
        waterfall = chosen and build_waterfall(self.index, chosen, self.index.load_state())
        return waterfall and TurnView(waterfall, queries.read_job_names(self.index), Translator(language))


@contextmanager
def indexed(**inventory):
    with open_temporary_index() as index:
        use = IndexedUse(index)
        use.set_inventory(**inventory)
        yield use
