"""Put a run of `mine` into words: the verdict for each kind of work, and the commands that move it."""

from collections import Counter
from datetime import datetime

from ...core.json_access import Json
from ...openclaw.config import model_choices
from ...openclaw.events.messages import CODEX, OWN_RUNTIME
from ...openclaw.releases import Release
from ...render import units
from ...render.report import (
    Bullets,
    Cell,
    Item,
    Items,
    Prose,
    Section,
    Styled,
    Table,
    Tone,
)
from ...render.text import Translator, join_first, plain
from ..report.suite_view import SuiteView, format_interval
from ..summary import Summary, interval_as_points
from . import verdict
from .differences import build_section, read_replays
from .report_format import Bounds, OwnTurns, WorkVerdict
from .sample import SampleFolder, Work
from .verdict import Agreement, Replayed, WorkResult

_TONES: dict[str, Tone] = {"move": "good", "stay": "bad"}
# A rebuilt prompt is called different if its size is off by more than this factor. Tokenizers alone differ by less.
_SIZE_FACTOR = 1.5


def _format_share(found: Agreement | None) -> str:
    if found is None:
        return "–"
    least, most = (f"{100 * share:.0f}" for share in (found.least, found.most))
    return least if least == most else f"{least}–{most}"


def _as_points(found: Agreement | None) -> tuple[float, float] | None:
    return interval_as_points(found.interval if found else None)


def _round_usd(usd: float | None) -> float | None:
    return None if usd is None else round(usd, 6)


class MineView(SuiteView):
    def __init__(self, summary: Summary, other: Summary | None, say: Translator) -> None:
        super().__init__(summary, other, say)
        self._folder, self._model = SampleFolder(summary.folder.path), summary.run.setup.model
        self._sample, self._candidate = self._folder.read_sample(), self._folder.read_candidate()
        self._turns = {turn.id: turn for turn in self._sample.turns}
        self._replayed = sorted(read_replays(summary, say), key=lambda one: self._turns[one.row.task_id].at)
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
        overall = Agreement.of(summary.rows) if self._replayed else None
        if overall:
            self.score, self.has_score = _format_share(overall), True
            self.headline = say("mine.headline", score=self.score)
            self.precision = say("mine.precision", count=overall.turns, span=format_interval(_as_points(overall)))
        self.content |= {"interval": _as_points(overall), **self._as_json(overall)}

    @property
    def _saving(self) -> float | None:
        savings = [result.saving_usd_per_month for result in self._moved]
        return None if None in savings else sum(filter(None, savings))

    def _as_json(self, overall: Agreement | None) -> Json:
        def bounds(found: Agreement | None) -> Bounds:
            return interval_as_points((found.least, found.most) if found else None)

        works = [
            WorkVerdict.model_construct(
                kind=result.work.origin,
                agent=result.work.source.agent,
                job=result.work.choice.job or None,
                name=result.work.name or None,
                model=result.work.present_model,
                verdict=result.verdict,
                turns=result.agreement.turns if result.agreement else 0,
                agreement=bounds(result.agreement),
                interval=_as_points(result.agreement),
                compared_agreement=bounds(result.compared),
                usd_per_month=_round_usd(result.usd_per_month),
                saving_usd_per_month=_round_usd(result.saving_usd_per_month),
            )
            for result in self.results
        ]
        return OwnTurns.model_construct(
            agreement=bounds(overall),
            undecided=self._undecided,
            work=works,
            saving_usd_per_month=_round_usd(self._saving),
            patch=[edit.command for edit in self._edits],
            undo=[edit.undo for edit in reversed(self._edits)],
            left_out=self._sample.left_out,
            not_rebuilt=self._list_gaps(),
        ).model_dump(mode="json")

    def _name(self, work: Work) -> str:
        name = self.say(f"mine.work.{work.origin}", name=plain(work.name, 60))
        has_agents = len({one.source.agent for one in self._sample.works}) > 1
        return self.say("mine.work.of_agent", work=name, agent=work.source.agent) if has_agents else name

    def _name_turn(self, task: str) -> str:
        turn = self._turns[task]
        return f"{self._name(self._sample.get_work(turn))} · {datetime.fromtimestamp(turn.at / 1000):%Y-%m-%d %H:%M}"

    def _describe(self, result: WorkResult) -> str:
        say, found, saving = self.say, result.agreement, result.saving_usd_per_month
        key: str = "missed" if result.missed_reports and result.verdict == "stay" else result.verdict
        if key == "move" and saving is None:
            key = "move_unpriced"
        elif key == "incomplete" and result.turns_left:
            return say("mine.verdict.unfinished", work=self._name(result.work), count=result.turns_left)
        elif key == "same_model" and (result.work.moved_to or not found or found.failed):
            key = "present_model"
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
            count=result.missed_reports or (found.failed if found else 0),
            usd=units.dollars(abs(saving or 0)),
        )

    def _list_verdicts(self) -> list[str]:
        ordered = sorted(self.results, key=lambda result: result.verdict != "move")
        total = [self.say("mine.total", usd=units.dollars(self._saving))] if self._saving and self._moved[1:] else []
        moved = [
            self.say("mine.moved", work=self._name(work), model=work.moved_to, original=work.source.model)
            for work in self._sample.works
            if work.moved_to
        ]
        return [*map(self._describe, ordered), *total, *moved]

    def _list_steps_before_patch(self) -> list[str]:
        return [] if self._candidate.is_configured else [self.say("mine.patch.provider", model=self._model)]

    @property
    def verdict_lines(self) -> list[str]:
        say, content = self.say, self.content
        patch = [
            *self._list_steps_before_patch(),
            say("mine.patch.chat"),
            *content["patch"],
            say("mine.patch.chat_undo"),
            *content["undo"],
        ]
        return [*self._list_verdicts(), *(patch if self._edits else [])]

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
        hints = [say("mine.patch.hint"), *self._list_steps_before_patch()]
        items = [
            Item(say("mine.patch.apply"), hints, [plain(command, 4000) for command in self.content["patch"]]),
            Item(say("mine.patch.undo"), (), [plain(command, 4000) for command in self.content["undo"]]),
        ]
        return Section(say("mine.patch"), [Items(items)] if self._edits else [])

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
            Section(say("mine.verdicts"), [Bullets(self._list_verdicts()), self._tabulate(), Prose([basis], "muted")]),
            self._describe_patch(),
            build_section(self._replayed, self._name_turn, say),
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
        return [title, self.comparability, *self.verdict_lines, *self.notes]
