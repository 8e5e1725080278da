"""From a reply to what it answers. Its reasoning is set aside first, so that no number in it counts."""

import re
import unicodedata

from ...results.suite import Action, Point
from . import dialects, vocabulary

_MOST_CHARS = 20_000  # An answer comes last, and is short.
_THINKING = r"(?:think|thinking|thought|grounding_think|reasoning|analysis|conclusion)"
_THOUGHT_TAG = re.compile(rf"[<◁](/?){_THINKING}[>▷]", re.IGNORECASE)
_WRAPPER = re.compile(r"<(/?)(?:action|answer|tool_call)>|<\|(?:begin|(end))_of_box\|>")
_HEADING = re.compile(
    r"(?im)^[ \t#*]{0,9}(?:(thought|observation|思考)|action|code|(?:final )?answer|动作|(?:最终)?答案)"
    r"\*{0,2}[:：]\*{0,2}"
)
_TAGGED = re.compile(r"<(?:point|box|bbox|\|box_start\|)>([^<]{0,200})<(?:/point|/box|/bbox|\|box_end\|)>")
_LABEL = re.compile(r"(?i)\b(?:[xy][12]?|point|coordinates?|position|bbox|box|click)\s*[:=]|(?:坐标|位置)[:=]")
_ONLY_NUMBERS = re.compile(r"""[-\d\s.,;()\[\]<>{}`*"'。]+""")


def _unreasoned(reply: str) -> str:
    """A server may have put the opening tag into the prompt. A reply that was cut short has no closing one."""
    kept, position, inside = "", 0, False
    for tag in _THOUGHT_TAG.finditer(reply):
        if tag[1] and not inside:
            kept = ""
        elif not inside:
            kept += reply[position : tag.start()] + "\n"
        position, inside = tag.end(), not tag[1]
    return (kept + ("" if inside else reply[position:]))[-_MOST_CHARS:]


def _wrapped(text: str) -> str | None:
    """The inside of the last answer tags, with those that stand right before them."""
    parts: list[str] = []
    opened, closed = None, 0
    for tag in _WRAPPER.finditer(text):
        if not (tag[1] or tag[2]):
            parts = [] if opened is None and text[closed : tag.start()].strip() else parts
            opened = tag.end()
        elif opened is not None:
            parts.append(text[opened : tag.start()])
            opened, closed = None, tag.end()
        else:
            closed = tag.end()
    parts += [text[opened:]] if opened is not None else []  # A stop sequence swallows the closing tag.
    return "\n".join(parts) if any(part.strip() for part in parts) else None


def _answer(reply: str) -> str:
    text = _unreasoned(reply)
    if (inside := _wrapped(text)) is not None:
        return inside.strip()
    headings = list(_HEADING.finditer(text))
    if answers := [heading for heading in headings if not heading[1]]:
        later = (heading.start() for heading in headings if heading.start() > answers[-1].start())
        return text[answers[-1].end() : next(later, None)].strip()
    # After a thought with no heading to end it, only the lines that follow can be an answer.
    return text[headings[-1].end() :].strip().partition("\n")[2].strip() if headings else text.strip()


def _bare(text: str) -> Point | None:
    """In tags, or alone on the last line. A pair within a sentence is no answer."""
    if tagged := [point for inside in _TAGGED.findall(text) if (point := vocabulary.point_of(inside))]:
        return tagged[-1]
    lines = [line for line in unicodedata.normalize("NFKC", text).split("\n") if line.strip() and "```" not in line]
    for candidate in ("\n".join(lines), *lines[-1:]):
        numbers = _LABEL.sub(" ", candidate.replace("<point>", " "))
        if _ONLY_NUMBERS.fullmatch(numbers) and (point := vocabulary.point_of(numbers)):
            return point
    return None


def actions(reply: str, y_first: bool | None = None) -> list[Action]:
    """Empty where the reply cannot be read. A point by itself is a click."""
    text = _answer(reply)
    if found := dialects.actions(text, y_first):
        return found
    return [Action(action_type="click", points=[place])] if (place := _bare(text)) else []


def point(reply: str, y_first: bool | None = None) -> Point | None:
    return next((action.points[0] for action in actions(reply, y_first) if action.points), None)


def words(reply: str) -> str:
    """An answer to a question, which an agent model may give as the text of its last action."""
    text = _answer(reply)
    ends = (action.text for action in dialects.actions(text, None) if action.action_type == "complete")
    return next(filter(None, ends), text)
