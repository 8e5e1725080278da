"""Load the user's set-up for an experiment, and list the caveats that apply to any copy of it."""

from ..core.errors import BadInput
from ..core.json_access import get_dict
from ..openclaw.agent_shell import is_run_by_agent
from ..openclaw.clone import api_keys, config_filter, user_programs
from ..openclaw.clone.source_setup import SourceSetup, resolve_agent
from ..openclaw.config import config_file, model_config
from ..openclaw.gateway import provision
from ..openclaw.gateway.provision import Announce
from ..openclaw.releases import PINNED_VERSION
from ..speed.findings.finding import TextRef, text_ref
from .options import ExperimentOptions


def load_and_install(options: ExperimentOptions, announce: Announce) -> SourceSetup:
    """Load the user's set-up and install its OpenClaw release, which may be a long download."""
    if options.no_sandbox and is_run_by_agent():
        raise BadInput("no_sandbox_by_agent")
    user = config_file.load()
    agent = resolve_agent(user, options.agent)
    installation = provision.install_openclaw(model_config.detect_user_release(user) or PINNED_VERSION, announce)
    if options.dry_run:
        return SourceSetup(user, agent, installation, programs="off")
    return SourceSetup(user, agent, installation, programs="unconfined" if options.no_sandbox else "confined")


def warn_if_untested(source: SourceSetup) -> list[TextRef]:
    return [] if source.release.is_tested else [text_ref("untested", version=source.installation.version)]


def list_caveats(source: SourceSetup) -> list[TextRef]:
    """List the ways in which a copy differs from the user's gateway that could affect the results."""
    notes = warn_if_untested(source)
    if not model_config.detect_user_release(source.user_config):
        notes.append(text_ref("release_assumed", version=source.installation.version))
    if channels := get_dict(source.user_config.data, "channels"):
        notes.append(text_ref("no_channels", count=len(channels)))
    if config_filter.has_restricted_commands(source):
        notes.append(text_ref("no_commands", agent=source.agent))
    if plugins := user_programs.find_plugin_ids(source):
        notes.append(text_ref("plugins", plugins=", ".join(plugins)))
    if (programs := user_programs.find_program_names(source)) and source.programs == "off":
        notes.append(text_ref("programs_off", programs=", ".join(programs)))
    if source.programs == "unconfined":
        notes.append(text_ref("unconfined"))
    if servers := api_keys.find_servers_with_login(source.user_config):
        notes.append(text_ref("mcp_login", servers=", ".join(servers)))
    if providers := api_keys.find_providers_with_login(source):
        notes.append(text_ref("key_for_login", providers=", ".join(providers)))
    return notes
