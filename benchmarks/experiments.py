"""Check `doctor --deep`, `ab` and `tune` against set-ups whose truth is known. All but `rule` use real gateways.

python -m benchmarks.experiments [--busy] [--runs N] [PART]...

The parts are deep, harmless, planted, tune, predict_skills, predict_cache, predict_wait and rule. With --busy,
another process keeps one core busy throughout.
"""

import argparse
import itertools
import json
import subprocess
import sys
import time
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import contextmanager, nullcontext
from dataclasses import replace
from statistics import median

from profiler.core.json_access import Json
from profiler.llm.tokenizer import estimate_tokens
from profiler.simulator.behaviour import Behaviour
from tests.support import planted_plugins
from tests.support.onboarding import change_config
from tests.support.planted_faults import HEALTHY, PRICES, add_skills, set_prices, settle
from tests.support.planted_plugins import install_plugin
from tests.support.rig import Rig, stopped
from tests.support.simulated_trials import DEFAULT_RULE, simulated_verdicts

# It reads 5,000 uncached prompt tokens a second.
PACED = Behaviour(tokens_per_s=100, first_token_s=0.3, search_s=0.1, prefill_s_per_1k=0.2)
CHAT_TURNS = 16


@contextmanager
def lived_in(plant: Callable[[Rig], Json], behaviour: Behaviour = HEALTHY) -> Iterator[Rig]:
    """A running gateway that has had its first chat."""
    with stopped(behaviour=replace(behaviour)) as rig:
        change_config(rig, plant(rig))
        rig.gateway.start()
        settle(rig)
        yield rig


def _run_timed(rig: Rig, *arguments: str) -> Json:
    rig.model.served.clear()
    began, result = time.monotonic(), rig.json(*arguments)
    figures = (
        f"{time.monotonic() - began:.0f} s",
        f"{len(rig.model.served)} model calls",
        result["stopped"] or "decided",
    )
    print(" ".join(arguments), *figures, result["headline"], sep=" · ", flush=True)
    return result


def deep(_: int) -> None:
    with lived_in(planted_plugins.plant_three_among_ten) as rig:
        result = _run_timed(rig, "doctor", "--deep")
    tokens = {part["name"]: part["tokens"] for part in result["context"]["parts"] if part["kind"] == "plugin"}
    print(f"  break: {result['cache_break']['owner']} (p2)")
    print(f"  tokens: {tokens} (p5: {estimate_tokens(planted_plugins.ADDED_TEXT)})")
    print(f"  ms: { {share['owner']: share['ms'] for share in result['prep']} } (p8: {planted_plugins.WAIT_MS})")


def _plant_waiting_plugin(rig: Rig) -> Json:
    return {"plugins": {"entries": install_plugin(rig, "waits", planted_plugins.WAITS)}}


def _repeat_ab(setting: str, runs: int) -> None:
    verdicts = Counter[str]()
    with lived_in(_plant_waiting_plugin) as rig:
        for _ in range(runs):
            result = _run_timed(rig, "ab", "--set", setting)
            prep, memory = (result["measured"][key] for key in ("prep_ms", "memory_mb"))
            print(f"  {result['rounds']} pairs; {prep['change']:+} ms {prep['interval']}; {memory['change']:+} MB")
            verdicts[result["verdict"]] += 1
    print(dict(verdicts), flush=True)


def harmless(runs: int) -> None:
    _repeat_ab("plugins.entries.waits.config.note=harmless", runs)


def planted(runs: int) -> None:
    _repeat_ab("plugins.entries.waits.config.ms=300", runs)


def _plant_skills(rig: Rig) -> Json:
    add_skills(rig, 60)
    return {}


def tune(_: int) -> None:
    with lived_in(_plant_skills) as rig:
        result = _run_timed(rig, "tune")
    print(" ", [(change["title"], change["outcome"], change["measured"]) for change in result["changes"]])


def _measure_real_use(rig: Rig, rounds: int) -> tuple[float, float, float]:
    """Run the benchmark and one chat. Return the score, the median seconds of the chat's turns, and their dollars.

    In the minute after a run, the gateway stalls for about 2 s in two or three turns, which would decide a mean.
    """
    rig.gateway.start()
    run, key = rig.json("run", "--rounds", str(rounds), "--prompts", "en"), f"agent:main:chat-{time.time_ns()}"
    print(" ", {name: run["metrics"][name] for name in ("gen_tok_s", "context_ratio", "initial_ctx_tokens", "prep_ms")})
    rig.model.served.clear()
    times = []
    for number in range(CHAT_TURNS):
        began = time.monotonic()
        rig.chat(f"Say OK. This is message {number}.", key)
        times.append(time.monotonic() - began)
    print("  seconds:", *(f"{seconds:.2f}" for seconds in times))
    rig.gateway.stop()
    cached, whole = (sum(getattr(c, name) for c in rig.model.served) for name in ("cached_tokens", "prompt_tokens"))
    return run["score"], median(times), ((whole - cached) * PRICES["input"] + cached * PRICES["cacheRead"]) / 1e6


def compare_prediction(rig: Rig, patch: Json, rounds: int = 5) -> None:
    """Predict what a patch gains, then apply it and measure that. The gateway must be stopped."""
    path = rig.gateway.home / "patch.json"
    path.write_text(json.dumps(patch))
    before = _measure_real_use(rig, rounds)
    predicted = _run_timed(rig, "ab", "--patch", str(path))["prediction"]
    change_config(rig, patch)
    after = _measure_real_use(rig, rounds)
    # The history is of one day, and a month has 30 of them.
    usd = predicted["usd_per_month"] and predicted["usd_per_month"] / 30
    scores = predicted["score"]
    gains = (scores and scores["after"] - scores["before"], predicted["seconds_per_turn"], usd)
    for name, gain, old, new in zip(("score", "seconds a turn", "dollars"), gains, before, after, strict=True):
        error = "unknown" if gain is None or new == old else f"{gain / (new - old) - 1:+.0%}"
        print(f"  {name}: {old:.3f} -> {new:.3f}; predicted {gain}, measured {new - old:+.3f}; error {error}")


def _turn_off_plugin(name: str) -> Json:
    return {"plugins": {"entries": {name: {"enabled": False}}}}


def compare_prediction_for_clock(rig: Rig, rounds: int = 5) -> None:
    change_config(rig, {"plugins": {"entries": install_plugin(rig, "clock", planted_plugins.CLOCK)}})
    compare_prediction(rig, _turn_off_plugin("clock"), rounds)


def predict_skills(_: int) -> None:
    """Turn 60 skills off, on a model without a cache."""
    with stopped(behaviour=replace(PACED, cache_hits=0)) as rig:
        set_prices(rig)
        _plant_skills(rig)
        compare_prediction(rig, {"skills": {"entries": {f"r{number}": {"enabled": False} for number in range(60)}}})


def predict_cache(_: int) -> None:
    with stopped(behaviour=replace(PACED)) as rig:
        set_prices(rig)
        compare_prediction_for_clock(rig)


def predict_wait(_: int) -> None:
    with stopped(behaviour=replace(PACED)) as rig:
        change_config(rig, {"plugins": {"entries": install_plugin(rig, "waits", planted_plugins.WAITS, {"ms": 1500})}})
        compare_prediction(rig, _turn_off_plugin("waits"))


def rule(_: int) -> None:
    """The stopping rule of a run on the real model, on drawn scores."""
    trials = 1000
    for ratio, (noise, stalls) in itertools.product((1, 0.8), ((0.03, 0), (0.1, 0), (0.2, 0), (0.03, 0.1))):
        for trim in (DEFAULT_RULE.trim, 0):
            verdicts, rounds = simulated_verdicts(ratio, noise, trials, stalls, replace(DEFAULT_RULE, trim=trim))
            shares = ", ".join(f"{name} {count / trials:.1%}" for name, count in sorted(verdicts.items()))
            print(f"ratio {ratio}, noise {noise:.0%}, stalls {stalls:.0%}, trim {trim}: {shares}; {rounds:.1f} rounds")


@contextmanager
def _keep_core_busy() -> Iterator[None]:
    with subprocess.Popen([sys.executable, "-c", "while True: pass"]) as burner:
        try:
            yield
        finally:
            burner.kill()


def main() -> None:
    parts = {
        part.__name__: part
        for part in (deep, harmless, planted, tune, predict_skills, predict_cache, predict_wait, rule)
    }
    parser = argparse.ArgumentParser()
    parser.add_argument("--busy", action="store_true")
    parser.add_argument("--runs", type=int, default=10)
    parser.add_argument("names", nargs="*", default=list(parts))
    arguments = parser.parse_args()
    with _keep_core_busy() if arguments.busy else nullcontext():
        for name in arguments.names:
            print(f"{name}:")
            parts[name](arguments.runs)


if __name__ == "__main__":
    main()
