"""`turn` against planted causes, how soon a stall is reported, what `top` costs, and how often `--check` is wrong.

python -m benchmarks.real_use turn [SETUP [VERSION]] | top | check
"""

import os
import pty
import random
import subprocess
import sys
import threading
import time
from contextlib import suppress
from statistics import median

import psutil

from profiler.core.statistics import estimate_ratio
from profiler.openclaw.releases import PINNED_VERSION
from profiler.simulator.behaviour import Behaviour
from profiler.simulator.chat import Reply, reply_with_tool_call
from profiler.usage import check
from tests.support import namespace, onboarding, real_use
from tests.support.rig import CLAWPROF, Rig, running
from tests.support.slow_turns import PLANTS

_BLOCKS, _TURNS_A_BLOCK, _TRIALS = 12, 5, 2000


def measure_turn(setup: str = "completions", version: str = PINNED_VERSION) -> None:
    onboarding.fetch(version)
    observed = namespace.isolated(real_use.observe, setup, version)
    print("| Planted | `cause` | `cause_ms` | True | Error |\n|---|---|--:|--:|--:|")
    for name, one in observed.explained.items():
        cause, ms = one.shown["cause"], one.shown["cause_ms"] or 0
        verdict = cause if cause == PLANTS[name][1] else f"{cause}, which is wrong"
        print(f"| {name} | {verdict} | {ms:,} | {one.true_ms:,.0f} | {ms / one.true_ms - 1:+.1%} |")
    for name, watched in observed.watched.items():
        seen = [(turn["phase"], turn["tokens"]) for turn in watched.shown["turns"]]
        print(f"top, {name}: {seen}, with {watched.billed_tokens} tokens billed")
    for kind, answers in observed.stalled.items():
        print(f"{kind}: " + ", ".join(f"{command} {answer.seconds:.1f} s" for command, answer in answers.items()))
    print(*observed.replies.values(), sep="\n")


def _time_turns(rig: Rig) -> list[float]:
    """Time turns of two tools and a streamed reply, from the message to the last token."""
    times = []
    for _ in range(_TURNS_A_BLOCK):
        began = time.time() * 1000
        rig.chat("Get to work.")
        times.append(rig.model.served[-1].last_token_at - began)
    return times


def _drain(terminal: int) -> None:
    with suppress(OSError):
        while os.read(terminal, 1 << 16):
            pass


def _time_turns_under_top(rig: Rig) -> tuple[list[float], float, float]:
    """Return the turns' times, and the CPU seconds that `top` used in so many seconds, after its start and one turn."""
    ours, theirs = pty.openpty()
    threading.Thread(target=_drain, args=(ours,), daemon=True).start()
    with subprocess.Popen([*CLAWPROF, "top"], env=rig.gateway.env | {"TERM": "xterm"}, stdout=theirs) as top:
        os.close(theirs)
        time.sleep(3)
        rig.chat("Get to work.")  # The first turn without a recorded cost has it load the list of prices.
        process = psutil.Process(top.pid)
        began, before = time.monotonic(), sum(process.cpu_times()[:2])
        times = _time_turns(rig)
        used = sum(process.cpu_times()[:2]) - before, time.monotonic() - began
        top.terminate()
    return times, *used


def measure_top() -> None:
    """Alternate blocks of turns with and without `top`, in the order ABBA."""
    steps = [reply_with_tool_call("exec", command=f"echo {word}") for word in ("one", "two")] + [Reply("word " * 150)]
    behaviour = Behaviour(
        tokens_per_s=100, first_token_s=0.2, script=lambda request: steps[len(request.get_texts("tool"))]
    )
    alone: list[float] = []
    watched: list[float] = []
    cpu_s = seconds = 0.0
    with running(behaviour=behaviour) as rig:
        rig.json("top")  # Pairs.
        _time_turns(rig)
        for block in range(_BLOCKS):
            if block % 4 in (0, 3):
                alone += _time_turns(rig)
            else:
                times, used_s, elapsed_s = _time_turns_under_top(rig)
                watched, cpu_s, seconds = watched + times, cpu_s + used_s, seconds + elapsed_s
    estimate = estimate_ratio(alone, watched, trim=0.1)
    assert estimate
    print(f"top used {cpu_s / seconds:.2%} of a core over {seconds:.0f} s of turns that followed each other at once.")
    print(f"The median turn took {median(alone):,.0f} ms alone, and {median(watched):,.0f} ms while it was watched.")
    print(f"The difference is {estimate.ratio - 1:+.1%}, from {estimate.low - 1:+.1%} to {estimate.high - 1:+.1%}.")


def measure_check() -> None:
    """Draw log-normal days, and within each day log-normal turns, and count how often each rule raises an alert."""
    draw = random.Random(0)

    def draw_turns(scatter: float, factor: float = 1) -> list[float]:
        level = draw.lognormvariate(0, scatter / 2) * factor * 8000
        return [level * draw.lognormvariate(0, 0.8) for _ in range(20)]

    print("| Scatter of a day's cost | True rise | Cost alerts | Latency alerts |\n|--:|--:|--:|--:|")
    for scatter in (0.15, 0.5):
        for factor in (1, 2, 4):
            dearer = slower = 0
            for _ in range(_TRIALS):
                past = [draw.lognormvariate(1, scatter) for _ in range(check.PAST_DAYS)]
                dearer += check.has_cost_risen(past, [draw.lognormvariate(1, scatter) * factor], "usd")
                before = [ms for _ in range(check.PAST_DAYS) for ms in draw_turns(scatter)]
                slower += check.has_latency_risen(before, draw_turns(scatter, factor))
            print(f"| {scatter:.0%} | ×{factor} | {dearer / _TRIALS:.1%} | {slower / _TRIALS:.1%} |")


if __name__ == "__main__":
    if sys.argv[1] == "turn":
        measure_turn(*sys.argv[2:])
    else:
        {"top": measure_top, "check": measure_check}[sys.argv[1]]()
