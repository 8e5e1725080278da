"""A server's task manager, in which processes, ports and services refer to each other by PID."""

import random
from dataclasses import dataclass

from ...selection import highest, most
from ...web.actions import click
from ...web.page import ULTRA_HD, Page
from ...web.recording import App, Recording
from ...web.widgets import bar, button, icon_buttons, legend, panel, split, table, tint

_PROGRAMS = ("python3", "java", "node", "ruby", "php-fpm", "worker", "gunicorn", "dotnet")
_USERS = ("deploy", "develop", "www", "batch", "backup")
_PROCESS_ICONS = {"pause": "挂起", "chart": "采样", "close": "结束"}
_SERVICE_ICONS = {"play": "启动", "stop": "停止", "restart": "重启", "pencil": "编辑"}
_HEADINGS = (
    "选择",
    "PID",
    "父 PID",
    "名称",
    "用户",
    "状态",
    "CPU %",
    "内存 MB",
    "线程",
    "句柄",
    "读 KB/s",
    "写 KB/s",
    "操作",
)


@dataclass
class Process:
    pid: int
    parent: int
    program: str
    user: str
    cpu: float
    memory_mb: int
    threads: int
    handles: int
    disk_kb_s: tuple[int, int]


@dataclass
class Service:
    name: str
    port: int
    process: Process | None
    restarts: int


class Monitor(Page):
    name, scenario, size, dark = "系统监视器", "os", ULTRA_HD, True
    menus = "监视器 编辑 查看 主机 帮助"

    def __init__(self) -> None:
        super().__init__()
        rng = random.Random(3)
        pids = sorted(rng.sample(range(3100, 3990), 76))
        self.processes = [
            Process(
                pid=pid,
                parent=rng.choice(pids[: min(place, 14)]) if place > 5 else 1,
                program=rng.choice(_PROGRAMS),
                user=rng.choice(_USERS),
                cpu=rng.randrange(1, 300) / 10,
                memory_mb=rng.randrange(120, 990),
                threads=rng.randrange(2, 64),
                handles=rng.randrange(100, 990),
                disk_kb_s=(rng.randrange(990), rng.randrange(990)),
            )
            for place, pid in enumerate(pids)
        ]
        self.ports = dict(zip(sorted(rng.sample(range(8010, 8100), 38)), rng.sample(self.processes, 38), strict=True))
        names = [
            f"{area}-{part}"
            for area in ("order", "pay", "user", "stock", "mail", "search", "coupon", "report")
            for part in ("api", "sync", "job", "web")
        ]
        self.services = [
            Service(name, port, None if place in (4, 13, 21, 27) else self.ports[port], rng.randrange(40))
            for place, (name, port) in enumerate(zip(names, rng.sample(list(self.ports), len(names)), strict=True))
        ]

    def render_content(self) -> str:
        processes = {
            str(p.pid): [
                *(self.checkbox(f"box:{p.pid}"), p.pid, p.parent, p.program, p.user),
                "运行",
                *(p.cpu, p.memory_mb, p.threads, p.handles, *p.disk_kb_s, icon_buttons(p.pid, _PROCESS_ICONS)),
            ]
            for p in self.processes
        }
        services = {
            s.name: [
                s.name,
                "运行" if s.process else tint("启动失败", "red"),
                s.port,
                s.process.pid if s.process else "–",
                s.restarts,
                icon_buttons(s.name, _SERVICE_ICONS),
            ]
            for s in self.services
        }
        ports = {
            str(port): ["TCP", f"0.0.0.0:{port}", "LISTEN", owner.pid] for port, owner in sorted(self.ports.items())
        }
        tools = bar(button("挂起所选"), button("结束所选"), button("调整优先级"), legend(_PROCESS_ICONS))
        right = [
            panel(
                "服务",
                legend(_SERVICE_ICONS),
                table("service", ["服务", "状态", "配置端口", "主 PID", "重启次数", "操作"], services),
            ),
            panel("监听端口", table("port", ["协议", "地址", "状态", "PID"], ports)),
        ]
        return split(
            "columns",
            "2300px 1fr",
            [panel("进程", tools, table("process", _HEADINGS, processes)), split("rows", "980px 1fr", right)],
        )


APP = App(Monitor)


@APP.register_screens
def overview(recording: Recording, page: Monitor) -> None:
    running = [each for each in page.services if each.process]
    hungriest = most(running, lambda each: page.ports[each.port].memory_mb)
    recording.add_target(
        "restart_hungriest", "icon", "在正在运行的服务里，重启主进程占用内存最多的那个", f"restart:{hungriest.name}"
    )
    parent = max(page.processes, key=lambda p: sum(child.parent == p.pid for child in page.processes)).pid
    children = [p for p in page.processes if p.parent == parent]
    recording.add_question(
        "children_memory",
        f"PID {parent} 的直接子进程一共占用多少 MB 内存？只填数字，不带千位分隔符。",
        sum(p.memory_mb for p in children),
        *(f"process:{p.pid}:内存 MB" for p in children),
    )
    listening = [f"process:{p.pid}:用户" for p in page.ports.values() if p.user == "batch"]
    recording.add_question(
        "batch_listeners", "用户 batch 的进程里，有几个在监听端口？只填数字。", len(listening), *listening
    )


@APP.register_trajectory(
    "排查句柄泄漏：对进程表里的每个进程，把它所有直接子进程的句柄数加起来（不含它自己）。按这个合计从大到小，依次勾选前 8 个进程。"
)
def rank_parents(recording: Recording, page: Monitor) -> None:
    parents = highest(page.processes, lambda p: sum(c.handles for c in page.processes if c.parent == p.pid), 8)
    boxes = [f"box:{parent.pid}" for parent in parents]
    recording.do_in_order(map(click, boxes))
    recording.complete(page.checked == set(boxes))
