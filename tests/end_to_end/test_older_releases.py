import json
import re
import shutil
from dataclasses import replace
from functools import partial

import pytest

from profiler.core.turn import Turn
from profiler.openclaw.gateway import provision
from profiler.openclaw.gateway.private_gateway import PrivateGateway, create_temporary_home
from profiler.openclaw.releases import PINNED_VERSION
from profiler.simulator import answers
from profiler.simulator.chat import Reply
from tests.end_to_end.conftest import QUICK, failing_providers, fails_by_model_name, reset
from tests.support import past_sessions
from tests.support.released import breaks
from tests.support.rig import running
from tests.support.run_assertions import (
    assert_every_setting_is_accepted,
    assert_history_matches_the_model,
    assert_nothing_private,
    assert_the_probes_ran,
    assert_true_to_the_simulator,
    benchmark_sessions,
)

pytestmark = pytest.mark.gateway


def assert_a_full_run(rig, version):
    metrics = rig.json("run", "--rounds", "1")["metrics"]
    assert (metrics["system"]["openclaw_version"], metrics["system"]["node_version"][:2]) == (version, "v2")
    assert_true_to_the_simulator(rig, metrics)
    assert_the_probes_ran(rig, metrics)
    assert_nothing_private(rig)
    assert benchmark_sessions(rig) == []


@pytest.fixture
def oldest():
    with running("2026.5.22", replace(QUICK)) as rig:
        yield rig


def test_a_run_on_2026_5_22(oldest):
    assert_a_full_run(oldest, "2026.5.22")


@pytest.mark.long
def test_history_and_settings_on_2026_5_22(oldest, tmp_path):
    oldest.chat("hello")
    assert_history_matches_the_model(oldest)
    assert_every_setting_is_accepted(oldest, "2026.5.22", tmp_path)


class TestOn2026_7_1:
    """The faults are tried here because 2026.9.6 retries a 429 or a 500 for 90 s, and pairs without asking."""

    @pytest.fixture(scope="class")
    @staticmethod
    def gateway():
        furnish = partial(past_sessions.furnish, version="2026.7.1-2", sessions=120, damaged=2)
        searching = {"tools": {"toolSearch": {"mode": "tools"}}}  # As `tune` would have it.
        with running("2026.7.1-2", replace(QUICK), lambda model: failing_providers(model) | searching, furnish) as rig:
            yield rig

    def test_history_pages_through_the_sessions_and_counts_the_damaged(self, gateway):
        found = gateway.json("history")
        assert breaks("history", found, folder=gateway.results.parent) == []
        assert (found["sessions"], found["skipped_sessions"], found["turns"]) == (120, 2, 120 * past_sessions.TURNS)
        assert found["total"]["tokens"] == found["turns"] * past_sessions.TOKENS_A_TURN
        assert found["total"]["usd"] == pytest.approx(found["turns"] * past_sessions.USD_A_TURN)
        assert [source["turns"] for source in found["sources"].values()] == [180, 0, 90, 90]
        assert {part: ms for part, ms in found["slow_turns"][0]["split"].items() if ms} == {
            "prep": 300,
            "model": 2700,
            "tool": 2000,
        }
        assert [(tool["name"], tool["calls"], tool["failures"]) for tool in found["tools"]] == [
            ("web_search", 360, 120)
        ]
        assert (found["cache"]["hit_rate"], found["findings"][0]["id"]) == (0.9, "failing_tool")
        assert [text for text in (past_sessions.SECRET, past_sessions.PHONE) if text in json.dumps(found)] == []
        assert 10 < gateway.json("history", "--days", "1")["sessions"] < 30

    def test_history_of_real_turns(self, gateway):
        assert_history_matches_the_model(reset(gateway))

    def test_settings(self, gateway, tmp_path):
        assert_every_setting_is_accepted(gateway, "2026.7.1-2", tmp_path)

    def test_a_run(self, gateway):
        assert_a_full_run(reset(gateway), "2026.7.1-2")

    @pytest.mark.long
    def test_a_retry_by_the_providers_library_is_not_called_a_wait(self, gateway):
        refusals = [Reply(status=429, headers={"Retry-After": "4"})]

        def refuse_once(request):
            return refusals.pop() if refusals and request.get_texts("tool") else answers.answer_benchmark(request)

        reset(gateway).model.behaviour.script = refuse_once
        metrics = gateway.json("run", "--rounds", "1")["metrics"]
        turns = [Turn.model_validate(sample["turn"]) for sample in metrics["samples"]]
        (retried,) = (turn for turn in turns if "retried" in turn.marks)
        assert [(call.error, call.http_status) for call in retried.calls if call.failed] == [("rate_limit", 429)]
        assert retried.sum_by_phase()["retry"] >= 4000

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


def test_an_untested_release_goes_without_a_key_of_ours_that_it_does_not_know():
    """The newest release under the name of an older one, which is given the key that the older ones take."""
    disguised = replace(provision.install_openclaw(PINNED_VERSION), version="2026.7.99")
    with create_temporary_home() as home, PrivateGateway(disguised, {}, home) as gateway:
        assert "pricing" in gateway.endpoint.config.data["models"]
        gateway.start()
        assert "pricing" not in gateway.endpoint.config.data["models"]
