"""Starting, stopping and resuming a run of `mine`, and its requests to the provider."""

import json
import shutil
from pathlib import Path

import pytest

from profiler.simulator.chat import Reply
from profiler.suites.mine import prompts
from tests.support import own_work
from tests.support.mine_runs import chat, interrupt, script, verdicts
from tests.support.samples import TESTS, write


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
