"""Records the generated pages of the hard set: those named, or all."""

import argparse
import importlib
import pkgutil
from pathlib import Path

from playwright import sync_api

from .. import items_file, sheets
from ..apps import web
from .browser import Window, open_tab
from .recording import Json, Recording


def _record_page(tab: sync_api.Page, module: str, dataset: Path) -> list[Json]:
    app, items = importlib.import_module(f"{web.__name__}.{module}").APP, []

    def run_route(name: str, route: int) -> Recording:
        (script, instruction), page = app.scripts[name], app.page_type()
        recording = Recording(Window(tab, page), page, dataset, module, name, instruction, route)
        script(recording, page)
        return recording

    for name in app.scripts:
        first = run_route(name, 0)
        for route in range(1, first.routes):
            run_route(name, route)
        print(f"{module}:{name}: items {len(first.items)}, routes proved {first.routes}", flush=True)
        items += first.items
    return items


def main() -> None:
    pages = [module.name for module in pkgutil.iter_modules(web.__path__) if not module.name.startswith("_")]
    parser = argparse.ArgumentParser("recorder.web", description=__doc__)
    parser.add_argument("pages", nargs="*", metavar="PAGE", help=", ".join(pages))
    parser.add_argument("--dataset", type=Path, default=items_file.HARD_SET)
    parser.add_argument("--review", type=Path, help="A folder for the drawn boxes.")
    arguments = parser.parse_args()
    (arguments.dataset / "images").mkdir(parents=True, exist_ok=True)
    with open_tab() as tab:
        for module in arguments.pages or pages:
            path = arguments.dataset / f"{module}.json"
            items_file.write(path, _record_page(tab, module, arguments.dataset))
            if arguments.review:
                arguments.review.mkdir(parents=True, exist_ok=True)
                sheets.draw(path, arguments.dataset, arguments.review)


if __name__ == "__main__":
    main()
