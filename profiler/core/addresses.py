"""Check URLs and host names."""

import ipaddress
from urllib.parse import urlsplit


def is_valid_url(url: str, schemes: tuple[str, ...] = ("http", "https")) -> bool:
    try:
        parts = urlsplit(url)
        return parts.scheme in schemes and bool(parts.hostname) and parts.port != 0 and len(url.split()) == 1
    except ValueError:
        return False


def find_url_secrets(url: str) -> list[str]:
    """Return every part of an address that may be a password or a key."""
    parts = urlsplit(url)
    query_pairs = [pair.rpartition("=") for pair in parts.query.split("&")]
    values = [parts.username, parts.password, *(value for name, _, value in query_pairs if name != "api-version")]
    return list(filter(None, values))


def is_loopback(host: str) -> bool:
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"


def is_private_host(host: str) -> bool:
    """Say whether `host` is on this machine or on a private network."""
    try:
        return not ipaddress.ip_address(host).is_global
    except ValueError:
        return "." not in host or host.endswith((".local", ".lan", ".internal", ".ts.net"))
