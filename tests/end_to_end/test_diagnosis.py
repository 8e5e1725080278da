"""Findings, the bill and history on the newest release. benchmarks/faults.py has the slow cases."""

import asyncio
from dataclasses import replace

import pytest

from profiler.openclaw.config.suggested_settings import SUGGESTED_SETTINGS
from profiler.openclaw.releases import PINNED_VERSION
from profiler.openclaw.rpc import client, facts
from profiler.openclaw.rpc.identity import READER
from tests.end_to_end.conftest import reset
from tests.support import planted_faults
from tests.support.onboarding import change_config
from tests.support.rig import running, vocabulary
from tests.support.run_assertions import assert_every_setting_is_accepted, assert_history_matches_the_model

pytestmark = pytest.mark.gateway


def found(result):
    """Without what a slow or busy test machine adds."""
    return [f["id"] for f in result["findings"] if f["id"] not in ("busy_host", "slow_prep", "slow_chat_prep")]


@pytest.fixture(scope="module")
def baseline(newest_gateway):
    planted_faults.settle(newest_gateway)
    result = reset(newest_gateway).json("run", "--rounds", "1")
    assert found(result) == []
    return result["metrics_file"]


@pytest.mark.parametrize("name", ["slow search", "large SOUL.md", pytest.param("100 skills", marks=pytest.mark.long)])
def test_a_planted_fault_is_found(baseline, rig, name):
    result = planted_faults.measure(rig, planted_faults.FAULTS[name], baseline)
    changed = [difference["what"] for difference in result["comparison"]["differences"]]
    assert found(result) == [planted_faults.FAULTS[name].finding]
    assert changed == {"slow search": [], "large SOUL.md": ["file"], "100 skills": ["skills"]}[name]


def test_doctor_bills_a_file_as_it_is_now(rig):
    counting = {"CLAWPROF_VOCABULARY": str(vocabulary())}
    planted_faults.settle(rig)
    reset(rig).chat("hello")
    before = rig.json("doctor", **counting)["context"]
    assert (before["total_tokens"], before["total_source"]) == (rig.model.served[0].prompt_tokens, "measured")
    with planted_faults.FAULTS["large SOUL.md"].plant(rig):
        after, printed = rig.json("doctor", **counting), rig.cli("doctor").stdout
    assert "file, truncated" in printed
    assert (after["context"]["parts"][0]["name"], after["context"]["total_source"]) == ("SOUL.md", "estimated")
    assert after["context"]["truncated"] == [{"name": "SOUL.md", "chars": 25_999, "kept_chars": 20_000}]
    assert (found(after), len(rig.model.served)) == (["large_file"], 1)


def test_a_changed_config_is_not_measured_by_an_older_chat_and_the_next_run_names_the_tools():
    def look():
        checkup = rig.json("doctor")
        state = next(check["state"] for check in checkup["checks"] if check["id"] == "prompt")
        return state, checkup["context"]["total_source"], checkup["context"]["total_tokens"]

    with running(behaviour=replace(planted_faults.HEALTHY)) as rig:
        rig.json("run", "--rounds", "1")
        before = str(max(rig.results.glob("*.json")))
        rig.chat("hello")
        rig.gateway.stop()
        change_config(rig, {"tools": {"toolSearch": False}})
        (rig.workspace / "SOUL.md").write_text("Be brief.")  # OpenClaw then deletes BOOTSTRAP.md at the next turn.
        rig.gateway.start()
        assert look()[:2] == ("warning", "estimated")
        rig.model.served.clear()
        result = rig.json("run", "--rounds", "1", "--compare", before)
        assert look() == ("ok", "measured", rig.model.served[0].prompt_tokens)
    changed = {one["name"] or one["what"] for one in result["comparison"]["differences"]}
    assert (changed, found(result)) == ({"tools", "SOUL.md", "BOOTSTRAP.md"}, ["many_tools"])


def test_history(rig):
    assert_history_matches_the_model(rig)


def test_settings(rig, tmp_path):
    async def known():
        async with client.connect(rig.gateway.endpoint, READER) as connection:
            return await facts.fetch_known_settings(connection)

    assert_every_setting_is_accepted(rig, PINNED_VERSION, tmp_path)
    assert asyncio.run(known()) == list(SUGGESTED_SETTINGS)  # As an untested release is asked.


@pytest.mark.long
def test_a_heartbeat_and_an_mcp_server_without_tool_search():
    settings = planted_faults.mcp(100, 0) | planted_faults.HEARTBEAT | {"tools": {"toolSearch": False}}
    with planted_faults.gateway(settings, then=planted_faults.wait_for_heartbeats)(None) as rig:
        checkup, past = rig.json("doctor"), rig.json("history")
    assert sorted(found(checkup)) == ["heartbeat", "large_mcp"]
    assert next(part["tokens"] for part in checkup["context"]["parts"] if part["name"] == "tracker") > 10_000
    assert past["sources"]["heartbeat"]["turns"] >= 2
    assert past["sources"]["chat"]["turns"] == 1
