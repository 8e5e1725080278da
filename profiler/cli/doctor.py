"""`clawprof doctor`."""

from dataclasses import asdict
from functools import partial

import click

from ..core.errors import BadInput, ClawprofError
from ..core.json_access import Json
from ..openclaw.config import config_file
from ..openclaw.rpc import client, endpoint
from ..render.report import Report
from ..render.text import plain
from ..speed import preflight
from ..speed.findings.diagnose import diagnose
from ..speed.measurement import host, initial_context
from ..speed.plan import BenchmarkPlan
from ..speed.report import doctor_view
from ..speed.report.advice import Advisor
from ..speed.report.doctor_view import Check
from ..speed.report.prompt_table import PromptTable
from ..speed.results import baselines, store
from ..speed.results.prompt_breakdown import PromptBreakdown
from ..speed.results.schema import Model, Result
from ..speed.scoring.formula import compute_score
from ..usage.report.stall_report import build_stall_section, stall_as_json
from ..usage.stall import Stall, run_unless_stalled
from . import options, signals
from .output import Output, with_output
from .usage import stalled


async def _examine(
    agent: str | None, connection: client.Connection
) -> tuple[preflight.Preflight, PromptBreakdown, float | None]:
    """Run the preflight, break down the prompt, and estimate the last run's score with today's prompt."""
    checked = await preflight.run_preflight(connection, BenchmarkPlan(agent=agent))
    last = store.load_last_scored(checked.model_label) or Result()
    if breakdown := initial_context.get_newer_breakdown(checked, last):
        checked = checked.with_prompt_tokens(breakdown.total_tokens)
    else:
        breakdown = await initial_context.fetch_current_breakdown(connection, checked, last)
    score = compute_score(last)
    points = score.exact * (last.initial_ctx_tokens or 0) / breakdown.total_tokens if score else None
    return checked, breakdown, points


@click.command()
@options.agent
@stalled.wait
@click.option(
    "--deep", is_flag=True, help="Find who owns the prompt, a cache break and the preparation time, on a private copy."
)
@options.number("--max-seconds", "With --deep: seconds after which a comparison of two copies ends", 180)
@options.no_sandbox
@options.detach
@with_output
def doctor(
    output: Output, agent: str | None, wait: int, deep: bool, max_seconds: int, no_sandbox: bool, detach: bool
) -> int:
    """Check that the benchmark can run, and show what fills the prompt. Calls no model."""
    if deep:
        # These are imported here, since a plain `doctor` has five seconds to report a stall.
        from ..experiments.options import ExperimentOptions
        from .experiments.lifecycle import ExperimentRequest
        from .experiments.running import run_experiment

        request = ExperimentRequest("deep", ExperimentOptions(agent, max_seconds, no_sandbox=no_sandbox))
        return run_experiment(request, output, detach=detach)
    if no_sandbox or detach:
        raise click.UsageError("--no-sandbox and --detach go with --deep.", click.get_current_context())
    say, gateway = output.say, endpoint.find_endpoint(config_file.load())
    found = signals.run(run_unless_stalled(gateway, wait, partial(_examine, agent), stalled.announce_start(output)))
    if isinstance(found, Stall):
        alert = build_stall_section(found, say)
        data = {"checks": [asdict(Check("gateway", "error", alert.title))], "gateway": stall_as_json(found)}
        return output.show(Report(None, [], data, alert), found.to_error())
    checked, breakdown, points = found
    facts = checked.facts
    idle_result = Result(
        model=Model(runtime=checked.runtime),
        system=checked.system,
        setup=checked.setup,
        host=host.measure_idle_gateway(checked.gateway_process, facts),
        context=breakdown,
    )
    advisor = Advisor(diagnose(idle_result), say)
    prompt_table = PromptTable(breakdown, say, facts.describe_model(facts.model).usd_per_million_input, points)
    problem: ClawprofError | None = None
    try:
        store.check_writable()
    except BadInput as error:
        problem = error
    checks = [
        Check("address", "ok", plain(gateway.address)),
        *doctor_view.build_gateway_checks(checked, breakdown, say),
        Check("results", "error" if problem else "ok", plain(store.get_results_dir())),
        Check("baselines", "ok", plain(baselines.find_folder())),
    ]
    content: Json = {
        "checks": [asdict(check) for check in checks],
        "system": checked.system.model_dump() | {"system_prompt_tokens": breakdown.total_tokens},
        "sources": {"system_prompt_tokens": breakdown.total_source},
        "setup": checked.setup.model_dump(),
        "can_spawn": facts.spawn_blocking_key is None,
        "context": prompt_table.as_json(),
        **advisor.as_json(),
    }
    sections = [doctor_view.checks_section(checks, say), prompt_table.section(parts_in_text=True), advisor.section()]
    return output.show(Report(None, sections, content), problem)
