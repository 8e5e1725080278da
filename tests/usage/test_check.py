"""`history --check`: budgets, and rises against the user's own past."""

import pytest

from profiler.core.errors import BadInput
from profiler.render.text import Translator
from profiler.usage import check
from profiler.usage.index.queries import DAY_MS, Period
from profiler.usage.report.check_report import build_report
from tests.support.usage_samples import HOUR_MS, PRICES, T, chat

WEEK = Period(T - 7 * DAY_MS, T)
# Turns a day, oldest first. Each costs ten cents.
STEADY = [8, 12, 10, 9, 11, 0, 13, 10, 7, 10, 12, 9, 10, 11]


def live(use, turns_a_day, slow_days=0, model="cheap"):
    for age, turns in enumerate(reversed(turns_a_day)):
        start, model_ms = -(age + 1) * DAY_MS + HOUR_MS, (9000 if age < slow_days else 3000) + 170 * (age % 5)
        use.add(chat(600_000, start=start, turns=turns, model_ms=model_ms, prompt=100_000, output=0, model=model))


def alerts(use, *budgets):
    found = check.check_use(use.index, WEEK, PRICES, [check.parse_budget(text) for text in budgets])
    assert len(build_report(found, Translator("zh")).data["alerts"]) == len(found.alerts)
    return [(alert.metric, alert.days) for alert in found.alerts]


@pytest.mark.parametrize(
    ("turns_a_day", "expected"),
    [
        (STEADY, []),
        ([*STEADY, 13], []),
        ([*STEADY, 0], []),
        ([*STEADY, 25], [("usd_per_day", 1)]),
        ([*STEADY, 90, 10], []),
        ([*STEADY, *[20] * 7], [("usd_per_day", 7)]),
        ([2, 40, 5, 30, 1, 25, 8, 60], []),
        ([1, 1, 50], []),
    ],
    ids=["steady", "busier", "idle", "doubled", "an old spike", "a dearer week", "erratic", "a new user"],
)
def test_a_rise_in_cost_has_to_be_clear(use, turns_a_day, expected):
    live(use, turns_a_day)
    assert alerts(use) == expected


def test_without_prices_the_tokens_are_watched(use):
    live(use, [*STEADY, 25], model="m")
    assert alerts(use) == [("tokens_per_day", 1)]


@pytest.mark.parametrize(("last_day", "expected"), [(10, [("turn_ms", 1)]), (2, [])])
def test_a_rise_in_latency_needs_enough_turns(use, last_day, expected):
    live(use, [*STEADY, last_day], slow_days=1)
    assert alerts(use) == expected


@pytest.mark.parametrize(
    ("metric", "value"),
    [("usd", 6.9), ("usd_per_day", 1.1), ("usd_per_month", 29.57), ("tokens_per_day", 1_100_000), ("turn_ms", 3270)],
)
def test_a_budget_is_passed_only_by_a_larger_figure(use, metric, value):
    live(use, STEADY)
    assert [len(alerts(use, f"{metric}={value * factor:f}")) for factor in (0.99, 1.01)] == [1, 0]


def test_a_budget_in_money_does_not_pass_on_unknown_prices(use):
    live(use, STEADY, model="m")
    with pytest.raises(BadInput, match="usage_budget_unpriced"):
        alerts(use, "usd_per_day=5")


@pytest.mark.parametrize("text", ["5", "usd=", "usd=-1", "usd=nan", "usd>=5", "usd=1,5", "score=5", "turn_ms=20s"])
def test_a_wrong_budget_is_refused(text):
    with pytest.raises(BadInput):
        check.parse_budget(text)
