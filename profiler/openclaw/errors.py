"""The failures of a gateway, or of a copy of one, that callers treat differently from the rest."""

from ..core.errors import BadInput, Unavailable


class GatewayDown(Unavailable):
    """The user has a config, but no gateway listens at its address."""


class GatewayLost(Unavailable):
    """The gateway closed the connection."""


class GatewayStalled(Unavailable):
    """The gateway's address did not answer in time."""


class GatewayStartFailed(Unavailable):
    """A gateway that clawprof started did not become ready."""


class ConfigRejected(BadInput):
    """A gateway that clawprof started did not accept its config."""


class CopyUnconfined(Unavailable):
    """A copy would run the user's programs, and no sandbox is available to confine them."""


class LoginNotUsable(BadInput):
    """A provider is reached through a login. Using a copy of that login could end the user's own."""


class VersionNotPublished(Unavailable):
    """npm does not know the requested version of a package."""
