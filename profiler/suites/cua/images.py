"""A dataset's screenshots. Each is read when it is needed, and none is held."""

import hashlib
import io
import os
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from PIL import Image

from ...core import writing
from ...core.errors import BadInput, describe_os_error
from ..run_format import Size
from ..task import stays_inside

PIXELS_A_TOKEN = 28 * 28  # Estimates use this.
MAX_BYTES = 50 << 20
MAX_PIXELS = 40_000_000  # An 8K screen has 33 million.
_FORMATS = ("PNG", "JPEG", "WEBP", "BMP")
_ORIENTATION = 274
# Anthropic takes this much, once base64 has added a third. A larger PNG goes as a JPEG.
_MOST_SENT_BYTES = 3_700_000
_MOST_KEPT_BYTES, _KEPT_SIDE = 250_000, 1920


@dataclass(frozen=True)
class Picture:
    data: bytes
    media_type: str
    size: Size


def locate(root: Path, name: str) -> Path:
    """Whatever is found here is sent to a provider, so it must be the dataset's own."""
    if not name:
        raise BadInput("image_unnamed")
    if not stays_inside(name):
        raise BadInput("image_outside", name=name, path=root)
    path = root / name.replace("\\", "/")
    if not os.path.isfile(path):
        raise BadInput("image_missing", path=path)
    real, base = Path(os.path.realpath(path)), Path(os.path.realpath(root))
    # The Hugging Face cache keeps a snapshot's files as links to blobs beside it.
    blobs = [folder.with_name("blobs") for folder in base.parents if folder.name == "snapshots"]
    if not any(real.is_relative_to(folder) for folder in (base, *blobs)):
        raise BadInput("image_outside", name=name, path=root)
    return path


@contextmanager
def _open_image(path: Path) -> Iterator[Image.Image]:
    """The format is taken from the content: many a .png of ScreenSpot-v2 holds a JPEG."""
    oversized = BadInput("image_oversized", path=path, megabytes=MAX_BYTES >> 20, megapixels=MAX_PIXELS // 10**6)
    try:
        if path.stat().st_size > MAX_BYTES:
            raise oversized
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            image = Image.open(path, formats=_FORMATS)
        with image:
            if image.width * image.height > MAX_PIXELS:
                raise oversized
            yield image
    except Image.DecompressionBombError:
        raise oversized from None
    except PermissionError as error:
        raise BadInput("file_unreadable", path=path, reason=describe_os_error(error)) from None
    except (OSError, ValueError, SyntaxError, EOFError):
        raise BadInput("image_corrupt", path=path) from None


def read_size(path: Path) -> Size:
    with _open_image(path) as image:
        return image.size


def check(path: Path) -> None:
    with _open_image(path) as image:
        image.load()


def _encode(image: Image.Image, kind: str, **settings: object) -> bytes:
    stored = io.BytesIO()
    image.save(stored, kind, exif=b"", **settings)
    return stored.getvalue()


def load_picture(path: Path, size: Size) -> Picture:
    """Load it as PNG or JPEG, which every server takes. A file that needs no change goes as it is."""
    with _open_image(path) as image:
        image.load()
        plain = image.format in ("PNG", "JPEG") and image.getexif().get(_ORIENTATION, 1) == 1
        if plain and image.size == size and path.stat().st_size <= _MOST_SENT_BYTES:
            return Picture(path.read_bytes(), f"image/{str(image.format).lower()}", size)
        fitted = image.convert("RGB").resize(size, Image.Resampling.BICUBIC)
    if len(data := _encode(fitted, "PNG", compress_level=3)) <= _MOST_SENT_BYTES:
        return Picture(data, "image/png", size)
    for quality in (95, 85, 70):
        if len(data := _encode(fitted, "JPEG", quality=quality)) <= _MOST_SENT_BYTES:
            break
    return Picture(data, "image/jpeg", size)


def copy_for_report(path: Path, run: Path) -> str:
    """Copy the image, and shrink it where it is large. Return its name in the run's folder."""
    with _open_image(path) as image:
        data = path.read_bytes()
        kind = str(image.format).lower() if len(data) <= _MOST_KEPT_BYTES else None
        name = f"screens/{hashlib.sha256(data).hexdigest()[:16]}.{kind if kind in ('png', 'webp') else 'jpeg'}"
        if (run / name).exists():
            return name
        if kind not in ("png", "webp"):
            image.thumbnail((_KEPT_SIDE, _KEPT_SIDE))
            data = _encode(image.convert("RGB"), "JPEG", quality=70)
    writing.write_atomically(run / name, data)
    return name
