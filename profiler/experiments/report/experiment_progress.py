"""What an experiment says while it works."""

from ...core.statistics import RatioEstimate
from ...render import units
from ...render.progress import Progress
from ...render.text import Translator
from ...speed.report import run_progress
from ...speed.results.schema import Sample
from ..candidates import Candidate
from ..options import ExperimentOptions, Side
from . import trial_view, tune_view


class ExperimentProgressText:
    def __init__(self, progress: Progress, options: ExperimentOptions, say: Translator) -> None:
        self._say, self._progress = say, progress
        self._max_rounds = options.real.max_rounds if options.real else 0
        self._subject = ""

    def on_stage(self, key: str, /, **values: object) -> None:
        if isinstance(candidate := values.get("candidate"), Candidate):
            values["candidate"] = tune_view.describe_candidate(candidate, self._say)
        line = self._say(f"stage.{key}", **values)
        self._subject = line if key in ("candidate", "together", "halving") else self._subject
        self._progress.note(line)
        self._progress.update(line if key != "copies" else self._say.sentences([self._subject, line]))

    def on_pairs(self, count: int) -> None:
        self._progress.update(self._say.sentences([self._subject, self._say("stage.pair_count", count=count)]))

    def on_test_start(self, side: Side, test: str, round_number: int) -> None:
        self._progress.update(self._say.sentences([self._subject, self._name_step(side, test, round_number)]))

    def _name_step(self, side: Side, test: str, round_number: int) -> str:
        return f"{side.upper()} · {run_progress.step_name(test, round_number, self._max_rounds, self._say)}"

    def on_test_end(self, side: Side, sample: Sample) -> None:
        if sample.status in ("failed", "timeout"):
            reason = self._say.of("reason", sample.reason or sample.status)
            self._progress.note(f"  {self._name_step(side, sample.test, sample.round)} · {reason}")

    def on_round_end(self, rounds: int, change: RatioEstimate | None, spent: int) -> None:
        say = self._say
        parts = [
            say("stage.round", round=rounds, rounds=self._max_rounds),
            say("stage.tokens", tokens=units.whole(spent)),
        ]
        if change:
            parts.append(
                say(
                    "stage.score",
                    percent=trial_view.format_change(change),
                    interval=trial_view.format_interval(change, say),
                )
            )
        self._progress.note("  " + " · ".join(parts))
