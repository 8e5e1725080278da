"""Record what a real run was given by its gateway and runtime, and build the result again from that."""

import asyncio
import gzip
import json
import os
from collections import defaultdict
from collections.abc import Iterator
from contextlib import ExitStack
from dataclasses import asdict
from pathlib import Path
from types import SimpleNamespace
from typing import Any, cast
from unittest import mock

from profiler.core import paths
from profiler.core.json_access import Json, get_dict, get_string
from profiler.llm import tokenizer
from profiler.openclaw.config import config_file
from profiler.openclaw.events import claude_log
from profiler.openclaw.events.messages import OWN_RUNTIME
from profiler.openclaw.events.runtime import RuntimeLog
from profiler.openclaw.events.stream import Event, SessionEvent, decode_event
from profiler.openclaw.events.trace import Trace
from profiler.openclaw.events.turn_builder import Observation, Transcript, build_turn
from profiler.openclaw.releases import Release
from profiler.openclaw.rpc import endpoint, recorder
from profiler.openclaw.rpc.facts import ModelFacts
from profiler.openclaw.rpc.prompt_size import PromptFile, PromptSize
from profiler.speed import benchmark, checks
from profiler.speed.measurement import build_result, initial_context
from profiler.speed.measurement.prompt_counter import PromptCounter
from profiler.speed.plan import BenchmarkPlan
from profiler.speed.preflight import Preflight
from profiler.speed.prompts import Question
from profiler.speed.results.schema import WARM_UP, Result, Sample
from profiler.speed.terminal_driver import TerminalDriver
from tests.support.rig import Rig

FOLDER = paths.ROOT / "tests" / "recordings" / "conformance"
_UNREAD = {
    *("terminalReceipt", "terminalReply", "partialResult", "cwd", "idempotencyKey", "transcriptPosition", "meta"),
    *("thinkingSignature", "diagnostics", "mirrorSourceFingerprint", "mirrorIdentity", "itemId", "upstreamUserText"),
    *("params", "toolUseResult", "uuid", "parentUuid", "shapeHash", "assistantTranscriptIdempotencyKey", "tool"),
}


def _trimmed(value: Any) -> Any:
    if isinstance(value, dict):
        return {k: _trimmed(v) for k, v in value.items() if k not in _UNREAD and not (k == "text" and "delta" in value)}
    if isinstance(value, list):
        return [_trimmed(item) for item in value]
    return value[:1500] if isinstance(value, str) else value


def record(rig: Rig) -> Json:
    """One round as `clawprof run` takes it, in this process. Only for `namespace.isolated`: it sets the environment."""
    os.environ.update(rig.gateway.env)
    events: dict[str, list[tuple[str, Json]]] = defaultdict(list)
    log: list[Json] = []
    turns: list[Json] = []
    made: Json = {"turns": turns}
    entries, sample_of, of_run = claude_log._read_entries, checks.build_sample, initial_context.build_run_breakdown

    def heard(name: str, payload: Json) -> SessionEvent:
        notice = decode_event(name, payload)
        if notice.event and type(notice.event) is not Event:
            kept = {key: payload[key] for key in ("ts", "reason", "stream", "data") if key in payload}
            events[notice.session].append((name, _trimmed(kept)))
        return notice

    def logged(path: Path) -> Iterator[Json]:
        log[:] = entries(path)
        return iter(log)

    def built(trace: Trace, transcript: Transcript, *rest: Any, **options: Any) -> Observation:
        stored = {"rows": transcript.rows, "log": log if transcript.log.calls else []}
        turns.append({"since": trace.since, "events": events.pop(trace.key, []), **_trimmed(stored)})
        return build_turn(trace, transcript, *rest, **options)

    def checked(seen: Observation, question: Question, limits: checks.ToolLimits) -> Sample:
        if seen.key:  # A bare probe on the newest release is not watched.
            turns[-1] |= {"question": asdict(question), "limits": asdict(limits)}
        return sample_of(seen, question, limits)

    def billed(ledger: PromptCounter, reports: initial_context.PromptReports, *rest: Any) -> Any:
        made["reports"] = asdict(reports)
        return of_run(ledger, reports, *rest)

    rig.model.served.clear()
    plan = BenchmarkPlan(rounds=1, error_url=rig.model.error_url, timeout_s=240)
    patches = (
        (recorder, "decode_event", heard),
        (recorder, "build_turn", built),
        (claude_log, "_read_entries", logged),
        (checks, "build_sample", checked),
        (initial_context, "build_run_breakdown", billed),
    )
    with ExitStack() as stack:
        for module, name, wrapper in patches:
            stack.enter_context(mock.patch.object(module, name, wrapper))
        outcome = asyncio.run(
            benchmark.run_benchmark(endpoint.find_endpoint(config_file.load()), TerminalDriver(), plan, mock.Mock())
        )
    result = outcome.result.to_json()
    # What the replay builds again is left out.
    watched = {(turn["question"]["test"], turn["question"]["round"]) for turn in turns}
    result["samples"] = [s | {"turn": None} if (s["test"], s["round"]) in watched else s for s in result["samples"]]
    made |= {
        "result": {key: result[key] for key in ("run", "system", "setup", "model", "samples")},
        "served": served(rig),
    }
    return get_dict(json.loads(json.dumps(made).replace(str(rig.gateway.home), "/home/user")))


def served(rig: Rig) -> list[Json]:
    """The simulator's record, with what each request asked."""
    return [
        {key: value for key, value in vars(one).items() if key != "request"}
        | {"is_essay": bool(one.request.match("量子纠缠")), "is_pool": bool(one.request.match("水池"))}
        for one in rig.model.served
    ]


def replay(recording: Json) -> tuple[Result, dict[str, float]]:
    """The result, and when each test of the round was spawned."""
    stored = Result.model_validate(recording["result"])
    assert stored.run
    release, runtime = Release(stored.system.openclaw_version), stored.model.runtime or ""
    rebuilt, spawned = {}, {}
    for turn in recording["turns"]:
        trace = Trace("", since=turn["since"])
        for name, payload in turn["events"]:
            trace.add(decode_event(name, payload).event)
        log = claude_log.parse(turn["log"]) if turn["log"] else RuntimeLog()
        seen = build_turn(trace, Transcript(turn["rows"], release, runtime, log), tokenizer.estimate_tokens)
        question = Question(**turn["question"])
        rebuilt[question.test, question.round] = checks.build_sample(
            seen, question, checks.ToolLimits(**turn["limits"])
        )
        spawned[question.test] = seen.spawned_at
    samples = [rebuilt.get((sample.test, sample.round), sample) for sample in stored.samples]
    warm_up = rebuilt[WARM_UP, 0].turn
    sizes = recording["reports"]["ordinary"]
    prompt = PromptSize(**sizes | {"files": {name: PromptFile(**file) for name, file in sizes["files"].items()}})
    reports = initial_context.PromptReports(**recording["reports"] | {"ordinary": prompt})
    ledger = PromptCounter({}, {}, [], tokenizer.TokenCounter(), runtime == OWN_RUNTIME)
    bill = initial_context.build_run_breakdown(ledger, reports, warm_up.answered_calls if warm_up else [], samples)
    return build_result.build_result(
        stored.run, BenchmarkPlan(rounds=1), _preflight(stored), samples, bill, None, None
    ), spawned


def _preflight(stored: Result) -> Preflight:
    """As much of it as `assemble` reads."""
    model, asked = stored.model, stored.model.requested or stored.model.name
    described = ModelFacts(
        model.context_window, bool(model.local), None, model.usd_per_million_input, model.usd_per_million_cached
    )
    facts = SimpleNamespace(
        describe_model=lambda _: described,
        model=asked,
        subagent_thinking=None,
        thinking=model.thinking,
        uptime_s=None,
        release=Release(get_string(stored.system.model_dump(), "openclaw_version")),
    )
    known = {"model": asked, "model_label": asked, "runtime": model.runtime}
    return cast(Preflight, SimpleNamespace(facts=facts, system=stored.system, setup=stored.setup, **known))


def path_of(case: str, setup: str) -> Path:
    return FOLDER / f"{setup}--{'-'.join(case.replace(chr(39), '').split())}.json.gz"


def save(case: str, setup: str, recording: Json) -> None:
    FOLDER.mkdir(exist_ok=True)
    text = json.dumps(recording, ensure_ascii=False, separators=(",", ":"))
    path_of(case, setup).write_bytes(gzip.compress(text.encode(), mtime=0))


def load(case: str, setup: str) -> Json:
    return get_dict(json.loads(gzip.decompress(path_of(case, setup).read_bytes())))
