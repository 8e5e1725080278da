import re

import pytest

from tests.support.large_files import KINDS, furnish


@pytest.mark.parametrize("name", KINDS)
def test_a_gigabyte_is_refused_with_its_limit(clawprof, tmp_path, name):
    furnish(tmp_path, KINDS[name], oversized=True)
    done = clawprof(*KINDS[name].command.split())
    assert re.search(r"\b\d+ MB", done.out + done.err)


def test_running_out_of_memory_is_named(clawprof, monkeypatch):
    monkeypatch.setattr("profiler.core.reading.read_text", lambda *_: bytearray(1 << 60))
    done = clawprof("score", "m.json")
    assert (done.code, "not enough memory" in done.err) == (2, True)
