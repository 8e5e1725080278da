"""What `bench-report.json` has for this suite alone."""

from collections import Counter
from collections.abc import Sequence
from statistics import fmean, median

from ...core.json_access import Json
from .. import weights
from ..run_format import Row, SuiteRun
from .coordinates import SPACES
from .scoring import PARTS

# Another space is named where it gains this many answers, this share of all, and this share of those now right.
_GAIN, _GAIN_OF_ALL, _GAIN_OF_RIGHT = 3, 0.05, 0.25
# No model takes a screenshot, with our shortest prompt, in fewer.
_FEWEST_TOKENS = 150


def parts(run: SuiteRun, rows: Sequence[Row]) -> dict[str, float | None]:
    """Each is weighted as the agent score is, so that the three add up to it."""
    found = {}
    for name in PARTS:
        shares: dict[str, list[float]] = {}
        for row in rows:
            if row.automated and name in row.automated.checks:
                shares.setdefault(row.task_id, []).append(row.automated.checks[name])
        found[name] = weights.value(run.tasks, {task: fmean(values) for task, values in shares.items()})
    return found


def replies(run: SuiteRun, rows: Sequence[Row]) -> Json:
    answers = [answer for row in rows if row.score is not None for answer in row.answers]
    pointing = [answer for answer in answers if any(action.points for action in answer.actions)]
    right = sum(answer.right for answer in pointing)
    hits = Counter(space for answer in pointing for space in answer.right_in)
    best = max((space for space in SPACES if space != "either"), key=lambda space: hits[space])
    far = hits[best] - right >= max(_GAIN, len(pointing) * _GAIN_OF_ALL, right * _GAIN_OF_RIGHT)
    used = (row.usage for row in rows if row.usage.input_tokens is not None and row.usage.requests)
    read = [(usage.tokens - (usage.output_tokens or 0)) / usage.requests for usage in used]
    return {
        "replies": len(answers),
        "right": sum(answer.right for answer in answers),
        "unreadable": sum(answer.unreadable for answer in answers),
        "cut_short": sum(answer.cut for answer in answers),
        "better_space": {"space": best, "right": hits[best], "right_now": right, "of": len(pointing)} if far else None,
        "images_unseen": bool(read) and median(read) < _FEWEST_TOKENS,
        "imported": run.origin.imported,
    }
