"""Settle, or refuse, all that can be settled before an agent's run spends a token."""

import os
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from dataclasses import dataclass, replace
from pathlib import Path

from ...core import folders
from ...core.errors import BadInput, ClawprofError, Unavailable
from ...openclaw.agent_shell import is_run_by_agent
from ...openclaw.config import config_file, model_config, plugins
from ...openclaw.config.model_resolution import ModelSpec
from ...openclaw.gateway import provision
from ...openclaw.gateway.provision import Announce, Installation
from ...openclaw.releases import PINNED_VERSION, Release
from ..budget import ATTEMPT_TOKENS
from ..engine import Explain, FixedWorkerPool, WorkerPool
from ..estimate import Estimate, JudgeEstimate, round_roughly
from ..run_format import AttemptUsage, Network, SuiteSetup
from ..run_plan import Fallback, RunPlan, RunRequest, Wording, build_record
from ..task import Snapshots, Task
from .agent_suite import AgentSuite, AgentTaskSet, Options
from .agent_worker import AgentWorker, RunSettings, open_context
from .graders import Graders
from .judge import Judge
from .my_agent import KEPT_FILES, MyAgent, copy_agent
from .options import AgentOptions
from .remote_agent import AgentMessages
from .sandbox import bubblewrap, network
from .sandbox.layout import Mounts

_OFFLINE: tuple[Network, None, None] = ("none", None, None)
_REPLY_TOKENS = 32_000
_CALLS_A_TURN = 6
_OUTPUT_TOKENS_A_TURN = 2000
_SKILLS_CHARS = 8000
_MOST_READ_CHARS = 50_000  # OpenClaw cuts a longer file.
_JUDGE_EXTRA_CHARS = 10_000
# The default limit is this many times the estimate, for a model that takes more steps.
_MARGIN = 5


@dataclass(frozen=True)
class AgentPlan(RunPlan):
    snapshots: Snapshots
    model: model_config.ModelConfig
    mounts: Mounts
    plugins: list[plugins.Provider]
    judge: Judge
    warnings: list[ClawprofError]
    my_agent: MyAgent

    @property
    def run_settings(self) -> RunSettings:
        options, offline = self.options, any(task.offline for task in self.tasks)
        return RunSettings(
            options.thinking, options.timeout_multiplier, offline, options.max_requests, self.my_agent.files
        )

    def estimate(self, tasks: list[Task]) -> Estimate:
        options, base = self.options, Release(self.model.installation.version).builtin_chars + _SKILLS_CHARS
        base += sum(min(self.snapshots.size(digest), _MOST_READ_CHARS) for digest in self.my_agent.files.values())
        sizes = [(task, sum(map(self.snapshots.size, task.files.values()))) for task in tasks]
        chars = (len(task.messages) * task.size * (base + min(size, _MOST_READ_CHARS)) for task, size in sizes)
        read = _CALLS_A_TURN * sum(chars) // 4
        written = sum(len(task.messages) * task.size for task in tasks) * _OUTPUT_TOKENS_A_TURN
        judged = [size + _JUDGE_EXTRA_CHARS for task, size in sizes if task.grading != "automated"]
        judge = JudgeEstimate(self.judge.model, self.judge.usable, len(judged), round_roughly(sum(judged) / 4))
        tokens, at_once = round_roughly(read + written), 1 if options.scheduler else self.most_at_once
        expected = tokens + judge.tokens + judge.verdicts * self.judge.max_tokens
        return Estimate(
            text_key="suite.cost",
            count=len(tasks),
            tokens=tokens,
            usd=AttemptUsage(input_tokens=read, output_tokens=written).compute_cost(self.prices),
            # The limit of one attempt is added, so that one attempt that loops does not end the run.
            limit_tokens=_MARGIN * expected + (options.max_attempt_tokens or ATTEMPT_TOKENS),
            calls_a_turn=_CALLS_A_TURN * max((task.size for task in tasks), default=1),
            longest_s=sum(task.timeout_s for task in tasks) * options.timeout_multiplier / at_once,
            judge=judge if judged else None,
        )

    @asynccontextmanager
    async def open_workers(self, explain: Explain) -> AsyncIterator[WorkerPool]:
        model, keys = self.model, [self.judge.key]
        with open_context(self.mounts, self.snapshots, model.settings, model.env, self.run_settings, keys) as context:
            yield FixedWorkerPool(AgentWorker(context) for _ in range(self.most_at_once))

    def create_messages(self) -> AgentMessages:
        return AgentMessages(self)

    def describe(self, say: Wording) -> str:
        return say("progress.subject", version=self.run.setup.openclaw, model=self.run.setup.model)

    def save(self) -> None:
        super().save()
        self.my_agent.keep_files(self.snapshots, self.folder.path)

    def discard(self) -> None:
        super().discard()
        folders.delete_tree(self.folder.path / KEPT_FILES)

    def _describe_my_agent(self, say: Wording) -> list[str]:
        mine = self.my_agent
        files, skills = (", ".join(names) or say("suite.none") for names in (mine.files, mine.skills))
        lines = [
            say("suite.cost.my_agent", path=mine.workspace, files=files, skills=skills, model=self.run.setup.model)
        ]
        lacking = {"links": mine.links_left_out, "keys": mine.skills_without_keys}
        return lines + [
            say(f"suite.cost.my_agent.{k}", names=", ".join(names)) for k, names in lacking.items() if names
        ]

    def list_warnings(self, say: Wording) -> list[str]:
        setup, version = self.run.setup, self.model.installation.version
        lines = [] if setup.sandbox else [say("suite.cost.unconfined")]
        lines += self._describe_my_agent(say) if setup.my_agent else []
        lines += [say("suite.network.host")] if setup.sandbox and setup.network == "host" else []
        lines += [say.problem(self.fallback.problem)] if self.fallback else []
        lines += [say("suite.network.none")] if setup.network == "none" else []
        lines += [] if Release(version).is_tested else [say("untested", version=version)]
        return lines + [say.problem(problem) for problem in self.warnings]


def _check_skills(paths: list[Path]) -> tuple[Path, ...]:
    for path in paths:
        if not os.path.isfile(path / "SKILL.md") or sum(other.name == path.name for other in paths) > 1:
            raise BadInput("not_a_skill", path=path)
    return tuple(paths)


def _install_plugins(
    model: model_config.ModelConfig, announce: Announce, warnings: list[ClawprofError]
) -> list[tuple[plugins.Provider, Path]]:
    found = []
    for provider, optional in model.unbundled_plugins:
        try:
            found.append((provider, plugins.install(model.installation, provider, announce)))
        except Unavailable:
            if not optional:
                raise
            warnings.append(Unavailable("plugin_missing", package=provider.package))
            model.disable_plugin(provider)
    return found


def _set_up_network(
    options: AgentOptions, confinement: bubblewrap.Confinement, announce: Announce
) -> tuple[Network, Path | None, ClawprofError | None]:
    """Return the network, slirp4netns, and what keeps commands from the public web.

    Where the public web cannot be had without the private one, commands get neither.
    """
    chosen = options.chosen_network
    if chosen == "host" and is_run_by_agent():
        raise BadInput("no_sandbox_by_agent")
    if options.no_sandbox or chosen in ("host", "none") or options.scheduler:
        return "host" if options.no_sandbox else chosen or "public", None, None
    try:
        slirp = network.provide_slirp(confinement, announce)
    except Unavailable as problem:
        if chosen:
            raise
        return "none", None, problem
    return "public", slirp, Unavailable("private_proxy") if network.has_private_proxy() and not chosen else None


def build_plan(
    suite: AgentSuite[Options], request: RunRequest[Options], known: AgentTaskSet, snapshots: Snapshots
) -> AgentPlan:
    """This may download OpenClaw, Node, plugins and the programs that tasks need."""
    options, folder, user, announce = request.options, request.folder, request.user, request.announce
    tasks, seed = request.select_tasks(known), options.chosen_seed
    skills, judge = _check_skills(options.skill), known.judge.apply_environment(user.env, request.budget)
    if folder.path.resolve().is_relative_to(known.root.resolve()):
        raise BadInput("output_in_checkout", path=folder.path)
    hidden = (known.root, folder.path.parent, user.locations.state, snapshots.folder)
    confinement = bubblewrap.set_up_confinement(wanted=not options.no_sandbox, hidden=hidden)
    graders = Graders(confinement, snapshots, options.timeout_multiplier)
    tasks = known.draw(tasks, graders, seed) if known.draw else tasks
    offline = any(task.offline for task in tasks)

    def install() -> Installation:
        found = provision.install_openclaw(
            options.openclaw or model_config.detect_user_release(user) or PINNED_VERSION, announce
        )
        return replace(found, node=provision.install_node(announce))

    model = model_config.build_model_config(
        user, ModelSpec(options.model, options.models_file, options.api_base, not offline), install
    )
    mine = copy_agent(user, model.installation, snapshots, folder.path) if options.my_agent else MyAgent()
    model.settings.update(config_file.deep_merge(model.settings, mine.settings))
    all_skills = (*skills, *(one for one in mine.skills.values() if one.name not in {given.name for given in skills}))
    warnings: list[ClawprofError] = []
    reach, slirp, network_problem = _OFFLINE if offline else _set_up_network(options, confinement, announce)
    installed = _install_plugins(model, announce, warnings)
    needed = {name for task in tasks for name in task.programs}
    programs = {} if options.scheduler else suite.provide_programs(needed, announce)  # A cluster's worker has its own.
    setup = SuiteSetup(
        model=model.model,
        openclaw=model.installation.version,
        thinking=options.thinking or model.thinking,
        search="corpus" if offline else model.search_provider,
        skills=sorted(skill.name for skill in skills),
        my_agent=mine.digest,
        timeout_multiplier=options.timeout_multiplier,
        sandbox=not options.no_sandbox,
        network=None if offline else reach,
        seed=seed if known.draw else None,
        dataset=known.dataset,
    )
    run = build_record(suite.name, options, setup, known.origin, tasks)
    run.options |= known.implied_options
    run.agent_parts = mine.parts
    may_share_network = network_problem and "network" in type(options).model_fields
    if network_problem and not may_share_network:
        warnings.append(network_problem)
    return AgentPlan(
        options=options,
        folder=folder,
        budget=request.budget,
        run=request.continue_run(run),
        tasks=tasks if options.scheduler else [task.with_programs(programs) for task in tasks],
        grade=known.build_grader(graders, judge, seed),
        prices=model.prices,
        reply_tokens=_REPLY_TOKENS,
        snapshots=snapshots,
        model=model,
        mounts=Mounts(
            confinement, model.installation, all_skills, tuple(p for _, p in installed), programs, reach, slirp
        ),
        plugins=[provider for provider, _ in installed],
        judge=judge,
        warnings=warnings,
        my_agent=mine,
        fallback=Fallback(network_problem, "suite.network.ask", {"network": "host"})
        if network_problem and may_share_network
        else None,
    )
