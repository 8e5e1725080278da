"""Look a request up in SKILL.md, as an agent would."""

import re

from profiler.core import paths


def find_command(words: str) -> str:
    skill = (paths.ROOT / "SKILL.md").read_text(encoding="utf-8")
    row = re.search(rf"^\| {words}.*?`(python3 [^`]*)`", skill, re.MULTILINE)
    assert row, f"SKILL.md has no row for {words}"
    return row[1].format(baseDir=paths.ROOT)
