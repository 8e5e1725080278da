"""The options of suites that run an agent."""

from pathlib import Path
from typing import Annotated, ClassVar

from pydantic import Field

from ..run_format import Network
from ..run_options import Flag, Name, SuiteOptions

_NETWORK_HELP = "pinchbench, qwenclaw: what commands can reach. public (the default), none, or host (this machine's)."


class AgentOptions(SuiteOptions):
    openclaw: Annotated[Name | None, Flag("VERSION", "The release to run. Default: yours.")] = None
    skill: Annotated[list[Path], Flag("DIR", "Give the agent this skill too.")] = Field(default=[])
    my_agent: Annotated[bool, Flag("", "Give the agent copies of your own agent's prompt files and skills.")] = False

    @property
    def chosen_seed(self) -> int:
        return 1

    @property
    def chosen_network(self) -> Network | None:
        return None


class OnlineAgentOptions(AgentOptions):
    """These are for tasks whose commands may use a network."""

    NOT_STORED: ClassVar = SuiteOptions.NOT_STORED | {"network"}

    network: Annotated[Network | None, Flag("NAME", _NETWORK_HELP)] = None

    @property
    def chosen_network(self) -> Network | None:
        return self.network
