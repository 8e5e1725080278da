"""What `suite check` found."""

from collections.abc import Sequence
from dataclasses import dataclass

from ...core.json_access import Json
from ...render.report import Bullets, Cell, Report, Section, Styled, Table
from ...render.text import Translator
from ...render.units import points
from .validation import TaskValidation

_MOST_FAILURES = 5


def _failures(proof: TaskValidation, say: Translator) -> list[str]:
    """Word each failure once, with the first seed that shows it."""
    seeds: dict[str, int | None] = {}
    for seed, problem in proof.failures:
        seeds.setdefault(say.problem(problem), seed)
    return [text if seed is None else f"{text} ({say('proof.seed', seed=seed)})" for text, seed in seeds.items()]


@dataclass(frozen=True)
class ValidationView:
    proofs: Sequence[TaskValidation]
    seeds: Sequence[int]

    @property
    def passed(self) -> bool:
        return not any(proof.failures for proof in self.proofs)

    def as_json(self, say: Translator) -> Json:
        proofs, seeds = self.proofs, self.seeds
        tasks = [
            {
                "id": proof.task.id,
                "passed": not proof.failures,
                "trials": proof.trials,
                "best_wrong": proof.best_wrong,
                "differs_by_seed": len(proof.drawings) > 1 if len(seeds) > 1 else None,
                "failures": _failures(proof, say),
            }
            for proof in proofs
        ]
        return {"passed": self.passed, "seeds": list(seeds), "tasks": tasks}

    def build_report(self, say: Translator) -> Report:
        proofs, seeds = self.proofs, self.seeds
        rows: list[list[Cell]] = [
            [
                proof.task.id,
                Styled(say("status.failed"), "bad") if proof.failures else Styled(say("status.ok"), "good"),
                str(proof.trials),
                points(None if proof.best_wrong is None else proof.best_wrong * 100),
                say("proof.yes" if len(proof.drawings) > 1 else "proof.no") if len(seeds) > 1 else "",
                "" if proof.checked else say("proof.unchecked"),
            ]
            for proof in proofs
        ]
        columns = (say(f"proof.column.{name}") for name in ("trials", "best_wrong", "fresh"))
        headers = [say("suite.column.task"), say("column.result"), *columns, ""]
        sections = [Section("", [Table(headers, rows, words=(0, 1, 4, 5))])]
        for proof in (proof for proof in proofs if proof.failures):
            failures = _failures(proof, say)
            more = [say("proof.more", count=len(failures) - _MOST_FAILURES)] if len(failures) > _MOST_FAILURES else []
            sections.append(Section(proof.task.id, [Bullets([*failures[:_MOST_FAILURES], *more], "fair")]))
        counts = {
            "passed": sum(not proof.failures for proof in proofs),
            "trials": sum(proof.trials for proof in proofs),
        }
        summary = say("proof.summary", tasks=len(proofs), seeds=len(seeds), **counts)
        return Report(None, sections, self.as_json(say), files=[summary])
