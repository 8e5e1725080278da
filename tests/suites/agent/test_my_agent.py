"""What `--my-agent` copies from a set-up that is laid out with links, and what it keeps for a resumed run."""

from types import SimpleNamespace

import pytest

from profiler.openclaw.config import config_file
from profiler.suites.agent.my_agent import copy_agent
from profiler.suites.task import Snapshots
from tests.support.samples import write


@pytest.fixture
def copy(tmp_path):
    def copy_with(settings=None):
        write(tmp_path / ".openclaw/openclaw.json", settings or {})
        (snapshots := Snapshots(tmp_path / "snapshots")).folder.mkdir(exist_ok=True)
        user = config_file.load({"HOME": str(tmp_path)})
        return copy_agent(user, SimpleNamespace(version="2026.9.6"), snapshots, tmp_path / "run"), snapshots

    return copy_with


def add_skill(folder):
    write(folder / "SKILL.md", f"---\nname: {folder.name}\ndescription: A skill.\n---\n")
    return folder


def link(path, target):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.symlink_to(target)


def test_it_takes_the_linked_skills_that_openclaw_loads(tmp_path, copy):
    state = tmp_path / ".openclaw"
    link(state / "skills/managed", add_skill(tmp_path / "elsewhere/managed"))
    link(state / "skills/stowed/SKILL.md", add_skill(tmp_path / "elsewhere/stowed") / "SKILL.md")
    link(state / "workspace/skills/escaping", add_skill(tmp_path / "elsewhere/escaping"))
    link(state / "workspace/skills/trusted", add_skill(tmp_path / "trusted/trusted"))
    mine, _ = copy({"skills": {"load": {"allowSymlinkTargets": ["~/trusted"]}}})
    assert sorted(mine.skills) == ["managed", "trusted"]


def test_a_link_within_a_skill_is_copied_and_what_may_hold_a_key_is_named(tmp_path, copy):
    skill = add_skill(tmp_path / ".openclaw/skills/birds")
    for path in (skill / "run.sh", skill / ".env", tmp_path / "token"):
        write(path, path.name)
    for name, target in {"start.sh": "run.sh", "env": ".env", "token": tmp_path / "token", "lost": "none"}.items():
        link(skill / name, target)
    mine, _ = copy({"skills": {"entries": {"birds": {"env": {"TOKEN": "1"}}}}})
    assert sorted(path.name for path in mine.skills["birds"].iterdir()) == ["SKILL.md", "run.sh", "start.sh"]
    assert (mine.links_left_out, mine.skills_without_keys) == (["birds/env", "birds/lost", "birds/token"], ["birds"])


def test_a_resumed_run_has_the_memory_that_it_began_with(tmp_path, copy):
    write(memory := tmp_path / ".openclaw/workspace/MEMORY.md", "The cat is grey.")
    first, snapshots = copy()
    write(memory, "The cat is grey, and the dog is brown.")
    assert copy()[0].digest != first.digest
    first.keep_files(snapshots, tmp_path / "run")
    assert (copy()[0].digest, (tmp_path / "run/my-agent/MEMORY.md").stat().st_mode & 0o777) == (first.digest, 0o600)
