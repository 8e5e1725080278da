"""Compute the metrics of docs/metrics.md from a run's samples."""

from collections.abc import Callable, Iterable

from ...core.statistics import median_of_known
from ...core.turn import Source, Turn
from ..results.metrics import METRICS, compute_context_ratio
from ..results.schema import (
    CHAT,
    COMMAND_CHAIN,
    CONTROL,
    FILE_CHAIN,
    GENERATION,
    REASONING,
    SEARCH,
    TESTS,
    Figures,
    Sample,
    TestSummary,
    select_timed_turns,
)

# These figures depend on the model that answered these tests.
_MODEL_TESTS = {
    "gen_tok_s": (GENERATION,),
    "decode_tok_s": (GENERATION,),
    "context_ratio": (GENERATION, CONTROL),
    "ttft_ms": (REASONING,),
    "model_wait_ms": (REASONING,),
    "tool_avg_ms": (SEARCH, FILE_CHAIN, COMMAND_CHAIN),
}


def _round_median(values: Iterable[float | None], digits: int = 1) -> float | None:
    median = median_of_known(values)
    return None if median is None else round(median, digits)


def _compute_speed(turn: Turn) -> float | None:
    return turn.output_tokens / turn.runtime_ms * 1000 if turn.runtime_ms > 0 else None


def _compute_ttft_ms(turn: Turn) -> float | None:
    call = next((call for call in turn.calls if call.first_token_ms is not None), None)
    if call is None or call.first_token_ms is None:
        return None
    return call.first_token_ms - sum(c.queued_ms for c in turn.calls if c.start_ms <= call.start_ms) or None


def _get_model_wait_ms(turn: Turn) -> float | None:
    waits = (call.wait_ms for call in turn.answered_calls if call.wait_ms is not None)
    return None if "request_unknown" in turn.marks else next(waits, None)


def _compute_tool_avg_ms(samples: list[Sample], tests: tuple[str, ...]) -> float | None:
    def compute_for_round(number: int) -> float | None:
        used = [
            turn for turn in select_timed_turns([s for s in samples if s.round == number], *tests) if turn.real_tools
        ]
        return sum(t.runtime_ms for t in used) / sum(len(t.real_tools) for t in used) if used else None

    return _round_median(compute_for_round(number) for number in {sample.round for sample in samples})


def choose_tool_tests(samples: list[Sample]) -> tuple[str, ...]:
    """Choose the tests that `tool_avg_ms` comes from."""
    return (SEARCH,) if _compute_tool_avg_ms(samples, (SEARCH,)) else (FILE_CHAIN, COMMAND_CHAIN)


def compute_figures(samples: list[Sample], initial_ctx_tokens: int | None, tool_source: tuple[str, ...]) -> Figures:
    def median_over(measure: Callable[[Turn], float | None], *tests: str, digits: int = 1) -> float | None:
        return _round_median(map(measure, select_timed_turns(samples, *tests)), digits)

    speed = median_over(_compute_speed, GENERATION, digits=3)
    raw_speed = median_over(_compute_speed, CONTROL, digits=3) or None
    counted = [sample for sample in samples if sample.test in TESTS and sample.status != "skipped"]
    searches = (
        tool
        for turn in select_timed_turns(samples, SEARCH)
        for tool in turn.tools
        if tool.name == "web_search" and tool.ok
    )
    return Figures(
        gen_tok_s=speed,
        ttft_ms=median_over(_compute_ttft_ms, REASONING),
        tool_avg_ms=_compute_tool_avg_ms(samples, tool_source),
        context_ratio=round(compute_context_ratio(initial_ctx_tokens, speed, raw_speed), 4)
        if initial_ctx_tokens
        else None,
        recovery_rate=round(sum(s.status == "ok" for s in counted) / len(counted), 4) if counted else None,
        initial_ctx_tokens=initial_ctx_tokens,
        raw_tok_s=raw_speed,
        decode_tok_s=median_over(lambda turn: turn.answered_calls[-1].decode_tok_s, GENERATION, digits=2),
        prep_ms=median_over(lambda turn: turn.prep_ms, *TESTS),
        model_wait_ms=median_over(_get_model_wait_ms, REASONING),
        tool_exec_ms=_round_median(tool.end_ms - tool.start_ms for tool in searches),
        chat_prep_ms=median_over(lambda turn: turn.prep_ms, CHAT),
    )


def classify_sources(figures: Figures, samples: list[Sample], context_source: Source, model: str) -> dict[str, Source]:
    """Say which figures are estimates. One that another model had a part in is only an estimate for `model`."""

    def has_mark(mark: str, *tests: str) -> bool:
        return any(mark in turn.marks for turn in select_timed_turns(samples, *tests))

    def is_counted_by_us(*tests: str) -> bool:
        return has_mark("usage_estimated", *tests) or has_mark("output_overcounted", *tests)

    estimated = {
        "gen_tok_s": is_counted_by_us(GENERATION),
        "raw_tok_s": is_counted_by_us(CONTROL),
        "decode_tok_s": is_counted_by_us(GENERATION) or has_mark("reasoning_unseen", GENERATION),
        **dict.fromkeys(
            ("prep_ms", "model_wait_ms", "chat_prep_ms"), has_mark("request_inferred", GENERATION, REASONING)
        ),
        "initial_ctx_tokens": context_source == "estimated",
        "context_ratio": context_source == "estimated" or is_counted_by_us(GENERATION, CONTROL),
    }
    if has_mark("spawn_inferred", CONTROL, *TESTS):
        estimated |= dict.fromkeys(
            ("gen_tok_s", "raw_tok_s", "context_ratio", "ttft_ms", "tool_avg_ms", "prep_ms"), True
        )
    for key, tests in _MODEL_TESTS.items():
        calls = (call for turn in select_timed_turns(samples, *tests) for call in turn.answered_calls)
        estimated[key] = estimated.get(key) or any(call.model not in (None, model) for call in calls)
    known = [key for key in (*(metric.key for metric in METRICS), "raw_tok_s") if figures.get_value(key) is not None]
    return {key: "estimated" if estimated.get(key) else "measured" for key in known}


def explain_unknowns(figures: Figures, samples: list[Sample]) -> dict[str, str]:
    """Return the note that explains each unscored metric that is null although its test ran."""
    generation_calls, notes = [turn.answered_calls[-1] for turn in select_timed_turns(samples, GENERATION)], {}
    if generation_calls and figures.decode_tok_s is None:
        streamed = any(call.shown and call.shown.tok_s for call in generation_calls)
        held = any(call.held_back for call in generation_calls)
        notes["decode_tok_s"] = "held_back" if held else "reasoning_unsplit" if streamed else "lump"
    if any("request_unknown" in turn.marks for turn in select_timed_turns(samples, *TESTS)):
        unknown = (key for key in ("prep_ms", "model_wait_ms", "chat_prep_ms") if figures.get_value(key) is None)
        notes |= dict.fromkeys(unknown, "request_unknown")
    return notes


def summarise_test(samples: list[Sample], test: str, name: str) -> TestSummary:
    """Summarise a test over all rounds. It is `ok` only if it passed in every one."""
    of_test, timed = [sample for sample in samples if sample.test == test], select_timed_turns(samples, test)
    ran = [sample for sample in of_test if sample.status != "skipped"]
    worst = next((sample for sample in ran if sample.status != "ok"), next(iter(ran or of_test), None))

    def median_count(values: Iterable[int]) -> int | None:
        median = _round_median(values)
        return None if median is None else round(median)

    return TestSummary(
        id=int(test),
        name=name,
        duration_s=_round_median((turn.runtime_ms / 1000 for turn in timed), 3),
        total_tokens=median_count(turn.prompt_tokens + turn.output_tokens for turn in timed if turn.prompt_tokens),
        output_tokens=median_count(turn.output_tokens for turn in timed),
        tool_calls=median_count(len(turn.real_tools) for turn in timed),
        status=worst.status if worst else "skipped",
        reason=worst.reason if worst else "not_reached",
        policy=worst.policy if worst else None,
        passed=sum(sample.status == "ok" for sample in ran),
        runs=len(ran),
    )
