"""Did a test pass? The evidence is its tool events and its reply, never the model's own claim."""

import re
import unicodedata
from collections.abc import Callable

from ..base.shapes import string
from ..openclaw.folding import Observation
from ..openclaw.trace import ToolUse
from ..results.schema import CONTROL, Sample, Status
from ..results.turn import UNTIMED
from .prompts import TOOLS, Question

_MIN_EXPLANATION_CHARS = 100
_NO_PROVIDER = re.compile(r"no provider is available|web_search is disabled|missing_\w*(api_key|base_url)")
_FINAL_ANSWER = re.compile(
    r"最终(?:答案|结果)|(?<!验证)答案?\**\s*[是为:]|final answer|(?<!check the )answer\**\s*(?:is|:)|\\boxed",
    re.IGNORECASE,
)
_RIGHT_ANSWER = re.compile(
    r"(?<![\d./])(?:24\s*[/÷]\s*5|4[.,]80*|4\s*(?:又|and|\+|\s)\s*4\s*/\s*5|4:48|288\s*(?:分|min)"
    r"|4\s*(?:个?小?[时時]|h(?:ours?|rs?)?)\s*(?:,|and|零|又)?\s*48)(?!\.?\d)"
    r"|五分之二十四|5分之24|四又五分之四|四[点點]八|四个?小[时時]零?四十八分|twenty[- ]four fifths",
    re.IGNORECASE,
)


def gives_right_answer(reply: str) -> bool:
    """24/5 in any usual spelling. Where the reply marks a final answer, only that counts."""
    text = unicodedata.normalize("NFKC", reply.replace("⅘", " 4/5")).replace("⁄", "/")
    text = re.sub(r"\\[dt]?frac\s*\{\s*(\d+)\s*\}\s*\{?\s*(\d+)\s*\}?", r" \1/\2", text)
    text = re.sub(r"\\(?:text|mathrm|mathbf)|\\[,; ]|[{}$*~]", " ", text)
    marked = [text[found.end() :] for found in _FINAL_ANSWER.finditer(text)]
    final = next((rest for rest in reversed(marked) if re.search(r"[\d四五]", rest)), text)
    return _RIGHT_ANSWER.search(final) is not None


def _uses(seen: Observation, name: str, *, after: ToolUse | None = None, command: str = "") -> list[ToolUse]:
    return [
        tool
        for tool in seen.tools
        if tool.name == name
        and re.search(command, string(tool.args, "command"))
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
    if not (reads := [tool for tool in _uses(seen, "read", after=write) if tool.ok]):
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


def sample_of(seen: Observation, question: Question) -> Sample:
    status, reason = _verdict(seen, question)
    return Sample(round=question.round, test=question.test, status=status, reason=reason, turn=seen.turn)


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
