"""The base of every wire protocol: parse a request, and write a reply token by token."""

import json
import secrets
from abc import ABC, abstractmethod

from ...core.json_access import Json
from ..behaviour import Behaviour, SimulatedUsage
from ..chat import Reply
from ..generation import GeneratedToolCall, Token

MID_STREAM_ERROR = "The server had an error while processing your request."


class Wire(ABC):
    """One API's wire protocol. An instance writes one reply."""

    content_type = "text/event-stream"
    # Whether the response's headers are sent before the model has read the prompt.
    sends_headers_early = False

    def __init__(self, model: str, behaviour: Behaviour) -> None:
        self.model, self.behaviour = model, behaviour
        self._block: list[Token] = []
        self.blocks_closed = 0
        self.tools_called = 0

    @staticmethod
    @abstractmethod
    def parse_request(body: Json) -> Json:
        """Return the request's messages and tools, in the form of chat completions."""

    @staticmethod
    @abstractmethod
    def build_error_body(reply: Reply) -> Json:
        """Return the body of a response that is not a 200."""

    def build_full_response(self, reply: Reply, usage: SimulatedUsage) -> Json | None:
        """Return the body for a request that does not ask for a stream, or None if this API only streams here."""
        return None

    def start_stream(self, usage: SimulatedUsage | None) -> bytes:
        return b""

    def write(self, token: Token) -> bytes:
        """Encode a token, opening a new block if needed. A block is a run of reasoning or text, or one tool call."""
        frames = b""
        if not self._block or (token.kind, token.tool) != (self._block[0].kind, self._block[0].tool):
            frames = self.flush() + self.open_block(token)
        self._block.append(token)
        return frames + (self.encode_delta(token) if token.text else b"")

    def flush(self) -> bytes:
        block, self._block = self._block, []
        if not block:
            return b""
        frames = self.close_block(block[0], "".join(token.text for token in block))
        self.blocks_closed += 1
        self.tools_called += block[0].tool is not None
        return frames

    def open_block(self, first: Token) -> bytes:
        return b""

    @abstractmethod
    def encode_delta(self, token: Token) -> bytes: ...

    def close_block(self, first: Token, text: str) -> bytes:
        return b""

    @abstractmethod
    def end_stream(self, usage: SimulatedUsage | None, broke_off: bool) -> bytes: ...


def new_id(prefix: str) -> str:
    return f"{prefix}_{secrets.token_hex(8)}"


def encode_data_event(payload: Json) -> bytes:
    return f"data: {json.dumps(payload)}\n\n".encode()


def encode_named_event(name: str, **payload: object) -> bytes:
    return f"event: {name}\n".encode() + encode_data_event({"type": name, **payload})


def build_chat_tool(name: str, description: object, parameters: object) -> Json:
    return {"type": "function", "function": {"name": name, "description": description, "parameters": parameters}}


def build_chat_tool_call(tool: GeneratedToolCall) -> Json:
    return {"id": tool.id, "type": "function", "function": {"name": tool.name, "arguments": tool.text}}
