"""Size each candidate on top of those kept so far, then prove all that were kept against the user's set-up."""

import asyncio
import time
from dataclasses import dataclass, field, replace
from typing import Literal

from ..core.errors import ClawprofError, Interrupted, Unavailable
from ..core.json_access import Json
from ..openclaw.clone import config_validation, confinement, mock_route
from ..openclaw.clone.source_setup import SourceSetup
from ..openclaw.config import edits
from ..openclaw.config.setting import Setting
from ..openclaw.errors import ConfigRejected
from ..openclaw.events.messages import OWN_RUNTIME
from ..openclaw.gateway.provision import Announce
from ..speed.findings.diagnose import diagnose
from ..speed.findings.finding import Finding, TextRef, text_ref
from ..speed.results.schema import Result
from . import candidates, current_setup, recent_use
from .candidates import Candidate
from .mock.comparison import Comparison, Question, compare_on_mock
from .mock.gateway import create_idle_copy
from .mock.snapshot import Survey
from .options import ExperimentOptions, ExperimentProgress
from .prediction import Prediction, predict_change
from .survey import run_survey

Outcome = Literal["kept", "no_gain", "needs_model", "failed", "invalid", "secret", "untried"]
_PROMPT_FILE_FINDINGS = ("large_file", "truncated_file")
# Two copies of one set-up differ by a few tokens, in the names of their sessions.
_MIN_SAVED_TOKENS = 20


@dataclass
class CandidateResult:
    candidate: Candidate
    outcome: Outcome = "untried"
    saved_tokens: int | None = None
    saved_start_ms: float = 0  # The longest start among the MCP servers that it turns off.


@dataclass
class Tuning:
    """One run of `tune`, all of it on the mock."""

    options: ExperimentOptions
    source: SourceSetup
    notes: list[TextRef]
    # This measures the kept changes together against the user's set-up. Before that, it holds only why work stopped.
    outcome: Comparison = field(default_factory=Comparison)
    attempts: list[CandidateResult] = field(default_factory=list)
    skip_notes: list[TextRef] = field(default_factory=list)
    # Only an edit of a prompt file could fix these findings.
    advice: list[Finding] = field(default_factory=list)
    is_usage_known: bool = False
    prediction: Prediction | None = None
    patch: Json | None = None
    undo: Json | None = None

    @property
    def kept(self) -> list[CandidateResult]:
        return [attempt for attempt in self.attempts if attempt.outcome == "kept"]

    @property
    def can_run(self) -> bool:
        return any(attempt.outcome == "untried" for attempt in self.attempts)

    @property
    def verdict(self) -> str:
        if self.patch:
            return "better"
        is_open = any(attempt.outcome not in ("kept", "no_gain", "needs_model") for attempt in self.attempts)
        is_open |= self._is_other_prompt
        is_disproved = not self.kept or self.outcome.verdict in ("same", "worse")
        return "nothing_to_gain" if is_disproved and self.is_usage_known and not is_open else "inconclusive"

    async def prepare(self, progress: ExperimentProgress) -> None:
        progress.on_stage("usage", days=recent_use.DAYS)
        self._usage = usage = await recent_use.read_recent_use(self.source)
        progress.on_stage("survey")
        self._survey = surveyed = await run_survey(self.source)
        proposed = candidates.propose_candidates(self.source, surveyed, usage, sees_tools=not self._is_other_prompt)
        self.is_usage_known, self.notes = usage.is_known, [*usage.notes, *self.notes]
        self.skip_notes = [item for item in proposed if isinstance(item, TextRef)]
        self.attempts = [CandidateResult(item, self._screen(item)) for item in proposed if isinstance(item, Candidate)]
        preflight = surveyed.preflight
        without_rounds = Result(system=preflight.system, setup=preflight.setup, context=surveyed.breakdown)
        findings = [] if self._is_other_prompt else diagnose(without_rounds).findings
        self.advice = [finding for finding in findings if finding.id in _PROMPT_FILE_FINDINGS]

    @property
    def _is_other_prompt(self) -> bool:
        """A dry run starts neither Codex nor Claude Code, so its copy sends the prompt of OpenClaw's own runtime."""
        source = self.source
        return source.programs == "off" and mock_route.find_route(source, source.models[0]).runtime != OWN_RUNTIME

    def _screen(self, candidate: Candidate) -> Outcome:
        if candidate.is_about_model:
            return "needs_model"
        patches = self._build_patches(candidate.build_settings(self.source))
        return "secret" if edits.contains_secret(list(patches)) else "untried"

    def _build_patches(self, settings: list[Setting]) -> tuple[Json, Json]:
        return edits.build_patches(self.source.user_config.raw_data, settings)

    async def run(self, progress: ExperimentProgress, _store: object) -> None:
        try:
            if settings := await self._try_candidates(progress):
                await self._prove(settings, progress)
        except asyncio.CancelledError:
            self.outcome = replace(self.outcome, stopped="interrupted", error=Interrupted("interrupted_early"))
        except ClawprofError as problem:
            self.outcome = replace(self.outcome, stopped="failed", error=problem)

    async def _try_candidates(self, progress: ExperimentProgress) -> list[Setting]:
        """Keep each candidate that saves anything. One turn shows that, since a prompt is counted exactly."""
        settings, best = list[Setting](), self._survey
        untried = [attempt for attempt in self.attempts if attempt.outcome == "untried"]
        for number, attempt in enumerate(untried, 1):
            progress.on_stage("candidate", number=number, count=len(untried), candidate=attempt.candidate)
            tried = [*settings, *attempt.candidate.build_settings(self.source.with_settings(settings))]
            if surveyed := await self._survey_candidate(attempt, tried):
                attempt.saved_tokens = best.breakdown.total_tokens - surveyed.breakdown.total_tokens
                stopped = (ms for server, ms in best.server_ms.items() if ms and not surveyed.server_ms.get(server))
                attempt.saved_start_ms = max(stopped, default=0)
                is_gain = attempt.saved_tokens >= _MIN_SAVED_TOKENS or attempt.saved_start_ms > 0
                attempt.outcome = "kept" if is_gain else "no_gain"
                settings, best = (tried, surveyed) if is_gain else (settings, best)
        return settings

    async def _survey_candidate(self, attempt: CandidateResult, settings: list[Setting]) -> Survey | None:
        try:
            return await run_survey(self.source.with_settings(settings))
        except Unavailable as problem:
            attempt.outcome = "invalid" if isinstance(problem, ConfigRejected) else "failed"
            return None

    async def _prove(self, settings: list[Setting], progress: ExperimentProgress) -> None:
        progress.on_stage("together")
        patches = self._build_patches(settings)
        with create_idle_copy(self.source) as copy:
            if not await config_validation.try_patches(copy, *patches):
                for attempt in self.kept:
                    attempt.outcome = "invalid"
                return
        question = Question(time.monotonic() + self.options.max_seconds)
        self.outcome = await compare_on_mock(self.source, self.source.with_settings(settings), progress, question)
        if self.outcome.verdict == "better":
            self.patch, self.undo = patches
            self.prediction = predict_change(self.source, self._usage, self.outcome)
            self.notes += [text_ref("includes")] if self.source.user_config.has_includes else []


def set_up_tuning(options: ExperimentOptions, announce: Announce) -> Tuning:
    source = current_setup.load_and_install(options, announce, on_mock=True)
    confinement.require_confinement(source)
    return Tuning(options, source, current_setup.list_caveats(source, on_mock=True))
