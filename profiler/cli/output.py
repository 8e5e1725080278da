"""Where a command's words go, and the two options that every command takes."""

import json
import sys
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any, TypeVar

import click

from ..core.errors import ClawprofError
from ..core.json_access import Json
from ..openclaw.agent_shell import run_by_agent
from ..render.text import LANGUAGES, Translator, locale_language
from . import skill_protocol

Function = TypeVar("Function", bound=Callable[..., Any])


@dataclass
class Output:
    as_json: bool = False
    for_agent: bool = False
    as_markdown: bool = False
    say: Translator = field(default_factory=lambda: Translator(locale_language()))

    def data(self, content: Json) -> None:
        """The one object on standard output."""
        text = skill_protocol.line(content) if self.for_agent else json.dumps(content, ensure_ascii=False, indent=2)
        try:
            text.encode(sys.stdout.encoding)
        except UnicodeEncodeError:
            text = json.dumps(content)
        print(text)

    def result(self, content: Json, line: str) -> None:
        if self.as_json:
            self.data(content)
        else:
            print(line)

    def tell(self, line: str) -> None:
        sys.stdout.flush()  # So that a log of both keeps their order.
        print(line, file=sys.stderr, flush=True)

    def ask(self, question: str) -> bool:
        """No, unless a person at a terminal says yes."""
        if run_by_agent() or not (sys.stdin and sys.stdin.isatty() and sys.stderr.isatty()):
            return False
        return click.confirm(question, default=False, err=True)

    def fetching(self, what: str) -> None:
        self.tell(self.say("progress.fetching", what=what))

    def fail(self, problem: ClawprofError, content: Json | None = None) -> int:
        """Report a problem, with whatever `content` was produced before it. Returns the exit code."""
        message = self.say.problem(problem)
        if self.for_agent:
            self.data(skill_protocol.error(message))
            return problem.exit_code
        if self.as_json:
            self.data({**(content or {}), "error": message})
        self.tell(self.say("problem", message=message))
        return problem.exit_code


def stack(*decorators: Callable[[Any], Any]) -> Callable[[Function], Function]:
    def apply(function: Function) -> Function:
        for decorator in reversed(decorators):
            function = decorator(function)
        return function

    return apply


def _set_language(context: click.Context, _: click.Parameter, language: str | None) -> None:
    if language:
        context.obj.say = Translator(language)


def _set_format(context: click.Context, _: click.Parameter, chosen: str) -> None:
    context.obj.as_markdown = chosen == "markdown"
    if context.obj.as_markdown and context.obj.as_json:
        raise click.BadParameter("markdown cannot be used with --json.")


with_format = click.option(
    "--format",
    type=click.Choice(["text", "markdown"]),
    default="text",
    callback=_set_format,
    expose_value=False,
    help="What to print. Default: text. Markdown suits a pull request or a chat.",
)
# Passes the Output as the command's first argument. `main` has already seen `--json`.
with_output = stack(
    click.option("--json", is_flag=True, expose_value=False, help="Print one JSON object, and nothing else."),
    click.option(
        "--lang",
        type=click.Choice(LANGUAGES),
        callback=_set_language,
        is_eager=True,
        expose_value=False,
        help="Language of the output. Default: from the locale.",
    ),
    click.pass_obj,
)
