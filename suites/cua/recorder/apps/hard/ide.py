"""Records Geany on a generated module, whose short functions look alike and call each other."""

import random
import re
from dataclasses import dataclass
from itertools import product

from ... import desktop
from ...recording import ULTRA_HD, App, Recording
from ...selection import most
from ...tree import Box, Element, Node, locate

APP = App("Geany", "professional")

_SETTINGS = "[geany]\ntreeview_position=320\nmsgwindow_visible=false\neditor_font=Monospace 9\n"
_NAMES = [
    f"{verb}_{noun}"
    for verb, noun in product(("base", "net", "gross", "final", "extra"), ("fee", "fare", "rate", "rent", "tax"))
]
_LINES_A_FUNCTION = 4


@dataclass(frozen=True)
class Function:
    name: str
    callee: str
    factor: int
    offset: int

    def format(self) -> str:
        value = f"{self.callee}(n)" if self.callee else "n"
        return f"def {self.name}(n):\n    value = {value} * {self.factor}\n    return value + {self.offset}\n"


def _generate_functions() -> dict[str, Function]:
    rng, functions = random.Random(7), list[Function]()
    for place, name in enumerate(rng.sample(_NAMES, len(_NAMES))):
        callee = rng.choice(functions[-5:]).name if place > 2 else ""
        functions.append(Function(name, callee, rng.randrange(2, 6), rng.randrange(10, 99)))
    rng.shuffle(functions)
    return {function.name: function for function in functions}


FUNCTIONS = _generate_functions()


def _list_calls(name: str) -> list[Function]:
    """List the function, and then each that runs when it is called."""
    function = FUNCTIONS[name]
    return [function, *(_list_calls(function.callee) if function.callee else [])]


def _evaluate(name: str, argument: int) -> int:
    for function in reversed(_list_calls(name)):
        argument = argument * function.factor + function.offset
    return argument


def _locate_symbol(function: Function) -> Element:
    """Locate a symbol's row, at the sidebar's full width."""
    line = list(FUNCTIONS).index(function.name) * _LINES_A_FUNCTION + 1
    row = locate("table cell", re.compile(rf"^{function.name} \[{line}\]")).locate_parent()

    def measure(node: Node) -> Box:
        (left, _, right, _), (_, top, _, bottom) = row.measure(node.get_parent()), row.measure(node)
        return left, top, right, bottom

    return Element(row.label, row.find, measure)


@APP.register_screens(ULTRA_HD)
def pricing(recording: Recording) -> None:
    desktop.write(".config/geany/geany.conf", _SETTINGS)
    source = "\n".join(function.format() for function in FUNCTIONS.values())
    desktop.spawn("geany", "--no-terminal", desktop.write("计价/pricing.py", source))
    recording.maximise(locate("menu bar"))
    chains = sorted(map(_list_calls, FUNCTIONS), key=len)
    deep, shallow = chains[-1], next(chain for chain in chains if len(chain) == 4)
    recording.add_target(
        "innermost",
        "text",
        f"调用 {deep[0].name} 后，调用链最深处那个不再调用别人的函数是哪个？在左侧符号栏里点它",
        _locate_symbol(deep[-1]),
    )
    largest = most((f for f in FUNCTIONS.values() if f.factor == 3), lambda f: f.offset)
    recording.add_target(
        "largest_offset",
        "text",
        "乘数为 3 的函数里，返回时加的常数最大的是哪个？在左侧符号栏里点它",
        _locate_symbol(largest),
    )
    name = shallow[0].name
    recording.add_question(
        "result",
        f"{name}(2) 的返回值是多少？只填数字，不带千位分隔符。",
        [str(_evaluate(name, 2))],
        *map(_locate_symbol, shallow),
    )
    unused = [
        _locate_symbol(f) for f in FUNCTIONS.values() if all(other.callee != f.name for other in FUNCTIONS.values())
    ]
    recording.add_question(
        "never_called", "这个文件里，有几个函数没有被文件中任何函数调用？只填数字。", [str(len(unused))], *unused
    )
