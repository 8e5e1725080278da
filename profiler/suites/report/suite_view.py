"""Put a suite run into words, for its report and for the summary in a chat."""

from collections import Counter
from dataclasses import dataclass, replace

from ...core.json_access import Json
from ...core.turn import PHASES
from ...openclaw.releases import Release
from ...render import charts, units
from ...render.report import Report, Table
from ...render.text import Translator, plain
from .. import registry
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


def format_interval(interval: list[float] | None) -> str:
    return f"{units.points(interval[0])} … {units.points(interval[1])}" if interval else ""


def problem_of(row: Row) -> str | None:
    """Why it has no score, or a 0 that its checks did not give."""
    return next((part.problem for part in (row.automated, row.judge) if part and part.problem), None) or row.reason


def why(row: Row, say: Translator) -> str:
    if row.status == "skipped" and row.reason != "service_failed":
        return plain(row.detail or row.reason)
    withheld = (row.judge.withheld if row.judge else None, None)
    notes = [
        (row.reason, row.detail),
        withheld,
        *((part.problem, part.notes) for part in (row.automated, row.judge) if part),
    ]
    return say.sentences(
        say.of("reason", code) + (f" ({plain(said, 200)})" if said else "") for code, said in notes if code
    )


@dataclass(frozen=True)
class Category:
    name: str
    score: float | None
    interval: list[float] | None
    tasks: str
    time: str
    cost: str


def category(name: str, part: Json) -> Category:
    time = units.duration(part["duration_s"] * 1000) if part["duration_s"] else ""
    cost = units.dollars(part["cost_usd"]) if part["cost_usd"] else ""
    return Category(name, part["score"], part["interval"], f"{part['graded_tasks']}/{part['tasks']}", time, cost)


def category_name(suite: str, name: str, say: Translator) -> str:
    return say.of("category", name) if registry.load(suite).translates_categories else plain(name, 60)


class SuiteView:
    def __init__(self, summary: Summary, other: Summary | None, say: Translator) -> None:
        self.summary, self.say = summary, say
        self.report, self.details = summary.build_report(other), summary.suite.summarize(summary)
        self.content = content = self.report.model_dump() | (self.details.model_dump() if self.details else {})
        self.comparison: Json | None = content["comparison"]
        self.title = say.of("suite.name", content["suite"])
        self.score = units.points(content["score"])
        self.headline = (
            say("suite.headline", suite=self.title, score=self.score)
            if content["score"] is not None
            else say("suite.no_score", suite=self.title)
        )
        counts = {"graded": content["graded"], "planned": content["planned"]}
        interval = (
            say("suite.interval", span=format_interval(content["interval"]))
            if content["interval"]
            else say("suite.no_interval")
        )
        self.precision = " · ".join([say("suite.graded", **counts), *([interval] if summary.means else [])])
        flags = {"partial": content["graded"] < content["planned"], "unconfined": not content["sandbox"]}
        self.badges = [say(f"suite.badge.{name}") for name, holds in flags.items() if holds]
        self.badges += [say("badge.simulated")] if content["simulated"] else []
        self.categories = [
            category(category_name(content["suite"], name, say), part) for name, part in content["categories"].items()
        ]
        levels = content["difficulties"] if len(content["difficulties"]) > 1 else {}
        self.difficulties = [category(say(f"suite.difficulty.{n}"), levels[n]) for n in _DIFFICULTIES if n in levels]

    def add_attempts(self, report: Report) -> Report:
        """Add the section that only the page has, in which each attempt can be opened."""
        from .attempt_details import build_section

        return replace(report, sections=[*report.sections, build_section(self)])

    @property
    def categories_heading(self) -> tuple[str, str]:
        """The title of the scores by category, and the line under it."""
        return self.say("suite.categories"), self.say("suite.categories.hint")

    @property
    def breakdowns(self) -> list[tuple[str, list[Category]]]:
        """Further ways to group the tasks, each with its title."""
        return [(self.say("suite.difficulties"), self.difficulties)] if self.difficulties else []

    @property
    def subject(self) -> list[str]:
        content, say = self.content, self.say
        named = {
            "thinking": content["thinking"],
            "judge": content["judge"],
            "search": say.of("suite.search", content["search"] or "none") if content["openclaw"] else None,
            "seed": None if content["seed"] is None else str(content["seed"]),
            "skills": ", ".join(content["skills"]),
        }
        own = [plain(content["model"], 120)]
        own += [f"OpenClaw {plain(content['openclaw'], 40)}"] if content["openclaw"] else []
        return own + [f"{say(f'suite.setup.{name}')} {plain(value, 120)}" for name, value in named.items() if value]

    def _spent(self, usage: Json) -> tuple[str, str]:
        used, unknown = AttemptUsage(**usage), self.say("suite.unknown")
        tokens = unknown if None in (used.input_tokens, used.output_tokens) else units.whole(used.tokens)
        return tokens, units.dollars(used.cost_usd) if used.cost_usd else unknown

    @property
    def figures(self) -> list[tuple[str, str]]:
        content, say = self.content, self.say
        found = [("strict", units.points(content["strict_score"]))] if content["strict_score"] is not None else []
        found += zip(("tokens", "cost"), self._spent(content["usage"]), strict=True)
        if content["judge_usage"]["requests"]:
            found += zip(("judge_tokens", "judge_cost"), self._spent(content["judge_usage"]), strict=True)
        if content["median_duration_s"] is not None:
            found += [(name, units.duration(content[f"{name}_s"] * 1000)) for name in ("duration", "median_duration")]
        passes = [
            (f"pass^{k}", f"{units.points(share)}%")
            for k, share in (content["pass_k"] or {}).items()
            if share is not None
        ]
        return [(say(f"suite.figure.{name}"), value) for name, value in found] + passes[:1] + passes[1:][-1:]

    @property
    def time_bars(self) -> list[charts.Bar]:
        if (spent := self.content["time_ms"]) is None or not self.content["openclaw"]:
            return []
        parts = [(str(phase), self.say(f"phase.{phase}"), spent[phase]) for phase in PHASES]
        own = max(self.content["duration_s"] * 1000 - sum(spent.values()), 0)
        return charts.stacked([*parts, ("queue", self.say("suite.own_time"), own)], units.duration)

    @property
    def standing(self) -> str:
        return self.say(self.summary.suite.standing_key)

    @property
    def notes(self) -> list[str]:
        rows, say, folder = self.summary.rows, self.say, self.summary.folder.path
        troubled = [(problem, row) for row in rows if row.status != "skipped" and (problem := problem_of(row))]
        kinds = Counter((problem, row.score is None) for problem, row in troubled)
        lines = [
            say("suite.ungraded" if ungraded else "suite.troubled", count=count, reason=say.of("reason", problem))
            for (problem, ungraded), count in kinds.most_common()
        ]
        skipped = {row.task_id: why(row, say) for row in rows if row.status == "skipped"}
        lines += [say("suite.skipped", task=task, reason=reason) for task, reason in list(skipped.items())[:10]]
        counts = {
            "more_skipped": len(skipped) - 10,
            "timeouts": sum(row.status == "timeout" for row in rows),
            "files_left_out": sum(row.files_left_out > 0 for row in rows),
            "left_to_grade": sum(row.score is None and problem in _JUDGE_PROBLEMS for problem, row in troubled),
            "left_to_retry": 0 if self.summary.run.origin.imported else sum(not row.gradable for _, row in troubled),
            "left_to_run": self.content["planned"] - len(rows),
        }
        if (version := self.content["openclaw"]) and not Release(version).is_tested:
            lines.append(say("note.untested_release"))
        lines += [say("suite.network.none")] if self.summary.run.setup.network == "none" else []
        lines += [say(f"suite.stopped.{self.content['stopped']}")] if self.content["stopped"] else []
        where = {"suite": self.content["suite"], "name": folder.name}
        return lines + [say(f"suite.{name}", count=count, **where) for name, count in counts.items() if count > 0]

    @property
    def faults(self) -> list[str]:
        known = self.content["known_faults"].items()
        return [f"{', '.join(tasks)}: {self.say(f'fault.{fault}')}" for fault, tasks in known]

    @property
    def versus(self) -> list[str]:
        """The verdict first."""
        pair, say = self.comparison, self.say
        if not pair:
            return []
        if not pair["paired"]:
            return [say("suite.versus.nothing", name=pair["run_name"])]
        verdict = {None: "too_few", False: "same", True: "better" if pair["score_delta"] > 0 else "worse"}[
            pair["significant"]
        ]
        change = units.signed(pair["score_delta"]) + (
            f" ({format_interval(pair['interval'])})" if pair["interval"] else ""
        )
        figures = {
            "before": units.points(pair["before"]),
            "after": units.points(pair["after"]),
            "tasks": pair["paired"],
        }
        lines = [
            say.sentences(
                [say("suite.versus", name=pair["run_name"], change=change, **figures), say(f"suite.versus.{verdict}")]
            )
        ]
        lines += [say("suite.versus.unpaired", count=pair["unpaired"])] if pair["unpaired"] else []

        def shown(value: object) -> object:
            return (", ".join(map(str, value)) if isinstance(value, list) else value) or say("suite.none")

        return lines + [
            f"{say.of('suite.setup', key)}: {plain(shown(sides['before']))} → {plain(shown(sides['after']))}"
            for key, sides in pair["differences"].items()
        ]

    @property
    def moved(self) -> Table:
        changes = [(task, change) for task, change in (self.comparison or {}).get("tasks", {}).items() if change]
        largest = sorted(sorted(changes, key=lambda pair: -abs(pair[1]))[:_MOST_MOVED], key=lambda pair: pair[1])
        now = {task: self.content["tasks"][task]["score"] for task, _ in largest}
        headers = [self.say(f"suite.column.{name}") for name in ("task", "before", "score", "change")]
        rows = [
            [task, units.points(abs(now[task] - change)), units.points(now[task]), units.signed(change)]
            for task, change in largest
        ]
        return Table(headers, rows)

    def chat_lines(self) -> list[str]:
        """The most important first."""
        scores = " · ".join(f"{category.name} {units.points(category.score)}" for category in self.categories)
        figures = " · ".join(f"{label} {value}" for label, value in self.figures)
        title = " ".join([self.headline, *(f"[{badge}]" for badge in self.badges)])
        return [
            title,
            self.precision,
            " · ".join(self.subject),
            self.standing,
            *self.versus[:1],
            scores,
            figures,
            *self.notes,
        ]
