"""The recorder, on a real Mousepad."""

import json
import os
import shutil
import subprocess

import pytest

from profiler.suites.cua import scoring, screen_prompts
from tests.support.cua_rig import items_of
from tests.support.samples import ROOT

pytestmark = pytest.mark.desktop


@pytest.fixture
def record(tmp_path):
    if not all(map(shutil.which, ("Xvfb", "mousepad", "xdotool", "openbox", "bwrap"))):
        (pytest.fail if os.environ.get("CI") else pytest.skip)("the recorder's desktop is not installed")
    shutil.copytree(ROOT / "suites" / "cua" / "recorder", tmp_path / "recorder")

    def go():
        command = ["/usr/bin/python3", "-m", "recorder", "editor:write_title", "--review", "review"]
        return subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, check=False)

    return go


def test_a_new_recording_agrees_with_the_committed_one(record, clawprof, tmp_path):
    done = record()
    assert done.returncode == 0, done.stderr
    assert clawprof("suite", "check", "cua", "--dataset", tmp_path / "data").code == 0
    new, old = (items_of(path)["editor_write_title"] for path in (tmp_path / "data", None))
    for now, was in zip(
        *([right for step in item.steps for right in step.actions] for item in (new, old)), strict=True
    ):
        assert now.model_dump(exclude={"boxes"}) == was.model_dump(exclude={"boxes"})
        assert all(
            scoring.is_inside(screen_prompts.find_centre(a), b) for a, b in zip(now.boxes, was.boxes, strict=True)
        )
    assert (tmp_path / "review" / "editor-01.png").exists()


def test_an_alternative_that_does_not_reach_the_end_state_gives_no_item(record, tmp_path):
    script = tmp_path / "recorder" / "actions.py"
    script.write_text(script.read_text().replace('"--delay", 60, 1)', '"--delay", 60, 2)'))  # The middle button.
    done = record()
    assert (done.returncode, "failed on route 2" in done.stderr) == (1, True), done.stderr
    assert json.loads((tmp_path / "data" / "editor.json").read_bytes())["items"] == []
