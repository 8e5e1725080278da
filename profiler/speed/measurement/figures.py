"""From samples to the metrics of docs/metrics.md."""

from collections.abc import Callable, Iterable

from ...core.statistics import median_of_known
from ...core.turn import Source, Turn
from ..results.metrics import METRICS, context_ratio
from ..results.schema import CHAT, CONTROL, TESTS, Figures, Sample, TestSummary
from ..results.schema import timed_turns as turns


def _median(values: Iterable[float | None], digits: int = 1) -> float | None:
    found = median_of_known(values)
    return None if found is None else round(found, digits)


def _speed(turn: Turn) -> float | None:
    return turn.output_tokens / turn.runtime_ms * 1000 if turn.runtime_ms > 0 else None


def _first_token(turn: Turn) -> float | None:
    call = next((call for call in turn.calls if call.first_token_ms is not None), None)
    if call is None or call.first_token_ms is None:
        return None
    return call.first_token_ms - sum(c.queued_ms for c in turn.calls if c.start_ms <= call.start_ms) or None


def _model_wait(turn: Turn) -> float | None:
    waits = (call.wait_ms for call in turn.answered if call.wait_ms is not None)
    return None if "request_unknown" in turn.marks else next(waits, None)


def _per_tool(samples: list[Sample], tests: tuple[str, ...]) -> float | None:
    def of_round(number: int) -> float | None:
        used = [turn for turn in turns([s for s in samples if s.round == number], *tests) if turn.real_tools]
        return sum(t.runtime_ms for t in used) / sum(len(t.real_tools) for t in used) if used else None

    return _median(of_round(number) for number in {sample.round for sample in samples})


def tool_tests(samples: list[Sample]) -> tuple[str, ...]:
    """The tests that `tool_avg_ms` comes from."""
    return ("3",) if _per_tool(samples, ("3",)) else ("4", "5")


def compute(samples: list[Sample], initial_ctx_tokens: int | None, tool_source: tuple[str, ...]) -> Figures:
    def over(measure: Callable[[Turn], float | None], *tests: str, digits: int = 1) -> float | None:
        return _median(map(measure, turns(samples, *tests)), digits)

    speed, raw_speed = over(_speed, "1", digits=3), over(_speed, CONTROL, digits=3) or None
    counted = [sample for sample in samples if sample.test in TESTS and sample.status != "skipped"]
    searches = (tool for turn in turns(samples, "3") for tool in turn.tools if tool.name == "web_search" and tool.ok)
    return Figures(
        gen_tok_s=speed,
        ttft_ms=over(_first_token, "2"),
        tool_avg_ms=_per_tool(samples, tool_source),
        context_ratio=round(context_ratio(initial_ctx_tokens, speed, raw_speed), 4) if initial_ctx_tokens else None,
        recovery_rate=round(sum(s.status == "ok" for s in counted) / len(counted), 4) if counted else None,
        initial_ctx_tokens=initial_ctx_tokens,
        raw_tok_s=raw_speed,
        decode_tok_s=over(lambda turn: turn.answered[-1].decode_tok_s, "1", digits=2),
        prep_ms=over(lambda turn: turn.prep_ms, *TESTS),
        model_wait_ms=over(_model_wait, "2"),
        tool_exec_ms=_median(tool.end_ms - tool.start_ms for tool in searches),
        chat_prep_ms=over(lambda turn: turn.prep_ms, CHAT),
    )


def sources(figures: Figures, samples: list[Sample], context_source: Source) -> dict[str, Source]:
    def marked(mark: str, *tests: str) -> bool:
        return any(mark in turn.marks for turn in turns(samples, *tests))

    def counted_by_us(*tests: str) -> bool:
        return marked("usage_estimated", *tests) or marked("output_overcounted", *tests)

    estimated = {
        "gen_tok_s": counted_by_us("1"),
        "raw_tok_s": counted_by_us(CONTROL),
        "decode_tok_s": counted_by_us("1") or marked("reasoning_unseen", "1"),
        **dict.fromkeys(("prep_ms", "model_wait_ms", "chat_prep_ms"), marked("request_inferred", "1", "2")),
        "initial_ctx_tokens": context_source == "estimated",
        "context_ratio": context_source == "estimated" or counted_by_us("1", CONTROL),
    }
    if marked("spawn_inferred", CONTROL, *TESTS):
        estimated |= dict.fromkeys(
            ("gen_tok_s", "raw_tok_s", "context_ratio", "ttft_ms", "tool_avg_ms", "prep_ms"), True
        )
    known = [key for key in (*(metric.key for metric in METRICS), "raw_tok_s") if figures.value(key) is not None]
    return {key: "estimated" if estimated.get(key) else "measured" for key in known}


def reasons(figures: Figures, samples: list[Sample]) -> dict[str, str]:
    """For each unscored metric that is null although its test ran, the note that says why."""
    essays, found = [turn.answered[-1] for turn in turns(samples, "1")], {}
    if essays and figures.decode_tok_s is None:
        streamed = any(call.shown and call.shown.tok_s for call in essays)
        held = any(call.held_back for call in essays)
        found["decode_tok_s"] = "held_back" if held else "reasoning_unsplit" if streamed else "lump"
    if any("request_unknown" in turn.marks for turn in turns(samples, *TESTS)):
        unknown = (key for key in ("prep_ms", "model_wait_ms", "chat_prep_ms") if figures.value(key) is None)
        found |= dict.fromkeys(unknown, "request_unknown")
    return found


def summary(samples: list[Sample], test: str, name: str) -> TestSummary:
    """A test is `ok` only if it passed in every round."""
    mine, timed = [sample for sample in samples if sample.test == test], turns(samples, test)
    ran = [sample for sample in mine if sample.status != "skipped"]
    worst = next((sample for sample in ran if sample.status != "ok"), next(iter(ran or mine), None))

    def whole(values: Iterable[int]) -> int | None:
        found = _median(values)
        return None if found is None else round(found)

    return TestSummary(
        id=int(test),
        name=name,
        duration_s=_median((turn.runtime_ms / 1000 for turn in timed), 3),
        total_tokens=whole(turn.prompt_tokens + turn.output_tokens for turn in timed if turn.prompt_tokens),
        output_tokens=whole(turn.output_tokens for turn in timed),
        tool_calls=whole(len(turn.real_tools) for turn in timed),
        status=worst.status if worst else "skipped",
        reason=worst.reason if worst else "not_reached",
        policy=worst.policy if worst else None,
        passed=sum(sample.status == "ok" for sample in ran),
        runs=len(ran),
    )
