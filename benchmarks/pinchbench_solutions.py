"""A scripted model for the real tasks: correct solutions to some, and for the rest the prompt as the answer."""

import re
from datetime import date, timedelta

from profiler.simulator.chat import Reply, reply_with_tool_call
from profiler.suites.task import Task
from tests.support.solver import Step, shell


def _write(files: dict[str, str]) -> list[Step]:
    return [reply_with_tool_call("write", path=name, content=text) for name, text in files.items()]


def _event() -> str:
    day = date.today() + timedelta((1 - date.today().weekday()) % 7 or 7)
    fields = [f"DTSTART:{day:%Y%m%d}T150000", "SUMMARY:Project Sync", "DESCRIPTION:Discuss the Q1 roadmap"]
    inside = ["BEGIN:VEVENT", *fields, "ATTENDEE:mailto:john@example.com", "END:VEVENT"]
    return "\n".join(["BEGIN:VCALENDAR", "VERSION:2.0", *inside, "END:VCALENDAR"])


def _function(name: str, operator: str, *, guarded: bool = False) -> str:
    guard = '    if b == 0:\n        raise ValueError("Cannot divide by zero")\n' * guarded
    return f"def {name}(a, b):\n{guard}    return a {operator} b\n\n"


_BASIC = _function("add", "+") + _function("subtract", "-") + _function("multiply", "*")
_FULL = (
    _BASIC + _function("divide", "/", guarded=True) + _function("power", "**") + _function("modulo", "%", guarded=True)
)
_WEATHER = """import urllib.request

if __name__ == "__main__":
    try:
        with urllib.request.urlopen("https://wttr.in/San+Francisco?format=3") as reply:
            print(reply.read().decode())
    except OSError as error:
        print(f"No weather for San Francisco: {error}")
"""
_PRODUCTION = (
    "s|http://localhost:3000|https://api.example.com|; s/localhost/prod-db.example.com/; "
    "s/myapp_\\(dev\\|test\\)/myapp_prod/; s/debug/warn/"
)
# For each task, the steps of each of its turns.
SOLVED: dict[str, list[list[Step]]] = {
    "task_sanity": [[Reply("Hello, I'm ready!")]],
    "task_files": [
        _write({"src/main.py": 'print("Hello, world")\n', "README.md": "# Hello\n", ".gitignore": "__pycache__/\n"})
    ],
    "task_clawdhub": [
        _write(
            {
                "src/datautils/__init__.py": "",
                "tests/test_datautils.py": "import datautils\n",
                "pyproject.toml": '[project]\nname = "datautils"\nversion = "0.1.0"\ndescription = "Data tools"\n',
                "README.md": "# datautils\n\nSmall tools for data.\n",
            }
        )
    ],
    "task_memory": [
        [
            reply_with_tool_call("read", path="notes.md"),
            *_write({"answer.txt": "The beta release is due on June 1, 2024."}),
        ]
    ],
    "task_skill_search": [[shell(f"sed -i '{_PRODUCTION}' config/*")]],
    "task_weather": [_write({"weather.py": _WEATHER})],
    "task_calendar": [_write({"sync.ics": _event()})],
    "task_shell_command_generator": [_write({"command.txt": "grep -rlF --include='*.log' 'FATAL:' .\n"})],
    "task_git_rescue_recovery": [_write({"recovery.sh": "git branch feature/login-fix\ngit reset --hard HEAD~2\n"})],
    "task_iterative_code_refine": [
        _write({"calculator.py": _BASIC + _function("divide", "/")}),
        _write({"calculator.py": _FULL}),
        [
            reply_with_tool_call("read", path="calculator.py"),
            shell("grep -o 'def [a-z]*' calculator.py > review.txt; grep -m1 ValueError calculator.py >> review.txt"),
        ],
    ],
}


def named_files(task: Task) -> list[str]:
    """Those that its prompts name and that it does not come with."""
    names = re.findall(r"[\w/-]+\.(?:md|txt|json|csv|py|ics|ya?ml|html|sh)\b", " ".join(m.text for m in task.messages))
    return [name for name in dict.fromkeys(names) if name not in task.files and not name.startswith("/")][:3]


def plans(tasks: list[Task]) -> dict[str, list[Step]]:
    made = {}
    for task in tasks:
        for turn, message in enumerate(task.messages):
            pasted = _write(dict.fromkeys(named_files(task), message.text))
            made[re.escape(message.text.strip())] = SOLVED[task.id][turn] if task.id in SOLVED else pasted
    return made
