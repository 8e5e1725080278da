"""The options of suites whose tasks are drawn from a seed."""

from typing import Annotated

from pydantic import Field

from ..agent.options import AgentOptions
from ..run_options import Flag


class SeededOptions(AgentOptions):
    seed: Annotated[
        int | None,
        Flag("N", "Draws the numbers of zh and of your own tasks. Default: 1."),
        Flag("N", "The first seed. Default: 1.", ("check",)),
    ] = Field(default=None, ge=0, lt=2**63)

    @property
    def chosen_seed(self) -> int:
        return 1 if self.seed is None else self.seed
