"""What `bench-report.json` has for this suite alone."""

from collections import Counter
from statistics import fmean, median

from pydantic import Field

from ...core.record import Count, Record
from ..report_format import Group, Points
from ..summary import Summary, as_points
from .coordinates import SPACES
from .scoring import PARTS

# Another space is named where it gains this many answers, this share of all, and this share of those now right.
_GAIN, _GAIN_OF_ALL, _GAIN_OF_RIGHT = 3, 0.05, 0.25
# No model takes a screenshot, with our shortest prompt, in fewer tokens.
_FEWEST_TOKENS = 150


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


def score_parts(summary: Summary) -> dict[str, float | None]:
    """Each part is weighted as the agent score is, so that the three add up to it."""
    found = {}
    for name in PARTS:
        shares: dict[str, list[float]] = {}
        for row in summary.rows:
            if row.automated and name in row.automated.checks:
                shares.setdefault(row.task_id, []).append(row.automated.checks[name])
        means = {task: fmean(values) for task, values in shares.items()}
        found[name] = summary.suite.weights.compute_value(summary.run.tasks, means)
    return found


def summarize(summary: Summary) -> ComputerUse:
    rows = summary.rows
    answers = [answer for row in rows if row.score is not None for answer in row.answers]
    pointing = [answer for answer in answers if any(action.points for action in answer.actions)]
    right = sum(answer.right for answer in pointing)
    hits = Counter(space for answer in pointing for space in answer.right_in)
    best = max((space for space in SPACES if space != "either"), key=lambda space: hits[space])
    far = hits[best] - right >= max(_GAIN, len(pointing) * _GAIN_OF_ALL, right * _GAIN_OF_RIGHT)
    used = (row.usage for row in rows if row.usage.input_tokens is not None and row.usage.requests)
    read = [(usage.tokens - (usage.output_tokens or 0)) / usage.requests for usage in used]
    return ComputerUse.model_construct(
        kinds=summary.score_groups(lambda task: [task.kind]),
        tags=summary.score_groups(lambda task: task.tags),
        parts={name: as_points(share) for name, share in score_parts(summary).items()},
        replies=len(answers),
        right=sum(answer.right for answer in answers),
        unreadable=sum(answer.unreadable for answer in answers),
        cut_short=sum(answer.cut for answer in answers),
        better_space=BetterSpace(space=best, right=hits[best], right_now=right, of=len(pointing)) if far else None,
        images_unseen=bool(read) and median(read) < _FEWEST_TOKENS,
        imported=summary.run.origin.imported,
    )
