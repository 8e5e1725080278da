"""Check a run's output token counts against the text that arrived and the time that it took.

A count far above the text means either reasoning that was billed and not shown, or a count that is wrong. Reasoning
takes time, so the clock tells them apart. docs/setups.md gives the method.
"""

from collections import defaultdict
from itertools import combinations
from statistics import median

from ...core.statistics import median_of_known
from ...core.turn import ModelCall, ShownTokens, Turn

# Two estimates of a speed confirm each other within this share.
_SPEED_TOLERANCE = 0.035
# How far another tokenizer's count of reasoning may lie above ours.
_REASONING_RATIO = 1.9
# A response that begins sooner than this after the request has sent only its headers.
_HEADERS_MS = 100
_MIN_BURST_TOK_S = 250
_MIN_TOKEN_SPREAD = 30


def correct_output_counts(turns: list[Turn]) -> None:
    """Give each call its hidden reasoning and its decode speed, and correct counts that are too high."""
    by_model: dict[str | None, list[ModelCall]] = defaultdict(list)
    for call in (call for turn in turns for call in turn.answered_calls if call.output_tokens):
        by_model[call.model].append(call)
    for calls in by_model.values():
        _ModelCalls(calls).correct()
    for turn in turns:
        marks = {
            "output_overcounted": any(
                (c.reported_output_tokens or 0) > (c.output_tokens or 0) for c in turn.answered_calls
            ),
            "reasoning_unseen": any(call.hidden_tokens for call in turn.answered_calls),
            "held_back": any(call.held_back for call in turn.answered_calls),
        }
        turn.marks += [mark for mark, applies in marks.items() if applies]


def _output(call: ModelCall) -> int:
    return call.output_tokens or 0


def _own_count(shown: ShownTokens) -> int:
    return shown.tokens + (shown.reasoning_tokens or 0)


def _duration_ms(call: ModelCall) -> float:
    return (call.last_token_ms or call.end_ms) - call.start_ms - call.queued_ms


def _excess_tokens(call: ModelCall, shown: ShownTokens) -> float:
    """Return the output tokens that neither the text nor any known reasoning accounts for."""
    reasoning = call.reasoning_tokens or _REASONING_RATIO * (shown.reasoning_tokens or 0)
    return _output(call) - reasoning - shown.most_tokens


def _is_near(a: float, b: float, share: float) -> bool:
    return abs(a - b) <= share * max(a, b)


class _ModelCalls:
    """The calls that one model answered."""

    def __init__(self, calls: list[ModelCall]) -> None:
        self._calls = calls
        self._counted = [(call, call.shown) for call in calls if call.shown]
        self._own_speed = median_of_known(shown.tok_s for _, shown in self._counted)
        self._shortest_wait_ms = min((call.wait_ms for call in calls if call.wait_ms is not None), default=0)

    def correct(self) -> None:
        has_excess = any(_excess_tokens(call, shown) > 0 for call, shown in self._counted)
        if has_excess and self._is_overcounted():
            for call, shown in self._counted:
                _replace_count(call, shown)
            has_excess = False
        unitemised = has_excess or self._waits_match_surplus()
        slope_speed = self._estimate_slope_speed()
        doubtful = {id(call) for call, shown in self._counted if _may_hide_reasoning(call, shown, unitemised)}
        for call, shown in self._counted:
            if id(call) in doubtful:
                call.decode_tok_s = _find_confirmed_speed(call, shown, slope_speed)
            else:
                call.decode_tok_s = _compute_stream_speed(call, shown)
        speed = median_of_known(call.decode_tok_s for call in self._calls) or slope_speed
        for call in self._calls:
            if call.shown and not call.reasoning_tokens:
                own_speed = call.shown.tok_s or self._own_speed  # Tokenizers differ more on some texts than on others.
                scale = speed / own_speed if speed and own_speed else 1
                stored = round(_output(call) * (call.shown.reasoning_tokens or 0) / max(_own_count(call.shown), 1))
                unexplained = _output(call) - _estimate_visible(call, call.shown, scale) if id(call) in doubtful else 0
                call.reasoning_tokens = max(stored, unexplained) or None
            _time_reasoning(call, speed or self._own_speed)
        self._discard_burst_speeds()
        for call, shown in self._counted:
            call.decoded_tokens = call.decode_tok_s and round(call.decode_tok_s * (shown.stream_ms or 0) / 1000, 1)

    def _is_overcounted(self) -> bool:
        """Say whether the model had too little time to generate the tokens that the provider reports."""
        ordered = sorted(self._counted, key=lambda pair: _output(pair[0]) - _own_count(pair[1]))
        third = max(len(ordered) // 3, 1)
        if self._own_speed is None:
            return _is_evenly_overcounted(self._counted)
        speed = self._own_speed

        def needed_and_silent_ms(pairs: list[tuple[ModelCall, ShownTokens]]) -> tuple[float, float]:
            needed = [max(_output(c) - _own_count(s), 0) / speed * 1000 for c, s in pairs]
            return median(needed), median(_duration_ms(c) - _own_count(s) / speed * 1000 for c, s in pairs)

        largest = [pair for pair in ordered if _excess_tokens(*pair) > 0][-3:]
        most, least = needed_and_silent_ms(largest), needed_and_silent_ms(ordered[:third])
        # With a tokenizer that counts more than ours, some of the surplus is no output at all.
        more_needed, more_silent = most[0] - least[0], most[1] - least[1]
        shows_thinking = any(shown.reasoning_tokens is not None for _, shown in self._counted)
        return most[1] < 0.3 * most[0] or (
            not shows_thinking
            and more_needed > 500
            and more_silent < 0.2 * more_needed
            and _is_evenly_overcounted(self._counted)
        )

    def _waits_match_surplus(self) -> bool:
        """Say whether each long reply was delayed by about the time that its surplus tokens would take.

        If so, the surplus is reasoning, even where a different tokenizer could explain it.
        """
        matches = []
        for call, shown in self._counted:
            surplus = _output(call) - _own_count(shown)
            if shown.tok_s and call.wait_ms is not None and _own_count(shown) >= 40 and surplus > 0.05 * _output(call):
                matches.append(_is_near(call.wait_ms - self._shortest_wait_ms, surplus / shown.tok_s * 1000, 0.3))
        return bool(matches) and all(matches)

    def _estimate_slope_speed(self) -> float | None:
        """Estimate tokens per second from how much longer calls with more output took, without tokenizer or stream."""
        slopes = [
            (_duration_ms(b) - _duration_ms(a)) / (_output(b) - _output(a))
            for a, b in combinations(self._calls[:150], 2)
            if abs(_output(b) - _output(a)) >= _MIN_TOKEN_SPREAD
        ]
        return 1000 / slope if (slope := median_of_known(slopes) or 0) > 0 else None

    def _discard_burst_speeds(self) -> None:
        """Discard the speeds of replies that arrived all at once.

        A slow gateway reads such a burst no faster than a quick model writes, so we detect it by the wait before it.
        """
        waits = [call.wait_ms - call.hidden_ms for call in self._calls if call.wait_ms is not None]
        for call, shown in self._counted:
            extra_ms = (call.wait_ms or 0) - call.hidden_ms - min(waits, default=0)
            if (call.decode_tok_s or 0) > _MIN_BURST_TOK_S and extra_ms > 1.5 * (shown.stream_ms or 0):
                call.decode_tok_s = shown.stream_ms = shown.stream_tokens = None


def _is_evenly_overcounted(pairs: list[tuple[ModelCall, ShownTokens]]) -> bool:
    """Say whether short and long replies are overcounted by the same factor, which reasoning would not cause."""
    ordered = sorted((pair for pair in pairs if not pair[0].reasoning_tokens), key=lambda pair: _own_count(pair[1]))
    if len(ordered) < 3 or any(shown.reasoning_tokens is not None for _, shown in ordered):
        return False
    ratios, third = [_output(call) / max(_own_count(shown), 1) for call, shown in ordered], len(ordered) // 3
    return _is_near(median(ratios[:third]), median(ratios[-third:]), 0.4)


def _replace_count(call: ModelCall, shown: ShownTokens) -> None:
    if _own_count(shown) < _output(call):
        call.reported_output_tokens, call.usage_source = call.output_tokens, "estimated"
        call.output_tokens, call.reasoning_tokens = _own_count(shown), shown.reasoning_tokens or None


def _may_hide_reasoning(call: ModelCall, shown: ShownTokens, unitemised: bool) -> bool:
    """Say whether it is unknown how many of the provider's tokens belong to the part that streamed."""
    if call.reasoning_tokens:
        summarised = call.reasoning_tokens > _REASONING_RATIO * (shown.reasoning_tokens or 0) + 10
        return summarised and shown.stream_has_reasoning
    if call.usage_source == "estimated":
        return False
    return unitemised or (shown.reasoning_tokens is not None and not shown.stream_has_reasoning)


def _compute_stream_speed(call: ModelCall, shown: ShownTokens) -> float | None:
    """Return the stream's speed, in the provider's tokens."""
    if shown.tok_s is None:
        return None
    if shown.stream_has_reasoning or not (call.reasoning_tokens or shown.reasoning_tokens):
        return round(shown.tok_s * _output(call) / _own_count(shown), 2)
    return round(
        shown.tok_s * (_output(call) - (call.reasoning_tokens or shown.reasoning_tokens or 0)) / shown.tokens, 2
    )


def _find_confirmed_speed(call: ModelCall, shown: ShownTokens, slope_speed: float | None) -> float | None:
    """Return a speed on which two of three estimates agree.

    They come from all output since the model began, from the slope across calls, and from our own token count.
    """
    if shown.tok_s is None or call.last_token_ms is None:
        return None
    began = call.generating_ms
    has_begun = began is not None and call.start_ms + _HEADERS_MS <= began < call.last_token_ms
    since_start = (_output(call) - 1) / (call.last_token_ms - began) * 1000 if began and has_begun else None
    estimates = [speed for speed in (since_start, slope_speed, shown.tok_s) if speed]
    return next((round(a, 2) for a, b in combinations(estimates, 2) if _is_near(a, b, _SPEED_TOLERANCE)), None)


def _estimate_visible(call: ModelCall, shown: ShownTokens, scale: float) -> int:
    """Estimate how many of the provider's tokens belong to the text and the tool calls."""
    # A provider's own framing may be all of a short call's surplus, unless something says that it reasoned.
    if shown.tok_s is None and shown.reasoning_tokens is None and _excess_tokens(call, shown) <= 0:
        return _output(call)
    return round(min(max(shown.tokens * scale, shown.least_tokens), shown.most_tokens))


def _time_reasoning(call: ModelCall, speed: float | None) -> None:
    """Record how much reasoning was not shown, and how much of the time before the first token it took."""
    reasoning = call.reasoning_tokens or 0
    streamed = call.first_token_ms is not None and call.first_token_ms != call.first_text_ms
    shown = (call.shown.reasoning_tokens or 0) if call.shown and streamed else 0
    streamed_live = streamed and (not call.held_back or call.reasoning_end_ms is not None)
    if not reasoning or (reasoning <= _REASONING_RATIO * shown + 10 and streamed_live):
        return
    call.hidden_tokens = reasoning - shown if reasoning > _REASONING_RATIO * shown else 0
    silent_ms = call.first_output_ms - call.start_ms - call.queued_ms
    all_ms = reasoning / speed * 1000 if speed else _duration_ms(call) * reasoning / max(_output(call), reasoning)
    first_text_ms = call.first_text_ms if streamed and call.first_text_ms else call.first_output_ms
    call.hidden_ms = round(min(max(all_ms - (first_text_ms - call.first_output_ms), 0), silent_ms))
