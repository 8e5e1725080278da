import pytest

from profiler.core.turn import ModelCall, ToolCall, Turn
from profiler.speed.measurement import figures, overlap
from profiler.speed.results.schema import Sample


def sample(test, runtime_ms=4000, *, number=1, status="ok", outcome="ok", tools=(), first_ms=900, rival_ms=None):
    """A turn whose model request goes out at 400 ms and gives 200 tokens."""
    call = ModelCall(
        start_ms=400,
        first_token_ms=first_ms,
        first_text_ms=first_ms,
        last_token_ms=first_ms + 1990,
        end_ms=runtime_ms,
        output_tokens=200,
        decode_tok_s=100,
        rival_end_ms=rival_ms,
    )
    used = [ToolCall(name=name, start_ms=1000, end_ms=1300, ok=True) for name in tools]
    turn = Turn(outcome=outcome, end_ms=runtime_ms, calls=[call], tools=used)
    return Sample(round=number, test=test, status=status, turn=turn)


def computed(*samples):
    return figures.compute_figures(list(samples), 10_000, figures.choose_tool_tests(list(samples)))


def test_each_definition():
    got = computed(
        sample("control", 2000), sample("1"), sample("2"), sample("3", 3000, tools=["tool_call", "web_search"])
    )
    assert got.model_dump() == {
        "gen_tok_s": 50,
        "ttft_ms": 900,
        "tool_avg_ms": 3000,
        "context_ratio": 1,
        "recovery_rate": 1,
        "initial_ctx_tokens": 10_000,
        "raw_tok_s": 100,
        "decode_tok_s": 100,
        "prep_ms": 400,
        "model_wait_ms": 500,
        "tool_exec_ms": 300,
        "chat_prep_ms": None,
    }


def test_a_wrong_answer_keeps_its_timings_and_an_error_gives_none():
    got = computed(
        sample("1", 2000, number=1),
        sample("1", 4000, number=2, status="failed"),
        sample("1", 8000, number=3),
        sample("1", 10, number=4, status="failed", outcome="error"),
        sample("1", 600_000, number=5, status="timeout", outcome="timeout"),
    )
    assert (got.gen_tok_s, got.recovery_rate) == (50, 0.4)


@pytest.mark.parametrize("control", [[], [sample("control", 8000)]])
def test_a_missing_or_slower_control_counts_as_one(control):
    assert computed(sample("1"), *control).context_ratio == 2


def test_without_a_search_tool_time_comes_from_the_chains():
    skipped = Sample(round=1, test="3", status="skipped")
    got = computed(skipped, sample("4", 6000, tools=["exec", "read", "exec"]), sample("5", 4000, tools=["exec"] * 2))
    assert (got.tool_avg_ms, got.recovery_rate, got.tool_exec_ms, got.ttft_ms) == (2000, 1, None, None)


def test_a_test_that_failed_once_is_not_shown_as_passed():
    summary = figures.summarise_test([sample("2"), sample("2", number=2, status="failed")], "2", "name")
    assert (summary.status, summary.passed, summary.runs) == ("failed", 1, 2)


def settled(first_ms, rival_ms, *, local=True, undisturbed=True):
    samples = [sample("1", first_ms + 3100, first_ms=first_ms, rival_ms=rival_ms), *[sample("3")] * undisturbed]
    turn = overlap.correct_for_overlap(samples, local_model=local)[0].turn
    return turn.runtime_ms, turn.marks


def test_a_wait_behind_the_agents_own_call_is_left_out():
    assert settled(first_ms=1700, rival_ms=1200) == (4000, ["queued"])


def test_a_model_that_serves_both_at_once_gets_no_credit():
    assert settled(first_ms=900, rival_ms=800) == (4000, ["overlap"])
    assert settled(first_ms=900, rival_ms=2000) == (4000, ["overlap"])


def test_a_wait_that_cannot_be_told_apart_is_marked():
    assert settled(first_ms=1700, rival_ms=1200, undisturbed=False) == (4800, ["overlap"])


def test_a_hosted_model_is_never_corrected():
    assert settled(first_ms=1700, rival_ms=1200, local=False) == (4800, [])
