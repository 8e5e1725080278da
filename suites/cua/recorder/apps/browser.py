"""Records Chromium on the sites in `pages`."""

import json
import re
import threading
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from urllib.parse import parse_qsl, urlsplit

from .. import desktop, tree
from ..actions import click, hotkey, press, scroll, type_text, wait
from ..recording import FULL_HD, LAPTOP, QUAD_HD, App, Recording
from ..tree import Element, Name, locate

APP = App("Chromium", "daily")
WINDOW = locate("frame", re.compile("Chromium$"))
PAGE = locate("document web", re.compile("."), within=WINDOW)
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

_calls: dict[str, dict[str, str]] = {}  # This holds the parameters of the latest call to each API endpoint.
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


def _open(recording: Recording, *addresses: str) -> None:
    """Start Chromium with a tab for each address, and the first tab in front."""
    server = ThreadingHTTPServer(("127.0.0.1", _PORT), partial(_Site, directory=str(Path(__file__).parent / "pages")))
    threading.Thread(target=server.serve_forever, daemon=True).start()
    _answering.set()
    marks = [{"type": "url", "name": name, "url": f"http://life.example/{n}"} for n, name in enumerate(_BOOKMARKS)]
    folders = {"bookmark_bar": marks, "other": [], "synced": []}
    roots = {name: {"type": "folder", "name": name, "children": children} for name, children in folders.items()}
    desktop.write(f"{_PROFILE}/Bookmarks", json.dumps({"version": 1, "roots": roots}))
    desktop.write(f"{_PROFILE}/Preferences", json.dumps(_PREFERENCES))
    desktop.spawn("chromium", *_FLAGS, *addresses)
    recording.expect(lambda: PAGE.wait_for_box()[2] == recording.size[0])


def _locate_on_page(role: str, name: Name) -> Element:
    return locate(role, name, within=PAGE)


def _locate_button(name: Name) -> Element:
    return _locate_on_page("push button", name)


def _locate_tab(title: str) -> Element:
    return locate("page tab", re.compile(f"^{title}"), within=WINDOW)


def _read_texts(element: Element) -> list[str]:
    def read() -> list[str]:
        nodes = (node for _, node in tree.walk_visible(element.find()))
        return [text for node in nodes if node.get_role_name() == "static" and (text := node.get_name().strip())]

    return tree.retry(read)


def _locate_row(first: str) -> Element:
    return _locate_on_page("table cell", first).locate_parent()


def _read_rows() -> list[list[str]]:
    """Return the texts of the page's only table, without its header row."""
    table = _locate_on_page("table", None)
    count = tree.retry(lambda: sum(node.get_role_name() == "table row" for _, node in tree.walk_visible(table.find())))
    return [_read_texts(locate("table row", within=table, nth=number)) for number in range(1, count)]


def _find_numbers(text: str) -> list[int]:
    return [int(digits) for digits in re.findall(r"\d+", text)]


@APP.register_screens(FULL_HD)
def timetable(recording: Recording) -> None:
    _open(recording, TO_NANJING, WEATHER, SHOP, MUSIC)
    recording.add_target("swap_cities", "icon", "我要查返程，把出发地和目的地对调一下", _locate_button("互换"))
    recording.add_target("remind", "icon", "13:55 发车的那趟没票了，有余票时提醒我", _locate_button("提醒 G7380"))
    recording.add_target("book_evening", "text", "订 18:02 出发的那趟车", _locate_button("预订 G7408"))
    recording.add_target("monday", "text", "改看星期一的车次", _locate_on_page("page tab", "1月18日 周一"))
    recording.add_target(
        "with_seats", "text", "把已经卖完的车次从列表里隐藏掉", _locate_on_page("check box", "只看有票")
    )
    recording.add_target(
        "close_tab", "icon", "关掉购物网站的那个标签页", locate("push button", "关闭", within=_locate_tab("拾光百货"))
    )
    recording.add_target("utilities", "text", "从书签里打开交电费的网站", locate("push button", "水电缴费"))
    trains = _read_rows()
    assert len(trains) == 12
    fastest = min(trains, key=lambda train: _find_numbers(train[3]))[0]
    recording.add_question(
        "fastest", "不论有没有票，列表中历时最短的是哪趟车？只填车次，含字母。", [fastest], _locate_row(fastest)
    )
    gone = [train[0] for train in trains if train[5] == "售罄"]
    asked = "列表中有几趟车的一等座显示为售罄？只填数字。"
    recording.add_question("first_class_gone", asked, [str(len(gone))], *map(_locate_row, gone))
    fare = next(_find_numbers(train[7])[0] for train in trains if train[0] == "G7392")
    recording.add_question(
        "three_fares", "买 3 张 G7392 次的二等座共需多少元？只填数字。", [str(3 * fare)], _locate_row("G7392")
    )

    recording.prepare(click(locate("push button", "Chromium", tip=re.compile("自定义"))))
    private = locate("menu item", re.compile("^打开新的无痕"), nth=0)
    recording.add_target("incognito", "text", "另开一个不会留下浏览记录的窗口", private)
    recording.add_target("zoom_in", "icon", "网页上的字太小了，放大一档", locate("menu item", "放大文字", nth=0))
    recording.add_target(
        "downloads", "text", "看看我用浏览器下载过哪些文件", locate("menu item", re.compile("^下载内容"), nth=0)
    )


@APP.register_screens(FULL_HD)
def goods(recording: Recording) -> None:
    _open(recording, SHOP, TO_NANJING)
    recording.add_target("buy_pot", "icon", "把珐琅炖锅放进购物车", _locate_button("加购 珐琅炖锅 22 厘米"))
    recording.add_target("keep_umbrella", "icon", "收藏那把墨绿色的伞", _locate_button("收藏 长柄雨伞 墨绿"))
    recording.add_target("cheap_first", "text", "让便宜的商品排在前面", _locate_on_page("link", "价格从低到高"))
    recording.add_target("address", "text", "我搬家了，要改一下东西寄到哪里", _locate_on_page("link", "收货地址"))
    recording.add_target("reload", "icon", "刷新当前网页", locate("push button", "重新加载"))
    texts = _read_texts(PAGE)
    sales = {texts[place - 2]: _find_numbers(text)[0] for place, text in enumerate(texts) if text.startswith("已售")}
    assert len(sales) == 15
    best = max((name for name in sales if "保温杯" in name), key=sales.__getitem__)
    asked = "页面上销量最高的那款保温杯，容量是多少毫升？只填数字。"
    recording.add_question("best_flask", asked, [str(_find_numbers(best)[0])], _locate_on_page("heading", best))


@APP.register_screens(LAPTOP)
def cart(recording: Recording) -> None:
    _open(recording, f"{SHOP}#cart", WEATHER, MUSIC)
    recording.add_target("one_mug_less", "icon", "马克杯少买一个", _locate_button("减少 陶瓷马克杯 米白"))
    recording.add_target(
        "drop_umbrella", "icon", "雨伞不要了，把它从购物车里删掉", _locate_button("删除 折叠晴雨伞 藏青")
    )
    recording.add_target("pay", "text", "就买这些，去付钱", _locate_button("去结算"))
    recording.add_target("new_tab", "icon", "新开一个标签页", locate("push button", "新标签页"))
    lines = _read_rows()
    assert len(lines) == 4
    pieces, total = (sum(_find_numbers(line[column])[0] for line in lines) for column in (2, 3))
    recording.add_question(
        "pieces", "购物车里各商品的数量加起来一共是多少件？只填数字。", [str(pieces)], _locate_on_page("table", None)
    )
    asked = "按当前的合计金额，还差多少元才达到店里送礼盒的门槛？只填数字。"
    shown = _locate_on_page("static", re.compile("满 600 元")), _locate_on_page("static", f"¥{total}")
    recording.add_question("short_of_gift", asked, [str(600 - total)], *shown)


@APP.register_screens(FULL_HD)
def playlist(recording: Recording) -> None:
    _open(recording, MUSIC, WEATHER)
    recording.add_target("skip_song", "icon", "这首不想听，切到下一首", _locate_button("下一首"))
    recording.add_target("volume", "icon", "调一下音乐的声音大小", _locate_button("音量"))
    recording.add_target(
        "keep_offline", "icon", "把《芦苇与风》存到电脑上，没网也能听", _locate_button("下载 芦苇与风")
    )
    recording.add_target("charts", "text", "看看现在哪些歌最热门", _locate_on_page("link", "排行榜"))
    number, name = max(_read_rows()[:10], key=lambda song: song[3])[:2]
    recording.add_question(
        "longest_song",
        "歌单的前 10 首里，时长最长的是哪一首？只填歌名，不带书名号。",
        [name, f"《{name}》"],
        _locate_row(number),
    )


@APP.register_screens(QUAD_HD)
def forecast(recording: Recording) -> None:
    _open(recording, WEATHER, TO_NANJING, MUSIC, SHOP)
    recording.add_target("locate", "icon", "让天气网站定位到我现在所在的地方", _locate_button("定位"))
    recording.add_target("fahrenheit", "text", "把气温换成华氏度显示", _locate_on_page("radio button", "°F"))
    recording.add_target("zhoushan", "text", "点城市名，进入舟山的天气页面", _locate_on_page("link", "舟山"))
    recording.add_target("star", "icon", "把这个网页加入浏览器的书签", locate("push button", "为此标签页添加书签"))
    recording.add_target("to_music", "text", "切换到听歌的那个标签页", _locate_tab("通勤轻音乐"))
    days = {f"周{day}": _locate_on_page("panel", f"周{day}") for day in "五六日一二三四"}
    ranges = {name: _find_numbers(_read_texts(day)[-1]) for name, day in days.items()}
    widest = max(days, key=lambda name: ranges[name][1] - ranges[name][0])
    asked = "七天预报里，最高与最低气温相差最大的是周几？按“周一”的格式回答。"
    recording.add_question("widest_range", asked, [widest, widest.replace("周", "星期")], days[widest])
    city = max(_read_rows(), key=lambda row: int(row[3]))[0]
    recording.add_question(
        "worst_air",
        "周边城市中，空气质量指数数值最大的是哪个城市？只填城市名。",
        [city, f"{city}市"],
        _locate_row(city),
    )


@APP.register_screens(FULL_HD)
def appearance(recording: Recording) -> None:
    _open(recording, WEATHER)
    recording.prepare(hotkey("ctrl", "t"), type_text("chrome://settings/appearance"), press("enter"))
    recording.add_target(
        "home_button",
        "icon",
        "拨动开关，让工具栏上出现回到主页的按钮",
        _locate_on_page("toggle button", "显示“主页”按钮"),
    )
    recording.add_target(
        "download_folder",
        "text",
        "我想改下载文件的默认保存位置，打开对应的设置分类",
        _locate_on_page("menu item", "下载内容"),
    )
    switches = [locate("toggle button", within=PAGE, nth=number) for number in range(7)]
    assert not locate("toggle button", within=PAGE, nth=7).exists()
    on = [switch for switch in switches if switch.has_state("pressed") or switch.has_state("checked")]
    recording.add_question("switches_on", "当前屏幕上能看到的开关里，有几个是打开的？只填数字。", [str(len(on))], *on)


@APP.register_trajectory(
    LAPTOP, "把当前网页加入书签：在弹出的小窗里先把名称改成“出门看天”，再把文件夹改为书签栏，最后点按钮确认。"
)
def bookmark_page(recording: Recording) -> None:
    _open(recording, WEATHER, MUSIC)
    recording.do(hotkey("ctrl", "d"), click(locate("push button", "为此标签页添加书签")))
    recording.do(type_text("出门看天"))
    recording.do(click(locate("combo box", "文件夹", nth=0)))
    recording.do(click(locate(re.compile("item"), "书签栏", nth=0)))
    recording.do(click(locate("push button", "完成", nth=0)))
    saved = desktop.HOME / _PROFILE / "Bookmarks"
    recording.complete(lambda: "出门看天" in saved.read_text() and locate("push button", "出门看天").exists())


@APP.register_trajectory(
    LAPTOP, "订一张 1月17日 杭州到南京的 G7318 次二等座。只要这一天的这趟车，不换座席，也不设余票提醒。"
)
def sold_out(recording: Recording) -> None:
    _open(recording, TO_NANJING, WEATHER)
    recording.expect(_locate_button("预订 G7318").exists)
    _answering.clear()
    recording.do(click(_locate_on_page("page tab", "1月17日 周日")))
    recording.do(wait(_answering.set))
    recording.fail(
        lambda: _read_texts(_locate_row("G7318"))[6] == "售罄" and not _locate_button("预订 G7318").has_state("enabled")
    )


@APP.register_trajectory(LAPTOP, "先用滚轮找到歌单的最后一首歌，把它标为喜欢；再用滚轮回到页面顶部，播放整个歌单。")
def like_last_song(recording: Recording) -> None:
    _open(recording, MUSIC, WEATHER)
    recording.do(scroll(-10, PAGE))
    recording.do(click(_locate_on_page("toggle button", "喜欢 晚安阳台")))
    recording.do(scroll(10, PAGE))
    recording.do(click(_locate_button("播放全部")))
    recording.complete(lambda: _calls == {"like": {"song": "晚安阳台"}, "play": {"song": "清晨的站台"}})


@APP.register_trajectory(
    FULL_HD, "查询 1月15日 从杭州到“南京”的车次，预订 09:25 出发的那一趟：先选 F 座，再勾选静音车厢，最后提交订单。"
)
def book_train(recording: Recording) -> None:
    _open(recording, TRAINS, WEATHER)
    _answering.clear()
    recording.do(click(_locate_on_page("entry", "到达城市")))
    recording.do(type_text("南京"))
    recording.do(click(_locate_button("查询")), press("enter"), click(_locate_on_page("page tab", "1月15日 周五")))
    recording.do(wait(_answering.set))
    recording.do(click(_locate_button("预订 G7346")))
    recording.do(click(_locate_on_page("radio button", "F")))
    recording.do(click(_locate_on_page("check box", "静音车厢")))
    recording.do(click(_locate_button("提交订单")))
    order = {"number": "G7346", "to": "南京", "day": "1月15日 周五", "options": "F,静音车厢"}
    recording.complete(lambda: _calls.get("order") == order)


@APP.register_trajectory(
    LAPTOP,
    "先在店里搜索“保温杯”，把 750 毫升的那款加入购物车；再打开购物车，把这款保温杯的数量加到 2 件；最后删掉购物车里的台灯。不要结算。",
)
def buy_flask(recording: Recording) -> None:
    _open(recording, SHOP, MUSIC)
    flask = "运动保温杯 750 毫升"
    _answering.clear()
    recording.do(click(_locate_on_page("entry", "搜索商品")))
    recording.do(type_text("保温杯"))
    recording.do(press("enter"), click(_locate_button("搜索")))
    recording.do(wait(_answering.set))
    recording.do(click(_locate_button(f"加购 {flask}")))
    recording.do(click(_locate_button("购物车")))
    recording.do(click(_locate_button(f"增加 {flask}")))
    recording.do(click(_locate_button("删除 护眼台灯 三档调光")), click(_locate_button("减少 护眼台灯 三档调光")))
    wanted = {"陶瓷马克杯 米白": "4", "折叠晴雨伞 藏青": "2", "不粘奶锅 16 厘米": "1", flask: "2"}
    recording.complete(lambda: _calls.get("cart") == wanted)
