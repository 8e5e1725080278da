"""Write a report as an HTML page: one file, with no script and no request."""

import functools
import os
import pickle
from collections.abc import Iterator
from contextlib import suppress

import jinja2
from jinja2.bccache import Bucket

from .. import VERSION
from ..core import paths
from . import units
from .report import Graphic, Report, select_blocks
from .text import Translator


class _TemplateCache(jinja2.FileSystemBytecodeCache):
    """Saves compiling the templates, a fifth of what `score` takes. A cache that cannot be used is no error."""

    def load_bytecode(self, bucket: Bucket) -> None:
        with suppress(OSError, pickle.UnpicklingError, EOFError):
            super().load_bytecode(bucket)

    def dump_bytecode(self, bucket: Bucket) -> None:
        with suppress(OSError):
            os.makedirs(self.directory, exist_ok=True)
            super().dump_bytecode(bucket)


@functools.cache
def _environment(language: str) -> jinja2.Environment:
    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader(paths.ROOT / "templates"),
        bytecode_cache=_TemplateCache(str(paths.get_cache_dir() / "templates" / VERSION)),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )

    def draw(graphic: Graphic) -> object:
        return getattr(environment.get_template(graphic.template).module, graphic.macro)(*graphic.arguments)

    environment.globals.update(say=Translator(language), units=units, version=VERSION, draw=draw)
    environment.filters.update(kind=lambda value: type(value).__name__)
    environment.filters.update(for_page=functools.partial(select_blocks, for_page=True))
    return environment


def render_page(report: Report, say: Translator) -> Iterator[bytes]:
    """Yield the page in pieces, so that its embedded pictures are never all in memory."""
    page = _environment(say.language).get_template("page.html").render(report=report)
    head, end_of_styles, rest = page.encode(errors="replace").partition(b"</style>")
    yield head
    yield from report.page.streamed_css
    yield end_of_styles + rest
