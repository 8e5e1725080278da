"""`clawprof baseline`."""

from pathlib import Path

import click

from ..core.errors import BadInput
from ..core.json_access import Json
from ..core.statistics import MIN_ROUNDS
from ..render import units
from ..render.report import Report, Section, Table
from ..render.text import Translator, plain
from ..speed.report import result_json
from ..speed.report.result_report import build_report
from ..speed.report.result_view import ResultView, model_name
from ..speed.results import baselines, store
from ..speed.results.loading import load_result
from ..speed.scoring import formula
from ..speed.scoring.scorecard import Scorecard
from .output import Output, with_output


@click.group()
def baseline() -> None:
    """Keep results by name, to compare later runs with."""


@baseline.command()
@click.argument("name", default=baselines.DEFAULT)
@click.argument("metrics", type=click.Path(path_type=Path, readable=False), required=False)
@click.option("--force", is_flag=True, help="Replace a baseline of that name.")
@with_output
def save(output: Output, name: str, metrics: Path | None, force: bool) -> None:
    """Save the latest run, or the file METRICS, as NAME (by default, 'default')."""
    if metrics is None and not store.get_latest_path().exists():
        raise BadInput("no_latest", path=store.get_latest_path())
    source = metrics or store.get_latest_path()
    result = load_result(source)
    if formula.compute_score(result) is None:
        raise BadInput("baseline_unscored", path=source)
    if metrics is None:
        baselines.check_is_complete(result, source)
    path = baselines.save(name, result, force=force)
    output.result({"name": path.stem, "path": str(path)}, output.say("file.saved", path=path))
    if result.run and len(result.rounds) < MIN_ROUNDS:
        output.tell(output.say("baseline.few_rounds"))


def _describe_baseline(name: str, path: Path, say: Translator) -> tuple[Json, list[str]]:
    entry: Json = {"name": name, "path": str(path)}
    try:
        card = Scorecard(load_result(path), path)
    except BadInput as problem:
        return entry | {"error": say.problem(problem)}, [plain(name), "", "", "", "", say.problem(problem)]
    view, result = ResultView(card, say), card.result
    scored = result_json.as_json(view)
    entry |= {key: scored[key] for key in ("score", "grade", "valid", "partial", "simulated")}
    entry |= {"model": result.model.name, "started_at": result.started_at and result.started_at.isoformat()}
    date = f"{result.started_at:%Y-%m-%d}" if result.started_at else units.UNKNOWN
    return entry, [plain(name), view.score, scored["grade"] or "", model_name(result), date, ", ".join(view.badges)]


@baseline.command("list")
@with_output
def list_all(output: Output) -> None:
    """List the baselines."""
    say, folder = output.say, baselines.find_folder()
    entries = [_describe_baseline(name, path, say) for name, path in baselines.list_baselines().items()]
    headers = [*(say(f"column.{name}") for name in ("name", "score", "grade", "model", "date")), ""]
    table = Table(headers, [row for _, row in entries], words=(0, 2, 3, 4, 5))
    data = {"folder": str(folder), "baselines": [entry for entry, _ in entries]}
    closing = say("baseline.folder" if entries else "baseline.none", path=folder)
    output.show(Report(None, [Section("", [table])], data, files=[closing]))


@baseline.command()
@click.argument("name")
@with_output
def show(output: Output, name: str) -> None:
    """Show a baseline's score and metrics."""
    found = baselines.load_named(name)
    output.show(build_report(ResultView(Scorecard(found.result, found.path), output.say)))


@baseline.command()
@click.argument("name")
@with_output
def remove(output: Output, name: str) -> None:
    """Delete a baseline."""
    path = baselines.remove(name)
    output.result({"name": path.stem, "removed": str(path)}, output.say("file.removed", path=path))
