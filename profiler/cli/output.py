"""Where a command's output goes, and the options that every command takes."""

import json
import logging
import sys
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, Any, TypeVar

import click

from .. import VERSION
from ..core.error_log import log_traceback
from ..core.errors import ClawprofError
from ..core.json_access import Json
from ..openclaw.agent_shell import is_run_by_agent
from ..render.text import LANGUAGES, Translator, locale_language
from . import skill_protocol, verbose_log

_log = logging.getLogger(__name__)

if TYPE_CHECKING:
    from ..render.report import Report

Function = TypeVar("Function", bound=Callable[..., Any])


@dataclass
class Output:
    as_json: bool = False
    for_agent: bool = False
    as_markdown: bool = False
    wants_card: bool = False
    say: Translator = field(default_factory=lambda: Translator(locale_language()))

    def data(self, content: Json) -> None:
        """Print the command's one JSON object on standard output."""
        text = skill_protocol.line(content) if self.for_agent else json.dumps(content, ensure_ascii=False, indent=2)
        try:
            text.encode(sys.stdout.encoding)
        except UnicodeEncodeError:
            text = json.dumps(content)
        print(text)

    def show(self, report: "Report", problem: ClawprofError | None = None) -> int:
        """Print a report in the chosen format, then the problem that cut its work short. Return the exit code."""
        if self.wants_card:
            report = self._add_card(report)
        # Each renderer is imported only when it is used, so that `next` and `--json` start fast.
        if self.as_markdown:
            from ..render.markdown import render_markdown

            print(render_markdown(report, self.say))
            for line in report.files:
                self.tell(line)
        elif not self.as_json:
            from ..render.terminal import print_report

            print_report(report, self.say)
        if problem:
            return self.fail(problem, report.data)
        if self.as_json:
            self.data(report.data)
        return 0

    def _add_card(self, report: "Report") -> "Report":
        """Draw the report's card, if it has one. An agent is given the line that attaches it to a reply."""
        from ..openclaw import media
        from . import cards

        path = report.card and (cards.stage if is_run_by_agent() else cards.save)(report.card, self.say)
        line = path and (media.format_directive(path) if is_run_by_agent() else self.say("file.card", path=path))
        data = report.data | {"card_file": path and str(path)}
        return replace(report, data=data, files=[*report.files, *([line] if line else [])])

    def result(self, content: Json, line: str) -> None:
        if self.as_json:
            self.data(content)
        else:
            print(line)

    def tell(self, line: str) -> None:
        sys.stdout.flush()  # This keeps the order of the two streams where both go to one file.
        print(line, file=sys.stderr, flush=True)

    def ask(self, question: str) -> bool:
        """Ask a yes-or-no question. The answer is no unless a person at a terminal says yes."""
        if is_run_by_agent() or not (sys.stdin and sys.stdin.isatty() and sys.stderr.isatty()):
            return False
        return click.confirm(question, default=False, err=True)

    def fetching(self, what: str) -> None:
        self.tell(self.say("progress.fetching", what=what))

    def fail(self, problem: ClawprofError, content: Json | None = None) -> int:
        """Report a problem, with whatever `content` was produced before it, and return the exit code."""
        log_traceback(problem)
        message = self.say.problem(problem)
        if self.for_agent:
            self.data(skill_protocol.error(message))
            return problem.exit_code
        if self.as_json:
            self.data({**(content or {}), "error": message})
        self.tell(self.say("problem", message=message))
        return problem.exit_code


def combine_decorators(*decorators: Callable[[Any], Any]) -> Callable[[Function], Function]:
    def apply(function: Function) -> Function:
        for decorator in reversed(decorators):
            function = decorator(function)
        return function

    return apply


def _set_language(context: click.Context, _: click.Parameter, language: str | None) -> None:
    if language:
        context.obj.say = Translator(language)


def _set_verbose(context: click.Context, _: click.Parameter, verbose: bool) -> None:
    if verbose:
        verbose_log.start()
        _log.debug(
            "%s, version %s, on Python %s (%s)", context.command_path, VERSION, sys.version.split()[0], sys.platform
        )


def _set_format(context: click.Context, _: click.Parameter, output_format: str) -> None:
    context.obj.as_markdown = output_format == "markdown"
    if context.obj.as_markdown and context.obj.as_json:
        raise click.BadParameter("markdown cannot be used with --json.")


def _set_card(context: click.Context, _: click.Parameter, wanted: bool) -> None:
    context.obj.wants_card = wanted


with_card = click.option(
    "--card", is_flag=True, callback=_set_card, expose_value=False, help="Also draw a PNG card that is safe to share."
)
with_format = click.option(
    "--format",
    type=click.Choice(["text", "markdown"]),
    default="text",
    callback=_set_format,
    expose_value=False,
    help="What to print. Default: text. Markdown suits a pull request or a chat.",
)
# This decorator passes the Output as the command's first argument. `main` has already seen `--json`.
with_output = combine_decorators(
    click.option("--json", is_flag=True, expose_value=False, help="Print one JSON object, and nothing else."),
    click.option(
        "--lang",
        type=click.Choice(LANGUAGES),
        callback=_set_language,
        is_eager=True,
        expose_value=False,
        help="Language of the output. Default: from the locale.",
    ),
    click.option(
        "--verbose",
        is_flag=True,
        callback=_set_verbose,
        is_eager=True,
        expose_value=False,
        help="Log each step to standard error. The log holds no keys, prompts or replies.",
    ),
    click.pass_obj,
)
