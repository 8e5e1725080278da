"""Put a scorecard into words and formatted figures, for its report and for the summary in a chat."""

from dataclasses import dataclass, replace

from ...core.statistics import MAX_ROUNDS, Verdict
from ...openclaw.events.messages import OWN_RUNTIME
from ...render import units
from ...render.charts import Bar
from ...render.report import Change, Figure, Tone
from ...render.text import Translator, plain
from ..findings.diagnose import diagnose
from ..results.metrics import METRICS, METRICS_BY_KEY, Metric
from ..results.schema import Result, TestSummary
from ..scoring.comparison import Delta
from ..scoring.metric_budgets import BudgetCheck
from ..scoring.scorecard import Scorecard
from . import changes
from .advice import Advisor
from .prompt_table import PromptTable
from .reasons import reason_text, runtime_text
from .time_breakdown import TimeBreakdown

_TONES: dict[str, Tone] = {"ok": "good", "failed": "bad", "timeout": "bad"}


@dataclass(frozen=True)
class TestRow:
    id: str
    name: str
    status: str
    status_text: str
    reason: str
    duration: str
    tokens: str
    tool_calls: str

    @property
    def tone(self) -> Tone:
        return _TONES.get(self.status, "fair")


def _build_change(delta: Delta, before: str, say: Translator, overall: Verdict | None = None) -> Change:
    verdict = overall or delta.verdict
    if delta.change is None:
        confidence = "" if delta.verdict == "same" else say("change.unconfirmed")
    else:
        low, high = units.change(delta.change.low), units.change(delta.change.high)
        key = "significant" if delta.is_significant else "interval" if delta.verdict == "same" else "inconclusive"
        if delta.verdict == "inconclusive":
            key = "needs_rounds" if delta.rounds_needed else "needs_too_many"
        elif delta.change.beyond_band and not delta.is_significant:
            key = "may_be_drift"
        confidence = say(f"change.{key}", low=low, high=high, rounds=delta.rounds_needed or MAX_ROUNDS)
    percent = units.UNKNOWN if delta.change_pct is None else units.signed(delta.change_pct, "%")
    return Change(before, percent, verdict, say(f"verdict.{verdict}"), confidence)


def _format_untyped(value: object, suffix: str = "") -> str:
    """Format a field that a hand-written file may fill with anything."""
    if isinstance(value, int | float) and abs(value) < 1e15:
        return (f"{value:,.2f}" if suffix else units.whole(value)) + suffix
    return units.UNKNOWN if value is None else plain(value, 120)


def model_name(result: Result) -> str:
    return _format_untyped(result.model.name)


def list_badges(result: Result, say: Translator) -> list[str]:
    """List the warnings that must stand beside the score wherever it is shown."""
    flags = {
        "invalid": not result.is_valid,
        "simulated": result.model.simulated,
        "partial": result.is_partial,
        "busy": bool(result.host and result.host.busy),
        "supplied": result.run is None,
    }
    return [say(f"badge.{name}") for name, holds in flags.items() if holds]


def describe_simulated_side(before: bool, after: bool, say: Translator) -> str:
    return "" if before == after else say("caveat.simulated_before" if before else "caveat.simulated_after")


class ResultView:
    def __init__(self, card: Scorecard, say: Translator) -> None:
        self.card, self.result, self.say = card, card.result, say
        diagnosis, cause = diagnose(card.result), card.comparison and card.comparison.cause
        if cause and cause.name == "prep" and cause.after > cause.before:  # It cannot be the cause and ruled out too.
            diagnosis = replace(diagnosis, ruled_out=[line for line in diagnosis.ruled_out if line.key != "prep"])
        self.advisor = Advisor(diagnosis, say, "mean_round" if len(card.result.rounds) > 1 else "round")
        self.breakdown = TimeBreakdown(card.result, say)
        price, score = card.result.model.usd_per_million_input, card.score.value if card.score else None
        self.prompt = PromptTable(card.result.context, say, price, score) if card.result.context else None

    @property
    def score(self) -> str:
        return units.points(self.card.score.value) if self.card.score else self.say("score.none")

    @property
    def badges(self) -> list[str]:
        return list_badges(self.result, self.say)

    @property
    def headline(self) -> str:
        score = self.card.score
        if score is None:
            return self.score
        return self.say("score.headline" if score.grade else "score.ungraded", score=self.score, grade=score.grade)

    @property
    def invalid_lines(self) -> list[str]:
        """Say why a run is not valid, and then list each failed test. Every output begins with these lines."""
        if self.result.is_valid:
            return []
        failed = [self._build_test_row(test) for test in (*self.result.failed_tests, *self.result.unreached_tests)]
        ran = sum(test.status != "skipped" for test in self.result.tests)
        tests = [" · ".join(filter(None, (f"{test.id} {test.name}", test.status_text, test.reason))) for test in failed]
        if unreached := len(self.result.unreached_tests):
            return [self.say("score.cut_off", unreached=unreached, planned=ran + unreached), *tests]
        return [self.say("score.invalid", failed=len(failed), ran=ran), *tests]

    @property
    def gate_lines(self) -> list[str]:
        """Name the tests that were lost since the baseline, and give the result of each budget."""
        lost = self.card.comparison.lost_tests if self.card.comparison else []
        names = ", ".join(f"{_format_untyped(test)} {self.say.of('test', test)}" for test in lost[:20])
        return [*([self.say("compare.lost_tests", tests=names)] if lost else []), *self.budget_lines]

    @property
    def budget_lines(self) -> list[str]:
        return list(map(self._describe_budget, self.card.budgets))

    def _describe_budget(self, check: BudgetCheck) -> str:
        metric = METRICS_BY_KEY.get(check.budget.metric)

        def format_value(number: float) -> str:
            return units.amount(number, metric.unit) if metric else units.points(number)

        limit = format_value(check.budget.limit)
        return self.say(
            "budget.kept" if check.passed else "budget.unknown" if check.value is None else "budget.broken",
            metric=self.say(f"metric.{metric.key}" if metric else "column.score"),
            value=format_value(check.value or 0),
            limit=self.say("budget.minimum" if check.budget.is_minimum else "budget.maximum", limit=limit),
        )

    @property
    def subject(self) -> list[str]:
        result, version = self.result, self.result.system.openclaw_version
        parts = [model_name(result)] if result.model.name is not None else []
        runtime = "" if result.model.runtime in (None, OWN_RUNTIME) else runtime_text(result.model.runtime, self.say)
        parts += [f"OpenClaw {_format_untyped(version)}{runtime and f' + {runtime}'}"] if version is not None else []
        return parts + ([f"{result.started_at:%Y-%m-%d %H:%M %Z}"] if result.started_at else [])

    @property
    def precision(self) -> str:
        rounds = len(self.result.rounds)
        if self.card.interval and self.card.score:
            low, high = map(units.whole, self.card.interval)
            return self.say("score.interval", rounds=rounds, low=low, high=high)
        if not rounds or not self.card.score or "unfinished_round" in self.result.notes:
            return ""
        return self.say("score.one_round") if rounds == 1 else self.say("score.rounds", rounds=rounds)

    @property
    def formula(self) -> str:
        if not (score := self.card.score):
            return ""
        terms = map(units.points, (score.generation, score.first_token, score.tools))
        parts = dict(zip(("generation", "first_token", "tools"), terms, strict=True))
        return self.say(
            "score.formula", **parts, context=f"{score.context_ratio:.3f}", rate=f"{score.recovery_rate:.3f}"
        )

    @property
    def notes(self) -> list[str]:
        result = self.result
        implied = {
            "simulated": result.model.simulated,
            "supplied": result.run is None,
            "no_ttft": result.ttft_ms is None,
            "no_tool_timing": result.tool_avg_ms is None,
        }
        codes = [code for code, holds in implied.items() if holds] + result.notes
        if self.card.score is None:  # Without a score, the notes on single missing metrics add nothing.
            codes = ["no_score", *(code for code in codes if not code.startswith("no_"))]
        return [self.say.of("note", code) for code in list(dict.fromkeys(codes))[:40]]

    @property
    def scored_metrics(self) -> list[Figure]:
        return [self._build_figure(metric) for metric in METRICS if metric.scored]

    @property
    def other_metrics(self) -> list[Figure]:
        """List the metrics that are not scored. A hand-written file shows only those that it has."""
        others = (metric for metric in METRICS if not metric.scored)
        return [self._build_figure(m) for m in others if self.result.run or self.result.get_value(m.key) is not None]

    def _build_figure(self, metric: Metric) -> Figure:
        value, source = self.result.get_value(metric.key), self.result.get_source(metric.key)
        delta = self.card.comparison.metrics.get(metric.key) if self.card.comparison else None
        caveat: str = "unknown" if value is None else "" if source == "measured" else source
        if not caveat and metric.key == "tool_avg_ms" and "tool_from_chains" in self.result.notes:
            caveat = "chains"
        return Figure(
            label=self.say(f"metric.{metric.key}"),
            meaning=self.say(f"meaning.{metric.key}"),
            value=units.amount(value, metric.unit),
            caveat=caveat and self.say(f"source.{caveat}"),
            change=_build_change(delta, units.amount(delta.before, metric.unit), self.say) if delta else None,
        )

    @property
    def tests(self) -> list[TestRow]:
        return [self._build_test_row(test) for test in self.result.tests[:100]]

    @property
    def tests_to_list(self) -> list[TestRow]:
        """List the tests that did not pass, unless `invalid_lines` has named them."""
        named = [] if self.result.is_valid else [*self.result.failed_tests, *self.result.unreached_tests]
        return [test for test in self.tests if test.status != "ok" and test.id not in [str(one.id) for one in named]]

    def _build_test_row(self, test: TestSummary) -> TestRow:
        status = test.status if test.status in ("ok", "failed", "timeout", "skipped") else "unknown"
        status_text = units.UNKNOWN if test.status is None else self.say.of("status", test.status)
        estimated = any(
            sample.test == str(test.id)
            and sample.turn
            and {"usage_estimated", "output_overcounted"} & set(sample.turn.marks)
            for sample in self.result.samples
        )
        turn = self.breakdown.turns.get(str(test.id))
        if test.runs and test.runs > 1:
            status_text = self.say("status.tally", passed=test.passed, runs=test.runs)
        return TestRow(
            id=_format_untyped(test.id),
            name=self.say.of("test", test.id) if self.result.run else _format_untyped(test.name),
            status=status,
            status_text=status_text,
            reason=reason_text(test.reason, test.policy, self.say),
            duration=_format_untyped(turn.end_ms / 1000 if turn else test.duration_s, " s"),
            tokens=("≈" if estimated else "") + _format_untyped(test.output_tokens),
            tool_calls=_format_untyped(test.tool_calls),
        )

    @property
    def score_change(self) -> Change | None:
        comparison = self.card.comparison
        if comparison is None:
            return None
        change = _build_change(comparison.score, units.points(comparison.score.before), self.say, comparison.verdict)
        if comparison.is_decided_by_tests:
            return replace(
                change, confidence=self.say("change.lost_tests" if comparison.is_regression else "change.now_valid")
            )
        return change

    @property
    def comparison_line(self) -> str:
        card, change = self.card, self.score_change
        if card.comparison and card.baseline and change:
            line = self.say(
                # Where the tests decide, the score may have moved the other way, and would read as a second verdict.
                "compare.by_tests" if card.comparison.is_decided_by_tests else "compare.score",
                name=card.baseline.path.stem,
                before=change.before,
                after=self.score,
                delta=units.signed(card.comparison.score_delta),
                percent=change.percent,
                verdict=change.label.text,
            )
            return line + (self.say("compare.confidence", text=change.confidence) if change.confidence else "")
        return self.say("compare.nothing") if card.wanted_baseline and card.score and not card.baseline else ""

    @property
    def simulated_side(self) -> str:
        """Say which side of the comparison ran on the simulated model, if only one did."""
        if not (self.card.comparison and self.card.baseline):
            return ""
        return describe_simulated_side(self.card.baseline.result.model.simulated, self.result.model.simulated, self.say)

    @property
    def cause(self) -> str:
        return changes.describe_cause(self.card.comparison, self.say) if self.card.comparison else ""

    @property
    def differences(self) -> list[str]:
        found = self.card.comparison.differences if self.card.comparison else []
        return [changes.describe_difference(difference, self.say) for difference in found[:40]]

    @property
    def shares(self) -> list[Bar]:
        return changes.build_share_bars(self.card.comparison, self.say) if self.card.comparison else []

    @property
    def shares_line(self) -> str:
        parts = " · ".join(f"{bar.label} {bar.value}" for bar in self.shares)
        return parts and self.say("compare.shares", parts=parts)

    @property
    def comparison_warnings(self) -> list[str]:
        if not (comparison := self.card.comparison):
            return []
        lines = [
            self.say(f"caveat.{c.id}", before=self.say.of("language", c.before), after=self.say.of("language", c.after))
            for c in comparison.caveats
            if c.id != "simulated"  # That one stands beside the verdict.
        ]
        unconfirmed = comparison.score.change is None and any(d.verdict != "same" for d in comparison.metrics.values())
        return lines + ([self.say("caveat.few_rounds")] if unconfirmed else [])

    @property
    def setup(self) -> list[tuple[str, str]]:
        result, system, setup, host = self.result, self.result.system, self.result.setup, self.result.host
        machine = self.say("setup.cores", cores=system.cpu_count, memory=system.memory_gb) if system.cpu_count else None
        facts: dict[str, object] = {
            "model": result.model.name,
            "requested": result.model.requested,
            "runtime": result.model.runtime and runtime_text(result.model.runtime, self.say),
            "context_window": result.model.context_window,
            "thinking": result.model.thinking and self.say.of("thinking", result.model.thinking),
            "openclaw": system.openclaw_version,
            "node": system.node_version,
            "python": system.python_version,
            "os": " ".join(_format_untyped(part) for part in (system.os, system.arch) if part is not None) or None,
            "machine": machine,
            "skills": system.skill_count,
            "prompt": None if result.run else system.system_prompt_tokens,
        }
        if setup:
            facts |= {
                "plugins": len(setup.plugins) or None,
                "mcp": len(setup.mcp_servers),
                "search": self.say.of("search", setup.search_provider or "none"),
                "compaction": self.say.of("compaction", setup.compaction or "unset"),
            }
        if host and host.gateway_rss_mb is not None and host.gateway_cpu_pct is not None:
            use = {"cpu": units.whole(host.gateway_cpu_pct), "memory": units.whole(host.gateway_rss_mb)}
            facts["gateway"] = self.say("setup.gateway_use", **use)
        if host:
            facts["other_cpu"] = None if host.other_cpu_pct is None else f"{host.other_cpu_pct:.0f}%"
            facts["load"] = None if host.load_per_core is None else f"{host.load_per_core:.2f}"
            facts["swap"] = None if host.swap_used_mb is None else f"{units.whole(host.swap_used_mb)} MB"
        if result.run:
            facts["driver"] = self.say(f"driver.{result.run.driver}")
            facts["prompts"] = self.say.of("language", result.run.prompts)
        return [(self.say(f"setup.{key}"), _format_untyped(value)) for key, value in facts.items() if value is not None]

    @property
    def files(self) -> list[str]:
        card = self.card
        paths = {
            "baseline": card.baseline and card.baseline.path,
            "metrics": card.metrics_file,
            "saved": card.saved_baseline,
            "report": card.report_file,
        }
        return [self.say(f"file.{name}", path=path) for name, path in paths.items() if path]
