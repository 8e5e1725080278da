"""Check `ab` and `tune` against set-ups whose truth is known. All but `rule` use real gateways.

python -m benchmarks.experiments [rule] [release] [bloated] [lean] [noise]
"""

import itertools
import sys
import time
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path

from profiler.core.json_access import Json
from profiler.simulator.behaviour import Behaviour
from tests.support.planted_faults import HEALTHY, add_skills, mcp, settle
from tests.support.rig import Rig, running
from tests.support.simulated_trials import DEFAULT_RULE, simulated_verdicts

# It reads 20,000 uncached prompt tokens a second.
WITH_PREFILL = Behaviour(tokens_per_s=150, first_token_s=0.2, search_s=0.1, prefill_s_per_1k=0.05)
BLOAT = mcp(100, 0) | {"tools": {"toolSearch": False}}
NOISE_RUNS = 10


@contextmanager
def lived_in(behaviour: Behaviour = HEALTHY, settings: Json | None = None, skills: int = 0) -> Iterator[Rig]:
    """A set-up that has had its first chat, with its gateway stopped."""
    with running(
        behaviour=replace(behaviour), settings=lambda _: settings or {}, furnish=lambda r: add_skills(r, skills)
    ) as rig:
        settle(rig)
        rig.gateway.stop()
        yield rig


def rule(trials: int = 1000) -> None:
    for ratio, (noise, stalls) in itertools.product((1, 0.8), ((0.03, 0), (0.1, 0), (0.2, 0), (0.03, 0.1))):
        for trim in (DEFAULT_RULE.trim, 0):
            verdicts, rounds = simulated_verdicts(ratio, noise, trials, stalls, replace(DEFAULT_RULE, trim=trim))
            shares = ", ".join(f"{name} {count / trials:.1%}" for name, count in sorted(verdicts.items()))
            print(f"ratio {ratio}, noise {noise:.0%}, stalls {stalls:.0%}, trim {trim}: {shares}; {rounds:.1f} rounds")


def _timed(rig: Rig, *arguments: str) -> Json:
    began, result = time.monotonic(), rig.json(*arguments)
    print(*arguments, f"{time.monotonic() - began:.0f} s", result["verdict"], result["score"], sep=" · ")
    print(
        f"  {result['rounds']} rounds, {result['tokens']:,} tokens of an expected {result['expected_tokens']}",
        flush=True,
    )
    return result


def release() -> None:
    with lived_in() as rig:
        result = _timed(rig, "ab", "--openclaw", "2026.5.22")
        print(result["comparison"]["cause_text"], result["rejected"])


def noise() -> None:
    with lived_in() as rig:
        print(Counter(_timed(rig, "ab")["verdict"] for _ in range(NOISE_RUNS)))


def bloated() -> None:
    with lived_in(WITH_PREFILL, BLOAT, skills=100) as rig:
        result = _timed(rig, "tune")
        for change in result["changes"]:
            print(" ", change["title"], change["outcome"], change["measured"])
        rig.openclaw(
            "config", "patch", "--file", str(Path(result["report_file"]).with_name("patch.json"))
        ).check_returncode()
        rig.gateway.start()
        after, promised = rig.json("run")["score"], result["score"]["after"]
        print(f"Promised {promised}; `run` gave {after} ({after / promised - 1:+.1%})")


def lean() -> None:
    with lived_in(WITH_PREFILL) as rig:
        print(_timed(rig, "tune")["headline"])


if __name__ == "__main__":
    parts = {part.__name__: part for part in (rule, release, bloated, lean, noise)}
    for name in sys.argv[1:] or parts:
        parts[name]()
