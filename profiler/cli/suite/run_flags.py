"""The flags of a suite run. `suites.option_sources` validates them, together with the YAML form."""

from collections.abc import Callable
from typing import Any

import click

from ...openclaw.config import config_file
from ...suites import option_sources, registry
from ...suites.run_options import Flag, RawOptions, collect_fields, is_list, spell_flag
from ..output import Function, combine_decorators


def add_suite_flags(command: str) -> Callable[[Function], Function]:
    """Give a command the flags that the suites declare for it."""
    options = [
        click.option(
            spell_flag(name),
            metavar=flag.metavar,
            help=flag.help,
            multiple=is_list(field),
            is_flag=field.annotation is bool,
        )
        for name, field in collect_fields(registry.load_option_types()).items()
        for flag in field.metadata
        if isinstance(flag, Flag) and command in flag.commands
    ]
    return combine_decorators(*options)


compare = click.option("--compare", metavar="RUN_DIR", help="Pair the result with an earlier run's, task by task.")
grader_parallel = click.option("--grader-parallel", metavar="N", help="Attempts graded at once. Default: 2.")
no_sandbox = click.option("--no-sandbox", is_flag=True, help="Run unconfined, with all your own rights.")
agreed = click.option("--yes", "agreed", is_flag=True, help="mine: agree to send your turns, without being asked.")
destination = combine_decorators(
    click.option("--output", metavar="DIR", help="Where runs go. Default: suites/ in CLAWPROF_HOME."),
    click.option("--run-name", metavar="NAME", help="The run's folder. Default: the suite and the time."),
)
selection = combine_decorators(
    click.option("--variant", "--bench-variant", "variant", metavar="NAME", help="all, automated-only, core or hard."),
    click.option("--task", "--bench-task-id", "task", multiple=True, metavar="ID", help="Only these, in this order."),
    click.option("--category", "--bench-category", "category", multiple=True, metavar="NAME", help="Only these."),
)
limits = combine_decorators(
    click.option("--max-cost", metavar="USD", help="Stop before the total, with the judge's, passes this."),
    click.option("--max-tokens", metavar="N", help="The same, in tokens. Default: several times the estimate."),
)
run = combine_decorators(
    click.argument("suite", metavar="NAME", required=False),
    click.option("--bench", hidden=True),
    click.option(
        "--model", multiple=True, metavar="REF", help="provider/model; each gets a run. Default: your agent's."
    ),
    click.option(
        "--model-config", metavar="FILE", help="Providers as in OpenClaw's config, with ${NAME} placeholders."
    ),
    click.option("--api-base", metavar="URL", help="The model's OpenAI-compatible server. Its key is MODEL_API_KEY."),
    click.option("--thinking", metavar="LEVEL", help="Thinking level, such as off or high."),
    add_suite_flags("run"),
    selection,
    click.option("--samples", metavar="N", help="Attempts at each task. Default: 1."),
    click.option(
        "--parallel", metavar="N", help="Workers, each with its own gateway. Default: 1; for cua and mine, 4 requests."
    ),
    grader_parallel,
    click.option(
        "--timeout-multiplier",
        "--bench-timeout-multiplier",
        "timeout_multiplier",
        metavar="X",
        help="Scale each time limit.",
    ),
    click.option("--scheduler", metavar="ADDRESS", help="Make the attempts on this Dask cluster."),
    limits,
    click.option("--max-attempt-tokens", metavar="N", help="End one attempt at this. Default: 2,000,000."),
    click.option("--max-requests", metavar="N", help="The most requests to the model at once, from all workers."),
    destination,
    click.option("--resume", is_flag=True, help="Go on with --run-name, or with the latest run."),
    click.option("--retry-errors", is_flag=True, help="Resume, and redo what was skipped or lost to a fault."),
    compare,
    no_sandbox,
    click.option("--config", metavar="YAML", help="These options, from a file."),
    click.option("--extra-config", multiple=True, metavar="YAML", help="More of them, overriding --config."),
)


def merge_with_files(flags: dict[str, Any], user: config_file.Config) -> RawOptions:
    files = filter(None, [flags.pop("config", None), *flags.pop("extra_config", ())])
    flags["suite"] = flags.pop("bench", None) or flags["suite"]
    return option_sources.merge(flags, files, user.env)
