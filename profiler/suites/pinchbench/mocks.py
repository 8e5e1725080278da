"""The programs of the tasks that work against mock Google and GitHub services."""

import shutil
from contextlib import suppress
from functools import partial
from http.client import HTTPException
from pathlib import Path
from urllib.request import urlopen

from ...core import paths, writing
from ...core.errors import Unavailable
from ...openclaw.gateway import provision
from ...openclaw.gateway.provision import Announce

_NPM = {"fws": "@juppytt/fws@0.4.2", "gws": "@googleworkspace/cli@0.22.5"}
PROGRAMS = ("fws", "gws", "gh")
_GH = "gh ==2.102.0"
# fws describes these APIs to gws. It would download them at each start, but an attempt's mock has no network.
_APIS = {"gmail": "v1", "calendar": "v3", "drive": "v3", "tasks": "v1", "sheets": "v4", "people": "v1"}
_DISCOVERY = "https://www.googleapis.com/discovery/v1/apis"
_START = "GWS_SOURCE_CONFIG_DIR=/opt/fws/node_modules fws server start"  # A sandbox shows the download there.


def parse_prerequisites(prerequisites: list[str], category: str) -> tuple[tuple[str, ...], str]:
    """Return the programs that a task's prerequisites name, and the command that starts its service."""
    programs = [entry.partition(":")[2].rpartition("/")[2].partition("@")[0] or entry for entry in prerequisites]
    programs += ["fws"] if category in ("gws", "github") else []
    return tuple(dict.fromkeys(programs)), _START if "fws" in programs else ""


def _get_cache_folder(name: str) -> Path:
    return paths.get_cache_dir() / f"mock-{name}"


def find(name: str) -> Path | None:
    """Find our copy of the program, or else the user's."""
    folder = _get_cache_folder(name)
    ours = [str(folder / "node_modules" / ".bin"), str(folder / "bin")] if (folder / ".complete").exists() else []
    found = "/" not in name and (shutil.which(name, path=":".join(ours)) or shutil.which(name))
    return Path(found) if found else None


def provide(programs: set[str], announce: Announce) -> dict[str, Path]:
    """A task whose program cannot be had is skipped. `suite prepare` says why."""
    with suppress(Unavailable):
        install(programs, announce)
    return {name: path for name in programs if (path := find(name))}


def install(programs: set[str], announce: Announce) -> None:
    """fws goes first, since the others are of no use without it."""
    for name in PROGRAMS:
        if name not in programs or find(name):
            continue
        if name == "gh":
            provision.install_from_conda(_get_cache_folder(name).name, _GH, lambda: announce("gh"))
            continue
        package, node = _NPM[name], provision.install_node(announce)
        # fws looks for its runner in its own node_modules.
        provision.install_from_npm(
            _get_cache_folder(name).name, node, partial(announce, package), "--install-strategy=nested", package
        )
    if "fws" in programs and _get_cache_folder("fws").joinpath(".complete").exists():
        _fetch_descriptions(_get_cache_folder("fws") / "node_modules" / "cache")


def _fetch_descriptions(folder: Path) -> None:
    for api, version in _APIS.items():
        if not (path := folder / f"{api}_{version}.json").exists():
            try:
                with urlopen(f"{_DISCOVERY}/{api}/{version}/rest", timeout=30) as response:
                    writing.write_atomically(path, response.read())
            except (OSError, HTTPException) as error:
                raise Unavailable("fetch_description", api=api, reason=getattr(error, "reason", error)) from error
