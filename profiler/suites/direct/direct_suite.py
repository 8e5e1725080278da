"""The base of suites that put text to a model directly. A subclass supplies `load_tasks` and `score`."""

from abc import abstractmethod
from contextlib import AbstractContextManager, nullcontext

from ...core.errors import ClawprofError
from ...llm.requests import Message
from .. import engine
from ..run_folder import AttemptFolder, RunFolder
from ..run_format import Attempt, Row, ScorePart
from ..run_plan import Options, RunPlan, RunRequest
from ..suite import Console, Suite
from ..task import Task


class DirectSuite(Suite[Options]):
    # This line of the catalogue says what the user has to agree to before a run starts.
    consent_key: str | None = None

    @abstractmethod
    def score(self, task: Task, reply: str) -> float:
        """Return a share from 0 to 1."""

    def build_messages(self, task: Task) -> list[Message]:
        return [Message("user", message.text) for message in task.messages]

    async def grade(self, task: Task, attempt: Attempt, folder: AttemptFolder) -> Row:
        score = self.score(task, attempt.answers[-1].reply if attempt.answers else "")
        return Row(**dict(attempt), score=score, automated=ScorePart(score=score))

    def open_plan(self, request: RunRequest[Options]) -> AbstractContextManager[RunPlan]:
        from . import direct_plan

        return nullcontext(direct_plan.build_plan(self, request))

    def regrade(self, folder: RunFolder, given: Options, console: Console) -> ClawprofError | None:
        options = given.fill_from(folder.run().options)
        known = self.load_tasks(options, console.announce_download)
        tasks, at_once = known.match_stored(folder), options.grader_parallel
        with console.show_progress(console.say("suite.grading")) as progress:
            return console.try_run(engine.regrade(folder, known.origin, tasks, self.grade, at_once, progress.advance))
