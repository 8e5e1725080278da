"""What `suite check` found in a dataset."""

from dataclasses import dataclass

from ....core.errors import ClawprofError
from ....core.json_access import Json
from ....render.report import Report
from ....render.text import Translator

_MOST_FAILURES = 30


@dataclass(frozen=True)
class LabelCheckView:
    failures: dict[str, list[ClawprofError]]  # Every item that was checked has an entry.

    @property
    def passed(self) -> bool:
        return not any(self.failures.values())

    def as_json(self, say: Translator) -> Json:
        tasks = [
            {"id": task, "passed": not problems, "failures": list(map(say.problem, problems))}
            for task, problems in self.failures.items()
        ]
        return {"passed": self.passed, "tasks": tasks}

    def build_report(self, say: Translator) -> Report:
        lines = [f"{task}: {say.problem(problem)}" for task, problems in self.failures.items() for problem in problems]
        more = [say("proof.more", count=len(lines) - _MOST_FAILURES)] if len(lines) > _MOST_FAILURES else []
        total = say("cua.checked", passed=sum(not each for each in self.failures.values()), tasks=len(self.failures))
        return Report(None, [], self.as_json(say), notes=lines[:_MOST_FAILURES] + more, files=[total])
