"""What `suite check` found."""

from collections.abc import Sequence
from dataclasses import dataclass

from rich.text import Text as Styled

from ...core.json_access import Json
from ...render import terminal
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

    def show(self, say: Translator) -> None:
        out, proofs, seeds = terminal.console(), self.proofs, self.seeds
        rows: list[list[terminal.Cell]] = [
            [
                proof.task.id,
                Styled(say("status.failed"), "red") if proof.failures else Styled(say("status.ok"), "green"),
                str(proof.trials),
                points(None if proof.best_wrong is None else proof.best_wrong * 100),
                say("proof.yes" if len(proof.drawings) > 1 else "proof.no") if len(seeds) > 1 else "",
                "" if proof.checked else say("proof.unchecked"),
            ]
            for proof in proofs
        ]
        columns = (say(f"proof.column.{name}") for name in ("trials", "best_wrong", "fresh"))
        out.print(terminal.table([say("suite.column.task"), say("column.result"), *columns, ""], rows, right=(2, 3)))
        for proof in (proof for proof in proofs if proof.failures):
            failures = _failures(proof, say)
            more = [say("proof.more", count=len(failures) - _MOST_FAILURES)] if len(failures) > _MOST_FAILURES else []
            terminal.heading(out, proof.task.id)
            terminal.prose(out, [*failures[:_MOST_FAILURES], *more], "yellow", "-")
        counts = {
            "passed": sum(not proof.failures for proof in proofs),
            "trials": sum(proof.trials for proof in proofs),
        }
        terminal.ending(out, [], [say("proof.summary", tasks=len(proofs), seeds=len(seeds), **counts)])
