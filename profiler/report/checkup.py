"""The pre-flight as `clawprof doctor` shows it."""

from dataclasses import dataclass
from typing import Literal

from rich.text import Text as Styled

from ..base import places
from ..openclaw.releases import TESTED
from ..results.schema import TESTS
from ..speed.preflight import Preflight
from . import terminal, units
from .progress import cost_line
from .text import Text, plain

State = Literal["ok", "warning", "error"]
_SIGNS = {"ok": ("✓", "green"), "warning": ("!", "yellow"), "error": ("✗", "red")}


@dataclass(frozen=True)
class Check:
    id: str
    state: State
    text: str


def of_gateway(checked: Preflight, say: Text) -> list[Check]:
    facts, system = checked.facts, checked.system

    def check(name: str, fine: bool, good: object, bad: str) -> Check:
        return Check(name, "ok" if fine else "warning", plain(good) if fine else bad)

    skipped = {test: reason for test in TESTS if (reason := checked.lacking(test))}
    reasons = " ".join(dict.fromkeys(say.of("reason", reason) for reason in skipped.values()))
    basis = "doctor.prompt_session" if facts.prompt_is_from_session else "doctor.prompt_files"
    untested = say("doctor.untested", version=facts.release.version, tested=", ".join(TESTED))
    search = say.of("search", facts.search_provider or "none")
    return [
        check("openclaw", facts.release.tested, facts.release.version, untested),
        check("node", bool(system.node_version), system.node_version, say("source.unknown")),
        Check("python", "ok", system.python_version),
        check("os", bool(system.os), f"{system.os} {system.arch}", say("source.unknown")),
        Check("model", "ok", plain(checked.model_label)),
        Check("skills", "ok", str(len(facts.skills))),
        check("skill", places.SKILL_NAME in facts.skills, say("doctor.loaded"), say("doctor.skill_missing")),
        Check("prompt", "ok", say(basis, tokens=units.whole(round(checked.prompt_tokens, -2)))),
        check("compaction", facts.compaction != "off", *[say.of("compaction", facts.compaction or "unset")] * 2),
        check("search", facts.search_provider not in (None, "native"), search, search),
        check("spawn", facts.can_spawn, say("doctor.allowed"), say("problem.spawn_not_allowed")),
        check(
            "tests", not skipped, say("doctor.all_tests"), say("doctor.skipped", tests=", ".join(skipped), why=reasons)
        ),
        check("counter", checked.counter.method != "bytes/4", checked.counter.method, say("doctor.no_vocabulary")),
        Check("cost_agent", "ok", cost_line(checked, 1, say, by_agent=True)),
        Check("cost_run", "ok", cost_line(checked, 3, say, by_agent=False)),
    ]


def show(checks: list[Check], say: Text) -> None:
    rows: list[list[terminal.Cell]] = [[Styled(*_SIGNS[c.state]), say(f"setup.{c.id}"), c.text] for c in checks]
    terminal.console().print(terminal.table(["", "", ""], rows))
