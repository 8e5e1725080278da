import re
import shutil
from dataclasses import replace

import pytest

from benchmarks.rig import running

from .conftest import QUICK, failing_providers, fails_by_model_name, reset
from .evidence import assert_nothing_private, assert_true_to_the_simulator, benchmark_sessions

pytestmark = pytest.mark.gateway


def assert_a_full_run(rig, version):
    metrics = rig.json("run", "--rounds", "1")["metrics"]
    assert (metrics["system"]["openclaw_version"], metrics["system"]["node_version"][:2]) == (version, "v2")
    assert_true_to_the_simulator(rig, metrics)
    assert_nothing_private(rig)
    assert benchmark_sessions(rig) == []


def test_a_run_on_2026_5_22():
    with running("2026.5.22", replace(QUICK)) as rig:
        assert_a_full_run(rig, "2026.5.22")


class TestOn2026_7_1:
    """The faults are tried here because 2026.9.6 retries a 429 or a 500 for 90 s, and pairs without asking."""

    @pytest.fixture(scope="class")
    @staticmethod
    def gateway():
        with running("2026.7.1-2", replace(QUICK), failing_providers) as rig:
            yield rig

    def test_a_run(self, gateway):
        assert_a_full_run(reset(gateway), "2026.7.1-2")

    @pytest.mark.parametrize(("status", "cause"), [(429, "limiting the rate"), (500, "server error")])
    def test_a_model_that_answers_with_an_error(self, gateway, status, cause):
        gateway.model.behaviour.script = fails_by_model_name
        done = gateway.cli("run", "--model", f"p{status}/{status}")
        assert (done.returncode, cause in done.stderr, f"HTTP {status}" in done.stderr) == (3, True, True)
        assert gateway.latest()["gen_tok_s"] is None

    def test_pairing_required_names_the_request_to_approve(self, gateway, tmp_path):
        elsewhere = {"HOME": str(tmp_path), "OPENCLAW_HOME": str(gateway.gateway.home)}
        gateway.json("doctor", **elsewhere)
        # A key that was paired for reading needs the user's approval before it may drive.
        keys = tmp_path / ".local/state/clawprof/devices"
        shutil.copy(keys / "reader.key", keys / "driver.key")
        done = gateway.cli("run", **elsewhere)
        request = re.search(r"`openclaw devices approve (\S+)`", done.stderr)[1]
        assert done.returncode == 3
        assert request in [pending["requestId"] for pending in gateway.call("device.pair.list")["pending"]]
