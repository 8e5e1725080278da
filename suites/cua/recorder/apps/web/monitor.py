"""A server's task manager, in which processes, ports and services refer to each other by PID."""

import random
from dataclasses import dataclass

from ...selection import highest, most, only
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
    state: str = "运行"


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

    def find_process(self, pid: int) -> Process:
        return only(process for process in self.processes if process.pid == pid)

    def find_service(self, name: str) -> Service:
        return only(service for service in self.services if service.name == name)

    def on_press(self, key: str) -> None:
        super().on_press(key)
        icon, _, row = key.partition(":")
        if icon == "close":
            ended = self.find_process(int(row))
            ended.state = "已结束"
            self.ports = {port: owner for port, owner in self.ports.items() if owner is not ended}
        elif icon == "play" and (service := self.find_service(row)).port not in self.ports:
            self.ports[service.port] = Process(4000 + len(self.pressed), 1, "java", "www", 0, 120, 2, 100, (0, 0))
            service.process = self.ports[service.port]
        elif key == "挂起所选":
            for box in self.list_checked("box:"):
                self.find_process(int(box.removeprefix("box:"))).state = "已挂起"

    def render_content(self) -> str:
        processes = {
            str(p.pid): [
                *(self.checkbox(f"box:{p.pid}"), p.pid, p.parent, p.program, p.user),
                p.state if p.state == "运行" else tint(p.state, "amber"),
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
    port = list(page.ports)[17]
    recording.add_target(
        "sample_listener", "icon", f"用进程行里的图标，对监听 {port} 端口的进程采样", f"chart:{page.ports[port].pid}"
    )
    service = page.find_service("stock-job")
    recording.add_target(
        "pause_parent",
        "icon",
        "用进程行里的图标，挂起 stock-job 服务主进程的父进程",
        f"pause:{page.ports[service.port].parent}",
    )
    running = [each for each in page.services if each.process]
    hungriest = most(running, lambda each: page.ports[each.port].memory_mb)
    recording.add_target(
        "restart_hungriest", "icon", "在正在运行的服务里，重启主进程占用内存最多的那个", f"restart:{hungriest.name}"
    )
    second = highest((p for p in page.processes if p.user == "develop"), lambda p: p.handles, 2)[1]
    recording.add_target(
        "second_most_handles", "icon", "勾选用户 develop 的进程中句柄数第二多的那个", f"box:{second.pid}"
    )
    parent = max(page.processes, key=lambda p: sum(child.parent == p.pid for child in page.processes)).pid
    children = [p for p in page.processes if p.parent == parent]
    recording.add_question(
        "children_memory",
        f"PID {parent} 的直接子进程一共占用多少 MB 内存？只填数字，不带千位分隔符。",
        sum(p.memory_mb for p in children),
        *(f"process:{p.pid}:内存 MB" for p in children),
    )
    blocker = page.ports[page.services[13].port]
    recording.add_question(
        "blocker_threads",
        f"占着 {page.services[13].name} 服务配置端口的那个进程有多少个线程？只填数字。",
        blocker.threads,
        f"process:{blocker.pid}:线程",
    )
    listening = [f"process:{p.pid}:用户" for p in page.ports.values() if p.user == "batch"]
    recording.add_question(
        "batch_listeners", "用户 batch 的进程里，有几个在监听端口？只填数字。", len(listening), *listening
    )


@APP.register_trajectory(
    "有几个服务因为配置端口被别的进程占用而启动失败。请按服务列表从上到下逐个修复：先点占用该端口的进程那一行的结束图标，再点这个服务的启动图标。"
)
def free_ports(recording: Recording, page: Monitor) -> None:
    for service in [each for each in page.services if not each.process]:
        recording.do(click(f"close:{page.ports[service.port].pid}"))
        recording.do(click(f"play:{service.name}"))
    recording.complete(all(service.process for service in page.services))


@APP.register_trajectory(
    "从上到下，逐个勾选属于用户 deploy 或 backup、内存超过 600 MB、并且没有监听任何端口的进程，然后点“挂起所选”。"
)
def suspend_idle(recording: Recording, page: Monitor) -> None:
    idle = [
        p
        for p in page.processes
        if p.user in ("deploy", "backup") and p.memory_mb > 600 and p not in page.ports.values()
    ]
    recording.do_in_order(click(f"box:{process.pid}") for process in idle)
    recording.do(click("挂起所选"))
    recording.complete([process for process in page.processes if process.state == "已挂起"] == idle)
