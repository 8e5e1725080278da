"""The units in which a metric can be given."""

from typing import Literal

Unit = Literal["tok/s", "ms", "ratio", "share", "tokens"]
