"""Parse, apply and display changes to a config, and turn them into patches for `openclaw config patch`."""

import copy
import json
import re
from collections.abc import Iterable
from typing import Any

import pyjson5

from ...core.errors import BadInput
from ...core.json_access import Json, get_dict, get_dicts
from ...core.reading import MAX_DEPTH
from .setting import Setting

Key = tuple[str, ...]
MASK = "***"
_MODEL_STEPS = {
    *("model", "models", "utilityModel", "params", "agentRuntime", "contextTokens"),
    *("thinking", "thinkingDefault", "reasoningDefault", "fastModeDefault"),
}
_STEP = re.compile(r"""(?:^|\.)([^.\[\]="'\s]+)|\[(?:"([^"]+)"|'([^']+)'|([^\]"']+))\]""")
_SENSITIVE_KEY = re.compile(r"(?i).*(key|token|secret|password|url|auth\w*|credentials?)|headers|env|args")
_PLAIN_WORD = re.compile(r"[\w*:.-]{0,19}|[a-z][\w-]{0,19}/[\w.:/-]{1,60}")
_TOOL_LISTS = {("tools", "allow"), ("tools", "alsoAllow"), ("tools", "deny")}
_TOOL_NAME = re.compile(r"[\w*:.-]{0,19}|[a-z_*]{1,64}")


def parse_setting(typed: str) -> Setting:
    """Parse `KEY=VALUE` as `openclaw config set` does: the value is JSON5, or else text."""
    steps, position = [], 0
    typed = typed.strip()
    while step := _STEP.match(typed, position):
        steps.append(next(filter(None, step.groups())))
        position = step.end()
    before, equals, text = typed[position:].partition("=")
    if not 0 < len(steps) <= MAX_DEPTH or before.strip() or not equals:
        raise BadInput("set_syntax", key=format_key(tuple(steps)))
    try:
        value = pyjson5.decode(text, maxdepth=MAX_DEPTH)
        json.dumps(value, allow_nan=False, ensure_ascii=False).encode()
    except (pyjson5.Json5Exception, ValueError):
        if text.lstrip().startswith(("{", "[")) or not text.isprintable():
            raise BadInput("set_value", key=format_key(tuple(steps))) from None
        value = text.strip()
    return Setting(tuple(steps), value)


def format_key(key: Key) -> str:
    parts = (f".{step}" if re.fullmatch(r"[\w-]+", step, re.ASCII) else f"[{json.dumps(step)}]" for step in key)
    return "".join(parts).removeprefix(".")


def mask_sensitive(value: Any, key: Key) -> Any:
    """Return `value` with anything masked that may be a secret, a path or the user's own words."""
    if isinstance(value, dict):
        return {name: mask_sensitive(item, (*key, name)) for name, item in value.items()}
    if isinstance(value, list):
        return [mask_sensitive(item, key) for item in value]
    if value is None or isinstance(value, bool):
        return value
    private = any(map(_SENSITIVE_KEY.fullmatch, key))
    harmless = _TOOL_NAME if key[-2:] in _TOOL_LISTS else _PLAIN_WORD
    return MASK if private or (isinstance(value, str) and not harmless.fullmatch(value)) else value


def get_value(value: Any, key: Key) -> Any:
    for step in key:
        if isinstance(value, list):
            value = value[int(step)] if step.isdecimal() and int(step) < len(value) else None
        else:
            value = get_dict(value).get(step)
    return value


def keys_overlap(one: Key, other: Key) -> bool:
    return one[: len(other)] == other[: len(one)]


def apply_settings(config: Json, settings: Iterable[Setting]) -> Json:
    """Return a copy of `config` with the settings applied. Each value replaces the old one, and None removes it."""
    config = copy.deepcopy(config)
    for setting in settings:
        if setting.value is not None or get_value(config, setting.path) is not None:
            _put(config, setting.path, setting)
    return config


def _put(container: Any, key: Key, setting: Setting) -> Any:
    container = container if isinstance(container, dict | list) else {}
    if isinstance(container, list) and get_value(container, key[:1]) is None:
        raise BadInput("set_no_item", key=format_key(setting.path), count=len(container))
    step: Any = int(key[0]) if isinstance(container, list) else key[0]
    if key[1:]:
        container[step] = _put(get_value(container, key[:1]), key[1:], setting)
    elif setting.value is None:
        del container[step]
    else:
        container[step] = copy.deepcopy(setting.value)
    return container


def remove_keys(config: Json, keys: Iterable[Key]) -> Json:
    """Remove `keys` for a release that rejects them. Rejected agents are converted to the form that it accepts."""
    for key in keys:
        settings = [Setting(key, None)]
        if key == ("agents", "entries") and (keyed := get_dict(config, *key)):
            settings.append(Setting(("agents", "list"), [{"id": name, **get_dict(keyed, name)} for name in keyed]))
        elif key == ("agents", "list") and (listed := get_dicts(config, *key)):
            entries = {str(row.get("id")): apply_settings(row, [Setting(("id",), None)]) for row in listed}
            settings.append(Setting(("agents", "entries"), entries))
        config = apply_settings(config, settings)
    return config


def list_patch_settings(patch: Json, key: Key = ()) -> list[Setting]:
    """Return the settings that do what a JSON merge patch does."""
    return [
        setting
        for name, value in patch.items()
        for setting in (
            list_patch_settings(value, (*key, name)) if isinstance(value, dict) else [Setting((*key, name), value)]
        )
    ]


def is_model_setting(setting: Setting) -> bool:
    """Return whether a setting chooses a model, its provider, its runtime or its parameters."""
    inner = list_patch_settings(setting.value, setting.path) if isinstance(setting.value, dict) else []
    keys = [one.path for one in (setting, *inner)]
    return any(key[0] == "models" or (key[0] == "agents" and not _MODEL_STEPS.isdisjoint(key)) for key in keys)


def build_patches(before: Json, settings: list[Setting]) -> tuple[Json, Json]:
    """Return the JSON merge patches that apply these settings and undo them. A list can only be replaced whole."""
    after, do, undo = apply_settings(before, settings), Json(), Json()
    for setting in settings:
        steps = (n for n in range(len(setting.path)) if isinstance(get_value(before, setting.path[:n]), list))
        key = setting.path[: next(steps, None)]
        old, new = get_value(before, key), get_value(after, key)
        # OpenClaw refuses a write that halves the file, as removing a hundred switches could.
        old = True if old is None and key[-1] == "enabled" else old
        for patch, value in ((do, _diff(old, new)), (undo, _diff(new, old))):
            for step in key[:-1]:
                patch = patch.setdefault(step, {})
            patch[key[-1]] = value
    return do, undo


def _diff(old: Any, new: Any) -> Any:
    if not (isinstance(old, dict) and isinstance(new, dict)):
        return new
    return {name: _diff(old.get(name), new.get(name)) for name in old | new if old.get(name) != new.get(name)}


def contains_secret(value: Any, name: str = "") -> bool:
    """Return whether `value` contains a literal secret. A reference to a variable does not count."""
    if isinstance(value, dict):
        return any(
            contains_secret(item, name if _SENSITIVE_KEY.fullmatch(name) else key) for key, item in value.items()
        )
    if isinstance(value, list):
        return any(contains_secret(item, name) for item in value)
    return (
        isinstance(value, str) and bool(_SENSITIVE_KEY.fullmatch(name)) and not re.fullmatch(r"(\w+ )?\$\{\w+\}", value)
    )
