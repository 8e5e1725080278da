import os

import pytest

from profiler.core import writing
from profiler.core.errors import BadInput


def fail(*_):
    raise OSError(28, "No space left on device")


def test_a_failed_write_leaves_the_old_file_and_no_draft(tmp_path, monkeypatch):
    writing.write_atomically(tmp_path / "f", "old")
    monkeypatch.setattr(os, "fsync", fail)
    with pytest.raises(BadInput) as refusal:
        writing.write_atomically(tmp_path / "f", "new")
    assert (refusal.value.key, refusal.value.values["reason"]) == ("disk_full", "No space left on device")
    assert [(path.name, path.read_text()) for path in tmp_path.iterdir()] == [("f", "old")]


@pytest.mark.parametrize("hard_links", [True, False])
def test_create_never_replaces(tmp_path, monkeypatch, hard_links):
    if not hard_links:
        monkeypatch.setattr(os, "link", fail)
    assert [writing.write_if_new(tmp_path / "f", text) for text in ("first", "second")] == [True, False]
    assert (tmp_path / "f").read_text() == "first"


def test_a_link_is_written_through(tmp_path):
    (tmp_path / "link").symlink_to(tmp_path / "real")
    writing.write_atomically(tmp_path / "link", "text")
    assert (tmp_path / "link").is_symlink()
    assert (tmp_path / "real").read_text() == "text"


def test_a_private_file_is_the_owners_alone(tmp_path):
    writing.write_if_new(tmp_path / "key", "secret", private=True)
    assert (tmp_path / "key").stat().st_mode & 0o777 == 0o600
