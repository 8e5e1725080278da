"""Work out the gateway's address, and the secrets to try, from the config."""

import ipaddress
import socket
from contextlib import suppress
from dataclasses import dataclass, field
from urllib.parse import urlsplit

import psutil

from ...core.addresses import is_loopback, is_private_host, is_valid_url
from ...core.errors import BadInput
from ...core.json_access import Json, get_dict, get_nested, get_string
from ..config import credentials
from ..config.config_file import Config

DEFAULT_PORT = 18789
_LOOPBACK, _TAILNET = "127.0.0.1", ipaddress.ip_network("100.64.0.0/10")


@dataclass(frozen=True)
class Secret:
    kind: str  # "token" or "password"
    origin: str  # Where it was found, for messages.
    value: str = field(repr=False)


@dataclass(frozen=True)
class Endpoint:
    url: str
    config: Config
    secrets: tuple[Secret, ...] = ()
    # Why the configured secret could not be read, where it could not.
    unresolved_secret: str = ""
    tls_fingerprint: str = ""
    # Whether `config` is this gateway's own, and not merely a pointer to it.
    has_own_config: bool = True
    # Whether clawprof started this gateway itself.
    is_private: bool = False

    @property
    def address(self) -> str:
        """Host and port, without any credentials that the URL holds."""
        return urlsplit(self.url).netloc.rpartition("@")[2]

    @property
    def is_on_loopback(self) -> bool:
        return is_loopback(urlsplit(self.url).hostname or "")


def find_endpoint(config: Config, *, private: bool = False) -> Endpoint:
    gateway = get_dict(config.data, "gateway")
    remote = gateway.get("mode") == "remote"
    override = config.env.get("OPENCLAW_GATEWAY_URL", "").strip()
    if remote and not override and not get_string(gateway, "remote", "url"):
        raise BadInput("gateway_no_remote_url", path=config.locations.config)
    url = _validate_url(
        override or (get_string(gateway, "remote", "url") if remote else _build_local_url(config, gateway)), config
    )
    # As in OpenClaw, an address from the environment is never given the config's secrets.
    sections = () if override else ("remote", "auth") if remote else ("auth", "remote")
    secrets, unresolved = _collect_secrets(config, gateway, sections)
    has_own_config = config.exists and not (remote or override)
    fingerprint = get_string(gateway, "remote", "tlsFingerprint")
    return Endpoint(url, config, secrets, unresolved, fingerprint, has_own_config, private)


def _build_local_url(config: Config, gateway: Json) -> str:
    port = config.env.get("OPENCLAW_GATEWAY_PORT", "").strip().rpartition(":")[2] or gateway.get("port")
    if isinstance(port, float) and port.is_integer():  # JavaScript has one kind of number.
        port = int(port)
    port = port or _compute_default_port(config.locations.profile)
    scheme = "wss" if get_nested(gateway, "tls", "enabled") is True else "ws"
    return f"{scheme}://{_choose_local_host(gateway, port)}:{port}"


def _choose_local_host(gateway: Json, port: object) -> str:
    """Prefer loopback, where a new device needs no approval.

    Before 2026.9.6, a gateway bound elsewhere is not on it.
    """
    bind = get_string(gateway, "bind")
    bound = get_string(gateway, "customBindHost") if bind == "custom" else ""
    if bind == "tailnet":
        bound = _find_tailnet_address()
    if bound in ("", "0.0.0.0"):
        return _LOOPBACK
    with suppress(OSError, ValueError, OverflowError), socket.create_connection((_LOOPBACK, int(str(port))), 1):
        return _LOOPBACK
    return bound


def _find_tailnet_address() -> str:
    interfaces = psutil.net_if_addrs().values()
    addresses = (entry.address for entries in interfaces for entry in entries if entry.family == socket.AF_INET)
    return next((address for address in addresses if ipaddress.ip_address(address) in _TAILNET), "")


def _compute_default_port(profile: str) -> int:
    """Return the default port, which for a named profile comes from the FNV-1a hash of its name."""
    digest = 0x811C9DC5
    for byte in profile.encode():
        digest = (digest ^ byte) * 0x01000193 % 2**32
    return 20_000 + digest % 40_000 if profile else DEFAULT_PORT


def _validate_url(url: str, config: Config) -> str:
    if not is_valid_url(url, ("ws", "wss", "http", "https")):
        raise BadInput("gateway_bad_address", path=config.locations.config)
    parts = urlsplit(url)
    allowed = is_private_host(parts.hostname or "") or config.env.get("OPENCLAW_ALLOW_INSECURE_PRIVATE_WS") == "1"
    if parts.scheme in ("ws", "http") and not allowed:
        raise BadInput("gateway_plain_text", host=parts.hostname)
    return url


def _collect_secrets(config: Config, gateway: Json, sections: tuple[str, ...]) -> tuple[tuple[Secret, ...], str]:
    """Return the secrets to try, and any that could not be read.

    Releases disagree on whether the file or the environment comes first, so both are offered in turn.
    """
    mode = get_string(gateway, "auth", "mode") if sections[:1] == ("auth",) else ""
    found: dict[tuple[str, str], Secret] = {}
    unresolved = ""
    for kind in [mode] if mode in ("token", "password") else ["token", "password"]:
        variable = f"OPENCLAW_GATEWAY_{kind.upper()}"
        candidates = [(variable, config.env.get(variable, ""))]
        if section := next((name for name in sections if get_nested(gateway, name, kind)), None):
            origin = f"gateway.{section}.{kind}"
            value, missing = credentials.resolve(gateway[section][kind], config)
            candidates.insert(0, (origin, value))
            unresolved = unresolved or (missing and f"{origin} ({missing})")
        for origin, value in candidates:
            if value.strip():
                found.setdefault((kind, value.strip()), Secret(kind, origin, value.strip()))
    return tuple(found.values()), unresolved
