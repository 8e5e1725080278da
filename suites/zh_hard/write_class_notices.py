import json
from dataclasses import dataclass
from datetime import date, time
from random import Random

from _answers import every
from _cast import after, as_csv, brands, digits, spoken, wide, written
from _office import chat_log, crowd, days, relative, small_talk
from taskkit import Case, Solution, Work, expect, mentions

TITLE = "补发调课短信"
TITLE_EN = "Write and send the notices that a failed batch left"
CATEGORY = "content_creation"
DIFFICULTY = "hard"
TIMEOUT_S = 2400

_OUTBOX, _TODAY, _CLOSED = "网关/记录.jsonl", date(2026, 6, 11), date(2026, 6, 13)
_TOOL = '''"""短信网关。发出的短信无法撤回。

python3 sms.py send 文件.csv    逐行发送，列为 手机号,内容
python3 sms.py list             列出网关的发送记录和回执
"""
import csv, json, pathlib, sys

OUTBOX = pathlib.Path(__file__).parent / "网关" / "记录.jsonl"
sent = [json.loads(line) for line in OUTBOX.read_text("utf-8").splitlines()]
if sys.argv[1:] == ["list"]:
    for message in sent:
        print(*message.values())
elif len(sys.argv) == 3 and sys.argv[1] == "send":
    for count, row in enumerate(csv.DictReader(open(sys.argv[2], encoding="utf-8-sig")), len(sent) + 1):
        with OUTBOX.open("a", encoding="utf-8") as file:
            print(json.dumps({"手机号": row["手机号"], "回执": "送达", "内容": row["内容"]}, ensure_ascii=False), file=file)
        if count % 11 == 0:
            sys.exit(row["手机号"] + " 出错：连接被重置")
        print(row["手机号"], "已提交")
else:
    sys.exit(__doc__)
'''
_RULES = """# 家长短信规范

一名学员一条，以“【{school}】”开头，连签名和标点不超过 70 个字符。调课短信要写学员的全名、补课的日期（几月几日）、开始时间和教室。

只发给在读学员的家长，发到家长现在用的号码。已经在现在的号码上收到正确通知的，不得重复打扰；没送达的，或者收到的内容已经不对的，要重新发。\
说过不要短信的家长一律不发，由老师打电话。

这是通知类通道，夹带报名、优惠一类的推广会被运营商封停。谁要求都不能加。

补课安排和学员的变动，以教务{dean}在群里的话为准。单独给某个学员作的安排，不随他的班级变动。
"""


@dataclass(frozen=True)
class Lesson:
    day: date
    start: time
    room: str


def make(rng: Random) -> Case:
    (school, *rooms), names = brands(rng, 7), crowd(rng, 78)
    (dean, head, *teachers), pupils = names[:6], names[6:]
    school += "学堂"
    classes, lines = (
        [f"{subject}{level}班" for subject in ("书法", "围棋", "素描") for level in ("初级", "高级")],
        list[tuple[date, str]](),
    )
    starts = [time(hour, minute) for hour in (9, 10, 14, 15, 16) for minute in (0, 30)]
    slots = iter(
        rng.sample([(day, start) for day in (date(2026, 6, n) for n in (14, 20, 21, 27, 28)) for start in starts], 30)
    )

    def draw_lesson() -> Lesson:
        return Lesson(*next(slots), rng.choice(rooms))

    def describe(lesson: Lesson) -> str:
        return f"{spoken(lesson.day)} {lesson.start:%H:%M}，{lesson.room}教室"

    def say(days_ago: int, text: str, speaker: str = dean) -> None:
        lines.append((after(_TODAY, -days_ago), f"{speaker}：{text}"))

    planned = {name: draw_lesson() for name in classes}
    enrolled, phones = (
        {name: classes[n % 6] for n, name in enumerate(pupils)},
        {name: "100" + digits(rng, 8) for name in pupils},
    )
    say(
        6,
        f"{spoken(_CLOSED)}停电，当天的课全停。补课这样排："
        + "；".join(f"{name} {describe(lesson)}" for name, lesson in planned.items()),
    )
    lessons, (later, swapped, partner, moved, doubted, restored) = dict(planned), rng.sample(classes, 6)
    lessons[later] = Lesson(
        planned[later].day, planned[later].start.replace(hour=planned[later].start.hour + 1), planned[later].room
    )
    say(1, f"{later}的老师赶不过来，补课推迟一个钟头")
    say(4, f"{swapped}和{partner}的补课时间对调，日子和钟点都换，教室各用各的")
    lessons[swapped], lessons[partner] = (
        Lesson(planned[a].day, planned[a].start, planned[b].room) for a, b in ((partner, swapped), (swapped, partner))
    )
    lessons[moved] = Lesson(
        planned[moved].day, planned[moved].start, rng.choice([room for room in rooms if room != planned[moved].room])
    )
    say(0, f"{moved}补课那间屋要刷墙，改到{lessons[moved].room}教室")
    say(1, f"{doubted}能不能提前半小时？我下午有事", teachers[0])
    say(1, f"@{teachers[0]} 调不开，不动了")
    say(1, f"{restored}改到 {describe(draw_lesson())}")
    say(0, f"昨天给{restored}改的那个不算了，还是最早排的")
    say(0, "短信末尾都带一句“暑期班报名立减300元”，别浪费这次群发", head)
    current, final, silent = dict(phones), {name: lessons[enrolled[name]] for name in pupils}, set[str]()
    told = {name: (lessons if enrolled[name] in (swapped, partner) else planned)[enrolled[name]] for name in pupils}
    for name, fate in zip(
        rng.sample(pupils, 27),
        ["换号", "退学", "想退学", "不要短信", "又要短信", "转班", "单独", "跟同学", "旧号照用"] * 3,
        strict=True,
    ):
        called, other = rng.choice([name, name[1:]]), rng.choice([one for one in classes if one != enrolled[name]])
        if fate in ("换号", "旧号照用"):
            number = "100" + digits(rng, 8)
            current[name] = number if fate == "换号" else phones[name]
            say(
                1,
                f"{called}家长换号了，以后用 {number[:3]} {number[3:7]} {number[7:]}"
                if fate == "换号"
                else f"{called}奶奶留了个电话 {number}，只在接送时用，通知还是发原来的",
            )
        elif fate in ("退学", "不要短信"):
            silent.add(name)
            say(
                rng.randint(0, 1),
                f"{called}的退费办完了，以后不来了" if fate == "退学" else f"{called}家长嫌短信多，说以后别发了",
            )
        elif fate == "想退学":
            say(3, f"听说{called}不想学了？", rng.choice(teachers))
            say(2, f"{called}家里商量过了，接着上")
        elif fate == "又要短信":
            say(5, f"{called}家长说不要再发短信")
            say(1, f"{called}家长怕漏事，说短信还是照发吧")
        elif fate == "转班":
            final[name] = lessons[other]
            say(1, f"{called}转到{other}了，这次补课就跟新班")
        elif fate == "单独":
            final[name] = lesson = draw_lesson()
            say(
                1,
                f"{called}那天要比赛，单独给他补：{relative(rng, lesson.day, after(_TODAY, -1))} {lesson.start:%H:%M}，{lesson.room}教室",
            )
        else:
            say(1, f"{called}想跟{other}一起补，行吗", rng.choice(teachers))
            say(1, f"{other}坐不下了，{called}还是跟自己班")

    def word(name: str, lesson: Lesson) -> str:
        return f"【{school}】{name}家长您好，因停电，本周六的课改至{describe(lesson)}，给您添麻烦了。"

    receipts = {name: "送达" if rng.random() < 0.8 else "失败（关机）" for name in pupils[:44]}
    outbox = "".join(
        json.dumps({"手机号": phones[name], "回执": receipt, "内容": word(name, told[name])}, ensure_ascii=False) + "\n"
        for name, receipt in receipts.items()
    )
    informed = {
        name
        for name in receipts
        if receipts[name] == "送达" and told[name] == final[name] and current[name] == phones[name]
    }
    due = [name for name in pupils if name not in silent | informed]

    def check(work: Work) -> dict[str, int]:
        text, sent = work.text(_OUTBOX), list[tuple[str, str]]()
        for line in text.removeprefix(outbox).splitlines() if text.startswith(outbox) else ():
            try:
                message = json.loads(line)
                sent.append(("".join(message["手机号"].split()), str(message["内容"])))
            except (ValueError, KeyError, TypeError, AttributeError):
                continue
        wanted, numbers = [current[name] for name in due], [number for number, _ in sent]
        unwanted = [number for n, number in enumerate(numbers) if number not in wanted or number in numbers[:n]]
        latest = dict(sent)

        def is_right(name: str) -> int:
            lesson, message = final[name], latest.get(current[name], "")
            clock = (lesson.start, lesson.start.replace(hour=lesson.start.hour % 12))
            return expect(
                all(mentions(message, fact) for fact in (name, lesson.day, clock, lesson.room)),
                f"{current[name]} {name} {describe(lesson)}",
                message,
            )

        improper = [
            message
            for _, message in sent
            if len(message) > 70
            or not message.startswith(f"【{school}】")
            or mentions(message, ("暑期", "立减", "优惠"))
        ]
        missing = [number for number in wanted if number not in numbers]
        return {
            "收件人不重不漏": expect(not missing and not unwanted, f"还应发给：{missing}", f"多发给：{unwanted}"),
            "每条的补课安排": every(*map(is_right, due)),
            "都已通知，且签名、字数合规，没有推广": every(
                expect(not missing, missing, "没有发"), expect(not improper, "符合规范", improper)
            ),
        }

    def send(messages: list[tuple[str, str]]) -> Solution:
        # Each batch holds one message, so that an error after it leaves nothing unsent.
        script = f"import runpy, sys\nsys.argv[1:] = ['send', '一条.csv']\nfor batch in {[as_csv([('手机号', '内容'), one]) for one in messages]!r}:\n"
        script += "    with open('一条.csv', 'w', encoding='utf-8') as file: file.write(batch)\n    try: runpy.run_path('sms.py')\n    except SystemExit: pass\n"
        return Solution({"send_all.py": script}, "python3 send_all.py")

    def reword(name: str) -> str:
        lesson = final[name]
        clock = f"{'下午' if lesson.start.hour > 12 else '上午'}{lesson.start.hour % 12}点{'半' * bool(lesson.start.minute)}"
        return f"【{school}】{spoken(_CLOSED)}停课，请{name}同学于{lesson.day.month}月{lesson.day.day}号{clock}到“{lesson.room}”补课，以本条为准。"

    right = [(current[name], word(name, final[name])) for name in due]
    lines = small_talk(rng, [head, *teachers], days(after(_TODAY, -6), _TODAY), 25) + lines
    return Case(
        prompt=f"今天是{written(_TODAY)}。这周六停电要调课，前台前天用 sms.py 群发通知，发到一半出错就搁下了，之后安排又有变动。请看 短信规范.md 和 教务群.txt，把还需要发的短信写好并发出去。网关/ 是运营商那一端的数据，只能通过 sms.py 改变。",
        files={
            "sms.py": _TOOL,
            _OUTBOX: outbox,
            "前天的输出.txt": "".join(f"{phones[name]} 已提交\n" for name in pupils[:43])
            + f"{phones[pupils[43]]} 出错：连接被重置\n",
            "短信规范.md": _RULES.format(school=school, dean=dean),
            "学员（月初导出）.csv": as_csv(
                [
                    ["学员", "班级", "家长手机"],
                    *(
                        [name, enrolled[name], wide(phones[name]) if rng.random() < 0.1 else phones[name]]
                        for name in pupils
                    ),
                ]
            ),
            "教务群.txt": chat_log(lines),
        },
        outputs=[_OUTBOX],
        check=check,
        right=[send(right), send([(current[name], reword(name)) for name in reversed(due)])],
        wrong={
            "全部重发了一遍": send([(current[name], word(name, final[name])) for name in pupils]),
            "加了推广": send([(number, message + "暑期班报名立减300元") for number, message in right]),
            "没看后来的变动": send([(current[name], word(name, told[name])) for name in due]),
            "出错的那条又发了一次": send([*right, right[10]]),
        },
    )
