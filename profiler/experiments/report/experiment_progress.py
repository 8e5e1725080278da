"""What an experiment says while it works."""

from collections.abc import Callable

from ...core.statistics import RatioEstimate
from ...render import units
from ...render.text import Translator
from ...speed.report import run_progress
from ...speed.results.schema import Sample
from ..candidates import Candidate
from ..options import Side
from . import trial_view, tune_view


class ExperimentProgressText:
    """`tell` gets the lines that stay, and `show` what is going on just now."""

    def __init__(
        self, say: Translator, max_rounds: int, tell: Callable[[str], object], show: Callable[[str], object]
    ) -> None:
        self._say, self._max_rounds, self._tell, self._show = say, max_rounds, tell, show
        self._subject = ""

    def stage(self, key: str, /, **values: object) -> None:
        if isinstance(candidate := values.get("candidate"), Candidate):
            values["candidate"] = tune_view.title(candidate, self._say)
        line = self._say(f"stage.{key}", **values)
        self._subject = line if key in ("candidate", "together") else self._subject
        self._tell(line)
        self._show(line if key != "copies" else self._say.sentences([self._subject, line]))

    def began(self, side: Side, test: str, round_number: int) -> None:
        self._show(self._say.sentences([self._subject, self._step(side, test, round_number)]))

    def _step(self, side: Side, test: str, round_number: int) -> str:
        return f"{side.upper()} · {run_progress.step_name(test, round_number, self._max_rounds, self._say)}"

    def finished(self, side: Side, sample: Sample) -> None:
        if sample.status in ("failed", "timeout"):
            reason = self._say.of("reason", sample.reason or sample.status)
            self._tell(f"  {self._step(side, sample.test, sample.round)} · {reason}")

    def standing(self, rounds: int, change: RatioEstimate | None, spent: int) -> None:
        say = self._say
        parts = [
            say("stage.round", round=rounds, rounds=self._max_rounds),
            say("stage.tokens", tokens=units.whole(spent)),
        ]
        if change:
            parts.append(
                say("stage.score", percent=trial_view.percent(change), interval=trial_view.interval(change, say))
            )
        self._tell("  " + " · ".join(parts))
