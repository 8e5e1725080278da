import ctypes
import gc
import json
import os
import platform
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass

import pytest
from hypothesis import HealthCheck, settings

from profiler.cli.main import main
from profiler.openclaw.gateway import provision
from profiler.openclaw.releases import TESTED_VERSIONS

pytest_plugins = ["tests.support.browser"]
pytest.register_assert_rewrite("tests.support.board_inputs", "tests.support.run_assertions")

# The same examples every time. `--hypothesis-profile fuzz` draws many new ones.
_UNHURRIED = {"deadline": None, "database": None, "suppress_health_check": list(HealthCheck)}
settings.register_profile("seeded", derandomize=True, max_examples=50, **_UNHURRIED)
settings.register_profile("fuzz", max_examples=5000, **_UNHURRIED)
settings.load_profile("seeded")
_COSTLY_FIXTURES = (
    "newest_gateway",
    "lived_in",
    "careless",
    "bloated",
    "oldest",
    "mixed",
    "observed",
    "replayed",
    "probed",
    "secretive",
    "gateway",
    "pair",
    "tab",
)
_M_TRIM_THRESHOLD, _M_MMAP_THRESHOLD = -1, -3
_SLOWEST_FILES = ("test_recorder", "test_install", "test_workers", "test_seeded", "test_vision_worker", "test_datasets")


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    """Tests that share a gateway or a browser go to one worker. The slow ones go first, so that all end together."""

    def shared(item):
        return next((name for name in _COSTLY_FIXTURES if name in item.fixturenames), None)

    def rank(item):
        if item.get_closest_marker("gateway"):
            return 0, not shared(item)
        if shared(item) != "tab" and item.path.stem in _SLOWEST_FILES:
            return 1, _SLOWEST_FILES.index(item.path.stem), not shared(item)
        return 2, not shared(item)

    for item in items:
        slow = any(map(item.get_closest_marker, ("gateway", "install", "desktop", "cluster")))
        if item.get_closest_marker("gateway"):
            item.fixturenames.insert(0, "releases")
        if not slow:
            item.add_marker(pytest.mark.quick)
        alone = item.name if item.path.stem == "test_setups" else item.originalname
        item.add_marker(pytest.mark.xdist_group(shared(item) or (alone if slow else item.path.stem)))
    items.sort(key=rank)


def pytest_collection():
    gc.disable()
    # glibc hands each screenshot's memory back to the kernel, and fetching it again takes longer than decoding.
    if platform.libc_ver()[0] == "glibc":
        ctypes.CDLL(None).mallopt(_M_TRIM_THRESHOLD, 1 << 30)
        ctypes.CDLL(None).mallopt(_M_MMAP_THRESHOLD, 32 << 20)


def pytest_collection_finish():
    """What has been imported stays to the end, so the collector is spared going through it."""
    gc.freeze()
    gc.enable()


@pytest.fixture(scope="session")
def releases():
    """A command under test has a bare environment, without the proxy or the certificates that a download may need."""
    provision.install_node(print)
    with ThreadPoolExecutor() as pool:
        list(pool.map(provision.install_openclaw, TESTED_VERSIONS))


@pytest.fixture(autouse=True)
def own_home(request, tmp_path, monkeypatch):
    """No test sees the real home. Those that download keep the real cache."""
    if request.node.get_closest_marker("gateway") or request.node.get_closest_marker("install"):
        return
    for name in list(os.environ):
        if name.startswith(("OPENCLAW_", "CLAWPROF_", "LC_", "XDG_")) or name in ("FORCE_COLOR", "COLUMNS"):
            monkeypatch.delenv(name)
    monkeypatch.setenv("HOME", str(tmp_path))
    monkeypatch.setenv("LANG", "C.UTF-8")
    monkeypatch.setenv("CLAWPROF_HOME", str(tmp_path / "bench"))
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(os, "fsync", lambda _: None)  # It shows only after a power cut, and costs a wait for the disk.


@dataclass
class Done:
    code: int
    out: str
    err: str

    @property
    def json(self):
        return json.loads(self.out)


@pytest.fixture
def clawprof(capsys):
    """Runs the command line in this process."""

    def run(*arguments):
        with pytest.raises(SystemExit) as ended:
            main([str(argument) for argument in arguments])
        return Done(ended.value.code, *capsys.readouterr())

    return run
