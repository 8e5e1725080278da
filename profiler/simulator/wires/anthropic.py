"""Anthropic's Messages API. Its output count includes the reasoning, and does not say how much that was."""

from ...core.json_access import Json, get_dicts, get_nested, get_string
from ..behaviour import SimulatedUsage
from ..chat import Reply, get_message_text
from ..generation import GeneratedToolCall, Token
from .base import Wire, build_chat_tool, build_chat_tool_call, encode_named_event, new_id

_ERROR_TYPES = {
    400: "invalid_request_error",
    401: "authentication_error",
    402: "billing_error",
    403: "permission_error",
    404: "not_found_error",
    413: "request_too_large",
    429: "rate_limit_error",
    529: "overloaded_error",
}


def _convert_message(message: Json) -> list[Json]:
    """Convert a message to chat completions, in which each tool result that it carries is a message of its own."""
    if isinstance(message.get("content"), str):
        return [message]
    results: list[Json] = []
    parts: list[Json] = []
    calls: list[Json] = []
    for block in get_dicts(message, "content"):
        if block.get("type") == "tool_result":
            results.append({"role": "tool", "content": get_message_text(block)})
        elif block.get("type") == "tool_use":
            calls.append(build_chat_tool_call(GeneratedToolCall(block["name"], block["input"], block["id"])))
        elif block.get("type") == "image":
            url = f"data:{get_string(block, 'source', 'media_type')};base64,{get_string(block, 'source', 'data')}"
            parts.append({"type": "image_url", "image_url": {"url": url}})
        elif block.get("type") == "text":
            parts.append({"type": "text", "text": block["text"]})
    return results + ([{"role": message["role"], "content": parts, "tool_calls": calls}] if parts or calls else [])


class Anthropic(Wire):
    @staticmethod
    def parse_request(body: Json) -> Json:
        system = [{"role": "system", "content": body["system"]}] if body.get("system") else []
        tools = [
            build_chat_tool(t["name"], t.get("description"), get_nested(t, "input_schema"))
            for t in get_dicts(body, "tools")
        ]
        return {
            "messages": system + [m for sent in get_dicts(body, "messages") for m in _convert_message(sent)],
            "tools": tools,
        }

    @staticmethod
    def build_error_body(reply: Reply) -> Json:
        kind = reply.error_code or _ERROR_TYPES.get(reply.status, "api_error")
        return {"type": "error", "error": {"type": kind, "message": reply.text or "Simulated failure"}}

    def build_full_response(self, reply: Reply, usage: SimulatedUsage) -> Json:
        calls = [{"type": "tool_use", "name": name, "input": arguments} for name, arguments in reply.calls]
        counts = {"input_tokens": usage.prompt, "output_tokens": usage.output}
        return self._build_message([{"type": "text", "text": reply.text}, *calls], counts) | {"stop_reason": "end_turn"}

    def _build_message(self, blocks: list[Json], counts: Json) -> Json:
        identity = {"id": new_id("msg"), "type": "message", "role": "assistant", "model": self.model}
        return identity | {"content": blocks, "stop_reason": None, "stop_sequence": None, "usage": counts}

    def start_stream(self, usage: SimulatedUsage | None) -> bytes:
        counts = {"input_tokens": 0, "output_tokens": 0}
        if usage:
            cache = {"cache_read_input_tokens": usage.cached, "cache_creation_input_tokens": 0}
            counts = {"input_tokens": usage.prompt - usage.cached, "output_tokens": 1, **cache}
        return encode_named_event("message_start", message=self._build_message([], counts))

    def open_block(self, first: Token) -> bytes:
        block: Json = {"type": "text", "text": ""}
        if first.tool:
            block = {"type": "tool_use", "id": first.tool.id, "name": first.tool.name, "input": {}}
        elif first.kind == "reasoning":
            block = {"type": "thinking", "thinking": "", "signature": ""}
        return encode_named_event("content_block_start", index=self.blocks_closed, content_block=block)

    def _delta(self, kind: str, **delta: str) -> bytes:
        return encode_named_event("content_block_delta", index=self.blocks_closed, delta={"type": kind, **delta})

    def encode_delta(self, token: Token) -> bytes:
        if token.tool:
            return self._delta("input_json_delta", partial_json=token.text)
        if token.kind == "reasoning":
            return self._delta("thinking_delta", thinking=token.text)
        return self._delta("text_delta", text=token.text)

    def close_block(self, first: Token, text: str) -> bytes:
        signature = self._delta("signature_delta", signature="c2ltdWxhdGVk") if first.kind == "reasoning" else b""
        return signature + encode_named_event("content_block_stop", index=self.blocks_closed)

    def end_stream(self, usage: SimulatedUsage | None, broke_off: bool) -> bytes:
        counts = {"output_tokens": usage.output if usage else 0}
        if broke_off:
            failure = self.build_error_body(Reply("Overloaded", status=529))["error"]
            return encode_named_event("message_delta", delta={}, usage=counts) + encode_named_event(
                "error", error=failure
            )
        stop = {"stop_reason": "tool_use" if self.tools_called else "end_turn", "stop_sequence": None}
        return encode_named_event("message_delta", delta=stop, usage=counts) + encode_named_event("message_stop")
