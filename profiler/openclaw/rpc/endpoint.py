"""From the config to the gateway's address and the secrets that may open it."""

import ipaddress
import socket
from contextlib import suppress
from dataclasses import dataclass, field
from urllib.parse import urlsplit

import psutil

from ...core.addresses import is_address, is_loopback, is_nearby
from ...core.errors import BadInput
from ...core.json_access import Json, dig, get_dict, get_string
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
    unresolved: str = ""
    tls_fingerprint: str = ""
    # Whether `config` is this gateway's own, and not merely a pointer to it.
    config_is_its_own: bool = True
    # One that clawprof started itself.
    private: bool = False

    @property
    def address(self) -> str:
        """Host and port, without any credentials that the URL holds."""
        return urlsplit(self.url).netloc.rpartition("@")[2]

    @property
    def on_loopback(self) -> bool:
        return is_loopback(urlsplit(self.url).hostname or "")


def find(config: Config, *, private: bool = False) -> Endpoint:
    gateway = get_dict(config.data, "gateway")
    remote = gateway.get("mode") == "remote"
    override = config.env.get("OPENCLAW_GATEWAY_URL", "").strip()
    if remote and not override and not get_string(gateway, "remote", "url"):
        raise BadInput("gateway_no_remote_url", path=config.where.config)
    url = _checked(
        override or (get_string(gateway, "remote", "url") if remote else _local_url(config, gateway)), config
    )
    # As in OpenClaw, an address from the environment is never given the config's secrets.
    sections = () if override else ("remote", "auth") if remote else ("auth", "remote")
    secrets, unresolved = _secrets(config, gateway, sections)
    own = config.exists and not (remote or override)
    return Endpoint(url, config, secrets, unresolved, get_string(gateway, "remote", "tlsFingerprint"), own, private)


def _local_url(config: Config, gateway: Json) -> str:
    port = config.env.get("OPENCLAW_GATEWAY_PORT", "").strip().rpartition(":")[2] or gateway.get("port")
    if isinstance(port, float) and port.is_integer():  # JavaScript has one kind of number.
        port = int(port)
    port = port or _profile_port(config.where.profile)
    scheme = "wss" if dig(gateway, "tls", "enabled") is True else "ws"
    return f"{scheme}://{_local_host(gateway, port)}:{port}"


def _local_host(gateway: Json, port: object) -> str:
    """Loopback, where a new device needs no approval. Before 2026.9.6, a gateway bound elsewhere is not there too."""
    bind = get_string(gateway, "bind")
    bound = (
        get_string(gateway, "customBindHost") if bind == "custom" else _tailnet_address() if bind == "tailnet" else ""
    )
    if bound in ("", "0.0.0.0"):
        return _LOOPBACK
    with suppress(OSError, ValueError, OverflowError), socket.create_connection((_LOOPBACK, int(str(port))), 1):
        return _LOOPBACK
    return bound


def _tailnet_address() -> str:
    own = (found.address for card in psutil.net_if_addrs().values() for found in card if found.family == socket.AF_INET)
    return next((address for address in own if ipaddress.ip_address(address) in _TAILNET), "")


def _profile_port(profile: str) -> int:
    """A named profile without a port gets one from the FNV-1a hash of its name."""
    digest = 0x811C9DC5
    for byte in profile.encode():
        digest = (digest ^ byte) * 0x01000193 % 2**32
    return 20_000 + digest % 40_000 if profile else DEFAULT_PORT


def _checked(url: str, config: Config) -> str:
    if not is_address(url, ("ws", "wss", "http", "https")):
        raise BadInput("gateway_bad_address", path=config.where.config)
    parts = urlsplit(url)
    allowed = is_nearby(parts.hostname or "") or config.env.get("OPENCLAW_ALLOW_INSECURE_PRIVATE_WS") == "1"
    if parts.scheme in ("ws", "http") and not allowed:
        raise BadInput("gateway_plain_text", host=parts.hostname)
    return url


def _secrets(config: Config, gateway: Json, sections: tuple[str, ...]) -> tuple[tuple[Secret, ...], str]:
    """Releases disagree on whether the file or the environment comes first, so both are offered in turn."""
    mode = get_string(gateway, "auth", "mode") if sections[:1] == ("auth",) else ""
    found: dict[tuple[str, str], Secret] = {}
    unresolved = ""
    for kind in [mode] if mode in ("token", "password") else ["token", "password"]:
        variable = f"OPENCLAW_GATEWAY_{kind.upper()}"
        candidates = [(variable, config.env.get(variable, ""))]
        if section := next((name for name in sections if dig(gateway, name, kind)), None):
            origin = f"gateway.{section}.{kind}"
            value, missing = credentials.resolve(gateway[section][kind], config)
            candidates.insert(0, (origin, value))
            unresolved = unresolved or (missing and f"{origin} ({missing})")
        for origin, value in candidates:
            if value.strip():
                found.setdefault((kind, value.strip()), Secret(kind, origin, value.strip()))
    return tuple(found.values()), unresolved
