"""What a stored message says of the model call behind it."""

import re

from ..base.shapes import Json, string


def is_model_call(message: Json) -> bool:
    """OpenClaw also stores rows of its own, such as `delivery-mirror`, under the assistant's role."""
    return message.get("role") == "assistant" and message.get("provider") != "openclaw"


def has_failed(message: Json) -> bool:
    return message.get("stopReason") in ("error", "aborted")


def stamped_at_end(message: Json) -> bool:
    return message.get("api") == "ollama"


def model_ref(source: Json) -> str | None:
    """`provider/model`. A local server may name its model by a path, of which only the file's name is kept."""
    provider, model = string(source, "provider"), string(source, "model")
    if re.match(r"[/~\\]|[A-Za-z]:[/\\]", model):
        model = re.split(r"[/\\]", model.rstrip("/\\"))[-1]
    return f"{provider}/{model}" if model else None


def public_name(ref: str) -> str:
    provider, _, name = ref.partition("/")
    return model_ref({"provider": provider, "model": name}) or ref
