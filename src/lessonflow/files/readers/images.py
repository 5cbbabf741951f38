"""Read image files, and the images embedded in documents."""

import hashlib
import io
from collections.abc import Iterable
from typing import TYPE_CHECKING

from lessonflow.files.blobs import Blob, encode_data_url
from lessonflow.files.content import Content, UnreadableError
from lessonflow.files.limits import MAX_IMAGES, MAX_PIXELS, check_limit
from lessonflow.languages import Phrase

if TYPE_CHECKING:
    from PIL.Image import Image

MAX_SIDE_LENGTH = 2000
_PILLOW_FORMATS = ("JPEG", "PNG", "GIF", "WEBP", "HEIF", "BMP", "TIFF")
_MAX_DECORATION_SIZE = 12
"""An image with no side longer than this, in pixels, is a bullet or a spacer."""


def build_image_content(name: str, image: "Image", source: str) -> Content:
    return Content(name, [("", f"[The image {name}]")], image_blob=Blob.from_data_url(encode_image(image), source))


def encode_image(image: "Image") -> str:
    return _encode_jpeg(_normalize_image(image))


def encode_asset(assets: Iterable[bytes], key: str) -> str:
    """Return the data URL of the one of a document's `assets` that has `key`."""
    return encode_image(open_image(next(asset for asset in assets if _compute_asset_key(asset) == key)))


def _compute_asset_key(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()[:24]


def open_image(data: bytes) -> "Image":
    """Read the header only, so that `MAX_PIXELS` can be checked before any pixel is decoded."""
    from PIL import Image
    from pillow_heif import register_heif_opener

    register_heif_opener()
    return Image.open(io.BytesIO(data), formats=_PILLOW_FORMATS)


def _normalize_image(image: "Image") -> "Image":
    """Downscale `image` to the maximum side length and apply its EXIF orientation."""
    from PIL import ImageOps

    check_limit(image.width * image.height, MAX_PIXELS, "pixels")
    divisor = max(1.0, max(image.size) / MAX_SIDE_LENGTH)
    # Draft mode decodes a large JPEG at a fraction of its size, which is much faster.
    image.draft(None, (int(image.width / divisor) or 1, int(image.height / divisor) or 1))
    image.thumbnail((MAX_SIDE_LENGTH, MAX_SIDE_LENGTH))
    return ImageOps.exif_transpose(image)


def _encode_jpeg(image: "Image") -> str:
    """Re-encode `image` as a JPEG data URL on a white background, without metadata such as the GPS position."""
    from PIL import Image

    flattened, buffer = Image.new("RGB", image.size, "white"), io.BytesIO()
    image = image.convert("RGBA" if image.has_transparency_data else "RGB")
    flattened.paste(image, mask=image if image.mode == "RGBA" else None)
    flattened.save(buffer, "JPEG", quality=88)
    return encode_data_url(buffer.getvalue(), "image/jpeg")


class ImageCollector:
    """Collects one document's images. Each method returns the placeholder for the document's text."""

    def __init__(self) -> None:
        self.blobs: list[Blob] = []
        self._unreadable_count = 0
        self._placeholders: dict[bytes, str] = {}

    @property
    def is_full(self) -> bool:
        return len(self.blobs) >= MAX_IMAGES

    @property
    def note(self) -> str:
        return Phrase("file.picturesUnread", count=self._unreadable_count) if self._unreadable_count else ""

    def add_image(self, data_url: str, source: str) -> str:
        self.blobs.append(Blob.from_data_url(data_url, source))
        return f"[picture {len(self.blobs)}]"

    def add_file(self, data: bytes, source_type: str) -> str:
        """`source_type` names the one of `IMAGE_DERIVERS` that finds `data` in the document again."""
        from PIL.Image import DecompressionBombError

        if data not in self._placeholders:
            if self.is_full:
                return self.add_unreadable()
            try:
                image = _normalize_image(open_image(data))
            except OSError, ValueError, UnreadableError, DecompressionBombError:
                return self.add_unreadable()
            is_decoration, source = max(image.size) <= _MAX_DECORATION_SIZE, f"{source_type}:{_compute_asset_key(data)}"
            self._placeholders[data] = "" if is_decoration else self.add_image(_encode_jpeg(image), source)
        return self._placeholders[data]

    def add_unreadable(self) -> str:
        self._unreadable_count += 1
        return "[picture]"
