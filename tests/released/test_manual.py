"""The manual's links lead somewhere, and its commands are ones that exist."""

import re

from scripts import commands
from tests.support.samples import ROOT

PATTERNS = ("*.md", "docs/*.md", "benchmarks/*.md")
PAGES = {path: path.read_text(encoding="utf-8") for pattern in PATTERNS for path in ROOT.glob(pattern)}


def anchors(text):
    return {re.sub(r"[^\w -]", "", title).lower().replace(" ", "-") for title in re.findall("(?m)^#+ (.*)", text)}


def test_every_link_leads_to_a_file_and_a_heading():
    links = [
        (page, (page.parent / file).resolve() if file else page, anchor)
        for page, text in PAGES.items()
        for file, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", text)
    ]
    assert len(links) > 100
    broken = [link for link in links if not link[1].exists() or (link[2] and link[2] not in anchors(PAGES[link[1]]))]
    assert [(page.name, target.name, anchor) for page, target, anchor in broken] == []


def test_every_command_has_the_flags_that_it_is_shown_with():
    known = commands.flags()
    names = "|".join(sorted(known, key=len, reverse=True))
    shown = re.findall(rf'(?:clawprof|bench\.py") ({names})\b([^`#\n]*)', "\n".join(PAGES.values()))
    assert len(shown) > 80
    typed = [(name, flag) for name, rest in shown for flag in re.findall(r" (--[a-z-]+)", rest)]
    assert [(name, flag) for name, flag in typed if flag not in known[name]] == []


def test_the_readmes_figures_are_the_measured_ones():
    section = PAGES[ROOT / "README.md"].partition("## How accurate it is")[2].partition("\n## ")[0]
    quoted, measured = (
        set(re.findall(r"[\d.]+(?:%| m?s\b)", text)) for text in (section, PAGES[ROOT / "benchmarks" / "RESULTS.md"])
    )
    assert (len(quoted) > 5, quoted - measured) == (True, set())


def test_both_readmes_give_the_same_commands_and_figures():
    english, chinese = (
        set(re.findall(r"`clawprof [^`]*`|\./install\.sh[ a-z-]*?(?= *#)|\d[\d.]*%|\d+\.\d+", PAGES[ROOT / name]))
        for name in ("README.md", "README.zh.md")
    )
    assert english == chinese
