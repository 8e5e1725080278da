"""What every scoring command does with a result: compare, write the report, save the baseline, print."""

from dataclasses import dataclass
from pathlib import Path

from ..core.errors import BadInput, ClawprofError
from ..render.html import render_page
from ..render.text import Translator
from ..speed.report.result_report import build_report
from ..speed.report.result_view import ResultView
from ..speed.results import baselines, store
from ..speed.results.schema import Result
from ..speed.scoring.formula import compute_score
from ..speed.scoring.metric_budgets import check_budget, parse_budget
from ..speed.scoring.scorecard import Scorecard
from . import pages
from .options import ScoringOptions
from .output import Output


@dataclass(frozen=True)
class Published:
    view: ResultView
    problem: ClawprofError | None
    regressed: bool

    @property
    def over_budget(self) -> bool:
        return not all(check.passed for check in self.view.card.budgets)

    @property
    def exit_code(self) -> int:
        return self.problem.exit_code if self.problem else int(self.regressed or self.over_budget)


class Publisher:
    def __init__(self, options: ScoringOptions, say: Translator, *, before_run: bool = True) -> None:
        """Refuse bad options at once, before a run has spent anything."""
        self._options, self._say = options, say
        self._out = pages.resolve_out_path(options.out) if options.out else None
        self._baseline = baselines.load_named(options.compare) if options.compare else None
        if self._baseline and compute_score(self._baseline.result) is None:
            raise BadInput("baseline_unscored", path=self._baseline.path)
        self._budgets = [parse_budget(typed) for typed in options.budget]
        if before_run and options.fail_on_regression and not (self._baseline or baselines.may_have_default()):
            raise BadInput("gate_no_baseline")
        if options.save is not None:
            baselines.check_can_save(options.save, force=options.force)

    def publish(
        self, result: Result, path: Path, problem: ClawprofError | None = None, *, fresh: bool = True
    ) -> Published:
        """Compare the result, check its budgets, save it as a baseline if asked, and write its report.

        A fresh run's report goes beside its file. A run that met a `problem` is never saved as a baseline.
        """
        options = self._options
        card = Scorecard(result, path, self._baseline, options.compare is not None or options.fail_on_regression)
        try:
            if card.wanted_baseline and not card.baseline:
                card.baseline = baselines.load_default(result)
            if options.fail_on_regression and not (card.baseline and compute_score(card.baseline.result)):
                raise BadInput("gate_no_baseline")
        except BadInput as error:
            problem, card.wanted_baseline = problem or error, False
        card.budgets = [check_budget(budget, result) for budget in self._budgets]
        view = ResultView(card, self._say)
        try:
            if options.save is not None and not problem:
                if fresh:
                    baselines.check_is_complete(result, path)
                card.saved_baseline = baselines.save(options.save, result, force=options.force)
        except BadInput as error:
            problem = error
        try:
            card.report_file = self._write_report(view, self._out or (path.with_suffix(".html") if fresh else None))
        except BadInput as error:
            problem = problem or error
        regressed = card.comparison is not None and card.comparison.is_regression
        return Published(view, problem, options.fail_on_regression and (regressed or _is_still_invalid(card)))

    def _write_report(self, view: ResultView, path: Path | None) -> Path:
        page = render_page(build_report(view), self._say)
        return store.write_new_file(b"".join(page), ".html") if path is None else pages.write(path, page)


def _is_still_invalid(card: Scorecard) -> bool:
    """Return whether the run is invalid, which fails the gate even if its baseline was invalid too.

    A run that is compared with itself passes.
    """
    return not card.result.is_valid and card.baseline is not None and card.baseline.result.run != card.result.run


def show(published: Published, output: Output) -> int:
    """Print the result, and return the exit code."""
    output.show(build_report(published.view), published.problem)
    if published.regressed and (comparison := published.view.card.comparison):
        only_slower = comparison.score.verdict == "worse" and not comparison.lost_tests
        key = "compare.gate_failed" if only_slower else "compare.gate_lost_tests"
        output.tell(output.say(key if comparison.is_regression else "compare.gate_invalid"))
    if published.over_budget:
        output.tell(output.say("budget.gate_failed"))
    return published.exit_code
