"""Ollama's own chat API. It sends a tool call whole, and says nothing of its cache."""

import json

from ...core.json_access import Json
from ..behaviour import SimulatedUsage
from ..chat import Reply
from ..generation import Token
from .base import MID_STREAM_ERROR, Wire


def _encode_line(payload: Json) -> bytes:
    return f"{json.dumps(payload)}\n".encode()


class Ollama(Wire):
    content_type = "application/x-ndjson"

    @staticmethod
    def parse_request(body: Json) -> Json:
        return body

    @staticmethod
    def build_error_body(reply: Reply) -> Json:
        return {"error": reply.text or "Simulated failure"}

    def _chunk(self, message: Json, **more: object) -> bytes:
        message = {"role": "assistant", "content": "", **message}
        return _encode_line({"model": self.model, "message": message, "done": False} | more)

    def encode_delta(self, token: Token) -> bytes:
        return b"" if token.tool else self._chunk({"content" if token.kind == "text" else "thinking": token.text})

    def close_block(self, first: Token, text: str) -> bytes:
        if first.tool is None:
            return b""
        return self._chunk({"tool_calls": [{"function": {"name": first.tool.name, "arguments": first.tool.arguments}}]})

    def end_stream(self, usage: SimulatedUsage | None, broke_off: bool) -> bytes:
        if broke_off:
            return _encode_line(self.build_error_body(Reply(MID_STREAM_ERROR)))
        counts = {"prompt_eval_count": usage.prompt, "eval_count": usage.output} if usage else {}
        return self._chunk({}, done=True, done_reason="stop", **counts)
