import os
import subprocess
import sys

from profiler.core import folders
from tests.support.samples import ROOT


def test_a_copy_follows_no_link_and_skips_what_is_not_a_file(tmp_path):
    (tmp_path / "secret").write_text("private")
    (source := tmp_path / "from").mkdir()
    (source / "link").symlink_to(tmp_path)
    os.mkfifo(source / "pipe")
    (source / "run.sh").write_text("x")
    (source / "run.sh").chmod(0o4100)
    assert folders.copy_tree(source, tmp_path / "to") == 0
    assert [name for name, _ in folders.walk_entries(tmp_path / "to")] == ["link", "run.sh"]
    assert ((tmp_path / "to" / "link").is_symlink(), (tmp_path / "to" / "run.sh").stat().st_mode & 0o7777) == (
        True,
        0o700,
    )
    folders.delete_contents(source)
    assert (list(source.iterdir()), (tmp_path / "secret").read_text()) == ([], "private")


def test_installed_packages_are_the_first_to_be_left_out(tmp_path, monkeypatch):
    monkeypatch.setattr(folders, "MAX_KEPT_BYTES", 10)
    for name in ("node_modules/a.js", "src/deep/answer.md"):
        (tmp_path / "from" / name).parent.mkdir(parents=True)
        (tmp_path / "from" / name).write_text("12345678")
    assert folders.copy_tree(tmp_path / "from", tmp_path / "to") == 1
    assert (tmp_path / "to" / "src" / "deep" / "answer.md").exists()


def test_a_folder_of_any_depth_is_emptied(tmp_path):
    for _ in range(1200):
        os.mkdir("deeper")
        os.chdir("deeper")
    os.chdir(tmp_path)
    folders.delete_contents(tmp_path)
    assert list(tmp_path.iterdir()) == []


def test_one_whose_owner_has_just_died_is_removed_at_once(tmp_path):
    code = "from profiler.core.folders import os, make_temporary_folder\nwith make_temporary_folder('t-'): os._exit(0)"
    subprocess.run([sys.executable, "-c", code], cwd=ROOT, env={"TMPDIR": str(tmp_path)}, check=True)
    [left], seen = tmp_path.glob("t-*"), []
    with folders.make_temporary_folder("t-", tmp_path, seen.append) as own:
        assert (seen, list(tmp_path.glob("t-*")), own.stat().st_mode & 0o777) == ([left], [own], 0o700)


def test_a_temporary_folder_that_a_kill_left_is_removed_and_one_in_use_is_not(tmp_path, monkeypatch):
    monkeypatch.setattr("tempfile.tempdir", str(tmp_path))
    (left := tmp_path / "t-left").mkdir()
    with folders.make_temporary_folder("t-") as used:
        for folder in (left, used):
            os.utime(folder, (0, 0))
        with folders.make_temporary_folder("t-"):
            assert (left.exists(), used.exists()) == (False, True)
    assert list(tmp_path.iterdir()) == []
