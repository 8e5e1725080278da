"""One view of `clawprof top`."""

from dataclasses import asdict

from ...core.json_access import Json
from ...render import units
from ...render.report import Cell, Header, Notes, Prose, Report, Section, Styled, Table, Tags
from ...render.text import Translator, plain
from ..live import LiveTurn, Snapshot
from .labels import format_cost, translate_headers
from .stall_report import build_stall_section, stall_as_json


def _format_age(ms: float) -> str:
    minutes, seconds = divmod(int(ms / 1000), 60)
    return f"{minutes // 60}:{minutes % 60:02}:{seconds:02}" if minutes >= 60 else f"{minutes}:{seconds:02}"


def _describe_phase(turn: LiveTurn, say: Translator) -> str:
    if turn.phase == "tool":
        return say("top.phase_tool", name=turn.detail)
    return say(f"top.phase_{turn.detail or turn.phase}")


def _describe_marks(turn: LiveTurn, say: Translator) -> list[str]:
    lines = []
    if loop := turn.loop:
        key = "top.failing" if loop.is_failing else "top.looping"
        lines.append(say(key, session=turn.session, tool=loop.tool, count=loop.repeats))
    if turn.is_stuck:
        lines.append(say("top.stuck", session=turn.session, time=units.roughly((turn.silent_ms or 0) / 1000)))
    return lines


def _build_row(turn: LiveTurn, say: Translator, *, shows_agent: bool) -> list[Cell]:
    source = plain(turn.job, 24) if turn.job else say(f"origin.{turn.origin}")
    mark = say("top.mark_looping") if turn.loop else say("top.mark_stuck") if turn.is_stuck else ""
    return [
        turn.session,
        plain(turn.agent, 16) if shows_agent else "",
        source,
        _format_age(turn.age_ms),
        _describe_phase(turn, say),
        "" if turn.phase_ms is None else _format_age(turn.phase_ms),
        "" if turn.tool_calls is None else str(turn.tool_calls),
        units.whole(turn.spent.tokens) if turn.spent else units.UNKNOWN,
        format_cost(turn.spent) if turn.spent else "",
        Styled(mark, "bad"),
    ]


def _read_load(snapshot: Snapshot) -> tuple[float | None, int | None]:
    """Return the gateway's CPU and memory, as the system counts them or else as the gateway does."""
    process, status = snapshot.process, snapshot.status
    return (process.cpu_pct, process.rss_mb) if process else (status.cpu_pct, status.rss_mb)


def _turn_as_json(turn: LiveTurn) -> Json:
    return {
        "session": turn.session,
        "agent": turn.agent,
        "source": turn.origin,
        "job": turn.job,
        "model": turn.model,
        "runtime": turn.runtime,
        "age_ms": round(turn.age_ms),
        "phase": turn.phase,
        "tool": turn.detail if turn.phase == "tool" else None,
        "phase_ms": None if turn.phase_ms is None else round(turn.phase_ms),
        "silent_ms": None if turn.silent_ms is None else round(turn.silent_ms),
        "tool_calls": turn.tool_calls,
        "tokens": turn.spent and turn.spent.tokens,
        "usd": turn.spent and turn.spent.usd,
        "looping": turn.loop is not None,
        "loop": turn.loop and asdict(turn.loop),
        "stuck": turn.is_stuck,
    }


def _as_json(snapshot: Snapshot) -> Json:
    cpu_pct, rss_mb = _read_load(snapshot)
    gateway = {
        "address": snapshot.address,
        "version": snapshot.version,
        "stalled": False,
        "down": snapshot.is_down,
        "pid": snapshot.process and snapshot.process.pid,
        "cpu_pct": cpu_pct,
        "rss_mb": rss_mb,
        "event_loop_delay_ms": snapshot.status.event_loop_delay_ms,
    }
    turns = None if snapshot.turns is None else [_turn_as_json(turn) for turn in snapshot.turns]
    return {"gateway": gateway | (stall_as_json(snapshot.stall) if snapshot.stall else {}), "turns": turns}


def build_report(snapshot: Snapshot, say: Translator, max_rows: int | None = None) -> Report:
    turns = snapshot.turns or []
    shown = sorted(turns, key=lambda turn: not (turn.loop or turn.is_stuck))[:max_rows]
    shows_agent = len({turn.agent for turn in turns}) > 1
    headers = translate_headers(
        say, "session", "agent", "source", "age", "phase", "for", "tool_calls", "tokens", "usd", ""
    )
    table = Table(headers, [_build_row(turn, say, shows_agent=shows_agent) for turn in shown], (0, 1, 2, 4, 9))
    more = say("top.more", count=len(turns) - len(shown)) if len(shown) < len(turns) else ""
    unknown = say("top.no_usage") if not snapshot.stall and any(turn.spent is None for turn in shown) else ""
    marks = Notes([line for turn in shown for line in _describe_marks(turn, say)])
    sections = [Section("", [table, Prose([more, unknown], "muted")]), Section("", [marks])]
    if snapshot.stall:
        return Report(None, sections, _as_json(snapshot), alert=build_stall_section(snapshot.stall, say))
    if snapshot.is_down:
        return Report(Header("", say("top.down", address=snapshot.address)), [], _as_json(snapshot))
    cpu_pct, rss_mb = _read_load(snapshot)
    load = [
        f"OpenClaw {plain(snapshot.version, 30)}",
        say("top.cpu", value=units.UNKNOWN if cpu_pct is None else f"{cpu_pct:.0f}%"),
        say("top.memory", value=units.UNKNOWN if rss_mb is None else f"{rss_mb:,} MB"),
        say("top.delay", value=units.amount(snapshot.status.event_loop_delay_ms, "ms")),
    ]
    headline = say("top.running", count=len(turns)) if turns else say("top.idle")
    return Report(Header("", headline, blocks=[Tags(load)]), sections, _as_json(snapshot))
