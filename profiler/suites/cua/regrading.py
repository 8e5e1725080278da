"""Grade replies that are already there: those of a run, or those of a file."""

import os
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from ...core.errors import BadInput
from .. import attempt_totals
from ..run_folder import RunFolder
from ..run_format import Answer, Attempt, Row
from . import coordinates, dataset, images, scoring, screen_items
from .coordinates import CoordinateConvention
from .dataset import Dataset
from .options import CuaOptions
from .replies import reply_file
from .replies.reply_file import ReplyFile
from .screen_items import Item


def _grade_item(item: Item, replies: ReplyFile, found: Dataset, folder: Path, convention: CoordinateConvention) -> Row:
    attempt = Attempt(task_id=item.id, sample=1, status="ok")
    for screen, reply in zip(item.screens, replies.get_for(item), strict=True):
        if reply is None or reply.text is None:
            attempt_totals.disqualify(attempt, "error", "reply_failed" if reply else "reply_missing")
            return Row(**dict(attempt))
        answer = Answer(reply=reply.text, sent=reply.sent_size)
        with suppress(BadInput):  # Copying thousands of large images would take minutes, so the report links them.
            answer.screen = os.path.relpath(images.locate(found.root, screen.image), folder)
        attempt.answers.append(answer)
    return scoring.grade(item, attempt, convention)


def _resolve_imported_convention(options: CuaOptions, default: str | None) -> CoordinateConvention:
    """With a plain `--space`, no preset says how another program shrank its images."""
    found = coordinates.resolve_convention(options.space, options.model or "", options.max_pixels, default)
    return (
        replace(found, max_pixels=options.max_pixels, max_side=None) if options.space in coordinates.SPACES else found
    )


def import_replies(path: Path, options: CuaOptions, folder: RunFolder) -> None:
    """Make a run of the replies, so that they are reported and compared like any other."""
    replies = reply_file.read(path)
    if replies.labelled and not options.dataset:
        options = options.model_copy(update={"dataset": path})
    found = dataset.load(options, replies.sizes)
    convention = _resolve_imported_convention(options, None if found.public else "either")
    chosen = found.select(options)
    if not (answered := [task for task in chosen if task.id in replies.by_id]):
        raise BadInput("replies_unmatched", path=path, found=next(iter(replies.by_id)), wanted=chosen[0].id)
    dataset.require_usable(answered)
    rows = [
        Row(task_id=task.id, sample=1, status="error", reason="size_unknown", gradable=False)
        if task.skip_reason and task.id in replies.by_id
        else _grade_item(found.items[task.id], replies, found, folder.path, convention)
        for task in chosen
    ]
    run = found.build_record(options, options.model or path.stem, chosen, convention)
    run.origin.imported, run.origin.surplus = True, len(replies.by_id.keys() - found.items.keys())
    with folder.lock():
        screen_items.save(folder, (found.items[task.id] for task in chosen))
        folder.rewrite(rows)
        folder.save(run)


def _reload_items(items: dict[str, Item], options: CuaOptions) -> dict[str, Item]:
    """A dataset's labels may have changed. What the model was asked must not have."""
    sizes = {name: item.size for name, item in items.items() if item.size}
    now = dataset.load(options, sizes).items
    for name, was in items.items():
        if name not in now or (now[name].instruction, len(now[name].screens)) != (was.instruction, len(was.screens)):
            raise BadInput("grade_item_changed", task=name, path=options.dataset)
    return {name: now[name] for name in items}


def regrade(folder: RunFolder, given: CuaOptions) -> None:
    run, items = folder.run(), screen_items.read(folder)
    options = given.fill_from(run.options)
    setup = run.setup
    if given.dataset:
        items = _reload_items(items, options)
        run.tasks = [dataset.build_task(items[task.id]).to_record() if task.id in items else task for task in run.tasks]
    if run.origin.imported:
        convention = _resolve_imported_convention(options, setup.space)
    else:
        convention = coordinates.resolve_convention(
            options.space, setup.model.partition("/")[2], options.max_pixels, setup.space
        )
    rows = [
        scoring.grade(items[row.task_id], row, convention)
        if row.gradable and row.task_id in items and len(row.answers) == len(items[row.task_id].screens)
        else row
        for row in folder.rows().values()
    ]
    setup.space, setup.preset, setup.max_pixels = convention.space, convention.preset, options.max_pixels
    run.options = options.to_stored()
    screen_items.save(folder, items.values())
    folder.rewrite(rows)
    folder.save(run)
