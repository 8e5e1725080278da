"""What a speed run says while it works."""

from collections.abc import Iterator
from contextlib import contextmanager

from rich.progress import Progress

from ...render import progress, terminal, units
from ...render.text import Translator
from ..plan import BenchmarkPlan
from ..preflight import ROUND, Preflight
from ..results.schema import PROBES, TESTS, Sample
from .reasons import reason_text


def cost_line(checked: Preflight, plan: BenchmarkPlan, say: Translator, *, by_agent: bool) -> str:
    tokens = checked.expected_tokens(plan.rounds, by_agent=by_agent)
    price = checked.facts.describe_model(checked.model).usd_per_million_input
    line = say("progress.cost", rounds=plan.rounds, tokens=units.whole(tokens))
    line += say("progress.price", usd=units.dollars(tokens * price / 1e6)) if price else ""
    return line + say("progress.limit", tokens=units.whole(checked.token_limit(plan, by_agent=by_agent)))


def step_name(test: str, round_number: int, rounds: int, say: Translator) -> str:
    name = f"{test} {say(f'test.{test}')}" if test in TESTS else say(f"test.{test}")
    return (
        say("progress.step", round=round_number, rounds=rounds, name=name)
        if round_number and test not in PROBES
        else name
    )


class TerminalProgress:
    def __init__(self, bar: Progress, say: Translator) -> None:
        self._bar, self._say = bar, say
        self._task = bar.add_task(say("progress.preflight"), total=None)
        self._rounds = 0

    def tell(self, line: str, style: str = "") -> None:
        terminal.lines(self._bar.console, [line], style)

    def planned(self, checked: Preflight, plan: BenchmarkPlan) -> None:
        self._rounds = plan.rounds
        self.tell(self._say("progress.subject", version=checked.facts.release.version, model=checked.model_label))
        if not checked.facts.release.tested:
            self.tell(self._say("untested", version=checked.facts.release.version), "yellow")
        self.tell(cost_line(checked, plan, self._say, by_agent=False))
        self._bar.update(self._task, total=plan.rounds * len(ROUND))

    def began(self, test: str, round_number: int) -> None:
        self._bar.update(self._task, description=step_name(test, round_number, self._rounds, self._say))

    def finished(self, sample: Sample) -> None:
        parts = [step_name(sample.test, sample.round, self._rounds, self._say), self._say(f"status.{sample.status}")]
        parts += [units.duration(sample.turn.end_ms)] if sample.turn else []
        parts += [reason_text(sample.reason, sample.policy, self._say)] if sample.reason else []
        self.tell("  " + " · ".join(parts), "dim" if sample.status == "ok" else "yellow")
        self._bar.advance(self._task, sample.test in ROUND)

    def left_sessions(self) -> None:
        self.tell(self._say("progress.left_sessions"), "yellow")


@contextmanager
def on_terminal(say: Translator) -> Iterator[TerminalProgress]:
    with progress.blank() as bar:
        yield TerminalProgress(bar, say)
