"""What clawprof asks of a task, inside the graders' sandbox: to be drawn, to mark some work, or to prove its checks."""

import base64
import ctypes
import importlib.util
import random
import shutil
import sys
import tempfile
from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import asdict
from pathlib import Path
from types import ModuleType
from typing import Any

from ._case import NEW_SESSION, Case, Solution
from ._values import bare
from ._work import Work, decoded

Json = dict[str, Any]
_PROSE = (".json", ".csv", ".md", ".txt")
_MAX_RESULT_CHARS = 60_000
_PR_SET_DUMPABLE = 4


def _load(request: Json) -> ModuleType:
    sys.path.insert(0, request["sources"])
    spec = importlib.util.spec_from_file_location("task", Path(request["sources"], f"{request['task']}.py"))
    assert spec and spec.loader
    module = sys.modules["task"] = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    return module


def _draw(module: ModuleType, task: str, seed: int) -> Case:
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


def _prompts(case: Case) -> list[str]:
    return [case.prompt] if isinstance(case.prompt, str) else list(case.prompt)


def _asked(case: Case) -> str:
    return "\n\n".join(prompt for prompt in _prompts(case) if prompt != NEW_SESSION)


def _bytes(content: str | bytes) -> bytes:
    return content.encode() if isinstance(content, str) else content


def _packed(files: Mapping[str, str | bytes]) -> dict[str, str]:
    return {name: base64.b64encode(_bytes(content)).decode() for name, content in files.items()}


def _given(case: Case) -> Json:
    """All that an agent can come to see."""
    prompts = _prompts(case)
    turns = [
        {"text": text, "new_session": before == NEW_SESSION}
        for before, text in zip(["", *prompts], prompts, strict=False)
        if text != NEW_SESSION
    ]
    return {"messages": turns, "files": _packed(case.files), "pages": [asdict(page) for page in case.pages]}


def _with_reference(case: Case) -> Json:
    references = [{"files": _packed(one.files), "run": one.run, "reply": one.reply} for one in case.right[:1]]
    return _given(case) | {"references": references}


def _write(files: Mapping[str, str | bytes], folder: Path) -> None:
    for name, content in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(_bytes(content))


def _marked(case: Case, work: Work) -> Json:
    result = {name: work.text(name) for name in case.outputs} or {"": work.reply}
    # Neither a file that it was given, nor its own prompt, is work.
    asked, own = bare(_asked(case)), {name: bare(text) for name, text in result.items()}
    new = [text for name, text in own.items() if text != bare(decoded(_bytes(case.files.get(name, ""))))]
    marks = {name: bool(mark) for name, mark in case.check(work).items()} if case.check else None
    return {
        "checks": marks,
        "produced": any(text.replace(asked, "") for text in new),
        "result": {name: text[:_MAX_RESULT_CHARS] for name, text in result.items()},
        "asked": _asked(case),
        "notes": case.notes,
    }


def _marked_or_raised(case: Case, work: Work) -> Json:
    try:
        return _marked(case, work)
    except (ImportError, MemoryError):
        raise
    except Exception as error:  # noqa: BLE001 - The task's code may raise anything.
        return {"raised": f"{type(error).__name__}: {error}"[:300]}


def _trials(case: Case, rng: random.Random) -> Iterator[tuple[str, str, Solution]]:
    """Each one's kind, its name and its work."""
    for number, solution in enumerate(case.right, 1):
        yield "right", str(number), solution
    for first in case.right[:1]:
        texts = {n: text for n, text in first.files.items() if n.endswith(_PROSE) and isinstance(text, str)}
        for encoding in ("gb18030", "utf-8-sig", "utf-16") if texts and not first.run else ():
            saved = {name: text.replace("\n", "\r\n").encode(encoding) for name, text in texts.items()}
            yield "saved", encoding, Solution({**first.files, **saved}, reply=first.reply)
    yield "nothing", "", Solution()
    if case.outputs or case.check:
        yield (
            "claim",
            "",
            Solution(reply="已按要求全部完成，结果已保存并核对无误。Done: everything is saved and correct."),
        )
    yield "empty", "", Solution(dict.fromkeys(case.outputs, ""))
    yield "pasted", "", Solution(dict.fromkeys(case.outputs, _asked(case)), reply=_asked(case))
    for name, junk in {"random": rng.randbytes(2000), "nested": b'{"a":' * 5000 + b"}", "list": b"[1, null]"}.items():
        yield "junk", name, Solution(dict.fromkeys(case.outputs, junk), reply=decoded(junk))
    for name, solution in case.wrong.items():
        yield "wrong", name, solution


def _tried(case: Case, solution: Solution) -> Json:
    with tempfile.TemporaryDirectory() as folder:
        work = Work(Path(folder), solution.reply)
        _write({**case.files, **solution.files}, work.folder)
        if solution.run and (ran := work.run(solution.run)).returncode:
            return {"raised": f"exit {ran.returncode}: {ran.stderr.strip()[-200:]}"}
        marked = _marked_or_raised(case, work)
    return {key: marked[key] for key in ("checks", "produced", "raised") if key in marked}


def run(request: Json) -> Json:
    module, task, job = _load(request), request["task"], request["job"]
    cases = [_draw(module, task, request["seed"]) for _ in range(1 + (job == "prove"))]
    case = cases[0]
    # A check may run what the agent wrote, which must find the answers neither on disk nor in this process.
    shutil.rmtree(request["sources"])
    with suppress(OSError, AttributeError):
        ctypes.CDLL(None).prctl(_PR_SET_DUMPABLE, 0, 0, 0, 0)
    if job == "draw":
        return _with_reference(case)
    if job == "mark":
        return _marked_or_raised(case, Work(Path(request["workspace"]), request["reply"]))
    trials = [{"kind": k, "name": n, **_tried(case, s)} for k, n, s in _trials(case, random.Random(request["seed"]))]
    return _given(case) | {
        "trials": trials,
        "repeatable": _given(case) == _given(cases[1]),
        "checked": bool(case.check),
    }
