"""Load the user's set-up for an experiment, and list the caveats that apply to any copy of it."""

import sys
from dataclasses import replace
from pathlib import Path

from ..core.errors import BadInput
from ..core.json_access import get_dict
from ..openclaw.agent_shell import is_run_by_agent
from ..openclaw.clone import api_keys, config_filter, confinement, mock_route, user_programs
from ..openclaw.clone.source_setup import SourceSetup, resolve_agent
from ..openclaw.config import config_file, model_config
from ..openclaw.events.messages import CODEX, OWN_RUNTIME
from ..openclaw.gateway import provision
from ..openclaw.gateway.provision import Announce
from ..openclaw.releases import PINNED_VERSION
from ..speed.findings.finding import TextRef, text_ref
from .options import ExperimentOptions


def load_and_install(options: ExperimentOptions, announce: Announce, *, on_mock: bool) -> SourceSetup:
    """Load the user's set-up and install its OpenClaw release, which may be a long download."""
    if options.no_sandbox and is_run_by_agent():
        raise BadInput("no_sandbox_by_agent")
    user = config_file.load()
    agent = resolve_agent(user, options.agent)
    version = model_config.detect_user_release(user) or PINNED_VERSION
    source = SourceSetup(user, agent, provision.Installation(version, Path(), Path()), programs="off")
    provision.refuse_windows()
    if not options.dry_run:
        source = replace(source, programs="unconfined" if options.no_sandbox else "confined", runs_hooks=on_mock)
    if sys.platform != "linux":  # No change to the set-up could be confined here, so the download is spared.
        confinement.require_confinement(source)
    return replace(source, installation=provision.install_openclaw(version, announce))


def warn_if_untested(source: SourceSetup) -> list[TextRef]:
    return [] if source.release.is_tested else [text_ref("untested", version=source.installation.version)]


def list_caveats(source: SourceSetup, *, on_mock: bool) -> list[TextRef]:
    """List the ways in which a copy differs from the user's gateway that could affect the results."""
    notes = warn_if_untested(source)
    if not model_config.detect_user_release(source.user_config):
        notes.append(text_ref("release_assumed", version=source.installation.version))
    if channels := get_dict(source.user_config.data, "channels"):
        notes.append(text_ref("no_channels", count=len(channels)))
    if not on_mock and config_filter.has_restricted_commands(source):
        notes.append(text_ref("no_commands", agent=source.agent))
    if not on_mock and (plugins := user_programs.find_plugin_ids(source)):
        notes.append(text_ref("plugins", plugins=", ".join(plugins)))
    if (programs := user_programs.find_program_names(source)) and source.programs == "off":
        notes.append(text_ref("programs_off", programs=", ".join(programs)))
    if source.programs == "unconfined":
        notes.append(text_ref("unconfined"))
    if servers := api_keys.find_servers_with_login(source.user_config):
        notes.append(text_ref("mcp_login", servers=", ".join(servers)))
    if not on_mock and (providers := api_keys.find_providers_with_login(source)):
        notes.append(text_ref("key_for_login", providers=", ".join(providers)))
    return notes + (_describe_route(source) if on_mock and source.programs != "off" else [])


def _describe_route(source: SourceSetup) -> list[TextRef]:
    """Name what a mock cannot show of this model's requests."""
    route = mock_route.find_route(source, source.models[0])
    if not route.is_own_wire:
        return [text_ref("other_wire", provider=route.provider, wire=route.wire)]
    if route.runtime != OWN_RUNTIME:
        return [text_ref("on_codex" if route.runtime == CODEX else "on_claude_code")]
    return [text_ref("login_on_mock")] if api_keys.find_providers_with_login(source) else []
