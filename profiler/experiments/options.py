"""The options, cost estimate and progress interface that `ab` and `tune` share."""

from dataclasses import dataclass
from typing import Literal, Protocol

from ..core.statistics import RatioEstimate
from ..speed.plan import BenchmarkPlan
from ..speed.results.schema import Sample

Side = Literal["a", "b"]


@dataclass(frozen=True)
class ExperimentOptions:
    max_rounds: int
    max_tokens: int
    agent: str | None
    prompts: str
    timeout_s: float
    error_url: str
    dry_run: bool = False
    no_sandbox: bool = False

    def make_plan(self, thinking: str | None = None) -> BenchmarkPlan:
        """Make a plan with a new run id, so that one side's searches are not in the provider's cache for the other."""
        return BenchmarkPlan(self.max_rounds, self.agent, None, thinking, self.prompts, self.timeout_s, self.error_url)


class ExperimentProgress(Protocol):
    def on_stage(self, key: str, /, **values: object) -> None:
        """Announce a stage. `key` names an entry under `stage` in the text catalogue."""

    def on_test_start(self, side: Side, test: str, round_number: int) -> None: ...

    def on_test_end(self, side: Side, sample: Sample) -> None: ...

    def on_round_end(self, rounds: int, change: RatioEstimate | None, spent: int) -> None: ...
