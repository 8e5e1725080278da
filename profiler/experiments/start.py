"""The user's set-up as an experiment finds it, and what has to be said of any copy of it."""

from ..base.shapes import table
from ..openclaw import config, loan, provision
from ..openclaw.copies import extensions, keys, muting, outreach
from ..openclaw.copies.original import Original, agent_of
from ..openclaw.provision import Announce
from ..openclaw.releases import PINNED
from ..results.finding import Line, line


def current(agent: str | None, announce: Announce) -> Original:
    """This may be a long download."""
    user = config.load()
    agent = agent_of(user, agent)
    return Original(user, agent, provision.openclaw(loan.users_release(user) or PINNED, announce))


def untested(original: Original) -> list[Line]:
    return [] if original.release.tested else [line("untested", version=original.installation.version)]


def caveats(original: Original) -> list[Line]:
    """How a copy differs from the user's gateway, where that can show."""
    data, logins = original.user.data, keys.servers_with_login(original.user)
    silenced = outreach.silenced(original)
    added = [one.id for one in extensions.installed(original) if one.id not in silenced]
    found = {
        "release_assumed": not loan.users_release(original.user) and {"version": original.installation.version},
        "no_channels": bool(table(data, "channels")) and {"count": len(table(data, "channels"))},
        "no_commands": muting.confines_commands(original) and {"agent": original.agent},
        "plugins": bool(added) and {"plugins": ", ".join(added)},
        "mcp_login": bool(logins) and {"servers": ", ".join(logins)},
        "key_for_login": bool(names := keys.replaces_login(original)) and {"providers": ", ".join(names)},
    }
    return untested(original) + [line(key, **values) for key, values in found.items() if isinstance(values, dict)]
