"""What `suite run` refuses before it downloads or spends anything."""

import json
import os

import pytest

from profiler.openclaw.gateway import provision
from profiler.suites import option_sources
from tests.support.checkouts import checkout, task
from tests.support.stored_runs import scored

PROVIDER = {"baseUrl": "${URL}", "apiKey": "${KEY}", "api": "openai-completions", "models": [{"id": "m"}, {"id": "n"}]}


@pytest.fixture
def run(tmp_path, clawprof, monkeypatch):
    monkeypatch.setattr(provision, "install_openclaw", lambda *_: pytest.fail("It went on to download OpenClaw."))
    root = checkout(tmp_path / "tasks", {"a": task()})
    (tmp_path / "models.json").write_text(json.dumps({"providers": {"p": PROVIDER}}))
    return lambda *given, command="run": clawprof("suite", command, "pinchbench", "--bench-root", root, *given)


@pytest.mark.parametrize(
    ("given", "said"),
    [
        ("", "names no model"),
        ("--model zz", "Write provider/model"),
        ("--model p/m --model-config models.json", "needs the variable URL, KEY"),
        ("--model-config models.json", "with --model: p/m, p/n"),
        ("--model p/x --model-config models.json", "with --model: p/m, p/n"),
        ("--model-config gone.json", "gone.json does not exist"),
        ("--model openai-codex/gpt", "OAuth login"),
        ("--samples 0", "--samples is wrong"),
        ("--parallel many", "--parallel is wrong"),
        ("--timeout-multiplier nan", "--timeout-multiplier is wrong"),
        ("--api-base localhost:8000", "http(s) address"),
        ("--run-name ../x", "one folder's name"),
        ("--task task_b", "Did you mean task_a?"),
        ("--skill tasks", "has no SKILL.md"),
        ("--output tasks/out", "never written"),
        ("--resume", "no run to resume"),
        ("--resume --run-name typo", "typo to resume"),
        ("--retry-errors --run-name typo --model p/a,p/b", "typo to resume"),
        ("--compare tasks", "not a suite run"),
    ],
)
def test_bad_input_names_its_cause(run, given, said):
    done = run(*given.split())
    assert (done.code, said in done.err) == (2, True), done.err


def test_an_earlier_run_is_not_overwritten(run, tmp_path):
    folder = scored(tmp_path / "runs" / "r", {"a": [1]})
    done = run("--output", "runs", "--run-name", "r")
    assert (done.code, "suite run --resume" in done.err, len(folder.rows())) == (2, True, 1)


def test_without_bubblewrap_the_run_is_refused_with_two_ways_on(run, tmp_path, monkeypatch):
    monkeypatch.setenv("PATH", str(tmp_path))
    done = run()
    assert (done.code, "ghcr.io/openclaw/openclaw:2026.7.1-2" in done.err, "--no-sandbox" in done.err) == (
        3,
        True,
        True,
    )
    (tmp_path / "bwrap").write_text("#!/bin/sh\necho 'bwrap: No permissions' >&2; exit 1")
    (tmp_path / "bwrap").chmod(0o755)
    assert "(bwrap: No permissions)" in run().err


def test_an_agent_cannot_leave_the_sandbox(run, tmp_path, monkeypatch):
    (tmp_path / "run.yaml").write_text("no-sandbox: true")
    assert "may not turn the sandbox off" in run("--no-sandbox", command="start").json["error"]
    monkeypatch.setenv("OPENCLAW_SHELL", "exec")
    assert ["may not turn" in run(*given).err for given in (["--no-sandbox"], ["--config", "run.yaml"])] == [True, True]


def test_a_yes_needs_a_cost_that_was_shown(clawprof):
    done = clawprof("suite", "start", "--yes", "0123abcd")
    assert (done.code, "No run is waiting" in done.json["error"]) == (2, True)


def test_flags_override_later_files_which_override_earlier_ones(tmp_path):
    (tmp_path / "in").mkdir()
    (tmp_path / "in" / "a.yaml").write_text(
        "bench: pinchbench\nthinking: off\nsamples: 2\nparallel: 2\nOutput: runs\nmodel:\n"
    )
    (tmp_path / "b.yaml").write_text(
        "```yaml\nsamples:\xa03\nbench-task-id: a, b\nrun_name: ${NAME}\nopenclaw: 2026.9.6\n```", "utf-16"
    )
    _, asked = option_sources.parse(
        option_sources.merge({"parallel": "4", "resume": False}, ["in/a.yaml", "b.yaml"], {"NAME": "007"})
    )
    assert (asked.thinking, asked.samples, asked.parallel, asked.task) == ("off", 3, 4, ["a", "b"])
    assert (asked.output, asked.run_name, asked.model) == (tmp_path / "in" / "runs", "007", None)


@pytest.mark.parametrize(
    ("text", "said"),
    [
        ("sample: 3", "Did you mean samples?"),
        ("samples: three", "run.yaml: samples is wrong"),
        ("thinking: [a, b]", "run.yaml: thinking is wrong"),
        ("model: ${NO_SUCH_NAME}", "NO_SUCH_NAME, which is not set"),
        ("samples：3", "one `name: value` to a line"),
        ("samples: 1\n\tparallel: 2", "line 2"),
    ],
)
def test_a_wrong_yaml_file_names_its_cause(run, tmp_path, text, said):
    (tmp_path / "run.yaml").write_text(text)
    done = run("--config", "run.yaml")
    assert (done.code, said in done.err) == (2, True), done.err


def test_a_run_keeps_no_password_home_path_or_leave_to_skip_the_sandbox():
    given = {"suite": "pinchbench", "api_base": "http://me:secret@host/v1", "no_sandbox": True}
    kept = option_sources.parse(given | {"model_config": os.path.expanduser("~/m.json")})[1].to_stored()
    assert kept == {"suite": "pinchbench", "model_config": "~/m.json"}
