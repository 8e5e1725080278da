"""Google's `streamGenerateContent`. It sends a tool call whole, and counts thoughts beside the answer."""

import json

from ...core.json_access import Json, get_dict, get_dicts, get_string
from ..behaviour import SimulatedUsage
from ..chat import Reply
from ..generation import GeneratedToolCall, Token
from .base import MID_STREAM_ERROR, Wire, build_chat_tool, build_chat_tool_call, encode_data_event

_STATUSES = {
    400: "INVALID_ARGUMENT",
    401: "UNAUTHENTICATED",
    403: "PERMISSION_DENIED",
    404: "NOT_FOUND",
    429: "RESOURCE_EXHAUSTED",
    503: "UNAVAILABLE",
    504: "DEADLINE_EXCEEDED",
}


def _convert_turn(turn: Json, role: str) -> list[Json]:
    parts = get_dicts(turn, "parts")
    answers = [get_dict(part, "functionResponse", "response") for part in parts if "functionResponse" in part]
    results = [{"role": "tool", "content": get_string(answer, "output") or json.dumps(answer)} for answer in answers]
    function_calls = [part["functionCall"] for part in parts if "functionCall" in part]
    calls = [
        build_chat_tool_call(GeneratedToolCall(call["name"], get_dict(call, "args"), get_string(call, "id")))
        for call in function_calls
    ]
    text = "".join(get_string(part, "text") for part in parts if not part.get("thought"))
    return results + ([{"role": role, "content": text, "tool_calls": calls}] if text or calls else [])


class Gemini(Wire):
    @staticmethod
    def parse_request(body: Json) -> Json:
        messages = _convert_turn(get_dict(body, "systemInstruction"), "system")
        for turn in get_dicts(body, "contents"):
            messages += _convert_turn(turn, "assistant" if turn.get("role") == "model" else "user")
        declared = [tool for group in get_dicts(body, "tools") for tool in get_dicts(group, "functionDeclarations")]
        schemas = (tool.get("parametersJsonSchema") or tool.get("parameters") for tool in declared)
        tools = [build_chat_tool(t["name"], t.get("description"), s) for t, s in zip(declared, schemas, strict=True)]
        return {"messages": messages, "tools": tools}

    @staticmethod
    def build_error_body(reply: Reply) -> Json:
        status = reply.error_code or _STATUSES.get(reply.status, "INTERNAL")
        return {"error": {"code": reply.status, "message": reply.text or "Simulated failure", "status": status}}

    def _chunk(self, part: Json, usage: Json | None = None, **candidate: str) -> bytes:
        candidates = [{"content": {"role": "model", "parts": [part]}, "index": 0, **candidate}]
        counts = {"usageMetadata": usage} if usage else {}
        return encode_data_event({"candidates": candidates, "modelVersion": self.model, **counts})

    def encode_delta(self, token: Token) -> bytes:
        if token.tool:
            return b""
        return self._chunk({"text": token.text} | ({"thought": True} if token.kind == "reasoning" else {}))

    def close_block(self, first: Token, text: str) -> bytes:
        if first.tool is None:
            return b""
        call = {"name": first.tool.name, "args": first.tool.arguments}
        return self._chunk({"functionCall": call, "thoughtSignature": "c2ltdWxhdGVk"})

    def end_stream(self, usage: SimulatedUsage | None, broke_off: bool) -> bytes:
        counts = None
        if usage:
            counts = {
                "promptTokenCount": usage.prompt,
                "cachedContentTokenCount": usage.cached,
                "candidatesTokenCount": usage.output - usage.reasoning,
                "thoughtsTokenCount": usage.reasoning,
                "totalTokenCount": usage.prompt + usage.output,
            }
        if broke_off:
            return self._chunk({"text": ""}, counts) + encode_data_event(
                self.build_error_body(Reply(MID_STREAM_ERROR, status=500))
            )
        return self._chunk({"text": ""}, counts, finishReason="STOP")
