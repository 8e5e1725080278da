"""Check whether a test passed. The evidence is its tool events and its reply, never the model's own claim."""

import re
from collections.abc import Callable
from dataclasses import dataclass

from ..core.json_access import get_string
from ..core.turn import UNTIMED
from ..openclaw.events.messages import CODEX, OWN_RUNTIME
from ..openclaw.events.trace import ToolUse
from ..openclaw.events.turn_builder import Observation
from .pool_answer import has_right_answer
from .prompts import REQUIRED_TOOLS, Question
from .results.schema import COMMAND_CHAIN, CONTROL, FILE_CHAIN, GENERATION, REASONING, RECOVERY, SEARCH, Sample, Status

_MIN_EXPLANATION_CHARS = 100
_ON_TOPIC = re.compile(r"纠缠|糾纏|量子|粒子|entangl|quantum|particle", re.IGNORECASE)
_NO_PROVIDER = re.compile(r"no provider is available|web_search is disabled|missing_\w*(api_key|base_url)")
_REFUSED = re.compile(
    r"exec denied|approval[- ](required|pending|unavailable)|\"status\": ?\"(blocked|forbidden)\""
    r"|(blocked|denied|rejected) by (an? |the )?(openclaw|plugin|policy|hook|user)|escapes (the )?(sandbox|workspace)",
    re.IGNORECASE,
)
_NOT_INSTALLED = re.compile(r"\b(node|python3): (command )?not found")
# The policy of a refusal that no config key explains: the host's approvals, a plugin's hook or a session's mode.
UNKNOWN_POLICY = "refused"


@dataclass(frozen=True)
class ToolLimits:
    """The settings in the config that may block a tool that the subagent has."""

    approval: str | None = None
    sandbox: str | None = None
    has_search: bool = True


def _find_uses(
    observation: Observation, name: str, *, after: ToolUse | None = None, command: str = ""
) -> list[ToolUse]:
    return [
        tool
        for tool in observation.tools
        if tool.name == name
        and re.search(command, get_string(tool.args, "command"))
        and (after is None or (tool is not after and (tool.started or 0) >= (after.ended or float("inf"))))
    ]


def _find_first_ok(uses: list[ToolUse]) -> ToolUse | None:
    return next((tool for tool in uses if tool.ok), None)


def _get_reply(observation: Observation) -> str:
    reply = observation.reply.strip()
    return "" if reply == "NO_REPLY" else reply


def _check_reply(observation: Observation) -> str | None:
    return None if _get_reply(observation) else "no_reply"


def _check_generation(observation: Observation, _: Question) -> str | None:
    if observation.tools:
        return "used_tool"
    if len(_get_reply(observation)) < _MIN_EXPLANATION_CHARS:
        return "too_short"
    return None if _ON_TOPIC.search(observation.reply) else "off_topic"


def _check_reasoning(observation: Observation, _: Question) -> str | None:
    return _check_reply(observation) or (None if has_right_answer(observation.reply) else "wrong_answer")


def _check_search(observation: Observation, _: Question) -> str | None:
    searches = _find_uses(observation, "web_search")
    if not _find_first_ok(searches):
        return "search_failed" if searches else "no_search"
    return _check_reply(observation)


def _check_file_chain(observation: Observation, question: Question) -> str | None:
    name = re.escape(question.file.rpartition("/")[2])
    if not (write := _find_first_ok(_find_uses(observation, "exec", command=rf"(>|Set-Content).*{name}"))):
        return "not_written"
    reads = _find_uses(observation, "read", after=write)
    if observation.turn.runtime == CODEX:  # Codex has no tool for reading but its shell.
        reads += _find_uses(observation, "exec", after=write, command=rf"\b(cat|sed|head|Get-Content)\b.*{name}")
    if not (reads := [tool for tool in reads if tool.ok]):
        return "not_read"
    if not (read := next((tool for tool in reads if question.file_text in tool.output), None)):
        return "read_mismatch"
    removals = _find_uses(observation, "exec", after=read, command=rf"\b(rm|Remove-Item)\b.*{name}")
    return None if _find_first_ok(removals) else "not_removed"


def _check_command_chain(observation: Observation, _: Question) -> str | None:
    node, python = r"\bnode\s+(--version|-v)", r"\bpython3?\s+(--version|-V)"
    first, second = _find_uses(observation, "exec", command=node), _find_uses(observation, "exec", command=python)
    if not first or not second:
        return "command_missing"
    if not (done := _find_first_ok(first)) or not _find_first_ok(second):
        return "command_failed"
    joined = _find_uses(observation, "exec", command=rf"{node}\s*(&&|;|\n)\s*{python}")
    in_order = _find_uses(observation, "exec", after=done, command=python) + joined
    return _check_reply(observation) if _find_first_ok(in_order) else "out_of_order"


def _check_recovery(observation: Observation, question: Question) -> str | None:
    if not (fetches := _find_uses(observation, "web_fetch")):
        return "no_fetch"
    return "fetch_succeeded" if fetches[0].ok else _check_search(observation, question)


# Each check returns the reason for failure, or None if the test passed.
_CHECKS: dict[str, Callable[[Observation, Question], str | None]] = {
    CONTROL: _check_generation,
    GENERATION: _check_generation,
    REASONING: _check_reasoning,
    SEARCH: _check_search,
    FILE_CHAIN: _check_file_chain,
    COMMAND_CHAIN: _check_command_chain,
    RECOVERY: _check_recovery,
}


def build_sample(observation: Observation, question: Question, limits: ToolLimits) -> Sample:
    status, reason = _judge_turn(observation, question)
    sample = Sample(round=question.round, test=question.test, status=status, reason=reason, turn=observation.turn)
    if status in ("failed", "timeout") and (refusal := _find_policy_refusal(observation, question, limits)):
        sample.status, (sample.reason, sample.policy) = "skipped", refusal
    elif reason == "no_search" and not limits.has_search and observation.turn.runtime != OWN_RUNTIME:
        sample.status, sample.reason = "skipped", "lacks_web_search"
    return sample


def _find_policy_refusal(observation: Observation, question: Question, limits: ToolLimits) -> tuple[str, str] | None:
    """Return the skip reason and the policy if the model called the right tool but was refused, which is no failure."""
    for tool in (
        tool for tool in observation.tools if tool.name in REQUIRED_TOOLS.get(question.test, ()) and not tool.ok
    ):
        key = limits.approval if tool.name == "exec" else limits.sandbox
        if _REFUSED.search(tool.output) or (tool.ended is None and tool.name == "exec" and limits.approval):
            return f"lacks_{tool.name}", key or UNKNOWN_POLICY
        if limits.sandbox and _NOT_INSTALLED.search(tool.output):
            return "lacks_program", limits.sandbox
    return None


def _judge_turn(observation: Observation, question: Question) -> tuple[Status, str | None]:
    if observation.turn.outcome == "timeout":
        return "timeout", "timeout"
    if observation.turn.outcome == "error":
        return "failed", f"model_{observation.turn.error}"
    reason = _CHECKS[question.test](observation, question) if question.test in _CHECKS else None
    if reason and UNTIMED in observation.turn.marks and question.test in REQUIRED_TOOLS:
        return "skipped", UNTIMED  # The lost events may hold the evidence.
    # Releases before 2026.9.6 do not say that they have no search provider until a search is tried.
    searches = _find_uses(observation, "web_search")
    if reason == "search_failed" and all(_NO_PROVIDER.search(tool.output) for tool in searches):
        return "skipped", "lacks_web_search"
    return ("failed" if reason else "ok"), reason
