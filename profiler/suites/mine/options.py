"""The options of the suite `mine`."""

import time
from typing import Annotated

from pydantic import Field

from ..run_options import Flag, RawOptions, SuiteOptions

_SAMPLING = ("run", "list")


class MineOptions(SuiteOptions):
    VARIANTS = ("all",)

    days: Annotated[int, Flag("N", "mine: take the turns from this many days. Default: 30.", _SAMPLING)] = Field(
        default=30, ge=1, le=3650
    )
    turns: Annotated[int, Flag("N", "mine: how many turns to replay. Default: 60.", _SAMPLING)] = Field(
        default=60, ge=1, le=2000
    )
    # This is a Unix time. A later turn is never sent, so the run sends the turns that the user agreed to.
    until: float = Field(default=0, ge=0, le=1e11)

    @classmethod
    def list_momentary_defaults(cls) -> RawOptions:
        return {"until": time.time()}
