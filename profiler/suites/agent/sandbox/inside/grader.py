"""Run a task's own code: `grader.py REQUEST`. The answer is one JSON object on standard output."""

import datetime
import importlib
import json
import os
import resource
import sys
import traceback
from contextlib import suppress
from types import SimpleNamespace
from typing import Any


def _turn_back_the_clock(timestamp: float) -> None:
    """Some graders work out "next Tuesday". It has to be the one that the agent meant."""
    then = datetime.datetime.fromtimestamp(timestamp)
    if then.date() == datetime.date.today():
        return

    class Moment(datetime.datetime):
        @classmethod
        def now(cls, tz: datetime.tzinfo | None = None) -> "Moment":
            return cls.fromtimestamp(timestamp, tz)

        @classmethod
        def today(cls) -> "Moment":
            return cls.now()

    class Day(datetime.date):
        @classmethod
        def today(cls) -> "Day":
            return cls(then.year, then.month, then.day)

    vars(datetime).update(datetime=Moment, date=Day)


def _describe(error: BaseException) -> str:
    own = [frame for frame in traceback.extract_tb(error.__traceback__) if "/task/" in frame.filename]
    place = f" ({os.path.basename(own[-1].filename)}:{own[-1].lineno})" if own else ""
    return f"{type(error).__name__}: {error}"[:300] + place


def checks(request: dict[str, Any]) -> dict[str, Any]:
    _turn_back_the_clock(request["timestamp"])
    namespace = dict(request["globals"])
    exec(compile(request["code"], "grader", "exec"), namespace)
    grade = namespace["grade"]
    try:
        marks = grade(request["transcript"], request["workspace"])
    except (ImportError, MemoryError):
        raise
    except Exception as error:  # noqa: BLE001 - The task's code may raise anything.
        return {"raised": _describe(error)}
    counted: list[float] = []
    shown: dict[str, float] = {}
    for name, mark in marks.items() if isinstance(marks, dict) else ():
        with suppress(TypeError, ValueError):
            shown[str(name)] = float(mark)
            counted += [float(mark)] if isinstance(mark, int | float) else []
    return {"checks": shown, "counted": counted}


def judge_messages(request: dict[str, Any]) -> dict[str, Any]:
    """Word the judge's messages with PinchBench's own scripts."""
    sys.path.insert(0, request["private"])
    grading, agent = importlib.import_module("lib_grading"), importlib.import_module("lib_agent")
    summary = grading._summarize_transcript(request["transcript"])
    files = grading._read_workspace_files(request["workspace"])
    user = grading._build_judge_prompt(SimpleNamespace(**request["task"]), summary, request["rubric"], files)
    return {"system": agent._JUDGE_SYSTEM_MSG, "user": user}


def qwenclaw_messages(request: dict[str, Any]) -> dict[str, Any]:
    """Word the judge's one message with QwenClawBench's own script."""
    sys.path.insert(0, request["private"])
    grading = importlib.import_module("lib_grading")
    summary = grading._summarize_transcript(request["transcript"])
    return {"user": grading._build_judge_prompt(SimpleNamespace(**request["task"]), summary, request["rubric"])}


def run_seeded_job(request: dict[str, Any]) -> dict[str, Any]:
    sys.path.insert(0, request["taskkit"])
    return dict(importlib.import_module("taskkit._jobs").run(request))


def main(path: str) -> None:
    with open(path, encoding="utf-8") as file:
        request = json.load(file)
    os.unlink(path)  # It holds the answers, and a grader may run what the agent wrote.
    answers = os.fdopen(os.dup(1), "w")
    os.dup2(os.open(os.devnull, os.O_WRONLY), 1)
    for limit in (resource.RLIMIT_DATA, resource.RLIMIT_FSIZE):
        with suppress(ValueError, OSError):
            resource.setrlimit(limit, (request["memory_bytes"],) * 2)
    jobs = {job.__name__: job for job in (checks, judge_messages, qwenclaw_messages)}
    try:
        answer = jobs.get(request["job"], run_seeded_job)(request)
    except MemoryError:
        answer = {"problem": "grader_memory"}
    except BaseException as error:  # noqa: BLE001 - Loading the task's code may raise anything too.
        answer = {"problem": "grader_broken", "detail": _describe(error)}
    with answers:
        json.dump(answer, answers, default=lambda _: None)
    os._exit(0)  # This does not wait for any thread that the task's code left.


if __name__ == "__main__":
    main(sys.argv[1])
