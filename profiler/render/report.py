"""The report model. A feature says what to show, and `terminal`, `markdown` and `html` each decide how.

Every string in a report is text. No renderer reads it as markup.
"""

from collections.abc import Callable, Collection, Iterable, Sequence
from dataclasses import dataclass, field
from typing import Literal

from ..core.json_access import Json
from .charts import Bar
from .text import Translator

Tone = Literal["plain", "muted", "strong", "good", "fair", "bad"]
_VERDICTS: dict[str, tuple[str, Tone]] = {
    "better": ("🟢", "good"),
    "same": ("🟡", "fair"),
    "worse": ("🔴", "bad"),
    "inconclusive": ("⚪", "muted"),
}


@dataclass(frozen=True)
class Styled:
    """A table cell or a status word in a tone. `detail` follows it in smaller letters."""

    text: str
    tone: Tone = "plain"
    detail: str = ""

    def __bool__(self) -> bool:
        return bool(self.text)


@dataclass(frozen=True)
class Meter:
    """A table cell that draws a fraction as a bar. `kind` picks its colour on a page."""

    fraction: float
    kind: str = "total"
    start: float = 0  # In text, the bar may begin this far along.


Cell = str | Styled | Meter


@dataclass(frozen=True)
class Heading:
    """A heading within a section."""

    text: str


@dataclass(frozen=True)
class Prose:
    """One paragraph for each line. Empty lines are left out."""

    lines: Sequence[str]
    tone: Tone = "plain"


@dataclass(frozen=True)
class Bullets:
    lines: Sequence[str]
    tone: Tone = "plain"


@dataclass(frozen=True)
class Notes:
    """Warnings that the reader needs in order to trust the figures beside them."""

    lines: Sequence[str]


@dataclass(frozen=True)
class Tags:
    """Short facts in a row, such as the model and the release."""

    texts: Sequence[str]


@dataclass(frozen=True)
class Table:
    """The columns in `words` are aligned to the left, and the others to the right."""

    headers: Sequence[str]
    rows: Sequence[Sequence[Cell]]
    words: Collection[int] = (0,)

    @property
    def filled_columns(self) -> list[int]:
        """The columns that have something in them. The others are not shown."""
        return [index for index in range(len(self.headers)) if any(row[index] for row in self.rows)]


@dataclass(frozen=True)
class Change:
    """How a figure differs from its baseline. `verdict` is a key, and `word` is that key in the reader's language."""

    before: str
    percent: str
    verdict: str
    word: str
    confidence: str

    @property
    def light(self) -> str:
        return _VERDICTS[self.verdict][0]

    @property
    def label(self) -> Styled:
        return Styled(f"{self.light} {self.word}", _VERDICTS[self.verdict][1])


@dataclass(frozen=True)
class Figure:
    label: str
    value: str
    caveat: str = ""  # It is empty for a measured value.
    meaning: str = ""
    change: Change | None = None


@dataclass(frozen=True)
class Figures:
    """Leading figures, as cards on a page and as a table in text."""

    figures: Sequence[Figure]


@dataclass(frozen=True)
class Facts:
    """Names with their values."""

    pairs: Sequence[tuple[str, str]]


@dataclass(frozen=True)
class Bars:
    """One bar on each row, or with `stacked`, all of them end to end."""

    bars: Sequence[Bar]
    stacked: bool = False


@dataclass(frozen=True)
class Item:
    """A finding or a step. Its first line is the main one, and `commands` can be copied into a shell."""

    title: str
    lines: Sequence[str] = ()
    commands: Sequence[str] = ()
    status: Styled | None = None
    weight: str = ""

    @property
    def heading(self) -> str:
        """The title with its status and weight, as one line of text."""
        return " · ".join(filter(None, (self.title, self.status.text if self.status else "", self.weight)))


@dataclass(frozen=True)
class Items:
    items: Sequence[Item]
    numbered: bool = False


@dataclass(frozen=True)
class Details:
    """Blocks that a page shows on a click. Text outputs leave them out."""

    summary: str
    blocks: Sequence["Block"]


@dataclass(frozen=True)
class Graphic:
    """A drawing that only a page has, made by calling a macro of a file in templates/."""

    template: str
    macro: str
    arguments: Sequence[object] = ()


@dataclass(frozen=True)
class PerOutput:
    """Different blocks for a page and for text, which has less room and no graphics."""

    page: Sequence["Block"] = ()
    text: Sequence["Block"] = ()


Block = (
    Heading | Prose | Bullets | Notes | Tags | Table | Figures | Facts | Bars | Items | Details | Graphic | PerOutput
)


@dataclass(frozen=True)
class Section:
    """A section with nothing to show is left out. `name` is its CSS class, and `anchor` its id on a page."""

    title: str
    blocks: Sequence[Block]
    name: str = ""
    anchor: str = ""


@dataclass(frozen=True)
class Header:
    """`title` names the kind of report, and `headline` gives its result. A page draws `graphic` in place of that."""

    title: str
    headline: str
    badges: Sequence[str] = ()
    blocks: Sequence[Block] = ()
    graphic: Graphic | None = None
    # The comparison with a baseline, which ends the header.
    verdict: Sequence[Block] = ()


@dataclass(frozen=True)
class PageSettings:
    stylesheets: Sequence[str] = ()
    # Rules that are too large to hold in memory at once, such as embedded screenshots. They can be read only once.
    streamed_css: Iterable[bytes] = ()
    shows_local_images: bool = False


@dataclass(frozen=True)
class Card:
    """A picture for a phone. It may be passed on, so it holds no path, no host and no name that the user chose."""

    title: str
    headline: str
    grade: str = ""
    badges: Sequence[str] = ()
    subject: Sequence[str] = ()
    lines: Sequence[Styled] = ()
    figures: Sequence[Figure] = ()
    bars_title: str = ""
    bars: Sequence[Bar] = ()


# The renderer chooses the language, since that depends on the machine's fonts.
CardBuilder = Callable[[Translator], Card]


@dataclass(frozen=True)
class Report:
    """Only the terminal shows `files` and `private_notes`: they name paths, and a page or Markdown may be shared."""

    header: Header | None
    sections: Sequence[Section]
    data: Json = field(default_factory=dict)  # What `--json` prints.
    alert: Section | None = None  # What makes the result invalid. It comes before everything else.
    notes: Sequence[str] = ()
    private_notes: Sequence[str] = ()
    files: Sequence[str] = ()
    page: PageSettings = PageSettings()
    card: CardBuilder | None = None


def is_empty(block: Block) -> bool:
    match block:
        case Prose(parts) | Bullets(parts) | Notes(parts) | Tags(parts):
            return not any(parts)
        case Table(rows=content) | Figures(content) | Facts(content) | Bars(content) | Items(content):
            return not content
        case Details(blocks=blocks):
            return all(map(is_empty, blocks))
    return False


def select_blocks(blocks: Iterable[Block], *, for_page: bool) -> list[Block]:
    """Return the blocks that one kind of output shows. A heading with nothing under it is dropped."""
    chosen: list[Block] = []
    for block in blocks:
        if isinstance(block, PerOutput):
            chosen += select_blocks(block.page if for_page else block.text, for_page=for_page)
        elif not is_empty(block) and (for_page or not isinstance(block, Details | Graphic)):
            chosen.append(block)
    following = [*chosen[1:], Heading("")]
    return [
        block
        for block, after in zip(chosen, following, strict=False)
        if not (isinstance(block, Heading) and isinstance(after, Heading))
    ]
