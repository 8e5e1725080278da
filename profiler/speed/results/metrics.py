"""Declare each metric once, for the terminal, the HTML page and the comparison."""

from dataclasses import dataclass

from ...core.units import Unit


@dataclass(frozen=True)
class Metric:
    key: str  # Its label is `metric.<key>` in the text catalogue.
    unit: Unit
    higher_is_better: bool
    scored: bool = False


METRICS = (
    Metric("gen_tok_s", "tok/s", True, scored=True),
    Metric("ttft_ms", "ms", False, scored=True),
    Metric("tool_avg_ms", "ms", False, scored=True),
    Metric("context_ratio", "ratio", True, scored=True),
    Metric("recovery_rate", "share", True, scored=True),
    Metric("initial_ctx_tokens", "tokens", False),
    Metric("decode_tok_s", "tok/s", True),
    Metric("prep_ms", "ms", False),
    Metric("model_wait_ms", "ms", False),
    Metric("tool_exec_ms", "ms", False),
    Metric("chat_prep_ms", "ms", False),
)
METRICS_BY_KEY = {metric.key: metric for metric in METRICS}

REFERENCE_CONTEXT_TOKENS = 20_000


def compute_context_ratio(initial_ctx_tokens: float, actual_tok_s: float | None, raw_tok_s: float | None) -> float:
    """Compute `context_ratio`.

    The speed ratio is 1 if there is no control, and is capped at 1 so that a slow control cannot raise the score.
    """
    speed_ratio = min(1.0, actual_tok_s / raw_tok_s) if actual_tok_s is not None and raw_tok_s else 1.0
    return REFERENCE_CONTEXT_TOKENS / initial_ctx_tokens * speed_ratio
