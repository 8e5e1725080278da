"""The suite `mine` on real gateways, whose turns really ran their tools."""

import json
import shlex

import pytest

from profiler.core import paths
from profiler.openclaw.releases import PINNED_VERSION
from tests.support import own_work
from tests.support.namespace import isolated
from tests.support.onboarding import fetch
from tests.support.released import breaks

pytestmark = pytest.mark.gateway


def replay(rig, *more):
    return rig.json("suite", "run", "mine", "--yes", *more)


def replay_in_a_chat(rig, *more):
    def follow(*arguments):
        while (answer := json.loads(rig.cli(*map(str, arguments), **shell).stdout)).get("wait"):
            arguments = ("next",)
        return answer

    shell, before = {"OPENCLAW_SHELL": "exec", "CLAWPROF_CACHE": str(paths.get_cache_dir())}, len(rig.model.served)
    asked = follow("suite", "start", "mine", *more)
    assert ("16 of your own past turns" in asked["confirm"], len(rig.model.served)) == (True, before)
    return follow(*shlex.split(asked["next"])[2:])


def list_calls(rig, since):
    return list(rig.model.served)[since:]


def test_a_job_moves_and_saves_what_was_predicted_and_no_tool_runs_again():
    with own_work.working() as rig:
        own_work.chat_about_orders(rig, 6)
        chats = len(rig.model.served)
        own_work.run_job(rig, job := own_work.add_job(rig, "parcels"), 9)
        recorded, runs = list_calls(rig, 0), rig.workspace / "runs.txt"
        own_work.beat(rig)
        config, before = rig.gateway.home / ".openclaw" / "openclaw.json", len(rig.model.served)
        settings = config.read_bytes()

        alike, cheap = replay(rig, "--model", "shop/twin,shop/cheap", "--run-name", "r")["runs"]
        refusing = replay_in_a_chat(
            rig, "--model", "shop/refuser", "--compare", rig.results.parent / "suites/r_shop-twin"
        )
        assert ("Chats: cannot move" in refusing["summary"], "Count order" in json.dumps(refusing)) == (True, False)
        assert (alike["score"], alike["planned"], refusing["score"]) == (100, 16, 0)
        assert (runs.read_text().count("ran"), config.read_bytes()) == (15, settings)
        sent = [call.request for call in list_calls(rig, before)]
        assert ({request.model for request in sent}, own_work.SECRET in json.dumps([r.body for r in sent])) == (
            {"twin", "refuser", "cheap"},
            False,
        )
        for original in (recorded[0].request, recorded[chats].request):
            task = original.match(r"Count \w+ \d")[0]
            rebuilt = next(request for request in sent if task in request.get_texts("user")[-1])
            was, now = (set(request.get_texts("system")[0].splitlines()) for request in (original, rebuilt))
            assert (rebuilt.chat["tools"] == original.chat["tools"], len(was ^ now) <= 4) == (True, True), was ^ now

        verdicts = {work["kind"]: work["verdict"] for work in cheap["work"]}
        assert verdicts == {"cron": "move", "chat": "stay", "heartbeat": "too_few"}
        assert breaks("suite run mine", cheap) == []
        (command,) = cheap["patch"]
        assert rig.openclaw(*shlex.split(command)[1:]).returncode == 0
        before = len(rig.model.served)
        own_work.run_job(rig, job, 9)
        moved = list_calls(rig, before)
        assert {call.request.model for call in moved} == {"cheap"}
        # The simulator's models share one cache, and a real provider's do not.
        moved[0].cached_tokens = recorded[chats].cached_tokens
        saved = 30 * (own_work.bill(recorded[chats:], "dear") - own_work.bill(moved, "cheap"))
        assert cheap["saving_usd_per_month"] == pytest.approx(saved, rel=0.05)


@pytest.mark.long
@pytest.mark.parametrize("version", [PINNED_VERSION, "2026.7.1-2", "2026.5.22"])
def test_the_commands_move_the_chats_alone_and_can_be_undone(version):
    with own_work.working(version) as rig:
        own_work.chat_about_orders(rig, 9)
        own_work.run_job(rig, job := own_work.add_job(rig, "parcels"), 1)
        own_work.beat(rig)
        report = replay(rig, "--model", "shop/twin")
        left_out = {"unrecorded": 1} if version == "2026.7.1-2" else {}  # It stores no prompt of a heartbeat.
        assert (report["score"], report["planned"], report["left_out"]) == (100, 11 - len(left_out), left_out)

        def list_models(commands, for_chats):
            for command in commands:
                done = rig.openclaw(*shlex.split(command)[1:])
                assert done.returncode == 0, (command, done.stderr)
            for _ in range(20):  # The gateway reads its config again a moment after the command has ended.
                rig.chat("Hello.")
                if rig.model.served[-1].request.model == for_chats:
                    break
            models = []
            for work in (lambda: rig.chat("Hello."), lambda: own_work.run_job(rig, job, 1), lambda: own_work.beat(rig)):
                work()
                models.append(rig.model.served[-1].request.model)
            return models

        assert list_models(report["patch"], "twin") == ["twin", "dear", "dear"]
        assert list_models(report["undo"], "dear") == ["dear", "dear", "dear"]


@pytest.mark.long
@pytest.mark.parametrize("setup", ["claude-code", "codex"])
def test_turns_of_another_runtime_are_replayed(setup):
    fetch()
    report, runs = isolated(own_work.replay_on_runtime, setup)
    assert (report["score"], report["graded"], runs) == (100, 3, 3)
