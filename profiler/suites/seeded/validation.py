"""Prove a task's checks: right work gets full marks, empty work none, and wrong work loses some."""

import asyncio
import os
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field

from ...core.errors import BadInput, ClawprofError
from ...core.json_access import Json, get_dicts
from ..agent.graders import Graders
from ..task import Task
from . import generation, grading

_LEAST = {"right": 2, "wrong": 3}
_EMPTY = ("nothing", "claim", "empty", "pasted")


@dataclass
class TaskValidation:
    task: Task
    trials: int = 0
    # Each failure has the seed, if one matters, and what went wrong.
    failures: list[tuple[int | None, ClawprofError]] = field(default_factory=list)
    checked: bool = True  # This is false where only a judge could tell right from wrong.
    best_wrong: float | None = None
    drawings: set[str] = field(default_factory=set, repr=False)


def _score(trial: Json, task: Task) -> float:
    """Return the most that the trial could get."""
    if task.key["rubric"]:
        return 0 if grading.find_reason_to_skip_judge(trial) else 1
    part = grading.score_checkpoints(trial)
    return (part.score or 0) if part else 0


def _find_faults(answer: Json, task: Task) -> Iterator[ClawprofError]:
    if not answer["repeatable"]:
        yield BadInput("proof_unrepeatable")
    counts = Counter(trial["kind"] for trial in answer["trials"])
    for kind, least in _LEAST.items() if answer["checked"] and not generation.is_declared(task) else ():
        if counts[kind] < least:
            yield BadInput("proof_too_few", kind=kind, count=counts[kind], least=least)
    for trial in answer["trials"]:
        kind, name = trial["kind"], f"{trial['kind']} {trial['name']}".strip()
        if "raised" in trial:
            yield BadInput("proof_raised", trial=name, reason=trial["raised"])
            continue
        score, marks = _score(trial, task), trial["checks"] or {}
        if kind in ("right", "saved") and score < 1:
            yield BadInput("proof_right_loses", trial=name, checks=", ".join(n for n in marks if not marks[n]) or "–")
        elif kind in _EMPTY and score > 0 and not (kind == "claim" and generation.is_declared(task)):
            yield BadInput("proof_empty_earns", trial=name, checks=", ".join(n for n in marks if marks[n]) or "–")
        elif kind == "wrong" and answer["checked"] and score == 1:
            yield BadInput("proof_wrong_passes", trial=name)


def _add(proof: TaskValidation, seed: int, answer: Json) -> None:
    try:
        drawn = generation.validate(answer, generation.name_file(proof.task))
    except BadInput as problem:
        proof.failures.append((seed, problem))
        return
    proof.drawings.add(drawn.model_dump_json())
    proof.trials, proof.checked = proof.trials + len(answer["trials"]), answer["checked"]
    proof.failures += [(seed, fault) for fault in _find_faults(answer, proof.task)]
    wrong = [_score(t, proof.task) for t in get_dicts(answer, "trials") if t["kind"] == "wrong" and t.get("checks")]
    proof.best_wrong = max([*wrong, *([] if proof.best_wrong is None else [proof.best_wrong])], default=None)


async def validate_tasks(
    tasks: list[Task], graders: Graders, seeds: Sequence[int], advance: Callable[[int], None]
) -> list[TaskValidation]:
    proofs, turn = [TaskValidation(task) for task in tasks], asyncio.Semaphore(os.cpu_count() or 1)
    jobs = [(proof, seed) for proof in proofs for seed in seeds if not proof.task.skip_reason]

    async def run_one(proof: TaskValidation, seed: int) -> Json:
        async with turn, graders.open_workspace() as workspace:
            answer = await generation.run_job(workspace, proof.task, "prove", seed)
        advance(len(jobs))
        return answer

    for (proof, seed), answer in zip(jobs, await asyncio.gather(*(run_one(*job) for job in jobs)), strict=True):
        _add(proof, seed, answer)
    for proof in proofs:
        proof.failures += [(None, proof.task.skip_reason)] if proof.task.skip_reason else []
    return proofs
