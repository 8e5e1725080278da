"""Grade an agent's stored attempts again."""

from ...core.errors import ClawprofError
from ...openclaw.config import config_file
from .. import engine
from ..budget import SuiteBudget
from ..run_folder import RunFolder
from ..suite import Console
from ..task import Snapshots
from .agent_suite import AgentTaskSet
from .graders import Graders
from .options import AgentOptions
from .sandbox import bubblewrap

# The default limit allows this much for each verdict. The average one takes under a third of it.
_JUDGE_PROMPT_TOKENS = 50_000


def regrade(
    folder: RunFolder,
    known: AgentTaskSet,
    snapshots: Snapshots,
    options: AgentOptions,
    given: AgentOptions,
    console: Console,
) -> ClawprofError | None:
    """Only the limits that are `given` now apply. The run's own, in `options`, were for making it."""
    stored, budget = folder.run(), SuiteBudget()
    confinement = bubblewrap.set_up_confinement(wanted=not options.no_sandbox, hidden=(known.root, folder.path.parent))
    judge, seed = known.judge.apply_environment(config_file.load().env, budget), stored.setup.seed or 0
    verdicts = stored.samples * sum(task.grading != "automated" for task in stored.tasks)
    tokens = given.max_tokens or (verdicts + 2) * (_JUDGE_PROMPT_TOKENS + judge.max_tokens)
    budget.set_limits(tokens, given.max_cost, tokens)
    if verdicts and judge.usable:
        console.tell(console.say("suite.grade.limit", count=verdicts, tokens=f"{tokens:,}"))
    graders = Graders(confinement, snapshots, options.timeout_multiplier)
    tasks = known.match_stored(folder, lambda tasks: known.draw(tasks, graders, seed) if known.draw else tasks)
    grade = known.build_grader(graders, judge, seed)
    with console.show_progress(console.say("suite.grading")) as progress:
        return console.try_run(
            engine.regrade(folder, known.origin, tasks, grade, options.grader_parallel, progress.advance)
        )
