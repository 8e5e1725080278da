"""Find how two runs' set-ups differ, ignoring anything that either run did not record."""

from dataclasses import dataclass

from ...core.redaction import make_model_name_public
from ..results.schema import Result

# Smaller changes in a file's size are ignored, since memory files grow a little every day.
_MIN_CHANGE_BYTES = 500
_MIN_CHANGE_SHARE = 0.1


@dataclass(frozen=True)
class Difference:
    what: str
    name: str = ""  # The name of a workspace file.
    before: object = None
    after: object = None
    added: tuple[str, ...] = ()
    removed: tuple[str, ...] = ()


def _describe_setup(result: Result) -> dict[str, object]:
    system, setup = result.system, result.setup
    size = f"{system.cpu_count} × CPU, {system.memory_gb} GB" if system.cpu_count else None
    return {
        "release": system.openclaw_version,
        "model": result.model.name,
        "thinking": result.model.thinking,
        "context_window": result.model.context_window,
        "node": system.node_version,
        "machine": ", ".join(map(str, filter(None, (system.os, system.arch, size)))) if result.run else None,
        "search": setup and (setup.search_provider or "none"),
        "compaction": setup and (setup.compaction or "unset"),
        "heartbeat": setup and (f"{setup.heartbeat.every_s / 60:.4g} min" if setup.heartbeat else "0 min"),
    }


def _compare_names(what: str, was: set[str], now: set[str]) -> list[Difference]:
    added, removed = tuple(sorted(now - was)), tuple(sorted(was - now))
    return [Difference(what, "", len(was), len(now), added, removed)] if was != now else []


def _list_tools(result: Result) -> set[str]:
    return {part.name for part in result.context.get_parts("tool")} if result.context else set()


def find_setup_differences(before: Result, after: Result) -> list[Difference]:
    old, new = _describe_setup(before), _describe_setup(after)
    names = str(old["model"]), str(new["model"])
    if any(make_model_name_public(one) == other for one, other in (names, names[::-1])):  # A baseline keeps no more.
        del old["model"]
    found = [
        Difference(what, before=old[what], after=new[what])
        for what in old
        if old[what] and new[what] and str(old[what]) != str(new[what])
    ]
    if not (before.setup and after.setup):
        was, now = before.system.skill_count, after.system.skill_count
        return found + ([Difference("skills", before=was, after=now)] if None not in (was, now) and was != now else [])
    for what in ("skills", "plugins", "mcp_servers"):
        found += _compare_names(what, set(getattr(before.setup, what)), set(getattr(after.setup, what)))
    old_tools, new_tools = _list_tools(before), _list_tools(after)
    # The skill may see only a subagent's tools, and each release has tools of its own.
    is_alike = before.run and after.run and before.run.driver == after.run.driver == "terminal"
    if is_alike and old_tools and new_tools and old["release"] == new["release"]:
        found += _compare_names("tools", old_tools, new_tools)
    old_files, new_files = before.setup.workspace_file_bytes, after.setup.workspace_file_bytes
    for name in sorted(old_files | new_files):
        was, now = old_files.get(name, 0), new_files.get(name, 0)
        if abs(now - was) >= max(_MIN_CHANGE_BYTES, _MIN_CHANGE_SHARE * was):
            found.append(Difference("file", name, was, now))
    return found
