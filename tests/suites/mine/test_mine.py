"""The suite `mine`, from stored sessions to its verdict."""

import asyncio
import json
import re
import shutil
import signal
from pathlib import Path

import pytest

from profiler.simulator.behaviour import Behaviour
from profiler.simulator.chat import Reply
from profiler.simulator.server import Simulator
from profiler.suites.mine import prompts
from profiler.suites.mine.sample import Prompt
from profiler.suites.mine.sampling import allocate
from profiler.suites.mine.verdict import compute_wilson_interval
from tests.support import own_work
from tests.support.browser import find_violations
from tests.support.samples import TESTS, write

RUNS = Path("bench/suites")
PRIVATE = "Aunt <b>Zelda</b>"


@pytest.fixture
def run(clawprof):
    def replay(model, *more, name="r"):
        done = clawprof(
            "suite", "run", "mine", "--model", f"shop/{model}", "--yes", "--json", "--run-name", name, *more
        )
        assert done.code == 0, done.err
        return done.json

    return replay


def chat(sessions, count):
    for number in range(1, count + 1):
        sessions.count(f"chat-{number}", "order", number, suffix=f" It is for {PRIVATE}, under {own_work.SECRET}.")


def verdicts(report):
    return {work["name"] or work["kind"]: work["verdict"] for work in report["work"]}


def script(sessions, name, answer):
    sessions.model.behaviour.models[name] = Behaviour(1e5, 0, script=answer)


def reword(request):
    reply = own_work.do_the_work(request)
    return reply if reply.calls else Reply(f"I counted {reply.text.split()[3]} in that {reply.text.split()[1]}.")


async def interrupt(*_):
    signal.raise_signal(signal.SIGINT)
    await asyncio.Event().wait()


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


@pytest.mark.parametrize(("version", "replayed"), [("2026.5.22", 1), ("2026.7.1-2", 0)])
def test_a_heartbeat_is_replayed_with_its_prompt_and_never_with_the_placeholder(sessions, run, version, replayed):
    sessions.version = version
    context = {"type": "custom_message", "customType": "openclaw.runtime-context", "content": "Read HEARTBEAT.md."}
    sessions.add(
        "main", {"role": "user", "content": "[OpenClaw heartbeat poll]"}, context, sessions.reply("HEARTBEAT_OK")
    )
    sessions.count("chat", "order", 1)
    report = run("twin")
    asked = [call.request.get_texts("user")[-1] for call in sessions.model.served]
    assert (report["score"], report["planned"]) == (100, 1 + replayed)
    assert sum("Read HEARTBEAT.md." in text for text in asked) == replayed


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


def test_a_turn_whose_result_was_stored_in_part_is_not_replayed(sessions, run):
    chat(sessions, 1)
    text = "1\n...(OpenClaw truncated Codex native tool output: original 168893 chars, showing 10000.)"
    result = {"role": "toolResult", "toolCallId": "c", "toolName": "exec", "content": text}
    request, call = {"role": "user", "content": "Count."}, sessions.reply(call={"command": "seq 30000"})
    sessions.add("long", request, call, result, sessions.reply("30000"))
    report = run("twin")
    assert (report["planned"], report["left_out"]) == (1, {"unrecorded": 1})


@pytest.mark.parametrize("category", ["cron", "parcels", "Scheduled jobs", "定时任务"])
def test_a_category_may_be_named_as_a_report_shows_it(sessions, run, category):
    chat(sessions, 1), sessions.run_job("parcels", 1)
    assert list(verdicts(run("twin", "--category", category))) == ["parcels"]


@pytest.mark.parametrize(("models", "count"), [("shop/twim", 1), ("shop/twim,shop/twin", 1), ("shop/twin", 0)])
def test_a_patch_says_when_the_config_lacks_its_model(sessions, clawprof, models, count):
    sessions.run_job("parcels", 9)
    out = clawprof("suite", "run", "mine", "--model", models, "--yes").out
    assert ("cron edit" in out, out.count("config does not list")) == (True, count)


@pytest.mark.parametrize(("models", "named"), [("twin", ()), ("twin", ("--run-name", "r")), ("twin,shop/cheap", ())])
def test_a_run_that_was_stopped_before_its_first_attempt_resumes_on_its_own_models(
    sessions, clawprof, monkeypatch, models, named
):
    chat(sessions, 2)
    with monkeypatch.context() as patched:
        patched.setattr(prompts, "capture_prompts", interrupt)
        assert clawprof("suite", "run", "mine", "--model", f"shop/{models}", "--yes", *named).code == 130
    assert clawprof("suite", "run", "mine", "--resume", "--yes", *named).code == 0
    assert {call.request.model for call in sessions.model.served} == set(models.split(",shop/"))
    finished = clawprof("suite", "run", "mine", "--resume", *named)
    assert (finished.code, "No attempt is left" in finished.err, "will be sent" in finished.err) == (0, True, False)


@pytest.mark.parametrize("is_deleted", [False, True])
def test_a_resumed_run_masks_a_secret_of_the_turns_in_the_prompt_too(sessions, clawprof, monkeypatch, is_deleted):
    async def capture(user, sample, sources, announce):
        return {source.key: Prompt(system="The shed opens with sunflower.", tools=[]) for source in sources}

    sessions.add("a", {"role": "user", "content": "My password is sunflower."}, sessions.reply("Hello."))
    monkeypatch.setattr(prompts, "capture_prompts", interrupt)
    assert clawprof("suite", "run", "mine", "--model", "shop/twin", "--yes").code == 130
    monkeypatch.setattr(prompts, "capture_prompts", capture)
    if is_deleted:
        write(sessions.workspace.parent / "agents/main/sessions/s0.jsonl", "")
    done = clawprof("suite", "run", "mine", "--resume", "--yes")
    sent = [call.request.get_texts("system") for call in sessions.model.served]
    if is_deleted:
        assert (done.code, "no longer has" in done.err, sent) == (2, True, [])
    else:
        assert (done.code, sent) == (0, [["The shed opens with [secret 1]."]])


def test_failed_turns_and_our_own_are_never_sent(sessions, run):
    chat(sessions, 1)
    failed = sessions.reply(stopReason="error", errorMessage="500")
    sessions.add("a", {"role": "user", "content": "left out"}, failed)
    ours = sessions.reply(call={"command": 'python3 "/skill/bench.py" start'})
    sessions.add("b", {"role": "user", "content": "left out"}, ours, sessions.reply("Score 9"))
    sessions.add(
        "c",
        {"role": "user", "content": [{"type": "image"}, {"type": "text", "text": "left out"}]},
        sessions.reply("A cat."),
    )
    sessions.count("subagent:1", "order", 2, "left out ")
    sessions.count("cron:gone", "parcel", 2, "[cron:gone old] left out ")
    report = run("twin")
    assert report["left_out"] == dict.fromkeys(("failed", "benchmark", "image", "subagent", "job_gone"), 1)
    assert (report["planned"], any("left out" in call.request.prompt for call in sessions.model.served)) == (1, False)


def test_the_conversation_is_the_one_that_the_model_had(sessions, run):
    for text in ("forgotten", "kept"):
        sessions.add("a", {"role": "user", "content": text}, sessions.reply(f"{text} too", model="old"))
    sessions.add("a", {"type": "compaction", "summary": "In short.", "firstKeptEntryId": "m3"})
    sessions.count("a", "order", 1), chat(sessions, 2)
    write(sessions.workspace / "SOUL.md", "New.")
    report = run("twin")
    longest = max((call.request for call in sessions.model.served), key=lambda request: len(request.messages))
    said = [text.split("] ")[-1].split("\n")[-1] for text in longest.get_texts("user", "assistant", "tool")]
    assert said == ["In short.", "kept", "kept too", "Count order 1.", "", "stock 7"]
    assert (report["planned"], "SOUL.md" in report["not_rebuilt"][0]) == (3, True)


def test_dear_turns_are_likelier_to_be_sampled(sessions, run):
    for number in range(1, 61):
        sessions.count(f"chat-{number}", "order", number, tokens=400_000 if number % 2 else 400)
    run("twin", "--turns", 10)
    sent = {int(call.request.match(r"order (\d+)")[1]) for call in sessions.model.served}
    assert (len(sent), sum(number % 2 for number in sent) >= 8) == (10, True)


def test_each_kind_of_work_gets_enough_turns_before_the_dearest_gets_more():
    costs = {"a": 90, "b": 9, "c": 1}
    assert allocate(60, costs, dict.fromkeys(costs, 99)) == {"a": 32, "b": 14, "c": 14}
    assert allocate(20, costs, {"a": 4, "b": 99, "c": 99}) == {"a": 4, "b": 14, "c": 2}


def test_the_interval_is_wilsons():
    assert compute_wilson_interval(81 / 263, 263) == pytest.approx((0.2553, 0.3662), abs=1e-4)  # Newcombe's example.


@pytest.mark.parametrize(
    ("flags", "shell", "said"), [((), "", "without your yes"), (("--yes",), "exec", "cannot give")]
)
def test_nothing_is_sent_or_stored_without_the_users_own_yes(sessions, clawprof, monkeypatch, flags, shell, said):
    chat(sessions, 3), monkeypatch.setenv("OPENCLAW_SHELL", shell), monkeypatch.setenv("OPENROUTER_API_KEY", "k")
    done = clawprof("suite", "run", "mine", "--model", "shop/twin", *flags)
    assert (done.code, said in done.err, list(sessions.model.served), RUNS.exists()) == (2, True, [], False)
    assert "3 of your own past turns will be sent to shop/twin, at 127.0.0.1" in done.err
    assert "3 turns will be sent to the judge, google/gemini-3.1-pro-preview, at openrouter.ai" in done.err
    assert "about $0.3" in done.err


def test_private_text_stays_in_files_that_only_the_user_can_read(sessions, run, clawprof, monkeypatch):
    drawn = []
    monkeypatch.setattr("profiler.cli.cards.render_card", lambda build, say: drawn.append(build(say)) or b"")
    chat(sessions, 3), sessions.run_job(PRIVATE, 3)
    run("cheap"), run("twin", name="s"), clawprof("suite", "report", RUNS / "r", "--card")
    files = [path for path in (RUNS / "r").rglob("*") if path.is_file() and path.stat().st_size]
    assert {path.stat().st_mode & 0o77 for path in (RUNS / "r", *files)} == {0}
    sent = [json.dumps(call.request.body) for call in sessions.model.served]
    assert not any(own_work.SECRET in text for text in (*sent, *(path.read_text() for path in files)))
    board = clawprof("board", "--json")
    shared = [board.out, Path(board.json["report_file"]).read_text(), repr(drawn[0])]
    assert ["Zelda" in text for text in (sent[-1], *shared)] == [True, False, False, False]


def test_other_words_wait_for_a_judge_who_needs_a_yes_too(sessions, run, clawprof, monkeypatch):
    chat(sessions, 9), script(sessions, "twin", reword)
    report = run("twin")
    assert (report["score"], report["agreement"], verdicts(report)) == (None, [0, 100], {"chat": "needs_judge"})
    with Simulator(Behaviour(1e5, 0, script=lambda _: Reply('{"notes": "Same count.", "total": 1}'))) as judge:
        monkeypatch.setenv("CLAWPROF_JUDGE_BASE_URL", f"{judge.url}/v1")
        assert (clawprof("suite", "grade", "mine", RUNS / "r").code, len(judge.served)) == (2, 0)
        report = clawprof("suite", "grade", "mine", RUNS / "r", "--yes", "--json").json
        asked = json.loads(judge.served[0].request.get_texts("user")[0])
    assert (report["score"], verdicts(report)) == (100, {"chat": "move"})
    assert (asked["first_model"]["answer"][:13], asked["second_model"]["answer"][:9]) == ("The order has", "I counted")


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


def test_the_cost_is_the_providers_bill_with_its_cache(sessions, run):
    chat(sessions, 4)
    usd, calls = run("twin")["usage"]["cost_usd"], list(sessions.model.served)
    assert (usd, calls[-1].cached_tokens > 0) == (pytest.approx(own_work.bill(calls, "cheap"), rel=1e-4), True)


def test_requests_that_had_to_be_sent_again_are_counted(sessions, clawprof):
    def fail_twice(request):
        is_early = len(sessions.model.served) < 3
        return Reply("Busy.", status=429, headers={"Retry-After": "0"}) if is_early else own_work.do_the_work(request)

    chat(sessions, 1), script(sessions, "twin", fail_twice)
    assert "were sent again: 2." in clawprof("suite", "run", "mine", "--model", "shop/twin", "--yes").out


@pytest.mark.parametrize(
    ("flags", "said", "otherwise"),
    [
        (("--model", "shop/twim"), "does not list shop/twim. For that provider it lists dear, cheap", ()),
        (("--turns", 8), "No kind of work has the 9 turns", ("--turns", 9)),
        (("--model", "shop/free", "--max-cost", 1), "ends after one attempt", ("--max-cost", 1)),
    ],
)
def test_what_would_waste_the_run_is_said_before_the_question(sessions, clawprof, flags, said, otherwise):
    chat(sessions, 9)
    assert [said in clawprof("suite", "run", "mine", *one).err for one in (flags, otherwise)] == [True, False]


def test_the_list_names_each_turn_by_its_time_and_job_and_has_none_of_its_text(sessions, clawprof):
    chat(sessions, 1), sessions.run_job("parcels", 1)
    out = clawprof("suite", "list", "mine", "--json").out
    assert (len(re.findall(r'"\d{4}-\d\d-\d\d \d\d:\d\d( parcels)?"', out)), "parcels" in out) == (2, True)
    assert "Count" not in out


def test_a_run_that_reached_its_limit_resumes_on_the_same_turns(sessions, run, clawprof):
    chat(sessions, 6)
    first = run("twin", "--max-tokens", 70_000)
    assert (first["stopped"], 0 < first["graded"] < 6) == ("max_tokens", True)
    assert verdicts(first) == {"chat": "incomplete"}
    chat(sessions, 8)
    assert "--turns cannot change" in clawprof("suite", "run", "mine", "--resume", "--turns", 3, "--yes").err
    report = run("twin", "--resume", "--max-tokens", 900_000)
    assert (report["planned"], report["graded"], report["score"], sessions.captures) == (6, 6, 100, 1)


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


@pytest.mark.parametrize(
    ("api", "refusal", "cure"),
    [
        ("anthropic-messages", "", ""),
        ("openai-completions", "Function call is missing a thought_signature", "skip_thought_signature_validator"),
        ("openai-completions", "reasoning_content is missing in assistant tool call message", "reasoning_content"),
    ],
)
def test_earlier_calls_are_sent_as_each_provider_wants_them(sessions, run, api, refusal, cure):
    def answer(request):
        is_refused = request.get_texts("tool") and cure not in json.dumps(request.body)
        return Reply(refusal, status=400) if is_refused else own_work.do_the_work(request)

    chat(sessions, 2), script(sessions, "twin", answer)
    provider = own_work.describe_provider(sessions.model) | {"api": api}
    assert run("twin", "--model-config", write("m.json", {"providers": {"shop": provider}}))["score"] == 100
    assert {tuple(call.request.offered_tools) for call in sessions.model.served} == {("exec",)}


@pytest.mark.parametrize(
    ("more", "said"),
    [
        (["--days", 2], "The last 2 days have no turn"),
        (["--category", "news"], "no turn of news that can be replayed. For these days, --category takes chat."),
        (["--model", "shpo/twin"], "a provider of your config (shop)"),
        (["--no-sandbox"], "--no-sandbox does not apply"),
        (["--turns", 0], "--turns"),
    ],
)
def test_a_run_that_cannot_be_made_says_why(sessions, clawprof, more, said):
    chat(sessions, 1)
    done = clawprof("suite", "run", "mine", "--yes", *more)
    assert (done.code, said in done.err) == (2, True)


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


@pytest.mark.parametrize("name", ["mine", "qwenclaw"])
def test_a_run_that_release_1_made_of_a_folder_with_a_later_suites_name_still_opens(clawprof, name):
    folder = Path(shutil.copytree(TESTS / "released/1.0.0/runs/zh", "old"))
    stored, score = (
        json.loads((folder / "run.json").read_bytes()),
        clawprof("suite", "report", folder, "--json").json["score"],
    )
    write(folder / "run.json", stored | {"suite": name, "options": stored["options"] | {"suite": f"~/{name}"}})
    report = clawprof("suite", "report", folder, "--json").json
    assert (report["suite"], report["score"]) == (f"{name}-own", score)
