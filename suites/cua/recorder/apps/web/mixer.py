"""An audio workstation, with clips on a timeline above a mixing console."""

import random
from dataclasses import dataclass

from ...selection import least, most, only
from ...web.actions import click, drag
from ...web.page import ULTRA_HD, Page
from ...web.recording import App, Recording
from ...web.widgets import bar, button, panel, place, split

_SOURCES = ("Kick", "Snare", "Tom", "Bass", "Perc", "Gtr", "Keys", "Pad", "Brass", "Synth", "Vox", "Choir")
_EFFECTS = ("EQ", "Comp", "Gate", "Delay", "Reverb", "Chorus", "Limit")
_MARKERS = {"前奏": 1, "主歌一": 9, "副歌一": 29, "间奏": 45, "主歌二": 53, "副歌二": 65, "尾奏": 85}
_BARS, _BAR_PX, _LANE_PX, _STRIP_PX, _LEFT_PX = 96, 38, 26, 78, 120
_SWITCHES = ("M", "S", "R", "Ø")


@dataclass(frozen=True)
class Track:
    name: str
    inserts: list[str]
    bus: str
    pan: int
    gain_db: float
    peak_db: float
    clips: list[range]  # Each is the bars that a clip fills.

    def locate_clip(self, clip: range) -> str:
        return f"clip:{self.name}:{clip.start}"

    def plays_in(self, number: int) -> bool:
        return any(number in clip for clip in self.clips)


def _draw_track(rng: random.Random, name: str) -> Track:
    clips, start = [], rng.randrange(1, 8)
    while (stop := start + rng.randrange(2, 9)) <= _BARS:
        clips.append(range(start, stop))
        start = stop + rng.randrange(2, 11)
    levels = rng.randrange(-180, 30) / 10, rng.randrange(-200, -5) / 10
    return Track(
        name,
        rng.sample(_EFFECTS, rng.randrange(2, 5)),
        f"Bus {rng.choice('ABCD')}",
        rng.randrange(-9, 10) * 5,
        *levels,
        clips,
    )


class Mixer(Page):
    name, scenario, size, dark = "多轨混音台", "professional", ULTRA_HD, True
    menus = "工程 编辑 轨道 片段 混音 走带 窗口 帮助"
    style = """
        .rule { background: #30363f; } .rule.strong { background: #5a6472; }
        .label { padding-left: 6px; text-align: left; line-height: 26px; }
        .clip { border: 1px solid #9cc4ee; background: #2f5f8f; }
        .marker { border-left: 2px solid var(--amber); color: var(--amber); }
        .slot { border: 1px solid #566070; background: var(--well); line-height: 26px; }
        .switch { display: block; height: 22px; border: 1px solid var(--soft); font-size: 13px; }
        .switch.on { background: var(--amber); color: #000; }
        .cap { background: #c3cad4; } .meter { background: var(--green); }
    """

    def __init__(self) -> None:
        super().__init__()
        rng = random.Random(50)
        self.tracks = [_draw_track(rng, f"{source} {take}") for source in _SOURCES for take in range(1, 5)]
        self.strips = rng.sample(self.tracks, len(self.tracks))

    def find_track(self, name: str) -> Track:
        return only(track for track in self.tracks if track.name == name)

    def on_drag(self, source: str, target: str) -> None:
        """An effect moves to the end of another channel's chain."""
        (_, giver, slot), (_, taker, _) = source.split(":"), target.split(":")
        effect = self.find_track(giver).inserts.pop(int(slot))
        self.find_track(taker).inserts.append(effect)
        self.status = f"已把 {effect} 从 {giver} 移到 {taker}"

    def _render_timeline(self) -> str:
        height, parts = len(self.tracks) * _LANE_PX, []
        for number in range(1, _BARS + 1):
            left = _LEFT_PX + (number - 1) * _BAR_PX
            parts += [
                place("", "rule strong" if number % 4 == 1 else "rule", (left, 30, 1, height + 30)),
                place("", "label soft", (left, 30, 36, 28), number),
            ]
        parts += [
            place("", "label marker", (_LEFT_PX + (start - 1) * _BAR_PX, 2, 120, 28), name)
            for name, start in _MARKERS.items()
        ]
        for lane, track in enumerate(self.tracks):
            top = 60 + lane * _LANE_PX
            parts += [place("", "rule", (0, top, 3800, 1)), place("", "label", (8, top, 100, 26), track.name)]
            for clip in track.clips:
                parts.append(
                    place(
                        track.locate_clip(clip),
                        "clip",
                        (_LEFT_PX + (clip.start - 1) * _BAR_PX, top + 3, len(clip) * _BAR_PX, 21),
                    )
                )
        return f'<div class="canvas">{"".join(parts)}</div>'

    def _render_strip(self, track: Track, left: int) -> list[str]:
        def show(name: str, top: int, text: object) -> str:
            return place(f"{name}:{track.name}", "", (left, top, 72, 26), text)

        slots = [*track.inserts, "", "", "", ""][:5]
        level = round(-track.peak_db * 12)
        return [
            place("", "rule strong", (left - 4, 0, 1, 670)),
            show("name", 6, f"<b>{track.name}</b>"),
            *(
                place(f"slot:{track.name}:{n}", "slot", (left, 38 + n * 30, 72, 28), effect, "slot")
                for n, effect in enumerate(slots)
            ),
            show("bus", 198, track.bus),
            show("pan", 230, f"{'L' if track.pan < 0 else 'R'}{abs(track.pan)}" if track.pan else "C"),
            *(
                place("", "", (left + n * 18, 264, 18, 22), self.toggle(f"{s}:{track.name}", s, "switch"))
                for n, s in enumerate(_SWITCHES)
            ),
            show("peak", 300, f"{track.peak_db:.1f}"),
            place("", "rule strong", (left + 22, 340, 4, 280)),
            place("", "cap", (left + 10, 380 - round(track.gain_db * 12), 28, 16)),
            place("", "meter", (left + 52, 340 + level, 8, 280 - level)),
            show("gain", 634, f"{track.gain_db:+.1f}"),
        ]

    def render_content(self) -> str:
        rows = {6: "通道", 38: "插件", 198: "输出", 230: "声像", 264: "开关", 300: "峰值 dB", 634: "增益 dB"}
        parts = [place("", "label soft", (0, top, 84, 28), label) for top, label in rows.items()]
        parts += [
            part
            for number, track in enumerate(self.strips)
            for part in self._render_strip(track, 92 + number * _STRIP_PX)
        ]
        tools = bar(
            button("保存工程"), button("导出混音"), "M 静音　S 独奏　R 录音待命　Ø 反相", "插件可拖到别的通道的空插槽里"
        )
        console = panel("调音台", tools, f'<div class="canvas">{"".join(parts)}</div>')
        return split(
            "rows", "1344px 1fr", [panel("时间线（小节号标在该小节起始线的右侧）", self._render_timeline()), console]
        )


APP = App(Mixer)


@APP.register_screens
def song(recording: Recording, page: Mixer) -> None:
    loudest = most((t for t in page.tracks if t.bus == "Bus C"), lambda t: t.peak_db)
    recording.add_target(
        "solo_loudest", "icon", "输出到 Bus C 的通道里，独奏峰值电平最高（最接近 0 dB）的那个", f"S:{loudest.name}"
    )
    latest = most(page.tracks[:16], lambda t: t.clips[1].start, margin=1)
    recording.add_target(
        "arm_latest",
        "icon",
        "Kick、Snare、Tom、Bass 这些轨道里，第二个片段开始得最晚的是哪一轨？在调音台上让它录音待命",
        f"R:{latest.name}",
    )
    leftmost = least((t for t in page.tracks if "Delay" in t.inserts), lambda t: t.pan)
    recording.add_target(
        "leftmost_delay",
        "text",
        "挂了 Delay 插件的通道里，点开声像最偏左（L 后的数字最大）那个通道的 Delay",
        f"slot:{leftmost.name}:{leftmost.inserts.index('Delay')}",
    )
    track = page.find_track("Keys 3")
    clip = next(each for each in track.clips if each.start > _MARKERS["副歌二"])
    recording.add_target(
        "clip_after_marker",
        "icon",
        "选中 Keys 3 轨道上在“副歌二”标记之后开始的第一个片段",
        track.locate_clip(clip),
    )
    playing = [t.locate_clip(c) for t in page.tracks for c in t.clips if 71 in c]
    recording.add_question("tracks_in_bar", "第 71 小节里有片段的轨道一共有几条？只填数字。", len(playing), *playing)
    chained = [f"name:{t.name}" for t in page.tracks if {"EQ", "Comp"} <= set(t.inserts)]
    recording.add_question(
        "both_effects", "同时挂了 EQ 和 Comp 两个插件的通道有几个？只填数字。", len(chained), *chained
    )
    quietest = least(page.tracks, lambda t: t.gain_db)
    recording.add_question(
        "last_clip_start",
        "增益最低的通道，它的轨道上最后一个片段从第几小节开始？只填数字。",
        quietest.clips[-1].start,
        f"gain:{quietest.name}",
        quietest.locate_clip(quietest.clips[-1]),
    )


@APP.register_trajectory(
    "输出到 Bus A 或 Bus B 的通道里，凡是轨道在第 35 小节里有片段的，都在调音台上从左到右逐个静音，然后点“保存工程”。"
)
def mute_in_bar(recording: Recording, page: Mixer) -> None:
    switches = [f"M:{t.name}" for t in page.strips if t.bus in ("Bus A", "Bus B") and t.plays_in(35)]
    recording.do_in_order(map(click, switches))
    recording.do(click("保存工程"))
    recording.complete(page.checked == set(switches))


@APP.register_trajectory(
    "按 Snare、Bass、Keys、Pad、Vox 的顺序处理这五种音源：把它的 1 号通道（如 Snare 1）最上面的插件，"
    "拖到它的 4 号通道（如 Snare 4）最上面的空插槽里，每种只拖一次。然后点“保存工程”。"
)
def move_effects(recording: Recording, page: Mixer) -> None:
    pairs = [
        (page.find_track(f"{source} 1"), page.find_track(f"{source} 4"))
        for source in ("Snare", "Bass", "Keys", "Pad", "Vox")
    ]
    wanted = [[*taker.inserts, giver.inserts[0]] for giver, taker in pairs]
    for giver, taker in pairs:
        recording.do(drag(f"slot:{giver.name}:0", f"slot:{taker.name}:{len(taker.inserts)}"))
    recording.do(click("保存工程"))
    recording.complete([taker.inserts for _, taker in pairs] == wanted)
