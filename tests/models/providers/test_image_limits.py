"""Providers' limits on the number of images in a request."""

import base64
import io
import json
import re

import pytest
from PIL import Image

from lessonflow import models
from lessonflow._util import background
from lessonflow.errors import ModelError
from support.provider import ErrorResponse
from support.provider_client import (
    AZURE,
    BEDROCK,
    CLAUDE,
    COMPATIBLE,
    DEEPSEEK,
    GPT,
    MISTRAL,
    OPENROUTER,
    route_providers_to_loopback,  # noqa: F401
    send_request,
)


def create_pages(count, size=(60, 80)):
    """Return grey pages. Page `number` has the grey level 10 * `number`."""
    pages = []
    for number in range(1, count + 1):
        Image.new("RGB", size, (10 * number,) * 3).save(buffer := io.BytesIO(), "JPEG")
        pages.append((f"page {number}", f"data:image/jpeg;base64,{base64.b64encode(buffer.getvalue()).decode()}"))
    return pages


def decode_images(body):
    """Return the JPEG images in a request body of any protocol."""
    encoded_images = re.findall(r"/9j/[\w+/=]+", json.dumps(body))
    return [Image.open(io.BytesIO(base64.b64decode(encoded))).convert("L") for encoded in encoded_images]


def read_page_numbers(image):
    corners = [(10, 10), (image.width - 10, image.height - 10)]
    return list(dict.fromkeys(round(image.getpixel(corner) / 10) for corner in corners))


@pytest.mark.parametrize(
    ("model", "page_count", "expected_count"), [(MISTRAL, 8, 8), (MISTRAL, 11, 8), (BEDROCK, 23, 20), (GPT, 23, 23)]
)
def test_every_page_arrives_in_order_within_the_limit(provider, model, page_count, expected_count):
    send_request(model, images=create_pages(page_count))
    (images,) = map(decode_images, provider.requests)
    assert len(images) == expected_count
    assert [number for image in images for number in read_page_numbers(image)] == list(range(1, page_count + 1))


@pytest.mark.parametrize(
    ("size", "expected_name"), [((60, 80), "Left: page 8. Right: page 9."), ((80, 60), "Top: page 8. Bottom: page 9.")]
)
def test_a_joined_image_is_labelled_with_both_names(provider, size, expected_name):
    send_request(MISTRAL, images=create_pages(9, size))
    assert expected_name in json.dumps(provider.requests[0])


def test_more_than_twice_the_limit_is_an_error_that_gives_both_numbers(provider):
    with pytest.raises(ModelError, match=r"has 17 images .* at most 16"):
        send_request(MISTRAL, images=create_pages(17))
    assert provider.requests == []


@pytest.mark.parametrize(
    ("model", "message"),
    [
        (MISTRAL, "Total number of images exceeds the maximum allowed of 3."),
        (OPENROUTER, "Too many images provided.  This model supports up to 3 images"),
        (COMPATIBLE, "At most 3 image(s) may be provided in one request."),
        (BEDROCK, "too many images and documents: 5 + 0 > 3"),
        (CLAUDE, "Too much media: 0 document pages + 5 images > 3"),
        (AZURE, "Exceeded maximum number of images (3) allowed in the request."),
    ],
)
def test_a_lower_limit_is_read_from_the_error_and_remembered(provider, model, message):
    provider.respond = lambda body: ErrorResponse(400, message) if len(decode_images(body)) > 3 else "Read"
    assert [send_request(model, images=create_pages(5)).text for _ in range(2)] == ["Read", "Read"]
    assert [len(decode_images(body)) for body in provider.requests] == [5, 3, 3]
    assert background.run_blocking(models.get_remote_model(model).get_capabilities()).max_images == 3


@pytest.mark.parametrize(
    ("model", "response", "expected_message"),
    [
        (
            GPT,
            ErrorResponse(400, "Invalid content type. image_url is only supported by certain models."),
            "cannot see images",
        ),
        (OPENROUTER, ErrorResponse(404, "No endpoints found that support image input"), "cannot see images"),
        (COMPATIBLE, ErrorResponse(400, "my-own-model is not a multimodal model"), "cannot see images"),
        (
            COMPATIBLE,
            ErrorResponse(400, "Model does not support images. Please use a model that does."),
            "cannot see images",
        ),
        (
            DEEPSEEK,
            ErrorResponse(400, "messages[1]: unknown variant `image_url`, expected `text`"),
            "cannot see images",
        ),
        (CLAUDE, ErrorResponse(400, "image exceeds 5 MB maximum"), "rejected the request.*5 MB"),
        (GPT, ErrorResponse(400, "You uploaded an unsupported image."), "rejected the request.*unsupported image"),
        (COMPATIBLE, ErrorResponse(400, "Too many images in request"), "rejected the request.*Too many images"),
    ],
)
def test_only_a_model_without_vision_is_reported_as_unable_to_see(provider, model, response, expected_message):
    provider.queue = [response]
    with pytest.raises(ModelError, match=expected_message):
        send_request(model, images=create_pages(2))
