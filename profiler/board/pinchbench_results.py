"""A result file that PinchBench's own runner wrote."""

from datetime import datetime, timezone
from pathlib import Path
from typing import Annotated

from pydantic import Field, ValidationError

from ..core.errors import BadInput
from ..core.json_access import Json, get_dicts, get_string
from ..core.record import Count, Record, describe_first_error
from ..speed.results.schema import is_simulated
from ..suites.run_format import AttemptUsage, PlannedTask, Share, TaskId
from .entry import AttemptSpending, BoardEntry

_Measure = Annotated[float, Field(ge=0, le=1e9)]
_Tokens = Annotated[int, Field(ge=0, le=10**10)]


class _UpstreamUsage(Record):
    input_tokens: _Tokens | None = None
    output_tokens: _Tokens | None = None
    cache_read_tokens: _Tokens = 0
    cache_write_tokens: _Tokens = 0
    cost_usd: Annotated[float, Field(ge=-1e9, le=1e9)] | None = None
    request_count: Count = 0

    def to_attempt_usage(self) -> AttemptUsage:
        """Convert the usage. PinchBench writes zeros where the provider sent no counts, or there was no price."""
        counts = self.model_dump(include={"input_tokens", "output_tokens", "cache_read_tokens", "cache_write_tokens"})
        cost = self.cost_usd if self.cost_usd and self.cost_usd > 0 else None
        if not any(counts.values()):
            return AttemptUsage(requests=min(self.request_count, 1), cost_usd=cost)
        return AttemptUsage(requests=1, cost_usd=cost, **counts)


class _Grading(Record):
    mean: Share | None = None  # Each attempt repeats the mean of all the task's attempts.


class _UpstreamAttempt(Record):
    task_id: TaskId
    execution_time: _Measure | None = None
    usage: _UpstreamUsage | None = None
    grading: _Grading | None = None
    category: str | None = None
    frontmatter: Json | None = None

    def to_planned_task(self) -> PlannedTask:
        name = get_string(self.frontmatter, "name") or self.task_id
        category = self.category or get_string(self.frontmatter, "category")
        return PlannedTask(id=self.task_id, name=name, category=category, grading="automated", digest=None)


class _ResultFile(Record):
    model: Annotated[str, Field(min_length=1)]
    benchmark_version: str | None = None
    timestamp: Annotated[float, Field(ge=0, le=1e11)] | None = None
    runs_per_task: Annotated[int, Field(ge=1, le=1000)] = 1
    in_progress: bool = False
    total_tasks: Count = 0
    tasks: list[_UpstreamAttempt]


def is_result(content: Json) -> bool:
    return isinstance(content.get("tasks"), list) and (
        "benchmark_version" in content or any("task_id" in attempt for attempt in get_dicts(content, "tasks"))
    )


def parse_entry(content: Json, path: Path) -> BoardEntry:
    try:
        file = _ResultFile.model_validate(content)
        usages = [attempt.usage.to_attempt_usage() for attempt in file.tasks if attempt.usage]
        spending = AttemptSpending.from_attempts((attempt.execution_time or 0 for attempt in file.tasks), usages)
    except ValidationError as error:
        raise BadInput("board_upstream", path=path, **describe_first_error(error)) from None
    tasks = {attempt.task_id: attempt for attempt in file.tasks}
    means: dict[str, float] = {}
    for number, attempt in enumerate(file.tasks):
        mean = attempt.grading.mean if attempt.grading else None
        if mean is not None and means.setdefault(attempt.task_id, mean) != mean:
            raise BadInput("board_upstream_means", path=path, key=f"tasks.{number}", task=attempt.task_id)
    graded = sum(attempt.task_id in means for attempt in file.tasks)
    planned = max(max(file.total_tasks, len(tasks)) * file.runs_per_task, len(file.tasks))
    flags = {"simulated": is_simulated(file.model), "partial": file.in_progress or graded < planned, "upstream": True}
    written = datetime.fromtimestamp(file.timestamp, timezone.utc) if file.timestamp else None
    return BoardEntry(
        path=path,
        name=path.stem,
        suite="pinchbench",
        model=file.model,
        started=written.isoformat(timespec="seconds") if written else None,
        setup={"task_version": file.benchmark_version or None},
        tasks=[attempt.to_planned_task() for attempt in tasks.values()],
        means=means,
        graded=graded,
        planned=planned,
        spending=spending,
        flags=[name for name, holds in flags.items() if holds],
    )
