"""All that is settled, and can be refused, before a run spends a token."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path

from ... import VERSION
from ...core import paths
from ...core.errors import BadInput, ClawprofError, Unavailable
from ...core.json_access import Json
from ...openclaw.agent_shell import run_by_agent
from ...openclaw.config import config_file, model_config, plugins
from ...openclaw.config.model_resolution import ModelSpec
from ...openclaw.gateway import provision
from ...openclaw.gateway.provision import Announce, Installation
from ...openclaw.releases import PINNED
from .. import registry, run_options, run_plan
from ..budget import SuiteBudget
from ..cua import screen_plan
from ..run_format import Network, SuiteRun, SuiteSetup
from ..run_plan import RunPlan
from ..task import Snapshots
from .agent_worker import RunSettings
from .graders import Graders
from .judge import Judge
from .sandbox import bubblewrap, network
from .sandbox.layout import Mounts


@dataclass(frozen=True)
class AgentPlan(RunPlan):
    snapshots: Snapshots
    loan: model_config.ModelConfig
    furniture: Mounts
    plugins: list[plugins.Provider]
    judge: Judge
    warnings: list[ClawprofError]
    # Why commands may not reach the public web, unless the user lets them share this machine's network.
    network_obstacle: ClawprofError | None

    @property
    def manner(self) -> RunSettings:
        asked, offline = self.options, any(task.offline for task in self.tasks)
        return RunSettings(asked.thinking, asked.timeout_multiplier, offline, asked.max_requests)


_OFFLINE: tuple[Network, None, None] = ("none", None, None)
AnyPlan = AgentPlan | screen_plan.ScreenPlan


def _skills(paths: list[Path]) -> tuple[Path, ...]:
    for path in paths:
        if not os.path.isfile(path / "SKILL.md") or sum(other.name == path.name for other in paths) > 1:
            raise BadInput("not_a_skill", path=path)
    return tuple(paths)


def _plugins(
    borrowed: model_config.ModelConfig, announce: Announce, warnings: list[ClawprofError]
) -> list[tuple[plugins.Provider, Path]]:
    found = []
    for provider, optional in borrowed.unbundled:
        try:
            found.append((provider, plugins.install(borrowed.installation, provider, announce)))
        except Unavailable:
            if not optional:
                raise
            warnings.append(Unavailable("plugin_missing", package=provider.package))
            borrowed.do_without(provider)
    return found


def _network(
    asked: run_options.SuiteOptions, confinement: bubblewrap.Confinement, announce: Announce
) -> tuple[Network, Path | None, ClawprofError | None]:
    """Where the public web cannot be had without the private one, commands get neither."""
    if asked.network == "host" and run_by_agent():
        raise BadInput("no_sandbox_by_agent")
    if asked.no_sandbox or asked.network in ("host", "none") or asked.scheduler:
        return "host" if asked.no_sandbox else asked.network or "public", None, None
    try:
        slirp = network.working_slirp(confinement, announce)
    except Unavailable as problem:
        if asked.network:
            raise
        return "none", None, problem
    return "public", slirp, Unavailable("private_proxy") if network.has_private_proxy() and not asked.network else None


@contextmanager
def planned(values: Json, user: config_file.Config, announce: Announce, budget: SuiteBudget) -> Iterator[AnyPlan]:
    asked, folder, earlier = run_plan.begun(values)
    user = replace(user, keys_elsewhere=asked.scheduler is not None)
    if asked.suite == "cua":
        yield screen_plan.planned(asked, folder, earlier, user, budget)
        return
    with registry.opened(asked, announce) as (suite, snapshots):
        tasks = run_plan.with_earlier(suite.select(asked), suite, earlier)
        skills, judge = _skills(asked.skill), suite.judge.configured(user.env, budget)
        if folder.path.resolve().is_relative_to(suite.root.resolve()):
            raise BadInput("output_in_checkout", path=folder.path)
        hidden = (suite.root, folder.path.parent, user.where.state, snapshots.folder)
        confinement = bubblewrap.confinement(wanted=not asked.no_sandbox, hidden=hidden)
        graders = Graders(confinement, snapshots, asked.timeout_multiplier)
        seed = asked.chosen_seed
        tasks = suite.draw(tasks, graders, seed) if suite.draw else tasks
        offline = any(task.offline for task in tasks)

        def install() -> Installation:
            found = provision.openclaw(asked.openclaw or model_config.users_release(user) or PINNED, announce)
            return replace(found, node=provision.own_node(announce))

        borrowed = model_config.borrow(
            user, ModelSpec(asked.model, asked.models_file, asked.api_base, not offline), install
        )
        warnings: list[ClawprofError] = []
        reach, slirp, obstacle = _network(asked, confinement, announce) if not offline else _OFFLINE
        fetched = _plugins(borrowed, announce, warnings)
        needed = {name for task in tasks for name in task.programs}
        programs = {} if asked.scheduler else suite.programs(needed, announce)
        run = SuiteRun(
            clawprof=VERSION,
            suite=run_options.name_of(asked.suite),
            started=run_plan.now(),
            setup=SuiteSetup(
                model=borrowed.model,
                openclaw=borrowed.installation.version,
                thinking=asked.thinking or borrowed.thinking,
                search="corpus" if offline else borrowed.search,
                skills=sorted(skill.name for skill in skills),
                timeout_multiplier=asked.timeout_multiplier,
                sandbox=not asked.no_sandbox,
                network=None if offline else reach,
                seed=seed if suite.draw else None,
            ),
            origin=suite.origin,
            samples=asked.samples,
            options=asked.kept() | ({} if suite.draw else {"bench_root": paths.portable(suite.root)}),
            tasks=[task.planned for task in tasks],
        )
        run = run_plan.continued(earlier, run)
        tasks = tasks if asked.scheduler else [task.with_programs(programs) for task in tasks]  # A worker has its own.
        added = tuple(path for _, path in fetched)
        furniture = Mounts(confinement, borrowed.installation, skills, added, programs, reach, slirp)
        grade = suite.grading(graders, judge, seed)
        providers = [provider for provider, _ in fetched]
        yield AgentPlan(
            asked,
            folder,
            run,
            tasks,
            grade,
            budget,
            snapshots,
            borrowed,
            furniture,
            providers,
            judge,
            warnings,
            obstacle,
        )
