"""Did a test pass? The evidence is its tool events and its reply, never the model's own claim."""

import re
from collections.abc import Callable
from dataclasses import dataclass

from ..core.json_access import get_string
from ..core.turn import UNTIMED
from ..openclaw.events.messages import CODEX, OWN_RUNTIME
from ..openclaw.events.trace import ToolUse
from ..openclaw.events.turn_builder import Observation
from .pool_answer import gives_right_answer
from .prompts import TOOLS, Question
from .results.schema import CONTROL, Sample, Status

_MIN_EXPLANATION_CHARS = 100
_ON_TOPIC = re.compile(r"纠缠|糾纏|量子|粒子|entangl|quantum|particle", re.IGNORECASE)
_NO_PROVIDER = re.compile(r"no provider is available|web_search is disabled|missing_\w*(api_key|base_url)")
_REFUSED = re.compile(
    r"exec denied|approval[- ](required|pending|unavailable)|\"status\": ?\"(blocked|forbidden)\""
    r"|(blocked|denied|rejected) by (an? |the )?(openclaw|plugin|policy|hook|user)|escapes (the )?(sandbox|workspace)",
    re.IGNORECASE,
)
_NOT_INSTALLED = re.compile(r"\b(node|python3): (command )?not found")
# Stands for a refusal that no key of the config explains: the host's approvals, a plugin's hook, a session's mode.
AT_THE_CALL = "refused"


@dataclass(frozen=True)
class ToolLimits:
    """What the config says may stop a tool that the subagent has."""

    approval: str | None = None
    sandbox: str | None = None
    has_search: bool = True


def _uses(seen: Observation, name: str, *, after: ToolUse | None = None, command: str = "") -> list[ToolUse]:
    return [
        tool
        for tool in seen.tools
        if tool.name == name
        and re.search(command, get_string(tool.args, "command"))
        and (after is None or (tool is not after and (tool.started or 0) >= (after.ended or float("inf"))))
    ]


def _first_ok(uses: list[ToolUse]) -> ToolUse | None:
    return next((tool for tool in uses if tool.ok), None)


def _reply(seen: Observation) -> str:
    reply = seen.reply.strip()
    return "" if reply == "NO_REPLY" else reply


def _replied(seen: Observation) -> str | None:
    return None if _reply(seen) else "no_reply"


def _explanation(seen: Observation, _: Question) -> str | None:
    if seen.tools:
        return "used_tool"
    if len(_reply(seen)) >= _MIN_EXPLANATION_CHARS and not _ON_TOPIC.search(seen.reply):
        return "off_topic"
    return None if len(_reply(seen)) >= _MIN_EXPLANATION_CHARS else "too_short"


def _pool(seen: Observation, _: Question) -> str | None:
    return _replied(seen) or (None if gives_right_answer(seen.reply) else "wrong_answer")


def _search(seen: Observation, _: Question) -> str | None:
    searches = _uses(seen, "web_search")
    if not _first_ok(searches):
        return "search_failed" if searches else "no_search"
    return _replied(seen)


def _file_chain(seen: Observation, question: Question) -> str | None:
    name = re.escape(question.file.rpartition("/")[2])
    if not (write := _first_ok(_uses(seen, "exec", command=rf">.*{name}"))):
        return "not_written"
    # Codex has no tool for reading but its shell.
    shown = (
        _uses(seen, "exec", after=write, command=rf"\b(cat|sed|head)\b.*{name}") if seen.turn.runtime == CODEX else []
    )
    if not (reads := [tool for tool in _uses(seen, "read", after=write) + shown if tool.ok]):
        return "not_read"
    if not (read := next((tool for tool in reads if question.file_text in tool.output), None)):
        return "read_mismatch"
    return None if _first_ok(_uses(seen, "exec", after=read, command=rf"\brm\b.*{name}")) else "not_removed"


def _command_chain(seen: Observation, _: Question) -> str | None:
    node, python = r"\bnode\s+(--version|-v)", r"\bpython3\s+(--version|-V)"
    first, second = _uses(seen, "exec", command=node), _uses(seen, "exec", command=python)
    if not first or not second:
        return "command_missing"
    if not (done := _first_ok(first)) or not _first_ok(second):
        return "command_failed"
    joined = _uses(seen, "exec", command=rf"{node}\s*(&&|;|\n)\s*{python}")
    return _replied(seen) if _first_ok(_uses(seen, "exec", after=done, command=python) + joined) else "out_of_order"


def _recovery(seen: Observation, question: Question) -> str | None:
    if not (fetches := _uses(seen, "web_fetch")):
        return "no_fetch"
    return "fetch_succeeded" if fetches[0].ok else _search(seen, question)


_CHECKS: dict[str, Callable[[Observation, Question], str | None]] = {
    CONTROL: _explanation,
    "1": _explanation,
    "2": _pool,
    "3": _search,
    "4": _file_chain,
    "5": _command_chain,
    "6": _recovery,
}


def sample_of(seen: Observation, question: Question, limits: ToolLimits) -> Sample:
    status, reason = _verdict(seen, question)
    sample = Sample(round=question.round, test=question.test, status=status, reason=reason, turn=seen.turn)
    if status in ("failed", "timeout") and (stopped := _stopped_by_policy(seen, question, limits)):
        sample.status, (sample.reason, sample.policy) = "skipped", stopped
    elif reason == "no_search" and not limits.has_search and seen.turn.runtime != OWN_RUNTIME:
        sample.status, sample.reason = "skipped", "lacks_web_search"
    return sample


def _stopped_by_policy(seen: Observation, question: Question, limits: ToolLimits) -> tuple[str, str] | None:
    """A model that asked for the right tool and was refused has not failed. The reason, and the policy."""
    for tool in (tool for tool in seen.tools if tool.name in TOOLS.get(question.test, ()) and not tool.ok):
        key = limits.approval if tool.name == "exec" else limits.sandbox
        if _REFUSED.search(tool.output) or (tool.ended is None and tool.name == "exec" and limits.approval):
            return f"lacks_{tool.name}", key or AT_THE_CALL
        if limits.sandbox and _NOT_INSTALLED.search(tool.output):
            return "lacks_program", limits.sandbox
    return None


def _verdict(seen: Observation, question: Question) -> tuple[Status, str | None]:
    if seen.turn.outcome == "timeout":
        return "timeout", "timeout"
    if seen.turn.outcome == "error":
        return "failed", f"model_{seen.turn.error}"
    reason = _CHECKS[question.test](seen, question) if question.test in _CHECKS else None
    if reason and UNTIMED in seen.turn.marks and question.test in TOOLS:  # The evidence may be what was lost.
        return "skipped", UNTIMED
    # Releases before 2026.9.6 do not say that they have no search provider until a search is tried.
    if reason == "search_failed" and all(_NO_PROVIDER.search(tool.output) for tool in _uses(seen, "web_search")):
        return "skipped", "lacks_web_search"
    return ("failed" if reason else "ok"), reason
