"""Options that several commands share."""

from collections.abc import Callable
from dataclasses import dataclass, fields
from typing import Any
from urllib.parse import urlsplit

import click

from ..core.statistics import MAX_ROUNDS
from ..speed.plan import BenchmarkPlan
from .output import Function, combine_decorators


@dataclass(frozen=True)
class ScoringOptions:
    compare: str | None = None  # Empty for `--compare` with no value.
    out: str | None = None
    save: str | None = None
    force: bool = False
    fail_on_regression: bool = False
    budget: tuple[str, ...] = ()


def split_flags(options: dict[str, Any]) -> tuple[BenchmarkPlan, ScoringOptions]:
    scoring = {field.name for field in fields(ScoringOptions)}
    return (
        BenchmarkPlan(**{key: value for key, value in options.items() if key not in scoring}),
        ScoringOptions(**{key: value for key, value in options.items() if key in scoring}),
    )


def _check_seconds(_: click.Context, __: click.Parameter, value: float) -> float:
    if not 0 < value <= 86_400:
        raise click.BadParameter("must be above 0 and at most 86400.")
    return value


def _check_url(_: click.Context, __: click.Parameter, value: str) -> str:
    try:
        parts = urlsplit(value)
    except ValueError:
        parts = urlsplit("")
    if parts.scheme not in ("http", "https") or not parts.netloc or len(value) > 500 or len(value.split()) > 1:
        raise click.BadParameter("must be an http(s) URL of at most 500 characters, without spaces.")
    return value


def _check_name(_: click.Context, __: click.Parameter, value: str | None) -> str | None:
    if value is not None and not 0 < len(value.strip()) <= 200:
        raise click.BadParameter("must have 1 to 200 characters.")
    return value and value.strip()


class _OptionWithoutExtraHelp(click.Option):
    def get_help_extra(self, ctx: click.Context) -> Any:
        return {}


def number(
    flag: str, what: str, default: int | None, maximum: int | None = None, *, default_text: str = ""
) -> Callable[[Function], Function]:
    """Declare an option that takes a whole number from 1. `default_text` says what happens without it."""
    help_text = f"{what}{f', up to {maximum:,}' if maximum else ''}. Default: {default_text or f'{default:,}'}."
    return click.option(
        flag, cls=_OptionWithoutExtraHelp, type=click.IntRange(1, maximum), default=default, metavar="N", help=help_text
    )


out = click.option("--out", metavar="FILE", help="Write the HTML report here.")
brief = click.option("--brief", is_flag=True, help="Print only the answer, in a few lines that suit a chat.")
scoring = combine_decorators(
    click.option(
        "--compare",
        is_flag=False,
        flag_value="",
        metavar="[BASELINE]",
        help="Compare with a baseline's name or path. With no value: 'default', else this model's previous result.",
    ),
    out,
    click.option("--save", metavar="NAME", help="Also keep the result as a baseline."),
    click.option("--force", is_flag=True, help="Let --save replace a baseline."),
    click.option(
        "--fail-on-regression",
        is_flag=True,
        help="Exit with 1 if the score fell by over 10% or a test was lost, and with 2 if there is no baseline.",
    ),
    click.option(
        "--budget",
        multiple=True,
        metavar="METRIC=LIMIT",
        help="Exit with 1 if a metric is worse than this, such as ttft_ms=3000 or score=500. May be repeated.",
    ),
)
agent = click.option(
    "--agent", metavar="ID", callback=_check_name, help="The agent to use. Default: the gateway's own."
)
prompts = click.option(
    "--prompts",
    type=click.Choice(["zh", "en"]),
    default=BenchmarkPlan.prompts,
    help="Language of the tests. Default: zh.",
)
timeout = click.option(
    "--timeout",
    "timeout_s",
    type=float,
    default=BenchmarkPlan.timeout_s,
    metavar="S",
    callback=_check_seconds,
    help=f"Seconds that one test may take. Default: {BenchmarkPlan.timeout_s:g}.",
)
error_url = click.option(
    "--error-url",
    default=BenchmarkPlan.error_url,
    metavar="URL",
    callback=_check_url,
    help=f"The failing page of Test 6. Default: {BenchmarkPlan.error_url}",
)
agreed = click.option(
    "--yes", "agreed", metavar="ID", help="The user has agreed to the cost that was printed with this id."
)
no_sandbox = click.option(
    "--no-sandbox", is_flag=True, help="Let the copies' plugins and MCP servers write where you can."
)
detach = click.option("--detach", is_flag=True, help="For the agent: run detached, after stating any cost in tokens.")
model = click.option(
    "--model", metavar="REF", callback=_check_name, help="provider/model to test, in place of the agent's."
)
thinking = click.option(
    "--thinking", metavar="LEVEL", callback=_check_name, help="Thinking level, such as off or high."
)


def days(default: int | None) -> Callable[[Function], Function]:
    return number("--days", "How many days to look back", default, 3650, default_text="" if default else "all")


def rounds(default: int) -> Callable[[Function], Function]:
    return number("--rounds", "Rounds of tests", default, MAX_ROUNDS)


def plan(default_rounds: int) -> Callable[[Function], Function]:
    return combine_decorators(
        rounds(default_rounds),
        agent,
        model,
        thinking,
        prompts,
        timeout,
        error_url,
        number(
            "--max-tokens",
            "Stop the run before it takes more tokens than this",
            None,
            default_text="about three times the estimate",
        ),
    )
