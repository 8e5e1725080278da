"""Build a metrics file from a run's samples and its set-up."""

from collections import Counter

from ...core.turn import UNTIMED, Turn
from ...openclaw.events.adapters import KNOWN_RUNTIMES
from .. import prompts
from ..plan import BenchmarkPlan
from ..preflight import ROUND_TESTS, Preflight
from ..results.prompt_breakdown import PromptBreakdown
from ..results.schema import (
    BARE,
    CHAT,
    GENERATION,
    SCHEMA_VERSION,
    SEARCH,
    SIMULATED_MODEL,
    TESTS,
    BenchmarkRun,
    Host,
    Model,
    Result,
    Sample,
    select_timed_turns,
)
from . import figures, output_counts, overlap

# A mark on any scored turn becomes a note on the whole result.
_MARK_NOTES = (
    "usage_estimated",
    "output_overcounted",
    "held_back",
    "fallback",
    "retried",
    "queued",
    "overlap",
    "other_activity",
    "reasoning_unseen",
    "request_inferred",
    "spawn_inferred",
)
# The skill has no warm-up turn, and a gateway is slower for about its first minute.
_WARM_AFTER_S = 90


def build_result(
    run: BenchmarkRun,
    plan: BenchmarkPlan,
    preflight: Preflight,
    samples: list[Sample],
    context: PromptBreakdown | None,
    chat_prep_ms: float | None,
    host: Host | None,
) -> Result:
    test_turns = select_timed_turns(samples, *ROUND_TESTS)
    calls_by_model = _count_models(test_turns)
    # The result is named after the model that answered the generation test, which gives most of the score.
    leading = _count_models(select_timed_turns(samples, GENERATION)) or calls_by_model
    name, asked = leading.most_common(1)[0][0] if leading else (preflight.model_label,) * 2
    as_asked = asked.partition("/")[2] == preflight.model_label.partition("/")[2]
    model_info = preflight.facts.describe_model(preflight.model if as_asked else asked)
    runtime = Counter(turn.runtime for turn in test_turns).most_common(1)[0][0] if test_turns else preflight.runtime
    # The prompt breakdown is that of an ordinary session, whose model may differ from the subagents'.
    priced_model = model_info if plan.model else preflight.facts.describe_model(preflight.facts.model)
    samples = overlap.correct_for_overlap(samples, local_model=model_info.local)
    output_counts.correct_output_counts(
        [sample.timed_turn for sample in samples if sample.timed_turn and sample.test != BARE]
    )
    rounds = _select_scored_rounds(samples)
    scored = [sample for one_round in rounds for sample in one_round]
    ctx_tokens, tool_source = context.total_tokens if context else None, figures.choose_tool_tests(scored)
    chats = [sample for sample in samples if sample.test == CHAT]
    overall = figures.compute_figures(scored + chats, ctx_tokens, tool_source)
    overall.chat_prep_ms = overall.chat_prep_ms or chat_prep_ms
    result = Result(
        **overall.model_dump(),
        schema_version=SCHEMA_VERSION,
        sources=figures.classify_sources(overall, scored, context.total_source if context else "estimated", asked),
        unknown=figures.explain_unknowns(overall, scored),
        system=preflight.system.model_copy(update={"system_prompt_tokens": ctx_tokens}),
        model=Model(
            name=name,
            context_window=model_info.context_window,
            provider=name.partition("/")[0],
            thinking=plan.thinking or preflight.facts.subagent_thinking or preflight.facts.thinking,
            requested=None if as_asked and name == asked else preflight.model_label,
            runtime=runtime,
            local=model_info.local,
            simulated=name == SIMULATED_MODEL,
            usd_per_million_input=priced_model.usd_per_million_input,
            usd_per_million_cached=priced_model.usd_per_million_cached,
        ),
        tests=[figures.summarise_test(scored, test, prompts.TEST_NAMES[plan.prompts][test]) for test in TESTS],
        run=run,
        setup=preflight.setup,
        host=host,
        context=context,
        rounds=[
            figures.compute_figures(
                group + [chat for chat in chats if chat.round == group[0].round], ctx_tokens, tool_source
            )
            for group in rounds
        ],
        samples=samples,
    )
    gaps = {
        "skipped_tests": any(sample.status == "skipped" and sample.reason != UNTIMED for sample in scored),
        UNTIMED: any(sample.turn and UNTIMED in sample.turn.marks for sample in scored),
        "unfinished_round": not rounds or len(rounds[0]) < len(ROUND_TESTS),
        "no_ttft": overall.ttft_ms is None,
        "no_tool_timing": overall.tool_avg_ms is None,
        "no_control": overall.raw_tok_s is None,
    }
    marks = {mark for turn in select_timed_turns(scored, *ROUND_TESTS) for mark in turn.marks}
    caveats = {
        "stopped_early": run.stopped is not None,
        "busy_machine": bool(host and host.busy),
        "cold_gateway": run.driver == "agent" and (preflight.facts.uptime_s or _WARM_AFTER_S) < _WARM_AFTER_S,
        "tool_from_chains": tool_source != (SEARCH,) and overall.tool_avg_ms is not None,
        "other_model": len(calls_by_model) > 1 or not (as_asked or asked.endswith(preflight.model_label)),
        "routed": name != asked,
        "context_estimated": context is not None and context.total_source == "estimated" and not context.fault,
        "prompt_miscounted": context is not None and context.fault not in (None, "unexplained"),
        **{mark: mark in marks for mark in _MARK_NOTES},
        **dict.fromkeys(result.unknown.values(), True),
        "bytes_counted": run.token_counter == "bytes/4" and result.get_source("context_ratio") == "estimated",
        "other_runtime": runtime not in KNOWN_RUNTIMES,
        "untested_release": not preflight.facts.release.is_tested,
    }
    result.partial = any(gaps.values())
    result.notes = [note for note, applies in (gaps | caveats).items() if applies]
    return Result.model_validate(result.model_dump())  # This marks default values as set, so they are written too.


def _count_models(turns: list[Turn]) -> Counter[tuple[str, str]]:
    """Count the answered calls by the model that answered and the one that OpenClaw asked, which a router changes."""
    calls = (call for turn in turns for call in turn.answered_calls if call.model)
    return Counter((call.answered_by or call.model or "", call.model or "") for call in calls)


def _select_scored_rounds(samples: list[Sample]) -> list[list[Sample]]:
    """Return the finished rounds or, if there are none, the part of the first that was done."""
    numbers = sorted({sample.round for sample in samples if sample.test in ROUND_TESTS})
    rounds = [[s for s in samples if s.round == number and s.test in ROUND_TESTS] for number in numbers]
    return [one_round for one_round in rounds if len(one_round) == len(ROUND_TESTS)] or rounds
