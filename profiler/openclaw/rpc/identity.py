"""The device keys with which clawprof pairs."""

import base64
import hashlib
import sys
from dataclasses import dataclass
from pathlib import Path

from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey

from ... import VERSION
from ...core import paths, reading, writing
from ...core.errors import BadInput
from ...core.json_access import Json
from .endpoint import Endpoint, Secret


@dataclass(frozen=True)
class Role:
    name: str
    scopes: tuple[str, ...]


# A key cannot gain scopes later without the user's approval, so each role has a key of its own.
READER = Role("reader", ("operator.read",))
# The skill starts no turn, and uses this role only to abort one of its tests.
STOPPER = Role("stopper", ("operator.read", "operator.write"))
DRIVER = Role("driver", ("operator.admin", "operator.read", "operator.write"))


def _base64url(data: bytes) -> str:
    return base64.urlsafe_b64encode(data).decode().rstrip("=")


def _get_devices_dir(endpoint: Endpoint) -> Path:
    return (endpoint.config.locations.home if endpoint.is_private else paths.get_state_dir()) / "devices"


def _get_token_path(role: Role, endpoint: Endpoint) -> Path:
    return _get_devices_dir(endpoint) / f"{role.name}-{hashlib.sha256(endpoint.url.encode()).hexdigest()[:12]}.token"


def is_paired(role: Role, endpoint: Endpoint) -> bool:
    return _get_token_path(role, endpoint).is_file()


class Identity:
    def __init__(self, role: Role, endpoint: Endpoint) -> None:
        self._role = role
        self._key = _load_or_create_key(_get_devices_dir(endpoint) / f"{role.name}.key")
        self._token_path = _get_token_path(role, endpoint)

    def read_device_token(self) -> Secret | None:
        """Return the token from an earlier pairing with this gateway, for when the shared secret cannot be read."""
        if not self._token_path.is_file():
            return None
        return Secret("token", str(self._token_path), reading.read_text(self._token_path).strip())

    def save_device_token(self, token: str) -> None:
        known = self.read_device_token()
        if token and (known is None or known.value != token):
            writing.write_atomically(self._token_path, token, private=True)

    def build_connect_params(self, nonce: str, signed_at: int, secret: Secret | None) -> Json:
        public = self._key.public_key().public_bytes_raw()
        device_id, scopes = hashlib.sha256(public).hexdigest(), self._role.scopes
        token = secret.value if secret and secret.kind == "token" else ""
        claim = ("v3", device_id, "cli", "cli", "operator", ",".join(scopes), signed_at, token, nonce, sys.platform, "")
        return {
            "minProtocol": 4,
            "maxProtocol": 4,
            "client": {
                "id": "cli",
                "mode": "cli",
                "displayName": f"clawprof {self._role.name}",
                "version": VERSION,
                "platform": sys.platform,
            },
            "role": "operator",
            "scopes": list(scopes),
            "caps": ["tool-events"],
            "auth": {secret.kind: secret.value} if secret else {},
            "device": {
                "id": device_id,
                "publicKey": _base64url(public),
                "signature": _base64url(self._key.sign("|".join(map(str, claim)).encode())),
                "signedAt": signed_at,
                "nonce": nonce,
            },
        }


def _load_or_create_key(path: Path) -> Ed25519PrivateKey:
    if not path.exists():
        writing.write_if_new(path, Ed25519PrivateKey.generate().private_bytes_raw().hex(), private=True)
    try:
        return Ed25519PrivateKey.from_private_bytes(bytes.fromhex(reading.read_text(path)))
    except ValueError:
        raise BadInput("device_key_damaged", path=path) from None
