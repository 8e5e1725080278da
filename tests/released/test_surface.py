"""The commands and flags that were released, and the files that are made from the source."""

import json

import pytest

from scripts import commands, generate
from tests.support.released import RELEASES


@pytest.mark.parametrize("release", RELEASES, ids=lambda path: path.name)
def test_every_released_command_and_flag_is_still_there(release):
    today = commands.flags()
    released = json.loads((release / "commands.json").read_bytes())
    assert len(released) > 20
    assert [(name, flag) for name, flags in released.items() for flag in flags if flag not in today[name]] == []


def test_every_command_takes_json_and_lang():
    assert [name for name, flags in commands.flags().items() if not {"--json", "--lang"} <= set(flags)] == []


def test_the_reference_and_the_schemas_are_up_to_date():
    stale = [path.name for path, text in generate.files().items() if path.read_text(encoding="utf-8") != text]
    assert stale == [], "run: python -m scripts.generate"
