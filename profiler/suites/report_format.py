"""The keys that `bench-report.json` has for every suite."""

from typing import Annotated, Any

from pydantic import Field

from ..core.record import Amount, Count, Record
from .run_format import AttemptUsage, Limit, Status, SuiteSetup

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
    agent_changes: tuple[str, ...] = ()  # Where both runs had the user's agent, these of its parts differ.
    tokens_per_attempt: tuple[Count, Count] | None = None  # This is before and after.
    tasks: dict[str, Shift]


class _Heading(Record):
    schema_version: int
    clawprof: str
    suite: str
    run_name: str
    started: str


class SuiteReport(SuiteSetup, Scored, _Heading):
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
