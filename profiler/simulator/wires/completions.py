"""OpenAI's chat completions, which most other providers and local servers also speak."""

from ...core.json_access import Json
from ..behaviour import SimulatedUsage
from ..chat import Reply
from ..generation import GeneratedToolCall, Token
from .base import MID_STREAM_ERROR, Wire, build_chat_tool_call, encode_data_event

_ERROR_TYPES = {400: "invalid_request_error", 401: "invalid_request_error", 429: "rate_limit_error"}


class Completions(Wire):
    sends_headers_early = True

    @staticmethod
    def parse_request(body: Json) -> Json:
        return body

    @staticmethod
    def build_error_body(reply: Reply) -> Json:
        kind = reply.error_code or _ERROR_TYPES.get(reply.status, "server_error")
        return {"error": {"message": reply.text or "Simulated failure", "type": kind, "code": reply.error_code or None}}

    def build_full_response(self, reply: Reply, usage: SimulatedUsage) -> Json:
        calls = [build_chat_tool_call(GeneratedToolCall(name, arguments)) for name, arguments in reply.calls]
        message = {"content": reply.text} | ({"tool_calls": calls} if calls else {})
        return {"choices": [{"message": message}], "usage": self._format_usage(usage)}

    def _chunk(self, **chunk: object) -> bytes:
        return encode_data_event({"id": "simulated", "object": "chat.completion.chunk", "model": self.model, **chunk})

    def _delta(self, **delta: object) -> bytes:
        return self._chunk(choices=[{"index": 0, "delta": delta}])

    def start_stream(self, usage: SimulatedUsage | None) -> bytes:
        return self._delta(role="assistant", content="")

    def open_block(self, first: Token) -> bytes:
        if first.tool is None:
            return b""
        head = {"id": first.tool.id, "type": "function", "function": {"name": first.tool.name, "arguments": ""}}
        return self._delta(tool_calls=[{"index": self.tools_called, **head}])

    def encode_delta(self, token: Token) -> bytes:
        if token.tool:
            return self._delta(tool_calls=[{"index": self.tools_called, "function": {"arguments": token.text}}])
        return self._delta(content=token.text) if token.kind == "text" else self._delta(reasoning_content=token.text)

    def end_stream(self, usage: SimulatedUsage | None, broke_off: bool) -> bytes:
        counts = self._chunk(choices=[], usage=self._format_usage(usage)) if usage else b""
        if broke_off:
            return counts + encode_data_event(self.build_error_body(Reply(MID_STREAM_ERROR, status=500)))
        finish = {"index": 0, "delta": {}, "finish_reason": "tool_calls" if self.tools_called else "stop"}
        return self._chunk(choices=[finish]) + counts + b"data: [DONE]\n\n"

    def _format_usage(self, usage: SimulatedUsage) -> Json:
        counted = self.behaviour.reasoning_counted
        counts: Json = {
            "prompt_tokens": usage.prompt,
            "completion_tokens": usage.output - (usage.reasoning if counted == "outside" else 0),
            "total_tokens": usage.prompt + usage.output,
            "prompt_tokens_details": {"cached_tokens": usage.cached},
        }
        if counted != "merged":
            counts["completion_tokens_details"] = {"reasoning_tokens": usage.reasoning}
        return counts
