"""The settings that a finding may suggest, and which releases accept them. An unknown key stops a gateway."""

from dataclasses import dataclass

from ..releases import Release
from .setting import Setting


@dataclass(frozen=True)
class SuggestedSetting:
    path: str  # A star stands for the name of a skill, plugin or server.
    value: object
    since: tuple[int, int, int] = (0, 0, 0)

    def to_setting(self, name: str = "") -> Setting:
        return Setting(tuple(name if key == "*" else key for key in self.path.split(".")), self.value)


SUGGESTED_SETTINGS = {
    "skill_off": SuggestedSetting("skills.entries.*.enabled", False),
    "plugin_off": SuggestedSetting("plugins.entries.*.enabled", False),
    # 2026.5.22's schema lets this key through, but its manual has no such switch.
    "mcp_off": SuggestedSetting("mcp.servers.*.enabled", False, (2026, 7, 1)),
    "tool_search": SuggestedSetting("tools.toolSearch", {"mode": "tools"}),
    "thinking_off": SuggestedSetting("agents.defaults.thinkingDefault", "off"),
    "long_cache": SuggestedSetting("agents.defaults.params.cacheRetention", "long"),
    "compaction_on": SuggestedSetting("agents.defaults.compaction.enabled", True, (2026, 9, 6)),
    "pruning": SuggestedSetting("agents.defaults.contextPruning.mode", "cache-ttl"),
    "heartbeat_isolated": SuggestedSetting("agents.defaults.heartbeat.isolatedSession", True),
    "heartbeat_light": SuggestedSetting("agents.defaults.heartbeat.lightContext", True),
    "heartbeat_off": SuggestedSetting("agents.defaults.heartbeat.every", "0m"),
}


@dataclass(frozen=True)
class SettingSuggester:
    release: Release
    # For an untested release: the suggestions whose keys its gateway said it knows.
    confirmed: tuple[str, ...] = ()

    def suggest(self, suggestion: str, name: str = "") -> list[Setting]:
        known = self.release.is_tested or suggestion in self.confirmed
        return (
            [SUGGESTED_SETTINGS[suggestion].to_setting(name)]
            if known and self.release.is_at_least(*SUGGESTED_SETTINGS[suggestion].since)
            else []
        )
