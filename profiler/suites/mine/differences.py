"""The part of the report that shows each turn that differed, with the two models side by side."""

import json
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

from ...core.json_access import Json
from ...openclaw.events.call_identity import unwrap_call
from ...openclaw.past.recording import Recording
from ...render.report import Block, Facts, Graphic, Heading, PerOutput, Prose, Section
from ...render.text import Translator, plain
from ..run_format import Row
from ..summary import Summary
from . import agreement
from .replay import REPLAY_FILE, Replay
from .sample import SampleFolder, read_record

_MOST_IN_TEXT, _MOST_ON_PAGE = 3, 200
_TEXT_CHARS, _PAGE_CHARS = 160, 4000


@dataclass(frozen=True)
class ReplayedTurn:
    row: Row
    replay: Replay
    reason: str
    request: str
    sides: tuple[list[str], list[str]]  # These are the original's steps and answer, and the candidate's.


def _describe_call(name: str, arguments: Json | str) -> str:
    name, shown = unwrap_call(name, arguments) if isinstance(arguments, dict) else (name, arguments)
    return f"{name} {json.dumps(shown, ensure_ascii=False)}"


def _list_sides(recording: Recording, replay: Replay, say: Translator) -> tuple[list[str], list[str]]:
    original = [_describe_call(call.name, call.arguments) for call in recording.calls]
    candidate = []
    for step in replay.steps:
        for call in step.calls:
            marked = "" if call.recorded is not None else say("mine.step.unanswered") + " "
            candidate.append(marked + _describe_call(call.name, call.arguments))
        candidate += [f"{say('mine.step.supplied')} {original[n]}" for n in step.supplied]
    return [*original, *filter(None, [recording.answer])], [*candidate, *filter(None, [replay.answer])]


def read_replays(summary: Summary, say: Translator) -> Iterator[ReplayedTurn]:
    for row in (row for row in summary.rows if row.gradable):
        recording = SampleFolder(summary.folder.path).read_recording(row.task_id)
        replay = read_record(Replay, summary.folder.attempt(*row.slot).path / REPLAY_FILE)
        reason = agreement.check(recording, replay)[0].reason
        yield ReplayedTurn(row, replay, reason, recording.request, _list_sides(recording, replay, say))


def _explain(turn: ReplayedTurn, say: Translator) -> str:
    judged, undecided = turn.row.judge, say("mine.undecided") if turn.row.score is None else ""
    if judged and judged.notes and judged.score is not None:
        return say("mine.reason.judge", notes=judged.notes)
    return say.sentences([undecided, say(f"mine.reason.{turn.reason}")])


def _shorten(side: list[str]) -> str:
    return " → ".join(plain(step, _TEXT_CHARS) for step in (side if len(side) < 4 else [side[0], "…", side[-1]])) or "–"


def build_section(turns: Sequence[ReplayedTurn], name_turn: Callable[[str], str], say: Translator) -> Section:
    differing = sorted((turn for turn in turns if turn.row.score != 1), key=lambda turn: turn.row.score is None)
    labels = (say("mine.side.original"), say("mine.side.candidate"))
    text: list[Block] = []
    for turn in differing[:_MOST_IN_TEXT]:
        sides = zip(labels, map(_shorten, turn.sides), strict=True)
        facts = Facts([(say("mine.side.request"), plain(turn.request, _TEXT_CHARS)), *sides])
        text += [Heading(name_turn(turn.row.task_id)), Prose([_explain(turn, say)]), facts]
    more = len(differing) - _MOST_IN_TEXT
    text += [Prose([say("suite.mismatch.more", count=more)], "muted")] if more > 0 else []
    shown = [
        (name_turn(turn.row.task_id), _explain(turn, say), turn.row.task_id, turn.request, turn.sides)
        for turn in differing[:_MOST_ON_PAGE]
    ]
    page = [Graphic("suite.html", "differences", (shown, labels, _PAGE_CHARS))] if shown else []
    has_undecided = any(turn.row.score is None for turn in differing)
    return Section(
        say("mine.differences_or_undecided" if has_undecided else "mine.differences"), [PerOutput(page, text)]
    )
