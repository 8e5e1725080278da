"""Two set-ups side by side, in words, figures and bars."""

from dataclasses import dataclass
from pathlib import Path
from statistics import median_low

from ...core.json_access import Json
from ...core.statistics import RatioEstimate
from ...core.turn import PHASES
from ...render import charts, units
from ...render.report import Bullets, Cell, Graphic, Heading, PerOutput, Section, Styled, Table
from ...render.text import Translator
from ...speed.findings.timing import Timing
from ...speed.report import result_json
from ...speed.report.result_view import ResultView, list_badges
from ...speed.results.baselines import Baseline
from ...speed.results.schema import CONTROL, TESTS, Result
from ...speed.scoring.formula import compute_score
from ...speed.scoring.scorecard import Scorecard
from ..trial import Trial

SIDES = ("a", "b")


def format_change(change: RatioEstimate | None) -> str:
    return units.change(change.ratio) if change else units.UNKNOWN


def format_interval(change: RatioEstimate | None, say: Translator) -> str:
    return say("change.interval", low=units.change(change.low), high=units.change(change.high)) if change else ""


def _scores(trial: Trial) -> list[float | None]:
    return [found.value if side and (found := compute_score(side)) else None for side in (trial.a, trial.b)]


def _times_ms(trial: Trial) -> list[float | None]:
    return [round(median_low(times), 1) if times else None for times in trial.times_ms]


def as_json(trial: Trial) -> Json:
    def measure(values: list[float | None], change: RatioEstimate | None, verdict: str) -> Json:
        points = [round((ratio - 1) * 100, 1) for ratio in (change.ratio, change.low, change.high)] if change else []
        return {
            "before": values[0],
            "after": values[1],
            "change_pct": points[0] if points else None,
            "interval_pct": points[1:] or None,
            "verdict": verdict,
        }

    return {
        "rounds": trial.rounds,
        "confidence": trial.rule.confidence,
        "score": measure(_scores(trial), trial.score_ratio, trial.verdict),
        "round_ms": measure(_times_ms(trial), trial.time_ratio, trial.time_verdict),
    }


@dataclass(frozen=True)
class Pair:
    """One test on both sides: the name of each side's row in the waterfall, and its time."""

    title: str
    sides: list[tuple[str, str]]


class TrialView:
    """Shows a trial that has at least one round."""

    def __init__(self, trial: Trial, a: Result, b: Result, say: Translator) -> None:
        self.trial, self._say, self._results = trial, say, dict(zip(SIDES, (a, b), strict=True))
        self._view = ResultView(
            Scorecard(b, Path("b.json"), Baseline(Path("a.json"), a), ratio_test=trial.rule.estimate_ratio), say
        )
        self._views = {"A": ResultView(Scorecard(a, Path("a.json")), say), "B": self._view}

    @property
    def badges(self) -> list[str]:
        return list(
            dict.fromkeys(badge for result in self._results.values() for badge in list_badges(result, self._say))
        )

    @property
    def confidence(self) -> str:
        return f"{self.trial.rule.confidence * 100:g}%"

    @property
    def scores(self) -> list[str]:
        return [units.points(value) for value in _scores(self.trial)]

    @property
    def lines(self) -> list[str]:
        """Compare the two sides' scores, and their times for a round."""
        times = [units.amount(value, "ms") for value in _times_ms(self.trial)]
        lines = [self._format_comparison("trial.score", self.scores, self.trial.score_ratio)]
        if units.UNKNOWN not in times:
            lines.append(self._format_comparison("trial.time", times, self.trial.time_ratio))
        return lines

    def _format_comparison(self, key: str, values: list[str], change: RatioEstimate | None) -> str:
        say = self._say
        known = {
            "percent": format_change(change),
            "confidence": self.confidence,
            "interval": format_interval(change, say),
        }
        return say(key, before=values[0], after=values[1]) + (say("trial.change", **known) if change else "")

    @property
    def cause(self) -> str:
        """Say what explains the verdict. A change that points another way is left to the table of metrics."""
        comparison = self._view.card.comparison
        agrees = comparison and comparison.cause and comparison.cause.verdict == self.trial.verdict
        return self._view.cause if agrees else ""

    @property
    def simulated_side(self) -> str:
        a, b = (result.model.simulated for result in self._results.values())
        return "" if a == b else self._say("trial.simulated_side", side="A" if a else "B")

    @property
    def notes(self) -> list[str]:
        say, comparison = self._say, self._view.card.comparison
        a, b = (view.notes for view in self._views.values())
        private_copy = say("note.private_copy")
        notes = [note for note in a if note in b and note != private_copy]
        notes += [
            f"{side} · {note}" for side, own, other in (("A", a, b), ("B", b, a)) for note in own if note not in other
        ]
        tests = [c for c in comparison.caveats if c.id == "test_set"] if comparison else []
        return notes + [say("caveat.test_set", before=c.before, after=c.after) for c in tests]

    @property
    def failures(self) -> list[str]:
        return [
            f"{side} · {test.id} {test.name} · {test.status_text} · {test.reason}"
            for side, view in self._views.items()
            for test in view.tests
            if test.status in ("failed", "timeout")
        ]

    def _metrics_section(self) -> Section:
        say = self._say
        rows: list[list[Cell]] = []
        before, after = ([*view.scored_metrics, *view.other_metrics] for view in self._views.values())
        for old, new in zip(before, after, strict=True):
            values = [
                f"{figure.value} ({figure.caveat})" if figure.caveat and figure.value != units.UNKNOWN else figure.value
                for figure in (old, new)
            ]
            if values == [units.UNKNOWN, units.UNKNOWN]:
                continue
            if change := new.change:
                rows.append([new.label, *values, change.percent, change.label, Styled(change.confidence, "muted")])
            else:
                rows.append([new.label, *values, "", "", ""])
        table = Table([say("column.metric"), "A", "B", say("column.change"), "", ""], rows, words=(0, 4, 5))
        differences = PerOutput(page=[Heading(say("page.differences")), Bullets(self._view.differences)])
        return Section(say("trial.metrics"), [table, differences], "compared")

    def _phases_section(self) -> Section:
        say = self._say
        a, b = splits = [Timing(result).shown_ms_by_phase for result in self._results.values()]
        legend = [(phase, say(f"phase.{phase}")) for phase in PHASES if a[phase] or b[phase]]
        rows = [
            [label, units.duration(a[p]), units.duration(b[p]), units.signed((b[p] - a[p]) / 1000, " s", 2)]
            for p, label in legend
        ]
        longest = max(sum(split.values()) for split in splits)
        bars = [
            (
                side.upper(),
                charts.stack_bars([(phase, label, split[phase]) for phase, label in legend], units.duration, longest),
                units.duration(sum(split.values())),
            )
            for side, split in zip(SIDES, splits, strict=True)
        ]
        table = Table(["", "A", "B", say("column.change")], rows)
        return Section(say("trial.phases"), [Graphic("charts.html", "stack_list", (bars, legend)), table], "phases")

    def _tests_section(self) -> Section:
        """Draw each test of both sides on one time axis."""
        say, tests = self._say, (*TESTS, CONTROL)
        turns = {
            side + test: turn
            for test in tests
            for side, result in self._results.items()
            if (turn := Timing(result).shown_turns.get(test))
        }
        times = {name: units.duration(turn.runtime_ms) for name, turn in turns.items()}
        pairs = [
            Pair(
                f"{test} · {say(f'test.{test}')}" if test in TESTS else say("test.control"),
                [(side + test, times.get(side + test, say("status.skipped"))) for side in SIDES],
            )
            for test in tests
        ]
        graphics = (
            [Graphic("experiment.html", "paired_tests", (charts.build_waterfall(turns, say), pairs))] if turns else []
        )
        return Section(say("page.tests"), graphics, "tests")

    def sections(self) -> list[Section]:
        return [self._metrics_section(), self._phases_section(), self._tests_section()]

    def comparison_json(self) -> Json | None:
        compared = result_json.comparison_json(self._view)
        kept = ("cause", "cause_text", "shares", "differences", "metrics")
        return compared and {key: compared[key] for key in kept}
