"""Chromium, and the sites in `pages`."""

import json
import re
import threading
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from urllib.parse import parse_qsl, urlsplit

from .. import desktop, tree
from ..actions import click, hotkey, press, scroll, type_text, wait
from ..take import FULL_HD, LAPTOP, QUAD_HD, App, Take
from ..tree import Element, Name, ui

APP = App("Chromium", "daily")
WINDOW = ui("frame", re.compile("Chromium$"))
PAGE = ui("document web", re.compile("."), within=WINDOW)
TRAINS, SHOP, MUSIC, WEATHER = (f"http://{name}.example/{name}.html" for name in ("train", "shop", "music", "weather"))
TO_NANJING = f"{TRAINS}?to=南京"

_PORT = 8000
_PROFILE = ".config/chromium/Default"
_FLAGS = (
    *("--force-renderer-accessibility", "--lang=zh-CN", "--no-sandbox", "--test-type", "--no-first-run"),
    *("--disable-gpu", "--start-maximized", "--disable-smooth-scrolling", "--allow-browser-signin=false"),
    f"--host-resolver-rules=MAP *.example 127.0.0.1:{_PORT}, MAP * ~NOTFOUND",
    f"--unsafely-treat-insecure-origin-as-secure={','.join((TRAINS, SHOP, MUSIC, WEATHER))}",
)
_PREFERENCES = {
    "bookmark_bar": {"show_on_all_tabs": True, "show_tab_groups": False},
    "autofill": {"profile_enabled": False},
}
_BOOKMARKS = ("公积金查询", "水电缴费", "图书馆续借", "快递查询", "家常菜谱")

_calls: dict[str, dict[str, str]] = {}  # The last call of each name that a page made.
_answering = threading.Event()


class _Site(SimpleHTTPRequestHandler):
    def do_GET(self) -> None:
        address = urlsplit(self.path)
        if not address.path.startswith("/api/"):
            super().do_GET()
            return
        _answering.wait()
        _calls[address.path.removeprefix("/api/")] = dict(parse_qsl(address.query))
        self.send_response(204)
        self.end_headers()


def _open(take: Take, *addresses: str) -> None:
    """A tab for each, with the first in front."""
    server = ThreadingHTTPServer(("127.0.0.1", _PORT), partial(_Site, directory=str(Path(__file__).parent / "pages")))
    threading.Thread(target=server.serve_forever, daemon=True).start()
    _answering.set()
    marks = [{"type": "url", "name": name, "url": f"http://life.example/{n}"} for n, name in enumerate(_BOOKMARKS)]
    folders = {"bookmark_bar": marks, "other": [], "synced": []}
    roots = {name: {"type": "folder", "name": name, "children": children} for name, children in folders.items()}
    desktop.write(f"{_PROFILE}/Bookmarks", json.dumps({"version": 1, "roots": roots}))
    desktop.write(f"{_PROFILE}/Preferences", json.dumps(_PREFERENCES))
    desktop.spawn("chromium", *_FLAGS, *addresses)
    take.expect(lambda: PAGE.box()[2] == take.size[0])


def _on_page(role: str, name: Name) -> Element:
    return ui(role, name, within=PAGE)


def _button(name: Name) -> Element:
    return _on_page("push button", name)


def _tab(title: str) -> Element:
    return ui("page tab", re.compile(f"^{title}"), within=WINDOW)


def _texts(element: Element) -> list[str]:
    def read() -> list[str]:
        nodes = (node for _, node in tree.showing(element.find()))
        return [text for node in nodes if node.get_role_name() == "static" and (text := node.get_name().strip())]

    return tree.eventually(read)


def _row(first: str) -> Element:
    return _on_page("table cell", first).parent()


def _rows() -> list[list[str]]:
    """The texts of the page's one table, without its head."""
    table = _on_page("table", None)
    count = tree.eventually(lambda: sum(node.get_role_name() == "table row" for _, node in tree.showing(table.find())))
    return [_texts(ui("table row", within=table, nth=number)) for number in range(1, count)]


def _numbers(text: str) -> list[int]:
    return [int(digits) for digits in re.findall(r"\d+", text)]


@APP.screens(FULL_HD)
def timetable(take: Take) -> None:
    _open(take, TO_NANJING, WEATHER, SHOP, MUSIC)
    take.target("swap_cities", "icon", "我要查返程，把出发地和目的地对调一下", _button("互换"))
    take.target("remind", "icon", "13:55 发车的那趟没票了，有余票时提醒我", _button("提醒 G7380"))
    take.target("book_evening", "text", "订 18:02 出发的那趟车", _button("预订 G7408"))
    take.target("monday", "text", "改看星期一的车次", _on_page("page tab", "1月18日 周一"))
    take.target("with_seats", "text", "把已经卖完的车次从列表里隐藏掉", _on_page("check box", "只看有票"))
    take.target("close_tab", "icon", "关掉购物网站的那个标签页", ui("push button", "关闭", within=_tab("拾光百货")))
    take.target("utilities", "text", "从书签里打开交电费的网站", ui("push button", "水电缴费"))
    trains = _rows()
    assert len(trains) == 12
    fastest = min(trains, key=lambda train: _numbers(train[3]))[0]
    take.question("fastest", "不论有没有票，列表中历时最短的是哪趟车？只填车次，含字母。", [fastest], _row(fastest))
    gone = [train[0] for train in trains if train[5] == "售罄"]
    asked = "列表中有几趟车的一等座显示为售罄？只填数字。"
    take.question("first_class_gone", asked, [str(len(gone))], *map(_row, gone))
    fare = next(_numbers(train[7])[0] for train in trains if train[0] == "G7392")
    take.question("three_fares", "买 3 张 G7392 次的二等座共需多少元？只填数字。", [str(3 * fare)], _row("G7392"))

    take.prepare(click(ui("push button", "Chromium", tip=re.compile("自定义"))))
    private = ui("menu item", re.compile("^打开新的无痕"), nth=0)
    take.target("incognito", "text", "另开一个不会留下浏览记录的窗口", private)
    take.target("zoom_in", "icon", "网页上的字太小了，放大一档", ui("menu item", "放大文字", nth=0))
    take.target("downloads", "text", "看看我用浏览器下载过哪些文件", ui("menu item", re.compile("^下载内容"), nth=0))


@APP.screens(FULL_HD)
def goods(take: Take) -> None:
    _open(take, SHOP, TO_NANJING)
    take.target("buy_pot", "icon", "把珐琅炖锅放进购物车", _button("加购 珐琅炖锅 22 厘米"))
    take.target("keep_umbrella", "icon", "收藏那把墨绿色的伞", _button("收藏 长柄雨伞 墨绿"))
    take.target("cheap_first", "text", "让便宜的商品排在前面", _on_page("link", "价格从低到高"))
    take.target("address", "text", "我搬家了，要改一下东西寄到哪里", _on_page("link", "收货地址"))
    take.target("reload", "icon", "刷新当前网页", ui("push button", "重新加载"))
    texts = _texts(PAGE)
    sales = {texts[place - 2]: _numbers(text)[0] for place, text in enumerate(texts) if text.startswith("已售")}
    assert len(sales) == 15
    best = max((name for name in sales if "保温杯" in name), key=sales.__getitem__)
    asked = "页面上销量最高的那款保温杯，容量是多少毫升？只填数字。"
    take.question("best_flask", asked, [str(_numbers(best)[0])], _on_page("heading", best))


@APP.screens(LAPTOP)
def cart(take: Take) -> None:
    _open(take, f"{SHOP}#cart", WEATHER, MUSIC)
    take.target("one_mug_less", "icon", "马克杯少买一个", _button("减少 陶瓷马克杯 米白"))
    take.target("drop_umbrella", "icon", "雨伞不要了，把它从购物车里删掉", _button("删除 折叠晴雨伞 藏青"))
    take.target("pay", "text", "就买这些，去付钱", _button("去结算"))
    take.target("new_tab", "icon", "新开一个标签页", ui("push button", "新标签页"))
    lines = _rows()
    assert len(lines) == 4
    pieces, total = (sum(_numbers(line[column])[0] for line in lines) for column in (2, 3))
    take.question(
        "pieces", "购物车里各商品的数量加起来一共是多少件？只填数字。", [str(pieces)], _on_page("table", None)
    )
    asked = "按当前的合计金额，还差多少元才达到店里送礼盒的门槛？只填数字。"
    shown = _on_page("static", re.compile("满 600 元")), _on_page("static", f"¥{total}")
    take.question("short_of_gift", asked, [str(600 - total)], *shown)


@APP.screens(FULL_HD)
def playlist(take: Take) -> None:
    _open(take, MUSIC, WEATHER)
    take.target("skip_song", "icon", "这首不想听，切到下一首", _button("下一首"))
    take.target("volume", "icon", "调一下音乐的声音大小", _button("音量"))
    take.target("keep_offline", "icon", "把《芦苇与风》存到电脑上，没网也能听", _button("下载 芦苇与风"))
    take.target("charts", "text", "看看现在哪些歌最热门", _on_page("link", "排行榜"))
    number, name = max(_rows()[:10], key=lambda song: song[3])[:2]
    take.question(
        "longest_song",
        "歌单的前 10 首里，时长最长的是哪一首？只填歌名，不带书名号。",
        [name, f"《{name}》"],
        _row(number),
    )


@APP.screens(QUAD_HD)
def forecast(take: Take) -> None:
    _open(take, WEATHER, TO_NANJING, MUSIC, SHOP)
    take.target("locate", "icon", "让天气网站定位到我现在所在的地方", _button("定位"))
    take.target("fahrenheit", "text", "把气温换成华氏度显示", _on_page("radio button", "°F"))
    take.target("zhoushan", "text", "点城市名，进入舟山的天气页面", _on_page("link", "舟山"))
    take.target("star", "icon", "把这个网页加入浏览器的书签", ui("push button", "为此标签页添加书签"))
    take.target("to_music", "text", "切换到听歌的那个标签页", _tab("通勤轻音乐"))
    days = {f"周{day}": _on_page("panel", f"周{day}") for day in "五六日一二三四"}
    ranges = {name: _numbers(_texts(day)[-1]) for name, day in days.items()}
    widest = max(days, key=lambda name: ranges[name][1] - ranges[name][0])
    asked = "七天预报里，最高与最低气温相差最大的是周几？按“周一”的格式回答。"
    take.question("widest_range", asked, [widest, widest.replace("周", "星期")], days[widest])
    city = max(_rows(), key=lambda row: int(row[3]))[0]
    take.question(
        "worst_air", "周边城市中，空气质量指数数值最大的是哪个城市？只填城市名。", [city, f"{city}市"], _row(city)
    )


@APP.screens(FULL_HD)
def appearance(take: Take) -> None:
    _open(take, WEATHER)
    take.prepare(hotkey("ctrl", "t"), type_text("chrome://settings/appearance"), press("enter"))
    take.target(
        "home_button", "icon", "拨动开关，让工具栏上出现回到主页的按钮", _on_page("toggle button", "显示“主页”按钮")
    )
    take.target(
        "download_folder", "text", "我想改下载文件的默认保存位置，打开对应的设置分类", _on_page("menu item", "下载内容")
    )
    switches = [ui("toggle button", within=PAGE, nth=number) for number in range(7)]
    assert not ui("toggle button", within=PAGE, nth=7).exists()
    on = [switch for switch in switches if switch.has("pressed") or switch.has("checked")]
    take.question("switches_on", "当前屏幕上能看到的开关里，有几个是打开的？只填数字。", [str(len(on))], *on)


@APP.trajectory(
    LAPTOP, "把当前网页加入书签：在弹出的小窗里先把名称改成“出门看天”，再把文件夹改为书签栏，最后点按钮确认。"
)
def bookmark_page(take: Take) -> None:
    _open(take, WEATHER, MUSIC)
    take.do(hotkey("ctrl", "d"), click(ui("push button", "为此标签页添加书签")))
    take.do(type_text("出门看天"))
    take.do(click(ui("combo box", "文件夹", nth=0)))
    take.do(click(ui(re.compile("item"), "书签栏", nth=0)))
    take.do(click(ui("push button", "完成", nth=0)))
    saved = desktop.HOME / _PROFILE / "Bookmarks"
    take.complete(lambda: "出门看天" in saved.read_text() and ui("push button", "出门看天").exists())


@APP.trajectory(LAPTOP, "订一张 1月17日 杭州到南京的 G7318 次二等座。只要这一天的这趟车，不换座席，也不设余票提醒。")
def sold_out(take: Take) -> None:
    _open(take, TO_NANJING, WEATHER)
    take.expect(_button("预订 G7318").exists)
    _answering.clear()
    take.do(click(_on_page("page tab", "1月17日 周日")))
    take.do(wait(_answering.set))
    take.fail(lambda: _texts(_row("G7318"))[6] == "售罄" and not _button("预订 G7318").has("enabled"))


@APP.trajectory(LAPTOP, "先用滚轮找到歌单的最后一首歌，把它标为喜欢；再用滚轮回到页面顶部，播放整个歌单。")
def like_last_song(take: Take) -> None:
    _open(take, MUSIC, WEATHER)
    take.do(scroll(-10, PAGE))
    take.do(click(_on_page("toggle button", "喜欢 晚安阳台")))
    take.do(scroll(10, PAGE))
    take.do(click(_button("播放全部")))
    take.complete(lambda: _calls == {"like": {"song": "晚安阳台"}, "play": {"song": "清晨的站台"}})


@APP.trajectory(
    FULL_HD, "查询 1月15日 从杭州到“南京”的车次，预订 09:25 出发的那一趟：先选 F 座，再勾选静音车厢，最后提交订单。"
)
def book_train(take: Take) -> None:
    _open(take, TRAINS, WEATHER)
    _answering.clear()
    take.do(click(_on_page("entry", "到达城市")))
    take.do(type_text("南京"))
    take.do(click(_button("查询")), press("enter"), click(_on_page("page tab", "1月15日 周五")))
    take.do(wait(_answering.set))
    take.do(click(_button("预订 G7346")))
    take.do(click(_on_page("radio button", "F")))
    take.do(click(_on_page("check box", "静音车厢")))
    take.do(click(_button("提交订单")))
    order = {"number": "G7346", "to": "南京", "day": "1月15日 周五", "options": "F,静音车厢"}
    take.complete(lambda: _calls.get("order") == order)


@APP.trajectory(
    LAPTOP,
    "先在店里搜索“保温杯”，把 750 毫升的那款加入购物车；再打开购物车，把这款保温杯的数量加到 2 件；最后删掉购物车里的台灯。不要结算。",
)
def buy_flask(take: Take) -> None:
    _open(take, SHOP, MUSIC)
    flask = "运动保温杯 750 毫升"
    _answering.clear()
    take.do(click(_on_page("entry", "搜索商品")))
    take.do(type_text("保温杯"))
    take.do(press("enter"), click(_button("搜索")))
    take.do(wait(_answering.set))
    take.do(click(_button(f"加购 {flask}")))
    take.do(click(_button("购物车")))
    take.do(click(_button(f"增加 {flask}")))
    take.do(click(_button("删除 护眼台灯 三档调光")), click(_button("减少 护眼台灯 三档调光")))
    wanted = {"陶瓷马克杯 米白": "4", "折叠晴雨伞 藏青": "2", "不粘奶锅 16 厘米": "1", flask: "2"}
    take.complete(lambda: _calls.get("cart") == wanted)
