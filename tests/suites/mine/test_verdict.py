"""Which work can move, what that saves, and the patch."""

import pytest

from profiler.simulator.chat import Reply
from profiler.suites.mine.verdict import compute_wilson_interval
from tests.support import own_work
from tests.support.browser import find_violations
from tests.support.mine_runs import PRIVATE, RUNS, chat, script, verdicts


def test_the_job_moves_alone_and_saves_what_the_prices_say(sessions, run):
    chat(sessions, 5), sessions.run_job("parcels", 10), sessions.run_job("rare", 2)
    report = run("cheap")
    assert verdicts(report) == {"parcels": "move", "chat": "stay", "rare": "too_few"}
    # Ten days hold 20 calls, each of 2,000 fresh, 8,000 cached and 6 output tokens.
    dear, cheap = (2000 * 15 + 8000 * 1.5 + 6 * 75) * 60 / 1e6, (2000 * 5 + 8000 * 1 + 6 * 10) * 60 / 1e6
    assert report["saving_usd_per_month"] == pytest.approx(dear - cheap, rel=0.01)
    assert report["patch"] == ["openclaw cron edit id-parcels --model shop/cheap"]
    assert report["undo"] == ["openclaw cron edit id-parcels --clear-model"]


def test_moving_the_chats_holds_back_the_work_that_would_follow_them(sessions, run):
    sessions.configure(models={"shop/dear": {}}, modelPolicy={"allow": ["shop/dear"]})
    chat(sessions, 9), sessions.run_job("rare", 1), sessions.run_job("own", 1, model="shop/dear")
    assert [command.removeprefix("openclaw ") for command in run("twin")["patch"]] == [
        """config set 'agents.defaults.models["shop/twin"]' '{}'""",
        """config set agents.defaults.modelPolicy.allow '["shop/dear", "shop/twin"]'""",
        "config set agents.defaults.heartbeat.model shop/dear",
        "config set agents.defaults.subagents.model shop/dear",
        "cron edit id-rare --model shop/dear",
        "config set agents.defaults.model.primary shop/twin",
    ]


def test_a_model_that_is_always_silent_does_not_get_the_heartbeat(sessions, run):
    for number in range(120):
        sessions.beat("The oven is on." if number == 30 else "HEARTBEAT_OK")
    report = run("twin", "--turns", 40)
    assert (report["score"], verdicts(report), report["patch"]) == (97.5, {"heartbeat": "stay"}, [])
    assert max(len(call.request.messages) for call in sessions.model.served) == 4  # Idle heartbeats leave no trace.


def test_work_does_not_move_on_the_replays_that_happened_to_succeed(sessions, run):
    def fail(request):
        return Reply("No.", status=400) if request.match(r"order 1\d") else own_work.do_the_work(request)

    chat(sessions, 14), script(sessions, "twin", fail)
    report = run("twin")
    assert (report["agreement"], verdicts(report)) == ([64.29, 100], {"chat": "incomplete"})


def test_a_dearer_model_is_not_proposed(sessions, run, monkeypatch):
    monkeypatch.setitem(own_work.PRICES, "twin", {"input": 90, "output": 90})
    sessions.configure(), chat(sessions, 9)
    report = run("twin")
    assert (verdicts(report), report["patch"]) == ({"chat": "no_saving"}, [])


@pytest.mark.parametrize("has_run", [True, False])
def test_work_that_has_moved_is_priced_at_its_new_model(sessions, run, monkeypatch, has_run):
    monkeypatch.setitem(own_work.PRICES, "twin", {"input": 7, "output": 20})  # This is between the other two.
    sessions.configure(models={"shop/cheap": {"alias": "small"}}), sessions.run_job("parcels", 9, model="small")
    if has_run:
        sessions.count("cron:id-parcels:run:9", "parcel", 9, "[cron:id-parcels parcels] ", model="cheap")
    (work,) = (report := run("twin"))["work"]
    assert (work["model"], work["verdict"], report["patch"]) == (
        "shop/cheap",
        "too_few" if has_run else "no_saving",
        [],
    )
    cheap = (2000 * 5 + 8000 * 1 + 6 * 10) * 2 * (9 + has_run) * 3 / 1e6
    assert work["usd_per_month"] == pytest.approx(cheap, rel=0.01)
    assert verdicts(run("cheap", name="s")) == {"parcels": "same_model"}


def test_turns_that_the_patch_would_not_move_are_no_part_of_the_saving(sessions, run):
    chat(sessions, 9)
    before = run("twin", name="s")["saving_usd_per_month"]
    for number in range(4):
        sessions.count("on-another-model", "order", number, model="cheap", tokens=100_000)
    report = run("twin")
    assert (report["saving_usd_per_month"], report["left_out"]) == (pytest.approx(before, rel=0.01), {"other_model": 4})


@pytest.mark.parametrize(("models", "count"), [("shop/twim", 1), ("shop/twim,shop/twin", 1), ("shop/twin", 0)])
def test_a_patch_says_when_the_config_lacks_its_model(sessions, clawprof, models, count):
    sessions.run_job("parcels", 9)
    out = clawprof("suite", "run", "mine", "--model", models, "--yes").out
    assert ("cron edit" in out, out.count("config does not list")) == (True, count)


def test_the_interval_is_wilsons():
    assert compute_wilson_interval(81 / 263, 263) == pytest.approx((0.2553, 0.3662), abs=1e-4)  # Newcombe's example.


def test_a_model_is_not_blamed_where_the_original_disagrees_with_itself(sessions, run):
    def waver(request):
        return own_work.refuse(request) if request.match(r"order [1-4]\.") else own_work.do_the_work(request)

    chat(sessions, 10), script(sessions, "dear", waver), script(sessions, "twin", waver)
    assert verdicts(run("dear", name="own")) == {"chat": "same_model"}
    chat(sessions, 3)
    report = run("twin", "--compare", RUNS / "own")
    assert (report["planned"], verdicts(report), sessions.captures) == (10, {"chat": "original_varies"}, 1)
    assert verdicts(run("refuser", "--compare", RUNS / "own", name="s")) == {"chat": "stay"}


def test_several_models_get_the_same_turns_and_a_verdict_each(sessions, clawprof):
    sessions.run_job("parcels", 9)
    out = clawprof("suite", "run", "mine", "--model", "shop/cheap,shop/refuser", "--yes").out
    assert ("can move to shop/cheap" in out, "shop/refuser agreed on 0%" in out, sessions.captures) == (True, True, 1)
    assert "openclaw cron edit id-parcels --model shop/cheap" in out
    assert "openclaw cron edit id-parcels --clear-model" in out


def test_the_board_gives_the_runs_own_interval(sessions, run, clawprof):
    chat(sessions, 2), sessions.run_job("parcels", 9)
    reports = [run("twin", name="s"), run("cheap")]
    (ranking,) = clawprof("board", "--json").json["rankings"]
    assert [row["interval"] for row in ranking["runs"]] == [report["interval"] for report in reports]


@pytest.mark.parametrize(
    ("reply", "score", "agreement"),
    [(Reply("maximum context length is 8192", status=400), 0, [0, 0]), (Reply("No.", status=400), None, None)],
)
def test_too_small_a_context_counts_against_a_model_and_its_providers_fault_does_not(
    sessions, run, reply, score, agreement
):
    chat(sessions, 2), script(sessions, "twin", lambda _: reply)
    report = run("twin")
    assert (report["score"], report["agreement"]) == (score, agreement)


@pytest.mark.browser
@pytest.mark.parametrize("language", ["en", "zh"])
def test_the_page_shows_a_turn_that_differed_side_by_side(sessions, run, request, tmp_path, language):
    chat(sessions, 3), sessions.run_job("parcels", 9)
    run("cheap", "--lang", language)
    open_page = request.getfixturevalue("open_page")  # Once Playwright runs, it holds the event loop.
    page = open_page(tmp_path / RUNS / "r" / "report.html")
    left, right = page.locator(".sides").first.locator("> div").all()
    assert ("The order has 7 items." in left.inner_text(), "beyond me" in right.inner_text()) == (True, True)
    assert (left.bounding_box()["y"] == right.bounding_box()["y"], PRIVATE in page.inner_text("body")) == (True, True)
    assert find_violations(page) == []
