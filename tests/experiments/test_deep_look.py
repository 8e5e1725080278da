"""Halving, on comparisons that are made up from which extensions each side has."""

import asyncio
from dataclasses import replace
from types import SimpleNamespace

import pytest

from profiler.cli.experiments import lifecycle
from profiler.core.errors import Interrupted, Unavailable
from profiler.experiments import deep_look
from profiler.experiments.mock.cache import CacheBreak
from profiler.experiments.mock.comparison import Comparison
from profiler.experiments.mock.snapshot import agrees_with_report
from profiler.experiments.options import ExperimentOptions
from profiler.openclaw.clone import extensions
from profiler.render.text import Translator
from tests.support.mock_turns import comparison, hook, snapshot
from tests.support.samples import write


@pytest.fixture
def look(original, home, monkeypatch):
    def run(ms=None, tokens=None, breaker=None, traced=(), unmeasured=None, problem=None, stopped=None, hooks=()):
        """`ms`, `tokens` and `breaker` are what plugins do unseen by the tracer."""
        for number in range(10):
            write(home / f".openclaw/extensions/p{number}/openclaw.plugin.json", {"id": f"p{number}"})
        for name in hooks:
            write(home / f".openclaw/hooks/{name}/HOOK.md", f"---\nname: {name}\n---\n")
        compared = []

        def describe(source):
            names = {name for _, name in extensions.list_extensions(source)}
            own = 10_000 + sum(count for name, count in (tokens or {}).items() if name in names)
            found = CacheBreak(("builtin", ""), 400, 100, ()) if breaker in names else None
            waited = sum(time for name, time in (ms or {}).items() if name in names)
            waited += sum(call.waited_until for call in traced if call.owner in names)
            return snapshot({("builtin", ""): own}, found, unmeasured=unmeasured), waited

        async def compare(a, b, *_):
            (whole, whole_ms), (without, without_ms) = describe(a), describe(b)
            compared.append(b)
            if problem and len(compared) > 1:
                return Comparison(error=problem)
            return replace(comparison(without_ms - whole_ms, a=whole, b=without, traced=traced), stopped=stopped)

        monkeypatch.setattr(deep_look, "compare_on_mock", compare)
        source = replace(original({"hooks": {"internal": {"enabled": True}}}), runs_hooks=True)
        work = deep_look.DeepLook(ExperimentOptions(), source, [])
        asyncio.run(work.run(SimpleNamespace(on_stage=lambda *_, **__: None), None))
        return lifecycle.build_view(work, Translator("en")).as_json(), len(compared)

    return run


def test_what_the_tracer_explains_takes_one_comparison(look):
    result, comparisons = look(traced=[hook("p8", ms=700)])
    slowest = result["prep"][0]
    assert (slowest["owner"], slowest["ms"], slowest["source"], comparisons) == ("p8", 700, "measured", 1)
    assert (len(result["prep"]), result["cache_break"]) == (10, None)


def test_halving_finds_three_owners_that_the_tracer_does_not_see(look):
    result, _ = look(ms={"p8": 600}, tokens={"p5": 1000}, breaker="p2")
    slowest, parts = result["prep"][0], {part["name"]: part["tokens"] for part in result["context"]["parts"]}
    assert (slowest["owner"], slowest["ms"], slowest["source"]) == ("p8", pytest.approx(600, abs=50), "estimated")
    assert (parts, result["cache_break"]["owner"]) == ({"": 10_000, "p5": 1000}, "p2")


def test_two_unseen_delays_are_told_apart(look):
    result, _ = look(ms={"p1": 300, "p7": 600})
    found = {share["owner"]: share["ms"] for share in result["prep"] if share["ms"]}
    assert found == {"p1": pytest.approx(300, abs=60), "p7": pytest.approx(600, abs=60)}


def test_a_delay_that_all_share_is_laid_at_no_single_owner(look):
    result, _ = look(ms={f"p{number}": 40 for number in range(10)})
    assert max(share["ms"] or 0 for share in result["prep"]) < 140
    assert result["prep_ms"]["unowned"]["reply"] == pytest.approx(400, abs=60)


@pytest.mark.parametrize(
    ("case", "expected"),
    [
        ({}, (0, "estimated")),
        ({"ms": {"own": 900}}, (pytest.approx(900, abs=60), "estimated")),
        ({"stopped": "max_seconds"}, (None, None)),
        ({"ms": {"own": 900}, "problem": Interrupted("interrupted_early")}, (None, None)),
    ],
)
def test_a_hook_cannot_be_traced_so_its_time_is_estimated_or_unknown(look, case, expected):
    result, _ = look(traced=[hook("p3", ms=2)], hooks=["own"], **case)
    times = {share["owner"]: (share["ms"], share["source"]) for share in result["prep"]}
    assert (times["own"], times["p4"]) == (expected, (0, "measured"))
    assert [one["reason"] for one in result["not_measured"]] == ["undecided"] * (expected[0] is None)
    assert ("nothing that you added" in result["headline"]) == (not case)


def test_a_plugin_that_could_not_reach_its_service_has_no_time_and_the_set_up_is_not_called_healthy(look):
    result, _ = look(traced=[hook("p3", ms=2)], unmeasured={("plugin", "p3"): "service"})
    assert [share["ms"] for share in result["prep"] if share["owner"] == "p3"] == [None]
    assert "not everything could be measured" in result["headline"]


@pytest.mark.parametrize(
    ("problem", "stopped"),
    [(Interrupted("interrupted_early"), "interrupted"), (Unavailable("mock_turn_failed", reason="?"), "failed")],
)
def test_a_halving_that_is_cut_short_says_why_and_keeps_the_rest(look, problem, stopped):
    result, _ = look(ms={"p8": 600}, problem=problem)
    assert (result["stopped"], result["prep_ms"]["unowned"]["reply"]) == (stopped, pytest.approx(600, abs=60))


@pytest.mark.parametrize(("reported", "agrees"), [(10_200, True), (15_000, True), (6000, False), (25_000, False)])
def test_the_requests_size_is_held_against_openclaws_report(reported, agrees):
    breakdown = snapshot({("builtin", ""): 10_000, ("plugin", "p5"): 5000}).survey.breakdown
    assert agrees_with_report(breakdown.model_copy(update={"own_count": reported})) == agrees
