"""Sweep the simulated model, and set what the recorder measures beside the truth and OpenClaw's "Stats:" line."""

import asyncio
import re
import time
import uuid
from statistics import median

from profiler.llm import tokenizer
from profiler.openclaw.events.trace import Trace
from profiler.openclaw.events.turn_builder import Observation
from profiler.openclaw.rpc import client
from profiler.openclaw.rpc.identity import DRIVER, READER
from profiler.openclaw.rpc.recorder import Recorder
from profiler.openclaw.rpc.turn_request import TurnRequest
from profiler.simulator import answers
from profiler.simulator.behaviour import Behaviour
from profiler.simulator.chat import Reply, Request, reply_with_tool_call
from profiler.speed import prompts
from profiler.speed.measurement import figures
from profiler.speed.measurement.output_counts import correct_output_counts
from profiler.speed.results.schema import Sample
from tests.support.rig import Rig, running

# Tokens a second, and seconds to the first token.
SWEEP = ((20, 3.0), (20, 0.1), (50, 0.5), (100, 1.0), (200, 0.3), (400, 3.0), (400, 0.1))
TURNS = 5
ESSAY = prompts.build_question("1", 1, run_id="", language="zh", error_url="", folder="").prompt


async def _watched_turn(rig: Rig) -> Observation:
    """Started by one client and timed by another that only reads, as under the skill."""
    endpoint, key = rig.gateway.endpoint, f"agent:main:subagent:{uuid.uuid4()}"
    async with client.connect(endpoint, READER) as reader, client.connect(endpoint, DRIVER) as driver:
        recorder = Recorder(reader, tokenizer.TokenCounter())
        await recorder.subscribe()
        trace = recorder.watch(Trace(key))
        await driver.call(
            "agent", TurnRequest(ESSAY, key[-12:], 60).build_agent_params() | {"sessionKey": key, "idempotencyKey": key}
        )
        return await recorder.wait_for_turn(trace, 60)


def _stats_line(rig: Rig) -> tuple[float, int]:
    """The seconds and output tokens that OpenClaw announces for a real spawn."""

    def parent(request: Request) -> Reply:
        if not request.match("Delegate it"):
            return answers.answer_benchmark(request)
        return Reply("OK") if request.get_texts("tool") else reply_with_tool_call("sessions_spawn", task=ESSAY)

    rig.model.behaviour.script, seen = parent, len(rig.model.served)
    rig.chat("Delegate it.")
    for _ in range(240):
        for served in rig.model.served[seen:]:
            if found := re.search(r"Stats: runtime ([\d.]+)(m?s).*?out (\d+)", served.request.prompt):
                time.sleep(rig.model.behaviour.first_token_s + 1)  # Lets the announcement's own turn end.
                return float(found[1]) / (1000 if found[2] == "ms" else 1), int(found[3])
        time.sleep(0.25)
    raise RuntimeError("The subagent was never announced.")


def main() -> None:
    print("| True tokens/s | First token | `decode_tok_s` | Error | Its stamp's error | `gen_tok_s` | Stats: line |")
    print("|--:|--:|--:|--:|--:|--:|--:|")
    with running(behaviour=Behaviour(400, 0.1)) as rig:
        for _ in range(5):
            asyncio.run(_watched_turn(rig))
        for speed, wait_s in SWEEP:
            rig.model.behaviour = Behaviour(speed, wait_s)
            samples, late_ms = [], []
            for number in range(TURNS):
                seen = asyncio.run(_watched_turn(rig))
                samples.append(Sample(round=number, test="1", status="ok", turn=seen.turn))
                late_ms.append(
                    seen.spawned_at + (seen.turn.calls[0].first_token_ms or 0) - rig.model.served[-1].first_token_at
                )
            correct_output_counts([sample.turn for sample in samples if sample.turn])
            got = figures.compute_figures(samples, None, ())
            if got.decode_tok_s is None:
                raise SystemExit(f"No decode speed was measured at {speed} tokens a second.")
            seconds, output = _stats_line(rig)
            print(
                f"| {speed} | {wait_s:g} s | {got.decode_tok_s} | {got.decode_tok_s / speed - 1:+.2%} "
                f"| {median(late_ms):+.1f} ms | {got.gen_tok_s:.1f} "
                f"| {output} / {seconds:g} s = {output / seconds:.1f} |",
                flush=True,
            )


if __name__ == "__main__":
    main()
