"""Write the command reference and the JSON Schemas. A test fails while they are out of date."""

from pathlib import Path

from profiler.core import paths, writing
from scripts import commands, schemas


def files() -> dict[Path, str]:
    published = {
        f"schemas/{name}.schema.json": writing.format_json(schema) for name, schema in schemas.by_name().items()
    }
    return {paths.ROOT / name: text for name, text in (published | {"docs/commands.md": commands.page()}).items()}


if __name__ == "__main__":
    for path, text in files().items():
        writing.write_atomically(path, text)
