"""The shape of `bench-report.json`, which `profiler.suites.summary` writes. The tests hold the two together."""

from typing import Annotated, Any

from pydantic import Field

from profiler.core.record import Amount, Count, Record
from profiler.suites.run_format import AttemptUsage, Limit, Status, SuiteSetup

Points = Annotated[float, Field(ge=0, le=100)]
Shift = Annotated[float, Field(ge=-100, le=100)]


class Scored(Record):
    score: Points | None
    interval: tuple[Points, Points] | None


class Group(Scored):
    """The tasks of one category, difficulty, kind or tag."""

    tasks: Count
    graded_tasks: Count
    duration_s: Amount
    cost_usd: Amount | None


class TaskScore(Record):
    category: str
    score: Points | None
    deviation: Points | None
    graded: Count
    retries: Count


class Difference(Record):
    before: Any
    after: Any


class Comparison(Record):
    """With an earlier run, over the tasks that both graded."""

    run_name: str
    paired: Count
    unpaired: Count
    before: Points | None
    after: Points | None
    score_delta: Shift | None
    interval: tuple[Shift, Shift] | None
    significant: bool | None
    differences: dict[str, Difference]
    tasks: dict[str, Shift]


class BetterSpace(Record):
    space: str
    right: Count
    right_now: Count
    of: Count


class ComputerUse(Record):
    kinds: dict[str, Group] = Field(default_factory=dict)
    tags: dict[str, Group] = Field(default_factory=dict)
    parts: dict[str, Points | None] = Field(default_factory=dict)
    replies: Count = 0
    right: Count = 0
    unreadable: Count = 0
    cut_short: Count = 0
    better_space: BetterSpace | None = None
    images_unseen: bool = False
    imported: bool = False


class Report(ComputerUse, SuiteSetup, Scored):
    schema_version: int
    clawprof: str
    suite: str
    run_name: str
    started: str
    simulated: bool
    strict_score: Points | None
    stopped: Limit | None
    planned: Count
    graded: Count
    ungraded: Count
    statuses: dict[Status, Count]
    samples: Count
    pass_k: dict[str, Points | None] | None
    categories: dict[str, Group]
    difficulties: dict[str, Group]
    usage: AttemptUsage
    tokens_per_attempt: Count | None
    judge_usage: AttemptUsage
    duration_s: Amount
    median_duration_s: Amount | None
    time_ms: dict[str, Amount] | None
    judge: str | None
    task_commit: str | None
    task_version: str | None
    comparable: bool
    departures: list[str]
    known_faults: dict[str, list[str]]
    comparison: Comparison | None
    tasks: dict[str, TaskScore]
