import pytest

from profiler.openclaw.events.messages import decode_messages
from profiler.speed.measurement import initial_context

NOW = 1_000_000
ASK = {"role": "user", "content": "run benchmark"}


def first_call(rows, now_ms):
    calls = initial_context.extract_calls(initial_context.select_if_fresh(decode_messages(rows), now_ms))
    return calls[0].prompt_tokens if calls else None


def answer(age_s=5, **usage):
    usage = usage or {"input": 25, "cacheRead": 14_000, "cacheWrite": 75}
    return {"role": "assistant", "timestamp": NOW - age_s * 1000, "usage": usage}


def test_the_first_call_counts_with_its_cache_however_long_the_chat_grows():
    assert first_call([ASK, answer(), ASK, answer(input=100_000)], NOW) == 14_100


def test_a_chat_is_fresh_again_after_a_reset():
    assert first_call([{"role": "system", "__openclaw": {"kind": "reset"}}, ASK, answer()], NOW) == 14_100


@pytest.mark.parametrize(
    "messages",
    [
        [],
        [ASK, answer(age_s=601)],
        [ASK, answer(input=0)],
        [{"role": "user", "content": "word " * 1000}, answer()],
        [{"role": "user", "content": [{"type": "image"}]}, answer()],
        [{"role": "compactionSummary"}, ASK, answer()],
        [ASK, answer()] * 30,
        [{"role": "user", "content": "[OpenClaw heartbeat poll]"}, answer(), ASK, answer()],
    ],
    ids=["empty", "old", "no usage", "long opening", "picture", "compacted", "start out of sight", "heartbeat"],
)
def test_any_other_chat_is_not_taken_for_a_fresh_one(messages):
    assert first_call(messages, NOW) is None
