"""The skill as ClawHub would publish it."""

import re

import pytest
import yaml

from tests.support.samples import ROOT
from tests.support.skill_bundle import bundle

pytestmark = pytest.mark.skipif(not (ROOT / ".git").exists(), reason="the bundle is made from git's list of files")


def texts(*suffixes):
    return {name: (ROOT / name).read_text(encoding="utf-8") for name in bundle() if name.endswith(suffixes)}


def test_it_is_within_the_limits_and_has_all_that_it_runs():
    sizes = {name: (ROOT / name).stat().st_size for name in bundle()}
    assert (sum(sizes.values()) < 50e6, max(sizes.values()) < 10e6) == (True, True)
    assert {"SKILL.md", "bench.py", "install.sh", "pyproject.toml", "requirements.lock", "LICENSE"} <= sizes.keys()
    assert [name for name in sizes if name.startswith("tests/")] == []


def test_it_has_nothing_that_the_scanner_flags():
    assert [name for name, text in texts(".md").items() if re.search(r"(?i)https?://\d+\.\d+\.\d+\.\d+", text)] == []
    assert [name for name, text in texts(".py", ".js", ".sh").items() if re.search(r"\beval\s*\(", text)] == []


def test_it_declares_the_variables_that_it_reads_and_requires_none():
    front = yaml.safe_load(texts("SKILL.md")["SKILL.md"].split("---")[1])
    declared = {entry["name"]: entry["required"] for entry in front["metadata"]["openclaw"]["envVars"]}
    read = re.findall(r'(?:get_env_path|env\.get|environ\.get)\("([A-Z_]+_(?:KEY|HOME|CACHE|ROOT))"', str(texts(".py")))
    assert (len(set(read)) >= 4, set(read) - set(declared), set(declared.values())) == (True, set(), {False})
    assert len(front["description"]) < 160
