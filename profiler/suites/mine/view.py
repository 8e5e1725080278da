"""Put a run of `mine` into words: the verdict for each kind of work, the commands, and the turns that differed."""

import json
from collections import Counter
from dataclasses import dataclass
from datetime import datetime
from functools import cached_property

from ...core.json_access import Json
from ...openclaw.config import model_choices
from ...openclaw.events.call_identity import unwrap_call
from ...openclaw.events.messages import CODEX, OWN_RUNTIME
from ...openclaw.past.recording import Recording
from ...openclaw.releases import Release
from ...render import units
from ...render.report import (
    Block,
    Bullets,
    Cell,
    Facts,
    Graphic,
    Heading,
    Item,
    Items,
    PerOutput,
    Prose,
    Section,
    Styled,
    Table,
    Tone,
)
from ...render.text import Translator, join_first, plain
from ..report.suite_view import SuiteView, format_interval
from ..run_format import Row
from ..summary import Summary, as_points
from . import agreement, verdict
from .plan import REPLAY_FILE
from .replay import Replay
from .sample import SampleFolder, Work, read_record
from .verdict import Agreement, Replayed, WorkResult

_TONES: dict[str, Tone] = {"move": "good", "stay": "bad"}
_MOST_IN_TEXT, _MOST_ON_PAGE = 3, 200
_TEXT_CHARS, _PAGE_CHARS = 160, 4000
# A rebuilt prompt is called different if its size is off by more than this factor. Tokenizers alone differ by less.
_SIZE_FACTOR = 1.5


@dataclass(frozen=True)
class _Replayed:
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


def _format_share(found: Agreement | None) -> str:
    if found is None:
        return "–"
    least, most = (f"{100 * share:.0f}" for share in (found.least, found.most))
    return least if least == most else f"{least}–{most}"


def _as_points(found: Agreement | None) -> tuple[float, float] | None:
    return (as_points(found.interval[0]) or 0.0, as_points(found.interval[1]) or 0.0) if found else None


def _round_usd(usd: float | None) -> float | None:
    return None if usd is None else round(usd, 6)


class MineView(SuiteView):
    def __init__(self, summary: Summary, other: Summary | None, say: Translator) -> None:
        super().__init__(summary, other, say)
        self._folder, self._model = SampleFolder(summary.folder.path), summary.run.setup.model
        self._sample, self._candidate = self._folder.read_sample(), self._folder.read_candidate()
        self._turns = {turn.id: turn for turn in self._sample.turns}
        silent = {one.row.task_id for one in self._replayed if one.reason == "stayed_silent" and one.row.score == 0}
        self._other = Replayed(other.run.setup.model, other.rows) if other else None
        run = Replayed(self._model, summary.rows)
        self.results = verdict.judge_works(self._sample, run, self._candidate.prices, silent, self._other)
        self._moved = [result for result in self.results if result.verdict == "move"]
        self._edits = model_choices.plan_move(
            [result.work.choice for result in self._moved],
            self._sample.choices,
            self._model,
            self._sample.allowed,
            Release(self._sample.openclaw),
        )
        self._undecided = sum(row.gradable and row.score is None for row in summary.rows)
        if overall := Agreement.of(summary.rows):
            self.score, self.has_score = _format_share(overall), True
            self.headline = say("mine.headline", score=self.score)
            self.precision = say("mine.precision", count=overall.turns, span=format_interval(_as_points(overall)))
        self.content |= {"interval": _as_points(overall), **self._as_json(overall)}

    @cached_property
    def _replayed(self) -> list[_Replayed]:
        found = []
        for row in (row for row in self.summary.rows if row.gradable):
            recording = self._folder.read_recording(row.task_id)
            replay = read_record(Replay, self.summary.folder.attempt(*row.slot).path / REPLAY_FILE)
            reason = agreement.check(recording, replay)[0].reason
            found.append(_Replayed(row, replay, reason, recording.request, _list_sides(recording, replay, self.say)))
        return sorted(found, key=lambda one: (one.row.score is None, self._turns[one.row.task_id].at))

    @property
    def _saving(self) -> float | None:
        savings = [result.saving_usd_per_month for result in self._moved]
        return None if None in savings else sum(filter(None, savings))

    def _as_json(self, overall: Agreement | None) -> Json:
        def bounds(found: Agreement | None) -> list[float | None] | None:
            return [as_points(found.least), as_points(found.most)] if found else None

        works = [
            {
                "kind": result.work.origin,
                "agent": result.work.source.agent,
                "job": result.work.choice.job or None,
                "name": result.work.name or None,
                "model": result.work.source.model,
                "verdict": result.verdict,
                "turns": result.agreement.turns if result.agreement else 0,
                "agreement": bounds(result.agreement),
                "interval": _as_points(result.agreement),
                "compared_agreement": bounds(result.compared),
                "usd_per_month": _round_usd(result.usd_per_month),
                "saving_usd_per_month": _round_usd(result.saving_usd_per_month),
            }
            for result in self.results
        ]
        return {
            "agreement": bounds(overall),
            "undecided": self._undecided,
            "work": works,
            "saving_usd_per_month": _round_usd(self._saving),
            "patch": [edit.command for edit in self._edits],
            "undo": [edit.undo for edit in reversed(self._edits)],
            "left_out": self._sample.left_out,
            "not_rebuilt": self._list_gaps(),
        }

    def _name(self, work: Work) -> str:
        name = self.say(f"mine.work.{work.origin}", name=plain(work.name, 60))
        has_agents = len({one.source.agent for one in self._sample.works}) > 1
        return self.say("mine.work.of_agent", work=name, agent=work.source.agent) if has_agents else name

    def _describe(self, result: WorkResult) -> str:
        say, found, saving = self.say, result.agreement, result.saving_usd_per_month
        key: str = "missed" if result.missed_reports and result.verdict == "stay" else result.verdict
        if key == "move" and saving is None:
            key = "move_unpriced"
        elif key == "too_few" and found and found.turns >= verdict.LEAST_TURNS:
            key = "close"
        return say(
            f"mine.verdict.{key}",
            work=self._name(result.work),
            model=self._model,
            original=result.work.source.model,
            share=_format_share(found),
            own=_format_share(result.compared),
            turns=found.turns if found else 0,
            least=verdict.LEAST_TURNS,
            count=result.missed_reports,
            usd=units.dollars(abs(saving or 0)),
        )

    @property
    def verdict_lines(self) -> list[str]:
        ordered = sorted(self.results, key=lambda result: result.verdict != "move")
        total = [self.say("mine.total", usd=units.dollars(self._saving))] if self._saving and self._moved[1:] else []
        return [*map(self._describe, ordered), *total]

    def _tabulate(self) -> Table:
        say, rows = self.say, list[list[Cell]]()
        for result in self.results:
            now, saving = result.usd_per_month, result.saving_usd_per_month
            rows.append(
                [
                    self._name(result.work),
                    Styled(say(f"mine.word.{result.verdict}"), _TONES.get(result.verdict, "muted")),
                    _format_share(result.agreement),
                    format_interval(_as_points(result.agreement)),
                    _format_share(result.compared) if result.compared else "",
                    f"{result.agreement.turns if result.agreement else 0}/{result.work.turns}",
                    "" if now is None else units.dollars(now),
                    units.dollars(saving) if saving and result.verdict == "move" else "",
                ]
            )
        names = ("work", "verdict", "agreement", "interval", "compared", "turns", "month", "saving")
        other = self._other.model if self._other else ""
        return Table([say(f"mine.column.{name}", model=other) for name in names], rows, words=(0, 1))

    def _describe_patch(self) -> Section:
        say = self.say
        hints = [
            say("mine.patch.hint"),
            "" if self._candidate.is_configured else say("mine.patch.provider", model=self._model),
        ]
        items = [
            Item(say("mine.patch.apply"), hints, [plain(command, 4000) for command in self.content["patch"]]),
            Item(say("mine.patch.undo"), (), [plain(command, 4000) for command in self.content["undo"]]),
        ]
        return Section(say("mine.patch"), [Items(items)] if self._edits else [])

    def _title(self, one: _Replayed) -> tuple[str, str]:
        """Return which turn it is, and why it did not agree."""
        say, turn, judged = self.say, self._turns[one.row.task_id], one.row.judge
        when = f"{datetime.fromtimestamp(turn.at / 1000):%Y-%m-%d %H:%M}"
        reason = (
            say("mine.reason.judge", notes=judged.notes)
            if judged and judged.notes
            else say(f"mine.reason.{one.reason}")
        )
        undecided = say("mine.undecided") if one.row.score is None else ""
        return f"{self._name(self._sample.get_work(turn))} · {when}", say.sentences([undecided, reason])

    def _describe_differences(self) -> Section:
        say, differing = self.say, [one for one in self._replayed if one.row.score != 1]
        labels = (say("mine.side.original"), say("mine.side.candidate"))
        text: list[Block] = []
        for one in differing[:_MOST_IN_TEXT]:
            title, reason = self._title(one)
            sides = (
                " → ".join(plain(step, _TEXT_CHARS) for step in (side if len(side) < 4 else [side[0], "…", side[-1]]))
                or "–"
                for side in one.sides
            )
            facts = Facts(
                [(say("mine.side.request"), plain(one.request, _TEXT_CHARS)), *zip(labels, sides, strict=True)]
            )
            text += [Heading(title), Prose([reason]), facts]
        more = len(differing) - _MOST_IN_TEXT
        text += [Prose([say("suite.mismatch.more", count=more)], "muted")] if more > 0 else []
        shown = [(*self._title(one), one.row.task_id, one.request, one.sides) for one in differing[:_MOST_ON_PAGE]]
        page = [Graphic("suite.html", "differences", (shown, labels, _PAGE_CHARS))] if shown else []
        return Section(say("mine.differences"), [PerOutput(page, text)])

    def _list_gaps(self) -> list[str]:
        say, turns = self.say, [self._turns[name] for name in dict.fromkeys(one.row.task_id for one in self._replayed)]
        files = Counter(name for turn in turns for name in turn.changed_files)
        runtimes = Counter(self._sample.get_work(turn).source.runtime for turn in turns)
        sizes = {one.row.task_id: one.replay.first_prompt_tokens for one in self._replayed}
        counts = {
            "files": sum(bool(turn.changed_files) for turn in turns),
            "size": sum(
                not 1 / _SIZE_FACTOR <= sizes[turn.id] / turn.first_prompt_tokens <= _SIZE_FACTOR
                for turn in turns
                if turn.first_prompt_tokens
            ),
            "cut": len({one.row.task_id for one in self._replayed if one.replay.is_prompt_cut}),
            "plugins": any(prompt.lacks_plugins for prompt in self._folder.read_prompts().by_source.values()),
            "codex": runtimes[CODEX],
            "other_runtime": len(turns) - runtimes[OWN_RUNTIME] - runtimes[CODEX],
            "always": len(turns),
        }
        return [
            say(f"mine.gap.{key}", count=count, names=join_first(list(files), 8))
            for key, count in counts.items()
            if count
        ]

    @property
    def lead_sections(self) -> list[Section]:
        say = self.say
        left_out = [say(f"mine.left_out.{key}", count=count) for key, count in self._sample.left_out.items()]
        basis = say("mine.basis", days=f"{self._sample.days:.0f}")
        return [
            Section(say("mine.verdicts"), [Bullets(self.verdict_lines), self._tabulate(), Prose([basis], "muted")]),
            self._describe_patch(),
            self._describe_differences(),
            Section(say("mine.gaps"), [Bullets(self.content["not_rebuilt"])]),
            Section(say("mine.left_out"), [Bullets(left_out)]),
        ]

    @property
    def shows_categories(self) -> bool:
        return False

    @property
    def notes(self) -> list[str]:
        waiting = sum(row.gradable and row.score is None and not row.judge for row in self.summary.rows)
        hint = [self.say("mine.set_a_judge", count=waiting)] if waiting else []
        return [*hint, *super().notes]

    def chat_lines(self) -> list[str]:
        """The chat gets the verdicts and the commands, and no text of any turn."""
        title = " ".join([self.headline, *(f"[{badge}]" for badge in self.badges)])
        patch = [self.say("mine.patch.chat"), *self.content["patch"]] if self._edits else []
        return [title, self.comparability, *self.verdict_lines, *patch, *self.notes]
