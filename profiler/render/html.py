"""Fill an HTML template. Every page is one file that makes no request."""

import functools
import os
import pickle
from contextlib import suppress

import jinja2
from jinja2.bccache import Bucket

from .. import VERSION
from ..core import paths
from . import units
from .text import Translator


class _TemplateCache(jinja2.FileSystemBytecodeCache):
    """Compiling the templates is a fifth of what `score` takes. A cache that cannot be used only loses that."""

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
        bytecode_cache=_TemplateCache(str(paths.cache() / "templates" / VERSION)),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.globals.update(say=Translator(language), units=units, version=VERSION)
    return environment


def render_template(name: str, say: Translator, **values: object) -> str:
    return _environment(say.language).get_template(name).render(**values)
