"""Trials made of a recorded run, whose rounds are scaled."""

from profiler.experiments.options import ExperimentOptions, RealModelOptions
from profiler.experiments.stopping_rule import StoppingRule
from profiler.experiments.trial import Trial
from profiler.speed.results.schema import Result
from tests.support.samples import measured

LIMITS = RealModelOptions(10, 5_000_000, "zh", 600, "http://127.0.0.1:9/500")
TERMS = ExperimentOptions(real=LIMITS)


def side(scores=(1, 1, 1), time=1, passed=3):
    result = Result.model_validate(measured())
    first = result.rounds[0]
    result.rounds = [
        first.model_copy(update={"context_ratio": first.context_ratio * factor * noise})
        for factor, noise in zip(scores, (1, 1.01, 0.99), strict=True)
    ]
    result.context_ratio *= sorted(scores)[1]
    for sample in result.samples:
        sample.turn.end_ms *= time
    result.tests[3].passed = passed
    return result


def trial(**b):
    return Trial(StoppingRule(10), side(), side(**b))
