"""Open a gateway's usage index. SQLite's own locks and journal let commands share it, and let it survive a kill."""

import hmac
import logging
import secrets
import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any, TypeVar

from pydantic import ValidationError

from ...core import paths, writing
from ...core.errors import BadInput, WriteFailed
from ...core.format_versions import check_format_version
from ...core.record import Record
from ...openclaw.config.config_file import Config
from ...openclaw.rpc.endpoint import Endpoint
from . import schema

_log = logging.getLogger(__name__)

Stored = TypeVar("Stored", bound=Record)
_LOCK_WAIT_S = 60


class UsageIndex:
    def __init__(self, connection: sqlite3.Connection, secret: bytes) -> None:
        self._connection, self._secret = connection, secret

    def query(self, statement: str, *values: object, **named: object) -> list[Any]:
        """Run a statement and fetch all its rows, so that no lock outlasts the call."""
        return self._connection.execute(statement, named or values).fetchall()

    @contextmanager
    def transaction(self) -> Iterator[None]:
        self.query("BEGIN IMMEDIATE")
        with self._connection:
            yield

    def copy_to(self, target: sqlite3.Connection) -> None:
        self._connection.backup(target)

    def hash_key(self, session_key: str) -> str | None:
        """Hash a session key. One could try every phone number, so the hash has a secret that lies in another file."""
        data = session_key.lower().encode(errors="replace")
        return hmac.new(self._secret, data, "sha256").hexdigest()[:16] if session_key else None

    def load(self, kind: type[Stored], name: str) -> Stored:
        rows = self.query("SELECT json FROM records WHERE name = ?", name)
        return kind.model_validate_json(rows[0][0] if rows else "{}")

    def save(self, name: str, record: Record) -> None:
        self.query("REPLACE INTO records VALUES (?, ?)", name, record.model_dump_json())

    def load_state(self) -> schema.IndexState:
        return self.load(schema.IndexState, "state")

    def prepare(self, place: object) -> None:
        """Create the tables of a new index, and refuse a file that is not one of ours."""
        if not self.query("SELECT 1 FROM sqlite_master"):
            with self.transaction():
                if not self.query("SELECT 1 FROM sqlite_master"):  # Another command may have been first.
                    for statement in schema.TABLES.split(";"):
                        self.query(statement)
                    self.query(f"PRAGMA application_id = {schema.APPLICATION_ID}")
                    self.query(f"PRAGMA user_version = {schema.VERSION}")
        if self.query("PRAGMA application_id") != [(schema.APPLICATION_ID,)]:
            raise sqlite3.DatabaseError("it is another program's database")
        check_format_version({"schema_version": self.query("PRAGMA user_version")[0][0]}, schema.VERSION, place)


def find_index_path(gateway: Endpoint) -> Path:
    """Each gateway has an index of its own. A local one is known by its state folder, since its port may change."""
    return find_local_index_path(gateway.config) if gateway.has_own_config else _build_path(gateway.address)


def find_local_index_path(config: Config) -> Path:
    return _build_path(str(config.locations.state.resolve()))


def _build_path(name: str) -> Path:
    return paths.get_state_dir() / "usage" / f"{schema.digest(name)}.sqlite"


@contextmanager
def open_index(path: Path) -> Iterator[UsageIndex]:
    _log.debug("Opening the usage index %s", path)
    secret_file = path.with_name("hash.key")
    with writing.report_write_errors(path):
        path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        if not path.exists():
            path.touch(mode=0o600)
        if not secret_file.exists():
            writing.write_if_new(secret_file, secrets.token_bytes(32), private=True)
        secret = secret_file.read_bytes()
    try:
        with closing(sqlite3.connect(path, timeout=_LOCK_WAIT_S, isolation_level=None)) as connection:
            index = UsageIndex(connection, secret)
            index.prepare(path)
            yield index
    except sqlite3.OperationalError as error:
        raise WriteFailed("index_unusable", path=path, reason=error) from error
    except (sqlite3.DatabaseError, ValidationError) as error:
        raise BadInput("index_damaged", path=path, reason=str(error).splitlines()[0]) from error


@contextmanager
def open_temporary_index(stored: Path | None = None) -> Iterator[UsageIndex]:
    """Open an index that leaves no file behind. It begins as a copy of the `stored` one, if that exists."""
    with closing(sqlite3.connect("", isolation_level=None)) as connection:
        if stored and stored.exists():
            with open_index(stored) as original:
                original.copy_to(connection)
        index = UsageIndex(connection, secrets.token_bytes(32))
        index.prepare("")
        yield index
