import re
from pathlib import Path

import pytest

from profiler.jobs import follower
from profiler.report import protocol, summary
from profiler.report.scorecard import Scorecard
from profiler.report.text import Text, catalogue
from profiler.report.view import View
from profiler.results.baselines import Baseline
from profiler.results.loading import load
from tests.samples import MEASURED, ROOT

SKILL = (ROOT / "SKILL.md").read_text(encoding="utf-8")


@pytest.mark.parametrize("language", ["en", "zh"])
def test_the_last_object_fits_however_much_there_is_to_say(language):
    result, path = load(MEASURED), Path("/long" * 30, "bench.json")
    result.notes = [key.removeprefix("note.") for key in catalogue() if key.startswith("note.")]
    card = Scorecard(
        result, path, Baseline(path, load(ROOT / "baselines/example-simulated-2026.5.22.json")), True, path, path
    )
    done = protocol.done(card.as_json(), summary.lines(View(card, Text(language))))
    assert len(protocol.line(done)) < 4000
    assert f"{card.score.value:,.1f}" in done["summary"]
    assert done["metrics"]["gen_tok_s"] == result.gen_tok_s
    assert "samples" not in done["metrics"]
    assert {"gen_tok_s", "recovery_rate"} <= done["comparison"]["metrics"].keys()


def test_the_skills_frontmatter():
    name, description = re.match(r"---\nname: (.*)\ndescription: (.*)\n", SKILL).groups()
    assert name == "openclaw-benchmark"
    assert len(description) < 160
    assert ": " not in description  # That would not be a YAML scalar.
    assert all(cue in description for cue in ("run benchmark", "跑分", "/openclaw-benchmark"))


def test_next_returns_before_exec_stops_waiting():
    assert int(re.search(r"yieldMs: (\d+)", SKILL)[1]) / 1000 > follower.BLOCK_S + 10
