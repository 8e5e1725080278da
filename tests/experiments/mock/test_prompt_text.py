import pytest

from profiler.experiments.mock import cache
from profiler.experiments.mock.prompt_text import KnownTexts, PromptText
from profiler.llm.tokenizer import TokenCounter
from profiler.simulator.chat import Request
from profiler.simulator.wires.anthropic import Anthropic
from tests.support.mock_turns import hook

SOUL = "".join(f"第 {number} 条：先听明白，再动手。\n" for number in range(200))
STYLE = "Always answer in the house style.  \nKeep it short, kind and exact, and never guess at a figure. " * 3
SKILL = "  <skill>\n    <name>weather</name>\n    <location>/copy/skills/weather/SKILL.md</location>\n  </skill>\n"
KNOWN = KnownTexts({"SOUL.md": SOUL}, ["my tracker"], {"recall_search": "recall"}, {"/copy": "/home/someone"})
MARKED = {"cache_control": {"type": "ephemeral"}}


def prompt(system, messages=("first m1",), traced=(), tools=("read",), marker="m1"):
    blocks = [{"type": "text", "text": text} | (MARKED if number == 0 else {}) for number, text in enumerate(system)]
    roles = ("user", "assistant") * len(messages)
    body = {
        "tools": [{"name": name, "description": "Does it.", "input_schema": {}} | MARKED for name in tools],
        "system": blocks,
        "messages": [{"role": role, "content": text} for role, text in zip(roles, messages, strict=False)],
    }
    return PromptText(Request(body, {}, Anthropic.parse_request(body)), marker, traced, KNOWN)


def test_each_part_goes_to_its_owner_even_where_openclaw_cut_or_trimmed_it():
    cut_soul, trimmed = f"{SOUL[:900]}[truncated]{SOUL[-300:]}".strip(), STYLE.replace("  \n", "\n").strip()
    tools = ("read", "my-tracker__update", "mcp__openclaw__recall_search")
    parts = prompt(
        [f"Own words.\n{SKILL}{cut_soul}\n\n{trimmed}\nMore."], traced=[hook("style", texts=[STYLE])], tools=tools
    ).split()
    assert (parts["file", "SOUL.md"], parts["plugin", "style"]) == (cut_soul, trimmed)
    assert parts["skill", "weather"] == SKILL.replace("/copy", "/home/someone")
    assert (parts["builtin", ""], parts["other", ""]) == ("Own words.\n\n\n\nMore.", "first m1")
    owners = (("tool", "read"), ("mcp", "my tracker"), ("plugin", "recall"))
    assert [name in parts[owner] for name, owner in zip(tools, owners, strict=True)] == [True] * 3


def test_a_hook_that_rewrites_the_whole_prompt_does_not_own_the_files_in_it():
    whole = f"You are someone else.\n{SOUL}"
    parts = prompt([whole], traced=[hook("persona", texts=[whole])]).split()
    assert (parts["plugin", "persona"], parts["file", "SOUL.md"]) == ("You are someone else.\n", SOUL.strip())


def replies(before, after, last="second m2"):
    def build(texts, messages, marker):
        return prompt(
            ["Own words. " + texts[0], "Later. " + " ".join(texts[1:])],
            messages,
            [hook(f"p{number}", texts=[text]) for number, text in enumerate(texts)],
            marker=marker,
        )

    history = ("hello", "OK")
    return build(before, (*history, "first m1"), "m1"), build(after, (*history, "first m1", "OK", last), "m2")


@pytest.mark.parametrize(("before", "after"), [("It is 09:15.", "It is 09:16."), ("Unread: 99", "Unread: 990")])
def test_a_break_is_laid_at_the_first_owner_that_changes_and_the_next_is_named(before, after):
    found = cache.find_break(
        *replies([before, "Steady text.", "Mood: calm"], [after, "Steady text.", "Mood: glad"]), TokenCounter()
    )
    assert (found.owner, found.others) == (("plugin", "p0"), (("plugin", "p2"),))


def test_a_chat_that_only_grows_has_no_break():
    earlier, later = replies(["Steady text."], ["Steady text."])
    assert cache.find_break(earlier, later, TokenCounter()) is None
    assert cache.count_shared_tokens(earlier, later, len) == len(earlier.text)


def test_anthropic_serves_only_up_to_the_last_marked_block_before_a_break():
    in_first, in_second = (
        replies(["It is 09:15."], ["It is 09:16."]),
        replies(["Steady.", "It is 09:15."], ["Steady.", "It is 09:16."]),
    )
    served = [later.text[: cache.count_shared_tokens(earlier, later, len)] for earlier, later in (in_first, in_second)]
    assert (served[0].endswith("}},"), served[1].endswith("Own words. Steady.")) == (True, True)


def test_a_break_in_a_tools_definition_names_the_tool():
    earlier, later = (prompt(["Own words."], tools=("read", name, "write")) for name in ("quota_a", "quota_b"))
    assert cache.find_break(earlier, later, TokenCounter()).tool == "quota_b"
