"""Let OpenClaw check a changed config, and tell a mistake in the change from what another release no longer takes."""

from ..core.errors import BadInput
from ..openclaw.clone import config_filter, config_validation, plugin_denylist
from ..openclaw.clone.config_validation import Rejection
from ..openclaw.clone.source_setup import SourceSetup
from ..openclaw.config import edits
from .change import SetupChange
from .mock.gateway import create_idle_copy


async def find_rejections(change: SetupChange, a: SourceSetup, b: SourceSetup) -> list[Rejection]:
    """Return what B's release rejects of the user's own config. Raise an error if the change itself is at fault."""
    with create_idle_copy(b) as copy:
        rejections = await config_validation.find_rejected_keys(copy)
    if rejections:  # A copy lacks the channels' plugins, so some keys fail there on any release.
        with create_idle_copy(a) as copy:
            on_both_sides = await config_validation.find_rejected_keys(copy)
        rejections = [rejection for rejection in rejections if rejection not in on_both_sides]
    if a.programs == "off":  # Only a plugin itself knows its settings.
        rejections = [rejection for rejection in rejections if rejection.key[:1] != ("plugins",)]
    typed_keys = [setting.path for setting in change.settings]
    for rejection in rejections:
        typed_key = next((key for key in typed_keys if edits.keys_overlap(rejection.key, key)), None)
        was, now = (edits.get_value(side.user_config.data, rejection.key) for side in (a, b))
        is_from_change = rejection.key and (typed_key or (was is None and now is not None))
        if is_from_change or b.installation == a.installation:
            raise _explain_rejection(rejection, typed_key or rejection.key, b)
    config_filter.reject_filtered_keys(b, typed_keys, plugin_denylist.find_denied_plugins(b))
    return rejections


def _explain_rejection(rejection: Rejection, typed_key: edits.Key, side: SourceSetup) -> BadInput:
    key, version = edits.format_key(max(typed_key, rejection.key, key=len)), side.installation.version
    if rejection.is_unknown_key:
        return BadInput("set_unknown", key=key, version=version)
    if rejection.allowed_values:
        return BadInput("set_not_allowed", key=key, version=version, allowed=", ".join(rejection.allowed_values))
    return BadInput("set_invalid", key=key, version=version)
