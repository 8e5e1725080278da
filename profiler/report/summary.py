"""A scorecard as a few lines of chat, the most important first."""

from .view import View


def lines(view: View) -> list[str]:
    say, score = view.say, view.card.score
    headline = say("score.headline", score=view.score, grade=score.grade) if score else view.score
    text = [" ".join([headline, *(f"[{badge}]" for badge in view.badges)]), " · ".join(view.subject[:2])]
    text += [view.comparison_line]
    for row in view.metrics:
        if row.scored:
            change = f" {row.change.light} {row.change.word} {row.change.percent}" if row.change else ""
            # No colon: OpenClaw would take "token: 912" for a secret, and show stars.
            text.append(f"- {row.label} · {row.value}{f' ({row.caveat})' if row.caveat else ''}{change}")
    text += [f"- {test.id} {test.name}: {test.word}. {test.reason}" for test in view.tests if test.status != "ok"]
    text += [say("file.saved", path=view.card.saved_baseline)] if view.card.saved_baseline else []
    return [line for line in (*text, view.precision, *view.comparison_warnings, *view.notes) if line]
