"""Choose which past turns to replay: more of the work that costs more, and within it more of the dear turns."""

import math
from collections import Counter, defaultdict
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

from ...core.errors import BadInput
from ...openclaw.clone.agent_files import PROMPT_FILES
from ...openclaw.config import agent_settings, known_secrets, model_choices, model_resolution
from ...openclaw.config.config_file import Config, resolve_alias
from ...openclaw.config.model_choices import ModelChoice
from ...openclaw.config.pricing import PriceBook, find_package_root
from ...openclaw.events.messages import OWN_RUNTIME
from ...openclaw.past import recorded_turns
from ...openclaw.past.past_sessions import DAY_MS
from ...openclaw.past.recorded_turns import RecordedTurn
from ...openclaw.releases import Release
from ...openclaw.rpc import client, endpoint, scheduler
from ...openclaw.rpc.identity import READER
from ...openclaw.rpc.scheduler import ModelJob
from ...render.text import LANGUAGES, Translator
from ...speed.prompts import is_benchmark_prompt
from .. import attempt_totals
from ..budget import ATTEMPT_TOKENS
from ..run_format import AttemptUsage
from .masking import Masker
from .options import MineOptions
from .sample import Material, Prompts, PromptSource, Sample, SampledTurn, Work

# With this many turns, one may differ and the work can still move.
TURNS_FOR_A_VERDICT = 14
# A model that never speaks would agree with nearly every heartbeat, so some that spoke are always among them.
_LEAST_SPOKEN = 3
_LATEST_TURNS = 5
_MAX_TURN_TOKENS = ATTEMPT_TOKENS // 2


def _sum_usage(turn: RecordedTurn) -> AttemptUsage:
    spent = [spend.usage for spend in turn.past.spends if spend.purpose == "reply"]
    return AttemptUsage(
        requests=len(turn.past.turn.answered_calls),
        input_tokens=sum(usage.input for usage in spent),
        cache_read_tokens=sum(usage.cache_read for usage in spent),
        cache_write_tokens=sum(usage.cache_write for usage in spent),
        output_tokens=sum(usage.output for usage in spent),
    )


def _get_model(turn: RecordedTurn) -> str:
    return turn.past.turn.answered_calls[-1].model or ""


def _rank(turn: RecordedTurn) -> float:
    """The lowest ranks are a sample weighted by cost (Efraimidis and Spirakis). The id is the random number."""
    weight = sum(spend.usage.usd or 0 for spend in turn.past.spends) or (_sum_usage(turn).tokens or 1) / 1e6
    return -math.log((int(turn.id, 16) + 1) / 16 ** len(turn.id)) / weight


def _get_name(model: str) -> str:
    """A runtime may record a model under another provider than the config names."""
    return model.partition("/")[2].lower() or model.lower()


@dataclass(frozen=True)
class _Spent:
    at: float
    model: str
    usage: AttemptUsage


@dataclass
class _Pool:
    """The turns of one kind of work. Only those that may yet be chosen are kept, since each holds its session."""

    configured: str  # The config gives the work to this model.
    spent: list[_Spent] = field(default_factory=list)
    # These are by model, and by whether the turn was silent.
    kept: dict[tuple[str, bool], list[tuple[float, RecordedTurn]]] = field(default_factory=lambda: defaultdict(list))

    def keep(self, turn: RecordedTurn, most: int) -> None:
        alike = self.kept[_get_model(turn), turn.is_silent]
        alike[:] = sorted([*alike, (_rank(turn), turn)], key=lambda pair: pair[0])[:most]

    @property
    def model(self) -> str:
        """The model whose turns are sampled: the configured one, or else the usual one of the latest turns."""
        latest = [one.model for one in sorted(self.spent, key=lambda one: -one.at)[:_LATEST_TURNS]]
        named = [model for model in latest if model == self.configured]
        named = named or [model for model in latest if _get_name(model) == _get_name(self.configured)]
        return Counter(named or latest).most_common(1)[0][0]

    @property
    def moved_to(self) -> str:
        return "" if _get_name(self.model) == _get_name(self.configured) else self.configured

    def list_usages(self) -> list[AttemptUsage]:
        """Another model's earlier turns are this one's work now. Its later ones, as a fallback's, would not move."""
        model = self.model
        since = min(one.at for one in self.spent if one.model == model)
        return [one.usage for one in self.spent if one.model == model or one.at < since]

    def list_best_first(self) -> list[RecordedTurn]:
        spoken, silent = (self.kept[self.model, is_silent] for is_silent in (False, True))
        rest = sorted([*spoken[_LEAST_SPOKEN:], *silent], key=lambda pair: pair[0])
        return [turn for _, turn in (*spoken[:_LEAST_SPOKEN], *rest)]


def allocate(total: int, costs: Mapping[str, float], available: Mapping[str, int]) -> Counter[str]:
    """Give each kind of work enough turns for a verdict, the dearest first, and share out the rest by cost."""
    given: Counter[str] = Counter()
    for name in sorted(costs, key=lambda name: -costs[name]):
        given[name] = min(TURNS_FOR_A_VERDICT, available[name], total - given.total())
    while given.total() < total and (unfilled := [name for name in costs if given[name] < available[name]]):
        given[max(unfilled, key=lambda name: costs[name] / (given[name] + 1))] += 1
    return +given


def _list_changed_files(workspace: str, config: Config, since_ms: float) -> list[str]:
    changed = []
    for path in (*(Path(workspace, name) for name in PROMPT_FILES if workspace), config.locations.config):
        with suppress(OSError):
            changed += [path.name] if path.stat().st_mtime * 1000 > since_ms else []
    return changed


def _list_category_names(work: Work) -> set[str]:
    """`--category` also takes the words that the reports show."""
    shown = (Translator(language)(f"category.{work.origin}") for language in LANGUAGES)
    return {name.lower() for name in (work.origin, work.name, *shown)}


class _Sampler:
    def __init__(self, config: Config, jobs: list[ModelJob], prices: PriceBook, options: MineOptions) -> None:
        self._config, self._price_book, self._options = config, prices, options
        self._jobs = {job.id: job for job in jobs}
        self._pools: dict[str, _Pool] = {}
        self._seen: set[str] = set()
        self._until_ms = options.until * 1000
        self.since_ms = self._until_ms - options.days * DAY_MS
        self._first_ms = self._until_ms
        self.left_out: Counter[str] = Counter()

    @property
    def days(self) -> float:
        return max((self._until_ms - max(self._first_ms, self.since_ms)) / DAY_MS, 1)

    def _find_reason_to_ignore(self, turn: RecordedTurn) -> str | None:
        past = turn.past
        if turn.is_benchmark:
            return "benchmark"
        if past.turn.outcome != "ok":
            return "failed"
        if past.origin == "subagent":
            return "subagent"
        return "job_gone" if past.origin == "cron" and not (past.job and past.job.id in self._jobs) else None

    def _find_choice(self, name: str, agent: str, origin: str) -> ModelChoice:
        if job := self._jobs.get(name):
            return model_choices.describe_job_choice(self._config.data, agent, job.id, job.model)
        return next(one for one in model_choices.list_agent_choices(self._config.data, agent) if one.origin == origin)

    def _find_configured_model(self, name: str, turn: RecordedTurn) -> str:
        own, chats = self._find_choice(name, turn.agent, turn.past.origin), self._find_choice("", turn.agent, "chat")
        return resolve_alias(self._config.data, own.model or own.default or chats.model or chats.default or "")

    def add(self, turn: RecordedTurn) -> None:
        past = turn.past
        self._first_ms = min(self._first_ms, past.at)
        if turn.id in self._seen or not self.since_ms <= past.at <= self._until_ms - past.turn.end_ms:
            return
        self._seen.add(turn.id)
        if reason := self._find_reason_to_ignore(turn):
            self.left_out[reason] += 1
            return
        name = past.job.id if past.job and past.origin == "cron" else f"{turn.agent}/{past.origin}"
        if name not in self._pools:
            self._pools[name] = _Pool(self._find_configured_model(name, turn))
        pool, usage = self._pools[name], _sum_usage(turn)
        pool.spent.append(_Spent(past.at, _get_model(turn), usage))
        if reason := turn.find_obstacle() or ("too_long" if usage.tokens > _MAX_TURN_TOKENS else None):
            self.left_out[reason] += 1
        else:
            pool.keep(turn, self._options.turns)

    def _describe_work(self, name: str, turn: RecordedTurn) -> Work:
        pool, job, config, origin = self._pools[name], self._jobs.get(name), self._config.data, turn.past.origin
        assert origin != "subagent"
        is_light = origin == "heartbeat" and agent_settings.get_agent_setting(
            config, turn.agent, origin, "lightContext"
        )
        usages, priced = pool.list_usages(), pool.moved_to or pool.model
        return Work(
            id=name,
            origin=origin,
            name=job.name if job else "",
            source=PromptSource(
                agent=turn.agent,
                model=pool.model,
                runtime=turn.past.turn.runtime or OWN_RUNTIME,
                is_job=bool(job),
                is_light=job.is_light if job else is_light is True,
            ),
            tools=job.tools if job else [],
            choice=self._find_choice(name, turn.agent, origin),
            turns=len(usages),
            usage=attempt_totals.total(usages),
            prices=(self._price_book.look_up(priced) or {}) | turn.prices.get(priced, {}) or None,
            moved_to=pool.moved_to,
        )

    def choose(self) -> list[tuple[Work, list[RecordedTurn]]]:
        ranked = {name: turns for name, pool in self._pools.items() if (turns := pool.list_best_first())}
        works = {name: self._describe_work(name, turns[0]) for name, turns in ranked.items()}
        if wanted := {name.lower() for name in self._options.category}:
            known = dict.fromkeys(word for work in works.values() for word in (work.origin, work.name) if word)
            works = {name: work for name, work in works.items() if wanted & _list_category_names(work)}
            if known and not works:
                names = {"names": ", ".join(self._options.category), "known": ", ".join(known)}
                raise BadInput("mine_no_such_work", days=self._options.days, **names)
        is_priced = all(work.prices for work in works.values())
        costs = {name: (is_priced and w.usage.compute_cost(w.prices)) or w.usage.tokens for name, w in works.items()}
        counts = allocate(self._options.turns, costs, {name: len(turns) for name, turns in ranked.items()})
        self.left_out["no_room"] = sum(work.turns for name, work in works.items() if name not in counts)
        self.left_out["other_model"] = sum(len(self._pools[name].spent) - work.turns for name, work in works.items())
        return [(works[name], ranked[name][:count]) for name, count in counts.items()]


async def rebuild_masker(config: Config, sample: Sample) -> Masker:
    """A stored sample no longer has its secrets, and a prompt file may hold one with nothing to mark it."""
    wanted, since_ms = {turn.id for turn in sample.turns}, min(turn.at for turn in sample.turns)
    found = {
        turn.id: turn.rebuild()
        async for turn in recorded_turns.read_turns(config, Release(sample.openclaw), since_ms, is_benchmark_prompt)
        if turn.id in wanted
    }
    if gone := wanted - found.keys():
        raise BadInput("mine_turns_gone", count=len(gone))
    masker = Masker(known_secrets.list_secrets(config))
    masker.mask([found[turn.id] for turn in sample.turns])
    return masker


async def draw_sample(config: Config, options: MineOptions) -> Material:
    """Read the sessions' files. The gateway is only asked for its release, its jobs and its folder."""
    found = endpoint.find_endpoint(config)
    if not found.has_own_config:
        raise BadInput("mine_remote")
    async with client.connect(found, READER) as connection:
        release, jobs = connection.release, await scheduler.fetch_model_jobs(connection)
        root = find_package_root(await connection.call_or_empty("skills.status"), config)
    sampler = _Sampler(config, jobs, PriceBook(config.data, root, config.locations.state), options)
    async for turn in recorded_turns.read_turns(config, release, sampler.since_ms, is_benchmark_prompt):
        sampler.add(turn)
    if not (chosen := sampler.choose()):
        raise BadInput("mine_empty", days=options.days, count=sampler.left_out.total())
    turns = [(work, turn) for work, listed in chosen for turn in sorted(listed, key=lambda turn: turn.past.at)]
    masker = Masker(known_secrets.list_secrets(config))
    recordings = dict(zip((t.id for _, t in turns), masker.mask([t.rebuild() for _, t in turns]), strict=True))
    default_agent = model_resolution.get_default_agent(config)[0]
    choices = [
        c
        for agent in dict.fromkeys(t.agent for _, t in turns)
        for c in model_choices.list_agent_choices(config.data, agent)
    ]
    choices += [
        model_choices.describe_job_choice(config.data, job.agent or default_agent, job.id, job.model) for job in jobs
    ]
    sample = Sample(
        openclaw=release.version,
        home=str(config.locations.home),
        package_root=str(root) if root else None,
        days=sampler.days,
        works=[work for work, _ in chosen],
        turns=[
            SampledTurn(
                id=turn.id,
                work=work.id,
                at=turn.past.at,
                model_calls=len(recordings[turn.id].steps) + (recordings[turn.id].answer is not None),
                usage=_sum_usage(turn),
                first_prompt_tokens=turn.past.turn.answered_calls[0].prompt_tokens or 0,
                changed_files=_list_changed_files(
                    recordings[turn.id].workspace, config, turn.past.at + turn.past.turn.end_ms
                ),
            )
            for work, turn in turns
        ],
        left_out=dict(+sampler.left_out),
        masked=masker.count,
        choices=choices,
        allowed=model_choices.read_allowed_models(config.data),
    )
    return Material(sample, recordings, Prompts(), masker)
