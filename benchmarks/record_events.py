"""Record what real gateways send, into tests/recordings/, for the tests that need no gateway.

python -m benchmarks.record_events [VERSION...]
"""

import asyncio
import json
import sys
from dataclasses import asdict, replace
from typing import Any

from profiler.core import paths, writing
from profiler.core.json_access import Json, get_string
from profiler.llm import tokenizer
from profiler.openclaw.releases import PINNED_VERSION, TESTED_VERSIONS
from profiler.openclaw.rpc import client, transcripts
from profiler.openclaw.rpc.identity import DRIVER
from profiler.openclaw.rpc.recorder import Recorder
from profiler.openclaw.rpc.sessions import Sessions
from profiler.openclaw.rpc.turn_request import TurnRequest
from profiler.simulator import answers
from profiler.simulator.behaviour import Behaviour
from profiler.simulator.chat import Reply, Request
from profiler.simulator.server import Simulator
from profiler.speed import prompts
from profiler.speed.results.schema import SIMULATED_MODEL
from tests.support.rig import Rig, running

_KEPT = ("ts", "reason", "stream", "data")
_DROPPED = ("__openclaw", "terminalReceipt", "terminalReply", "partialResult", "cost", "tool", "cwd", "idempotencyKey")


def _script(request: Request) -> Reply:
    return Reply(status=401) if request.model == "broken" else answers.answer_benchmark(request)


def _settings(version: str, model: Simulator) -> Json:
    def provider(name: str, **more: object) -> Json:
        entry = {"id": name, "name": name, "contextWindow": 200_000, "maxTokens": 4096, **more}
        return {"baseUrl": f"{model.url}/v1", "apiKey": "unused", "api": "openai-completions", "models": [entry]}

    providers = {"first": provider("broken"), "second": provider("broken"), "deep": provider("thinker", reasoning=True)}
    providers["native"] = provider("local") | {"baseUrl": model.url, "api": "ollama"}
    agents: Json = {
        "main": {"default": True},
        "spare": {"model": {"primary": "first/broken", "fallbacks": [SIMULATED_MODEL]}},
    }
    roster = {"entries": agents} if version == PINNED_VERSION else {"list": [{"id": k, **v} for k, v in agents.items()]}
    return {"models": {"providers": providers}, "agents": roster}


def _trimmed(value: Any) -> Any:
    if isinstance(value, dict):
        return {
            k: _trimmed(v) for k, v in value.items() if k not in _DROPPED and not (k == "text" and "delta" in value)
        }
    if isinstance(value, list):
        return [_trimmed(item) for item in value]
    return value[:400] if isinstance(value, str) else value


async def _record(rig: Rig) -> Json:
    usual = Behaviour(tokens_per_s=80, script=_script)
    scenes: dict[str, tuple[str, Behaviour, Json]] = {
        "warm-up": ("2", usual, {}),
        **{f"test-{test}": (test, usual, {}) for test in "123456"},
        "reasoning": ("1", replace(usual, reasoning_tokens=80), {"model": "deep/thinker", "thinking": "low"}),
        "lump": ("1", replace(usual, lump=True), {}),
        **{f"ollama-{test}": (test, usual, {"model": "native/local"}) for test in "15"},
        "no-usage": ("1", replace(usual, reports_usage=False), {}),
        "fallback": ("2", usual, {"agent": "spare"}),
        "refused": ("2", usual, {"model": "second/broken"}),
        "hang": ("2", replace(usual, script=lambda _: Reply(hang=True)), {"timeout_s": 15}),
    }
    recordings: Json = {}
    events: list[Json] = []
    async with client.connect(rig.gateway.endpoint, DRIVER) as connection:
        recorder = Recorder(connection, tokenizer.estimate_tokens)
        await recorder.subscribe()
        connection.listeners.append(lambda event, payload: events.append({"event": event, **payload}))
        for name, (test, rig.model.behaviour, options) in scenes.items():
            question = prompts.build_question(
                test, 1, run_id="0" * 8, language="zh", error_url=rig.model.error_url, folder="/tmp/"
            )
            assignment = TurnRequest(**{"task": question.prompt, "label": name, "timeout_s": 120, **options})
            seen = await Sessions(recorder, assignment.agent or "main").run(assignment)
            served = rig.model.served[-1]
            mine = [e for e in events if e.get("sessionKey") == seen.key and e["event"] != "chat" and "ts" in e]
            recordings[name] = {
                "question": asdict(question),
                "truth": {key: value for key, value in vars(served).items() if key != "request"},
                "events": [
                    [event["event"], _trimmed({key: event[key] for key in _KEPT if key in event})]
                    for event in mine
                    if get_string(event, "stream") not in ("item", "command_output")
                    and not (name == "hang" and _after_abort(event))
                ],
                "messages": _trimmed(
                    [
                        m
                        for m in await transcripts.fetch_rows(connection, seen.key)
                        if m.get("role") in ("user", "assistant")
                    ]
                ),
            }
    del recordings["warm-up"]
    return recordings


def _after_abort(event: Json) -> bool:
    return get_string(event, "data", "phase") in ("finishing", "end", "error")


def main(versions: list[str]) -> None:
    for version in versions:
        with running(version, settings=lambda model: _settings(version, model)) as rig:  # noqa: B023
            scenes = asyncio.run(_record(rig))
            lines = (f"{json.dumps(name)}: {json.dumps(scene, ensure_ascii=False)}" for name, scene in scenes.items())
            text = ",\n".join(lines).replace(str(rig.gateway.home), "/home/user")
        writing.write_atomically(paths.ROOT / "tests" / "recordings" / f"{version}.json", f"{{\n{text}\n}}\n")


if __name__ == "__main__":
    main(sys.argv[1:] or list(TESTED_VERSIONS))
