"""The estimate of a compaction's tokens. The first case is what a real gateway did, at a bill of 3,825 tokens."""

import json

import pytest

from profiler.openclaw.events.messages import decode_messages
from profiler.openclaw.past import file_reader
from profiler.openclaw.past.compactions import find_compactions

PART_TOKENS, INSTRUCTION_TOKENS = 3350, 450
SAFEGUARD = (
    f'## Latest user request context\n"{"x" * 2000}"\n\n## Decisions\nNone.\n\n'
    f"## Recent turns preserved verbatim\n- User: {'x' * 1800}"
)
SPLIT_SAFEGUARD = SAFEGUARD.replace("## Recent", "**Turn Context (split turn):**\n\nOK\n\n## Recent")


def estimate(tmp_path, first_kept, summary):
    def entry(kind, name, **content):
        return json.dumps({"type": kind, "id": name, "timestamp": "2026-01-01T00:00:00Z", **content})

    lines = []
    for turn in range(8):
        lines += [
            entry("message", f"user-{turn}", message={"role": "user", "content": "word" * PART_TOKENS}),
            entry("custom", f"note-{turn}"),
            entry("message", f"reply-{turn}", message={"role": "assistant", "content": "OK", "model": "m"}),
            entry("custom", f"after-{turn}"),
        ]
    lines.append(entry("compaction", "compaction", firstKeptEntryId=first_kept, summary=summary))
    (tmp_path / "sessions").mkdir()
    (tmp_path / "sessions" / "0123abcd.jsonl").write_text("\n".join(lines))
    (session,) = file_reader.SessionFiles(tmp_path, in_sqlite=False).read_changed(0, lambda _: None)
    (compaction,) = find_compactions(decode_messages(session.rows))
    return compaction.usage.total


@pytest.mark.parametrize(
    ("first_kept", "summary", "parts", "requests"),
    [
        ("after-3", SPLIT_SAFEGUARD, 1, 1),
        ("note-3", SAFEGUARD, 1, 1),
        ("note-5", SAFEGUARD, 3, 2),
        ("user-5", SAFEGUARD, 5, 1),
        ("note-3", "A plain summary.", 4, 2),
        ("compaction", "A plain summary.", 2, 1),  # A real 2026.7.1-2 was billed 7,221 tokens for this.
        (None, "A plain summary.", 2, 1),
    ],
)
def test_only_what_was_sent_to_the_model_counts(tmp_path, first_kept, summary, parts, requests):
    sent = parts * PART_TOKENS + requests * INSTRUCTION_TOKENS
    assert estimate(tmp_path, first_kept, summary) == pytest.approx(sent, rel=0.02)
