"""Tasks in YAML, `--my-agent` and QwenClawBench's layout, on real, confined gateways."""

import json
import subprocess
import uuid

import pytest

from profiler.core import paths
from profiler.simulator.chat import Reply
from profiler.simulator.server import Simulator
from tests.end_to_end.conftest import wait_for
from tests.support.checkouts import contents, write_two_scripts
from tests.support.cluster_rig import cluster
from tests.support.namespace import in_own_network
from tests.support.onboarding import fetch, onboarded
from tests.support.samples import write
from tests.support.solver import Solver, marking, shell
from tests.support.suite_rig import JUDGE_KEY, MODEL_KEY, VERDICT, instant, user

pytestmark = pytest.mark.gateway
TASKS = {
    "capital": "prompt: What is the capital of France?\nexpect: Paris",
    "motto": "prompt: What is my motto?\nexpect: festina lente",
    "sum": "prompt: Add them.\nfiles: {n.txt: 1 2}\nexpect: [{file: sum.txt, number: 3}, {tool: exec}, {rubric: Tidy}]",
}


def solver():
    def recall(request):
        return Reply("Festina lente." if "festina lente" in request.prompt else "You never told me.")

    look = "echo 3 > sum.txt; echo Likes sums. >> USER.md; ls -A /opt/skills/* > seen.txt; touch /opt/skills/*/x"
    return Solver({"capital of": [Reply("Paris.")], "my motto": [recall], "Add them": [shell(look)]})


def furnish(rig):
    state = rig.home / ".openclaw"
    (
        write(state / "workspace/USER.md", "My motto is festina lente.\n"),
        write(state / "workspace/BOOTSTRAP.md", "Hatch."),
    )
    for name in ("wrens", "unwanted"):
        write(state / f"workspace/skills/{name}/SKILL.md", f"---\nname: {name}\ndescription: All about {name}.\n---\n")
    write(state / "workspace/skills/wrens/.env", "KEY=1")
    (state / "skills").mkdir()
    (state / "skills" / paths.SKILL_NAME).symlink_to(paths.ROOT)
    config = json.loads((state / "openclaw.json").read_bytes())
    write(state / "openclaw.json", config | {"skills": {"entries": {"unwanted": {"enabled": False}}}})
    for name, text in TASKS.items():
        write(rig.home / "tasks" / f"{name}.yaml", text)
    rig.judge.behaviour.script = marking(5)
    return state


def run(rig, name, *options):
    done = rig.cli("suite", "run", "tasks", "--run-name", name, *options)
    assert done.returncode == 0, done.stderr
    return done, {row["task_id"]: row for row in rig.rows(name)}


def test_yaml_tasks_run_and_my_agent_brings_its_files_and_skills_and_nothing_else():
    with user(solver()) as rig:
        before = contents(state := furnish(rig) / "workspace")
        plain, rows = run(rig, "plain")
        assert {name: row["score"] for name, row in rows.items()} == {"capital": 1, "motto": 0, "sum": 1}
        mismatch = {"expected": "festina lente", "found": "You never told me."}
        assert list(rows["motto"]["automated"]["mismatches"].values()) == [mismatch]
        assert mismatch["found"] in plain.stdout

        rig.model.served.clear()
        mine, rows = run(rig, "mine", "--my-agent", "--compare", rig.output / "plain")
        assert ({row["score"] for row in rows.values()}, "66.7 → 100.0" in mine.stdout) == ({1}, True)
        assert "(USER.md) and of your skills (wrens)" in " ".join(mine.stderr.split())
        plain_tokens, my_tokens = json.loads((rig.output / "mine/bench-report.json").read_bytes())["comparison"][
            "tokens_per_attempt"
        ]
        assert (plain_tokens < my_tokens, f"{plain_tokens:,} → {my_tokens:,}" in mine.stdout) == (True, True)
        prompt = rig.model.served[-1].request.prompt
        assert [word in prompt for word in ("about wrens", "about unwanted", "Hatch.", paths.SKILL_NAME)] == [
            True,
            False,
            False,
            False,
        ]
        kept = {path.name: data for path, data in contents(rig.output / "mine/attempts/sum").items()}
        assert (kept["USER.md"], kept["seen.txt"]) == (b"Likes sums.\n", b"SKILL.md\n")
        assert contents(state) == before

        write(state / "skills/wrens/more.txt", "Wrens are small.")
        for name, error in (("mine", "since that run began: skills/wrens."), ("plain", "without --my-agent")):
            done = rig.cli("suite", "run", "tasks", "--run-name", name, "--resume", "--my-agent")
            assert (done.returncode, error in " ".join(done.stderr.split())) == (2, True), done.stderr


@pytest.mark.cluster
def test_qwenclaw_and_my_agent_run_on_a_cluster_and_resume_after_a_kill(tmp_path):
    root, working = write_two_scripts(tmp_path / "q"), {"Run script": [shell("./say.sh > out.txt")]}
    with user(Solver({"script b": [Reply(hang=True)]} | working), "2026.7.1-2") as rig, cluster() as workers:
        script = rig.judge.behaviour.script
        furnish(rig)
        rig.judge.behaviour.script = script
        workers.worker("a", MODEL_API_KEY=MODEL_KEY)
        command = ("suite", "run", "qwenclaw", "--run-name", "q", "--scheduler", workers.address)
        with rig.popen(*command, "--bench-root", root, "--my-agent") as first:
            wait_for(lambda: rig.rows("q") or first.poll() is not None, 600)
            first.kill()
            assert [row["task_id"] for row in rig.rows("q")] == ["task_a"], first.stderr.read()
        rig.model.behaviour.script = Solver(working)
        done = rig.cli(*command, "--resume")
        assert done.returncode == 0, done.stderr
        assert [(row["task_id"], row["score"]) for row in rig.rows("q")] == [("task_a", 0.9), ("task_b", 0)]
        assert all("festina lente" in call.request.prompt for call in rig.model.served)
        assert sum("script a" in call.request.prompt for call in rig.model.served) == 2


def run_with_onboarded_agent(setup):
    """Return the score, and for each request whether it had the user's file and skill."""
    subprocess.run(["ip", "link", "set", "lo", "up"], check=True)
    with onboarded(setup, instant(Solver({"Run script": [shell("./say.sh > out.txt")]}))) as rig:
        rig.gateway.stop()
        write(rig.workspace / "USER.md", "My motto is festina lente.\n")
        write(rig.workspace / "skills/wrens/SKILL.md", "---\nname: wrens\ndescription: All about wrens.\n---\n")
        root, before = write_two_scripts(rig.gateway.home / "q"), contents(rig.workspace)
        with Simulator(instant(Solver(closing=VERDICT))) as judge:
            env = {"CLAWPROF_CACHE": str(paths.get_cache_dir()), "PINCHBENCH_JUDGE_BASE_URL": f"{judge.url}/v1"}
            env |= {"PINCHBENCH_JUDGE_API_KEY": JUDGE_KEY, "PINCHBENCH_JUDGE_MODEL": f"simulated/{uuid.uuid4()}"}
            report = rig.json("suite", "run", "qwenclaw", "--bench-root", str(root), "--my-agent", **env)
        assert contents(rig.workspace) == before
        prompts = [call.request.prompt for call in rig.model.served if "Run script" in call.request.prompt]
        return report["score"], {("festina lente" in text, "about wrens" in text) for text in prompts}


@pytest.mark.long
@pytest.mark.parametrize("setup", ["responses", "claude-5", "gemini", "ollama"])
def test_qwenclaw_runs_with_the_agent_of_an_onboarded_set_up(setup):
    fetch()
    assert in_own_network(run_with_onboarded_agent, setup) == (45, {(True, True)})
