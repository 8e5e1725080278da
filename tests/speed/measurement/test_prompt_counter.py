import pytest

from profiler.llm import tokenizer
from profiler.openclaw.releases import PINNED_VERSION, Release
from profiler.openclaw.rpc import prompt_size
from profiler.render.text import Translator
from profiler.speed.measurement.prompt_counter import PromptCounter
from profiler.speed.report.prompt_table import PromptTable

SOUL = "汉" * 3000
REPORT = {
    "bootstrapMaxChars": 2000,
    "systemPrompt": {"chars": 10_400},
    "injectedWorkspaceFiles": [
        {"name": "SOUL.md", "rawChars": 3000, "injectedChars": 2000},
        {"name": "USER.md", "missing": True, "injectedChars": 50},
    ],
    "skills": {"entries": [{"name": "weather", "blockChars": 400}]},
    "tools": {"entries": [{"name": name, "schemaChars": 325} for name in ("exec", "my-notes__a", "my-notes__b")]},
}
OWN = {("file", "SOUL.md"): 1500, ("skill", "weather"): 100, ("tool", "exec"): 100, ("mcp", "idle"): 0}
OWN |= {("mcp", "my notes"): 200, ("builtin", ""): 2000, ("other", ""): 0}


def bill(*total):
    ledger = PromptCounter({"SOUL.md": SOUL}, {}, ["idle", "my notes"], tokenizer.TokenCounter())
    return ledger.build_breakdown(prompt_size.parse_report(REPORT, Release(PINNED_VERSION)), *total)


def parts(made):
    return {(part.kind, part.name): part.tokens for part in made.parts}


def test_text_at_hand_is_counted_and_mcp_tools_go_to_their_server():
    assert (parts(bill()), bill().total_tokens, bill().total_source) == (OWN, 3900, "estimated")
    assert [(cut.name, cut.kept_chars, cut.chars) for cut in bill().truncated] == [("SOUL.md", 2000, 3000)]


def test_another_tokenizer_scales_every_part():
    assert parts(bill(4680, "measured")) == {key: round(count * 1.2) for key, count in OWN.items()}


def test_text_that_openclaw_does_not_list_is_not_blamed_on_the_files():
    made = parts(bill(40_000, "measured"))
    assert (made["file", "SOUL.md"], sum(made.values()), made["other", ""] > 34_000) == (2025, 40_000, True)


def test_what_a_hook_adds_to_the_message_is_not_spread_over_the_parts():
    ledger = PromptCounter({"SOUL.md": SOUL}, {}, [], tokenizer.TokenCounter())
    hooked = prompt_size.parse_report(REPORT | {"currentTurn": {"runtimeContextChars": 4000}}, Release(PINNED_VERSION))
    made = parts(ledger.build_breakdown(hooked, 4900, "measured"))
    assert (made["file", "SOUL.md"], made["other", ""], ledger.count_total(hooked)) == (1500, 1000, 3925)


def test_a_file_edited_since_the_report_is_cut_at_the_limit():
    edited = prompt_size.parse_report(REPORT, Release(PINNED_VERSION)).with_files(
        {"SOUL.md": "a\n\n", "MEMORY.md": "🦞" * 1500}
    )
    assert edited.files == {"SOUL.md": prompt_size.PromptFile(1, 1), "MEMORY.md": prompt_size.PromptFile(3000, 2000)}


def test_cost_and_points():
    listed = {
        part["name"]: part
        for part in PromptTable(bill(), Translator("en"), 3, 240).as_json()["parts"]
        if part["tokens"]
    }
    assert (listed["SOUL.md"]["usd_per_turn"], listed["SOUL.md"]["points_without"]) == (pytest.approx(0.0045), 150)
    assert listed[""]["points_without"] is None
    assert {part["usd_per_turn"] for part in PromptTable(bill(), Translator("en"), None, None).as_json()["parts"]} == {
        None
    }
