"""Storing and restoring the content of a file."""

import base64
import gc
import io
import json
import pickle
import random
from pathlib import Path

import docx
import pytest
from PIL import Image

import lessonflow as lf
from lessonflow.files.blobs import encode_data_url
from lessonflow.files.content import Content, collect_blobs
from lessonflow.files.reading import read_content, read_path
from lessonflow.languages import translate
from support import samples
from support.samples import SAMPLES_DIRECTORY


def build_store(content):
    """Return the entries as the store returns them."""
    return {key: value if isinstance(value, str) else encode_data_url(value) for key, value in content.iter_entries()}


def test_content_is_restored_and_loads_its_images_lazily():
    content = read_path(SAMPLES_DIRECTORY / "answers.odt")
    store, loaded_digests = build_store(content), []
    restored = Content.restore(content.reference, lambda digest: loaded_digests.append(digest) or store[digest])
    assert (restored.reference, restored.text, loaded_digests) == (content.reference, content.text, [content.digest])
    assert restored.images == content.images == pickle.loads(pickle.dumps(restored)).images
    assert translate(restored.note, "da") == "Skjult tekst i den er udeladt."


def test_content_stored_by_an_earlier_release_keeps_its_digest():
    stored = json.dumps({"parts": [["", "Same"]], "rows": None, "image": None, "note": ""})
    assert Content("a.txt", [("", "Same")]).stored == stored
    old = Content.restore(["a.pdf", "d"], lambda _: stored.replace('""}', '"Page 2 is a picture."}'))
    assert (old.digest, old.text, translate(old.note, "nl")) == ("d", "Same", "Page 2 is a picture.")


PHOTO = samples.save_to_bytes(Image.frombytes("RGB", (500, 400), random.Random(0).randbytes(600_000)), "JPEG")


def build_docx_with_photo():
    document = docx.Document()
    document.add_picture(io.BytesIO(PHOTO))
    return samples.save_to_bytes(document)


@pytest.mark.parametrize(
    ("name", "build_data"),
    [
        ("a.jpg", lambda: PHOTO),
        ("a.docx", build_docx_with_photo),
        ("a.pdf", lambda: samples.save_to_bytes(Image.open(io.BytesIO(PHOTO)), "PDF")),
        ("a.html", lambda: b'<img src="data:image/jpeg;base64,' + base64.b64encode(PHOTO) + b'">'),
    ],
)
def test_only_the_original_is_stored_and_images_are_derived_from_it(name, build_data):
    content = read_content(name, data := build_data())
    images, reference, store = content.images, content.reference, build_store(content)
    assert len(data) < sum(len(value) for _, value in content.iter_entries()) < len(data) + 1000
    del content
    gc.collect()
    restored = Content.restore(reference, store.__getitem__)
    assert (restored.images, restored.original.data, len(images)) == (images, data, 1)


def test_pickled_image_keeps_the_digest_that_records_refer_to():
    content = read_content("a.jpg", PHOTO)
    blob = pickle.loads(pickle.dumps(collect_blobs([content])[content.digest]))
    assert (blob.digest, blob.text) == (content.to_record()["image"], content.image)


def test_image_file_stored_by_an_earlier_release_is_restored():
    stored = json.dumps(
        {"parts": [["", "[The image]"]], "rows": None, "image": "data:image/jpeg;base64,AA==", "note": ""}
    )
    old = Content.restore(["a.jpg", "d"], lambda _: stored)
    assert (old.image, old.original, old.to_record()["image"]) == ("data:image/jpeg;base64,AA==", None, "d")


def test_store_holds_a_photo_once_also_after_a_model_has_got_it():
    Path("Ada.jpg").write_bytes(PHOTO)
    flow = lf.Workflow("""nodes:
      start: {type: start, wait: false, next: hand_in}
      hand_in: {type: form, fields: {work: submissions}, next: read}
      read: {type: subagent, items: state.work, prompt: Read., save_as: texts, next: end}
      end: {type: end}""")
    requests = []
    run = flow.start(lambda request: requests.append(request) or "Read", "runs.db")
    run.submit({"work": "Ada.jpg"})
    run.save_recording("run.json")
    assert run.steps.read.items[0].request.images == requests[-1].images != []
    assert len(PHOTO) * 4 / 3 < Path("run.json").stat().st_size < len(PHOTO) * 4 / 3 + 10_000
