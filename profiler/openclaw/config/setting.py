"""One key of OpenClaw's config, with a value for it."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Setting:
    path: tuple[str, ...]
    value: object
