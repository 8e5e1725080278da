"""What is sent and stored, and only with whose yes."""

import json
from pathlib import Path

import pytest

from profiler.simulator.behaviour import Behaviour
from profiler.simulator.chat import Reply
from profiler.simulator.server import Simulator
from profiler.suites.mine import prompts
from profiler.suites.mine.sample import Prompt
from tests.support import own_work
from tests.support.mine_runs import PRIVATE, RUNS, chat, interrupt, reword, script, verdicts
from tests.support.samples import write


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
