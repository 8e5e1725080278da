"""OpenAI's Responses API, which Codex uses too."""

import time

from ...core.json_access import Json, get_dicts, get_string
from ..behaviour import Behaviour, SimulatedUsage
from ..chat import Reply, get_message_text
from ..generation import GeneratedToolCall, Token
from .base import MID_STREAM_ERROR, Wire, build_chat_tool, build_chat_tool_call, encode_named_event, new_id
from .completions import Completions


def _convert_item(item: Json) -> Json | None:
    kind = item.get("type", "message")
    if kind in ("function_call", "custom_tool_call"):
        tool = GeneratedToolCall(
            item["name"], get_string(item, "arguments") or get_string(item, "input"), item["call_id"]
        )
        return {"role": "assistant", "tool_calls": [build_chat_tool_call(tool)]}
    if kind in ("function_call_output", "custom_tool_call_output"):
        return {"role": "tool", "content": get_message_text({"content": item["output"]})}
    return {"role": item["role"], "content": get_message_text(item)} if kind == "message" else None


def _flatten_tools(container: Json) -> list[Json]:
    """List the tools, with each namespace replaced by the tools that it holds."""
    return [inner for tool in get_dicts(container, "tools") for inner in _flatten_tools(tool) or [tool]]


class Responses(Wire):
    sends_headers_early = True

    def __init__(self, model: str, behaviour: Behaviour) -> None:
        super().__init__(model, behaviour)
        self._head = {"id": new_id("resp"), "object": "response", "created_at": int(time.time()), "model": model}
        self._items: list[Json] = []
        self._sequence_number = 0
        self._summary_begun = False

    @staticmethod
    def parse_request(body: Json) -> Json:
        items = get_dicts(body, "input") or [{"role": "user", "content": get_string(body, "input")}]
        tools = [tool for container in (body, *items) for tool in _flatten_tools(container)]
        system = [{"role": "system", "content": body["instructions"]}] if body.get("instructions") else []
        return {
            "messages": system + [message for item in items if (message := _convert_item(item))],
            "tools": [build_chat_tool(get_string(t, "name"), t.get("description"), t.get("parameters")) for t in tools],
            "free_form_exec": any((tool.get("type"), tool.get("name")) == ("custom", "exec") for tool in tools),
        }

    @staticmethod
    def build_error_body(reply: Reply) -> Json:
        return Completions.build_error_body(reply)

    def _event(self, name: str, **payload: object) -> bytes:
        self._sequence_number += 1
        return encode_named_event(f"response.{name}", sequence_number=self._sequence_number, **payload)

    def _item_event(self, name: str, **payload: object) -> bytes:
        return self._event(name, item_id=self._items[-1]["id"], output_index=self.blocks_closed, **payload)

    def start_stream(self, usage: SimulatedUsage | None) -> bytes:
        response = self._head | {"status": "in_progress", "output": []}
        return self._event("created", response=response) + self._event("in_progress", response=response)

    def open_block(self, first: Token) -> bytes:
        item: Json = {"id": new_id("msg"), "type": "message", "role": "assistant", "content": []}
        if first.tool and isinstance(first.tool.arguments, str):
            item = {"id": new_id("ctc"), "type": "custom_tool_call", "input": ""}
        elif first.tool:
            item = {"id": new_id("fc"), "type": "function_call", "arguments": ""}
        elif first.kind == "reasoning":
            item = {"id": new_id("rs"), "type": "reasoning", "summary": []}
        if first.tool:
            item |= {"call_id": first.tool.id, "name": first.tool.name}
        self._items.append(item)
        frames = self._event("output_item.added", output_index=self.blocks_closed, item=item)
        if first.kind == "text":
            frames += self._item_event("content_part.added", content_index=0, part=_output_text(""))
        return frames

    def encode_delta(self, token: Token) -> bytes:
        if token.tool:
            name = "custom_tool_call_input" if "input" in self._items[-1] else "function_call_arguments"
            return self._item_event(f"{name}.delta", delta=token.text)
        if token.kind == "text":
            return self._item_event("output_text.delta", content_index=0, delta=token.text)
        frames = b""
        if not self._summary_begun:
            self._summary_begun = True
            frames = self._item_event("reasoning_summary_part.added", summary_index=0, part=_summary_text(""))
        return frames + self._item_event("reasoning_summary_text.delta", summary_index=0, delta=token.text)

    def close_block(self, first: Token, text: str) -> bytes:
        item, frames = self._items[-1], b""
        if "input" in item:
            item["input"] = text
            frames = self._item_event("custom_tool_call_input.done", input=text)
        elif first.tool:
            item["arguments"] = text
            frames = self._item_event("function_call_arguments.done", arguments=text)
        elif first.kind == "text":
            item["content"] = [_output_text(text)]
            frames = self._item_event("output_text.done", content_index=0, text=text)
            frames += self._item_event("content_part.done", content_index=0, part=_output_text(text))
        elif text:
            item["summary"] = [_summary_text(text)]
            frames = self._item_event("reasoning_summary_text.done", summary_index=0, text=text)
            frames += self._item_event("reasoning_summary_part.done", summary_index=0, part=_summary_text(text))
        item |= {"encrypted_content": "c2ltdWxhdGVk"} if first.kind == "reasoning" else {"status": "completed"}
        return frames + self._event("output_item.done", output_index=self.blocks_closed, item=item)

    def end_stream(self, usage: SimulatedUsage | None, broke_off: bool) -> bytes:
        response = self._head | {"output": self._items, "usage": self._format_usage(usage) if usage else None}
        if broke_off:
            failure = {"code": "server_error", "message": MID_STREAM_ERROR}
            return self._event("failed", response=response | {"status": "failed", "error": failure})
        return self._event("completed", response=response | {"status": "completed"})

    def _format_usage(self, usage: SimulatedUsage) -> Json:
        counted = self.behaviour.reasoning_counted
        return {
            "input_tokens": usage.prompt,
            "input_tokens_details": {"cached_tokens": usage.cached},
            "output_tokens": usage.output - (usage.reasoning if counted == "outside" else 0),
            "output_tokens_details": {"reasoning_tokens": 0 if counted == "merged" else usage.reasoning},
            "total_tokens": usage.prompt + usage.output,
        }


def _output_text(text: str) -> Json:
    return {"type": "output_text", "text": text, "annotations": []}


def _summary_text(text: str) -> Json:
    return {"type": "summary_text", "text": text}
