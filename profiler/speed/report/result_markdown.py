"""A scorecard for a pull request or a chat. It names no path, and nothing in it is read as markup or a mention."""

from ...render.markdown import bullets, code, escaped, table
from .result_view import ResultView


def _metrics(view: ResultView) -> str:
    rows = []
    for row in view.metrics:
        change, value = row.change, f"{row.value} ({row.caveat})" if row.caveat else row.value
        verdict = " · ".join(filter(None, (f"{change.light} {change.word}", change.confidence))) if change else ""
        rows.append([row.label, change.before if change else "", value, change.percent if change else "", verdict])
    headers = [*(view.say(f"column.{name}") for name in ("metric", "baseline", "value", "change")), ""]
    return table(headers, rows, ["---", "--:", "--:", "--:", "---"])


def render(view: ResultView) -> str:
    say = view.say
    findings = "\n".join(
        f"1. **{advice.title}** {escaped(say.sentences([advice.evidence, advice.remedy]))}"
        + "".join(f" {code(command)}" for command in advice.commands)
        for advice in view.advisor.findings
    )
    failed = [f"{test.id} {test.name} · {test.word} · {test.reason}" for test in view.tests_to_list]
    blocks = [
        view.invalidity and f"**{escaped(view.invalidity[0])}**\n\n{bullets(view.invalidity[1:])}",
        f"### {say('page.title')} · {escaped(' '.join([view.headline, *(f'({badge})' for badge in view.badges)]))}",
        escaped(" · ".join(filter(None, [*view.subject, view.precision]))),
        escaped(view.comparison_line),
        view.cause and f"**{escaped(view.cause)}**",
        bullets(view.gate_lines),
        _metrics(view),
        escaped(view.shares_line),
        view.differences and f"**{say('page.differences')}**\n\n{bullets(view.differences)}",
        findings and f"**{say('page.findings')}**\n\n{findings}",
        (notes := failed + view.comparison_warnings + view.notes) and f"**{say('page.notes')}**\n\n{bullets(notes)}",
    ]
    return "\n\n".join(block for block in blocks if isinstance(block, str) and block)
