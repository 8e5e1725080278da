import re
from pathlib import Path
from types import SimpleNamespace

import pytest

from profiler.cli import skill_protocol
from profiler.cli.follow import report_next
from profiler.jobs import follower
from profiler.jobs.job import Job
from profiler.render.text import Translator, catalogue
from profiler.speed.report import chat_summary, result_json
from profiler.speed.report.result_view import ResultView
from profiler.speed.results.baselines import Baseline
from profiler.speed.results.loading import load_result
from profiler.speed.results.schema import Result
from profiler.speed.scoring.scorecard import Scorecard
from tests.support.samples import MEASURED, ROOT, fault_run

SKILL = (ROOT / "SKILL.md").read_text(encoding="utf-8")


@pytest.mark.parametrize("language", ["en", "zh"])
def test_the_last_object_fits_however_much_there_is_to_say(language):
    result, path = load_result(MEASURED), Path("/long" * 30, "bench.json")
    result.notes = [key.removeprefix("note.") for key in catalogue() if key.startswith("note.")]
    result.prep_ms, result.decode_tok_s, result.tool_exec_ms, result.host.busy = 9000, 5, 9000, True
    card = Scorecard(result, path, Baseline(path, Result.model_validate(fault_run("2026.5.22"))), True, path, path)
    view = ResultView(card, Translator(language))
    done = skill_protocol.done(
        result_json.as_json(view), chat_summary.lines(view), Path("/tmp/openclaw/clawprof/card-0a0a0a.png")
    )
    assert len(skill_protocol.line(done)) < 4000
    assert f"{card.score.value:,.1f}" in done["summary"]
    assert done["metrics"]["gen_tok_s"] == result.gen_tok_s
    assert view.advisor.findings[0].title in done["summary"]
    assert done["summary"].endswith(f"\n\nMEDIA:{done['card_file']}")
    assert "samples" not in done["metrics"]
    assert {"gen_tok_s", "recovery_rate"} <= done["comparison"]["metrics"].keys()


def test_the_skills_frontmatter():
    name, description = re.match(r"---\nname: (.*)\ndescription: (.*)\n", SKILL).groups()
    assert name == "openclaw-benchmark"
    assert len(description) < 160
    assert ": " not in description  # That would not be a YAML scalar.
    assert all(cue in description for cue in ("run benchmark", "跑分", "what breaks my cache"))
    assert all(cue in description for cue in ("why are you so slow", "what do you cost me", "make yourself faster"))


@pytest.mark.parametrize(("codex_thread", "runtime_limit_s"), [("", 120), ("019a", 30)])
def test_next_returns_before_the_agents_shell_stops_waiting(monkeypatch, codex_thread, runtime_limit_s):
    blocked = []
    monkeypatch.setenv("CODEX_THREAD_ID", codex_thread)
    monkeypatch.setattr(follower, "wait_for_state", lambda _, block_s: blocked.append(block_s) or {})
    report_next(Job("0123abcd"), SimpleNamespace(data=print))
    assert 10 < blocked[0] < min(int(re.search(r"yieldMs: (\d+)", SKILL)[1]) / 1000, runtime_limit_s) - 10
