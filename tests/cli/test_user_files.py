"""No command replaces or removes a file that is not its own."""

import json
import os
import subprocess
import sys
from pathlib import Path

import pytest

from profiler.core.errors import BadInput
from profiler.openclaw.gateway import provision
from profiler.speed.results import store
from profiler.speed.results.loading import load_result
from tests.support.samples import HAND_WRITTEN, MEASURED, ROOT, hand_written, write

NOTES = "<!doctype html>\n<html lang=en><p>My notes on clawprof</p><footer>clawprof</footer>"
WRITERS = [("score", MEASURED), ("trend",), ("board", MEASURED)]


@pytest.fixture(autouse=True)
def a_stored_result(own_home):
    store.save(load_result(MEASURED))


@pytest.mark.parametrize("name", ["MEMORY.md", "index.html"])
@pytest.mark.parametrize("command", [*WRITERS, ("history",), ("turn",)], ids=lambda command: command[0])
def test_out_leaves_a_foreign_file_alone(clawprof, command, name):
    path = write(name, NOTES)
    Path("link.html").symlink_to(path)
    assert [clawprof(*command, "--out", out).code for out in (path, "link.html")] == [2, 2]
    assert path.read_text() == NOTES


@pytest.mark.parametrize("command", WRITERS, ids=lambda command: command[0])
def test_out_replaces_an_empty_file_and_any_report_of_ours(clawprof, command):
    path = write("report.html", "")
    assert clawprof("score", HAND_WRITTEN, "--out", path, "--lang", "zh").code == 0
    assert clawprof(*command, "--out", path).code == 0
    assert '<html lang="en">' in path.read_text(encoding="utf-8")


def test_a_foreign_file_among_the_baselines_is_neither_replaced_nor_removed(clawprof):
    path = write("baselines/package.json", {"name": "mine"})
    assert clawprof("baseline", "save", "package", MEASURED, "--force").code == 2
    assert clawprof("baseline", "remove", "package").code == 2
    assert json.loads(path.read_bytes()) == {"name": "mine"}


def test_a_run_keeps_what_was_in_the_place_of_its_latest_result():
    write(store.get_latest_path(), {"visitors": 12})
    with pytest.raises(BadInput, match="not_our_metrics"):
        store.check_writable()
    write(store.get_latest_path(), hand_written())
    store.save_as_latest(load_result(MEASURED))
    assert hand_written() in [result.to_json() for _, result in store.load_newest_first()]


def test_a_download_does_not_empty_a_folder_that_is_not_its_own(monkeypatch, tmp_path):
    monkeypatch.setenv("CLAWPROF_CACHE", str(tmp_path))
    kept = write("node/corepack/settings.json", {})
    with pytest.raises(BadInput, match="cache_occupied"):
        provision.install_node(print)
    assert kept.exists()


def test_a_closed_pipe_changes_neither_the_files_nor_the_exit_code():
    reader, writer = os.pipe()
    os.close(reader)
    command = [sys.executable, ROOT / "score.py", MEASURED, "--save", "kept", "--out", "r.html", "--budget"]
    codes = [
        subprocess.run([*command, b, "--force"], stdout=writer, stderr=writer).returncode
        for b in ("score=1", "score=1e9")
    ]
    os.close(writer)
    assert (codes, Path("r.html").exists(), Path("bench/baselines/kept.json").exists()) == ([0, 1], True, True)
