"""Keep a request within its provider's limit on the number of images, without dropping any."""

import asyncio
import base64
import io
import re
from collections.abc import Sequence
from dataclasses import replace
from itertools import batched

from lessonflow.errors import ModelError
from lessonflow.languages import Phrase
from lessonflow.models.request import Request

MAX_IMAGES_BY_PREFIX = {"mistral": 8, "groq": 5, "bedrock": 20, "azure": 50, "anthropic": 100}
"""Images per request. A model's own limit may be lower, and is then parsed from its provider's error."""
_MAX_SIDE_PIXELS = 2000
"""Anthropic's limit for a request with more than 20 images."""
_GAP_PIXELS = 16
_LIMIT_PATTERNS = (
    r"number of images exceeds the maximum allowed of (\d+)",  # Mistral
    r"(?:supports up to|at most) (\d+) image",  # Groq, vLLM
    r"too (?:many images|much media)[^>\n]{0,60}> ?(\d+)",  # Anthropic, Bedrock
    r"maximum number of images \((\d+)\)",  # Azure
)


def parse_image_limit(error_text: str) -> int | None:
    matches = (re.search(pattern, error_text, re.IGNORECASE) for pattern in _LIMIT_PATTERNS)
    return next((int(match[1]) for match in matches if match), None)


async def fit_images(request: Request, model: str, max_images: int | None) -> Request:
    """Return `request` with at most `max_images` images, by joining as few consecutive pairs as that takes.

    Raises:
        ModelError: Pairs are not enough. More pages in one image would be illegible after the provider downscales it.
    """
    if max_images is None or len(request.images) <= max_images:
        return request
    if len(request.images) > 2 * max_images:
        raise ModelError(Phrase("model.tooManyImages", model=model, count=len(request.images), limit=2 * max_images))
    single_count = 2 * max_images - len(request.images)
    pairs = batched(request.images[single_count:], 2, strict=True)
    joined_images = await asyncio.to_thread(lambda: [_join_images(*pair) for pair in pairs])
    return replace(request, images=[*request.images[:single_count], *joined_images])


def _join_images(first: Sequence[str], second: Sequence[str]) -> tuple[str, str]:
    """Join two (name, data URL) pairs: portrait images side by side, landscape images one above the other."""
    from PIL import Image

    images = [Image.open(io.BytesIO(base64.b64decode(url.partition(",")[2]))) for _, url in (first, second)]
    width, height = max(image.width for image in images), max(image.height for image in images)
    is_horizontal = width <= height
    offset_x, offset_y = (width + _GAP_PIXELS, 0) if is_horizontal else (0, height + _GAP_PIXELS)
    canvas, buffer = Image.new("RGB", (offset_x + width, offset_y + height), "gray"), io.BytesIO()
    canvas.paste(images[0])
    canvas.paste(images[1], (offset_x, offset_y))
    canvas.thumbnail((_MAX_SIDE_PIXELS, _MAX_SIDE_PIXELS))
    canvas.save(buffer, "JPEG", quality=88)
    name = f"Left: {first[0]}. Right: {second[0]}." if is_horizontal else f"Top: {first[0]}. Bottom: {second[0]}."
    return name, f"data:image/jpeg;base64,{base64.b64encode(buffer.getvalue()).decode()}"
