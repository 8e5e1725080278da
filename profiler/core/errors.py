"""Errors that a user can act on. Each names a line of the text catalogue, which gives cause and remedy."""


class ClawprofError(Exception):
    exit_code = 3

    def __init__(self, key: str, /, **values: object) -> None:
        super().__init__(key, values)
        self.key = key
        self.values = values


class BadInput(ClawprofError):
    """A file, argument or folder that the user gave is wrong."""

    exit_code = 2


class Unavailable(ClawprofError):
    """OpenClaw or another service could not be used."""


class Interrupted(ClawprofError):
    """The user stopped the work."""

    exit_code = 130


def os_reason(error: OSError) -> str:
    return error.strerror or str(error)
