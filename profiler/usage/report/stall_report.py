"""A stalled gateway as it looks from outside, and how old an answer from the index is."""

import time
from dataclasses import asdict

from ...core.json_access import Json
from ...render import units
from ...render.report import Facts, Prose, Section
from ...render.text import Translator
from ..stall import Stall
from .labels import format_iso, format_time


def build_stall_section(stall: Stall, say: Translator) -> Section:
    lines = [say(f"stall.{stall.state}", pid=stall.process.pid if stall.process else "")]
    pairs = []
    if process := stall.process:
        pairs = [
            (say("stall.process"), f"{process.pid} ({process.status})"),
            (say("stall.cpu"), units.UNKNOWN if process.cpu_pct is None else f"{process.cpu_pct:.0f}%"),
            (say("stall.memory"), f"{process.rss_mb:,} MB"),
            (say("stall.uptime"), units.roughly(process.uptime_s)),
            (say("stall.load"), f"{stall.load_per_core:.1f}"),
            (say("stall.free_memory"), f"{stall.available_mb:,} MB"),
        ]
    if stall.running is not None:
        pairs.append((say("stall.running"), str(len(stall.running))))
    title = say("stall.title" if process else "stall.title_unseen", time=units.roughly(stall.waited_s))
    return Section(title, [Prose(lines), Facts(pairs)], "invalid")


def stall_as_json(stall: Stall) -> Json:
    return {
        "address": stall.address,
        "stalled": True,
        "silent_s": round(stall.waited_s, 1),
        "state": stall.state,
        **(asdict(stall.process) if stall.process else {}),
        "load_per_core": stall.load_per_core,
        "available_mb": stall.available_mb,
        "running_turns": None if stall.running is None else len(stall.running),
    }


def describe_index_age(updated_at: float, say: Translator) -> str:
    return say("index.age", age=units.roughly(time.time() - updated_at / 1000), time=format_time(updated_at))


def index_as_json(updated_at: float, *, is_current: bool) -> Json:
    age_s = round(max(time.time() - updated_at / 1000, 0), 1)
    return {"updated_at": format_iso(updated_at), "age_s": age_s, "is_current": is_current}
