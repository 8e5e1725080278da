"""Apply the stopping rule to drawn scores whose true ratio is known."""

import math
import random
import statistics
from collections import Counter

from profiler.experiments import stopping_rule
from profiler.experiments.stopping_rule import StoppingRule

DEFAULT_RULE = StoppingRule(10)


def simulated_verdicts(
    ratio: float, noise: float, trials: int, stalls: float = 0, rule: StoppingRule = DEFAULT_RULE
) -> tuple[Counter[str], float]:
    """With log-normal noise; a share `stalls` of the rounds score a fifth. Gives the verdicts and the mean rounds."""
    draw, verdicts, rounds = random.Random(1), Counter[str](), []
    for _ in range(trials):
        a, b, verdict = list[float](), list[float](), "inconclusive"
        while verdict == "inconclusive" and len(a) < rule.max_rounds:
            for side, level in ((a, 1), (b, ratio)):
                side.append(level * math.exp(draw.gauss(0, noise)) / (5 if draw.random() < stalls else 1))
            verdict = stopping_rule.judge_change(rule.estimate_ratio(a, b))
        verdicts[verdict] += 1
        rounds.append(len(a))
    return verdicts, statistics.fmean(rounds)
