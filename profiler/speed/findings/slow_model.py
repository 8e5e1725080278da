"""Findings about the model: its speed, its wait, its cache and its reasoning. docs/diagnosis.md lists the limits."""

from collections.abc import Iterator

from ...core.statistics import median_of_known
from ...openclaw.config.suggested_settings import SettingSuggester
from ...openclaw.events.messages import CODEX
from ..results.schema import CHAT, GENERATION, REASONING
from .finding import Finding, TextRef, text_ref
from .timing import Timing, pair_successive_calls

SLOW_DECODE_TOK_S = 25
SLOW_WAIT_MS = 2000
COLD_WAIT_MS = 5000
POOR_CACHE_SHARE = 0.5
REASONING_SHARE = 0.5
REASONING_MS = 1000
HIDDEN_SHARE = 0.15
# The servers that set aside memory for the whole window that the config names.
_WINDOW_SERVERS = ("ollama", "lmstudio")
LARGE_WINDOW_TOKENS = 65_536


def diagnose_model(timing: Timing, suggester: SettingSuggester) -> Iterator[Finding | TextRef]:
    if timing.calls:
        yield from _diagnose_decode(timing)
        yield from _diagnose_reasoning(timing, suggester)
        yield from _diagnose_cache(timing, suggester)
        if timing.has_request_times:
            yield from _diagnose_first_token(timing)
    if (excess := timing.cold_wait_ms or 0) >= COLD_WAIT_MS:
        evidence = [text_ref("cold_start", excess_ms=excess)]
        advice = [text_ref("keep_loaded" if timing.result.model.local else "cold_cache"), *_advise_window(timing)]
        yield Finding("cold_start", evidence, advice, seconds=excess / 1000, seconds_per="once")


def _advise_window(timing: Timing) -> list[TextRef]:
    model = timing.result.model
    large = isinstance(model.context_window, int) and model.context_window > LARGE_WINDOW_TOKENS
    is_cut = timing.result.context is not None and timing.result.context.fault == "cut"
    applies = model.local and model.provider in _WINDOW_SERVERS and large and not is_cut
    return [text_ref("smaller_window", window_tokens=model.context_window)] if applies else []


def _diagnose_decode(timing: Timing) -> Iterator[Finding | TextRef]:
    speed = timing.result.decode_tok_s
    if speed is None:
        if not timing.is_streamed:
            yield from _diagnose_streaming(timing)
    elif speed >= SLOW_DECODE_TOK_S:
        yield text_ref("decode", speed=f"{speed:,.0f}")
    elif speed > 0:
        seconds = timing.mean_per_round(lambda turn: turn.output_tokens) / speed
        advice = [
            text_ref("faster_local_model" if timing.result.model.local else "faster_model"),
            *_advise_window(timing),
        ]
        yield Finding("slow_decode", [text_ref("slow_decode", speed=f"{speed:.1f}")], advice, seconds=seconds)


def _diagnose_streaming(timing: Timing) -> Iterator[Finding]:
    generation_calls = [turn.answered_calls[-1] for turn in timing.result.select_turns(GENERATION)]
    generation_ms, short_ms = timing.compute_median_wait_ms(generation_calls) or 0, _find_shortest_wait_ms(timing)
    if any(call.held_back for call in generation_calls):
        if (shown_ms := median_of_known(call.wait_ms for call in generation_calls) or 0) >= SLOW_WAIT_MS:
            evidence = [text_ref("held_back", model=timing.result.model.name, essay_ms=shown_ms)]
            yield Finding(
                "held_back", evidence, [text_ref("held_back")], seconds=max(generation_ms - short_ms, 0) / 1000 or None
            )
    elif generation_ms >= SLOW_WAIT_MS and short_ms <= generation_ms / 2:
        evidence = [text_ref("no_streaming", essay_ms=generation_ms, short_ms=short_ms)]
        yield Finding("no_streaming", evidence, [text_ref("stream")], seconds=(generation_ms - short_ms) / 1000)


def _find_shortest_wait_ms(timing: Timing) -> float:
    return min(
        (wait for call in timing.calls if (wait := timing.compute_median_wait_ms([call])) is not None), default=0
    )


def _diagnose_reasoning(timing: Timing, suggester: SettingSuggester) -> Iterator[Finding]:
    tokens = sum(call.reasoning_tokens or 0 for call in timing.calls)
    hidden = sum(call.hidden_tokens for call in timing.calls)
    output = max(sum(call.output_tokens or 0 for call in timing.calls), tokens, 1)
    share, round_ms = tokens / output, timing.ms_by_phase["reasoning"]
    dominates = share >= REASONING_SHARE and round_ms >= REASONING_MS * timing.mean_per_round(lambda _: 1)
    if not (dominates or (hidden / output >= HIDDEN_SHARE and round_ms >= REASONING_MS)):
        return
    level = timing.result.model.thinking or "?"
    evidence = [text_ref("reasoning", reasoning_share=share, level=level)]
    first = [turn.answered_calls[0] for turn in timing.result.select_turns(REASONING)]
    token_ms, text_ms = (
        median_of_known(c.first_token_ms for c in first),
        median_of_known(c.first_text_ms for c in first),
    )
    rounds = max(len(timing.result.rounds), 1)
    if hidden:
        evidence.append(text_ref("reasoning_unseen", hidden_tokens=hidden / rounds, round_ms=round_ms))
    elif token_ms is not None and text_ms is not None and text_ms > token_ms:
        evidence.append(text_ref("reasoning_shown", token_ms=token_ms, text_ms=text_ms))
    yield Finding(
        "hidden_reasoning",
        evidence,
        [text_ref("thinks_while_off" if level == "off" else "think_less")],
        seconds=round_ms / 1000 or None,
        tokens=round(tokens / rounds),
        settings=[] if level == "off" else suggester.suggest("thinking_off"),
    )


def _estimate_prefill_ms(timing: Timing, wait_ms: float | None) -> float:
    """Return how much longer a slow wait is than that of the model with no prompt.

    Return zero if that is unknown, or less than half of the wait.
    """
    bare_ms = timing.bare_ms
    if wait_ms is None or bare_ms is None or not timing.is_streamed:
        return 0
    return wait_ms - bare_ms if wait_ms >= SLOW_WAIT_MS and bare_ms <= wait_ms / 2 else 0


def _diagnose_cache(timing: Timing, suggester: SettingSuggester) -> Iterator[Finding | TextRef]:
    within, across, model = timing.cache_within_turns, timing.cache_across_turns, timing.result.model
    breakdown = timing.result.context
    if within.share is None or (breakdown and breakdown.fault not in (None, "unexplained")):
        return  # A provider that miscounts the prompt has unreliable cache counts too.
    later = [call for turn in timing.turns for _, call in pair_successive_calls(turn)]
    reread_ms = _estimate_prefill_ms(timing, timing.compute_median_wait_ms(later))
    if timing.is_cache_reported:
        shares = [text_ref("cache_within", hit_share=within.share, calls=within.calls)]
        shares += [] if across.share is None else [text_ref("cache_across", hit_share=across.share)]
        if within.share >= POOR_CACHE_SHARE and (across.share is None or across.share >= POOR_CACHE_SHARE):
            tested = "cache_within" if across.share is None else "cache"
            yield text_ref(tested, hit_share=min(within.share, 1 if across.share is None else across.share))
            return
    elif reread_ms or model.usd_per_million_cached:
        shares = [text_ref("cache_never", calls=within.calls)]
    else:
        yield text_ref("cache_unreported")
        return
    rounds = max(len(timing.result.rounds), 1)
    missed = (within.repeated_tokens - within.read_tokens) / rounds + across.repeated_tokens - across.read_tokens
    yield Finding(
        "cache_misses",
        shares + ([text_ref("cache_reread", reread_ms=reread_ms)] if reread_ms else []),
        [text_ref("stable_prompt"), text_ref("local_cache" if model.local else "hosted_cache")],
        seconds=reread_ms * len(later) / rounds / 1000 or None,
        tokens=round(missed),
        settings=[] if model.local else suggester.suggest("long_cache"),
    )


def _diagnose_first_token(timing: Timing) -> Iterator[Finding | TextRef]:
    result, streams = timing.result, timing.is_streamed
    # If replies are not streamed, only the shortest one shows how long the model took to start.
    wait_ms = (
        timing.compute_median_wait_ms(turn.answered_calls[0] for turn in timing.turns)
        if streams
        else _find_shortest_wait_ms(timing)
    )
    # The chat probe asks what the bare one does, so that only the prompt differs.
    chat_ms = timing.compute_median_wait_ms(turn.answered_calls[0] for turn in result.select_turns(CHAT))
    if prefill_ms := _estimate_prefill_ms(timing, chat_ms):
        evidence = [text_ref("slow_prefill", bare_ms=timing.bare_ms, full_ms=chat_ms)]
        # A subagent's prompt is shorter, and may be quick where only a chat's is slow.
        seconds = max(_estimate_prefill_ms(timing, wait_ms) * timing.mean_per_round(lambda _: 1), prefill_ms) / 1000
        yield Finding("slow_prefill", evidence, [text_ref("shorter_prompt"), *_advise_window(timing)], seconds=seconds)
    elif wait_ms and wait_ms >= SLOW_WAIT_MS and (streams or _estimate_generation_ms(timing) < wait_ms - SLOW_WAIT_MS):
        evidence = [text_ref("slow_first_token", wait_ms=wait_ms)]
        if timing.bare_ms and streams and timing.bare_ms > wait_ms / 2:
            evidence.append(text_ref("bare_as_slow", bare_ms=timing.bare_ms))
        evidence += [text_ref("codex_retries")] if result.model.runtime == CODEX else []
        advice = [text_ref("busy_server" if result.model.local else "nearer_provider")]
        advice += [text_ref("time_bare")] if timing.bare_ms is None and timing.can_time_bare else []
        seconds = wait_ms * timing.mean_per_round(lambda turn: len(turn.answered_calls)) / 1000
        yield Finding("slow_first_token", evidence, advice, seconds=seconds)
    elif wait_ms and streams:
        yield text_ref("first_token", wait_ms=wait_ms)


def _estimate_generation_ms(timing: Timing) -> float:
    """Estimate how much of the shortest wait went into generating the reply, for a model that does not stream."""
    waits_and_tokens = [
        (call.wait_ms - call.hidden_ms, (call.output_tokens or 0) - call.hidden_tokens)
        for call in timing.calls
        if call.wait_ms is not None
    ]
    (short_ms, few), (long_ms, many) = min(waits_and_tokens), max(waits_and_tokens, key=lambda pair: pair[1])
    return (long_ms - short_ms) / (many - few) * few if many > few else 0
