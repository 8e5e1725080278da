"""Do repeated runs agree, do the two drivers, and what does measuring cost?

Takes about 16 minutes, or 4 with --cost, which answers only the last.
"""

import asyncio
import json
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from statistics import median

import psutil

from profiler.core import paths
from profiler.core.json_access import Json
from profiler.openclaw.rpc import client, plain_turns
from profiler.openclaw.rpc.identity import DRIVER
from profiler.simulator.behaviour import Behaviour
from profiler.speed.prompts import build_question
from profiler.speed.results.schema import Result
from profiler.speed.scoring.formula import compute_score
from tests.support.rig import Rig, running, vocabulary
from tests.support.scripted_agent import Agent


def _score(metrics: Json) -> float:
    scored = compute_score(Result.model_validate(metrics))
    assert scored is not None
    return scored.value


def _report(name: str, figure: str) -> None:
    print(f"| {name} | {figure} |", flush=True)


def _by_agent(rig: Rig, agent: Agent, key: str | None = None) -> tuple[Json, str]:
    """The result, and what the recorder used: CPU while the tests ran and over its whole life, and peak memory."""
    jobs = rig.gateway.home / ".local/state/clawprof/jobs"
    earlier, calls_before, peak = set(jobs.glob("*/process.json")), len(rig.model.served), 0
    readings: list[tuple[float, float]] = []  # The time, and the CPU time so far, in seconds.
    with ThreadPoolExecutor() as pool:
        asked = pool.submit(rig.ask_agent, agent, key=key)
        while not (started := set(jobs.glob("*/process.json")) - earlier) and not asked.done():
            time.sleep(0.1)
        recorder = psutil.Process(json.loads(started.pop().read_bytes())["pid"])
        with suppress(psutil.Error):
            while recorder.status() != psutil.STATUS_ZOMBIE:
                readings.append((time.time(), sum(recorder.cpu_times()[:4])))
                peak = max(peak, recorder.memory_info().rss)
                time.sleep(0.2)
        asked.result()
    calls = (call for call in rig.model.served[calls_before:] if not call.request.match("run benchmark"))
    tests_at = [call.first_token_at / 1000 for call in calls]
    during = [reading for reading in readings if min(tests_at) <= reading[0] <= max(tests_at)]
    share = (during[-1][1] - during[0][1]) / (during[-1][0] - during[0][0])
    whole_share = readings[-1][1] / (readings[-1][0] - readings[0][0])
    return rig.latest(), f"{share:.1%} of a core during the tests, {whole_share:.1%} in all, {peak / 1e6:.0f} MB"


def _one_round_by_agent(rig: Rig, truth: int) -> None:
    for name, agent in (
        ("each call in its own reply", Agent(batches=False)),
        ("spawn and `next` in one reply", Agent()),
    ):
        rig.model.served.clear()
        metrics, used = _by_agent(rig, agent)
        _report(f"Prompt tokens of a round by the agent, {name}", f"{sum(s.prompt_tokens for s in rig.model.served):,}")
        uncached = sum(call.prompt_tokens - call.cached_tokens for call in rig.model.served)
        own = [call.prompt_tokens for call in rig.model.served if call.request.match("run benchmark")]
        _report("Of those", f"{sum(own):,} in the agent's {len(own)} calls, from {own[0]:,}; {uncached:,} uncached")
        _report("Recorder", used)
    _report("`initial_ctx_tokens` by the agent, fresh chat", f"{metrics['initial_ctx_tokens'] / truth - 1:+.1%}")


def _overlap(rig: Rig) -> None:
    """Show what spawning several tests in one reply would do to their times. OpenClaw allows five children."""

    async def time_turns(count: int) -> list[float]:
        async with client.connect(rig.gateway.endpoint, DRIVER) as connection:

            async def time_one() -> float:
                began, task = (
                    time.monotonic(),
                    build_question("1", 1, run_id="0", language="zh", error_url="", folder=""),
                )
                await plain_turns.run_turn(connection, plain_turns.make_subagent_key("main"), task.prompt, 120)
                return time.monotonic() - began

            return list(await asyncio.gather(*(time_one() for _ in range(count))))

    for is_serial in (False, True):
        rig.model.behaviour = Behaviour(serial=is_serial)
        alone, together = (median(s for _ in range(3) for s in asyncio.run(time_turns(count))) for count in (1, 5))
        _report(f"Test 1 alone and as one of five, serial model: {is_serial}", f"{alone:.2f} s and {together:.2f} s")
    rig.model.behaviour = Behaviour()


def _five_runs(rig: Rig, truth: int) -> float:
    scores, shares = [], []
    for _ in range(5):
        began = time.monotonic()
        metrics = rig.json("run")["metrics"]
        own_s = sum(sample["turn"]["end_ms"] for sample in metrics["samples"]) / 1000
        shares.append((time.monotonic() - began - 2) / own_s)
        scores.append(_score(metrics))
    middle = median(scores)
    _report("Five default runs", f"{scores}: at most {max(abs(s / middle - 1) for s in scores):.1%} from their median")
    _report("(`run`'s time - 2 s) / its turns' own", f"{min(shares):.3f} to {max(shares):.3f}")
    _report("`initial_ctx_tokens` by `run`", f"{metrics['initial_ctx_tokens'] / truth - 1:+.1%}")
    return middle


def _against_agent(rig: Rig, name: str, by_terminal: float) -> None:
    by_agent = _score(_by_agent(rig, Agent(options="--rounds 3"))[0])
    _report(f"Agent against `run`, {name}", f"{by_agent} against {by_terminal}: {by_agent / by_terminal - 1:+.1%}")


def _from_long_chat(rig: Rig, truth: int) -> None:
    key = "agent:main:long-chat"
    rig.chat("Keep this in mind. " * 19_000, key)
    size = rig.model.served[-1].prompt_tokens
    metrics, used = _by_agent(rig, Agent(), key)
    _report(
        f"`initial_ctx_tokens` by the agent, {size:,}-token chat", f"{metrics['initial_ctx_tokens'] / truth - 1:+.1%}"
    )
    _report("Recorder, from that chat", used)


def _score_py(rig: Rig) -> None:
    examples, times = sorted((paths.ROOT / "baselines").glob("example-*.json")), []
    command = [sys.executable, str(paths.ROOT / "score.py"), str(examples[0]), "--compare", str(examples[-1])]
    for _ in range(11):
        began = time.monotonic()
        subprocess.run(command, env=rig.gateway.env, capture_output=True, check=True)
        times.append(time.monotonic() - began)
    _report("`score.py --compare`, three rounds a side", f"{median(times):.2f} s")


def main(only_cost: bool) -> None:
    with running(furnish=lambda rig: rig.gateway.env.update(CLAWPROF_VOCABULARY=str(vocabulary()))) as rig:
        rig.chat("hello")
        truth = rig.model.served[0].prompt_tokens
        _score_py(rig)
        _one_round_by_agent(rig, truth)
        _overlap(rig)
        _from_long_chat(rig, truth)
        if only_cost:
            return
        _against_agent(rig, "model serves many at once", _five_runs(rig, truth))
        rig.model.behaviour = Behaviour(serial=True)
        _against_agent(rig, "model serves one at a time", _score(rig.json("run")["metrics"]))


if __name__ == "__main__":
    main("--cost" in sys.argv)
