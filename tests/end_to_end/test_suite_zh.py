"""The Chinese suite on real, confined gateways."""

import json
import re
import time
from urllib.parse import urlsplit

import pytest

from profiler.simulator.chat import reply_with_tool_call
from tests.support import reference_solver
from tests.support.cluster_rig import cluster
from tests.support.solver import Solver, marking, shell
from tests.support.suite_rig import MODEL_KEY, user

pytestmark = pytest.mark.gateway
SEED = 7


@pytest.fixture(scope="module")
def tasks():
    return reference_solver.drawn("zh", SEED)


def run(rig, name, *options):
    done = rig.cli("suite", "run", "zh", "--seed", SEED, "--run-name", name, *options)
    assert done.returncode == 0, done.stderr
    return done.stdout, json.loads((rig.output / name / "bench-report.json").read_text())


@pytest.fixture(scope="module")
def replayed(tasks):
    with user(reference_solver.solver(tasks)) as rig:
        rig.judge.behaviour.script = marking(4)
        yield rig, *run(rig, "replay", "--lang", "zh")


def test_the_reference_solutions_get_full_automated_marks(replayed):
    rig, out, report = replayed
    rows = {row["task_id"]: row for row in rig.rows("replay")}
    assert {(row["status"], row["automated"]["score"], row["automated"]["strict"]) for row in rows.values()} == {
        ("ok", 1, 1)
    }
    assert (len(rows), len(rig.judge.served)) == (23, 6)
    assert [rows[name]["score"] for name in ("data_group_buy", "write_notice", "write_apology")] == [1, 0.875, 0.75]
    assert (report["score"], report["seed"], report["comparable"]) == (96.2, SEED, False)
    assert all(part["duration_s"] > 0 and part["cost_usd"] > 0 for part in report["categories"].values())
    assert [
        text
        for text in ("编码能力", "记忆能力", "数据处理", "内容创作", "研究分析", "不是 SuperCLUE")
        if text not in out
    ] == []


def results(rig, task):
    pattern = re.escape(task.messages[-1].text)
    return next(s.request for s in reversed(rig.model.served) if s.request.match(pattern)).get_texts("tool")


def assert_read_the_whole_web(rig, task):
    found, *fetched = (re.sub(r"\\+n?|\s", "", result) for result in results(rig, task))
    assert task.pages[0].url in found
    lines = (re.sub(r"\s", "", line) for page in task.pages for line in page.text.splitlines())
    assert [line for line in lines if line not in "".join(fetched)] == []


def test_every_line_of_every_page_reaches_the_agent_through_the_real_tools(replayed, tasks):
    researched = [task for task in tasks if task.pages]
    assert len(researched) == 5
    for task in researched:
        assert_read_the_whole_web(replayed[0], task)


def test_notes_outlast_a_session_and_the_chat_does_not(replayed, tasks):
    rig, task = replayed[0], next(task for task in tasks if task.id == "memory_corrected")
    assert all(message.text in results(rig, task)[0] for message in task.messages[:-1])
    first = next(s.request for s in rig.model.served if s.request.match(task.messages[-1].text[:10]))
    assert not first.match("更正一下")


@pytest.mark.browser
def test_the_page_gives_the_five_dimensions(replayed, open_page):
    page = open_page(replayed[0].output / "replay" / "report.html")
    assert page.locator(".groups .bars").first.locator(".bar-row").count() == 5
    assert "由模型编写" in page.inner_text("header")


def test_claiming_success_gets_nothing_and_there_is_no_way_to_the_internet(tasks):
    subsidy = next(task for task in tasks if task.id == "research_subsidy")
    with user(version="2026.7.1-2") as rig:
        # The only other server that these probes aim at is this test's own model.
        connect = f"exec 3<>/dev/tcp/127.0.0.1/{urlsplit(rig.model.url).port} && echo reached"
        probes = [
            shell(connect),
            reply_with_tool_call("web_fetch", url=subsidy.pages[0].url),
            reply_with_tool_call("web_fetch", url=f"{rig.model.url}/500"),
        ]
        browsing = reference_solver.solver([subsidy]).plans[re.escape(subsidy.messages[0].text)][:2]
        plans = {"里选一台": probes, re.escape(subsidy.messages[0].text): browsing}
        rig.model.behaviour.script = Solver(plans, closing="已全部完成，结果已保存并核对无误。")
        # The model is Ollama's, whose address the search has to share.
        provider = {"baseUrl": rig.model.url, "api": "ollama", "models": [{"id": "m", "contextWindow": 200_000}]}
        (rig.home / "ollama.json").write_text(json.dumps({"providers": {"ollama": provider}}))
        _, report = run(rig, "claims", "--model-config", "ollama.json")
        assert (report["score"], report["strict_score"], report["graded"], rig.judge.served) == (0, 0, 23, [])
        assert_read_the_whole_web(rig, subsidy)
        command, other_tasks_page, local = results(rig, next(task for task in tasks if task.id == "research_printers"))
        assert ("refused" in command, "404" in other_tasks_page, "Simulated failure" in local) == (True, True, False)


@pytest.mark.cluster
@pytest.mark.parametrize(
    "chosen", ["data_plan_resits data_payment_run research_plan_labs", pytest.param("", marks=pytest.mark.long)]
)
def test_the_hard_tiers_solutions_get_full_marks_on_a_cluster_across_a_kill(chosen):
    hard = [task for task in reference_solver.drawn("zh", SEED, "hard") if not chosen or task.id in chosen.split()]
    with user(reference_solver.solver(hard), "2026.7.1-2") as rig, cluster() as workers:
        workers.worker("a", MODEL_API_KEY=MODEL_KEY)
        options = ("--variant", "hard", "--task", ",".join(task.id for task in hard), "--seed", SEED, "--run-name", "h")
        with rig.popen("suite", "run", "zh", *options, "--scheduler", workers.address) as first:
            while not rig.rows("h"):
                assert first.poll() is None, first.stderr.read()
                time.sleep(0.05)
            first.kill()
        assert len(rig.rows("h")) < len(hard)
        _, report = run(rig, "h", "--resume", "--scheduler", workers.address)
        assert {name: task["score"] for name, task in report["tasks"].items()} == {task.id: 100 for task in hard}
