"""Errors that a user can act on.

An error's `key` names a line of the text catalogue, which gives the cause and the remedy. The key only chooses the
wording. Code that must tell errors apart does so by their class.
"""


class ClawprofError(Exception):
    exit_code = 3

    def __init__(self, key: str, /, **values: object) -> None:
        super().__init__(key, values)
        self.key = key
        self.values = values


class BadInput(ClawprofError):
    """A file, argument or folder that the user gave is wrong."""

    exit_code = 2


class WriteFailed(BadInput):
    """A file cannot be written, because the disk is full or the folder does not allow it."""


class Unavailable(ClawprofError):
    """OpenClaw or another service could not be used."""


class ModelFailed(Unavailable):
    """The agent's model did not answer. The message holds no words of the provider's, so it is safe to store."""


class ModelAccountFailed(ModelFailed):
    """The provider refused the user's account, for its key, its balance or its rate limit."""


class ClusterUnavailable(Unavailable):
    """A Dask cluster cannot be used at all, so it would fail the next model's run too."""


class Interrupted(ClawprofError):
    """The user stopped the work."""

    exit_code = 130


def describe_os_error(error: OSError) -> str:
    return error.strerror or str(error)
