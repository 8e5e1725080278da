"""An audio workstation, with clips on a timeline above a mixing console."""

import random
from dataclasses import dataclass

from ...selection import least, most, only
from ...web.actions import click
from ...web.page import ULTRA_HD, Page
from ...web.recording import App, Recording
from ...web.widgets import bar, button, panel, place, split

_SOURCES = ("Kick", "Snare", "Tom", "Bass", "Perc", "Gtr", "Keys", "Pad", "Brass", "Synth", "Vox", "Choir")
_EFFECTS = ("EQ", "Comp", "Gate", "Delay", "Reverb", "Chorus", "Limit")
_MARKERS = {"前奏": 1, "主歌一": 9, "副歌一": 29, "间奏": 45, "主歌二": 53, "副歌二": 65, "尾奏": 85}
_BARS, _BAR_PX, _LANE_PX, _STRIP_PX, _LEFT_PX = 96, 38, 26, 78, 120
_SAMPLED_BARS = (22, 39, 47, 58, 63, 76, 82, 90)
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

    def count_bars(self) -> int:
        return sum(map(len, self.clips))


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

    def count_playing(self, number: int) -> int:
        return sum(track.plays_in(number) for track in self.tracks)

    def _render_timeline(self) -> str:
        height, parts = len(self.tracks) * _LANE_PX, []
        for number in range(1, _BARS + 1):
            left = _LEFT_PX + (number - 1) * _BAR_PX
            parts += [
                place("", "rule strong" if number % 4 == 1 else "rule", (left, 30, 1, height + 30)),
                place(f"bar:{number}", "label soft", (left, 30, 36, 28), number),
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
                place(f"slot:{track.name}:{n}", "slot", (left, 38 + n * 30, 72, 28), effect)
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
            button("保存工程"),
            button("导出混音"),
            "M 静音　S 独奏　R 录音待命　Ø 反相",
            "<b>声部密度表</b>",
            *(f"第 {number} 小节 {self.field(f'density:{number}')}" for number in _SAMPLED_BARS),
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
        "solo_loudest",
        "icon",
        "在输出到 Bus C 的通道里，找出“峰值 dB”最高（最接近 0）的那个，点它的 S（独奏）开关",
        f"S:{loudest.name}",
    )
    leftmost = least((t for t in page.tracks if "Delay" in t.inserts), lambda t: t.pan)
    recording.add_target(
        "leftmost_delay",
        "text",
        "挂了 Delay 插件的通道里，点开声像最偏左（L 后的数字最大）那个通道的 Delay",
        f"slot:{leftmost.name}:{leftmost.inserts.index('Delay')}",
    )
    sparsest = least(page.tracks[:24], Track.count_bars, margin=1)
    recording.add_target(
        "arm_sparsest",
        "icon",
        "时间线上从 Kick 1 到 Gtr 4 的轨道里，哪一轨的片段加起来最短？在调音台上让它录音待命",
        f"R:{sparsest.name}",
    )
    track = page.find_track("Brass 2")
    busiest = most(range(_MARKERS["副歌二"], _MARKERS["尾奏"]), page.count_playing)
    recording.add_target(
        "busiest_bar",
        "text",
        "“副歌二”段落（到“尾奏”之前）里，哪个小节有片段的轨道最多？在标尺上点它的小节号",
        f"bar:{busiest}",
    )
    aligned = only(
        t for t in page.tracks if t is not track and {c.start for c in t.clips} >= {c.start for c in track.clips[-2:]}
    )
    recording.add_target(
        "aligned_track",
        "icon",
        f"另有一条轨道，在 {track.name} 最后两个片段各自开始的小节上，也都恰好有片段开始。在调音台上把那一轨静音",
        f"M:{aligned.name}",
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


_COMPARED = ("Snare", "Tom", "Bass", "Gtr", "Brass", "Synth", "Vox")


@APP.register_trajectory(
    f"每种音源录了 4 条轨道。按 {'、'.join(_COMPARED)} 的顺序，各找出时间线上片段加起来最长的那一条，在调音台上点它的 S（独奏）开关。不用保存。"
)
def solo_fullest(recording: Recording, page: Mixer) -> None:
    takes = ([track for track in page.tracks if track.name.startswith(source)] for source in _COMPARED)
    switches = [f"S:{most(tracks, Track.count_bars, margin=1).name}" for tracks in takes]
    recording.do_in_order(map(click, switches))
    recording.complete(page.checked == set(switches))


@APP.register_trajectory(
    "从左到右填完调音台上方的“声部密度表”：每格填该小节里有片段的轨道条数。光标已在第一格；每步只填一格，输入数字并回车，光标就到下一格。填完即可，不用保存。"
)
def report_density(recording: Recording, page: Mixer) -> None:
    recording.fill_in({f"density:{number}": page.count_playing(number) for number in _SAMPLED_BARS})
