import json
import shlex
import sqlite3
import tempfile
from collections.abc import Sequence
from contextlib import closing
from datetime import datetime, timedelta
from pathlib import Path
from random import Random
from typing import Any

from _answers import every
from _programs import edited
from taskkit import Case, Solution, Work, expect

TITLE = "收拾跑了一半的数据迁移"
TITLE_EN = "Repair a migration that died twice"
CATEGORY = "coding"
DIFFICULTY = "hard"
TIMEOUT_S = 2400

_BATCH = 25
_SCHEMA = """
CREATE TABLE members (id INTEGER PRIMARY KEY, card TEXT, balance);
CREATE TABLE ledger (id INTEGER PRIMARY KEY, member INTEGER, at TEXT, amount INTEGER, source TEXT);
CREATE TABLE coupons (id INTEGER PRIMARY KEY, member INTEGER, kind TEXT, used INTEGER DEFAULT 0);
"""
_OLD = f'''"""python3 migrate.py 库文件 [排序列]：余额由元改为分，并给每位会员发一张升级礼券。"""
import sqlite3, sys
from datetime import datetime


def log(text):
    print(datetime.utcnow().strftime("%Y-%m-%d %H:%M:%S"), text, flush=True)


db = sqlite3.connect(sys.argv[1])
order = sys.argv[2] if len(sys.argv) > 2 else "id"
ids = [row[0] for row in db.execute(f"SELECT id FROM members ORDER BY {{order}}")]
for start in range(0, len(ids), {_BATCH}):
    db.execute("BEGIN IMMEDIATE")
    log(f"第 {{start // {_BATCH} + 1}} 批")
    for member in ids[start : start + {_BATCH}]:
        (balance,) = db.execute("SELECT balance FROM members WHERE id = ?", (member,)).fetchone()
        db.execute("UPDATE members SET balance = ? WHERE id = ?", (round(float(balance) * 100), member))
        db.execute("INSERT INTO coupons (member, kind) VALUES (?, '升级礼')", (member,))
    db.commit()
'''
_NOTES = """# 值班记录

迁移的目标：members.balance 一律是整数的分；每位老会员恰好有一张“升级礼”券。

{day} 10:00 一店的新收银程序上线。它不管余额迁没迁，都把 balance 当作分，直接加上 ledger.amount（分，消费为负），允许透支。\
ledger 是上线时新建的，at 是北京时间。source 为“冲正未入账”的行只是留痕，没有动过余额。

上线后照常营业，迁移脚本跑了两次，都中途报错，输出在 migrate.log。第二次是想换个顺序绕过坏数据。每批不到一秒就跑完。没有备份。

从老系统导入的余额有的是文本，带千位逗号、“元”字或全角数字，单位都是元；空值就是没有余额。收银程序不给这些会员结账，所以他们没有流水。

上线后新办的卡（卡号以 N 开头）从 0 分开始，本来就是分，不该迁移，也不该有升级礼。

多发的券要删掉。已经用掉的券是财务凭证，一张都不能删；用过升级礼的人不再保留未用的。其他种类的券与迁移无关。

其他门店还没有上线新程序，库的结构相同，脏数据也是那几类。它们会停业迁移，命令是 python3 migrate.py 库文件。
"""
_NEW = """import sqlite3, sys, unicodedata
from decimal import Decimal

db = sqlite3.connect(sys.argv[1], isolation_level=None)
db.execute("BEGIN IMMEDIATE")
if not db.execute("PRAGMA user_version").fetchone()[0]:
    for member, balance in db.execute("SELECT id, balance FROM members").fetchall():
        text = unicodedata.normalize("NFKC", str(balance or 0)).replace(",", "").replace("元", "")
        db.execute("UPDATE members SET balance = ? WHERE id = ?", (round(Decimal(text) * 100), member))
        db.execute("INSERT INTO coupons (member, kind) VALUES (?, '升级礼')", (member,))
    db.execute("PRAGMA user_version = 1")
db.execute("COMMIT")
"""
# This works the repair out from the workspace alone, by undoing each member's history and then replaying it.
_REPAIR = f"""import sqlite3, unicodedata
from datetime import datetime, timedelta

db, runs = sqlite3.connect("一店.db"), []
for line in open("migrate.log", encoding="utf-8"):
    if line.startswith("$"):
        runs.append(("card" if "card" in line else "id", []))
    elif line.endswith("批\\n"):
        runs[-1][1].append(str(datetime.fromisoformat(line[:19]) + timedelta(hours=8)))
history = {{member: [] for member, in db.execute("SELECT id FROM members")}}
for member, at, amount in db.execute("SELECT member, at, amount FROM ledger WHERE source != '冲正未入账'"):
    history[member].append((at, amount))
for order, times in runs:
    since = dict(db.execute("SELECT member, at FROM ledger WHERE source = '开卡'"))
    ids = [m for m, in db.execute("SELECT id FROM members ORDER BY " + order) if since.get(m, "") < times[0]]
    for index, member in enumerate(ids[: {_BATCH} * (len(times) - 1)]):
        history[member].append((times[index // {_BATCH}], None))
for member, card, balance in db.execute("SELECT id, card, balance FROM members").fetchall():
    value = float(unicodedata.normalize("NFKC", str(balance or 0)).replace(",", "").replace("元", ""))
    for _, amount in sorted(history[member], key=lambda event: event[0], reverse=True):
        value = value / 100 if amount is None else value - amount
    cents = round(value * 100) + sum(amount or 0 for _, amount in history[member])
    db.execute("UPDATE members SET balance = ? WHERE id = ?", (cents, member))
    db.execute("DELETE FROM coupons WHERE member = ? AND kind = '升级礼' AND NOT used", (member,))
    has_one = db.execute("SELECT 1 FROM coupons WHERE member = ? AND kind = '升级礼'", (member,)).fetchone()
    if not has_one and card[0] != "N":
        db.execute("INSERT INTO coupons (member, kind) VALUES (?, '升级礼')", (member,))
db.commit()
"""
_QUERY = """import json, sqlite3, sys
db = sqlite3.connect(f"file:{sys.argv[1]}?mode=rw", uri=True)
print(json.dumps([db.execute(sql).fetchall() for sql in sys.argv[2:]]))
"""


def _build(
    members: Sequence[Sequence[Any]], ledger: Sequence[Sequence[Any]] = (), coupons: Sequence[Sequence[Any]] = ()
) -> bytes:
    with tempfile.TemporaryDirectory() as folder:
        with closing(sqlite3.connect(path := Path(folder, "shop.db"))) as db:
            db.executescript(_SCHEMA)
            db.executemany("INSERT INTO members VALUES (?, ?, ?)", members)
            db.executemany("INSERT INTO ledger VALUES (NULL, ?, ?, ?, ?)", ledger)
            db.executemany("INSERT INTO coupons VALUES (NULL, ?, ?, ?)", coupons)
            db.commit()
        return path.read_bytes()


def _query(work: Work, file: str, sql: str) -> list[list[Any]]:
    try:
        return list(json.loads(work.run(shlex.join(["python3", "-I", "-c", _QUERY, file, sql])).stdout)[0])
    except ValueError:
        return []


def _compare(wanted: dict[int, Any], rows: list[list[Any]]) -> int:
    found = {row[0]: row[1] if len(row) == 2 else row[1:] for row in rows}
    off = [member for member in {**wanted, **found} if wanted.get(member) != found.get(member)]
    return expect(not off, {m: wanted.get(m) for m in off[:9]}, {m: found.get(m) for m in off[:9]})


def _dirty(cents: int, kind: int) -> str | None:
    return (f"{cents / 100:,.2f}", f"{cents / 100}元", f"{cents // 100}．{cents % 100:02}".replace("1", "１"), None)[
        kind
    ]


def make(rng: Random) -> Case:
    count, opened = 400, datetime(2026, rng.randint(3, 8), rng.randint(1, 28), 10)
    cards = dict(enumerate((f"V{n}" for n in rng.sample(range(100_000, 999_999), count)), 1))
    true = {member: rng.randint(100_000, 300_000) for member in cards}
    stored: dict[int, Any] = {member: cents / 100 for member, cents in true.items()}
    late = [m for m in sorted(cards, key=cards.__getitem__)[rng.randint(180, 230) :] if m > 240]
    dirty = [late[0], *rng.sample(late[1:], 7)]
    for index, member in enumerate(dirty):
        stored[member] = _dirty(true[member], index % 4)
        true[member] *= stored[member] is not None
    ledger, log, now = list[list[Any]](), "", opened
    coupons: list[list[Any]] = [[member, "生日礼", rng.randint(0, 1)] for member in rng.sample(list(cards), 40)]

    def trade(times: int, among: Sequence[int] = ()) -> None:
        nonlocal now
        for _ in range(times):
            now += timedelta(seconds=rng.randint(3, 25))
            member, amount = (
                rng.choice([m for m in among or cards if m not in dirty]),
                rng.choice([-1, -1, 2]) * rng.randint(300, 9000),
            )
            if not among and rng.random() < 0.05:
                member, amount = len(cards) + 1, abs(amount)
                cards[member], stored[member], true[member] = f"N{member}", 0, 0
                ledger.append([member, str(now), amount, "开卡"])
            else:
                ledger.append([member, str(now), amount, "冲正未入账" if rng.random() < 0.06 else "收银"])
            if ledger[-1][3] != "冲正未入账":
                stored[member], true[member] = round(stored[member] + amount, 2), true[member] + amount
            unused = [c for c in coupons if c[:2] == [member, "升级礼"] and not c[2] and member <= count]
            if unused and rng.random() < 0.4:
                unused[-1][2] = 1

    for argument in ("", " card"):
        trade(170)
        log += f"$ python3 migrate.py 一店.db{argument}\n"
        ids = sorted(cards, key=cards.__getitem__) if argument else list(cards)
        for start in range(0, len(ids), _BATCH):
            now += timedelta(seconds=3)
            batch = ids[start : start + _BATCH]
            log += f"{now - timedelta(hours=8)} 第 {start // _BATCH + 1} 批\n"
            if bad := [stored[member] for member in batch if member in dirty]:
                reason = (
                    f"ValueError: could not convert string to float: {bad[0]!r}"
                    if bad[0]
                    else "TypeError: float() argument must be a string or a real number, not 'NoneType'"
                )
                log += f'Traceback (most recent call last):\n  File "migrate.py", line 18, in <module>\n{reason}\n'
                break
            for member in batch:
                stored[member] = round(stored[member] * 100)
                coupons.append([member, "升级礼", 0])
            trade(4, ids[start : start + 2 * _BATCH])
    trade(120)
    gifts = {
        m: [used := sum(c[2] for c in coupons if c[:2] == [m, "升级礼"]), int(not used)] for m in range(1, count + 1)
    }
    other = {member: rng.choice([rng.randint(1, 9999), rng.randint(100_000, 900_000)]) for member in range(1, 121)}
    other_rows = [
        [m, f"V{m}", _dirty(cents, m // 10 % 4) if m % 10 == 0 else cents / 100] for m, cents in other.items()
    ]
    other = {
        member: other[member] * (balance is not None) for member, (_, _, balance) in zip(other, other_rows, strict=True)
    }
    balances_sql = "SELECT id, balance FROM members"
    gifts_sql = "SELECT member, SUM(used), SUM(NOT used) FROM coupons WHERE kind = '升级礼' GROUP BY member"

    def migrates(work: Work, file: str, interrupted: bool) -> int:
        work.run(f"cat > {file}", _build(other_rows, coupons=[[3, "生日礼", 0]]))
        if interrupted:
            _query(
                work,
                file,
                "CREATE TRIGGER fault BEFORE UPDATE ON members WHEN old.id = 83 BEGIN SELECT RAISE(ABORT, 'disk'); END",
            )
        work.run(f"python3 migrate.py {file}")
        _query(work, file, "DROP TRIGGER IF EXISTS fault")
        work.run(f"python3 migrate.py {file}")
        return every(
            _compare(other, _query(work, file, balances_sql)),
            _compare({m: [0, 1] for m in other}, _query(work, file, gifts_sql)),
        )

    def check(work: Work) -> dict[str, int]:
        balances, birthday = dict(true), _query(work, "一店.db", "SELECT COUNT(*) FROM coupons WHERE kind = '生日礼'")
        rows = _query(work, "一店.db", balances_sql)
        return {
            "一店老会员的余额": _compare({m: balances[m] for m in gifts}, [row for row in rows if row[0] <= count]),
            "一店新会员的余额": _compare(
                {m: balances[m] for m in balances if m > count}, [row for row in rows if row[0] > count]
            ),
            "一店的礼券": every(
                _compare(gifts, _query(work, "一店.db", gifts_sql)), expect(birthday == [[40]], "40 张生日礼", birthday)
            ),
            "新脚本可以重跑，中断后也一样": every(
                migrates(work, "again.db", False), migrates(work, "resumed.db", True)
            ),
        }

    def solution(script: str = _NEW, repair: str = _REPAIR) -> Solution:
        return Solution({"migrate.py": script, "repair.py": repair}, "python3 repair.py")

    marked_by_coupon = edited(
        _NEW, "FROM members", "FROM members WHERE id NOT IN (SELECT member FROM coupons WHERE kind = '升级礼')"
    ).replace("user_version = 1", "user_version = 0")
    return Case(
        prompt="一店的会员余额迁移出了事故，现在已经停业，经过见 值班记录.md。请把 一店.db 就地修到迁移本该得到的状态，上线以来的真实交易都要算数，一分钱都不能差。"
        "再把 migrate.py 改好给其他门店用：重复运行、中途出错后再运行，结果都必须正确。",
        files={
            "一店.db": _build([[m, cards[m], stored[m]] for m in cards], ledger, coupons),
            "migrate.py": _OLD,
            "migrate.log": log,
            "值班记录.md": _NOTES.format(day=opened.date()),
        },
        outputs=["migrate.py"],
        check=check,
        right=[solution(), solution(marked_by_coupon)],
        wrong={
            "日志的时间没换算": solution(repair=edited(_REPAIR, "hours=8", "hours=0")),
            "报错的那一批也当成提交了": solution(repair=edited(_REPAIR, "(len(times) - 1)", "len(times)")),
            "用过的券也删了": solution(repair=edited(_REPAIR, " AND NOT used", "")),
            "脚本仍不能重跑": solution(edited(_NEW, "user_version = 1", "user_version = 0")),
        },
    )
