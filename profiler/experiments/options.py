"""The options and the progress interface that the experiments share."""

from dataclasses import dataclass
from typing import Literal, Protocol

from ..core.statistics import RatioEstimate
from ..speed.plan import BenchmarkPlan
from ..speed.results.schema import Sample

Side = Literal["a", "b"]
DEFAULT_SECONDS = 260


@dataclass(frozen=True)
class RealModelOptions:
    max_rounds: int
    max_tokens: int
    prompts: str
    timeout_s: float
    error_url: str
    is_asked_for: bool = False  # Otherwise the real model is used only for a change that is about the model.


@dataclass(frozen=True)
class ExperimentOptions:
    agent: str | None = None
    max_seconds: int = DEFAULT_SECONDS  # For one comparison on the mock.
    dry_run: bool = False
    no_sandbox: bool = False
    real: RealModelOptions | None = None  # `doctor --deep` has none.


def make_plan(options: RealModelOptions, agent: str, thinking: str | None) -> BenchmarkPlan:
    """Make a plan with a new run id, so that one side's searches are not in the provider's cache for the other."""
    return BenchmarkPlan(
        options.max_rounds, agent, None, thinking, options.prompts, options.timeout_s, options.error_url
    )


class ExperimentProgress(Protocol):
    def on_stage(self, key: str, /, **values: object) -> None:
        """Announce a stage. `key` names an entry under `stage` in the text catalogue."""

    def on_pairs(self, count: int) -> None: ...

    def on_test_start(self, side: Side, test: str, round_number: int) -> None: ...

    def on_test_end(self, side: Side, sample: Sample) -> None: ...

    def on_round_end(self, rounds: int, change: RatioEstimate | None, spent: int) -> None: ...
