"""Image files, and images embedded in documents."""

import base64
import io

import docx
import pypdfium2
from PIL import Image
from pillow_heif import register_heif_opener

from lessonflow.files.content import collect_blobs, get_image_digests
from lessonflow.files.reading import read_content
from support import samples


def test_scanned_pages_and_embedded_images_are_kept():
    partial_scan = pypdfium2.PdfDocument(samples.build_pdf("Name: Emma"))
    partial_scan.import_pages(pypdfium2.PdfDocument(samples.build_image("PDF")))
    assert read_content("half.pdf", samples.save_to_bytes(partial_scan)).parts == [
        ("page 1", "Name: Emma"),
        ("page 2", "[picture 1]"),
    ]
    document = docx.Document()
    document.add_picture(io.BytesIO(samples.build_image()))
    for content in (
        read_content("photo.docx", samples.save_to_bytes(document)),
        read_content("scan.pdf", samples.build_scanned_pdf(1)),
    ):
        assert content.is_image_only
        assert [image[:23] for image in content.images] == ["data:image/jpeg;base64,"]
        assert [
            collect_blobs([content])[digest].text for digest in get_image_digests(content.to_record())
        ] == content.images


def test_heic_image_is_converted_to_jpeg():
    register_heif_opener()
    assert read_content("IMG_1.HEIC", samples.build_image("HEIF")).image.startswith("data:image/jpeg")


def test_image_is_rotated_downscaled_and_stripped_of_metadata():
    exif, file = Image.Exif(), io.BytesIO()
    exif[0x0112], exif[0x010F] = 6, "Camera"
    Image.new("RGB", (4000, 1000)).save(file, "JPEG", exif=exif)
    encoded_image = Image.open(
        io.BytesIO(base64.b64decode(read_content("a.jpg", file.getvalue()).image.partition(",")[2]))
    )
    assert (encoded_image.size, dict(encoded_image.getexif())) == ((500, 2000), {})
