"""Suite runs on real gateways. A "thread N" is row N of what PinchBench's users have reported."""

import json
import time
from dataclasses import dataclass
from itertools import count
from urllib.parse import urlsplit

import pytest

from profiler.openclaw.releases import TESTED_VERSIONS
from profiler.simulator.chat import Reply, reply_with_tool_call
from tests.support.checkouts import checkout, contents, holds, task
from tests.support.https_proxy import https_proxy
from tests.support.json_schemas import faults_of_run
from tests.support.released import breaks
from tests.support.solver import Solver, shell
from tests.support.suite_rig import MODEL_KEY, VERDICT, SuiteRig, user

pytestmark = pytest.mark.gateway

SHAPE = """
said = [e["message"] for e in transcript if e["type"] == "message"]
calls = [part for m in said for part in m["content"] if part["type"] == "toolCall"]
results = [m for m in said if m["role"] == "toolResult"]
return {
    "user": Path(workspace_path, "src/main.py").exists() and "Make the files." in said[0]["content"][0]["text"],
    "calls": [(c["name"], list(c["arguments"])[0]) for c in calls] == [("web_search", "query"), ("write", "path")],
    "result": results[0]["toolName"] == "web_search" and '"provider": "ollama"' in results[0]["content"][0]["text"],
    "reply": said[-1]["content"][0]["text"] == "Done.",
}
"""
FWS = """#!/bin/sh
[ "$1 $2" = "server start" ] || exit 2
node -e 'require("http").createServer((_, reply) => reply.end("3 unread")).listen(4100)' &
until node -e 'fetch("http://127.0.0.1:4100")' 2>/dev/null; do sleep 0.1; done
echo "Set these:"; echo "  export GOOGLE_WORKSPACE_CLI_TOKEN=fake"; echo "  export MOCK_URL=http://127.0.0.1:4100"
"""
GWS = """#!/usr/bin/env node
fetch(process.env.MOCK_URL).then((reply) => reply.text())
  .then((text) => console.log(text, process.env.GOOGLE_WORKSPACE_CLI_TOKEN))
"""


@pytest.mark.parametrize("version", TESTED_VERSIONS)
def test_the_smoke_run_passes_through_a_hosted_providers_address(version, tmp_path):
    tasks = {"sanity": task(), "files": task("Make the files.", SHAPE), "judged": task(grading_type="llm_judge")}
    root = checkout(tmp_path / "bench", tasks)
    provider = {"baseUrl": "${MODEL_API_BASE_URL}", "apiKey": "${MODEL_API_KEY}", "api": "openai-completions"}
    provider |= {"timeoutSeconds": 600, "models": [{"id": "example-model", "name": "Example model"}]}
    (tmp_path / "example.models.json").write_text(json.dumps({"mode": "merge", "providers": {"example": provider}}))
    steps = [
        reply_with_tool_call("web_search", query="layout"),
        reply_with_tool_call("write", path="src/main.py", content="print('hello')"),
    ]
    with (
        user(Solver({"Make the files": steps}), version) as rig,
        https_proxy(urlsplit(rig.model.url).port, tmp_path) as (proxy, hosts),
    ):
        report = rig.run(
            *(root, "smoke", "--bench-variant", "automated-only"),
            *("--bench-task-id", "task_sanity", "--bench-task-id", "task_files"),
            *("--model", "example/example-model", "--model-config", tmp_path / "example.models.json"),
            *("--parallel", 1, "--grader-parallel", 1, "--output", tmp_path / "runs"),
            MODEL_API_BASE_URL="https://models.example.test/v1",
            MODEL_API_KEY="sk-example-0123456789",
            **proxy,
        )
        assert {served.request.headers["Authorization"] for served in rig.model.served} == {
            "Bearer sk-example-0123456789"
        }
    rows = [json.loads(line) for line in (tmp_path / "runs" / "smoke" / "tasks.jsonl").read_text().splitlines()]
    assert rows[1]["automated"]["checks"] == {"user": 1, "calls": 1, "result": 1, "reply": 1}
    assert (report["score"], report["graded"], report["openclaw"]) == (100, 2, version)
    assert breaks("suite run pinchbench", report, folder=tmp_path / "runs" / "smoke") == []
    assert json.loads((tmp_path / "runs" / "smoke" / "bench-report.json").read_text()) == report
    assert report["usage"]["output_tokens"] > 0
    assert report["usage"]["cost_usd"] is None
    assert set(hosts) == {"models.example.test"}


@dataclass
class Mixed:
    rig: SuiteRig
    done: object
    report: dict
    rows: dict

    def sent(self, pattern):
        return [served.request for served in self.rig.model.served if served.request.match(pattern)]

    def events(self, name):
        path = self.rig.output / "mixed" / "attempts" / f"task_{name}" / "1" / "transcript.jsonl"
        return [json.loads(line) for line in path.read_text().splitlines()]


@pytest.fixture(scope="module")
def mixed(tmp_path_factory):
    """One run of many kinds of task, on the user's own model and release."""
    folder, tries = tmp_path_factory.mktemp("mixed"), count()
    fixtures = [{"path": ".env.example", "content": "名=值"}, {"source": "a b.bin", "dest": "data/in.bin"}]
    turns = ["Keep the word kestrel.", {"message": "Say it again."}, {"prompt": "Look it up.", "new_session": True}]
    tasks = {
        "essay": task(
            "Write the essay.",
            holds("essay.md", "point"),
            grading_type="hybrid",
            grading_weights={"automated": 0.75, "llm_judge": 0.25},
        ),
        "fixtures": task("List them.", holds("list.txt", "名=值 ff00"), workspace_files=fixtures),
        "onboarded": task("Finish onboarding.", workspace_files=[{"path": "BOOTSTRAP.md", "content": "Say hi."}]),
        "turns": task("A placeholder.", holds("word.txt", "kestrel"), sessions=turns),
        "mail": task(
            "Read the mail.", holds("mail.txt", "3 unread fake"), prerequisites=["npm:@juppytt/fws", "cli:gws"]
        ),
        "needy": task(prerequisites=["cli:no-such-program"]),
        "lost": task(workspace_files=[{"source": "gone.pdf", "dest": "in.pdf"}]),
        "escape": task(workspace_files=[{"path": "../out.txt", "content": "x"}]),
        "echo": task("Repeat your key."),
        "retried": task("Survive a hiccup."),
    }
    root = checkout(folder / "bench", tasks, {"a b.bin": b"\xff\x00"})
    (folder / "bin").mkdir()
    for name, script in (("fws", FWS), ("gws", GWS)):
        (folder / "bin" / name).write_text(script)
        (folder / "bin" / name).chmod(0o755)
    (folder / "tidy").mkdir()
    (folder / "tidy" / "SKILL.md").write_text("---\nname: tidy\ndescription: Tidies wren nests.\n---\n")
    solver = Solver(
        {
            "Write the essay": [
                reply_with_tool_call("write", path="essay.md", content="Words. " * 720 + "The key point.")
            ],
            "List them": [shell("echo $(cat .env.example) $(od -An -tx1 data/in.bin | tr -d ' ') > list.txt; ls -A")],
            "Finish onboarding": [shell("rm BOOTSTRAP.md; git init -q .; touch f; chmod -R a-w .")],
            "Keep the word": [reply_with_tool_call("write", path="note.txt", content="kestrel")],
            "Say it again": [Reply("Kestrel.")],
            "Look it up": [shell("cp note.txt word.txt")],
            "Read the mail": [shell("gws gmail > mail.txt")],
            "Repeat your key": [
                reply_with_tool_call("write", path="key.txt", content=MODEL_KEY),
                Reply(f"It is {MODEL_KEY}."),
            ],
            "Survive a hiccup": [lambda _: Reply("Here.") if next(tries) else Reply(status=500)],
        }
    )
    with user(solver) as rig:
        own = rig.home / ".openclaw" / "workspace" / "skills" / "own" / "SKILL.md"
        own.parent.mkdir(parents=True)
        own.write_text("---\nname: own\ndescription: The user's plover skill.\n---\n")
        rig.judge.behaviour.script = lambda _: time.sleep(3) or Reply(VERDICT)
        options = ("--bench-root", root, "--run-name", "mixed", "--skill", folder / "tidy")
        done = rig.cli("suite", "run", "pinchbench", *options, PATH=f"{folder / 'bin'}:{rig.env['PATH']}")
        assert done.returncode == 0, done.stderr
        report = json.loads((rig.output / "mixed" / "bench-report.json").read_text())
        yield Mixed(rig, done, report, {row["task_id"].removeprefix("task_"): row for row in rig.rows("mixed")})


def test_each_kind_of_task_gets_its_score(mixed):
    scores = {name: row["score"] for name, row in mixed.rows.items()}
    solved = dict.fromkeys(("fixtures", "onboarded", "turns", "mail", "echo", "retried"), 1)
    assert scores == solved | {"essay": pytest.approx(0.95), "needy": None, "lost": None, "escape": None}
    assert (mixed.report["score"], mixed.report["graded"], mixed.report["ungraded"]) == (99.29, 7, 3)
    assert faults_of_run(mixed.rig.output / "mixed") == []
    assert "PinchBench: 99.3 of 100  [partial]" in mixed.done.stdout


def test_a_task_that_cannot_run_is_skipped_with_the_reason(mixed):
    skipped = {name: row["detail"] for name, row in mixed.rows.items() if row["status"] == "skipped"}
    assert "no-such-program" in skipped["needy"]
    assert "assets/gone.pdf" in skipped["lost"]
    assert "../out.txt would lie outside the workspace" in skipped["escape"]
    assert all(reason in mixed.done.stdout for reason in skipped.values())


def test_tokens_cost_and_time_are_those_of_the_calls(mixed):
    row, served = (
        mixed.rows["turns"],
        [s for s in mixed.rig.model.served if s.request.match("Keep the word|Look it up")],
    )
    prompt, cached, output = (
        sum(getattr(s, f"{kind}_tokens") for s in served) for kind in ("prompt", "cached", "output")
    )
    usage = row["usage"]
    assert (usage["requests"], usage["input_tokens"], usage["cache_read_tokens"], usage["output_tokens"]) == (
        5,
        prompt - cached,
        cached,
        output,
    )
    assert usage["cost_usd"] == pytest.approx((prompt - cached + cached * 0.1 + output * 5) / 1e6)
    assert row["time_ms"]["tool"] > 0
    assert 0 < sum(row["time_ms"].values()) <= row["duration_s"] * 1000
    assert "score so far" in mixed.done.stderr
    assert " left]" in mixed.done.stderr


def test_thread_2_after_a_failed_call_the_first_message_is_still_the_prompt(mixed):
    assert mixed.events("retried")[0]["message"]["content"][0]["text"] == "Survive a hiccup."
    assert len(mixed.sent("Survive a hiccup")) == 2
    assert mixed.report["tasks"]["task_retried"]["retries"] == 1


def test_thread_5_the_judge_reads_a_long_answer_to_its_end_in_the_checkouts_words(mixed):
    (asked,) = [served.request for served in mixed.rig.judge.served]
    assert asked.get_texts("system") == ["Marking desk."]
    assert asked.get_texts("user")[0].endswith("Words. The key point. MARK - It is done\n- It is tidy")


def test_thread_7_there_is_no_onboarding_and_a_locked_workspace_harms_no_later_task(mixed):
    assert [
        request.model for request in mixed.sent("List them|Keep the word") if "BOOTSTRAP.md" in request.prompt
    ] == []
    assert mixed.sent("List them")[-1].get_texts("tool") == [".env.example\ndata\nlist.txt"]
    kept = mixed.rig.output / "mixed" / "attempts" / "task_turns" / "1" / "workspace"
    assert sorted(path.name for path in kept.iterdir()) == ["note.txt", "word.txt"]
    assert (mixed.rows["turns"]["score"], mixed.rows["onboarded"]["gateway_replaced"]) == (1, False)


def test_thread_8_the_result_names_its_set_up_and_only_the_skills_asked_for_are_there(mixed):
    prompt = mixed.sent("List them")[0].prompt
    assert ("Tidies wren nests" in prompt, "plover" in prompt) == (True, False)
    named = {key: mixed.report[key] for key in ("openclaw", "search", "skills", "comparable")}
    assert named == {"openclaw": TESTED_VERSIONS[0], "search": "ollama", "skills": ["tidy"], "comparable": False}
    assert mixed.report["judge"] == mixed.rig.env["PINCHBENCH_JUDGE_MODEL"]


def test_thread_11_each_turn_is_sent_and_a_new_session_starts_blank(mixed):
    assert "kestrel" in mixed.sent("Say it again")[0].prompt
    assert "kestrel" not in mixed.sent("Look it up")[0].prompt.lower()
    assert mixed.sent("A placeholder") == []
    asked = [
        e["message"]["content"][0]["text"] for e in mixed.events("turns") if e.get("message", {}).get("role") == "user"
    ]
    assert asked == ["Keep the word kestrel.", "Say it again.", "Look it up."]


def test_thread_12_grading_overlaps_the_next_task(mixed):
    assert mixed.rows["fixtures"]["started_at"] * 1000 < mixed.rig.judge.served[0].arrived_at + 3000
    assert (
        list(mixed.rows).index("fixtures") < list(mixed.rows).index("essay") or mixed.rows["fixtures"]["duration_s"] > 3
    )


def test_a_key_that_the_provider_echoes_is_in_no_result(mixed):
    assert mixed.events("echo")[-1]["message"]["content"][0]["text"] == "It is [redacted]."
    assert MODEL_KEY.encode() not in b"".join(contents(mixed.rig.output).values())


@pytest.mark.browser
def test_the_report_opens_an_attempt_to_its_checks_notes_and_transcript(mixed, open_page):
    page = open_page(mixed.rig.output / "mixed" / "report.html")
    essay = page.locator("details.task:has(#task_essay)")
    essay.locator("> summary").click()
    essay.locator(".transcript > summary").click()
    shown = essay.inner_text()
    assert [
        text for text in ("held", "quality", "A scripted verdict.", "Write the essay.", "essay.md") if text not in shown
    ] == []
    assert page.evaluate("document.documentElement.scrollWidth") <= 360
