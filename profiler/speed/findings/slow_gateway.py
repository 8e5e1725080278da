"""Findings about OpenClaw itself, its tools and the machine under it."""

from collections.abc import Iterator

from ...core.turn import Stage
from ...openclaw.config.suggested_settings import SettingSuggester
from ...openclaw.events.messages import OWN_RUNTIME
from ...openclaw.releases import PINNED_VERSION
from ..results.schema import CHAT, FOLLOW_UP, TESTS, Host, Result
from .finding import Finding, TextRef, text_ref
from .timing import Timing

SLOW_PREP_MS = 1500
# Another runtime starts a process or a thread for each new session, which takes up to two seconds when all is well.
SLOW_RUNTIME_PREP_MS = 4000
# The skill sees one turn of an ordinary session, and one turn can be slow by chance.
SLOW_SINGLE_PREP_MS = 5000
SLOW_SEARCH_MS = 2000
HIGH_MEMORY_MB = 3000
HIGH_CPU_PCT = 50
STALL_MS = 1000
# A gateway is busy for its first minutes, so its CPU use and stalls are judged only after this long.
STARTUP_S = 1800
_MCP_STAGE = "bundle-tools"


def diagnose_gateway(timing: Timing, suggester: SettingSuggester) -> Iterator[Finding | TextRef]:
    result = timing.result
    yield from _diagnose_failures(result)
    yield from _diagnose_preparation(timing, suggester)
    yield from _diagnose_chat_preparation(timing, suggester)
    if result.tool_exec_ms is not None and result.tool_exec_ms < SLOW_SEARCH_MS:
        yield text_ref("search", search_ms=result.tool_exec_ms)
    elif result.tool_exec_ms is not None:
        ms = timing.mean_per_round(
            lambda turn: sum(t.end_ms - t.start_ms for t in turn.tools if t.name == "web_search")
        )
        evidence = [text_ref("slow_search", search_ms=result.tool_exec_ms)]
        yield Finding("slow_search", evidence, [text_ref("check_network")], seconds=ms / 1000 or None)
    if result.host:
        yield from _diagnose_host(result.host)


def get_slow_prep_ms(runtime: str | None) -> float:
    return SLOW_PREP_MS if runtime in (None, OWN_RUNTIME) else SLOW_RUNTIME_PREP_MS


def _diagnose_failures(result: Result) -> Iterator[Finding]:
    failed = [test for test in result.tests if test.status in ("failed", "timeout")]
    if not failed or result.recovery_rate is None or result.recovery_rate == 1:
        return
    reasons = [str(test.reason) for test in failed]
    advice_applies = {
        "check_provider": any(reason.startswith("model_") or reason == "timeout" for reason in reasons),
        "check_tools": any(reason in ("search_failed", "command_failed", "fetch_succeeded") for reason in reasons),
    }
    is_cut = result.context is not None and result.context.fault == "cut"
    advice = [text_ref(key) for key, applies in advice_applies.items() if applies]
    advice = advice or [text_ref("fix_cut" if is_cut else "abler_model")]
    tests = ", ".join(str(test.id) for test in failed[:6])
    yield Finding(
        "failures", [text_ref("failures", tests=tests, lost_share=1 - result.recovery_rate)], advice, is_urgent=True
    )


def _describe_stage(stage: Stage | None) -> list[TextRef]:
    return [text_ref("stage", stage=stage.name, stage_ms=stage.ms)] if stage else []


def _diagnose_preparation(timing: Timing, suggester: SettingSuggester) -> Iterator[Finding | TextRef]:
    result, prep_ms = timing.result, timing.result.prep_ms
    if prep_ms is None:
        return
    if prep_ms < get_slow_prep_ms(result.model.runtime):
        yield text_ref("prep", prep_ms=prep_ms)
        return
    servers, stage = result.setup.mcp_servers if result.setup else [], timing.find_slowest_stage(*TESTS)
    evidence = [text_ref("slow_prep", prep_ms=prep_ms), *_describe_stage(stage)]
    seconds = timing.ms_by_phase["prep"] / 1000 or None
    # MCP servers start once for each session, so a second message does not wait for them.
    follow_up_ms = timing.compute_probe_median(FOLLOW_UP, lambda turn: turn.prep_ms)
    once_a_session = follow_up_ms is not None and follow_up_ms <= prep_ms / 2
    if servers and (stage.name == _MCP_STAGE if stage else once_a_session):
        evidence += [text_ref("once_a_session", again_ms=follow_up_ms)] if once_a_session else []
        settings = suggester.suggest("mcp_off", servers[0]) if len(servers) == 1 else []
        advice = [text_ref("mcp_start", servers=", ".join(servers[:8]))]
        yield Finding("slow_mcp_start", evidence, advice, seconds=seconds, settings=settings)
        return
    if result.model.runtime not in (None, OWN_RUNTIME):
        advice = [text_ref("runtime_start", runtime=result.model.runtime)]
    elif suggester.release.is_at_least(2026, 9, 6):
        advice = [text_ref("bisect_plugins")]
    else:
        advice = [text_ref("upgrade", version=suggester.release.version, newest=PINNED_VERSION)]
    yield Finding("slow_prep", evidence, advice, seconds=seconds)


def _diagnose_chat_preparation(timing: Timing, suggester: SettingSuggester) -> Iterator[Finding | TextRef]:
    result = timing.result
    chat_ms, subagent_ms = result.chat_prep_ms, result.prep_ms
    # A gateway's first turn is slow for reasons of its own.
    if chat_ms is None or subagent_ms is None or "cold_gateway" in result.notes:
        return
    if chat_ms - subagent_ms < max(get_slow_prep_ms(result.model.runtime), subagent_ms):
        if chat_ms - subagent_ms < SLOW_PREP_MS:
            yield text_ref("hooks", chat_ms=chat_ms, child_ms=subagent_ms)
        return
    # A hook delays every chat, while a gateway that stalls now and then delays only some.
    preparations = [turn.prep_ms for turn in result.select_turns(CHAT) if turn.prep_ms is not None]
    if min(preparations, default=chat_ms) - subagent_ms < (SLOW_PREP_MS if preparations else SLOW_SINGLE_PREP_MS):
        return
    # The runtime's and the provider's plugins serve subagents too, so they cannot be why a chat is slower.
    serving = (result.model.runtime, result.model.provider)
    plugins = [name for name in result.setup.plugins if name not in serving] if result.setup else []
    suspects = [name for name in plugins if "mem" in name.lower()]
    evidence = [
        text_ref("slow_chat", chat_ms=chat_ms, child_ms=subagent_ms),
        *_describe_stage(timing.find_slowest_stage(CHAT)),
    ]
    evidence += [] if result.select_turns(CHAT) else [text_ref("one_turn")]
    advice = [
        text_ref("hooks"),
        *([text_ref("plugins", plugins=", ".join((suspects or plugins)[:8]))] if plugins else []),
    ]
    yield Finding(
        "slow_chat_prep",
        evidence,
        advice,
        seconds=(chat_ms - subagent_ms) / 1000,
        seconds_per="chat_turn",
        settings=suggester.suggest("plugin_off", suspects[0]) if len(suspects) == 1 else [],
    )


def _diagnose_host(host: Host) -> Iterator[Finding | TextRef]:
    if host.busy:
        evidence = [text_ref("busy_cpu", cpu_share=host.other_cpu_pct / 100)] if host.other_cpu_pct else []
        evidence += [text_ref("swapping", rate=f"{host.swap_in_mb_s:.1f}")] if host.swap_in_mb_s else []
        yield Finding("busy_host", evidence, [text_ref("quiet_machine")], is_urgent=True)
    elif host.other_cpu_pct is not None:
        yield text_ref("machine", cpu_share=host.other_cpu_pct / 100)
    is_past_startup, hours = (host.gateway_uptime_s or 0) >= STARTUP_S, f"{(host.gateway_uptime_s or 0) / 3600:,.1f}"
    strain = []
    if (host.gateway_rss_mb or 0) >= HIGH_MEMORY_MB:
        strain.append(text_ref("swollen", rss=f"{host.gateway_rss_mb:,.0f}", hours=hours))
        strain += [text_ref("heap", heap=f"{host.gateway_heap_mb:,.0f}")] if host.gateway_heap_mb else []
    if is_past_startup and (cpu_pct := host.gateway_lifetime_cpu_pct or 0) >= HIGH_CPU_PCT:
        strain.append(text_ref("spinning", cpu_share=cpu_pct / 100, hours=hours))
    stall_ms = (host.event_loop_delay_ms or 0) if is_past_startup else 0
    strain += [text_ref("stalling", delay_ms=stall_ms)] if stall_ms >= STALL_MS else []
    if strain:
        yield Finding("gateway_strain", strain, [text_ref("restart")], is_urgent=stall_ms >= STALL_MS)
