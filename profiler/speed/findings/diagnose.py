"""Explain why a result is slow or costly. This depends only on the result, so a stored file gives the same answer."""

from ...openclaw.config.suggested_settings import SettingSuggester
from ...openclaw.releases import Release
from ..results.schema import Result
from . import provider_faults, slow_gateway, slow_model, token_use
from .finding import Diagnosis, Finding, build_diagnosis
from .timing import Timing


def diagnose(result: Result) -> Diagnosis:
    """Diagnose a result. A hand-written file has no evidence, so it gets no advice."""
    if result.setup is None:
        return Diagnosis([], [])
    suggester = SettingSuggester(Release(str(result.system.openclaw_version)), tuple(result.setup.confirmed_settings))
    timing = Timing(result)
    about_model = list(slow_model.diagnose_model(timing, suggester))
    if len({call.model for call in timing.calls if call.model}) > 1:  # Timings of two models clear neither.
        about_model = [found for found in about_model if isinstance(found, Finding)]
    return build_diagnosis(
        [
            *provider_faults.diagnose_provider(timing),
            *slow_gateway.diagnose_gateway(timing, suggester),
            *about_model,
            *token_use.diagnose_token_use(result, suggester),
        ]
    )
