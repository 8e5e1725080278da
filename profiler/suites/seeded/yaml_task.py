"""Read a task that is written in YAML. It becomes JSON, from which taskkit builds the case in the graders' sandbox."""

import base64
import difflib
import re
from dataclasses import dataclass
from pathlib import Path
from typing import NoReturn

import yaml
from pydantic import ValidationError

from ...core import reading
from ...core.errors import BadInput
from ...core.json_access import Json
from ...core.record import describe_first_error
from ..task import stays_inside
from .taskfile import Heading

SUFFIXES = (".yaml", ".yml")
_HEADING_KEYS = ("title", "title_en", "category", "difficulty", "timeout_s")
_TASK_KEYS = ("prompt", "expect", "files", *_HEADING_KEYS)
_TEXT_CHECKS = ("contains", "not_contains", "equals", "pattern")
_CHECK_KEYS = (*_TEXT_CHECKS, "number", "tolerance", "file", "tool", "rubric")
_NUMBER = re.compile(r"[-+]?(0|[1-9]\d{0,14}|[1-9]\d{0,2}(,\d{3}){1,4})(\.\d{1,12})?", re.ASCII)
_MAX_FILE_BYTES = 20 << 20


@dataclass(frozen=True)
class YamlTask:
    heading: Heading
    declaration: Json  # This has `prompts`, `files`, `outputs` and `checks`.


def looks_like_task(path: Path) -> bool:
    return re.search(r"""(?m)^["']?(prompt|expect)["']?\s*[:：]""", reading.read_text(path)) is not None


class _Reader:
    def __init__(self, path: Path) -> None:
        self._path, self._text = path, reading.read_text(path)
        self._lines = self._text.splitlines()
        self._checks: list[Json] = []
        self._rubric: dict[str, str] = {}
        self._outputs: list[str] = []

    def _fail(self, node: yaml.Node, key: str, /, **values: object) -> NoReturn:
        raise BadInput(f"yaml_task_{key}", path=self._path.name, line=node.start_mark.line + 1, **values)

    def _read_mapping(self, node: yaml.Node, name: str, known: tuple[str, ...] = ()) -> dict[str, yaml.Node]:
        if not isinstance(node, yaml.MappingNode):
            self._fail(node, "not_mapping", key=name)
        found: dict[str, yaml.Node] = {}
        for key_node, value in node.value:
            if (key := self._read_text(key_node, name).strip()) in found:
                self._fail(key_node, "repeated", key=key)
            if known and key not in known:
                nearest = next(iter(difflib.get_close_matches(key[:200].lower(), known, 1)), "")
                self._fail(
                    key_node, "unknown" if nearest else "foreign", key=key, nearest=nearest, known=", ".join(known)
                )
            found[key] = value
        return found

    def _read_text(self, node: yaml.Node, name: str) -> str:
        if not isinstance(node, yaml.ScalarNode) or not node.value.strip():
            self._fail(node, "not_text", key=name)
        after = self._lines[node.end_mark.line][node.end_mark.column :] if not node.style else ""
        if re.match(r"\s+#\S", after):  # In "issue #3", YAML would drop the number.
            self._fail(node, "comment", key=name)
        return str(node.value)

    def _list(self, node: yaml.Node) -> list[yaml.Node]:
        return list(node.value) if isinstance(node, yaml.SequenceNode) and node.value else [node]

    def _read_number(self, node: yaml.Node, name: str, suffix: str = "") -> float:
        text = self._read_text(node, name).strip().removesuffix(suffix).strip()
        if not _NUMBER.fullmatch(text):
            self._fail(node, "not_number", key=name)
        return float(text.replace(",", ""))

    def _read_name(self, node: yaml.Node, name: str) -> str:
        if not stays_inside(name):
            self._fail(node, "outside", name=name)
        return name

    def _read_text_check(self, kind: str, node: yaml.Node) -> Json:
        text = self._read_text(node, kind).strip()
        if kind == "pattern":
            try:
                re.compile(text)
            except (re.error, OverflowError, RecursionError) as error:
                self._fail(node, "pattern", reason=getattr(error, "msg", error))
        return {"kind": kind, "value": text}

    def _read_number_check(self, number: yaml.Node, tolerance: yaml.Node | None) -> Json:
        value, allowed = self._read_number(number, "number"), 0.0
        if tolerance:
            is_share = self._read_text(tolerance, "tolerance").strip().endswith("%")
            allowed = abs(self._read_number(tolerance, "tolerance", "%") * (value / 100 if is_share else 1))
        return {"kind": "number", "value": value, "tolerance": allowed}

    def _add_checks(self, node: yaml.Node) -> None:
        if isinstance(node, yaml.ScalarNode):
            text = self._read_text(node, "expect").strip()
            if not node.style and (mistyped := re.match(rf"({'|'.join(_CHECK_KEYS)}) ?[:：]", text)):
                self._fail(node, "colon", key=mistyped[1])
            is_number = not node.style and _NUMBER.fullmatch(text)
            self._checks.append(self._read_number_check(node, None) if is_number else {"kind": "answer", "value": text})
            return
        given = self._read_mapping(node, "expect", _CHECK_KEYS)
        if "tolerance" in given and "number" not in given:
            self._fail(given["tolerance"], "tolerance")
        checks = [self._read_text_check(k, one) for k in _TEXT_CHECKS if k in given for one in self._list(given[k])]
        if "number" in given:
            checks += [self._read_number_check(one, given.get("tolerance")) for one in self._list(given["number"])]
        if file := given.get("file"):
            self._outputs.append(name := self._read_name(file, self._read_text(file, "file").strip()))
            checks = [check | {"file": name} for check in checks or [{"kind": "written", "value": name}]]
        for tool in self._list(given["tool"]) if "tool" in given else ():
            checks.append({"kind": "tool", "value": self._read_text(tool, "tool").strip()})
        for criterion in self._list(given["rubric"]) if "rubric" in given else ():
            self._rubric[f"rubric {len(self._rubric) + 1}"] = self._read_text(criterion, "rubric").strip()
        if not given:
            self._fail(node, "not_text", key="expect")
        self._checks += checks

    def _read_files(self, node: yaml.Node) -> dict[str, bytes]:
        """A mapping gives each file's text. A list names files beside the task, which keep those names."""
        if isinstance(node, yaml.MappingNode):
            texts = self._read_mapping(node, "files").items()
            return {
                self._read_name(text, name): self._read_text(text, name).encode(errors="replace")
                for name, text in texts
            }
        files = {}
        for one in self._list(node):
            name = self._read_name(one, self._read_text(one, "files").strip())
            source = self._path.parent / name
            if not (source.is_file() and source.resolve().is_relative_to(self._path.parent.resolve())):
                self._fail(one, "file_missing", name=name)
            files[name] = reading.read_bytes(source, _MAX_FILE_BYTES)
        return files

    def _read_heading(self, given: dict[str, yaml.Node], expect: yaml.Node) -> Heading:
        read = {key: self._read_number if key == "timeout_s" else self._read_text for key in _HEADING_KEYS}
        values: Json = {key.upper(): read[key](given[key], key) for key in _HEADING_KEYS if key in given}
        is_hybrid = self._rubric and any(check["kind"] != "written" for check in self._checks)
        try:
            return Heading.model_validate(values | {"RUBRIC": self._rubric, "JUDGE_WEIGHT": 0.5 if is_hybrid else 1})
        except ValidationError as error:
            fault = describe_first_error(error)
            key = fault["key"].partition(".")[0].lower()
            self._fail(given.get(key, expect), "value", key=key, reason=fault["reason"])

    def read(self) -> YamlTask:
        root = reading.compose_yaml(self._text, Path(self._path.name))
        if isinstance(root, yaml.SequenceNode):
            self._fail(root, "list")
        if not isinstance(root, yaml.MappingNode):
            raise BadInput("yaml_task_shape", path=self._path.name, line=root.start_mark.line + 1 if root else 1)
        given = self._read_mapping(root, "", _TASK_KEYS)
        for key in ("prompt", "expect"):
            if key not in given:
                self._fail(root, "lacks", key=key)
        for expected in self._list(given["expect"]):
            self._add_checks(expected)
        files = self._read_files(given["files"]) if "files" in given else {}
        declaration = {
            "prompts": [self._read_text(one, "prompt").strip() for one in self._list(given["prompt"])],
            "files": {name: base64.b64encode(content).decode() for name, content in files.items()},
            "outputs": list(dict.fromkeys(self._outputs)),
            "checks": self._checks,
        }
        return YamlTask(self._read_heading(given, given["expect"]), declaration)


def read(path: Path) -> YamlTask:
    return _Reader(path).read()
