import json

import pytest

from profiler.core.redaction import make_model_name_public
from profiler.speed.results.baseline_file import format_baseline
from profiler.speed.results.loading import load_result
from tests.support.samples import HAND_WRITTEN, MEASURED, REAL_MODEL, ROOT, TESTS, fault_run, measured, write

FAULTS = list(json.loads((TESTS / "recordings" / "faults.json").read_bytes()))


def save(clawprof, source):
    return ROOT / clawprof("baseline", "save", "b", source, "--force", "--json").json["path"]


def test_three_rounds_with_300_skills_fit_250_lines_with_the_score_first(clawprof):
    content, names = measured(), [f"skill-{number}" for number in range(300)]
    content["setup"]["skills"] = names
    content["context"]["parts"] += [{"kind": "skill", "name": name, "tokens": 70} for name in names]
    lines = save(clawprof, write("m.json", content)).read_text(encoding="utf-8").splitlines()
    assert (len(lines) <= 250, '  "score": 541.9,' in lines[:10]) == (True, True)
    assert len(json.loads("".join(lines))["context"]["parts"]) == len(content["context"]["parts"])


@pytest.mark.parametrize(
    "source", [MEASURED, REAL_MODEL, HAND_WRITTEN, *FAULTS], ids=lambda one: getattr(one, "stem", one)
)
def test_a_baseline_gives_the_findings_and_the_comparison_of_its_run(clawprof, source):
    source = write("m.json", fault_run(source)) if source in FAULTS else source
    baseline = save(clawprof, source)
    whole, short = (clawprof("score", path, "--json").json for path in (source, baseline))
    assert [short[key] for key in ("score", "grade", "valid")] == [whole[key] for key in ("score", "grade", "valid")]
    for key in ("findings", "cleared"):
        assert [one["id"] for one in short[key]] == [one["id"] for one in whole[key]]
    assert [one["seconds"] for one in short["findings"]] == pytest.approx(
        [f["seconds"] for f in whole["findings"]], abs=0.05
    )
    whole, short = (clawprof("score", MEASURED, "--compare", path, "--json").json for path in (source, baseline))
    assert short["comparison"] | {"baseline_file": ""} == whole["comparison"] | {"baseline_file": ""}


def test_the_text_depends_on_no_order_and_a_stale_score_is_replaced(clawprof):
    shuffled = dict(reversed(measured(score=1).items()))
    shuffled["setup"]["skills"].reverse()
    expected = format_baseline(load_result(MEASURED))
    assert format_baseline(load_result(write("m.json", shuffled))) == expected
    assert format_baseline(load_result(write("again.json", expected))) == expected


@pytest.mark.parametrize(
    ("name", "public"),
    [
        ("custom-gpu-alice-example-8080/qwen3", "custom/qwen3"),
        ("llama//home/alice/models/qwen3.gguf", "llama/qwen3.gguf"),
        ("llama/C:\\Users\\alice\\qwen3.gguf", "llama/qwen3.gguf"),
        ("openrouter/qwen/qwen3:free", "openrouter/qwen/qwen3:free"),
    ],
)
def test_a_host_or_a_path_in_a_models_name_is_left_out_and_is_no_change(clawprof, name, public):
    text = MEASURED.read_text(encoding="utf-8").replace('"simulated/paced"', json.dumps(name))
    source = write("m.json", text.replace('"provider": "simulated"', f'"provider": "{name.partition("/")[0]}"'))
    baseline = save(clawprof, source)
    assert (make_model_name_public(name), "alice" in baseline.read_text(encoding="utf-8")) == (public, False)
    assert clawprof("score", source, "--compare", baseline, "--json").json["comparison"]["differences"] == []


def test_the_examples_are_as_they_would_be_saved():
    examples = sorted(ROOT.glob("baselines/example-*.json"))
    assert [path.read_text(encoding="utf-8") for path in examples] == [
        format_baseline(load_result(path)) for path in (MEASURED, REAL_MODEL)
    ]
