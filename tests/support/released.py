"""Set what a command gives today beside the record of what each release gave. `scripts.record_release` makes those.

A shape is a JSON value with types in place of its scalars. A list has one member, which stands for all of them, and
a key that only some members have ends in `?`.
"""

import functools
import json
import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from tests.support.rig import Rig

RELEASES = sorted(path.parent for path in (Path(__file__).parents[1] / "released").glob("*/outputs"))
ANY_KEY = "*"
SAME_AS = "as in "  # Before a record's name, it stands for the shape that this record has at the same place.
# Maps whose keys are a user's names, or the metrics that a run came to know. Two runs share only the values' shape.
KEYED_BY_DATA = re.compile(
    r"(.*\.)?(workspace_file_bytes|skills\.entries|metrics\.sources|comparison\.metrics)"
    r"|change\.set|categories|difficulties|tasks|statuses|pass_k"
)
_TYPES = {type(None): "null", bool: "boolean", int: "number", float: "number", str: "string"}
_TIMESTAMP = re.compile(r"\d{8}[-_T]?\d{6}[\w-]*|\d{4}-\d\d-\d\d[\w-]*")


def _below(path: str, key: str) -> str:
    return f"{path}.{key}" if path else key


def _shape(values: Sequence[Any], path: str, on_gateway: bool) -> Any:
    """The one shape of all the values that were found at `path`."""
    if objects := [value for value in values if isinstance(value, dict)]:
        if on_gateway and KEYED_BY_DATA.fullmatch(path):
            objects = [{ANY_KEY: member} for one in objects for member in one.values()]
        shape = {}
        for key in dict.fromkeys(key for one in objects for key in one):
            members = [one[key] for one in objects if key in one]
            shape[key if len(members) == len(objects) else f"{key}?"] = _shape(members, _below(path, key), on_gateway)
        return shape
    if lists := [value for value in values if isinstance(value, list)]:
        members = [member for one in lists for member in one]
        return [_shape(members, f"{path}[]", on_gateway)] if members else []
    return "|".join(sorted({_TYPES[type(value)] for value in values} - {"null"})) or "null"


def shape_of(value: Any, *, on_gateway: bool = False) -> Any:
    return _shape([value], "", on_gateway)


def _key_count(shape: Any) -> int:
    if isinstance(shape, dict):
        return len(shape) + sum(map(_key_count, shape.values()))
    return sum(map(_key_count, shape)) if isinstance(shape, list) else 0


def _type_name(shape: Any) -> str:
    return "object" if isinstance(shape, dict) else "array" if isinstance(shape, list) else str(shape)


@dataclass
class _Comparison:
    """With `same_input`, a list or an object that had members must still have some. Otherwise that is up to the run."""

    same_input: bool
    keys_found: int = 0
    breaks: list[str] = field(default_factory=list)

    def compare(self, then: Any, now: Any, path: str) -> None:
        if then == "null":
            return
        if now == "null" or (now in ([], {}) and type(now) is type(then) and not _has_fixed_keys(then)):
            if self.same_input and then and not isinstance(then, str):
                self.breaks.append(f"{path} is empty")
        elif not set(_type_name(now).split("|")) <= set(_type_name(then).split("|")):
            self.breaks.append(f"{path} was {_type_name(then)} and is {_type_name(now)}")
        elif isinstance(then, list) and then:
            self.compare(then[0], now[0], f"{path}[]")
        elif isinstance(then, dict):
            self._compare_keys(then, now, path)

    def _compare_keys(self, then: dict[str, Any], now: dict[str, Any], path: str) -> None:
        for marked, shape in then.items():
            key = marked.removesuffix("?")
            optional = key != marked
            found = now.get(key, now.get(f"{key}?") if optional else None)
            if found is not None:
                self.keys_found += 1
                self.compare(shape, found, _below(path, key))
            elif self.same_input or not optional:
                self.breaks.append(f"{_below(path, key)} is missing")


def _has_fixed_keys(shape: Any) -> bool:
    return isinstance(shape, dict) and bool(shape) and ANY_KEY not in shape


def shape_breaks(then: Any, value: Any, *, on_gateway: bool = False) -> list[str]:
    """What a program that reads the shape `then` would trip over in `value`. More keys are fine, and so is null."""
    comparison = _Comparison(same_input=not on_gateway)
    comparison.compare(then, shape_of(value, on_gateway=on_gateway), "")
    if not comparison.breaks and comparison.keys_found < _key_count(then) / 2:
        return [f"only {comparison.keys_found} of {_key_count(then)} keys are there to compare"]
    return comparison.breaks


def file_names(folder: Path, files: Iterable[Path]) -> list[str]:
    """Relative to `folder`, with `*` for the time in a name. A lock file is not among the documented ones."""
    names = (path.relative_to(folder).as_posix() for path in files if path.name != ".lock")
    return sorted({_TIMESTAMP.sub("*", name) for name in names})


def files_in(folder: Path) -> list[str]:
    return file_names(folder, (path for path in folder.rglob("*") if path.is_file()))


def _expanded(shape: Any, earlier: dict[str, Any]) -> Any:
    if isinstance(shape, dict):
        return {key: _expanded(member, shapes_at(key, earlier)) for key, member in shape.items()}
    return earlier[shape.removeprefix(SAME_AS)] if isinstance(shape, str) and shape.startswith(SAME_AS) else shape


def shapes_at(key: str, shapes: dict[str, Any]) -> dict[str, Any]:
    """What each of the named shapes has under `key`."""
    return {name: shape[key] for name, shape in shapes.items() if isinstance(shape, dict) and key in shape}


@functools.cache
def records(release: Path) -> dict[str, dict[str, Any]]:
    """By name, with every shape written out."""
    found: dict[str, dict[str, Any]] = {}
    for path in sorted(release.glob("outputs/*.json")):
        for name, record in json.loads(path.read_bytes()).items():
            if "json" in record:
                record["json"] = _expanded(record["json"], shapes_at("json", found))
            found[name] = record
    return found


def protocol_objects(rig: Rig) -> Iterator[dict[str, Any]]:
    """What the skill's commands have printed for the agent, in order and with repeats."""
    for served in rig.model.served:
        for result in served.request.get_texts("tool"):
            if result.startswith("{") and '"say"' in (line := result.splitlines()[0]):
                yield json.loads(line)


def told(rig: Rig, key: str) -> dict[str, Any]:
    """The first object with this key that the agent was shown."""
    return next(printed for printed in protocol_objects(rig) if key in printed)


def breaks(name: str, printed: Any, exit_code: int = 0, folder: Path | None = None) -> list[str]:
    """How a command on a gateway breaks with the records of that name. `folder` is where its files should be."""
    recorded = [(release.name, record) for release in RELEASES if (record := records(release).get(name))]
    if not recorded:
        raise LookupError(f"No release has a record named {name!r}.")
    found = []
    for release, record in recorded:
        faults = shape_breaks(record["json"], printed, on_gateway=True) if "json" in record else []
        if exit_code != record["exit_code"]:
            faults.append(f"the exit code was {record['exit_code']} and is {exit_code}")
        written = files_in(folder) if folder else []
        faults += [f"{file} is not written" for file in record.get("files", ()) if file not in written]
        found += [f"{release}: {fault}" for fault in faults]
    return found
