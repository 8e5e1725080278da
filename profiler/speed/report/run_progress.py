"""What a speed run says while it works."""

from ...core.cost_estimate import CostEstimate
from ...render import units
from ...render.cost import describe_cost, describe_token_limit
from ...render.progress import Progress
from ...render.text import Translator
from ..plan import BenchmarkPlan
from ..preflight import ROUND_TESTS, Preflight
from ..results.schema import BARE, PROBES, TESTS, WARM_UP, Sample
from .reasons import reason_text

# The estimate is given anew if the first prompt differs from the expected one by more than this share.
_PROMPT_TOLERANCE = 0.2


def _describe_estimate(checked: Preflight, plan: BenchmarkPlan, say: Translator, *, by_agent: bool) -> str:
    tokens = checked.estimate_tokens(plan.rounds, by_agent=by_agent)
    price = checked.facts.describe_model(checked.model).usd_per_million_input
    return describe_cost(CostEstimate(tokens, tokens, price), say)


def cost_line(checked: Preflight, plan: BenchmarkPlan, say: Translator, *, by_agent: bool) -> str:
    limit = describe_token_limit(checked.compute_token_limit(plan, by_agent=by_agent), say)
    cost = _describe_estimate(checked, plan, say, by_agent=by_agent)
    return say.sentences([say("progress.cost", rounds=plan.rounds), cost, limit])


def step_name(test: str, round_number: int, rounds: int, say: Translator) -> str:
    name = f"{test} {say(f'test.{test}')}" if test in TESTS else say(f"test.{test}")
    return (
        say("progress.step", round=round_number, rounds=rounds, name=name)
        if round_number and test not in PROBES
        else name
    )


class BenchmarkProgressText:
    """Prints each step of a run that was started from a terminal."""

    def __init__(self, progress: Progress, say: Translator) -> None:
        self._progress, self._say = progress, say
        self._planned: tuple[Preflight, BenchmarkPlan] | None = None

    @property
    def _rounds(self) -> int:
        return self._planned[1].rounds if self._planned else 0

    def on_planned(self, checked: Preflight, plan: BenchmarkPlan) -> None:
        say, note, release = self._say, self._progress.note, checked.facts.release
        self._planned = checked, plan
        note(say("progress.subject", version=release.version, model=checked.model_label))
        if not release.is_tested:
            note(say("untested", version=release.version), "fair")
        note(cost_line(checked, plan, say, by_agent=False))
        if checked.is_prompt_outdated:
            note(say("progress.cost_outdated"), "fair")

    def on_test_start(self, test: str, round_number: int) -> None:
        self._progress.update(step_name(test, round_number, self._rounds, self._say))

    def on_test_end(self, sample: Sample) -> None:
        parts = [step_name(sample.test, sample.round, self._rounds, self._say), self._say(f"status.{sample.status}")]
        # A bare turn also holds OpenClaw's own time, so its whole length says nothing of the model alone.
        parts += [units.duration(sample.turn.end_ms)] if sample.turn and sample.test != BARE else []
        parts += [reason_text(sample.reason, sample.policy, self._say)] if sample.reason else []
        self._progress.note("  " + " · ".join(parts), "muted" if sample.status == "ok" else "fair")
        if sample.test in ROUND_TESTS:
            self._progress.advance(self._rounds * len(ROUND_TESTS))
        if sample.test == WARM_UP and sample.turn and sample.turn.answered_calls and self._planned:
            self._correct_estimate(*self._planned, sample.turn.answered_calls[0].prompt_tokens)

    def _correct_estimate(self, checked: Preflight, plan: BenchmarkPlan, prompt_tokens: int | None) -> None:
        if prompt_tokens and abs(prompt_tokens / checked.prompt_tokens - 1) > _PROMPT_TOLERANCE:
            say = self._say
            found = say("progress.prompt_differs", tokens=units.whole(prompt_tokens))
            cost = _describe_estimate(checked.with_prompt_tokens(prompt_tokens), plan, say, by_agent=False)
            self._progress.note(say.sentences([found, cost]), "fair")

    def on_sessions_left(self) -> None:
        self._progress.note(self._say("progress.left_sessions"), "fair")
