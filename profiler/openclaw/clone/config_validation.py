"""Validate a config or a patch with a release's own command line."""

import json
import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

from ...core import writing
from ...core.errors import Unavailable
from ...core.json_access import Json, get_dict, get_dicts, get_string, get_strings
from ..config import edits
from ..config.config_file import format_config
from ..config.edits import Key
from . import user_programs
from .config_paths import ConfigPathRewriter
from .gateway_copy import GatewayCopy
from .path_mapping import PathMapping

# One fault can hide others, so the config is checked again without it.
_MAX_PASSES = 8


@dataclass(frozen=True)
class Rejection:
    """A key that OpenClaw rejects. Its error message is not kept, because that can quote a value."""

    key: Key  # Empty if the config is rejected as a whole.
    is_unknown_key: bool  # False if the key is known and its value is wrong.
    allowed_values: tuple[str, ...] = ()


def _rewrite_for_copy(copy: GatewayCopy, config: Json) -> Json:
    config = user_programs.remove_programs(config) if copy.setup.programs == "off" else config
    return get_dict(ConfigPathRewriter(PathMapping(copy.setup, copy.home), copy.setup.user_config.locations)(config))


async def _run_config_command(copy: GatewayCopy, *arguments: str, config: Json) -> Json:
    path = copy.home / "checked" / "openclaw.json"
    writing.write_atomically(path, format_config(config), private=True)
    _, output = await copy.run_openclaw("config", *arguments, config=path)
    with suppress(ValueError):
        if opening := re.search("(?m)^{", output):  # A plugin may have printed something first.
            return get_dict(json.JSONDecoder().raw_decode(output, opening.start())[0])
    raise Unavailable("copy_no_answer", version=copy.setup.installation.version, command=arguments[0])


async def find_rejected_keys(copy: GatewayCopy) -> list[Rejection]:
    """Validate the whole config, channels included. Return the rejected keys in the order for removing them."""
    config, found = _rewrite_for_copy(copy, copy.setup.user_config.to_file_data()), list[Rejection]()
    schema: Json = {}
    for _ in range(_MAX_PASSES):
        new: list[Rejection] = []
        for issue in get_dicts(await _run_config_command(copy, "validate", "--json", config=config), "issues"):
            key, message = _split_key(config, get_string(issue, "path")), get_string(issue, "message")
            names = re.findall(r'"([^"]+)"', message) if message.startswith("Unrecognized key") else []
            unknown = [(*key, name) for name in names]
            if not unknown and isinstance(
                edits.get_value(config, key), dict | list
            ):  # Older releases name only the section.
                schema = schema or await _run_config_command(copy, "schema", config={})
                unknown = [
                    other for other in _find_unknown_keys([schema], schema, config, ()) if other[: len(key)] == key
                ]
            allowed = tuple(get_strings(issue, "allowedValues")[:20])
            wrong_value = Rejection(_strip_list_index(config, key), False, allowed)
            new += [Rejection(other, True) for other in unknown] or [wrong_value]
        new = [rejection for rejection in dict.fromkeys(new) if rejection not in found]
        # Skip a section that has a rejected key inside it, which may be its only fault.
        new = [
            rejection
            for rejection in new
            if rejection.is_unknown_key
            or not any(rejection.key == other.key[: len(rejection.key)] != other.key for other in new)
        ]
        found += new
        if not new or not all(rejection.key for rejection in new):
            break
        config = edits.remove_keys(config, [rejection.key for rejection in new])
    return found


def _split_key(value: Any, path: str) -> Key:
    """Split a dotted path from OpenClaw into a key, as far as the config has it. A step may itself contain dots."""
    names = map(str, range(len(value))) if isinstance(value, list) else get_dict(value)
    name = max((name for name in names if f"{path}.".startswith(f"{name}.")), key=len, default=None)
    return () if name is None else (name, *_split_key(edits.get_value(value, (name,)), path[len(name) + 1 :]))


def _strip_list_index(config: Json, key: Key) -> Key:
    """Return the key of the enclosing list for a list item, whose index would change as others are removed."""
    while key and isinstance(edits.get_value(config, key[:-1]), list):
        key = key[:-1]
    return key


def _expand_schema(node: Any, root: Json, depth: int = 0) -> Iterator[Json]:
    """Yield a schema node and its alternatives, following `$ref`."""
    node = get_dict(node)
    if reference := get_string(node, "$ref"):
        node = get_dict(root, *reference.split("/")[1:])
    yield node
    if depth < 8:
        for other in [*get_dicts(node, "anyOf"), *get_dicts(node, "oneOf"), *get_dicts(node, "allOf")]:
            yield from _expand_schema(other, root, depth + 1)


def _find_unknown_keys(nodes: list[Any], root: Json, value: Any, key: Key) -> Iterator[Key]:
    """Yield the keys that no variant of the schema allows."""
    variants = [variant for node in nodes for variant in _expand_schema(node, root)]
    for index, item in enumerate(value if isinstance(value, list) else ()):
        yield from _find_unknown_keys([variant.get("items") for variant in variants], root, item, (*key, str(index)))
    objects = [variant for variant in variants if variant.get("type") == "object"]
    for name, item in get_dict(value).items() if objects else ():
        schemas = [
            get_dict(variant, "properties").get(name, variant.get("additionalProperties", {})) for variant in objects
        ]
        if all(schema is False for schema in schemas):
            yield (*key, name)
        else:
            yield from _find_unknown_keys(schemas, root, item, (*key, name))


async def try_patches(copy: GatewayCopy, *patches: Json) -> bool:
    """Apply each patch in turn to the copy's config, and return whether OpenClaw finds every result valid."""
    for patch in patches:
        writing.write_atomically(copy.home / "patch.json", format_config(_rewrite_for_copy(copy, patch)), private=True)
        code, _ = await copy.run_openclaw("config", "patch", "--file", str(copy.home / "patch.json"))
        if code or (await copy.run_openclaw("config", "validate"))[0]:
            return False
    return True
