"""Findings about the model: its speed, its wait, its cache and its reasoning. docs/diagnosis.md lists the limits."""

from collections.abc import Iterator

from ..openclaw.settings import Knobs
from ..results.finding import Finding, Line, line
from ..results.schema import CHAT
from ..scoring.statistics import middle
from .timing import Timing, steps

SLOW_DECODE_TOK_S = 25
SLOW_WAIT_MS = 2000
COLD_WAIT_MS = 5000
POOR_CACHE_SHARE = 0.5
REASONING_SHARE = 0.5
REASONING_MS = 1000
LARGE_WINDOW_TOKENS = 65_536


def findings(timing: Timing, knobs: Knobs) -> Iterator[Finding | Line]:
    if timing.calls:
        yield from _decode(timing)
        yield from _reasoning(timing, knobs)
        yield from _cache(timing, knobs)
        yield from _first_token(timing)
    if (excess := timing.cold_wait_ms or 0) >= COLD_WAIT_MS:
        evidence = [line("cold_start", excess_ms=excess)]
        advice = [line("keep_loaded" if timing.result.model.local else "cold_cache"), *_window(timing)]
        yield Finding("cold_start", evidence, advice, seconds=excess / 1000, once=True)


def _window(timing: Timing) -> list[Line]:
    model = timing.result.model
    large = isinstance(model.context_window, int) and model.context_window > LARGE_WINDOW_TOKENS
    return [line("smaller_window", window_tokens=model.context_window)] if model.local and large else []


def _decode(timing: Timing) -> Iterator[Finding | Line]:
    speed = timing.result.decode_tok_s
    if speed is None:
        essay_ms = timing.wait_ms(turn.answered[0] for turn in timing.result.turns("1")) or 0
        held_ms = essay_ms - _shortest_wait_ms(timing)
        if essay_ms >= SLOW_WAIT_MS and held_ms >= essay_ms / 2:
            evidence = [line("no_streaming", essay_ms=essay_ms, short_ms=essay_ms - held_ms)]
            yield Finding("no_streaming", evidence, [line("stream")], seconds=held_ms / 1000)
    elif speed >= SLOW_DECODE_TOK_S:
        yield line("decode", speed=f"{speed:,.0f}")
    elif speed > 0:
        seconds = timing.a_round(lambda turn: turn.output_tokens) / speed
        advice = [line("faster_local_model" if timing.result.model.local else "faster_model"), *_window(timing)]
        yield Finding("slow_decode", [line("slow_decode", speed=f"{speed:.1f}")], advice, seconds=seconds)


def _shortest_wait_ms(timing: Timing) -> float:
    return min((wait for call in timing.calls if (wait := timing.wait_ms([call])) is not None), default=0)


def _reasoning(timing: Timing, knobs: Knobs) -> Iterator[Finding]:
    tokens = sum(call.reasoning_tokens or 0 for call in timing.calls)
    share = tokens / max(sum(call.output_tokens or 0 for call in timing.calls), tokens, 1)
    round_ms = timing.split["reasoning"] + timing.a_round(lambda t: sum(map(timing.unseen_reasoning_ms, t.answered)))
    if share < REASONING_SHARE or (
        timing.result.decode_tok_s and round_ms < REASONING_MS * timing.a_round(lambda _: 1)
    ):
        return
    level = timing.result.model.thinking or "?"
    evidence = [line("reasoning", reasoning_share=share, level=level)]
    first = [turn.answered[0] for turn in timing.result.turns("2")]
    token_ms, text_ms = middle(c.first_token_ms for c in first), middle(c.first_text_ms for c in first)
    if token_ms is not None and text_ms is not None:
        key = "reasoning_shown" if text_ms > token_ms else "reasoning_unseen"
        evidence.append(line(key, token_ms=token_ms, text_ms=text_ms))
    yield Finding(
        "hidden_reasoning",
        evidence,
        [line("thinks_while_off" if level == "off" else "think_less")],
        seconds=round_ms / 1000 or None,
        tokens=round(tokens / max(len(timing.result.rounds), 1)),
        settings=[] if level == "off" else knobs.suggest("thinking_off"),
    )


def _prefill_ms(timing: Timing, wait_ms: float | None) -> float:
    """Of a slow wait, what the bare model does not also take. Zero where that is the lesser part, or unknown."""
    bare_ms = timing.bare_ms
    if wait_ms is None or bare_ms is None or timing.result.decode_tok_s is None:
        return 0
    return wait_ms - bare_ms if wait_ms >= SLOW_WAIT_MS and bare_ms <= wait_ms / 2 else 0


def _cache(timing: Timing, knobs: Knobs) -> Iterator[Finding | Line]:
    within, across, model = timing.cache_within, timing.cache_across, timing.result.model
    if within.share is None:
        return
    later = [call for turn in timing.turns for _, call in steps(turn)]
    reread_ms = _prefill_ms(timing, timing.wait_ms(later))
    if timing.cache_reported:
        shares = [line("cache_within", hit_share=within.share, calls=within.calls)]
        shares += [] if across.share is None else [line("cache_across", hit_share=across.share)]
        if within.share >= POOR_CACHE_SHARE and (across.share is None or across.share >= POOR_CACHE_SHARE):
            yield line("cache", hit_share=within.share)
            return
    elif reread_ms or model.usd_per_million_cached:
        shares = [line("cache_never", calls=within.calls)]
    else:
        yield line("cache_unreported")
        return
    rounds = max(len(timing.result.rounds), 1)
    missed = (within.repeated_tokens - within.read_tokens) / rounds + across.repeated_tokens - across.read_tokens
    yield Finding(
        "cache_misses",
        shares + ([line("cache_reread", reread_ms=reread_ms)] if reread_ms else []),
        [line("stable_prompt"), line("local_cache" if model.local else "hosted_cache")],
        seconds=reread_ms * len(later) / rounds / 1000 or None,
        tokens=round(missed),
        settings=[] if model.local else knobs.suggest("long_cache"),
    )


def _first_token(timing: Timing) -> Iterator[Finding | Line]:
    result, lump = timing.result, timing.result.decode_tok_s is None
    # Where replies come in a lump, only the shortest says how long the model waited.
    wait_ms = _shortest_wait_ms(timing) if lump else timing.wait_ms(turn.answered[0] for turn in timing.turns)
    chat_ms = timing.wait_ms(turn.answered[0] for turn in result.turns(CHAT))
    if prefill_ms := _prefill_ms(timing, max(wait_ms or 0, chat_ms or 0)):
        evidence = [line("slow_prefill", bare_ms=timing.bare_ms, full_ms=(timing.bare_ms or 0) + prefill_ms)]
        # A subagent's prompt is shorter, and may be quick where only a chat's is slow.
        seconds = max(_prefill_ms(timing, wait_ms) * timing.a_round(lambda _: 1), prefill_ms) / 1000
        yield Finding("slow_prefill", evidence, [line("shorter_prompt"), *_window(timing)], seconds=seconds)
    elif wait_ms and wait_ms >= SLOW_WAIT_MS:
        evidence = [line("slow_first_token", wait_ms=wait_ms)]
        evidence += [line("bare_as_slow", bare_ms=timing.bare_ms)] if timing.bare_ms and not lump else []
        advice = [line("busy_server" if result.model.local else "nearer_provider")]
        advice += [line("time_bare")] if timing.bare_ms is None else []
        seconds = wait_ms * timing.a_round(lambda turn: len(turn.answered)) / 1000
        yield Finding("slow_first_token", evidence, advice, seconds=seconds)
    elif wait_ms and not lump:
        yield line("first_token", wait_ms=wait_ms)
