"""Events recorded from real gateways, against what the simulated model really did: 80 tokens/s after 500 ms."""

import pytest

from profiler.llm import tokenizer
from profiler.openclaw.events.messages import get_model_ref
from profiler.openclaw.releases import PINNED_VERSION, TESTED_VERSIONS
from profiler.speed.measurement import figures, output_counts
from profiler.speed.results.schema import SIMULATED_MODEL, Sample
from tests.support.samples import observed, recording, traced

SCENES = ["test-1", "test-4", "test-6", "reasoning", "lump", "fallback", "refused", "ollama-5"]
every_release = pytest.mark.parametrize("version", TESTED_VERSIONS)


@every_release
def test_a_plain_reply_recovers_the_truth(version):
    scene = recording(version, "test-1")
    seen, truth = observed(scene), scene["truth"]
    (call,) = seen.turn.calls
    assert (seen.turn.outcome, call.model, seen.turn.marks) == ("ok", SIMULATED_MODEL, [])
    assert (call.prompt_tokens, call.output_tokens) == (truth["prompt_tokens"], truth["output_tokens"])
    assert seen.spawned_at + call.first_token_ms == pytest.approx(truth["first_token_at"], abs=15)
    assert call.decode_tok_s == pytest.approx(80, rel=0.01)


@every_release
@pytest.mark.parametrize("name", SCENES)
def test_the_phases_add_up_to_the_runtime(version, name):
    turn = observed(recording(version, name)).turn
    assert sum(turn.sum_by_phase().values()) == pytest.approx(turn.end_ms)
    assert turn.sum_by_phase()["prep"] == turn.calls[0].start_ms > 0


@every_release
def test_wrapped_tools_count_once(version):
    turn = observed(recording(version, "test-6")).turn
    assert [(tool.name, tool.ok) for tool in turn.real_tools] == [("web_fetch", False), ("web_search", True)]
    assert len(turn.tools) == (4 if version == PINNED_VERSION else 2)
    assert len(turn.calls) == 3


@every_release
def test_ollama_stamps_a_reply_at_its_end_and_is_timed_all_the_same(version):
    scene = recording(version, "ollama-1")
    seen, truth = observed(scene), scene["truth"]
    (call,) = seen.turn.calls
    assert seen.turn.marks == ["request_inferred"]
    assert 0 <= truth["arrived_at"] - (seen.spawned_at + call.start_ms) < (1000 if version == "2026.5.22" else 150)
    assert seen.spawned_at + call.first_token_ms == pytest.approx(truth["first_token_at"], abs=15)
    assert call.decode_tok_s == pytest.approx(80, rel=0.01)
    chain = observed(recording(version, "ollama-5")).turn
    assert [call.end_ms - call.start_ms >= 500 for call in chain.calls] == [True] * 3


@every_release
def test_reasoning(version):
    scene = recording(version, "reasoning")
    seen = observed(scene)
    (call,) = seen.turn.calls
    if version == "2026.5.22":  # It does not stream reasoning.
        assert (seen.turn.marks, seen.turn.sum_by_phase()["reasoning"]) == (
            ["reasoning_unseen"],
            pytest.approx(1000, rel=0.5),
        )
    else:
        assert seen.spawned_at + call.first_token_ms == pytest.approx(scene["truth"]["first_token_at"], abs=15)
        assert seen.turn.sum_by_phase()["reasoning"] >= 950
        assert call.decode_tok_s == pytest.approx(80, rel=0.03)


@every_release
def test_a_lump_has_no_decode_speed(version):
    def speed(scene):
        turns = {"1": observed(recording(version, scene)).turn, "2": observed(recording(version, "test-2")).turn}
        output_counts.correct_output_counts([*turns.values()])
        samples = [Sample(round=1, test=test, status="ok", turn=turn) for test, turn in turns.items()]
        return figures.compute_figures(samples, None, ()).decode_tok_s

    assert (speed("lump"), speed("test-1")) == (None, pytest.approx(80, rel=0.01))


@every_release
def test_usage_stored_as_zeros_is_counted_and_labelled(version):
    seen = observed(recording(version, "no-usage"))
    (call,) = seen.turn.calls
    assert (call.output_tokens, call.usage_source) == (tokenizer.estimate_tokens(seen.reply), "estimated")
    assert (call.prompt_tokens, seen.turn.marks) == (None, ["usage_estimated"])


@every_release
def test_a_fallback_names_the_model_that_answered(version):
    turn = observed(recording(version, "fallback")).turn
    assert (turn.outcome, turn.marks) == ("ok", ["fallback"])
    assert [(call.model, call.failed) for call in turn.calls] == [("first/broken", True), (SIMULATED_MODEL, False)]


def test_an_error_on_the_oldest_release_may_not_be_the_end():
    events = recording("2026.5.22", "fallback")["events"]
    first_error = next(i for i, (_, payload) in enumerate(events) if payload.get("data", {}).get("phase") == "error")
    assert traced(events[: first_error + 1]).may_fall_back
    assert not traced(events).may_fall_back


@every_release
def test_an_error_is_kept_as_a_kind_without_the_providers_words(version):
    turn = observed(recording(version, "refused")).turn
    assert (turn.outcome, turn.error, turn.http_status) == ("error", "auth", 401)
    assert "Simulated failure" not in turn.model_dump_json()


@every_release
def test_a_hang_is_a_timeout(version):
    scene = recording(version, "hang")
    assert traced(scene["events"]).end_event is None
    assert observed(scene, gave_up_after_ms=15_000).turn.outcome == "timeout"


def test_openclaws_own_rows_are_not_model_calls():
    scene = recording(PINNED_VERSION, "test-1")
    mirror = scene["messages"][-1] | {"provider": "openclaw", "model": "delivery-mirror"}
    assert observed(scene | {"messages": [*scene["messages"], mirror]}).turn == observed(scene).turn


@pytest.mark.parametrize(
    ("model", "ref"),
    [("/home/me/models/q4.gguf", "p/q4.gguf"), (r"C:\Users\me\q4.gguf", "p/q4.gguf"), ("org/m", "p/org/m")],
)
def test_a_models_path_is_not_kept(model, ref):
    assert get_model_ref({"provider": "p", "model": model}) == ref
