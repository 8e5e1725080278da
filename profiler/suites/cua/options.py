"""The computer-use suite's own options."""

from pathlib import Path
from typing import Annotated, ClassVar, Literal

from pydantic import Field

from ..run_options import Flag, Name, SuiteOptions

_SELECTING, _SCORING = ("run", "list", "grade"), ("run", "grade")


class CuaOptions(SuiteOptions):
    FOR_NEW_RUNS: ClassVar = (*SuiteOptions.FOR_NEW_RUNS, "instructions")

    dataset: Annotated[
        Path | None, Flag("PATH", "cua: a public set or your own. Default: clawprof's.", (*_SELECTING, "check"))
    ] = None
    instructions: Annotated[
        Literal["en", "zh"] | None, Flag("LANG", "cua: zh for ScreenSpot-Pro's Chinese ones. Default: en.", _SELECTING)
    ] = None
    space: Annotated[
        Name | None, Flag("NAME", "cua: 0-1000, 0-1, pixels, resized, either, or a model's preset.", _SCORING)
    ] = None
    max_pixels: Annotated[
        int | None, Flag("N", "cua: the most pixels of a screenshot that the model gets.", _SCORING)
    ] = Field(default=None, ge=3136, le=10**9)
