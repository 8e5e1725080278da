"""The bill: its breakdowns, its month, its change, and what fixes would save and did save."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from profiler.llm.usage import TokenUsage
from profiler.openclaw.events.past_turns import CallSpending, Job
from profiler.openclaw.heartbeat_record import Heartbeat
from profiler.openclaw.rpc.scheduler import JobRun, Schedule
from profiler.render.terminal import print_report
from profiler.usage.index import links
from profiler.usage.index.queries import DAY_MS
from profiler.usage.report.history_report import build_report, shorten_report
from tests.support.usage_samples import HOUR_MS, T, asking, chat, indexed, reply, result, user

NEWS = "0" * 8 + "-0000" * 3 + "-" + "0" * 12
USUAL = {"turns": 14, "prompt": 10_000, "cached": 8000, "output": 100, "model": "cheap"}
TURN_USD = (2000 * 1 + 8000 * 0.1 + 100 * 5) / 1e6
POLL = "[OpenClaw heartbeat poll]"


def week(number, key="agent:main:main", **changes):
    """The turns of week -1 or 0, which ends a day after T."""
    settings = USUAL | changes
    gap_ms = 7 * DAY_MS // settings["turns"]
    return {"messages": chat(gap_ms, start=(7 * number - 6) * DAY_MS, **settings), "key": key}


def named(rows):
    return {row["name"]: row["tokens"] for row in rows}


def test_it_is_broken_down_by_agent_model_and_job_and_a_month_is_projected(use):
    use.add(**week(0))
    use.add(
        **week(
            0, f"agent:work:cron:{NEWS}", turns=7, model="dear", prep_ms=200, opening=f"[cron:{NEWS} <b>news</b>] Go"
        )
    )
    shown = use.view().as_json()
    assert named(shown["agents"]) == {"work": 70_700, "main": 141_400}
    assert named(shown["models"]) == {"p/dear": 70_700, "p/cheap": 141_400}
    (job,) = shown["jobs"]
    assert (job["name"], job["id"], job["turns"], job["tokens"]) == ("<b>news</b>", NEWS, 7, 70_700)
    assert job["usd_per_month"] == pytest.approx(30 * 3 * TURN_USD)
    assert shown["month"]["usd"] == pytest.approx(30 * 5 * TURN_USD)


def test_a_month_is_projected_from_the_days_on_record(use):
    use.add(chat(HOUR_MS, start=-DAY_MS, **USUAL | {"turns": 48}))
    assert use.view().as_json()["month"]["usd"] == pytest.approx(720 * TURN_USD)


def test_a_job_has_its_subagents_the_chat_that_it_woke_and_its_runs_that_are_gone(use):
    child = "agent:main:subagent:1"
    spawned = result(400, "sessions_spawn", content=f'{{"childSessionKey": "{child}"}}')
    use.add(
        [user(0), asking(100, 300, "sessions_spawn"), spawned, reply(400, 500)],
        f"agent:main:cron:{NEWS}",
        session="run",
    )
    use.add([user(350), reply(450, 900, prompt=5000)], child)
    use.add([user(9000, "[OpenClaw cron wake]"), reply(9100, 9200), user(20_000), reply(20_100, 20_200)])

    def run(job, session, at, tokens):
        return JobRun(job, "main", session, T + at + 1000, CallSpending(T + at, "cron", TokenUsage(tokens)), False)

    news = Job(NEWS, "old name")
    runs = [run(news, "run", 0, 20_020), run(news, "gone", 5000, 777), run(Job("+15550100", "nudge"), "", 8900, 0)]
    for _ in range(2):
        links.add_schedule(use.index, Schedule([Job(NEWS, "news")], runs), "main")
    shown = use.view().as_json()
    assert named(shown["jobs"]) == {"news": 20_020 + 5010 + 777, "nudge": 10_010}
    assert "15550100" not in str(shown)


@pytest.mark.parametrize(
    ("changes", "factor", "usd"),
    [
        ({"turns": 28}, "turns", 14 * TURN_USD),
        ({"prompt": 20_000, "cached": 16_000}, "prompts", 14 * 2800 / 1e6),
        ({"cached": 0}, "cache", 14 * 8000 * 0.9 / 1e6),
        ({"model": "dear"}, "models", 14 * 2 * TURN_USD),
        ({"output": 1100}, "replies", 14 * 5000 / 1e6),
        ({"turns": 7}, "turns", -7 * TURN_USD),
    ],
)
def test_a_change_in_one_factor_is_put_down_to_it_alone(use, changes, factor, usd):
    use.add(**week(-1))
    use.add(**week(0, **changes))
    parts = use.view().as_json()["comparison"]["split_usd"]
    assert {name: value for name, value in parts.items() if abs(value) > 1e-7} == {factor: pytest.approx(usd)}


def test_a_new_job_with_small_prompts_is_more_turns_and_not_smaller_prompts(use):
    use.add(**week(-1))
    use.add(**week(0))
    use.add(**week(0, f"agent:main:cron:{NEWS}", turns=70, prompt=1000, cached=0, prep_ms=7))
    parts = use.view().as_json()["comparison"]["split_usd"]
    assert [name for name, value in parts.items() if abs(value) > 1e-7] == ["turns"]


USE = st.fixed_dictionaries(
    {
        "turns": st.integers(1, 6),
        "prompt": st.integers(9000, 90_000),
        "cached": st.sampled_from([0, 4000, 9000]),
        "output": st.integers(0, 999),
        "model": st.sampled_from(["cheap", "dear"]),
    }
)


@given(USE, USE)
def test_the_factors_add_up_to_the_whole_change(before, after):
    with indexed() as use:
        use.add(**week(-1, **before))
        use.add(**week(0, **after))
        change = use.view().as_json()["comparison"]
    assert sum(change["split_usd"].values()) == pytest.approx(
        change["after"]["usd"] - change["before"]["usd"], abs=1e-6
    )
    assert (change["split_usd"]["unexplained"], change["split_tokens"]["unexplained"]) == (
        pytest.approx(0, abs=1e-7),
        0,
    )


def test_a_recorded_cost_without_prices_is_not_blamed_on_the_model(use):
    use.add(**week(-1, model="m", usd=0.01))
    use.add(**week(0, model="m", usd=0.03, cached=0))
    parts = use.view().as_json()["comparison"]["split_usd"]
    assert {name for name, value in parts.items() if abs(value) > 1e-7} == {"unexplained"}


def test_a_week_is_not_called_dearer_than_two_days(use):
    use.add(chat(HOUR_MS, start=-8 * DAY_MS, **USUAL | {"turns": 9 * 24}))
    change = use.view().as_json()["comparison"]
    assert (change["recorded_days"], change["before"]["usd"]) == (2, pytest.approx(change["after"]["usd"], rel=0.01))


def test_without_prices_the_change_is_in_tokens_and_no_saving_is_claimed(use):
    use.add(**week(-1, model="m"))
    use.add(**week(0, model="m", prompt=100_000))
    shown = use.view().as_json()
    assert (shown["comparison"]["split_usd"], shown["comparison"]["split_tokens"]["prompts"]) == (None, 14 * 90_000)
    assert ([found["usd_per_month"] for found in shown["findings"]], shown["saving_usd_per_month"]) == ([None], None)


def test_savings_that_overlap_are_not_added_twice(use):
    use.add(chat(prompt=100_000, cached=1000, output=0, model="cheap", start=-6 * DAY_MS))
    shown = use.view().as_json()
    each, a_month = {found["id"]: found["usd_per_month"] for found in shown["findings"]}, 30 / 7
    assert each == {
        "long_chats": pytest.approx(30 * 0.6 * 0.0991 * a_month),
        "cache_misses": pytest.approx(29 * 99_000 * 0.9 / 1e6 * a_month),
    }
    # With both fixes, the first turn sends 40,000 tokens, and the others have all of theirs in the cache.
    assert shown["month"]["usd"] - shown["saving_usd_per_month"] == pytest.approx((0.4 * 0.0991 + 29 * 0.004) * a_month)
    assert sum(each.values()) > shown["month"]["usd"] > shown["saving_usd_per_month"]


def test_a_finding_that_costs_only_time_saves_no_money(use):
    use.add(chat(prep_ms=9000, **USUAL))
    assert [(found["id"], found["usd_per_month"]) for found in use.view().as_json()["findings"]] == [("slow_prep", 0)]


@pytest.mark.parametrize(("cached_later", "turns", "is_fixed"), [(9900, 10, True), (9900, 3, False), (100, 10, False)])
def test_after_a_fix_it_shows_what_was_saved(use, cached_later, turns, is_fixed):
    def ids(shown):
        return [found["id"] for found in shown["findings"]]

    use.add(chat(cached=100, model="cheap"))
    assert ids(use.view(until=HOUR_MS).as_json()) == ["cache_misses"]
    still_bad = chat(cached=100, model="cheap", start=2 * HOUR_MS, turns=6)
    use.add(still_bad + chat(cached=cached_later, model="cheap", start=2 * HOUR_MS + 60_000, turns=turns))
    shown = use.view(until=3 * HOUR_MS).as_json()
    expected = [("cache_misses", pytest.approx(10 * 9800 * 0.9 / 1e6))] if is_fixed else []
    assert ([(saved["id"], saved["usd"]) for saved in shown["saved"]], ids(shown) == []) == (expected, is_fixed)


@pytest.mark.parametrize(("is_turned_off", "saved"), [(True, 48), (False, 0)])
def test_a_heartbeat_that_was_turned_off_saves_and_one_that_paused_does_not(use, is_turned_off, saved):
    beat = Heartbeat(every_s=1800, isolated=False, light=False, turns=48, tokens=48 * 10_100)
    use.set_inventory(heartbeat=beat)
    use.add(chat(HOUR_MS // 2, POLL, **USUAL | {"turns": 48}))
    (finding,) = use.view().as_json()["findings"]
    assert (finding["id"], finding["usd_per_month"]) == ("heartbeat", pytest.approx(1440 * TURN_USD, rel=0.01))
    use.set_inventory(heartbeat=None if is_turned_off else beat)
    shown = use.view(until=2 * DAY_MS).as_json()["saved"]
    assert [(one["usd"], one["usd_per_month"]) for one in shown] == [
        (pytest.approx(saved * TURN_USD), pytest.approx(1440 * TURN_USD))
    ] * is_turned_off


def test_a_young_heartbeat_saves_no_more_than_the_bill_projected(use):
    use.set_inventory(heartbeat=Heartbeat(every_s=20, isolated=False, light=False, turns=2, tokens=2 * 10_100))
    use.add(chat(20_000, POLL, **USUAL | {"turns": 2}))
    month_usd = use.view(until=60_000).as_json()["month"]["usd"]
    use.set_inventory()
    (saved,) = use.view(until=180_000).as_json()["saved"]
    assert saved["usd_per_month"] == pytest.approx(month_usd)


def test_a_failing_tool_is_charged_the_time_of_its_failures(use):
    for number in range(12):
        at, has_failed = number * 100_000, number % 2 == 0
        ended = result(at + (700 if has_failed else 8600), "exec", isError=has_failed)
        use.add([user(at), asking(at + 100, at + 600, "exec"), ended, reply(at + 9000, at + 9500)])
    assert [(found["id"], found["seconds"]) for found in use.view().as_json()["findings"]] == [("failing_tool", 0.6)]


@pytest.mark.parametrize(("language", "cause"), [("en", "dearer models"), ("zh", "模型更贵")])
def test_the_brief_answer_has_the_bill_and_why_it_changed(use, capsys, language, cause):
    use.add(**week(-1, turns=1400))
    use.add(**week(0, turns=1400, model="dear"))
    view = use.view(language)
    print_report(shorten_report(build_report(view), view), view.say)
    lines = capsys.readouterr().out.splitlines()
    assert (len(lines), "$13.86" in lines[0], "$59.40" in lines[0], cause in lines[2]) == (3, True, True, True)
