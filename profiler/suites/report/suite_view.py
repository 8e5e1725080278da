"""Put a suite run into words, for its report and for the summary in a chat."""

from collections import Counter
from dataclasses import dataclass, replace

from ...core.turn import PHASES
from ...openclaw.releases import Release
from ...render import charts, units
from ...render.report import Report, Section, Table
from ...render.text import Translator, plain
from ...speed.report.result_view import describe_simulated_side
from ...speed.results.schema import is_simulated
from .. import registry
from ..report_format import Group
from ..run_format import AttemptUsage, Row
from ..summary import Summary

_JUDGE_PROBLEMS = {
    "judge_no_key",
    "judge_over_limit",
    "judge_failed",
    "judge_unreadable",
    "judge_prompt",
    "out_of_range",
}
_MOST_MOVED = 10
_DIFFICULTIES = ("easy", "medium", "hard")


def format_interval(interval: tuple[float, float] | None) -> str:
    return f"{units.points(interval[0])} … {units.points(interval[1])}" if interval else ""


def _find_problem(row: Row) -> str | None:
    """Return the code for why an attempt has no score, or a 0 that its checks did not give."""
    return next((part.problem for part in (row.automated, row.judge) if part and part.problem), None) or row.reason


def describe_problem(row: Row, say: Translator) -> str:
    if row.status == "skipped" and row.reason != "service_failed":
        return say.retranslate(f"problem.{row.reason}", str(row.detail or row.reason))
    withheld = (row.judge.withheld if row.judge else None, None)
    notes = [
        (row.reason, row.detail),
        withheld,
        *((part.problem, part.notes) for part in (row.automated, row.judge) if part),
    ]
    return say.sentences(
        say.of("reason", code) + (f" ({plain(detail, 200)})" if detail else "") for code, detail in notes if code
    )


def describe_setting(name: str, value: object, say: Translator) -> str:
    groups = {"search": "suite.search", "instructions": "language", "space": "cua.space"}
    return say.of(groups.get(name, name), value) if value else say("suite.none")


@dataclass(frozen=True)
class Category:
    name: str
    score: float | None
    interval: tuple[float, float] | None
    tasks: str
    time: str
    cost: str


def build_category(name: str, group: Group) -> Category:
    time = units.duration(group.duration_s * 1000) if group.duration_s else ""
    cost = units.dollars(group.cost_usd) if group.cost_usd else ""
    return Category(name, group.score, group.interval, f"{group.graded_tasks}/{group.tasks}", time, cost)


def category_name(suite: str, name: str, say: Translator) -> str:
    return say.of("category", name) if registry.load(suite).translates_categories else plain(name, 60)


class SuiteView:
    def __init__(self, summary: Summary, other: Summary | None, say: Translator) -> None:
        self.summary, self.say = summary, say
        self.report, self.details = summary.build_report(other), summary.suite.summarize(summary)
        report = self.report
        was_simulated = is_simulated(other.run.setup.model) if other else report.simulated
        self._simulated_side = describe_simulated_side(was_simulated, report.simulated, say)
        self.content = report.model_dump() | (self.details.model_dump() if self.details else {})
        self.title = say.of("suite.name", report.suite)
        self.score = units.points(report.score)
        self.has_score = report.score is not None
        self.headline = (
            say("suite.headline", suite=self.title, score=self.score)
            if report.score is not None
            else say("suite.no_score", suite=self.title)
        )
        counts = {"graded": report.graded, "planned": report.planned}
        interval = (
            say("suite.interval", span=format_interval(report.interval))
            if report.interval
            else say("suite.no_interval")
        )
        self.precision = " · ".join([say("suite.graded", **counts), *([interval] if summary.means else [])])
        flags = {"partial": report.graded < report.planned, "unconfined": not report.sandbox}
        self.badges = [say(f"suite.badge.{name}") for name, holds in flags.items() if holds]
        self.badges += [say("badge.simulated")] if report.simulated else []
        self.categories = [
            build_category(category_name(report.suite, name, say), part) for name, part in report.categories.items()
        ]
        levels = report.difficulties if len(report.difficulties) > 1 else {}
        self.difficulties = [
            build_category(say(f"suite.difficulty.{n}"), levels[n]) for n in _DIFFICULTIES if n in levels
        ]

    def add_attempts(self, report: Report) -> Report:
        """Add the section that only the page has, in which each attempt can be opened."""
        from .attempt_details import build_section

        return replace(report, sections=[*report.sections, build_section(self)])

    @property
    def lead_sections(self) -> list[Section]:
        """Return the suite's own sections, which come first."""
        return []

    @property
    def verdict_lines(self) -> list[str]:
        """Return what the run says beyond its score. A command with several models prints it for each."""
        return []

    @property
    def shows_categories(self) -> bool:
        return True

    @property
    def has_public_categories(self) -> bool:
        """Say whether a card may name the categories. Those of the user's own tasks are the user's words."""
        return self.report.suite in registry.NAMES

    @property
    def categories_heading(self) -> tuple[str, str]:
        """Return the title of the scores by category, and the line under it."""
        return self.say("suite.categories"), self.say("suite.categories.hint")

    @property
    def breakdowns(self) -> list[tuple[str, list[Category]]]:
        """List further ways to group the tasks, each with its title."""
        return [(self.say("suite.difficulties"), self.difficulties)] if self.difficulties else []

    @property
    def subject(self) -> list[str]:
        report, say = self.report, self.say
        named = {
            "thinking": report.thinking and say.of("thinking", report.thinking),
            "judge": report.judge,
            "search": say.of("suite.search", report.search or "none") if report.openclaw else None,
            "seed": None if report.seed is None else str(report.seed),
            "skills": ", ".join(report.skills),
            "my_agent": self.summary.run.setup.my_agent,
        }
        own = [plain(report.model, 120)]
        own += [f"OpenClaw {plain(report.openclaw, 40)}"] if report.openclaw else []
        return own + [f"{say(f'suite.setup.{name}')} {plain(value, 120)}" for name, value in named.items() if value]

    def _format_usage(self, usage: AttemptUsage) -> tuple[str, str]:
        unknown = self.say("suite.unknown")
        tokens = unknown if None in (usage.input_tokens, usage.output_tokens) else units.whole(usage.tokens)
        return tokens, units.dollars(usage.cost_usd) if usage.cost_usd else unknown

    @property
    def figures(self) -> list[tuple[str, str]]:
        report, say = self.report, self.say
        # A judge's marks stay partial in the strict score, so it is all or nothing only where no task has one.
        kinds = {task.grading == "automated" for task in self.summary.run.tasks}
        strict = [("strict" if all(kinds) else "strict_checks", units.points(report.strict_score))]
        figures = strict if report.strict_score is not None and any(kinds) else []
        figures += zip(("tokens", "cost"), self._format_usage(report.usage), strict=True)
        if report.judge_usage.requests:
            figures += zip(("judge_tokens", "judge_cost"), self._format_usage(report.judge_usage), strict=True)
        if report.median_duration_s is not None:
            figures.append(("duration", units.duration(report.duration_s * 1000)))
            figures.append(("median_duration", units.duration(report.median_duration_s * 1000)))
        passes = [
            (say("suite.figure.pass_k", k=k), f"{units.points(share)}%")
            for k, share in (report.pass_k or {}).items()
            if share is not None
        ]
        del passes[1:-1]  # Only the smallest and the largest k are shown.
        return [(say(f"suite.figure.{name}"), value) for name, value in figures] + passes

    @property
    def time_bars(self) -> list[charts.Bar]:
        if (spent := self.report.time_ms) is None or not self.report.openclaw:
            return []
        parts = [(str(phase), self.say(f"phase.{phase}"), spent[phase]) for phase in PHASES]
        own = max(self.report.duration_s * 1000 - sum(spent.values()), 0)
        return charts.stack_bars([*parts, ("queue", self.say("suite.own_time"), own)], units.duration)

    @property
    def comparability(self) -> str:
        return self.say(self.summary.suite.comparability_key)

    @property
    def notes(self) -> list[str]:
        rows, say, folder = self.summary.rows, self.say, self.summary.folder.path
        troubled = [(problem, row) for row in rows if row.status != "skipped" and (problem := _find_problem(row))]
        kinds = Counter((problem, row.score is None) for problem, row in troubled)
        lines = [
            say("suite.ungraded" if ungraded else "suite.troubled", count=count, reason=say.of("reason", problem))
            for (problem, ungraded), count in kinds.most_common()
        ]
        skipped = {row.task_id: describe_problem(row, say) for row in rows if row.status == "skipped"}
        lines += [say("suite.skipped", task=task, reason=reason) for task, reason in list(skipped.items())[:10]]
        counts = {
            "more_skipped": len(skipped) - 10,
            "timeouts": sum(row.status == "timeout" for row in rows),
            "retried": sum(row.retries for row in rows),
            "files_left_out": sum(row.files_left_out > 0 for row in rows),
            "left_to_grade": sum(row.score is None and problem in _JUDGE_PROBLEMS for problem, row in troubled),
            "left_to_retry": 0 if self.summary.run.origin.imported else sum(not row.gradable for _, row in troubled),
            "left_to_run": self.report.planned - len(rows),
        }
        if (version := self.report.openclaw) and not Release(version).is_tested:
            lines.append(say("note.untested_release"))
        lines += [say("suite.network.none")] if self.summary.run.setup.network == "none" else []
        if parts := self.summary.run.agent_parts:
            lines.append(say("suite.agent_parts", names=plain(", ".join(parts), 500)))
        lines += [say(f"suite.stopped.{self.report.stopped}")] if self.report.stopped else []
        where = {"suite": self.report.suite, "name": folder.name}
        return lines + [say(f"suite.{name}", count=count, **where) for name, count in counts.items() if count > 0]

    @property
    def faults(self) -> list[str]:
        known = self.report.known_faults.items()
        return [f"{', '.join(tasks)}: {self.say(f'fault.{fault}')}" for fault, tasks in known]

    @property
    def comparison_lines(self) -> list[str]:
        """Describe the comparison with an earlier run, beginning with its verdict."""
        comparison, say = self.report.comparison, self.say
        if not comparison:
            return []
        if not comparison.paired or comparison.score_delta is None:
            return [say("suite.versus.nothing", name=comparison.run_name)]
        verdict = "too_few" if comparison.significant is None else "same"
        if comparison.significant:
            verdict = "better" if comparison.score_delta > 0 else "worse"
        change = units.signed(comparison.score_delta) + (
            f" ({format_interval(comparison.interval)})" if comparison.interval else ""
        )
        before, after = units.points(comparison.before), units.points(comparison.after)
        scores = say(
            "suite.versus", name=comparison.run_name, change=change, before=before, after=after, tasks=comparison.paired
        )
        lines = [say.sentences([scores, say(f"suite.versus.{verdict}"), self._simulated_side])]
        lines += [say("suite.versus.unpaired", count=comparison.unpaired)] if comparison.unpaired else []
        if (tokens := comparison.tokens_per_attempt) and tokens[0] != tokens[1]:
            lines.append(say("suite.versus.tokens", before=units.whole(tokens[0]), after=units.whole(tokens[1])))
        if changes := comparison.agent_changes:
            lines.append(say("suite.versus.agent", names=plain(", ".join(changes), 500)))

        def describe(key: str, value: object) -> str:
            return describe_setting(key, ", ".join(map(str, value)) if isinstance(value, list) else value, say)

        return lines + [
            f"{say.of('suite.setup', key)}: {describe(key, sides.before)} → {describe(key, sides.after)}"
            for key, sides in comparison.differences.items()
        ]

    @property
    def moved_tasks(self) -> Table:
        shifts = self.report.comparison.tasks if self.report.comparison else {}
        changes = [(task, change) for task, change in shifts.items() if change]
        largest = sorted(sorted(changes, key=lambda pair: -abs(pair[1]))[:_MOST_MOVED], key=lambda pair: pair[1])
        now = {task: self.report.tasks[task].score or 0 for task, _ in largest}
        headers = [self.say(f"suite.column.{name}") for name in ("task", "before", "score", "change")]
        rows = [
            [task, units.points(abs(now[task] - change)), units.points(now[task]), units.signed(change)]
            for task, change in largest
        ]
        return Table(headers, rows)

    def chat_lines(self) -> list[str]:
        """Summarise the run for a chat, with the most important lines first."""
        scores = " · ".join(f"{category.name} {units.points(category.score)}" for category in self.categories)
        figures = " · ".join(f"{label} {value}" for label, value in self.figures)
        title = " ".join([self.headline, *(f"[{badge}]" for badge in self.badges)])
        return [
            title,
            self.precision,
            " · ".join(self.subject),
            self.comparability,
            *self.comparison_lines[:1],
            scores,
            figures,
            *self.notes,
        ]
