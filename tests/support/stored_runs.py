"""Stored runs, made without a gateway."""

import time

from profiler.suites.run_folder import RunFolder
from profiler.suites.run_format import Attempt, Origin, PlannedTask, Row, SuiteRun, SuiteSetup


def said(role, *blocks):
    content = [{"type": "text", "text": block} if isinstance(block, str) else block for block in blocks]
    return {"type": "message", "message": {"role": role, "content": content}}


def begun(path, names, samples=1, options=None, grading="automated", **setup):
    folder = RunFolder(path)
    tasks = [
        PlannedTask(id=f"task_{n}", name=n, category=n.partition("_")[0], grading=grading, digest=n) for n in names
    ]
    origin = Origin(commit="c0ffee" * 6, official=True, tasks=len(tasks))
    setup = SuiteSetup(**{"model": "p/m", "openclaw": "2026.9.6"} | setup)
    folder.save(
        SuiteRun(
            clawprof="0",
            suite="pinchbench",
            started="",
            setup=setup,
            origin=origin,
            samples=samples,
            options=options or {},
            tasks=tasks,
        )
    )
    return folder


def scored(path, scores, **more):
    """`scores` gives each task's samples."""
    folder = begun(path, scores, max(map(len, scores.values())), **more)
    for name, samples in scores.items():
        for sample, score in enumerate(samples, 1):
            folder.append(Row(task_id=f"task_{name}", sample=sample, status="ok", score=score, duration_s=2))
    return folder


def attempted(folder, name, files=(), events=None, **more):
    place = folder.attempt(f"task_{name}", 1)
    place.workspace.mkdir(parents=True)
    for file, content in dict(files).items():
        (place.workspace / file).write_bytes(content)
    attempt = Attempt(**{"task_id": f"task_{name}", "sample": 1, "status": "ok", "started_at": time.time()} | more)
    place.save(attempt, [said("user", "Go."), said("assistant", "Done.")] if events is None else events)
    return place
