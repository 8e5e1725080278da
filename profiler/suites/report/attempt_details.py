"""The part of a suite run's page in which each attempt opens to its checks, the judge's notes and its transcript."""

import json
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice
from urllib.parse import quote

from ...core import folders
from ...core.json_access import Json, get_dict, get_dicts, get_string
from ...openclaw.events.tools import extract_text
from ...render import units
from ...render.report import Graphic, Section
from ...render.text import plain
from ..run_format import PlannedTask, Row, ScorePart
from .suite_view import SuiteView, category_name, describe_problem

# A page of thousands of attempts has to stay small enough to open. The transcript's own file is whole.
_PAGE_CHARS = 16_000_000
_MOST_CHARS, _LEAST_CHARS = 80_000, 2000
_STEP_CHARS = 3000
_MOST_FILES = 40


@dataclass(frozen=True)
class TranscriptStep:
    role: str
    label: str
    text: str


@dataclass(frozen=True)
class AttemptDetails:
    row: Row
    facts: list[str]
    reason: str
    parts: list[tuple[str, ScorePart]]
    steps: list[TranscriptStep]
    cut: bool
    files: list[str]
    link: str


def _parse_steps(events: list[Json]) -> Iterator[TranscriptStep]:
    for message in (get_dict(event, "message") for event in events):
        if (role := get_string(message, "role")) == "toolResult":
            yield TranscriptStep(
                "refusal" if message.get("isError") else "result",
                plain(get_string(message, "toolName"), 60),
                extract_text(message),
            )
            continue
        texts = (
            ("thinking", extract_text(message, "thinking")),
            (role, extract_text(message) or get_string(message, "errorMessage")),
        )
        yield from (TranscriptStep(kind, "", text) for kind, text in texts if text.strip())
        for call in (part for part in get_dicts(message, "content") if part.get("type") == "toolCall"):
            arguments = (
                f"{name}: {value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)}"
                for name, value in get_dict(call, "arguments").items()
            )
            yield TranscriptStep("call", plain(get_string(call, "name"), 60), "\n".join(arguments))


def _read_attempt(row: Row, view: SuiteView, budget: int) -> AttemptDetails:
    say, folder = view.say, view.summary.folder.attempt(*row.slot)
    steps, cut = [], False
    for step in _parse_steps(folder.events() or []):
        if cut := budget <= 0:
            break
        text = step.text[:_STEP_CHARS] + (" …" if len(step.text) > _STEP_CHARS else "")
        steps.append(TranscriptStep(step.role, step.label, text))
        budget -= len(text) + 100
    usage = row.usage
    facts = [say(f"suite.status.{row.status}")]
    facts += [units.duration(row.duration_s * 1000)] if row.duration_s else []
    facts += [say("suite.attempt.tokens", tokens=units.whole(usage.tokens))] if usage.tokens else []
    facts += [units.dollars(usage.cost_usd)] if usage.cost_usd else []
    facts += [
        say(f"suite.attempt.{name}", count=count) for name in ("tool_calls", "retries") if (count := getattr(row, name))
    ]
    parts = [(say(f"suite.part.{name}"), part) for name in ("automated", "judge") if (part := getattr(row, name))]
    names = [plain(name, 120) for name, _ in islice(folders.walk_entries(folder.workspace), _MOST_FILES + 1)]
    link = quote(folder.transcript.relative_to(view.summary.folder.path).as_posix()) if steps else ""
    if len(names) > _MOST_FILES:
        names[_MOST_FILES:] = ["…"]
    return AttemptDetails(row, facts, describe_problem(row, say), parts, steps, cut, names, link)


def build_section(view: SuiteView) -> Section:
    summary = view.summary
    budget = max(min(_PAGE_CHARS // max(len(summary.rows), 1), _MOST_CHARS), _LEAST_CHARS)
    attempts: dict[str, list[AttemptDetails]] = defaultdict(list)
    for row in summary.rows:
        attempts[row.task_id].append(_read_attempt(row, view, budget))
    groups: dict[str, list[PlannedTask]] = defaultdict(list)
    for task in summary.run.tasks:
        groups[category_name(summary.run.suite, task.category, view.say)].append(task)
    return Section(view.say("suite.tasks"), [Graphic("suite.html", "tasks", (view, groups, attempts))], "tasks")
