"""Merge flags and YAML files, and validate them as the options of the suite that they name."""

import os
from collections.abc import Iterable, Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

from ..core import reading
from ..core.errors import BadInput
from ..openclaw.config import config_file
from . import registry
from .run_options import RawOptions, SuiteOptions, collect_fields, is_list, make_absolute, map_paths, spell_flag
from .selection import find_nearest
from .suite import Suite

_OTHER_NAMES = {
    **{f"bench_{name}": name for name in ("variant", "category", "timeout_multiplier")},
    **dict.fromkeys(("bench_task_id", "task_id", "tasks"), "task"),
    **dict.fromkeys(("bench", "name"), "suite"),
    "categories": "category",
    "skills": "skill",
    "models": "model",
}


def _resolve_paths(values: RawOptions, folder: Path) -> RawOptions:
    if (suite := values.get("suite")) and suite.strip().lower() in registry.NAMES:
        values = values | {"suite": suite.strip().lower()}
    elif suite and os.path.isdir(make_absolute(suite, folder)):
        values = values | {"suite": make_absolute(suite, folder)}
    return map_paths(values, collect_fields(registry.load_option_types()), lambda name: make_absolute(name, folder))


def _read_file(path: Path, env: Mapping[str, str]) -> RawOptions:
    content = reading.parse_yaml(reading.read_text(path), path, as_words=True)
    if not isinstance(content, dict):
        raise BadInput("options_shape", path=path)
    fields, values = collect_fields(registry.load_option_types()), {}
    for typed, value in content.items():
        key = typed.strip().lstrip("-").replace("-", "_").lower()
        if (key := _OTHER_NAMES.get(key, key)) not in fields:
            raise BadInput("option_unknown", path=path, key=typed, nearest=find_nearest(key, fields))
        if value in ("", "null", "~"):
            continue
        items = value if is_list(fields[key]) and isinstance(value, list) else [value]
        if not all(isinstance(item, str) and "\0" not in item for item in items):
            raise BadInput("option_value", place=f"{path}: {typed}", reason="Input should be a single value")
        values[key] = config_file.substitute_variables(items if is_list(fields[key]) else value, env, path)
    return _resolve_paths(values, path.parent)


def merge(flags: RawOptions, files: Iterable[str] = (), env: Mapping[str, str] | None = None) -> RawOptions:
    """Each file overrides the earlier ones, and flags override them all. A path in a file is relative to that file."""
    paths = [Path(os.path.expanduser(name)).absolute() for name in files]
    contents = [_read_file(path, env or {}) for path in paths]
    values = {key: value for content in contents for key, value in content.items()}
    values |= _resolve_paths({key: value for key, value in flags.items() if value not in (None, False, ())}, Path())
    options_type = SuiteOptions
    with suppress(BadInput):  # `parse` reports a suite that is missing or unknown.
        options_type = registry.find(values.get("suite", "")).options_type
    own = collect_fields([options_type])
    for path, content in zip(paths, contents, strict=True):  # Here an error can still name the file.
        options_type.parse({key: content[key] for key in content if key in own} | {"suite": "any"}, path)
    return options_type.list_momentary_defaults() | values


def parse(values: RawOptions) -> tuple[Suite[Any], SuiteOptions]:
    """Return the suite and its options. Another suite's options are refused."""
    if not values.get("suite"):
        raise BadInput("no_suite")
    suite = registry.find(values["suite"])
    own = collect_fields([suite.options_type])
    if misplaced := [key for key in values if key not in own]:
        raise BadInput("option_misplaced", option=spell_flag(misplaced[0]), suite=suite.name)
    return suite, suite.options_type.parse(values)
