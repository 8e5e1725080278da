"""A scorecard as a few lines of chat, the most important first."""

from .result_view import ResultView


def lines(view: ResultView) -> list[str]:
    say = view.say
    text = [*view.invalid_lines[:1], *(f"- {line}" for line in view.invalid_lines[1:])]
    text += [" ".join([view.headline, *(f"[{badge}]" for badge in view.badges)]), " · ".join(view.subject[:2])]
    text += [view.comparison_line, view.cause, *view.gate_lines]
    for row in view.scored_metrics:
        change = f" {row.change.label.text} {row.change.percent}" if row.change else ""
        # No colon: OpenClaw would take "token: 912" for a secret, and show stars.
        text.append(f"- {row.label} · {row.value}{f' ({row.caveat})' if row.caveat else ''}{change}")
    text += [f"- {test.id} {test.name}: {test.status_text}. {test.reason}" for test in view.tests_to_list]
    text += [say("file.saved", path=view.card.saved_baseline)] if view.card.saved_baseline else []
    findings = [f"{number}. {advice.text}" for number, advice in enumerate(view.advisor.findings[:3], 1)]
    split = " · ".join(f"{bar.label} {bar.detail}" for bar in view.breakdown.bars)
    text += findings[:1] or ([say("findings.none")] if view.advisor.cleared else [])
    text += [*findings[1:], view.precision, *view.comparison_warnings, *view.notes]
    text += [split and f"{say('page.time')} · {split}", *view.differences[:5]]
    return [line for line in text if line]
