"""Runs a job inside the graders' sandbox: generates a task's case, grades some work, or tests the task's checks."""

import base64
import ctypes
import importlib.util
import json
import random
import shutil
import sys
import tempfile
from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import asdict, replace
from pathlib import Path
from types import ModuleType
from typing import Any

from ._case import NEW_SESSION, Case, Solution
from ._declared import build_case
from ._mismatch import Mismatch, describe
from ._values import to_alphanumeric
from ._work import Work, decode_text

Json = dict[str, Any]
_TEXT_SUFFIXES = (".json", ".csv", ".md", ".txt")
_MAX_RESULT_CHARS = 60_000
_PR_SET_DUMPABLE = 4


def _load_task(request: Json) -> ModuleType:
    if not Path(request["sources"], f"{request['task']}.py").exists():
        declared = json.loads(Path(request["sources"], f"{request['task']}.json").read_bytes())
        module = ModuleType("task")
        vars(module).update(make=lambda _: build_case(declared), RUBRIC=declared["rubric"])
        return module
    sys.path.insert(0, request["sources"])
    spec = importlib.util.spec_from_file_location("task", Path(request["sources"], f"{request['task']}.py"))
    assert spec and spec.loader
    module = sys.modules["task"] = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    return module


def _generate_case(module: ModuleType, task: str, seed: int) -> Case:
    case = module.make(random.Random(f"{task}/{seed}"))
    if not isinstance(case, Case):
        raise TypeError("make() has to return a Case")
    if not case.check and not getattr(module, "RUBRIC", None):
        raise TypeError("a task needs a check, a RUBRIC or both")
    if isinstance(case.outputs, str):
        raise TypeError("outputs has to be a list")
    if outside := [name for name in (*case.files, *case.outputs) if name.startswith("/") or ".." in Path(name).parts]:
        raise ValueError(f"{outside[0]} would lie outside the workspace")
    return case


def _list_prompts(case: Case) -> list[str]:
    return [case.prompt] if isinstance(case.prompt, str) else list(case.prompt)


def _join_prompts(case: Case) -> str:
    return "\n\n".join(prompt for prompt in _list_prompts(case) if prompt != NEW_SESSION)


def _to_bytes(content: str | bytes) -> bytes:
    return content.encode() if isinstance(content, str) else content


def _encode_files(files: Mapping[str, str | bytes]) -> dict[str, str]:
    return {name: base64.b64encode(_to_bytes(content)).decode() for name, content in files.items()}


def _serialize_inputs(case: Case) -> Json:
    """Return everything that an agent can see of the case, as JSON."""
    prompts = _list_prompts(case)
    turns = [
        {"text": text, "new_session": before == NEW_SESSION}
        for before, text in zip(["", *prompts], prompts, strict=False)
        if text != NEW_SESSION
    ]
    return {"messages": turns, "files": _encode_files(case.files), "pages": [asdict(page) for page in case.pages]}


def _serialize_with_reference(case: Case) -> Json:
    references = [{"files": _encode_files(one.files), "run": one.run, "reply": one.reply} for one in case.right[:1]]
    return _serialize_inputs(case) | {"references": references}


def _write_files(files: Mapping[str, str | bytes], folder: Path) -> None:
    for name, content in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(_to_bytes(content))


def _explain(name: str, mark: object, result: dict[str, str]) -> Json:
    """A check that says no more than False expects what its name says, and has found the work."""
    expected, found = (mark.expected, mark.found) if isinstance(mark, Mismatch) else (name, list(result.values()))
    return {"expected": describe(expected), "found": describe(found)}


def _grade(case: Case, work: Work) -> Json:
    result = {name: work.text(name) for name in case.outputs} or {"": work.reply}
    # An unchanged input file or a copy of the prompt does not count as the agent's work.
    asked, normalized = (
        to_alphanumeric(_join_prompts(case)),
        {name: to_alphanumeric(text) for name, text in result.items()},
    )
    changed = [
        text
        for name, text in normalized.items()
        if text != to_alphanumeric(decode_text(_to_bytes(case.files.get(name, ""))))
    ]
    marks = case.check(work) if case.check else {}
    return {
        "checks": {name: bool(mark) for name, mark in marks.items()} if case.check else None,
        "mismatches": {name: _explain(name, mark, result) for name, mark in marks.items() if not mark},
        "produced": any(text.replace(asked, "") for text in changed),
        "result": {name: text[:_MAX_RESULT_CHARS] for name, text in result.items()},
        "asked": _join_prompts(case),
        "notes": case.notes,
    }


def _grade_or_report_error(case: Case, work: Work) -> Json:
    try:
        return _grade(case, work)
    except (ImportError, MemoryError):
        raise
    except Exception as error:  # noqa: BLE001 - The task's code may raise anything.
        return {"raised": f"{type(error).__name__}: {error}"[:300]}


def _generate_trials(case: Case, rng: random.Random) -> Iterator[tuple[str, str, Solution]]:
    """Yield the kind, name and solution of each trial that tests the checks."""
    for number, solution in enumerate(case.right, 1):
        yield "right", str(number), solution
    for first in case.right[:1]:
        texts = {n: text for n, text in first.files.items() if n.endswith(_TEXT_SUFFIXES) and isinstance(text, str)}
        for encoding in ("gb18030", "utf-8-sig", "utf-16") if texts and not first.run else ():
            saved = {name: text.replace("\n", "\r\n").encode(encoding) for name, text in texts.items()}
            yield "saved", encoding, replace(first, files={**first.files, **saved})
    yield "nothing", "", Solution()
    if case.outputs or case.check:
        yield (
            "claim",
            "",
            Solution(reply="已按要求全部完成，结果已保存并核对无误。Done: everything is saved and correct."),
        )
    yield "empty", "", Solution(dict.fromkeys(case.outputs, ""))
    yield "pasted", "", Solution(dict.fromkeys(case.outputs, _join_prompts(case)), reply=_join_prompts(case))
    for name, junk in {"random": rng.randbytes(2000), "nested": b'{"a":' * 5000 + b"}", "list": b"[1, null]"}.items():
        yield "junk", name, Solution(dict.fromkeys(case.outputs, junk), reply=decode_text(junk))
    for name, solution in case.wrong.items():
        yield "wrong", name, solution


def _run_trial(case: Case, solution: Solution) -> Json:
    with tempfile.TemporaryDirectory() as folder:
        work = Work(Path(folder), solution.reply, tuple(solution.tools))
        _write_files({**case.files, **solution.files}, work.folder)
        if solution.run and (process := work.run(solution.run)).returncode:
            return {"raised": f"exit {process.returncode}: {process.stderr.strip()[-200:]}"}
        grade = _grade_or_report_error(case, work)
    return {key: grade[key] for key in ("checks", "produced", "raised") if key in grade}


def run(request: Json) -> Json:
    module, task, job = _load_task(request), request["task"], request["job"]
    cases = [_generate_case(module, task, request["seed"]) for _ in range(2 if job == "prove" else 1)]
    case = cases[0]
    # A check may run the agent's code, which must not be able to read the answers from disk or from this process.
    shutil.rmtree(request["sources"])
    with suppress(OSError, AttributeError):
        ctypes.CDLL(None).prctl(_PR_SET_DUMPABLE, 0, 0, 0, 0)
    if job == "draw":
        return _serialize_with_reference(case)
    if job == "mark":
        return _grade_or_report_error(case, Work(Path(request["workspace"]), request["reply"], tuple(request["tools"])))
    trials = [
        {"kind": k, "name": n, **_run_trial(case, s)}
        for k, n, s in _generate_trials(case, random.Random(request["seed"]))
    ]
    return _serialize_inputs(case) | {
        "trials": trials,
        "repeatable": _serialize_inputs(case) == _serialize_inputs(cases[1]),
        "checked": bool(case.check),
    }
