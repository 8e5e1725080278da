"""Tasks of our own in PinchBench's format."""

import textwrap
from collections.abc import Mapping
from pathlib import Path

import yaml

Files = Mapping[str, str | bytes]

REPLIED = """
said = [e["message"] for e in transcript if e.get("type") == "message"]
return {"replied": any(m["role"] == "assistant" and m["content"] for m in said)}
"""
# The names by which PinchBench's scripts are called, with words of our own.
SCRIPTS = {
    "lib_agent.py": "_JUDGE_SYSTEM_MSG = 'Marking desk.'\n",
    "lib_grading.py": """
from pathlib import Path
def _summarize_transcript(events):
    return " / ".join(b.get("text", b.get("name")) for e in events if "message" in e for b in e["message"]["content"])
def _read_workspace_files(folder):
    return " ".join(path.read_text() for path in sorted(Path(folder).glob("*.md")))
def _build_judge_prompt(task, summary, rubric, files):
    return f"ASKED {task.prompt} HOPED {task.expected_behavior} DID {summary} MADE {files} MARK {rubric}"
""",
}


def holds(name: str, text: str) -> str:
    return f"path = Path(workspace_path, {name!r})\nreturn {{'held': path.is_file() and {text!r} in path.read_text()}}"


def task(prompt: str = "Say hello.", checks: str = REPLIED, **front: object) -> str:
    code = textwrap.indent(f"from pathlib import Path\n{textwrap.dedent(checks).strip()}", "    ")
    settings = yaml.safe_dump({"name": "A task", "timeout_seconds": 120} | front, allow_unicode=True)
    return (
        f"---\n{settings}---\n\n## Prompt\n\n{prompt}\n\n## Expected Behavior\n\nIt does so.\n\n"
        "## Grading Criteria\n\n- [ ] It is done\n- [x] It is tidy\n\n"
        f"## Automated Checks\n\n```python\ndef grade(transcript, workspace_path):\n{code}\n```\n"
    )


def checkout(
    root: Path, tasks: Files, assets: Files | None = None, manifest: object = None, scripts: bool = True
) -> Path:
    """Task ids get the prefix `task_`."""
    manifest = manifest or {"categories": {"general": [f"task_{name}" for name in tasks]}}
    files = {f"tasks/task_{name}.md": text for name, text in tasks.items()}
    files["tasks/manifest.yaml"] = manifest if isinstance(manifest, str) else yaml.safe_dump(manifest, sort_keys=False)
    files |= {f"assets/{name}": content for name, content in dict(assets or {}).items()}
    files |= {f"scripts/{name}": code for name, code in SCRIPTS.items() if scripts}
    for name, content in files.items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_bytes(content if isinstance(content, bytes) else content.encode())
    return root


def contents(folder: Path) -> dict[Path, bytes]:
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file() and not path.is_symlink()}


def qwenclaw_checkout(root: Path, tasks: Files, assets: Files | None = None) -> Path:
    """The layout of QwenClawBench, whose script words the judge's message from three things."""
    checkout(root / "data" / "qwenclawbench-v1.1-100", tasks, assets, scripts=False)
    (root / "scripts").mkdir()
    script = SCRIPTS["lib_grading.py"].replace(", files):", "):").replace(" MADE {files}", "")
    (root / "scripts" / "lib_grading.py").write_text(script)
    return root


def write_two_scripts(root: Path) -> Path:
    """Write a QwenClawBench of two tasks. Only the first one's script prints what its grader wants."""
    files, check = [{"source": "say.sh", "dest": "say.sh"}], holds("out.txt", "hello")
    tasks = {n: task(f"Run script {n}.", check, workspace_files=files, grading_type="hybrid") for n in "ab"}
    qwenclaw_checkout(root, tasks, {"task_a/say.sh": "echo hello", "task_b/say.sh": ""})
    next(root.glob("data/*/assets/task_a/say.sh")).chmod(0o755)
    return root
