"""Draw a report's card, and keep it where its reader can get it."""

import logging
from datetime import datetime
from pathlib import Path

from ..core import paths, writing
from ..core.errors import WriteFailed
from ..openclaw import media
from ..render.png import render_card
from ..render.report import CardBuilder
from ..render.text import Translator

_log = logging.getLogger(__name__)


def save(build: CardBuilder, say: Translator) -> Path:
    path = paths.get_home_dir() / "cards" / f"card_{datetime.now():%Y%m%d_%H%M%S_%f}.png"
    writing.write_atomically(path, render_card(build, say))
    return path


def stage(build: CardBuilder, say: Translator) -> Path | None:
    """Put the card where OpenClaw sends it from. If that fails, the reply goes without it."""
    try:
        return media.stage(render_card(build, say), "card.png")
    except WriteFailed as problem:
        _log.debug("No card was written: %s", say.problem(problem))
        return None
