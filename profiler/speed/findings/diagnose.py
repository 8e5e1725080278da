"""Explain why a result is slow or costly. This depends only on the result, so a stored file gives the same answer."""

from ...openclaw.config.suggested_settings import SettingSuggester
from ...openclaw.releases import Release
from ..results.schema import Result
from . import provider_faults, slow_gateway, slow_model, token_use
from .finding import Diagnosis, ranked
from .timing import Timing


def diagnose(result: Result) -> Diagnosis:
    """Diagnose a result. A hand-written file has no evidence, so it gets no advice."""
    if result.setup is None:
        return Diagnosis([], [])
    suggester = SettingSuggester(Release(str(result.system.openclaw_version)), tuple(result.setup.confirmed_settings))
    timing = Timing(result)
    return ranked(
        [
            *provider_faults.findings(timing),
            *slow_gateway.findings(timing, suggester),
            *slow_model.findings(timing, suggester),
            *token_use.findings(result, suggester),
        ]
    )
