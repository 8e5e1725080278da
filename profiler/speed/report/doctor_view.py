"""The pre-flight as `clawprof doctor` shows it."""

from dataclasses import dataclass
from typing import Literal

from ...core import paths
from ...openclaw.events.adapters import KNOWN_RUNTIMES
from ...openclaw.releases import TESTED_VERSIONS
from ...render import units
from ...render.report import Cell, Section, Styled, Table
from ...render.text import Translator, plain
from ..plan import BenchmarkPlan
from ..preflight import Preflight
from ..results.prompt_breakdown import PromptBreakdown
from ..results.schema import TESTS
from .reasons import reason_text, runtime_text
from .run_progress import cost_line

State = Literal["ok", "warning", "error"]
_SIGNS = {"ok": Styled("✓", "good"), "warning": Styled("!", "fair"), "error": Styled("✗", "bad")}


@dataclass(frozen=True)
class Check:
    id: str
    state: State
    text: str


def build_gateway_checks(checked: Preflight, breakdown: PromptBreakdown, say: Translator) -> list[Check]:
    facts, system = checked.facts, checked.system

    def check(name: str, fine: bool, good: object, bad: str) -> Check:
        return Check(name, "ok" if fine else "warning", plain(good) if fine else bad)

    skipped = {test: lack for test in TESTS if (lack := checked.find_missing_tool(test))}
    reasons = " ".join(dict.fromkeys(reason_text(lack.reason, lack.policy, say) for lack in skipped.values()))
    basis = "doctor.prompt_session" if facts.prompt_session else "doctor.prompt_files"
    rough_tokens = units.whole(round(breakdown.total_tokens, -2))
    size = say(basis, tokens=rough_tokens)
    if breakdown.total_source == "measured":
        size = say("weight.tokens", tokens=units.whole(breakdown.total_tokens))
    untested = say("doctor.untested", version=facts.release.version, tested=", ".join(TESTED_VERSIONS))
    compaction = say.of("compaction", facts.compaction or "unset")
    search = say.of("search", facts.search_provider or "none")
    return [
        check("openclaw", facts.release.is_tested, facts.release.version, untested),
        check("node", bool(system.node_version), system.node_version, say("source.unknown")),
        Check("python", "ok", system.python_version),
        check("os", bool(system.os), f"{system.os} {system.arch}", say("source.unknown")),
        Check("model", "ok", plain(checked.model_label)),
        Check("runtime", "ok" if checked.runtime in KNOWN_RUNTIMES else "warning", runtime_text(checked.runtime, say)),
        Check("skills", "ok", str(len(facts.skills))),
        check("skill", paths.SKILL_NAME in facts.skills, say("doctor.loaded"), say("doctor.skill_missing")),
        check("prompt", not checked.is_prompt_outdated, size, say("doctor.prompt_outdated", tokens=rough_tokens)),
        check("compaction", facts.compaction != "off", compaction, compaction),
        check("search", facts.search_provider not in (None, "native"), search, search),
        check(
            "spawn",
            not facts.spawn_blocking_key,
            say("doctor.allowed"),
            say("problem.spawn_not_allowed", policy=facts.spawn_blocking_key or ""),
        ),
        check(
            "tests", not skipped, say("doctor.all_tests"), say("doctor.skipped", tests=", ".join(skipped), why=reasons)
        ),
        check(
            "counter",
            checked.token_counter.method != "bytes/4",
            checked.token_counter.method,
            say("doctor.no_vocabulary"),
        ),
        Check("cost_agent", "ok", cost_line(checked, BenchmarkPlan(rounds=1), say, by_agent=True)),
        Check("cost_run", "ok", cost_line(checked, BenchmarkPlan(), say, by_agent=False)),
    ]


def checks_section(checks: list[Check], say: Translator) -> Section:
    rows: list[list[Cell]] = [[_SIGNS[check.state], say(f"setup.{check.id}"), check.text] for check in checks]
    return Section("", [Table(["", "", ""], rows, words=(0, 1, 2))])
