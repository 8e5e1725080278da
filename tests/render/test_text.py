import ast
import re

import pytest

from profiler.core import errors as core_errors
from profiler.core.turn import PHASES
from profiler.openclaw import errors as openclaw_errors
from profiler.render.text import Translator, catalogue, locale_language, plain
from profiler.speed.results.metrics import METRICS
from tests.support.samples import ROOT

PROBLEMS = {
    name
    for module in (core_errors, openclaw_errors)
    for name, value in vars(module).items()
    if isinstance(value, type) and issubclass(value, core_errors.ClawprofError)
}


def placeholders(line):
    return set(re.findall(r"{(\w+)}", line))


def test_both_languages_take_the_same_values():
    assert [key for key, (en, zh) in catalogue().items() if placeholders(en) != placeholders(zh)] == []


def literal_uses():
    """Each place where the source names a line of the catalogue outright, with the values that it gives."""
    for path in (ROOT / "profiler").rglob("*.py"):
        for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"))):
            if isinstance(node, ast.Call) and node.args and isinstance(node.args[0], ast.Constant):
                name = getattr(node.func, "id", getattr(node.func, "attr", ""))
                if name in PROBLEMS | {"say", "_say"}:
                    yield "problem." * (name in PROBLEMS) + node.args[0].value, {word.arg for word in node.keywords}


def test_every_line_that_the_source_names_exists_and_gets_its_values():
    uses = list(literal_uses())
    assert len(uses) > 100
    assert [key for key, _ in uses if key not in catalogue()] == []
    assert [key for key, given in uses if None not in given and not placeholders(catalogue()[key][0]) <= given] == []


def test_every_finding_has_its_words_and_their_values():
    lines = {key: placeholders(en) for key, (en, _) in catalogue().items()}
    missing, seen = [], 0
    for path in [*(ROOT / "profiler/speed/findings").glob("*.py"), ROOT / "profiler/usage/findings.py"]:
        for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"))):
            name = getattr(getattr(node, "func", None), "id", "")
            if name in ("text_ref", "Finding") and isinstance(node.args[0], ast.Constant):
                seen += 1
                groups = ("finding",) if name == "Finding" else ("evidence", "advice", "cleared")
                given = {word.arg for word in node.keywords}
                needs = [lines[key] for group in groups if (key := f"{group}.{node.args[0].value}") in lines]
                missing += [] if any(need <= given or None in given for need in needs) else [node.args[0].value]
    assert (missing, seen > 50) == ([], True)


def test_no_line_looks_like_a_secret_to_openclaw_or_names_the_key_that_breaks_it():
    assert [key for key, (en, _) in catalogue().items() if re.search(r"(?i)\btoken: |triggerAtPercent", en)] == []


def test_every_metric_and_phase_has_its_words():
    needed = {f"{group}.{metric.key}" for metric in METRICS for group in ("metric", "meaning")}
    assert needed | {f"phase.{phase}" for phase in PHASES} <= catalogue().keys()


def test_foreign_text_stays_on_one_line_and_cannot_steer_a_terminal():
    assert plain("a\x1b[2J\n\u202eb") == "a\ufffd[2J \ufffdb"
    assert Translator("en")("file.report", path="{path}") == "Report: {path}"


@pytest.mark.parametrize(
    ("env", "language"), [({"LANG": "zh_CN.UTF-8"}, "zh"), ({"LANG": "zh_CN", "LC_ALL": "C"}, "en")]
)
def test_the_language_follows_the_locale(monkeypatch, env, language):
    for name, value in env.items():
        monkeypatch.setenv(name, value)
    assert locale_language() == language


@pytest.mark.parametrize("line", ['"a": ["again", "又"]', '"b": {"en": "one", "zh": "一"}'])
def test_a_suite_cannot_replace_a_line_or_give_it_another_shape(monkeypatch, tmp_path, line):
    for name, text in {
        "profiler/suites/a/text.json": '"a": ["one", "一"]',
        "profiler/suites/b/text.json": line,
    }.items():
        (tmp_path / name).parent.mkdir(parents=True)
        (tmp_path / name).write_text(f"{{{text}}}", encoding="utf-8")
    monkeypatch.setattr("profiler.core.paths.ROOT", tmp_path)
    with pytest.raises(ValueError, match=r"b/text\.json"):
        catalogue.__wrapped__()
