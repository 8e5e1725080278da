"""The step of action.yml, run with the variables that GitHub gives it."""

import os
import re
import shutil
import subprocess
from pathlib import Path

import pytest
import yaml

from tests.support.samples import ROOT, measured, write

pytestmark = pytest.mark.install
ACTION = yaml.safe_load((ROOT / "action.yml").read_bytes())


def run_step(folder, **inputs):
    (step,) = ACTION["runs"]["steps"]
    given = {name: spec.get("default") for name, spec in ACTION["inputs"].items()} | inputs
    env = {name: given[re.fullmatch(r"\${{ inputs\.(\w+) }}", value)[1]] for name, value in step["env"].items()}
    summary, output = write(folder / "summary", ""), write(folder / "output", "")
    env |= {"GITHUB_STEP_SUMMARY": str(summary), "GITHUB_OUTPUT": str(output), "GITHUB_ACTION_PATH": str(folder / "a")}
    env |= {"RUNNER_TEMP": str(folder), "HOME": str(folder)}
    done = subprocess.run([step["shell"], "-c", step["run"]], env=os.environ | env, cwd=folder, capture_output=True)
    return done.returncode, summary.read_text(encoding="utf-8"), output.read_text(), done.stdout.decode()


def test_it_writes_the_summary_and_fails_on_a_regression_a_budget_or_a_missing_file(tmp_path):
    # A runner's checkout has no .venv for score.py to turn to.
    shutil.copytree(ROOT, tmp_path / "a", ignore=shutil.ignore_patterns(".*", "tests", "images", "__pycache__"))
    (tmp_path / "baselines").mkdir()
    shutil.copy(ROOT / "baselines/example-simulated-2026.9.6.json", tmp_path / "baselines/default.json")
    write(tmp_path / "same $(run).json", measured()), write(tmp_path / "slow.json", measured(gen_tok_s=20))

    code, summary, output, log = run_step(tmp_path, metrics="same $(run).json")
    assert (code, "541.9 → 541.9" in summary, log) == (0, True, "")
    assert "541.9" in Path(output.strip().removeprefix("report=")).read_text(encoding="utf-8")

    code, summary, _, log = run_step(tmp_path, metrics="slow.json", baseline="baselines/default.json", language="zh")
    assert (code, summary.startswith("**性能退步"), log.startswith("::error")) == (1, True, True)

    code, summary, _, _ = run_step(tmp_path, metrics="same $(run).json", budgets="ttft_ms=3000\nscore=900")
    assert (code, "Within budget" in summary, "Budget broken" in summary) == (1, True, True)

    assert run_step(tmp_path, metrics="slow.json", baseline="", budgets="score=100, ttft_ms=3000")[0] == 0
    assert run_step(tmp_path, metrics="slow.json", baseline="")[0] == 1

    code, summary, output, _ = run_step(tmp_path, metrics="slow.json", baseline="absent")
    assert (code, "absent" in summary, output) == (2, True, "")
