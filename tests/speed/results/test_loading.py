import json

import pytest

from profiler.core import writing
from profiler.core.errors import BadInput
from profiler.speed.results.loading import load_result
from tests.support.samples import HAND_WRITTEN, MEASURED, REAL_MODEL, hand_written, measured, write

SCORED = ("gen_tok_s", "ttft_ms", "tool_avg_ms", "context_ratio", "recovery_rate")


def refusal(content):
    with pytest.raises(BadInput) as raised:
        load_result(write("m.json", content))
    return raised.value


def test_a_hand_written_file_opens_whole():
    result = load_result(HAND_WRITTEN)
    assert result.to_json() == hand_written()
    assert {result.get_source(key) for key in SCORED} == {"supplied"}


@pytest.mark.parametrize("path", [MEASURED, REAL_MODEL], ids=lambda path: path.name)
def test_a_real_file_is_written_back_byte_for_byte(path):
    assert writing.format_json(load_result(path).to_json()) == path.read_text(encoding="utf-8")


def test_keys_of_the_authors_own_are_kept():
    content = hand_written(comment="after the upgrade", system={"gpu": "none"})
    assert load_result(write("m.json", content)).to_json() == content


def test_quoted_numbers_are_numbers():
    content = hand_written(gen_tok_s=" 50.0 ", ttft_ms="８００", recovery_rate="1")
    content["tests"][0]["duration_s"] = "8"
    assert load_result(write("m.json", content)).to_json() == hand_written()


@pytest.mark.parametrize(("actual", "ratio"), [(40, 0.4), (60, 0.5)])
def test_the_context_ratio_is_derived_and_capped(actual, ratio):
    content = hand_written(initial_ctx_tokens=40_000, actual_tok_s=actual, raw_tok_s=50)
    del content["context_ratio"]
    assert load_result(write("m.json", content)).context_ratio == ratio


@pytest.mark.parametrize("key", SCORED)
def test_an_absent_key_is_named(key, clawprof):
    done = clawprof("score", write("m.json", {k: v for k, v in hand_written().items() if k != key}))
    assert done.code == 2
    assert key in done.err


@pytest.mark.parametrize("key", SCORED)
@pytest.mark.parametrize(
    "value", [-1, float("nan"), float("inf"), "Infinity", 10**400, 1e-320, True, "fast", "1,234", []]
)
def test_a_senseless_value_is_named(key, value):
    assert refusal(hand_written(**{key: value})).values["key"] == key


@pytest.mark.parametrize(
    ("changes", "problem"),
    [
        ({"ttft_ms": 0}, "metrics_zero_divisor"),
        ({"tool_avg_ms": 0}, "metrics_zero_divisor"),
        ({"initial_ctx_tokens": 0}, "metrics_zero_divisor"),
        ({"recovery_rate": 83}, "metrics_rate"),
        ({"gen_tok_s": None}, "metrics_missing"),
        ({"schema_version": 2}, "newer_format"),
        ({"tests": "all fine"}, "metrics_field"),
        ({"rounds": [{"ttft_ms": -5}]}, "metrics_out_of_range"),
    ],
)
def test_other_faults(changes, problem):
    assert refusal(hand_written(**changes)).key == problem


def test_a_key_given_twice_is_not_guessed_at():
    assert refusal(json.dumps(hand_written())[:-1] + ', "ttft_ms": 200}').key == "metrics_repeated"


def test_what_json_cannot_hold_does_not_stop_a_save():
    text = json.dumps(hand_written(model={"name": "a", "price": float("nan")}))
    assert load_result(write("m.json", text)).to_json()["model"] == {"name": "a", "price": None}


def test_a_count_that_no_sum_could_hold_is_refused_by_name():
    content = measured()
    content["samples"][0]["turn"]["calls"][0]["input_tokens"] = 10**400
    with pytest.raises(BadInput) as refused:
        load_result(write("m.json", content))
    assert refused.value.values["key"] == "samples.0.turn.calls.0.input_tokens"
