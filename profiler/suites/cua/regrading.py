"""Grade replies that are already there: those of a run, or those of a file."""

import os
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from ...core.errors import BadInput
from .. import attempt_totals
from ..run_folder import RunFolder
from ..run_format import Answer, Attempt, Row
from ..run_options import SuiteOptions
from ..screen_items import Item
from . import coordinates, dataset, images, run_record, scoring
from .coordinates import CoordinateConvention
from .dataset import Dataset
from .replies import reply_file
from .replies.reply_file import ReplyFile


def _row(item: Item, replies: ReplyFile, found: Dataset, folder: Path, convention: CoordinateConvention) -> Row:
    attempt = Attempt(task_id=item.id, sample=1, status="ok")
    for screen, reply in zip(item.screens, replies.of(item), strict=True):
        if reply is None or reply.text is None:
            attempt_totals.disqualify(attempt, "error", "reply_failed" if reply else "reply_missing")
            return Row(**dict(attempt))
        answer = Answer(reply=reply.text, sent=reply.sent_size)
        with suppress(BadInput):  # Copying thousands of large images would take minutes, so the report links them.
            answer.screen = os.path.relpath(images.located(found.root, screen.image), folder)
        attempt.answers.append(answer)
    return scoring.graded(item, attempt, convention)


def _for_imported(asked: SuiteOptions, default: str | None) -> CoordinateConvention:
    """With a plain `--space`, no preset says how another program shrank its images."""
    found = coordinates.declared(asked.space, asked.model or "", asked.max_pixels, default)
    return replace(found, max_pixels=asked.max_pixels, max_side=None) if asked.space in coordinates.SPACES else found


def import_replies(path: Path, asked: SuiteOptions, folder: RunFolder) -> None:
    """Makes a run of them, so that they are reported and compared like any other."""
    replies = reply_file.read(path)
    if replies.labelled and not asked.dataset:
        asked = asked.model_copy(update={"dataset": path})
    found = dataset.load(asked, replies.sizes)
    convention = _for_imported(asked, None if found.public else "either")
    chosen = found.select(asked)
    if not (answered := [task for task in chosen if task.id in replies.by_id]):
        raise BadInput("replies_unmatched", path=path, found=next(iter(replies.by_id)), wanted=chosen[0].id)
    run_record.usable(answered)
    rows = [
        Row(task_id=task.id, sample=1, status="error", reason="size_unknown", gradable=False)
        if task.obstacle and task.id in replies.by_id
        else _row(found.items[task.id], replies, found, folder.path, convention)
        for task in chosen
    ]
    run = run_record.record(asked, asked.model or path.stem, found, chosen, convention)
    run.origin.imported, run.origin.surplus = True, len(replies.by_id.keys() - found.items.keys())
    with folder.locked():
        folder.save_items(found.items[task.id] for task in chosen)
        folder.rewrite(rows)
        folder.save(run)


def _mended(items: dict[str, Item], asked: SuiteOptions) -> dict[str, Item]:
    """A dataset's labels may have changed. What the model was asked must not have."""
    sizes = {name: item.size for name, item in items.items() if item.size}
    now = dataset.load(asked, sizes).items
    for name, was in items.items():
        if name not in now or (now[name].instruction, len(now[name].screens)) != (was.instruction, len(was.screens)):
            raise BadInput("grade_item_changed", task=name, path=asked.dataset)
    return {name: now[name] for name in items}


def grade_again(folder: RunFolder, asked: SuiteOptions, given: SuiteOptions) -> None:
    """`asked` is the run's own options with those `given` now. The caller holds the folder's lock."""
    asked.refuse_misplaced("cua")
    run, items = folder.run(), folder.items()
    setup = run.setup
    if given.dataset:
        items = _mended(items, asked)
        run.tasks = [dataset.task_of(items[task.id]).planned if task.id in items else task for task in run.tasks]
    if run.origin.imported:
        convention = _for_imported(asked, setup.space)
    else:
        convention = coordinates.declared(asked.space, setup.model.partition("/")[2], asked.max_pixels, setup.space)
    rows = [
        scoring.graded(items[row.task_id], row, convention)
        if row.gradable and row.task_id in items and len(row.answers) == len(items[row.task_id].screens)
        else row
        for row in folder.rows().values()
    ]
    setup.space, setup.preset, setup.max_pixels = convention.space, convention.preset, asked.max_pixels
    run.options = asked.kept()
    folder.save_items(items.values())
    folder.rewrite(rows)
    folder.save(run)
