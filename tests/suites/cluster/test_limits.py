import asyncio

import aiohttp
import pytest

from profiler.simulator.chat import Reply
from profiler.simulator.wires.completions import Completions
from profiler.suites.agent.credential_proxy import CredentialProxy
from profiler.suites.agent.judge import Judge
from profiler.suites.budget import SuiteBudget
from profiler.suites.engine import Engine, FixedWorkerPool, WorkerLost
from profiler.suites.metering import Allowance, Meter, reported_usage
from profiler.suites.run_folder import RunFolder
from profiler.suites.run_format import Attempt, AttemptUsage, Row
from profiler.suites.task import Task
from tests.suites.cua.test_vision_worker import HIT, changed, in_turn, most_at_once
from tests.support.cua_datasets import CLICK, dataset, trajectory

WORDS = "Some words to count. " * 300
ASKED = {"role": "user", "content": WORDS}


def test_a_run_stops_within_its_cost_and_goes_on_only_with_a_higher_limit(run, model, twelve, clawprof, tmp_path):
    model.behaviour.script = in_turn()
    done = run(*twelve, "--max-cost", 0.01, "--parallel", 8)
    cost = done.json["usage"]["cost_usd"]
    assert (done.code, done.json["stopped"], len(model.served)) == (0, "max_cost", 4)
    assert cost <= 0.01 < cost * 5 / 4
    assert "Stopped at --max-cost" in clawprof("suite", "report", tmp_path / "r").out
    assert run("--resume").json["graded"] == len(model.served) == 4
    report = run("--resume", "--max-cost", 1).json
    assert (report["graded"], report["stopped"]) == (12, None)


def test_what_a_failed_attempt_spent_still_counts_once_it_is_made_again(run, model, tmp_path):
    folder = dataset(tmp_path / "set", *(trajectory(f"t{number}", CLICK, CLICK, CLICK) for number in range(4)))
    model.behaviour.script = in_turn(HIT, HIT, Reply(status=400))
    run("--dataset", folder, "--task", "t0")
    run("--retry-errors")
    run("--resume", "--task", "t1,t2,t3", "--max-tokens", 12_500)
    assert 8000 < sum(served.prompt_tokens for served in model.served if served.last_token_at) <= 12_500


@pytest.mark.parametrize("cost", [{}, {"input": 2}, {"input": 0, "output": 0}])
def test_an_unknown_price_is_not_free(run, model, twelve, tmp_path, cost):
    changed(tmp_path, lambda _, provider: provider["models"][0].update(cost=cost))
    model.behaviour.script = in_turn()
    done = run(*twelve, "--max-cost", 5)
    assert (done.code, "cost of local/seer is unknown" in done.err, len(model.served)) == (2, True, 1)


def limited(tokens, workers=4):
    budget = SuiteBudget()
    budget.set_limits(tokens, None, 0)
    budget.next_model(None, 10**6, workers, 0)
    return budget


def spent(tokens):
    return Attempt(
        task_id="a", sample=1, status="ok", usage=AttemptUsage(requests=1, input_tokens=tokens, output_tokens=0)
    )


def test_the_shares_of_attempts_side_by_side_never_pass_the_limit():
    budget = limited(1000)
    first = budget.admit(1)
    assert (first.allowance.tokens, budget.admit(1)) == (1000, "wait")
    budget.settle(first, spent(100))
    budget.finish_grading()
    grants = [budget.admit(size) for size in (2, 2, 1, 1)]
    assert [grant if grant == "wait" else grant.allowance.tokens for grant in grants] == [600, "wait", 300, "wait"]


def test_the_judge_is_not_asked_past_the_limit(model):
    model.behaviour.script = lambda _: Reply("No verdict.")
    env = {"CLAWPROF_JUDGE_BASE_URL": f"{model.url}/v1", "CLAWPROF_JUDGE_RETRIES": "20"}
    verdict = asyncio.run(Judge().apply_environment(env, budget := limited(20_000)).ask("Grade it.", "word " * 4000))
    assert (verdict.problem, budget.reached) == ("judge_over_limit", "max_tokens")
    assert 10_000 < sum(served.billed_tokens for served in model.served) <= 20_000


def test_a_model_that_begins_to_reason_takes_only_one_request_over_the_limit(run, model, twelve):
    model.behaviour.script = in_turn(HIT, *[Reply("hmm " * 16_000)] * 11)
    assert run(*twelve, "--max-tokens", 20_000, "--parallel", 8).json["stopped"] == "max_tokens"
    bills = [served.billed_tokens for served in model.served]
    assert sum(bills) > 16_000
    assert sum(bills[:-1]) <= 20_000
    assert model.served[0].request.body["max_tokens"] == 16_384


def test_a_reply_that_fails_after_it_was_billed_counts(run, model, twelve, monkeypatch):
    whole = Completions.build_full_response
    monkeypatch.setattr(Completions, "build_full_response", lambda *arguments: whole(*arguments) | {"choices": []})
    assert run(*twelve, "--max-tokens", 5000).json["stopped"] == "max_tokens"
    assert 2 <= len(model.served) <= 4


@pytest.mark.parametrize("usage", ['{"total_tokens": 900}', '{"prompt_tokens": "800", "completion_tokens": "100"}'])
def test_a_count_in_an_unusual_shape_is_used(usage):
    assert reported_usage(f'{{"usage": {usage}}}'.encode()).tokens == 900


def test_a_trajectory_is_stopped_between_its_screens_and_made_again_on_resuming(run, model, tmp_path):
    folder = dataset(tmp_path / "set", trajectory("t", *[CLICK] * 8))
    model.behaviour.script = in_turn()
    report = run("--dataset", folder, "--max-tokens", 5000).json
    assert (report["stopped"], report["graded"]) == ("max_tokens", 0)
    assert 2500 < sum(served.billed_tokens for served in model.served) <= 5000
    assert run("--resume", "--max-tokens", 100_000).json["graded"] == 1


@pytest.mark.parametrize(
    ("path", "body"),
    [
        ("/v1/chat/completions", {"messages": [ASKED], "stream_options": {"include_usage": True}}),
        ("/v1/responses", {"input": [ASKED]}),
        ("/v1/messages", {"messages": [ASKED]}),
        ("/v1beta/models/m:streamGenerateContent", {"contents": [{"role": "user", "parts": [{"text": WORDS}]}]}),
        ("/api/chat", {"messages": [ASKED]}),
    ],
)
def test_the_proxy_counts_each_wire_and_refuses_the_request_that_would_go_over(model, path, body):
    async def loop():
        async with CredentialProxy() as proxy, aiohttp.ClientSession() as http:
            proxy.meter, attempt = Meter(Allowance(10_000)), spent(0)
            address = (await proxy.hide_keys({"baseUrl": model.url}))["baseUrl"] + path
            while (reply := await http.post(address, json=body | {"model": "m", "stream": True})).ok:
                await reply.read()
            proxy.meter.conclude(attempt)
            return attempt

    model.behaviour.script = lambda _: Reply('{"output_tokens": 999999}')
    attempt, billed = asyncio.run(loop()), [served.billed_tokens for served in model.served]
    assert (attempt.counted_tokens, attempt.cut_short) == (sum(billed), True)
    assert 10_000 - billed[-1] < sum(billed) <= 10_000


def test_max_requests_is_below_parallel(run, model, twelve):
    model.behaviour.script, model.behaviour.first_token_s = in_turn(), 0.5
    assert run(*twelve, "--parallel", 8, "--max-requests", 2).json["graded"] == 12
    assert most_at_once(model) == 2


def test_an_agents_side_by_side_requests_take_turns(model):
    async def burst():
        async with CredentialProxy(turns=asyncio.Semaphore(2)) as proxy, aiohttp.ClientSession() as http:
            address = (await proxy.hide_keys({"baseUrl": model.url}))["baseUrl"] + "/v1/chat/completions"
            return [reply.status for reply in await asyncio.gather(*(http.post(address, json={}) for _ in range(6)))]

    model.behaviour.first_token_s = 0.5
    assert (asyncio.run(burst()), most_at_once(model)) == ([200] * 6, 2)


class Fragile:
    """It is lost with any attempt at `poison`."""

    async def prepare(self, task=None): ...
    async def close(self): ...
    def on_start(self): ...
    def on_finish(self, row): ...

    async def attempt(self, task, sample, folder, allowance):
        if task.id == "poison":
            raise WorkerLost
        return Attempt(task_id=task.id, sample=sample, status="ok")


@pytest.mark.parametrize("limit", [None, 9])
def test_an_attempt_that_ends_three_workers_is_given_up(tmp_path, limit):
    async def grade(task, attempt, folder):
        return Row(**dict(attempt), score=1)

    folder, budget = RunFolder(tmp_path), limited(limit) if limit else SuiteBudget()
    wanted = [(Task(name, name, "general", "automated"), 1) for name in ("poison", "fine")]
    asyncio.run(Engine(folder, grade, Fragile(), 1, str, budget, 2).run(wanted, FixedWorkerPool([Fragile()] * 4)))
    assert {name: (row.score, row.reason) for (name, _), row in folder.rows().items()} == {
        "poison": (None, "worker_lost"),
        "fine": (1, None),
    }
