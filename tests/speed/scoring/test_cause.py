import pytest

from profiler.render.text import Translator
from profiler.speed.report import changes
from profiler.speed.results.schema import Figures, Result
from profiler.speed.scoring.comparison import compare
from tests.support.samples import fault_run, hand_written, write

USUAL = {
    "recovery_rate": 1,
    "prep_ms": 300,
    "model_wait_ms": 500,
    "decode_tok_s": 50,
    "tool_exec_ms": 300,
    "initial_ctx_tokens": 14_000,
}


def run(rounds=3, noise=0.02, **figures):
    """With no samples, a round counts as 14 model calls and 350 tokens."""
    result = Result.model_validate(fault_run("baseline", **USUAL | figures, samples=[]))
    spread = (1, 1 + noise, 1 - noise)[:rounds]
    result.rounds = [
        Figures(**{key: round(value * factor) if value > 1 else value for key, value in (USUAL | figures).items()})
        for factor in spread
    ]
    for figures_of_round in result.rounds:
        figures_of_round.gen_tok_s, figures_of_round.context_ratio = 40, 1
    return result


def cause(rounds=3, **figures):
    found = compare(run(rounds), run(rounds, **figures)).cause
    return found and found.name


@pytest.mark.parametrize(
    ("figures", "expected"),
    [
        ({}, None),
        ({"prep_ms": 390}, None),  # 30%, but under 100 ms.
        ({"prep_ms": 450}, "prep"),
        ({"prep_ms": 100}, "prep"),
        ({"prep_ms": 6000, "recovery_rate": 0.5}, "failures"),
        ({"prep_ms": 1300, "model_wait_ms": 1000}, "model_wait"),  # 6 s a round against 7.
        ({"prep_ms": 1600, "model_wait_ms": 1000}, "prep"),
        ({"decode_tok_s": 25, "tool_exec_ms": 3000}, "decode"),  # 7 s against 5.4.
        ({"decode_tok_s": 25, "tool_exec_ms": 5000}, "tools"),
        ({"initial_ctx_tokens": 20_000}, "context"),
        ({"initial_ctx_tokens": 20_000, "model_wait_ms": 5000}, "context"),
        ({"initial_ctx_tokens": 20_000, "prep_ms": 600}, "prep"),
    ],
    ids=str,
)
def test_the_cause(figures, expected):
    assert cause(**figures) == expected


def test_one_round_needs_a_change_of_half():
    assert [cause(1, prep_ms=ms) for ms in (440, 460)] == [None, "prep"]
    assert [cause(1, decode_tok_s=speed) for speed in (35, 30)] == [None, "decode"]


def test_the_prompts_size_is_a_count_so_a_tenth_is_enough_in_one_round():
    assert [cause(1, initial_ctx_tokens=tokens) for tokens in (15_300, 15_500)] == [None, "context"]


def test_noisy_rounds_name_no_cause():
    assert compare(run(noise=0.5), run(noise=0.5, model_wait_ms=800)).cause is None


def test_the_sentence():
    after = run(prep_ms=6100)
    after.system.openclaw_version = "2026.5.22"
    assert changes.describe_cause(compare(run(), after), Translator("en")) == (
        "OpenClaw's preparation rose from 300 ms to 6.10 s; the release changed; the model is as fast as before."
    )


def test_a_model_that_changed_too_is_not_called_as_fast_as_before():
    assert "as fast" not in changes.describe_cause(
        compare(run(1), run(1, prep_ms=6100, decode_tok_s=40)), Translator("en")
    )


def test_each_difference_in_the_set_up_is_listed():
    before, after = run(), run()
    after.system.openclaw_version, after.system.cpu_count = "2027.1.1", 64
    after.model.name, after.model.thinking = "other/model", "high"
    after.setup.skills, after.setup.plugins, after.setup.mcp_servers = before.setup.skills[1:], ["p"], ["m"]
    sizes = before.setup.workspace_file_bytes
    after.setup.workspace_file_bytes = sizes | {"SOUL.md": 30_000, "AGENTS.md": sizes["AGENTS.md"] + 40}
    found = {difference.what: difference for difference in compare(before, after).differences}
    assert list(found) == ["release", "model", "thinking", "machine", "skills", "plugins", "mcp_servers", "file"]
    assert (found["skills"].removed, found["mcp_servers"].added) == ((before.setup.skills[0],), ("m",))
    assert (found["file"].name, found["file"].after) == ("SOUL.md", 30_000)
    assert compare(before, before).differences == []


def test_the_delta_is_shared_whatever_the_order():
    figures = {"gen_tok_s": 10, "ttft_ms": None, "tool_avg_ms": None, "context_ratio": 1, "recovery_rate": 1}
    before, after = (
        Result.model_validate(hand_written(**figures | c)) for c in ({}, {"gen_tok_s": 20, "context_ratio": 3})
    )
    # 100 to 600: speed adds 100 first or 300 last, and the ratio 400 or 200.
    assert compare(before, after).points_by_metric == pytest.approx(
        dict.fromkeys(figures, 0) | {"gen_tok_s": 200, "context_ratio": 300}
    )


def test_an_ordinary_sessions_preparation_must_move_by_half_a_second():
    def with_chat(ms):
        return Result.model_validate(fault_run("baseline", chat_prep_ms=ms))

    assert compare(with_chat(212), with_chat(600)).cause is None
    assert compare(with_chat(212), with_chat(800)).cause.name == "prep"


def test_a_cause_that_did_not_move_the_score_most_says_what_did_and_is_not_ruled_out(clawprof):
    before = fault_run("baseline")
    grown = {
        "initial_ctx_tokens": round(before["initial_ctx_tokens"] * 1.3),
        "context_ratio": before["context_ratio"] / 1.3,
    }
    after = write("after.json", fault_run("baseline", prep_ms=900, **grown))
    done = clawprof("score", after, "--compare", write("before.json", before), "--json").json
    assert (done["comparison"]["cause"], "context ratio" in done["comparison"]["cause_text"]) == ("prep", True)
    assert "prep" not in [line["id"] for line in done["cleared"]]
    assert "prep" in [line["id"] for line in clawprof("score", after, "--json").json["cleared"]]
