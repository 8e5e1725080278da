import io
import itertools
import json
import subprocess
import time
from email.utils import formatdate

import pytest
from PIL import Image

from profiler.llm.client import parse_retry_after
from profiler.llm.errors import build_error
from profiler.llm.replies import parse_openai
from profiler.openclaw.config import config_file, model_endpoint
from profiler.openclaw.config.model_resolution import ModelSpec
from profiler.simulator.chat import Reply, reply_with_tool_call
from tests.support.cua_datasets import CLICK, dataset, grounding, right, rows_of, trajectory
from tests.support.cua_rig import Oracle, items_of, many_screens, peak_mb
from tests.support.rig import CLAWPROF
from tests.support.suite_rig import MODEL_KEY

HIT = Reply("<point>[500,250]</point>")


@pytest.fixture
def few(tmp_path):
    return "--dataset", dataset(tmp_path / "set", *(grounding(f"g{number}") for number in range(8)))


def in_turn(*replies):
    waiting = itertools.chain(replies, itertools.repeat(HIT))
    return lambda _: next(waiting)


def most_at_once(model):
    spans = [(served.arrived_at, served.last_token_at) for served in model.served]
    return max(sum(start <= moment < end for start, end in spans) for moment, _ in spans)


def changed(tmp_path, change):
    path = tmp_path / ".openclaw" / "openclaw.json"
    settings = json.loads(path.read_bytes())
    change(settings, settings["models"]["providers"]["local"])
    path.write_text(json.dumps(settings))


def test_perfect_answers_score_100_on_our_set(run, model, tmp_path):
    """A fifth of it. `suite check` tries every label, and benchmarks/cua.py asks every item."""
    items = items_of()
    model.behaviour.script = Oracle(items, option=1)
    report = run("--variant", "core").json
    assert (report["score"], report["graded"] > len(items) / 6, report["space"]) == (100, True, "either")
    assert len(model.served) == report["right"] == sum(len(items[name].screens) for name in report["tasks"])
    assert list(report["categories"]) == ["office", "os", "daily", "professional"]
    assert (report["images_unseen"], report["openclaw"]) == (False, None)
    assert 'url("./' not in (tmp_path / "r" / "report.html").read_text()


def test_always_clicking_the_centre_scores_under_5_on_grounding(grade):
    replies = {name: "<point>[500, 500]</point>" for name, item in items_of().items() if item.kind == "grounding"}
    report = grade(None, replies, "--category", "grounding").json
    assert report["graded"] >= 120
    assert (report["score"] < 5, report["unreadable"], list(report["kinds"])) == (True, 0, ["grounding"])


def test_each_step_gets_its_own_screen_and_the_true_history_whatever_the_model_said(run, model, tmp_path):
    steps = [CLICK, right("press", keys=["f2"])], right("type", text="茶"), right("complete")
    item = trajectory("t", *steps, instruction="改名")
    item["steps"][1]["image"] = "b.png"
    Image.new("RGB", (1920, 1080), "red").save(dataset(tmp_path / "set", item) / "b.png")
    model.behaviour.script = lambda _: Reply("WAIT()")
    assert run("--dataset", tmp_path / "set").json["score"] == 0
    prompts = [served.request.get_texts("user")[0] for served in model.served]
    click = {"action_type": "click", "action_position": [500, 250], "action_info": "1"}
    histories = [json.loads(prompt.rpartition("已执行的动作：")[2]) for prompt in prompts]
    assert histories == [[], [click], [click, {"action_type": "type", "action_info": "茶"}]]
    assert prompts[0].count('{"action_type": ') == 11
    assert [s.request.images for s in model.served] == [[(tmp_path / "set" / f"{n}.png").read_bytes()] for n in "aba"]


@pytest.mark.parametrize(
    ("options", "sent"),
    [
        (["--space", "pixels", "--max-pixels", 921_600], (1280, 720)),
        (["--model", "local/Qwen2.5-VL-7B"], (1932, 1092)),
        (["--model", "local/claude-x"], (1456, 819)),
    ],
)
def test_a_model_of_pixels_is_told_the_size_that_it_gets(run, model, few, options, sent):
    model.behaviour.script = Oracle(items_of(few[1]), frame=lambda size: size)
    assert run(*few, *options, "--task", "g0").json["score"] == 100
    request = model.served[0].request
    assert Image.open(io.BytesIO(request.images[0])).size == sent
    assert request.match("{} wide and {} high".format(*sent))


@pytest.mark.parametrize(
    ("api", "header"), [("anthropic-messages", "x-api-key"), ("openai-completions", "authorization")]
)
def test_both_apis_are_spoken_and_a_native_tool_call_is_read(run, model, few, tmp_path, monkeypatch, api, header):
    provider = {"baseUrl": f"{model.url}/v1", "api": api, "apiKey": "${KEY}", "models": [{"id": "m", "maxTokens": 99}]}
    (tmp_path / "models.json").write_text(json.dumps({"providers": {"p": provider}}))
    monkeypatch.setenv("KEY", "other-0123456789")
    model.behaviour.script = lambda _: reply_with_tool_call("computer", action="left_click", coordinate=[500, 250])
    report = run(*few, "--model-config", tmp_path / "models.json", "--task", "g0").json
    request = model.served[0].request
    assert (report["score"], report["model"], report["usage"]["cost_usd"]) == (100, "p/m", None)
    assert (request.headers[header].split()[-1], request.body["max_tokens"], request.model) == (
        "other-0123456789",
        99,
        "m",
    )
    assert request.body["messages"][0]["content"][0]["type"] == ("image" if header == "x-api-key" else "image_url")


@pytest.mark.parametrize(
    ("ref", "variable", "url"),
    [
        ("anthropic/claude-x", "ANTHROPIC_API_KEY", "https://api.anthropic.com/v1/messages"),
        ("openai/gpt-x", "OPENAI_API_KEY", "https://api.openai.com/v1/chat/completions"),
        (
            "google/gemini-x",
            "GEMINI_API_KEY",
            "https://generativelanguage.googleapis.com/v1beta/openai/chat/completions",
        ),
        ("openrouter/qwen/qwen3-vl", "OPENROUTER_API_KEY", "https://openrouter.ai/api/v1/chat/completions"),
        ("ollama/qwen3-vl", "OLLAMA_API_KEY", "http://127.0.0.1:11434/v1/chat/completions"),
    ],
)
def test_a_provider_that_openclaw_knows_needs_only_its_key(tmp_path, ref, variable, url):
    target = model_endpoint.resolve_endpoint(
        config_file.load({"HOME": str(tmp_path), variable: "k-123"}), ModelSpec(ref)
    )
    assert (target.url, target.secrets, target.name) == (url, ["k-123"], ref.partition("/")[2])


def test_the_cost_is_that_of_the_configs_prices(run, model, few):
    model.behaviour.script = in_turn()
    usage = run(*few).json["usage"]
    assert usage["input_tokens"] == sum(served.prompt_tokens for served in model.served)
    assert usage["cost_usd"] == pytest.approx((usage["input_tokens"] * 2 + usage["output_tokens"] * 10) / 1e6)


def test_requests_run_side_by_side_up_to_the_limit(run, model, few):
    model.behaviour.script, model.behaviour.first_token_s = in_turn(), 0.7
    assert run(*few, "--parallel", 3).json["graded"] == 8
    assert most_at_once(model) == 3


def test_retry_after_holds_every_worker_back(run, model, few, tmp_path):
    model.behaviour.script = in_turn(Reply(status=429, headers={"Retry-After": "1"}))
    model.behaviour.first_token_s = 0.4
    assert run(*few, "--parallel", 2).json["right"] == 8
    refused, _, *later = (served.arrived_at for served in model.served)
    assert min(later) >= refused + 1000
    assert sum(row["retries"] for row in rows_of(tmp_path / "r").values()) == 1


def test_retry_after_may_be_a_date_or_nonsense():
    assert parse_retry_after(formatdate(time.time() + 600, usegmt=True)) == pytest.approx(600, abs=60)
    assert [parse_retry_after(text) for text in ("", "soon", "inf", "-1")] == [None, None, None, 0]


def test_a_failed_request_is_ungraded_and_can_be_made_again(run, model, few, tmp_path):
    busy = Reply(f"Busy, {MODEL_KEY}", status=503, headers={"Retry-After": "0"})
    model.behaviour.script = in_turn(*[busy] * 4, Reply(f"No idea, {MODEL_KEY}"))
    done = run(*few, "--parallel", 1)
    assert [done.code, *(done.json[key] for key in ("graded", "ungraded", "unreadable", "score"))] == [
        0,
        7,
        1,
        1,
        85.71,
    ]
    assert not any(MODEL_KEY.encode() in path.read_bytes() for path in (tmp_path / "r").rglob("*.*"))
    assert (run("--retry-errors").json["graded"], len(model.served)) == (8, 12)


@pytest.mark.parametrize(
    ("failure", "message"),
    [
        (Reply("Invalid content type. image_url is only supported by certain models.", status=400), "has no vision"),
        (Reply("this model is missing data required for image input", status=500), "has no vision"),
        (Reply("No endpoints found that support image input", status=404), "has no vision"),
        (Reply("Wrong key", status=401), "HTTP 401 Wrong key"),
        (Reply(status=429, headers={"Retry-After": "86400"}), "Retry-After 86400 s"),
        (Reply(status=307, headers={"Location": "/v1/messages"}), "HTTP 307"),
    ],
)
def test_a_failure_that_will_last_ends_the_run_with_its_cause(run, model, few, failure, message):
    model.behaviour.script = lambda _: failure
    done = run(*few, "--parallel", 1)
    assert (done.code, done.json["score"], message in done.json["error"], len(model.served)) == (3, None, True, 3)


@pytest.mark.parametrize(
    ("failure", "reason"),
    [
        (Reply("Error serving a-vision. Retry, or contact support.", status=500), None),
        (Reply("You uploaded an unsupported image.", status=400), "model_refused"),
        (Reply("Your input was flagged by moderation", status=403), "model_refused"),
        (Reply("image exceeds 5 MB maximum", status=400), "image_refused"),
    ],
)
def test_one_requests_failure_is_not_taken_for_a_lasting_one(run, model, few, tmp_path, failure, reason):
    model.behaviour.script = in_turn(failure)
    run(*few, "--task", "g0")
    assert rows_of(tmp_path / "r")["g0"]["reason"] == reason


@pytest.mark.parametrize(
    "body",
    [
        '{"choices": [{"message": {"content": ""}, "finish_reason": "error", "error": {"message": "Gone"}}]}',
        'data: {"choices": [{"delta": {"content": "<point>[50"}}]}',
        "<html>A proxy's page</html>",
    ],
)
def test_a_failure_under_status_200_is_no_reply(body):
    assert parse_openai(body).error


def test_a_key_in_the_address_is_not_stored(run, model, few, tmp_path):
    model.behaviour.script = lambda _: Reply("Bad call to /v1?auth=sk-0123456789", status=400)
    run(*few, "--task", "g0", "--api-base", f"{model.url}/v1?auth=sk-0123456789")
    assert "auth=[redacted]" in rows_of(tmp_path / "r")["g0"]["detail"]
    assert not any(b"sk-0123" in path.read_bytes() for path in (tmp_path / "r").rglob("*.*"))


def test_a_key_in_a_tool_call_is_not_stored(run, model, few, tmp_path):
    model.behaviour.script = lambda _: reply_with_tool_call("computer", action="type", text=MODEL_KEY)
    run(*few, "--task", "g0")
    assert "[redacted]" in rows_of(tmp_path / "r")["g0"]["answers"][0]["reply"]


def test_a_model_without_vision_is_refused_unasked_or_gives_way_to_the_image_model(run, model, few, tmp_path):
    model.behaviour.script = in_turn()
    changed(tmp_path, lambda _, provider: provider["models"][0].update(input=["text"]))
    done = run(*few)
    assert (done.code, "it has no vision" in done.err, model.served) == (2, True, [])
    changed(tmp_path, lambda settings, _: settings["agents"]["defaults"].update(imageModel={"primary": "local/eye"}))
    assert run(*few).json["model"] == "local/eye"


def test_a_server_that_drops_the_image_is_suspected(run, model, few, monkeypatch):
    monkeypatch.setattr("profiler.simulator.server._IMAGE_TOKENS", 0)
    model.behaviour.script = in_turn()
    assert run(*few).json["images_unseen"]


def test_settings_that_a_model_refuses_are_given_up(run, model, few, tmp_path):
    def strict(request):
        if "max_tokens" in request.body:
            return Reply("Use 'max_completion_tokens' instead.", status=400)
        if request.body["max_completion_tokens"] > 4096:
            return Reply("max_completion_tokens is too large", status=400)
        if "temperature" in request.body:
            return Reply("Unsupported value: 'temperature'", status=400)
        return HIT if request.body.get("stream") else Reply("This model only supports stream mode", status=400)

    changed(tmp_path, lambda _, provider: provider["models"][0].update(maxTokens=8000))
    model.behaviour.script = strict
    assert (run(*few, "--parallel", 1).json["right"], len(model.served)) == (8, 12)


def test_a_killed_run_resumes_and_asks_nothing_twice_that_it_had(run, model, few, tmp_path):
    model.behaviour.script = in_turn(HIT, HIT, HIT, Reply(hang=True))
    command = [*CLAWPROF, "suite", "run", "cua", *few, "--output", tmp_path, "--run-name", "r", "--parallel", "1"]
    with subprocess.Popen(command, stderr=subprocess.DEVNULL) as process:
        while len(model.served) < 4 and process.poll() is None:
            time.sleep(0.05)
        process.kill()
    assert run("--resume", "--space", "pixels").code == 2
    assert (run("--resume").json["right"], len(model.served)) == (8, 9)
    assert len((tmp_path / "r" / "tasks.jsonl").read_bytes().splitlines()) == 8


def test_memory_does_not_grow_with_the_screenshots(model, tmp_path):
    def peak(count):
        command = [
            *CLAWPROF,
            "suite",
            "run",
            "cua",
            "--dataset",
            many_screens(tmp_path / str(count), count, (800, 600)),
        ]
        found = peak_mb(run := subprocess.Popen(command, stderr=subprocess.DEVNULL))
        assert run.returncode == 0
        return found

    model.behaviour.script = in_turn()
    # The 80 more are 32 MB as files, and 110 MB unpacked.
    assert 50 < peak(90) < peak(10) + 25


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["run", "cua", "--seed", "2"], "--seed does not apply to cua"),
        (["run", "zh", "--space", "pixels"], "--space does not apply to zh"),
        (["run", "cua", "--category", "games"], "professional, agent, grounding, information"),
        (["run", "cua", "--model", "nobody/x"], "gives no baseUrl for nobody"),
        (["grade", "cua"], "--replies FILE"),
        (["grade", "cua", "somewhere", "--replies", "x"], "--replies does not apply"),
    ],
)
def test_a_misplaced_option_is_refused(clawprof, model, arguments, message):
    done = clawprof("suite", *arguments)
    assert (done.code, message in done.err) == (2, True), done.err


def as_anthropic(tmp_path):
    changed(tmp_path, lambda _, provider: provider.update(api="anthropic-messages"))


def test_a_claude_that_takes_no_thinking_budget_is_given_an_effort(run, model, few, tmp_path):
    as_anthropic(tmp_path)
    refusal = Reply('"thinking.type.enabled" is not supported for this model. Use "thinking.type.adaptive"', status=400)
    model.behaviour.script = lambda request: refusal if "budget_tokens" in request.body["thinking"] else HIT
    assert run(*few, "--thinking", "minimal").json["right"] == 8
    asked = model.served[-1].request.body
    assert (asked["thinking"], asked["output_config"]) == ({"type": "adaptive"}, {"effort": "low"})


def test_thinking_off_is_said_outright_and_a_model_that_cannot_ends_the_run(run, model, few, tmp_path):
    as_anthropic(tmp_path)
    model.behaviour.script = lambda _: Reply('"thinking.type.disabled" is not supported for this model.', status=400)
    done = run(*few, "--thinking", "off", "--parallel", 1)
    assert (done.code, len(model.served), model.served[0].request.body["thinking"]) == (3, 3, {"type": "disabled"})


@pytest.mark.parametrize(
    ("status", "error", "reason"),
    [
        (429, {"message": "You exceeded your current quota.", "code": "insufficient_quota"}, "model_billing"),
        (429, {"message": "You exceeded your current quota.", "code": 429}, "model_rate_limit"),
        (400, {"message": "API key not valid. Please pass a valid API key."}, "model_auth"),
    ],
)
def test_a_refusal_that_will_last_is_told_from_one_that_will_not(status, error, reason):
    assert build_error(status, parse_openai(json.dumps({"error": error})).error).reason == reason


def test_reasoning_that_is_only_in_the_total_counts_as_output():
    usage = {"prompt_tokens": 32, "completion_tokens": 9, "total_tokens": 135}
    reply = parse_openai(json.dumps({"choices": [{"message": {"content": "a"}}], "usage": usage}))
    assert reply.usage.output_tokens == 103


def test_a_skipped_item_does_not_name_the_home(run, model, tmp_path):
    run("--dataset", dataset(tmp_path / "set", grounding(), grounding("lost", image="gone.png")))
    assert "~/set/gone.png" in rows_of(tmp_path / "r")["lost"]["detail"]


def test_quoted_numbers_in_a_models_settings_count(run, model, few, tmp_path):
    changed(tmp_path, lambda _, p: p["models"][0].update(maxTokens="2048", cost={"input": "2", "output": "10"}))
    usage = run(*few).json["usage"]
    assert usage["cost_usd"] == pytest.approx((usage["input_tokens"] * 2 + usage["output_tokens"] * 10) / 1e6)
    assert model.served[0].request.body["max_tokens"] == 2048
