"""A request as the simulated model sees it, whichever API it came through, and the model's reply."""

import base64
import json
import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field

from ..core.json_access import Json, get_dicts, get_nested, get_string


@dataclass(frozen=True)
class Reply:
    text: str = ""
    calls: tuple[tuple[str, Json], ...] = ()  # Tool names and arguments.
    status: int = 200
    hang: bool = False
    headers: Mapping[str, str] = field(default_factory=dict)  # Sent with an error response.
    error_code: str = ""  # The code of an error response, such as `insufficient_quota`.
    breaks_off: bool = False  # The reply is streamed and billed, and then ends in a server error.
    reasoning_tokens: int | None = None  # For this reply, in place of the model's usual number.


def reply_with_tool_call(name: str, **arguments: object) -> Reply:
    return Reply(calls=((name, arguments),))


def get_message_text(message: Json) -> str:
    return get_string(message, "content") or "".join(get_string(part, "text") for part in get_dicts(message, "content"))


@dataclass
class Request:
    """`body` is what was sent. `chat` holds its model, messages and tools in the form of chat completions."""

    body: Json = field(repr=False)
    headers: Mapping[str, str] = field(repr=False)
    chat: Json = field(repr=False)

    @property
    def model(self) -> str:
        return get_string(self.chat, "model")

    @property
    def messages(self) -> list[Json]:
        return get_dicts(self.chat, "messages")

    @property
    def offered_tools(self) -> set[str]:
        return {get_string(tool, "function", "name") for tool in get_dicts(self.chat, "tools")}

    @property
    def images(self) -> list[bytes]:
        parts = (part for message in self.messages for part in get_dicts(message, "content"))
        encoded = (get_string(part, "image_url", "url").partition(",")[2] for part in parts)
        return [base64.b64decode(data) for data in encoded if data]

    def get_texts(self, *roles: str) -> list[str]:
        return [get_message_text(message) for message in self.messages if message.get("role") in roles]

    def match(self, pattern: str) -> re.Match[str] | None:
        return re.search(pattern, "\n".join(self.get_texts("user")))

    @property
    def prompt(self) -> str:
        """All that a provider would count, in the order in which it caches it."""
        tool_calls = (
            json.dumps(get_nested(m, "tool_calls"), ensure_ascii=False) if m.get("tool_calls") else ""
            for m in self.messages
        )
        tools = json.dumps(self.chat.get("tools", []), ensure_ascii=False, separators=(",", ":"))
        return tools + "".join(
            get_message_text(message) + calls for message, calls in zip(self.messages, tool_calls, strict=True)
        )


Script = Callable[[Request], Reply]
