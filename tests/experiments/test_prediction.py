"""Predictions from made-up calls of a provider whose speed, cache and prices are known."""

import pytest

from profiler.core.turn import ModelCall, Turn
from profiler.experiments import prediction
from profiler.experiments.prediction import Predictor, TimeChange
from profiler.experiments.recent_use import RecentUse
from profiler.experiments.workload import PastTurn
from profiler.speed.results import store
from profiler.speed.results.schema import Result
from profiler.speed.scoring.formula import compute_score
from tests.support.mock_turns import comparison, hook, shapes
from tests.support.samples import measured

PRICES = {"input": 5, "output": 25, "cacheRead": 0.5, "cacheWrite": 5}
MS_PER_TOKEN = 0.1


def past(prompt, served, earlier=0, *, reports=True):
    read, wait_ms = served if reports else 0, 300 + MS_PER_TOKEN * (prompt - served)
    call = ModelCall(
        model="p/m", start_ms=0, first_token_ms=wait_ms, end_ms=9000, input_tokens=prompt - read, cache_read_tokens=read
    )
    return PastTurn("reply" if earlier else "new_chat", Turn(outcome="ok", end_ms=9000, calls=[call]), earlier)


def chat(break_tokens=None, **more):
    """A cold first turn of 15,000 tokens, and three replies that each add 2,000."""
    sizes = (15_000, 17_000, 19_000)
    return [past(15_000, 0), *(past(size + 2000, break_tokens or size, size, **more) for size in sizes)]


@pytest.fixture
def predict(original):
    def run(turns, before, after, times=None, prices=PRICES, repeats=3):
        source = original(
            {"agents": {"defaults": {"model": "p/m"}}},
            base={"models": {"providers": {"p": {"models": [{"id": "m", "cost": prices}]}}}},
        )
        return Predictor(
            source, RecentUse(True, (), turns=turns * repeats, months=repeats / 2), before, "bytes/4"
        ).predict(after, times or {})

    return run


def test_a_smaller_prompt_saves_the_full_price_only_where_it_was_not_cached(predict):
    found = predict(chat(), shapes(), shapes(12_000))
    assert found.usd_per_month == pytest.approx(-2 * 3000 * (5 + 3 * 0.5) / 1e6)
    assert found.seconds_per_turn == pytest.approx(-3000 * MS_PER_TOKEN / 4 / 1000)


def test_a_break_costs_all_of_the_chat_after_it_and_mending_it_saves_as_much(predict):
    lost = 15_000 + 17_000 + 19_000 - 3 * 3000
    broken, mended = (
        predict(chat(), shapes(), shapes(15_000, 3000)),
        predict(chat(3000), shapes(15_000, 3000), shapes()),
    )
    assert (broken.usd_per_month, -mended.usd_per_month) == pytest.approx([2 * lost * 4.5 / 1e6] * 2)
    assert (broken.seconds_per_turn, -mended.seconds_per_turn) == pytest.approx([lost * MS_PER_TOKEN / 4000] * 2)


def test_a_provider_that_never_caches_gains_nothing_from_a_mended_break(predict):
    turns = [past(15_000, 0), *(past(size + 2000, 0, size) for size in (15_000, 17_000, 19_000))]
    found = predict(turns, shapes(15_000, 3000), shapes())
    assert (found.usd_per_month, found.seconds_per_turn) == (0, 0)


def test_a_local_server_that_reuses_prompts_silently_is_known_by_its_waits(predict):
    found = predict(chat(reports=False), shapes(), shapes(12_000), prices={})
    assert found.seconds_per_turn == pytest.approx(-3000 * MS_PER_TOKEN / 4 / 1000)
    assert (found.usd_per_month, found.usd_per_1000_replies) == (None, None)


def test_what_nothing_real_supports_is_unknown(predict):
    found = predict([], shapes(), shapes(12_000))
    assert (found.seconds_per_turn, found.usd_per_month, found.scores) == (None, None, None)
    alike = predict([past(15_000, 0)] * 3, shapes(), shapes(12_000), {"new_chat": TimeChange(prep_ms=-200)})
    assert (alike.seconds_per_turn, alike.has_reading_time) == (pytest.approx(-0.2), False)


def test_the_score_is_the_last_runs_until_something_changes(predict, monkeypatch):
    run = Result.model_validate(measured())
    monkeypatch.setattr(store, "load_last_scored", lambda _: run)
    score, same = compute_score(run).value, shapes(run.context.own_count)
    assert predict([], same, same).scores == (score, score)
    slower = dict.fromkeys(("subagent", "light"), TimeChange(prep_ms=1000))
    assert predict([], same, same, slower).scores[1] < 0.95 * score
    assert predict([], same, shapes(run.context.own_count // 2)).scores[1] >= 1.99 * score


def test_a_traced_wait_is_taken_exactly_where_the_pairs_agree_and_noise_is_taken_for_nothing():
    def change_ms(**drawn):
        return prediction.measure_time_changes(comparison(noise_ms=60, **drawn))["reply"].prep_ms

    assert change_ms(change_ms=-300, traced=[hook("slow", ms=300)]) == -300
    assert (change_ms(), change_ms(traced=[hook("alongside", ms=600)])) == (0, 0)
    assert change_ms(change_ms=500) == pytest.approx(500, abs=60)


def test_one_cold_call_is_not_taken_for_the_models_reading_speed(predict):
    found = predict(chat(), shapes(), shapes(12_000), repeats=1)
    assert (found.seconds_per_turn, found.has_reading_time) == (0, False)


def test_a_mended_cache_has_no_time_and_no_score_until_the_calls_show_what_it_is_worth(predict, monkeypatch):
    alike = predict([past(15_000, 0)] * 3, shapes(15_000, 0), shapes())
    turns = [past(15_000, 0), *(past(size + 2000, 0, size) for size in (15_000, 17_000, 19_000))]
    never_offered = predict(turns, shapes(15_000, 0), shapes(), prices={})
    assert [(one.seconds_per_turn, one.has_reading_time) for one in (alike, never_offered)] == [(None, False)] * 2
    run = Result.model_validate(measured())
    for call in (call for sample in run.samples if sample.turn for call in sample.turn.calls):
        call.cache_read_tokens = call.cache_write_tokens = 0
    monkeypatch.setattr(store, "load_last_scored", lambda _: run)
    size = run.context.own_count
    assert predict([], shapes(size, 0), shapes(size), prices={}).scores is None


def test_a_first_turn_that_was_served_up_to_the_break_gains_from_mending_it(predict):
    warm, cold = (predict([past(15_000, read)], shapes(15_000, 3000), shapes()) for read in (3000, 0))
    assert (warm.usd_per_month, cold.usd_per_month) == (pytest.approx(-2 * 12_000 * 4.5 / 1e6), 0)
