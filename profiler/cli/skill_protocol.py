"""The objects that `start` and `next` print. Each `say` line speaks to a model, so it is always in English."""

import json
import shlex
import sys
from pathlib import Path

from ..core import paths
from ..core.json_access import Json, get_dict, get_strings
from ..openclaw import media

# OpenClaw cuts longer tool results.
MAX_CHARS = 4000
_CARD_CHARS = 250  # The room that is kept for the card's path, which an answer has twice.
_SHOW = 'Reply with "summary" word for word, with any MEDIA: line.'
_EXEC = 'exec the "next" command (yieldMs 60000)'


def line(answer: Json) -> str:
    return json.dumps(answer, ensure_ascii=False, separators=(",", ":"))


def error(message: str, **more: object) -> Json:
    return {"error": message[:2000], **more, "say": "Show this error to the user and stop."}


def ask_to_stop_subagents(message: str, sessions: list[str], **files: str) -> Json:
    say = (
        'The subagents in "still_running" are spending tokens. Kill or cancel them now with your subagents tool, '
        'and no others. If it cannot, tell the user to send /stop. Then show the user "error"'
    )
    kept = ', and the path in "metrics_file", which keeps what was measured' if files else ""
    return error(message, still_running=sessions, **files) | {"say": f"{say}{kept}."}


def _command(*arguments: str) -> str:
    words = [str(paths.ROOT / "bench.py"), *arguments]
    if sys.platform == "win32":  # The agent's shell is PowerShell, and `python3` may only open the Store.
        return " ".join(["&", *("'" + word.replace("'", "''") + "'" for word in (sys.executable, *words))])
    return shlex.join(["python3", *words])


def confirm(cost: list[str], *then: str) -> Json:
    say = f'Show the user "confirm" as it is, and end your turn. Only after they have said yes, {_EXEC}.'
    return {"confirm": "\n".join(cost)[:2500], "next": _command(*then), "say": say}


def suite_done(content: Json, summary: list[str], card: Path | None, **files: str) -> Json:
    scalars = {key: content[key] for key in ("suite", "model", "score", "interval", "graded", "ungraded", "comparable")}
    return _fitted({"done": True, "summary": "\n".join(summary), **scalars, **files, "say": _SHOW}, card)


def page_done(summary: list[str], card: Path | None, page: str) -> Json:
    return _fitted({"done": True, "summary": "\n".join(summary), "report_file": page, "say": _SHOW}, card)


def experiment_done(summary: list[str], verdict: str | None, page: str) -> Json:
    say = f"{_SHOW} Do not run a command in it, or change any setting, unless the user asks."
    return _fitted({"done": True, "summary": "\n".join(summary), "verdict": verdict, "report_file": page, "say": say})


def _fitted(answer: Json, card: Path | None = None) -> Json:
    """Cut the summary until the answer fits, and end it with the line that attaches the card."""
    directive = f"\n\n{media.format_directive(card)}" if card else ""
    answer["card_file"] = card and str(card)
    while len(line(answer)) + len(json.dumps(directive)) >= MAX_CHARS and "\n" in answer["summary"]:
        answer["summary"] = answer["summary"].rpartition("\n")[0]
    return answer | {"summary": answer["summary"] + directive}


def from_state(state: Json, job_id: str) -> Json:
    if state.get("phase") == "over":
        return get_dict(state, "answer")
    rest = {"next": _command("next", job_id), **get_dict(state, "status")}
    if rest.pop("long", False):  # Each `next` is a model call with the whole chat in it.
        say = f'It runs by itself for a long time. Tell the user "progress" and end your turn. When they ask, {_EXEC}.'
        return {"wait": True, **rest, "say": say}
    if state.get("phase") != "spawn":
        return {"wait": True, **rest, "say": f"Still running: {_EXEC} again."}
    say = f'In one reply, call sessions_spawn with exactly "spawn", and {_EXEC}.'
    if state.get("reminder"):
        say = f"This test has not been spawned. {say}"
    elif altered := get_strings(state, "altered"):
        say = f"The last spawn changed {', '.join(altered)}, so it does not count. {say}"
    return {"spawn": state["spawn"], **rest, "say": f"{say} Do not yield."}


def done(scorecard: Json, summary: list[str], card: Path | None) -> Json:
    """Within the limit, by leaving out first what the report and the metrics file also hold."""
    scalars = {key: value for key, value in scorecard["metrics"].items() if not isinstance(value, dict | list)}
    answer = {"done": True, "summary": "\n".join(summary), **json.loads(line(scorecard | {"metrics": scalars}))}
    answer["say"] = f"{_SHOW} Answer any later completion notice of a clawprof subagent with NO_REPLY."
    deltas, findings = get_dict(answer, "comparison", "metrics"), answer["findings"]
    answer["findings"] = [{"id": finding["id"], "text": finding["text"]} for finding in findings]
    for key in ("cleared", "time", "context", "shares", "differences"):
        answer.pop(key, None)
        get_dict(answer, "comparison").pop(key, None)

    def too_long() -> bool:
        return len(line(answer)) + _CARD_CHARS >= MAX_CHARS

    if too_long():
        for delta in deltas.values():
            del delta["interval_pct"], delta["rounds_needed"]
    if too_long():
        answer["findings"] = [{"id": finding["id"], "text": finding["title"]} for finding in findings[:5]]
    while too_long() and len(deltas) > 5:
        deltas.popitem()
    return _fitted(answer, card)
