"""A reply as bytes on the wire, streamed as OpenAI and Ollama do, or whole as OpenAI and Anthropic do."""

import json
import re
import secrets
from dataclasses import dataclass

from ..base.shapes import Json
from ..base.tokens import by_bytes
from .chat import Reply, Request

# About as o200k_base cuts text: up to two Chinese characters, or a short run of anything else.
_TOKEN = re.compile(r"[\u4e00-\u9fff]{1,2}|\s?[!-~]{1,5}|.", re.DOTALL)
_THOUGHT = " hmm"


@dataclass(frozen=True)
class Usage:
    prompt: int
    cached: int
    output: int
    reasoning: int


def _calls(reply: Reply, request: Request) -> list[tuple[str, Json]]:
    """A tool that is not on offer is reached through `tool_call`, or in Code Mode through a script."""
    offered = request.offered_tools
    if "wait" in offered:
        script = "const r = await {}({}); return r.aggregated ?? r.content ?? r;"
        return [
            (name, arguments) if name == "wait" else ("exec", {"code": script.format(name, json.dumps(arguments))})
            for name, arguments in reply.calls
        ]
    return [
        ("tool_call", {"id": name, "args": arguments})
        if name not in offered and "tool_call" in offered
        else (name, arguments)
        for name, arguments in reply.calls
    ]


def _pieces(arguments: Json) -> list[str]:
    return _TOKEN.findall(json.dumps(arguments, ensure_ascii=False))


@dataclass(frozen=True)
class OpenAI:
    request: Request
    content_type = "text/event-stream"

    def _frame(self, **chunk: object) -> bytes:
        frame = {"id": "simulated", "object": "chat.completion.chunk", "model": self.request.model, **chunk}
        return f"data: {json.dumps(frame)}\n\n".encode()

    def tokens(self, reply: Reply, reasoning: int) -> list[bytes]:
        deltas: list[Json] = [{"reasoning_content": _THOUGHT}] * reasoning
        deltas += [{"content": token} for token in _TOKEN.findall(reply.text)]
        for index, (name, arguments) in enumerate(_calls(reply, self.request)):
            head = {"index": index, "id": f"call{secrets.token_hex(4)}", "type": "function"}
            deltas.append({"tool_calls": [head | {"function": {"name": name, "arguments": ""}}]})
            deltas += [{"tool_calls": [{"index": index, "function": {"arguments": p}}]} for p in _pieces(arguments)]
        return [self._frame(choices=[{"index": 0, "delta": delta}]) for delta in deltas]

    def ending(self, reply: Reply, usage: Usage | None) -> bytes:
        last = self._frame(
            choices=[{"index": 0, "delta": {}, "finish_reason": "tool_calls" if reply.calls else "stop"}]
        )
        if usage:
            counts = {
                "prompt_tokens": usage.prompt,
                "completion_tokens": usage.output,
                "total_tokens": usage.prompt + usage.output,
                "prompt_tokens_details": {"cached_tokens": usage.cached},
                "completion_tokens_details": {"reasoning_tokens": usage.reasoning},
            }
            last += self._frame(choices=[], usage=counts)
        return last + b"data: [DONE]\n\n"


@dataclass(frozen=True)
class Ollama:
    """It sends a tool call whole, and says nothing of its cache."""

    request: Request
    content_type = "application/x-ndjson"

    def _frame(self, message: Json, **more: object) -> bytes:
        frame = {"model": self.request.model, "message": {"role": "assistant", "content": "", **message}, "done": False}
        return f"{json.dumps(frame | more)}\n".encode()

    def tokens(self, reply: Reply, reasoning: int) -> list[bytes]:
        messages: list[Json] = [{"thinking": _THOUGHT}] * reasoning
        messages += [{"content": token} for token in _TOKEN.findall(reply.text)]
        for name, arguments in _calls(reply, self.request):
            messages += [{}] * len(_pieces(arguments))
            messages.append({"tool_calls": [{"function": {"name": name, "arguments": arguments}}]})
        return [self._frame(message) for message in messages]

    def ending(self, reply: Reply, usage: Usage | None) -> bytes:
        counts = {"prompt_eval_count": usage.prompt, "eval_count": usage.output} if usage else {}
        return self._frame({}, done=True, done_reason="stop", **counts)


Wire = OpenAI | Ollama


def whole_openai(reply: Reply, prompt_tokens: int) -> Json:
    calls = [{"function": {"name": name, "arguments": json.dumps(arguments)}} for name, arguments in reply.calls]
    message = {"content": reply.text} | ({"tool_calls": calls} if calls else {})
    usage = {"prompt_tokens": prompt_tokens, "completion_tokens": by_bytes(reply.text)}
    return {"choices": [{"message": message}], "usage": usage}


def whole_anthropic(reply: Reply, prompt_tokens: int) -> Json:
    calls = [{"type": "tool_use", "name": name, "input": arguments} for name, arguments in reply.calls]
    usage = {"input_tokens": prompt_tokens, "output_tokens": by_bytes(reply.text)}
    return {"type": "message", "content": [{"type": "text", "text": reply.text}, *calls], "usage": usage}
