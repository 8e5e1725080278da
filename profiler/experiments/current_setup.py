"""Load the user's set-up for an experiment, and list the caveats that apply to any copy of it."""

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


def current(options: ExperimentOptions, announce: Announce) -> SourceSetup:
    """Load the user's set-up and install its OpenClaw release, which may be a long download."""
    if options.no_sandbox and run_by_agent():
        raise BadInput("no_sandbox_by_agent")
    user = config_file.load()
    agent = agent_of(user, options.agent)
    installation = provision.openclaw(model_config.users_release(user) or PINNED, announce)
    if options.dry_run:
        return SourceSetup(user, agent, installation, programs="off")
    return SourceSetup(user, agent, installation, programs="unconfined" if options.no_sandbox else "confined")


def untested(source: SourceSetup) -> list[TextRef]:
    return [] if source.release.tested else [line("untested", version=source.installation.version)]


def caveats(source: SourceSetup) -> list[TextRef]:
    """List the ways in which a copy differs from the user's gateway that could affect the results."""
    notes = untested(source)
    if not model_config.users_release(source.user):
        notes.append(line("release_assumed", version=source.installation.version))
    if channels := get_dict(source.user.data, "channels"):
        notes.append(line("no_channels", count=len(channels)))
    if config_filter.confines_commands(source):
        notes.append(line("no_commands", agent=source.agent))
    if plugins := user_programs.plugins(source):
        notes.append(line("plugins", plugins=", ".join(plugins)))
    if (programs := user_programs.names(source)) and source.programs == "off":
        notes.append(line("programs_off", programs=", ".join(programs)))
    if source.programs == "unconfined":
        notes.append(line("unconfined"))
    if servers := api_keys.servers_with_login(source.user):
        notes.append(line("mcp_login", servers=", ".join(servers)))
    if providers := api_keys.replaces_login(source):
        notes.append(line("key_for_login", providers=", ".join(providers)))
    return notes
