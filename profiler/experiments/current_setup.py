"""The user's set-up as an experiment finds it, and what has to be said of any copy of it."""

from ..core.errors import BadInput
from ..core.json_access import get_dict
from ..openclaw.agent_shell import run_by_agent
from ..openclaw.clone import api_keys, config_filter, user_programs
from ..openclaw.clone.source_setup import SourceSetup, agent_of
from ..openclaw.config import config_file, model_config
from ..openclaw.gateway import provision
from ..openclaw.gateway.provision import Announce
from ..openclaw.releases import PINNED
from ..speed.findings.finding import TextRef, line
from .options import ExperimentOptions


def current(terms: ExperimentOptions, announce: Announce) -> SourceSetup:
    """This may be a long download."""
    if terms.no_sandbox and run_by_agent():
        raise BadInput("no_sandbox_by_agent")
    user = config_file.load()
    agent = agent_of(user, terms.agent)
    installation = provision.openclaw(model_config.users_release(user) or PINNED, announce)
    return SourceSetup(
        user, agent, installation, programs="off" if terms.dry_run else "unconfined" if terms.no_sandbox else "confined"
    )


def untested(original: SourceSetup) -> list[TextRef]:
    return [] if original.release.tested else [line("untested", version=original.installation.version)]


def caveats(original: SourceSetup) -> list[TextRef]:
    """How a copy differs from the user's gateway, where that can show."""
    data, logins = original.user.data, api_keys.servers_with_login(original.user)
    added, all_programs = user_programs.plugins(original), user_programs.names(original)
    found = {
        "release_assumed": not model_config.users_release(original.user) and {"version": original.installation.version},
        "no_channels": bool(get_dict(data, "channels")) and {"count": len(get_dict(data, "channels"))},
        "no_commands": config_filter.confines_commands(original) and {"agent": original.agent},
        "plugins": bool(added) and {"plugins": ", ".join(added)},
        "programs_off": original.programs == "off" and bool(all_programs) and {"programs": ", ".join(all_programs)},
        "unconfined": original.programs == "unconfined" and {},
        "mcp_login": bool(logins) and {"servers": ", ".join(logins)},
        "key_for_login": bool(names := api_keys.replaces_login(original)) and {"providers": ", ".join(names)},
    }
    return untested(original) + [line(key, **values) for key, values in found.items() if isinstance(values, dict)]
