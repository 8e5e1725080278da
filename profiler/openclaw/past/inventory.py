"""What a report on past use needs to know of the gateway as it is now."""

import time
from pathlib import PurePosixPath

from ...core.json_access import get_count, get_dicts, get_string
from ...core.record import Record
from ..config.pricing import PriceBook
from ..config.suggested_settings import SettingSuggester
from ..heartbeat_record import Heartbeat
from ..releases import Release
from ..rpc import facts, heartbeat
from ..rpc.client import Connection


class Inventory(Record):
    """An agent's heartbeat and skills, and the settings that its gateway accepts."""

    version: str
    confirmed_settings: tuple[str, ...] = ()
    heartbeat: Heartbeat | None = None
    skill_folders: dict[str, str]
    max_concurrent: int | None = None  # How many chat turns may run at once, where the config says so.

    @property
    def suggester(self) -> SettingSuggester:
        return SettingSuggester(Release(self.version), self.confirmed_settings)


async def fetch_inventory(connection: Connection, agent: str | None) -> tuple[Inventory, PriceBook]:
    agent, _ = await facts.find_agent(connection, agent)
    skill_status = await connection.call_or_empty("skills.status", {"agentId": agent})
    config, status = await facts.fetch_config(connection), await connection.call_or_empty("status")
    listed = get_dicts(await connection.call_or_empty("sessions.list", {"agentId": agent, "limit": 50}), "sessions")
    inventory = Inventory(
        version=connection.release.version,
        confirmed_settings=tuple(await facts.confirm_settings(connection)),
        heartbeat=await heartbeat.fetch_heartbeat(connection, agent, config, status, listed, time.time() * 1000),
        skill_folders={
            get_string(skill, "name"): PurePosixPath(get_string(skill, "filePath").replace("\\", "/")).parent.name
            for skill in facts.list_visible_skills(skill_status)
        },
        max_concurrent=get_count(config, "agents", "defaults", "maxConcurrent") or None,
    )
    return inventory, facts.build_price_book(connection, config, skill_status)
