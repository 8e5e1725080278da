"""A computer-use run in words."""

from ....render import units
from ....render.report import Report
from ....render.text import plain
from ....render.units import points
from ...report.suite_view import Category, SuiteView, build_category
from ..breakdown import ComputerUse
from ..dataset import BUILT_IN


class CuaView(SuiteView):
    details: ComputerUse

    def add_attempts(self, report: Report) -> Report:
        from .cua_page import add_screenshots

        return add_screenshots(report, self)

    @property
    def categories_heading(self) -> tuple[str, str]:
        hint = "cua.categories.hint" if len(self.details.kinds) > 1 else "suite.categories.hint"
        return self.say("cua.categories"), self.say(hint)

    @property
    def breakdowns(self) -> list[tuple[str, list[Category]]]:
        details, say = self.details, self.say
        kinds = [build_category(say(f"cua.kind.{name}"), group) for name, group in details.kinds.items()]
        tags = [build_category(say.of("cua.tag", name), group) for name, group in details.tags.items()]
        groups = {"kinds": kinds, "difficulties": self.difficulties, "tags": tags}
        return [(say(f"cua.{name}"), group) for name, group in groups.items() if len(group) > 1]

    @property
    def subject(self) -> list[str]:
        report, say = self.report, self.say
        space = report.space and say.of("cua.space", report.space)
        named = {
            "dataset": report.dataset,
            "instructions": report.instructions and say.of("language", report.instructions),
            "space": f"{space} ({report.preset})" if report.preset else space,
            "max_pixels": report.max_pixels and units.whole(report.max_pixels),
            "thinking": report.thinking and say.of("thinking", report.thinking),
        }
        shown = (f"{self.say(f'suite.setup.{name}')} {plain(value, 120)}" for name, value in named.items() if value)
        return [plain(report.model, 120), *shown]

    @property
    def figures(self) -> list[tuple[str, str]]:
        details, say = self.details, self.say
        own = [("right", f"{details.right} / {details.replies}"), ("unreadable", str(details.unreadable))]
        own += [(name, points(share)) for name, share in details.parts.items() if share is not None]
        spent = [] if details.imported else super().figures
        return [(say(f"cua.figure.{name}"), value) for name, value in own] + spent

    @property
    def comparability(self) -> str:
        report, details = self.report, self.details
        if report.dataset in BUILT_IN:
            return self.say("cua.comparability.own")
        if "agent" in details.kinds and report.dataset == "AgentNetBench":
            return self.say("cua.comparability.agentnet")
        return self.say("cua.comparability.imported" if details.imported else "cua.comparability.asked")

    @property
    def notes(self) -> list[str]:
        details, say = self.details, self.say
        lines = [say("cua.better_space", **details.better_space.model_dump())] if details.better_space else []
        lines += [say("cua.images_unseen")] if details.images_unseen else []
        surplus = self.summary.run.origin.surplus
        counts = {"unreadable": details.unreadable, "cut_short": details.cut_short, "surplus": surplus}
        lines += [say(f"cua.{name}", count=count) for name, count in counts.items() if count]
        return lines + super().notes

    def chat_lines(self) -> list[str]:
        lines = super().chat_lines()
        kinds = (f"{self.say(f'cua.kind.{name}')} {points(group.score)}" for name, group in self.details.kinds.items())
        return [*lines[:2], " · ".join(kinds), *lines[2:]]
