"""Real gateways' events, as a bad connection or another release might deliver them."""

import asyncio
import copy
import functools
from types import SimpleNamespace

import pytest
from hypothesis import example, given
from hypothesis import strategies as st

from profiler.core.turn import UNTIMED
from profiler.llm import tokenizer
from profiler.openclaw.events.messages import decode_messages
from profiler.openclaw.events.missing_events import find_final_reply_time
from profiler.openclaw.events.stream import decode_event
from profiler.openclaw.events.trace import Trace
from profiler.openclaw.releases import PINNED_VERSION, TESTED_VERSIONS, Release
from profiler.openclaw.rpc import recorder
from profiler.speed import checks
from profiler.speed.measurement import figures
from tests.support.samples import observed, question, recording, traced

NAMES = [*(f"test-{number}" for number in "123456"), "ollama-1", "ollama-5", "no-usage", "reasoning"]
SCENES = st.tuples(st.sampled_from(TESTED_VERSIONS), st.sampled_from(NAMES))
TIMINGS = ("gen_tok_s", "ttft_ms", "tool_avg_ms", "decode_tok_s", "prep_ms", "model_wait_ms", "tool_exec_ms")


@functools.cache
def whole(version, name):
    """A recording leaves out the text so far, which each real chunk has beside its delta."""
    scene, said = copy.deepcopy(recording(version, name)), {}
    for _, payload in scene["events"]:
        if "delta" in (data := payload.get("data", {})):
            data["text"] = said[payload["stream"]] = said.get(payload["stream"], "") + data["delta"]
    return scene


def measured(scene, events):
    sample = checks.build_sample(observed(scene | {"events": events}), question(scene), checks.ToolLimits())
    found = figures.compute_figures([sample], None, (sample.test,))
    return sample, found, figures.classify_sources(found, [sample], "measured", "simulated/paced")


@given(
    SCENES | st.tuples(st.sampled_from(TESTED_VERSIONS), st.sampled_from(["lump", "fallback", "refused"])), st.randoms()
)
def test_repeated_and_reordered_events_change_nothing(name, draw):
    scene = whole(*name)
    events = scene["events"] + draw.choices(scene["events"], k=draw.randrange(20))
    draw.shuffle(events)
    assert observed(scene | {"events": events}).turn == observed(scene).turn


def assert_right_or_unknown(scene, events):
    (_, truth, _), (sample, found, sources) = measured(scene, scene["events"]), measured(scene, events)
    assert sample.status == "ok" or (sample.status, sample.reason) == ("skipped", UNTIMED)
    assert sum(sample.turn.sum_by_phase().values()) == pytest.approx(sample.turn.end_ms)
    for key in (key for key in TIMINGS if sources.get(key) == "measured"):
        assert found.get_value(key) == pytest.approx(
            truth.get_value(key), rel=0.12 if key == "decode_tok_s" else 0.01
        ), key


@example(("2026.5.22", "test-1"), {0})
@given(SCENES, st.sets(st.integers(0, 60)))
def test_with_events_missing_a_measured_value_is_still_right_and_no_test_fails(name, lost):
    scene = whole(*name)
    assert_right_or_unknown(scene, [event for place, event in enumerate(scene["events"]) if place not in lost])


@pytest.mark.parametrize("version", TESTED_VERSIONS)
@pytest.mark.parametrize("kind", ["assistant", "tool", "lifecycle", "usage", None])
def test_so_it_is_on_a_release_that_lacks_a_whole_kind_of_event(version, kind):
    for scene in (whole(version, name) for name in NAMES):
        assert_right_or_unknown(scene, [event for event in scene["events"] if event[1].get("stream") != kind])


def test_a_lost_first_token_and_a_lost_tool_are_unknown():
    pool, search = whole(PINNED_VERSION, "test-2"), whole(PINNED_VERSION, "test-3")
    first = next(event for event in pool["events"] if event[1].get("stream") == "assistant")
    assert measured(pool, pool["events"])[1].ttft_ms > 500
    assert measured(pool, [event for event in pool["events"] if event is not first])[1].ttft_ms is None
    sample, found, _ = measured(search, [event for event in search["events"] if event[1].get("stream") != "tool"])
    assert (sample.status, found.tool_avg_ms, found.recovery_rate) == ("skipped", None, None)


def test_a_turn_whose_end_is_never_reported_is_not_waited_out(monkeypatch):
    monkeypatch.setattr(recorder, "_SILENCE_S", 0.01)
    scene = whole(PINNED_VERSION, "test-1")

    async def until(_, seconds):
        await asyncio.sleep(seconds)

    async def ask(*_):
        return {"messages": scene["messages"]}

    watching = recorder.Recorder(
        SimpleNamespace(wait_for=until, call_or_empty=ask, release=Release(PINNED_VERSION)), tokenizer.estimate_tokens
    )
    seen = asyncio.run(watching.wait_for_turn(watching.watch(Trace("key")), 60))
    assert (seen.turn.outcome, seen.turn.marks, len(seen.reply) > 100) == ("ok", [UNTIMED], True)


def edited(scene, **changes):
    """With these keys of each event's data replaced, where it has them."""
    scene = copy.deepcopy(scene)
    for data in (payload.get("data", {}) for _, payload in scene["events"]):
        data.update({key: value for key, value in changes.items() if key in data})
    return scene


@pytest.mark.parametrize(
    ("version", "name", "changes"),
    [
        (PINNED_VERSION, "test-6", {"parentToolCallId": None}),
        *((v, "test-5", {"toolCallId": "call_0"}) for v in TESTED_VERSIONS),
    ],
)
def test_nothing_is_missing_where_parents_go_unnamed_or_ids_are_used_again(version, name, changes):
    assert observed(edited(whole(version, name), **changes)).turn == observed(whole(version, name)).turn


@pytest.mark.parametrize("stream", ["lifecycle", "compaction"])
def test_a_reply_does_not_end_a_turn_that_is_tried_again_or_compacted(stream):
    scene = whole(PINNED_VERSION, "test-1")
    trace = traced(event for event in scene["events"] if event[1].get("data", {}).get("phase") != "end")
    assert find_final_reply_time(trace, decode_messages(scene["messages"]))
    assert not find_final_reply_time(trace, decode_messages([scene["messages"][-1] | {"content": []}]))
    trace.add(decode_event("agent", {"ts": trace.latest_at + 1, "stream": stream, "data": {"phase": "start"}}).event)
    assert not find_final_reply_time(trace, decode_messages(scene["messages"]))
