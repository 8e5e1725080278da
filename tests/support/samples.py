"""Inputs that several test files share."""

import json
from pathlib import Path

from profiler.llm import tokenizer
from profiler.openclaw.events.stream import decode_event
from profiler.openclaw.events.trace import Trace
from profiler.openclaw.events.turn_builder import Transcript, build_turn
from profiler.openclaw.releases import Release
from profiler.speed.measurement import output_counts
from profiler.speed.prompts import Question

TESTS = Path(__file__).parents[1]
ROOT = TESTS.parent
HAND_WRITTEN = TESTS / "fixtures" / "hand-written.json"
MEASURED = TESTS / "fixtures" / "three-rounds-simulated.json"
REAL_MODEL = TESTS / "fixtures" / "three-rounds-smollm2.json"


def write(path, content):
    path = Path(path).absolute()
    path.parent.mkdir(parents=True, exist_ok=True)
    text = content if isinstance(content, str) else json.dumps(content, ensure_ascii=False, indent=2)
    path.write_text(text, encoding="utf-8")
    return path


def hand_written(**changes):
    return json.loads(HAND_WRITTEN.read_bytes()) | changes


def measured(**changes):
    return json.loads(MEASURED.read_bytes()) | changes


def recording(version, scene):
    return json.loads((TESTS / "recordings" / f"{version}.json").read_bytes())[scene] | {"version": version}


def traced(events):
    trace = Trace("agent:main:subagent:x")
    for event, payload in events:
        trace.add(decode_event(event, payload).event)
    return trace


def observed(scene, **options):
    transcript = Transcript(scene["messages"], Release(scene["version"]))
    seen = build_turn(traced(scene["events"]), transcript, tokenizer.estimate_tokens, **options)
    output_counts.correct_output_counts([seen.turn])
    return seen


def question(scene):
    return Question(**scene["question"])


def fault_run(name, **changes):
    """A real one-round run of benchmarks/faults.py, or its `baseline`."""
    return json.loads((TESTS / "recordings" / "faults.json").read_bytes())[name] | changes
