"""What a run may cost, before it starts. How many steps a model will take cannot be known, so this is rough."""

from collections.abc import Sequence
from dataclasses import dataclass

from ..openclaw.releases import Release
from .agent.agent_plan import AgentPlan, AnyPlan
from .budget import ATTEMPT_TOKENS
from .cua.images import PIXELS_A_TOKEN
from .cua.screen_plan import ScreenPlan
from .run_format import AttemptUsage
from .task import Task

CALLS_A_TURN = 6
_OUTPUT_TOKENS_A_TURN = 2000
_SKILLS_CHARS = 8000
_MOST_READ_CHARS = 50_000  # OpenClaw cuts a longer file.
_JUDGE_EXTRA_CHARS = 10_000
_PROMPT_TOKENS, _REPLY_TOKENS = (100, 600), 200
# The default limit leaves room for a model that takes more steps, or that reasons about each screenshot.
_MARGIN, _REASONING_TOKENS = 5, 8000


@dataclass(frozen=True)
class Estimate:
    attempts: int
    tokens: int
    usd: float | None
    judged: int
    judge_tokens: int
    longest_s: float


def _rough(tokens: float) -> int:
    return int(float(f"{tokens:.2g}"))


def of(plan: AgentPlan, wanted: Sequence[tuple[Task, int]]) -> Estimate:
    tasks = [task for task, _ in wanted if not task.obstacle]
    base = Release(plan.loan.installation.version).builtin_chars + _SKILLS_CHARS
    sizes = [sum(map(plan.snapshots.size, task.files.values())) for task in tasks]
    turns = [len(task.messages) for task in tasks]
    read = (
        sum(n * CALLS_A_TURN * (base + min(size, _MOST_READ_CHARS)) for n, size in zip(turns, sizes, strict=True)) // 4
    )
    written = sum(turns) * _OUTPUT_TOKENS_A_TURN
    judged = [size for task, size in zip(tasks, sizes, strict=True) if task.grading != "automated"]
    return Estimate(
        attempts=len(tasks),
        tokens=_rough(read + written),
        usd=AttemptUsage(input_tokens=read, output_tokens=written).priced(plan.loan.prices),
        judged=len(judged),
        judge_tokens=_rough(sum(size + _JUDGE_EXTRA_CHARS for size in judged) / 4),
        longest_s=sum(task.timeout_s for task in tasks)
        * plan.options.timeout_multiplier
        / (1 if plan.options.scheduler else plan.most_at_once),
    )


def of_screens(plan: ScreenPlan, wanted: Sequence[tuple[Task, int]]) -> AttemptUsage:
    items = [plan.dataset.items[task.id] for task, _ in wanted if not task.obstacle]
    sent = [(item.kind, plan.convention.sent(screen.size or (1, 1))) for item in items for screen in item.screens]
    read = sum(width * height / PIXELS_A_TOKEN + _PROMPT_TOKENS[kind == "agent"] for kind, (width, height) in sent)
    usage = AttemptUsage(requests=len(sent), input_tokens=_rough(read), output_tokens=_rough(len(sent) * _REPLY_TOKENS))
    return usage.model_copy(update={"cost_usd": usage.priced(plan.target.prices)})


def default_limit(plans: Sequence[AnyPlan]) -> int:
    """In tokens, for the work that these have left. One attempt that loops does not end the run."""
    tokens = 0
    for plan in plans:
        wanted = plan.wanted(plan.folder.rows())
        if isinstance(plan, AgentPlan):
            cost = of(plan, wanted)
            verdicts = cost.judge_tokens + cost.judged * plan.judge.max_tokens
            tokens += _MARGIN * (cost.tokens + verdicts) + (plan.options.max_attempt_tokens or ATTEMPT_TOKENS)
        else:
            usage = of_screens(plan, wanted)
            tokens += 2 * usage.tokens + usage.requests * _REASONING_TOKENS
    return _rough(tokens * 1.05)
