"""A computer-use run in words."""

from ....render import units
from ....render.report import Report
from ....render.text import plain
from ....render.units import points
from ...report.suite_view import Category, SuiteView, category
from ..dataset import OWN_NAME


class CuaView(SuiteView):
    def add_attempts(self, report: Report) -> Report:
        from .cua_page import add_screenshots

        return add_screenshots(report, self)

    @property
    def categories_heading(self) -> tuple[str, str]:
        hint = "cua.categories.hint" if len(self.content["kinds"]) > 1 else "suite.categories.hint"
        return self.say("cua.categories"), self.say(hint)

    @property
    def breakdowns(self) -> list[tuple[str, list[Category]]]:
        content, say = self.content, self.say
        kinds = [category(say(f"cua.kind.{name}"), part) for name, part in content["kinds"].items()]
        tags = [category(say.of("cua.tag", name), part) for name, part in content["tags"].items()]
        groups = {"kinds": kinds, "difficulties": self.difficulties, "tags": tags}
        return [(say(f"cua.{name}"), group) for name, group in groups.items() if len(group) > 1]

    @property
    def subject(self) -> list[str]:
        content = self.content
        named = {
            "dataset": content["dataset"],
            "instructions": content["instructions"],
            "space": content["space"] + (f" ({content['preset']})" if content["preset"] else ""),
            "max_pixels": content["max_pixels"] and units.whole(content["max_pixels"]),
            "thinking": content["thinking"],
        }
        shown = (f"{self.say(f'suite.setup.{name}')} {plain(value, 120)}" for name, value in named.items() if value)
        return [plain(content["model"], 120), *shown]

    @property
    def figures(self) -> list[tuple[str, str]]:
        content, say = self.content, self.say
        own = [("right", f"{content['right']} / {content['replies']}"), ("unreadable", str(content["unreadable"]))]
        own += [(name, points(share)) for name, share in content["parts"].items() if share is not None]
        spent = [] if content["imported"] else super().figures
        return [(say(f"cua.figure.{name}"), value) for name, value in own] + spent

    @property
    def standing(self) -> str:
        content = self.content
        if content["dataset"] == OWN_NAME:
            return self.say("cua.standing.own")
        if "agent" in content["kinds"] and content["dataset"] == "AgentNetBench":
            return self.say("cua.standing.agentnet")
        return self.say("cua.standing.imported" if content["imported"] else "cua.standing.asked")

    @property
    def notes(self) -> list[str]:
        content, say = self.content, self.say
        lines = [say("cua.better_space", **content["better_space"])] if content["better_space"] else []
        lines += [say("cua.images_unseen")] if content["images_unseen"] else []
        counts = {name: content[name] for name in ("unreadable", "cut_short")}
        counts["surplus"] = self.summary.run.origin.surplus
        lines += [say(f"cua.{name}", count=count) for name, count in counts.items() if count]
        return lines + super().notes

    def chat_lines(self) -> list[str]:
        lines = super().chat_lines()
        kinds = (
            f"{self.say(f'cua.kind.{name}')} {points(part['score'])}" for name, part in self.content["kinds"].items()
        )
        return [*lines[:2], " · ".join(kinds), *lines[2:]]
