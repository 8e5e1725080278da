"""Read one task: YAML between two `---` lines, then Markdown sections."""

import os
import re
import stat
from pathlib import Path, PurePosixPath
from typing import Annotated, Any

from pydantic import AliasChoices, BaseModel, ConfigDict, Field, ValidationError, field_validator

from ...core import reading
from ...core.errors import BadInput
from ...core.json_access import Json
from ...core.record import describe_first_error
from ..run_format import Grading
from ..task import Snapshots, Task, TaskMessage, find_path_below_file, stays_inside
from . import mocks

MAX_ASSET_BYTES = 100 << 20
# A grader that names this global gets the path of this asset.
_PRIVATE = {"_PINCHBENCH_PRIVATE_IMAGE_KEY_PATH": "image_classification_answer_key.json"}
_FRONT = re.compile(r"\s*?^---[ \t]*\n(.*?)^---[ \t]*$(.*)", re.DOTALL | re.MULTILINE)
_FENCE = re.compile(r"\s*(`{3,}|~{3,})(.*)")
# QwenClawBench ends a grader only at a fence that begins a line, so its graders may mention one.
_CODE, _QWENCLAW_CODE = r"```python(.*?)```", r"```python\s*\n(.*?)\n\s*```"
Weight = Annotated[float, Field(ge=0, le=1e6)]


class _Lenient(BaseModel):
    model_config = ConfigDict(coerce_numbers_to_str=True, allow_inf_nan=False)


class _File(_Lenient):
    path: str = Field(validation_alias=AliasChoices("path", "dest"))
    content: str | None = None
    source: str | None = None


class _Turn(_Lenient):
    prompt: str = Field(validation_alias=AliasChoices("prompt", "message"), min_length=1)
    new_session: bool = False


class _Weights(_Lenient):
    automated: Weight = 0.5
    llm_judge: Weight = 0.5


class _Front(_Lenient):
    name: str = ""
    category: str = ""
    grading_type: Grading = "automated"
    timeout_seconds: float = Field(default=120, gt=0, le=86_400)
    workspace_files: list[_File] = []
    grading_weights: _Weights = _Weights()
    prerequisites: list[str] = []
    sessions: list[_Turn] = []

    @field_validator("sessions", mode="before")
    @classmethod
    def _bare_prompts(cls, turns: Any) -> Any:
        return [{"prompt": t} if isinstance(t, str) else t for t in turns] if isinstance(turns, list) else turns


def split_sections(body: str, *, fenced: bool = True) -> dict[str, str]:
    """Return the sections by title. A heading inside a code fence is content, unless the fences do not pair up."""
    found: dict[str, list[str]] = {}
    lines: list[str] = []
    fence = ""
    for line in body.split("\n"):
        if fenced and (mark := _FENCE.match(line)):
            closes = fence and mark[1].startswith(fence) and not mark[2].strip()
            fence = "" if closes else fence or ("" if "`" in mark[2] else mark[1])
        if not fence and (title := re.match(r"##\s+(\S.*)", line)):
            lines = found[title[1].strip()] = []
        else:
            lines.append(line)
    return (
        split_sections(body, fenced=False)
        if fence
        else {title: "\n".join(text).strip() for title, text in found.items()}
    )


def _parse_front_matter(text: str, path: Path) -> tuple[_Front, str]:
    if not (parts := _FRONT.match(text)):
        raise BadInput("task_no_front", path=path)
    content = reading.parse_yaml("\n" * text.count("\n", 0, parts.start(1)) + parts[1], path) or {}
    if not isinstance(content, dict):
        raise BadInput("task_no_front", path=path)
    try:
        return _Front.model_validate({key: value for key, value in content.items() if value is not None}), parts[2]
    except ValidationError as error:
        raise BadInput("task_field", path=path, **describe_first_error(error)) from None


def _read_asset(root: Path, name: str, path: Path) -> bytes:
    source = root / "assets" / name
    if not stays_inside(name) or not source.resolve().is_relative_to((root / "assets").resolve()):
        raise BadInput("task_asset_outside", path=path, name=name)
    try:
        if not source.is_file():
            raise FileNotFoundError
        if source.stat().st_size > MAX_ASSET_BYTES:
            raise BadInput("file_too_large", path=source, limit=MAX_ASSET_BYTES >> 20)
        return source.read_bytes()
    except OSError:
        raise BadInput("task_asset_missing", name=name) from None


def _prefer_own_assets(front: _Front, root: Path, task_id: str) -> tuple[str, ...]:
    """Point each file at the task's own folder of assets, where that has it. Return those that are executable."""
    executables = []
    for file in front.workspace_files:
        if file.source and stays_inside(file.source) and os.path.isfile(own := root / "assets" / task_id / file.source):
            file.source = f"{task_id}/{file.source}"
            executables += [str(PurePosixPath(file.path))] if own.stat().st_mode & stat.S_IXUSR else []
    return tuple(executables)


def _snapshot_files(front: _Front, root: Path, path: Path, snapshots: Snapshots) -> dict[str, str]:
    files = {}
    for file in front.workspace_files:
        if not stays_inside(file.path):
            raise BadInput("task_file_outside", path=path, name=file.path)
        if file.content is None and file.source is None:
            raise BadInput("task_field", path=path, key=file.path, reason="content | source")
        content = (
            _read_asset(root, file.source or "", path)
            if file.content is None
            else file.content.encode(errors="replace")
        )
        files[str(PurePosixPath(file.path))] = snapshots.add(content)
    if clash := find_path_below_file(files):
        raise BadInput("task_file_in_file", path=path, name=clash)
    return files


def _build_key(front: _Front, text: dict[str, str], code_pattern: str) -> Json:
    code = re.search(code_pattern, text.get("Automated Checks", ""), re.DOTALL)
    criteria = re.findall(r"^\s*-\s+\[[ x]\][ \t]+(.*\S)", text.get("Grading Criteria", ""), re.MULTILINE)
    return {
        "code": code[1].strip() if code else "",
        "prompt": text.get("Prompt", ""),
        "expected_behavior": text.get("Expected Behavior", ""),
        "rubric": text.get("LLM Judge Rubric") or "\n".join(f"- {line}" for line in criteria),
        "weights": front.grading_weights.model_dump(),
        "private": {},
    }


def load(root: Path, task_id: str, category: str, snapshots: Snapshots, *, is_qwenclaw: bool = False) -> Task:
    """A task that is faulty, or lacks a file, gets a `skip_reason`: it must not keep the others from running."""
    path, front = Path("tasks", f"{task_id}.md"), _Front()
    executables: tuple[str, ...] = ()
    try:
        front, body = _parse_front_matter(reading.read_text(root / path), path)
        key = _build_key(front, split_sections(body), _QWENCLAW_CODE if is_qwenclaw else _CODE)
        executables = _prefer_own_assets(front, root, task_id) if is_qwenclaw else ()
        messages = tuple(TaskMessage(turn.prompt, turn.new_session) for turn in front.sessions) or (
            TaskMessage(key["prompt"]),
        )
        if not messages[0].text:
            raise BadInput("task_no_section", path=path, section="## Prompt")
        if front.grading_type != "llm_judge" and not key["code"]:
            raise BadInput("task_no_section", path=path, section="## Automated Checks (```python)")
        for name, asset in _PRIVATE.items():
            if name in key["code"] and (root / "assets" / asset).is_file():
                key["private"][name] = snapshots.add(_read_asset(root, asset, path))
        files, skip_reason = _snapshot_files(front, root, path, snapshots), None
    except BadInput as problem:
        messages, files, key, skip_reason = (), {}, {}, problem
    programs, service = mocks.parse_prerequisites(front.prerequisites, front.category)
    return Task(
        id=task_id,
        name=front.name or task_id,
        category=category or front.category.lower() or "other",
        grading=front.grading_type,
        timeout_s=front.timeout_seconds,
        messages=messages,
        files=files,
        executables=executables,
        programs=programs,
        service=service,
        key=key,
        skip_reason=skip_reason,
    )
