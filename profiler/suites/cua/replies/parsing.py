"""Find what a reply answers. Its reasoning is set aside first, so that no number in it counts."""

import re
import unicodedata

from ...run_format import Action, Point
from . import action_names, dialects

_MOST_CHARS = 20_000  # An answer comes last, and is short.
_THINKING = r"(?:think|thinking|thought|grounding_think|reasoning|analysis|conclusion)"
_THOUGHT_TAG = re.compile(rf"[<◁](/?){_THINKING}[>▷]", re.IGNORECASE)
_END_TOKEN = re.compile(r"<\|(?:im_end|endoftext|eot_id)\|>|<end_of_(?:utterance|turn)>|</s>")
_WRAPPER = re.compile(r"<(/?)(?:action|answer|tool_call)>|<\|(?:begin|(end))_of_box\|>")
# This matches at the start of a line, or of a sentence.
_HEADING = re.compile(
    r"(?im)(?:^|(?<=。)|(?<=\. ))[ \t#*]{0,9}"
    r"(?:(thought|observation|思考)|action|code|(?:final )?answer|动作|(?:最终)?答案)\*{0,2}[:：]\*{0,2}"
)
_LABEL = re.compile(r"(?i)\b(?:[xy][12]?|point|coordinates?|position|bbox|box|click)\s*[:=]|(?:坐标|位置)[:=]|<point>")
_ONLY_NUMBERS = re.compile(r"""[-\d\s.,;()\[\]<>{}`*"'。]+""")


def _strip_reasoning(reply: str) -> str:
    """A server may have put the opening tag into the prompt. A reply that was cut short has no closing one."""
    kept, position, inside = "", 0, False
    for tag in _THOUGHT_TAG.finditer(reply):
        if tag[1] and not inside:
            kept = ""
        elif not inside:
            kept += reply[position : tag.start()] + "\n"
        position, inside = tag.end(), not tag[1]
    return _END_TOKEN.sub("", (kept + ("" if inside else reply[position:]))[-_MOST_CHARS:]).strip()


def _unwrap_tags(text: str) -> list[str]:
    """Return the inside of the last answer tags, with those right before them. One that is left open comes first."""
    parts: list[str] = []
    opened, closed, parted = None, 0, False
    for tag in _WRAPPER.finditer(text):
        if not (tag[1] or tag[2]):
            parted = parted or (opened is None and bool(text[closed : tag.start()].strip()))
            opened = tag.end()
            continue
        if opened is not None:
            parts = [*([] if parted else parts), text[opened : tag.start()]]
        opened, closed, parted = None, tag.end(), False
    # A stop sequence swallows the closing tag.
    unclosed = [[*([] if parted else parts), text[opened:]]] if opened is not None else []
    return [inside for group in (*unclosed, parts) if (inside := "\n".join(group).strip())]


def _find_marked_answer(text: str) -> list[str] | None:
    """Return what the reply itself sets apart as its answer, or None where it sets nothing apart."""
    headings = list(_HEADING.finditer(text))
    if inside := _unwrap_tags(text):
        return inside
    if answers := [heading for heading in headings if not heading[1]]:
        later = (heading.start() for heading in headings if heading.start() > answers[-1].start())
        return [text[answers[-1].end() : next(later, None)].strip()]
    return None


def _alone(text: str, y_first: bool | None) -> Point | None:
    numbers = _LABEL.sub(" ", text)
    if not _ONLY_NUMBERS.fullmatch(numbers) or re.search(r"[)\]]\s*\n\s*[(\[]", numbers):
        return None
    point = action_names.to_point(numbers)
    return (point[1], point[0]) if point and y_first and len(action_names.find_numbers(numbers)) == 4 else point


def _find_bare_point(text: str, y_first: bool | None, *, marked: bool) -> Point | None:
    """Find coordinates with no words on their line. Of a list of them, none is the answer."""
    lines = [line for line in unicodedata.normalize("NFKC", text).split("\n") if line.strip() and "```" not in line]
    if point := _alone("\n".join(lines), y_first):
        return point
    found = [_alone(line, y_first) for line in lines]
    return (found[-1] or (found[0] if marked else None)) if sum(map(bool, found)) == 1 else None


def _click(point: Point | None) -> list[Action]:
    return [Action(action_type="click", points=[point])] if point else []


def parse_actions(reply: str, y_first: bool | None = None, *, cut: bool = False) -> list[Action]:
    """An unreadable reply gives none. Of one that was `cut` short, only what it marks as its answer counts."""
    text = _strip_reasoning(reply)
    for part in (marked := _find_marked_answer(text)) or ():
        if found := dialects.find_actions(part, y_first) or _click(_find_bare_point(part, y_first, marked=True)):
            return found
        if action_names.get_kind(part) in ("wait", "complete", "fail"):
            return [action_names.build_action(part, {})]
    thinking = any(heading[1] for heading in _HEADING.finditer(text))
    if marked or (cut and thinking):
        return [] if cut else _click(dialects.find_tagged(text))
    found = dialects.find_actions(text, y_first)
    return found or ([] if cut or thinking else _click(_find_bare_point(text, y_first, marked=False)))


def parse_point(reply: str, y_first: bool | None = None, *, cut: bool = False) -> Point | None:
    return next((action.points[0] for action in parse_actions(reply, y_first, cut=cut) if action.points), None)


def parse_answers(reply: str) -> list[str]:
    """Take an answer in each way: whole, as marked, or as the text of an agent model's last action."""
    text = _strip_reasoning(reply)
    parts = [text, *(_find_marked_answer(text) or ())]
    ends = (
        action.text
        for part in parts
        for action in dialects.find_actions(part, None)
        if action.action_type == "complete"
    )
    return list(filter(None, [*parts, *ends]))
