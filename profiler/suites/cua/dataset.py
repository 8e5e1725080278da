"""Find a dataset's files, and load its items: ours, a public set's, or the user's own in our format."""

import difflib
import functools
import json
import os
from collections import Counter
from collections.abc import Collection, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from pydantic import ValidationError

from ...core import paths, reading
from ...core.errors import BadInput, ClawprofError
from ...core.format_versions import check_format_version
from ...core.json_access import Json, get_nested
from ...core.record import describe_first_error
from ..run_format import Origin, Size, SuiteRun, SuiteSetup
from ..run_plan import build_record
from ..selection import TaskSet
from ..task import Task, compute_digest
from . import images, public_formats
from .coordinates import CoordinateConvention
from .options import CuaOptions
from .screen_items import SCHEMA_VERSION, Item
from .screen_prompts import Prompts

OWN = paths.ROOT / "suites" / "cua" / "data"
HARD = OWN / "hard"
TIMEOUT_S = 300  # This limits one request.
OWN_NAME, HARD_NAME = "clawprof", "clawprof-hard"
# A run records the name, and the board ranks each name apart.
BUILT_IN = {OWN_NAME: OWN, HARD_NAME: HARD}
MOST_ITEMS, MAX_BYTES = 100_000, 100 << 20
SCENARIOS = ("office", "os", "daily", "professional")
KINDS = ("grounding", "information", "agent")
# The public sets keep their annotations and their images in these folders.
_BELOW = ("", "annotations", "benchmark", "test_data", "sample_data")
_IMAGES = {"": "images", "ScreenSpot": "screenspot_imgs", "ScreenSpot-v2": "screenspotv2_image"}
_CATEGORIES = "classification_result.json"
_CORE_SHARE = 5
_MOST_SKEW = 0.02


@dataclass(frozen=True)
class Dataset(TaskSet):
    name: str
    public: bool
    items: dict[str, Item]
    prompts: Prompts

    def build_record(
        self, options: CuaOptions, model: str, tasks: list[Task], convention: CoordinateConvention
    ) -> SuiteRun:
        """Build what a run records of itself, whether its replies are asked for or read from a file."""
        setup = SuiteSetup(
            model=model,
            thinking=options.thinking,
            timeout_multiplier=options.timeout_multiplier,
            dataset=self.name,
            instructions=options.instructions,
            space=convention.space,
            preset=convention.preset,
            max_pixels=options.max_pixels,
        )
        return build_record(options.suite, options, setup, self.origin, tasks)


def require_usable(tasks: list[Task]) -> list[Task]:
    """Where not one task can be run, the fault is the dataset's."""
    if all(task.skip_reason for task in tasks) and (first := tasks[0].skip_reason):
        raise first
    return tasks


def read_rows(path: Path) -> Any:
    """A ScreenSpot-Pro log has its rows under `details`."""
    content = _parse_file(path)
    return get_nested(content, "details") or content


def _parse_file(path: Path) -> Any:
    """Read one JSON value, or the list of those that stand one to a line."""
    text = reading.read_text(path, MAX_BYTES)
    lines = [
        (number, line)
        for number, line in enumerate(text.split("\n"), 1)
        if line.strip() and not line.startswith(("```", "//"))
    ]
    if not lines or not lines[0][1].lstrip().startswith("{") or not lines[0][1].rstrip().endswith("}"):
        return reading.parse_json(text, path)
    found = []
    for number, line in lines:
        try:
            found.append(json.loads(line))
        except (ValueError, RecursionError):
            found.append(reading.parse_json("\n" * (number - 1) + line, path))
    alone = len(found) == 1 and ("details" in found[0] or _is_annotation(found[0]))
    return found[0] if alone else found


def _is_annotation(content: Any) -> bool:
    listed = isinstance(content, list) and any(map(public_formats.is_row, content[:20]))
    own = isinstance(content, dict) and any(key.lower().rstrip("s") == "item" for key in content)
    return listed or own or public_formats.is_trajectory(content)


def _is_replies(content: Any) -> bool:
    return isinstance(content, list) and any(get_nested(row, "raw_response") for row in content[:20])


def _read_annotations(path: Path) -> dict[Path, Any]:
    if not os.path.isdir(path):
        if path.suffix.lower() in (".parquet", ".zip"):
            raise BadInput("dataset_packed", path=path)
        if not _is_annotation(content := read_rows(path)):
            raise BadInput("dataset_unknown", path=path)
        return {path: content}
    for folder in (path / name for name in _BELOW):
        files = [file for file in sorted(folder.glob("[!.]*")) if file.suffix.lower() in (".json", ".jsonl")]
        # The refined instructions have the same ids. They are had by naming their file.
        plain = [file for file in files if file.with_name(file.name.replace("_refined", "")) not in set(files) - {file}]
        contents = {file: read_rows(file) for file in plain if file.name != _CATEGORIES and os.path.isfile(file)}
        if found := {file: content for file, content in contents.items() if _is_annotation(content)}:
            return {file: content for file, content in found.items() if not _is_replies(content)} or found
    raise BadInput("dataset_packed" if any(path.glob("**/*.parquet")) else "dataset_unknown", path=path)


class _Folder:
    """This looks each image up once."""

    def __init__(self, root: Path, public: str | None, sizes: Mapping[str, Size]) -> None:
        self.root, self._sizes = root, sizes
        usual = _IMAGES.get(public or "", _IMAGES[""])
        self._images = sorted(_IMAGES.values(), key=lambda name: (not os.path.isdir(root / name), name != usual))
        self.measure = functools.cache(self._measure)

    def image(self, name: str) -> str:
        if not name or os.path.isabs(name):
            return name
        candidates = [*(f"{folder}/{name}" for folder in self._images), name]
        return next((each for each in candidates if os.path.isfile(self.root / each)), candidates[0])

    def _measure(self, name: str) -> Size | ClawprofError:
        try:
            return images.read_size(images.locate(self.root, name))
        except BadInput as problem:
            return problem

    def size(self, name: str, item: str) -> Size | None:
        found = self.measure(name)
        return self._sizes.get(item) if isinstance(found, ClawprofError) else found

    def find_skip_reason(self, item: Item, *, seen: bool) -> ClawprofError | None:
        for screen in item.screens:
            if not seen and screen.size:
                continue
            if isinstance(found := self.measure(screen.image), ClawprofError):
                return found if seen else BadInput("size_unknown", task=item.id, name=screen.image)
            # A copy with smaller images does as well, as long as they have the same shape.
            if screen.size and abs(found[0] * screen.size[1] / found[1] / screen.size[0] - 1) > _MOST_SKEW:
                sizes = {"found": "{}×{}".format(*found), "wanted": "{}×{}".format(*screen.size)}
                return BadInput("image_other_size", path=self.root / screen.image, **sizes)
        return None


def _refuse_typos(item: Item) -> None:
    """Keys of the user's own are kept, but not one that nearly is a key of ours."""
    for part in (item, *item.steps, *(right for step in item.steps for right in step.actions)):
        for key in part.model_extra or ():
            if meant := difflib.get_close_matches(
                key[:50], type(part).model_fields.keys() - part.model_fields_set, 1, 0.74
            ):
                raise ValueError(f"{key} is no key; {meant[0]} is")


def _refuse_other_convention(items: Collection[Item], path: Path) -> None:
    """Corners that are read as a width and a height give boxes that are too large, and a score that is too high."""
    sized = [(box, item.size) for item in items if item.size for box in item.boxes if len(box) == 4]
    beyond = sum(box[2] > size[0] * 1.05 or box[3] > size[1] * 1.05 for box, size in sized)
    if beyond >= max(len(sized) / 10, 3):
        raise BadInput("dataset_boxes", path=path, count=beyond, of=len(sized))


def _convert_items(path: Path, content: Any, folder: _Folder, *, chinese: bool) -> Iterator[Item]:
    source, own = (
        public_formats.ConversionContext(path, chinese, folder.image, folder.size),
        get_nested(content, "items"),
    )
    check_format_version(content, SCHEMA_VERSION, path)
    if isinstance(content, dict) and not isinstance(own, list) and not public_formats.is_trajectory(content):
        raise BadInput("dataset_unknown", path=path)
    listed = content if isinstance(content, list) else own if isinstance(own, list) else [content]
    if len(listed) > MOST_ITEMS:
        raise BadInput("dataset_too_large", path=path, limit=MOST_ITEMS)
    fractions = public_formats.in_fractions(listed)
    for number, row in enumerate(listed):
        place = {"path": path, "item": get_nested(row, "id") or get_nested(row, "task_id") or f"#{number + 1}"}
        try:
            if not isinstance(row, dict):
                raise ValueError("should be an object")
            if public_formats.is_trajectory(row):
                row = public_formats.convert_trajectory(row, source)
            elif listed is not own:
                row = public_formats.convert_grounding(row, number, source, fractions=fractions)
            item = Item.model_validate(row)
            _refuse_typos(item)
        except ValidationError as error:
            said = describe_first_error(error).values()
            raise BadInput("dataset_item", **place, reason=": ".join(filter(None, said))) from None
        except ValueError as error:
            raise BadInput("dataset_item", **place, reason=error) from None
        except LookupError:
            raise BadInput("dataset_no_chinese", path=path) from None
        for screen in item.screens:
            screen.size = screen.size or folder.size(screen.image, item.id)
        yield item


def build_task(item: Item, skip_reason: ClawprofError | None = None) -> Task:
    """Where its images lie is no part of what an item is."""
    content = item.model_dump(exclude_defaults=True, exclude={"steps": {"__all__": {"image"}}})
    return Task(
        id=item.id,
        name=item.instruction,
        category=item.scenario,
        grading="automated",
        timeout_s=TIMEOUT_S,
        skip_reason=skip_reason,
        difficulty=item.difficulty if item.kind == "agent" else None,
        version=compute_digest({name: content.get(name) for name in ("instruction", "boxes", "answers", "steps")}),
        kind=item.kind,
        size=len(item.screens),
        tags=tuple(filter(None, [item.element, *item.tags])),
    )


def _choose_core(items: list[Item]) -> set[str]:
    """Choose every fifth item of each kind and difficulty."""
    seen: Counter[object] = Counter()
    chosen = set()
    for item in items:
        if seen[item.kind, item.difficulty] % _CORE_SHARE == 0:
            chosen.add(item.id)
        seen[item.kind, item.difficulty] += 1
    return chosen


def _identify_public_set(file: Path, content: Any) -> str | None:
    """Return the name of the public set that the file belongs to."""
    first: Json = next(filter(public_formats.is_row, content), {}) if isinstance(content, list) else content
    return (
        public_formats.identify_dataset(first, file)
        if public_formats.is_row(first) or public_formats.is_trajectory(first)
        else None
    )


def load(options: CuaOptions, sizes: Mapping[str, Size] | None = None) -> Dataset:
    """With `sizes`, which stored replies give by id, the images are not needed."""
    path = options.dataset or (HARD if options.variant == "hard" else OWN)
    built_in = next((name for name, ours in BUILT_IN.items() if os.path.realpath(ours) == os.path.realpath(path)), None)
    files = _read_annotations(path)
    first = next(iter(files))
    public, tags = _identify_public_set(first, files[first]), {}
    if other := next((file for file in files if _identify_public_set(file, files[file]) != public), None):
        raise BadInput("dataset_mixed", path=first, other=other.name)
    folder = _Folder(first.parent.parent if first.parent.name == "annotations" else first.parent, public, sizes or {})
    if options.instructions and not public:
        raise BadInput("option_misplaced", option="--instructions", suite=built_in or path.name)
    with suppress(BadInput):
        tags = public_formats.read_categories(reading.read_json(first.with_name(_CATEGORIES)))
    items: dict[str, Item] = {}
    for file, content in files.items():
        for item in _convert_items(file, content, folder, chinese=options.instructions == "zh"):
            if item.id in items:
                raise BadInput("dataset_repeated", path=file, item=item.id)
            items[item.id], item.tags = item, item.tags + tags.get(item.id, [])
    if not items:
        raise BadInput("dataset_unknown", path=path)
    _refuse_other_convention(items.values(), path)
    rank = {name: place for place, name in enumerate(SCENARIOS)}
    ordered = sorted(items.values(), key=lambda item: (KINDS.index(item.kind), rank.get(item.scenario, 0)))
    tasks = {item.id: build_task(item, folder.find_skip_reason(item, seen=sizes is None)) for item in ordered}
    name = public or built_in or (f"{path.name}-own" if path.name in BUILT_IN else path.name)
    version = compute_digest([task.version for task in tasks.values()])
    origin = Origin(version=version, official=built_in is not None, tasks=len(tasks))
    return Dataset(
        folder.root,
        tasks,
        origin,
        name,
        bool(public),
        items,
        Prompts.for_items(ordered),
        variants={"core": _choose_core(ordered), "hard": set(items) if built_in == HARD_NAME else set()},
    )
