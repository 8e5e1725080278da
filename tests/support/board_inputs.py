"""Stored runs and upstream files, made to order."""

import random
from pathlib import Path

from profiler.suites.run_folder import RunFolder
from profiler.suites.run_format import (
    AttemptUsage,
    JudgeVerdict,
    Origin,
    PlannedTask,
    Row,
    ScorePart,
    SuiteRun,
    SuiteSetup,
)
from tests.support.samples import write

USED = {"requests": 2, "input_tokens": 1000, "output_tokens": 100}
LEVEL = [0.9, 0.5, 0.7, 0.3, 0.8, 0.6, 0.4, 0.6]
CHINESE = "国产厂商/通义千问超长名称深度思考多模态旗舰版预览模型第{}号（内部测试专用）"


def planned(count, **more):
    return [
        PlannedTask(
            id=f"t{n}",
            name=f"Task {n}",
            grading="automated",
            **{"category": ("coding", "memory")[n % 2], "digest": "d"} | more,
        )
        for n in range(count)
    ]


def run(
    name, scores=LEVEL, *, suite="zh", tasks=None, seconds=2, usage=USED, judge=None, imported=False, samples=1, **setup
):
    """A score of None is an attempt that the provider failed at once."""
    folder, tasks = RunFolder(Path(name).absolute()), tasks or planned(len(scores))
    setup = SuiteSetup(**{"model": f"p/{folder.path.name}", "openclaw": "2026.9.6"} | setup)
    origin = Origin(imported=imported)
    folder.save(
        SuiteRun(clawprof="0", suite=suite, started="", setup=setup, origin=origin, samples=samples, tasks=tasks)
    )

    def row(task, sample, score):
        if score is None:
            return Row(task_id=task.id, sample=sample, status="error", gradable=False, duration_s=0.01)
        checks = (
            {"completion": float(score == 1), "action_type": 1, "action_detail": score} if task.kind == "agent" else {}
        )
        parts = {
            "automated": ScorePart(score=score, checks=checks),
            "judge": judge and JudgeVerdict(score=score, model=judge),
        }
        return Row(
            task_id=task.id,
            sample=sample,
            status="ok",
            score=score,
            duration_s=seconds,
            usage=AttemptUsage(**usage),
            **parts,
        )

    folder.rewrite(row(t, n + 1, score) for t, score in zip(tasks, scores, strict=True) for n in range(samples))
    folder.page_file.write_text("<p>A report")
    return folder


def shifted(by, wobble=0.01):
    return [score + by + wobble * (-1) ** n for n, score in enumerate(LEVEL)]


def screens(name, skill, **more):
    kinds = [("grounding", None), ("information", None), *(("agent", level) for level in ("hard", "easy", "medium"))]
    tasks = [
        task.model_copy(
            update={"kind": kinds[n % 5][0], "difficulty": kinds[n % 5][1], "category": ("office", "os")[n % 2]}
        )
        for n, task in enumerate(planned(40))
    ]
    chance = random.Random(name)
    scores = [float(chance.random() < skill) for _ in tasks]
    return run(name, scores, suite="cua", tasks=tasks, **{"dataset": "clawprof", "openclaw": None} | more)


def field(count, name="example/model-{}", folder="runs", spread=1.0):
    """With no `spread`, all fall on one point."""
    for number in range(count):
        chance = random.Random(number * spread)
        skill = chance.uniform(0.3, 0.9)
        scores = [min(max(chance.gauss(skill, 0.15), 0), 1) for _ in range(24)]
        usage = USED | {"cost_usd": 0.002 * 100 ** chance.random()}
        run(f"{folder}/{number}", scores, model=name.format(number), seconds=chance.uniform(20, 150), usage=usage)


def upstream(name, scores=LEVEL, runs=1, cost=0.0, tokens=1000, **more):
    usage = {"input_tokens": tokens, "output_tokens": tokens // 10, "cache_read_tokens": 0, "cache_write_tokens": 0}
    attempts = [
        {
            "task_id": f"t{n}",
            "status": "success",
            "execution_time": 30.5,
            "usage": usage | {"total_tokens": tokens + tokens // 10, "cost_usd": cost, "request_count": 3},
            "grading": {} if score is None else {"runs": [{"score": score, "max_score": 1.0}] * runs, "mean": score},
            "frontmatter": {"name": f"任务 {n}"},
            "category": ("coding", "memory")[n % 2],
        }
        for n, score in enumerate(scores)
        for _ in range(runs)
    ]
    head = {"model": "up/stream", "benchmark_version": "2.0.0", "run_id": "0001", "timestamp": 1772366400.5}
    return write(name, head | {"suite": "all", "runs_per_task": runs, "tasks": attempts} | more)


def rows(done, ranking=0):
    assert done.code == 0, done.err
    return {row["label"]: row for row in done.json["rankings"][ranking]["runs"]}


def column(done, key):
    return {label: row[key] for label, row in rows(done).items()}
