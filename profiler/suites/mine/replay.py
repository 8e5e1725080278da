"""Replay one turn. A call is answered from the recording or not at all, and no tool runs."""

import json
import re
from collections.abc import Awaitable, Callable, Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import date

from pydantic import Field

from ...core.json_access import Json, get_strings
from ...core.record import Count, Record
from ...llm.replies import ModelReply, ToolUse
from ...llm.requests import AnsweredCall, Message, Tool
from ...llm.tokenizer import estimate_tokens
from ...openclaw.events.call_identity import CallIdentifier, only_reads, unwrap_call, wrap_call
from ...openclaw.past.recording import RecordedCall, RecordedMessage, Recording
from .sample import Prompt

REPLAY_FILE = "replay.json"
Ask = Callable[[Sequence[Message], Sequence[Tool]], Awaitable[ModelReply]]


class TriedCall(Record):
    name: str
    arguments: Json | str  # This is text where the model wrote no JSON object.
    recorded: Count | None = None  # This is the place of the recorded call that answered it.
    is_valid: bool = True


class ReplayStep(Record):
    text: str
    calls: list[TriedCall]
    # None of the calls could be answered, so the model was shown these recorded ones as if it had made them.
    supplied: list[Count] = Field(default_factory=list)


class Replay(Record):
    steps: list[ReplayStep] = Field(default_factory=list)
    answer: str | None = None
    is_cut: bool = False  # The limit on output tokens ended its last reply.
    is_too_long: bool = False  # The conversation did not fit into the model's context.
    first_prompt_tokens: Count = 0  # This is our estimate of the rebuilt prompt.
    is_prompt_cut: bool = False  # The provider counted under half of it.

    @property
    def calls(self) -> list[TriedCall]:
        return [call for step in self.steps for call in step.calls]


def count_tokens(messages: Sequence[Message], tools: Sequence[Tool]) -> int:
    texts = [message.text for message in messages] + [json.dumps(vars(tool), ensure_ascii=False) for tool in tools]
    texts += [json.dumps(call.arguments, ensure_ascii=False) + call.result for one in messages for call in one.calls]
    return sum(map(estimate_tokens, texts))


@dataclass(frozen=True)
class Context:
    """The system prompt and the tools of one turn."""

    system: str
    tools: dict[str, Tool]

    @classmethod
    def build(cls, prompt: Prompt, allowed: Sequence[str], at_ms: float) -> "Context":
        day = date.fromtimestamp(at_ms / 1000).isoformat()
        system = re.sub(r"(?m)(?<=^Current date: )\d{4}-\d\d-\d\d", day, prompt.system)
        tools = {t["name"]: Tool(t["name"], t["description"], t["parameters"]) for t in prompt.tools}
        # Tool search stays, as the way to the allowed tools that are behind it.
        kept = (n for n in tools if not allowed or unwrap_call(n, {})[0] in allowed or n.startswith("tool_"))
        return cls(system, {name: tools[name] for name in kept})

    def route(self, name: str, arguments: Json) -> tuple[str, Json] | None:
        """Return a recorded call as this model can make it, which differs if another runtime made it."""
        inner = unwrap_call(name, arguments)
        if name in self.tools and name != wrap_call(*inner)[0]:
            return name, arguments
        if inner[0] in self.tools:
            return inner
        if wrap_call(*inner)[0] in self.tools and re.search(rf"(?m)^- {re.escape(inner[0])}\b", self.system):
            return (name, arguments) if name in self.tools else wrap_call(*inner)
        return None

    def list_missing_tools(self, recording: Recording) -> list[str]:
        """A call that failed may have named a tool that never existed."""
        missing = (call for call in recording.calls if not (call.failed or self.route(call.name, call.arguments)))
        return sorted({unwrap_call(call.name, call.arguments)[0] for call in missing})

    def convert_call(self, call: RecordedCall) -> AnsweredCall:
        name, arguments = self.route(call.name, call.arguments) or (call.name, call.arguments)
        return AnsweredCall(name, arguments, call.result, call.failed)

    def convert(self, messages: Iterable[RecordedMessage]) -> list[Message]:
        return [Message(one.role, one.text, calls=list(map(self.convert_call, one.calls))) for one in messages]


class _Answers:
    """The recorded calls that the model has not made yet."""

    def __init__(self, recording: Recording, home: str) -> None:
        self._identifier, self._calls = CallIdentifier(recording.workspace, home), recording.calls
        self._steps = [number for number, step in enumerate(recording.steps) for _ in step.calls]
        self._changing = {n for n, call in enumerate(self._calls) if not only_reads(call.name, call.arguments)}
        self.left = list(range(len(self._calls)))

    def list_available(self) -> list[int]:
        """A result holds only until something is changed, and only after the changes that came before it."""
        made = max((self._steps[n] for n in self._changing if n not in self.left), default=0)
        due = min((self._steps[n] for n in self._changing if n in self.left), default=len(self._steps))
        return [n for n in self.left if made <= self._steps[n] <= due]

    def take(self, name: str, arguments: Json) -> int | None:
        identify = self._identifier.identify
        for n in self.list_available():
            if identify(self._calls[n].name, self._calls[n].arguments) == identify(name, arguments):
                self.left.remove(n)
                return n
        return None

    def take_next_step(self) -> list[int]:
        available = self.list_available()
        taken = [n for n in available if self._steps[n] == self._steps[available[0]]]
        self.left = [n for n in self.left if n not in taken]
        return taken


def _try_call(use: ToolUse, context: Context, answers: _Answers) -> TriedCall:
    arguments: object = use.arguments
    with suppress(ValueError, RecursionError):
        arguments = json.loads(use.arguments or "{}") if isinstance(use.arguments, str) else use.arguments
        json.dumps(arguments, allow_nan=False)
        if isinstance(arguments, dict):
            tool, recorded = context.tools.get(use.name), answers.take(use.name, arguments)
            fits = tool is not None and arguments.keys() >= set(get_strings(tool.parameters, "required"))
            return TriedCall(
                name=use.name, arguments=arguments, recorded=recorded, is_valid=fits or recorded is not None
            )
    return TriedCall(name=use.name, arguments=str(use.arguments), is_valid=False)


async def replay_turn(recording: Recording, context: Context, home: str, ask: Ask, replay: Replay) -> None:
    """Fill in `replay`, which keeps what was done if `ask` fails.

    After a step that the recording cannot answer, the model is put back on the recorded path, so that the rest of the
    turn is tested too. Each request uses up a recorded call or is the last.
    """
    answers, calls, tools = _Answers(recording, home), recording.calls, list(context.tools.values())
    messages = [
        Message("system", context.system),
        *context.convert(recording.history),
        Message("user", recording.request),
    ]
    replay.first_prompt_tokens = count_tokens(messages, tools)
    while recording.answer is not None or answers.list_available():
        reply = await ask(messages, tools)
        counted = (reply.usage.input_tokens or 0) + reply.usage.cache_read_tokens + reply.usage.cache_write_tokens
        replay.is_prompt_cut |= not replay.steps and 0 < counted < replay.first_prompt_tokens / 2
        replay.is_cut, text = reply.truncated, re.sub(r"(?s)^\s*<think>.*?</think>", "", reply.text).strip()
        if reply.truncated or not reply.tool_uses:
            replay.answer = text
            return
        replay.steps.append(
            step := ReplayStep(text=text, calls=[_try_call(u, context, answers) for u in reply.tool_uses])
        )
        answered = [
            replace(context.convert_call(calls[call.recorded]), name=call.name, arguments=call.arguments)
            for call in step.calls
            if call.recorded is not None and isinstance(call.arguments, dict)
        ]
        if not answered:
            step.supplied, text = answers.take_next_step(), ""
            answered = [context.convert_call(calls[n]) for n in step.supplied]
        if not answered:
            return
        messages.append(Message("assistant", text, calls=answered))
