from types import SimpleNamespace

import psutil
import pytest

from profiler.speed.measurement import host


@pytest.mark.parametrize(("linux", "busy"), [(True, True), (False, False)])
def test_pages_read_in_mean_swapping_only_on_linux(monkeypatch, linux, busy):
    read_in = iter(range(0, 1 << 40, 1 << 32))
    monkeypatch.setattr(psutil, "LINUX", linux)
    monkeypatch.setattr(psutil, "swap_memory", lambda: SimpleNamespace(sin=next(read_in), used=0))
    facts = SimpleNamespace(uptime_s=None, heap_mb=None, event_loop_delay_ms=None)
    assert host.HostSampler(None, facts, None).summarise().busy == busy
