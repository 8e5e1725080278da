import asyncio
import hashlib
import json

import pytest
from aiohttp import web
from aiohttp.test_utils import TestServer

from profiler.core import paths, writing
from profiler.core.errors import BadInput
from profiler.suites.agent.judge import Judge

KEY = "sk-judge-0123456789"
GOOD = {
    "choices": [{"message": {"content": '{"total": 0.5}'}}],
    "usage": {"prompt_tokens": 90, "completion_tokens": 9, "cost": 0.002},
}


def streamed(*deltas):
    frames = [f"data: {json.dumps({'choices': [{'delta': delta}]})}\r\n\r\n" for delta in deltas]
    return web.Response(text="".join([": waiting\n\n", *frames, "data: [DONE]\n\n"]))


def ask(replies, times=1, **variables):
    """The verdicts, and the requests that the server got."""
    requests = []

    async def answer(request):
        requests.append((request.headers.get("Authorization"), await request.json()))
        reply = replies[len(requests) - 1]
        return web.json_response(reply) if isinstance(reply, dict) else reply

    async def run():
        app = web.Application()
        app.router.add_post("/v1/chat/completions", answer)
        async with TestServer(app) as server:
            given = {"BASE_URL": str(server.make_url("/v1/")), "API_KEY": KEY} | variables
            judge = Judge().apply_environment({f"PINCHBENCH_JUDGE_{name}": value for name, value in given.items()})
            return [await judge.ask("Rules.", "Work.") for _ in range(times)]

    return asyncio.run(run()), requests


def test_the_default_request_is_pinchbenchs():
    (verdict,), requests = ask([GOOD])
    messages = [{"role": "system", "content": "Rules."}, {"role": "user", "content": "Work."}]
    body = {
        "model": "anthropic/claude-haiku-4.5",
        "messages": messages,
        "temperature": 0,
        "max_completion_tokens": 2048,
    }
    assert requests == [(f"Bearer {KEY}", body)]
    assert (verdict.score, verdict.usage.tokens, verdict.usage.cost_usd) == (0.5, 99, 0.002)


def test_only_the_default_judge_is_official_and_only_it_gets_openrouters_key():
    env = {"OPENROUTER_API_KEY": KEY}
    default = Judge().apply_environment(env)
    assert (default.base_url, default.key, default.asks_like(Judge())) == ("https://openrouter.ai/api/v1", KEY, True)
    other = Judge().apply_environment(env | {"PINCHBENCH_JUDGE_BASE_URL": "https://judge.example.com/v1"})
    assert (other.key, other.usable, other.asks_like(Judge())) == ("", False, False)
    assert not Judge().apply_environment(env | {"PINCHBENCH_JUDGE_MODEL": "x"}).asks_like(Judge())
    assert asyncio.run(Judge().apply_environment({}).ask("a", "b")).problem == "judge_no_key"


def test_every_variable_shapes_the_request():
    reply = streamed({"reasoning_content": '{"total": 0.1}'}, {"content": '{"tot'}, {"content": 'al": 0.9}'})
    (verdict,), ((_, body),) = ask([reply], MODEL="m", MAX_TOKENS_FIELD="max_tokens", MAX_TOKENS="8192", STREAM="True")
    del body["messages"]
    assert (body, verdict.score) == ({"model": "m", "temperature": 0, "max_tokens": 8192, "stream": True}, 0.9)


def test_reasoning_is_read_where_there_is_no_content():
    reply = streamed({"reasoning_content": 'So: {"total"', "content": None}, {"reasoning_content": ": 0.4}"})
    assert ask([reply], STREAM="true")[0][0].score == 0.4


def test_a_failure_is_asked_once_by_default_is_not_cached_and_shows_no_key():
    (failed, passed, cached), requests = ask([web.Response(status=500, text=f"No {KEY}"), GOOD], times=3)
    assert (failed.score, failed.problem, failed.notes) == (None, "judge_failed", "HTTP 500 No [redacted]")
    assert [(v.score, v.cached, v.usage.requests) for v in (passed, cached)] == [(0.5, False, 1), (0.5, True, 0)]
    assert len(requests) == 2


def test_retries_cover_faults_and_replies_without_a_score_but_not_a_wrong_key():
    (verdict,), _ = ask([{"error": {"message": "Busy"}}, streamed({"content": "Hmm."}), GOOD], RETRIES="2")
    assert verdict.score == 0.5
    assert len(ask([web.Response(status=401)] * 3, RETRIES="2", MODEL="other")[1]) == 1


@pytest.mark.parametrize(
    ("name", "value"),
    [("BASE_URL", "judge"), ("MAX_TOKENS", "8k"), ("RETRIES", "-1"), ("STREAM", "maybe"), ("MAX_TOKENS_FIELD", "n")],
)
def test_a_wrong_variable_is_named(name, value):
    with pytest.raises(BadInput) as raised:
        Judge().apply_environment({f"PINCHBENCH_JUDGE_{name}": value})
    assert raised.value.values["name"] == f"PINCHBENCH_JUDGE_{name}"


def test_a_model_that_takes_no_temperature_is_asked_without():
    refusal = web.json_response({"error": {"message": "'temperature' does not support 0.0"}}, status=400)
    (verdict,), requests = ask([refusal, GOOD])
    assert (verdict.score, ["temperature" in body for _, body in requests]) == (0.5, [True, False])


def test_a_verdict_that_release_1_0_cached_is_found():
    messages = [{"role": "system", "content": "a"}, {"role": "user", "content": "b"}]
    body = {"model": Judge.model, "messages": messages, "temperature": 0, "max_completion_tokens": 2048}
    digest = hashlib.sha256(json.dumps([Judge.base_url, body]).encode()).hexdigest()
    writing.write_atomically(paths.get_cache_dir() / "verdicts" / f"{digest}.json", '{"score": 0.25}')
    assert asyncio.run(Judge().ask("a", "b")).score == 0.25


def test_the_judges_token_limit_is_not_changed_to_suit_a_server():
    refusal = web.json_response({"error": {"message": "max_completion_tokens is too large"}}, status=400)
    (verdict,), requests = ask([refusal, GOOD], RETRIES="1")
    assert (verdict.problem, len(requests)) == ("judge_failed", 1)
