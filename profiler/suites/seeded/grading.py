"""Grade an attempt by its checkpoints, by a judge, or by a judge once every checkpoint has passed."""

from dataclasses import dataclass
from statistics import fmean

from ...core.json_access import Json, get_dict, get_dicts
from ...openclaw.events.tools import extract_text
from ..agent.graders import Graders, score_failure
from ..agent.judge import Judge
from ..run_folder import AttemptFolder
from ..run_format import Attempt, JudgeVerdict, Row, ScorePart
from ..task import Task
from . import generation, rubric


def score_checkpoints(marked: Json) -> ScorePart | None:
    if marked["checks"] is None:
        return None
    marks = {name: float(mark) for name, mark in marked["checks"].items()}
    strict, mismatches = float(bool(marks) and all(marks.values())), get_dict(marked, "mismatches")
    return ScorePart(score=fmean(marks.values() or [0]), strict=strict, checks=marks, mismatches=mismatches)


def find_reason_to_skip_judge(marked: Json) -> str | None:
    """Return why work that a judge would grade gets 0 without one."""
    checks = score_checkpoints(marked)
    return "produced_nothing" if not marked["produced"] else "gate_failed" if checks and not checks.strict else None


@dataclass(frozen=True)
class SeededGrader:
    graders: Graders
    judge: Judge
    seed: int

    async def __call__(self, task: Task, attempt: Attempt, folder: AttemptFolder) -> Row:
        row, events = Row(**dict(attempt)), folder.events()
        if events is None or not folder.workspace.is_dir():
            row.reason = "files_gone"
            return row
        said = [
            message for event in events if (message := get_dict(event, "message")).get("role") in ("user", "assistant")
        ]
        reply = extract_text(said[-1]) if said and said[-1]["role"] == "assistant" else ""
        tools = [
            part.get("name") for one in said for part in get_dicts(one, "content") if part.get("type") == "toolCall"
        ]
        async with self.graders.open_workspace(folder.workspace) as workspace:
            marked = await generation.run_job(workspace, task, "mark", self.seed, reply=reply, tools=tools)
        if failure := score_failure(marked):
            row.automated, row.score = failure, failure.score
            return row
        row.automated = score_checkpoints(marked)
        if not task.key["rubric"]:
            row.score = row.automated.score if row.automated else None
        elif reason := find_reason_to_skip_judge(marked):
            row.score, row.judge = 0, JudgeVerdict(score=0, withheld=reason)
        else:
            row.judge = await rubric.ask_judge(self.judge, task.key["rubric"], marked)
            weight = task.key["judge_weight"] if row.automated else 1
            row.score = None if row.judge.score is None else min(1 - weight + weight * row.judge.score, 1)
        return row
