"""`turn`, `top`, a stalled gateway and the skill's answers, on each runtime. `benchmarks.real_use` has the timings."""

import json

import pytest

from profiler.openclaw.releases import PINNED_VERSION
from tests.support import onboarding, real_use
from tests.support.namespace import isolated
from tests.support.released import breaks
from tests.support.slow_turns import PLANTS

pytestmark = pytest.mark.gateway
LONG = [("codex", PINNED_VERSION), ("claude-code", PINNED_VERSION), ("completions", "2026.7.1-2")]


@pytest.fixture(
    scope="module",
    params=[("completions", PINNED_VERSION), *(pytest.param(one, marks=pytest.mark.long) for one in LONG)],
    ids="-".join,
)
def observed(request):
    onboarding.fetch()
    return isolated(real_use.observe, *request.param)


def test_turn_names_each_planted_cause_with_its_time(observed):
    found = {name: (one.shown["cause"], one.shown["cause_ms"]) for name, one in observed.explained.items()}
    # Other tests share the two cores, which widens the gaps between a step and the simulator's sight of it.
    assert found == {
        name: (PLANTS[name][1], pytest.approx(one.true_ms, abs=3000)) for name, one in observed.explained.items()
    }


@pytest.mark.parametrize("name", ["a slow tool", "a slow model", "retries", "a subagent"])
def test_a_turns_tokens_are_its_bill(observed, name):
    assert observed.explained[name].shown["tokens"] == observed.explained[name].billed_tokens


def test_top_sees_turns_that_began_before_it(observed):
    found = {
        name: [(turn["phase"], turn["tokens"], turn["looping"], turn["stuck"]) for turn in one.shown["turns"]]
        for name, one in observed.watched.items()
    }
    assert found == {
        "in a tool": [("tool", observed.watched["in a tool"].billed_tokens, False, False)],
        "looping": [("model", observed.watched["looping"].billed_tokens, True, True)],
        "idle": [],
    }
    gateway = observed.watched["idle"].shown["gateway"]
    assert (gateway["rss_mb"] > 100, gateway["cpu_pct"] >= 0, gateway["event_loop_delay_ms"] >= 0) == (True, True, True)


def test_the_json_keeps_the_released_keys(observed):
    assert breaks("turn", observed.explained["a slow tool"].shown) == []
    assert breaks("top", observed.watched["in a tool"].shown) == []


def test_the_skill_explains_the_turn_before_the_question_and_gives_the_bill(observed):
    slow, cost = observed.replies.values()
    assert ("the tool exec took 1" in slow, "a month comes to" in cost) == (True, True), observed.replies
    assert max(len(reply.strip().splitlines()) for reply in (slow, cost)) <= 12


def test_a_stalled_gateway_is_reported_and_the_index_answers(observed):
    suspended = observed.stalled["suspended"]
    assert {command: (one.code, one.shown["gateway"]["state"]) for command, one in suspended.items()} == {
        "top": (3, "suspended"),
        "doctor": (3, "suspended"),
        "history": (0, "suspended"),
        "turn": (0, "suspended"),
    }
    assert (len(suspended["top"].shown["turns"]), suspended["history"].shown["index"]["is_current"]) == (1, False)
    assert observed.stalled["busy"]["doctor"].shown["gateway"]["state"] in ("busy", "starved")


def test_no_phone_number_and_no_text_is_shown_or_indexed(observed):
    shown = json.dumps([one.shown for one in (*observed.explained.values(), *observed.watched.values())])
    private = (real_use.PHONE, "quarterly", "Work on it", "time.sleep")
    assert [text for text in private if text in shown or text.encode() in observed.index_bytes] == []
