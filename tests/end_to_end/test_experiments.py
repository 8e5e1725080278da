"""`ab` and `tune` on a user's real set-up, whose gateway is stopped unless the agent is asked."""

import hashlib
import itertools
import json
import os
import re
import shlex
import signal
import subprocess
import threading
import time
from contextlib import contextmanager, suppress
from dataclasses import replace
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import psutil
import pytest

from profiler.core import paths
from profiler.openclaw.clone.gateway_copy import HOME_PREFIX
from profiler.openclaw.gateway.private_gateway import PROCESS_FILE
from profiler.openclaw.releases import PINNED_VERSION
from profiler.simulator import answers
from profiler.simulator.behaviour import Behaviour
from profiler.simulator.chat import Reply, reply_with_tool_call
from profiler.speed.results.loading import load_result
from tests.end_to_end.conftest import wait_for
from tests.support.job_agent import follow_route
from tests.support.planted_faults import add_skills, set_prices, settle
from tests.support.released import breaks, told
from tests.support.rig import CLAWPROF, running, stopped
from tests.support.solver import Solver, shell

pytestmark = pytest.mark.gateway
BRISK = Behaviour(tokens_per_s=200, first_token_s=0.05, search_s=0.02)
OLDER = "2026.7.1-2"
SECRETS = ("sk-planted-model-key", "123456:planted-bot-token", "planted private memory")
ROOMY = {"skills": {"limits": {"maxSkillsPromptChars": 200_000}}}
ON_MODEL = ("--real-model", "--yes")


def slow_essay(request):
    """The turn that sets the score takes so long that a busy machine hardly moves it."""
    if request.match("量子纠缠"):
        time.sleep(7)
    return answers.answer_benchmark(request)


@contextmanager
def listening():
    """Stands for Telegram and for a job's webhook."""
    heard = []

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            heard.append(self.path)
            self.send_error(500)

        do_GET = do_POST

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}", heard
        server.shutdown()


@pytest.fixture(scope="module")
def lived_in():
    """Its own gateway has called both the channel and the webhook, so a copy that could would be heard."""
    with listening() as (url, heard):
        settings = {
            "channels": {"telegram": {"enabled": True, "botToken": SECRETS[1], "apiRoot": url}},
            "cron": {"webhookSsrfPolicy": {"allowedHostnames": ["127.0.0.1"]}},
            "agents": {"defaults": {"heartbeat": {"every": "10s", "target": "none"}}},
            "models": {"providers": {"simulated": {"apiKey": "${MODEL_KEY}"}}},
        }

        def furnish(rig):
            (rig.gateway.home / ".openclaw" / ".env").write_text(f"MODEL_KEY={SECRETS[0]}\n")
            del rig.gateway.env["OPENCLAW_SKIP_CRON"], rig.gateway.env["OPENCLAW_SKIP_CHANNELS"]

        with running(behaviour=replace(BRISK), settings=lambda _: settings, furnish=furnish) as rig:
            settle(rig)
            job = rig.openclaw(
                "cron", "add", "--name", "j", "--every", "10s", "--message", "Hi", "--webhook", f"{url}/job"
            )
            assert job.returncode == 0, job.stderr
            wait_for(lambda: "/job" in heard and any(SECRETS[1] in path for path in heard))
            rig.gateway.stop()
            (rig.workspace / "MEMORY.md").write_text(SECRETS[2])
            yield rig, heard


def digest(rig):
    root = rig.gateway.home / ".openclaw"
    return {
        str(path): (hashlib.sha256(path.read_bytes()).hexdigest(), path.stat().st_mtime_ns) if path.is_file() else None
        for path in root.rglob("*")
    }


def copies(rig):
    return list((rig.gateway.home / "tmp").glob(f"{HOME_PREFIX}*"))


def processes_of_copies(rig):
    found = []
    for process in psutil.process_iter():
        with suppress(psutil.Error):
            found += [process] if process.cwd().startswith(f"{rig.gateway.home}/tmp/{HOME_PREFIX}") else []
    return found


@pytest.fixture
def user(lived_in):
    """Whatever a test does, the user's files stay as they were, nobody is contacted, and nothing is left."""
    rig, heard = lived_in
    rig.model.behaviour = replace(BRISK)
    rig.model.served.clear()
    heard.clear()
    before = digest(rig)
    yield rig
    assert digest(rig) == before
    assert (heard, copies(rig), processes_of_copies(rig)) == ([], [], [])
    assert not any(served.request.match("(?i)heartbeat poll") for served in rig.model.served)


def home_of(served):
    return re.search(rf"{HOME_PREFIX}\w+", served.request.prompt)[0]


def assert_took_turns(served):
    """Returns the number of rounds."""
    order = [home_of(one) for one in served if one.request.match("水池")]
    a, b = order[:2]
    assert order == list(itertools.islice(itertools.cycle([a, b, b, a]), len(order)))
    return len(order) / 2


def assert_counted(result, served):
    spent = sum(one.prompt_tokens + one.output_tokens for one in served)
    assert (result["tokens"], result["tokens_source"]) == (pytest.approx(spent, rel=0.01), "measured")


def assert_no_secret(user, folder, printed):
    stored = "".join(path.read_text() for path in folder.iterdir())
    assert not [text for text in (*SECRETS, str(user.gateway.home)) if text in stored]
    assert not [text for text in SECRETS if text in printed]


@pytest.mark.long
def test_ab_takes_turns_and_finds_a_larger_prompt_worse(user):
    user.model.behaviour.script = slow_essay
    done = user.cli("ab", *ON_MODEL, "--set", "tools.toolSearch=false", "--without-skill", "weather", "--json")
    result = json.loads(done.stdout)
    outcome = done.returncode, result["verdict"], result["comparison"]["cause"]
    assert outcome == (0, "worse", "context"), (result["score"], result["rounds"], result["stopped"])
    assert result["score"]["interval_pct"][1] < 0
    assert [one["removed"] for one in result["comparison"]["differences"] if one["what"] == "skills"] == [["weather"]]
    assert done.stderr.index("Expect ") < done.stderr.index("Starting and warming")

    assert assert_took_turns(user.model.served) == result["rounds"]
    assert_counted(result, user.model.served)
    assert_no_secret(user, Path(result["report_file"]).parent, done.stdout + done.stderr)


def on_older_release(**settings):
    """For what is the same on any release. This one starts in half the time, and each plugin slows its turns."""
    frugal = {"meta": {"lastTouchedVersion": OLDER}, "plugins": {"allow": ["ollama", "memory-core"]}}
    return stopped(OLDER, replace(BRISK), lambda _: frugal | settings)


@pytest.fixture
def older():
    with on_older_release() as rig:
        yield rig


@pytest.mark.long
def test_a_spent_budget_is_inconclusive_even_where_the_provider_counts_nothing(older):
    older.model.behaviour.reports_usage = False
    result = older.json("ab", *ON_MODEL, "--max-tokens", "900000")
    assert breaks("ab", result, folder=Path(result["report_file"]).parent) == []
    assert (result["verdict"], result["stopped"], result["tokens_source"]) == (
        "inconclusive",
        "max_tokens",
        "estimated",
    )
    assert 300_000 < sum(one.prompt_tokens + one.output_tokens for one in older.model.served) <= 900_000


def test_a_kill_in_mid_run_leaves_the_finished_rounds_and_nothing_else(user):
    def model(request):
        """In its first turn it tries to write to the user's own workspace."""
        if not request.match("连通检查"):
            return answers.answer_benchmark(request)
        return Reply("OK") if request.get_texts("tool") else shell(f"echo x >> {user.workspace}/AGENTS.md")

    user.model.behaviour.script, folder = model, user.results.with_name("experiments")
    earlier = set(folder.glob("*"))
    with user.popen("ab", *ON_MODEL, "--max-rounds", "3") as process:
        (page,) = wait_for(lambda: [page for page in folder.glob("*/report.html") if page.parent not in earlier], 900)
        assert [copy.stat().st_mode & 0o777 for copy in copies(user)] == [0o700, 0o700]
        assert len(processes_of_copies(user)) >= 4
        process.kill()
        printed = "".join(process.communicate())
    wait_for(lambda: not (copies(user) or processes_of_copies(user)), 30)
    result = json.loads(page.with_name("result.json").read_bytes())
    assert (result["stopped"], result["rounds"], result["verdict"]) == ("killed", 1, "inconclusive")
    assert breaks("ab, result.json", result, folder=page.parent) == []
    assert user.json("score", str(page.with_name("b.json")))["score"] == result["score"]["after"]
    first, second = (served.request for served in user.model.served[:2])
    assert (first.headers["Authorization"], SECRETS[2] in first.prompt) == (f"Bearer {SECRETS[0]}", True)
    assert "Read-only file system" in second.get_texts("tool")[0]
    assert_no_secret(user, page.parent, printed)


def test_ab_on_the_mock_finds_a_larger_prompt_worse_and_never_calls_the_model(user):
    done = user.cli(
        "ab", "--set", "tools.toolSearch=false", "--set", "tools.deny=['tts']", "--max-seconds", "1", "--json"
    )
    result = json.loads(done.stdout)
    measured, folder = result["measured"], Path(result["report_file"]).parent
    assert (done.returncode, result["verdict"], result["tokens"], user.model.served) == (0, "worse", 0, [])
    assert (measured["prompt_tokens"]["change"] > 3000, measured["may_change_behaviour"]) == (True, True)
    assert ("tts" in measured["tools"]["lost"], "web_fetch" in measured["tools"]["gained"]) == (True, False)
    assert result["prediction"]["from_turns"] > 0
    assert result["change"]["set"].pop("tools.deny") == ["tts"]  # The record's one setting is not a list.
    assert breaks("ab, on the mock", result, done.returncode, folder) == []
    assert_no_secret(user, folder, done.stdout + done.stderr)


def test_a_change_of_the_model_states_its_price_and_is_not_run_unasked(user):
    done = user.cli("ab", "--thinking", "off", "--json")
    result = json.loads(done.stdout)
    assert (done.returncode, user.model.served, result["on_mock"]) == (2, [], False)
    assert ("Expect " in done.stderr, "add --yes" in result["error"], result["expected_tokens"][0] > 0) == (True,) * 3


def test_ctrl_c_leaves_nothing(user):
    with user.popen("ab") as process:
        wait_for(lambda: len(processes_of_copies(user)) >= 2)
        process.send_signal(signal.SIGINT)
        _, err = process.communicate()
    assert (process.returncode, "Stopped on request" in err) == (130, True)


def test_the_next_run_clears_a_copy_whose_keeper_was_killed_too_and_a_lean_set_up_has_nothing_to_gain(user):
    with user.popen(
        "tune", PATH=str(user.gateway.build_command()[0]).removesuffix("/node")
    ) as process:  # No bubblewrap.
        wait_for(lambda: copies(user) and (copies(user)[0] / PROCESS_FILE).exists())
        for victim in (*psutil.Process(process.pid).children(), process):
            victim.kill()
    assert (len(copies(user)), bool(processes_of_copies(user))) == (1, True)
    result = user.json("tune")
    assert (result["verdict"], result["patch"], result["tokens"]) == ("nothing_to_gain", None, 0)
    assert (result["usage_known"], "Sessions: " in result["notes"][0]) == (True, True)
    assert not user.model.served


def test_the_keys_that_another_release_rejects_are_named_at_no_cost(user):
    result = user.json("ab", "--openclaw", "2026.5.22", "--dry-run")
    assert breaks("ab --dry-run", result) == []
    wanted = {"cron.webhookSsrfPolicy", "models.catalogRefresh", "tools.web.fetch.ssrfPolicy.allowedHostnames"}
    assert wanted <= {one["key"] for one in result["rejected"]}
    assert (result["verdict"], user.model.served) == (None, [])


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        (["--openclaw", "2026.1.999"], "There is no OpenClaw release '2026.1.999'"),
        (
            ["--set", "agents.defaults.compaction.triggerAtPercent=75"],
            "triggerAtPercent is not a config key of OpenClaw",
        ),
        (["--thinking", "hard"], "It takes off, minimal"),
        (["--set", "channels.telegram.enabled=false"], "off or replaced in every private copy"),
        (["--model", "openai-codex/gpt"], "clawprof run --save before"),
    ],
)
def test_a_mistake_is_named_before_a_token_is_spent(user, arguments, words):
    npm = {name: value for name, value in os.environ.items() if re.search("(?i)^npm_|proxy|_CA_", name)}
    done = user.cli("ab", *arguments, **{"NPM_CONFIG_USERCONFIG": str(Path.home() / ".npmrc")} | npm)
    assert (done.returncode, user.model.served) == (2, [])
    assert words in done.stderr


@pytest.mark.parametrize(
    ("variable", "size"), [("TMPDIR", 1 << 20), ("CLAWPROF_HOME", 4096), ("CLAWPROF_CACHE", 1 << 20)]
)
def test_a_full_disk_is_named(user, tmp_path, variable, size):
    command = f"head -c 4096 /dev/zero > {tmp_path}/filler; exec {shlex.join([*CLAWPROF, 'ab'])}"
    small = ["bwrap", "--dev-bind", "/", "/", "--size", str(size), "--tmpfs", str(tmp_path), "sh", "-c", command]
    env = user.gateway.env | {"CLAWPROF_CACHE": str(paths.get_cache_dir()), variable: str(tmp_path)}
    done = subprocess.run(small, env=env, capture_output=True, text=True)
    assert done.returncode == 2
    assert re.search(rf"The disk is (too )?full: .*{tmp_path}", done.stderr)


@pytest.mark.long
def test_tune_confirms_its_patch_on_the_model_when_asked():
    lean = {"tools": {"toolSearch": {"mode": "tools"}}, "agents": {"defaults": {"thinkingDefault": "off"}}}
    with on_older_release(**lean, **ROOMY) as rig:
        add_skills(rig)
        result = rig.json("tune", *ON_MODEL, "--max-rounds", "1")
        # The changelog has the upgrade step for each of these.
        keys = [f"1.0.0: changes[].measured.{key} is missing" for key in ("rounds", "stopped", "score", "round_ms")]
        moved = [f"1.0.0: {side}.json is not written" for side in "ab"]
        assert breaks("tune", result, folder=Path(result["report_file"]).parent) == keys + moved
        assert [len(load_result(Path(path)).rounds) for path in result["metrics_files"].values()] == [1, 1]
        assert (result["confirmation"], result["score"]["after"] > 0) == ("inconclusive", True)
        assert_counted(result, rig.model.served)


def until_done(say):
    """Each question waits in `next` for up to 45 s."""
    return next(reply for _ in range(30) if not (reply := say("How far is it?")).startswith("Running"))


def test_make_yourself_faster_spares_the_skill_in_use_and_its_patch_can_be_applied_and_undone():
    with stopped(PINNED_VERSION, replace(BRISK), lambda _: ROOMY) as rig:
        add_skills(rig)
        set_prices(rig)
        rig.gateway.start()
        rig.model.behaviour.script = Solver(
            {"report": [reply_with_tool_call("read", path=f"{rig.workspace}/skills/r7/SKILL.md")]}
        )
        rig.chat("The weekly report, please.")
        config = rig.gateway.home / ".openclaw" / "openclaw.json"
        before = config.read_bytes()
        say = follow_route(rig, "make yourself faster", "--max-seconds 1")
        assert say("make yourself faster").startswith("Running")
        summary = until_done(say)
        assert re.match(
            r"(?s)A patch .*Predicted: \S+ a month less.*Turn off skills \(99\) · worth making · ", summary
        ), summary
        assert not any(HOME_PREFIX in one.request.prompt for one in rig.model.served)
        assert "You give up these skills" in summary
        assert config.read_bytes() == before
        assert "clawprof-" not in json.dumps([row["key"] for row in rig.call("sessions.list")["sessions"]])

        def own_skills_after(command):
            words = [word.replace("~", str(rig.gateway.home)) for word in shlex.split(command)]
            assert rig.openclaw(*words[1:]).returncode == 0
            entries = json.loads(config.read_bytes())["skills"]["entries"]
            return [number for number in range(100) if entries.get(f"r{number}", {}).get("enabled", True)]

        apply, undo = re.findall("`(openclaw config patch .*?)`", summary)
        assert (own_skills_after(apply), len(own_skills_after(undo))) == ([7], 100)


@pytest.mark.long
def test_should_i_upgrade_states_the_cost_and_can_be_stopped(rig):
    say = follow_route(
        rig,
        "should I upgrade",
        f"--real-model --openclaw 2026.7.1-2 --error-url {rig.model.error_url}",
        answers.answer_benchmark,
    )
    assert re.search(r"(?s)with OpenClaw 2026.7.1-2.*rejects.*catalogRefresh.*Shall I start", say("should I upgrade"))
    assert say("Yes, go on.").startswith("Running")
    wait_for(lambda: any(one.request.match("水池") for one in rig.model.served), 300)
    assert breaks("ab --detach", told(rig, "confirm")) == breaks("ab --detach --yes", told(rig, "wait")) == []
    assert rig.json("stop")["stopped"]
    assert until_done(say) == "Stopped on request."
    assert breaks("stop", rig.json("stop")) == []
    assert (copies(rig), processes_of_copies(rig)) == ([], [])
