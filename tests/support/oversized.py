"""Inputs that exceed each limit. Run as a script, it times their rejection with memory limited to 600 MB."""

import io
import tempfile
import time
import zipfile
from pathlib import Path

import lessonflow as lf
from lessonflow.files.reading import read_content, read_path
from lessonflow.workflow.expressions.template import evaluate_expression


def prepare_workflow(text):
    return lambda: lf.Workflow(text)


def prepare_expression(text):
    return lambda: evaluate_expression(text, {"state": {"rows": list(range(2000))}})


def prepare_file(name, data):
    return lambda: read_content(name, data)


def prepare_zip(name, part, megabytes):
    buffer = io.BytesIO()
    with (
        zipfile.ZipFile(buffer, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as zip_file,
        zip_file.open(part, "w") as file,
    ):
        for _ in range(megabytes):
            file.write(bytes(1_000_000))
    return prepare_file(name, buffer.getvalue())


def prepare_sparse_file():
    path = Path(tempfile.mkdtemp(), "huge.txt")
    with path.open("wb") as file:
        file.truncate(5_000_000_000)
    return lambda: read_path(path)


def prepare_long_pdf():
    import pypdfium2

    pdf, data = pypdfium2.PdfDocument.new(), io.BytesIO()
    for _ in range(2_001):
        pdf.new_page(10, 10)
    pdf.save(data)
    return prepare_file("long.pdf", data.getvalue())


def prepare_large_image():
    from PIL import Image

    Image.new("1", (12_000, 12_000)).save(data := io.BytesIO(), "PNG")
    return prepare_file("wide.png", data.getvalue())


def prepare_sparse_workbook():
    import openpyxl

    book = openpyxl.Workbook()
    book.active["A1"], book.active["XFD1048576"] = "name", "x"
    book.save(data := io.BytesIO())
    return prepare_file("far.xlsx", data.getvalue())


ALIASES = "a0: &a0 [x, x, x, x, x, x, x, x, x]\n" + "".join(
    f"a{n + 1}: &a{n + 1} [{f'*a{n}, ' * 9}]\n" for n in range(12)
)
CASES = {
    "a workflow of 50 MB": (lambda: prepare_workflow("# " + "x" * 50_000_000), "at most 2 MB"),
    "10,000 nodes": (
        lambda: prepare_workflow("nodes:\n" + "".join(f"  n{n}: {{type: pass}}\n" for n in range(10_000))),
        "2,000 nodes",
    ),
    "900,000 values": (lambda: prepare_workflow(f"tools: [{'a,' * 900_000}]"), "200,000"),
    "500,000 brackets": (lambda: prepare_workflow("name: " + "[" * 500_000), "nesting"),
    "aliases of aliases": (lambda: prepare_workflow(ALIASES), "200,000"),
    "an expression of 1 MB": (lambda: prepare_expression("1 + " * 250_000 + "1"), "4,000 characters"),
    "1,900 brackets": (lambda: prepare_expression("(" * 1_900 + "1" + ")" * 1_900), "64 levels"),
    "loops in loops": (lambda: prepare_expression("state.rows.all(a, state.rows.all(b, a + b >= 0))"), "operations"),
    "a text that doubles": (lambda: prepare_expression("['ab']" + ".map(x, x + x)" * 40), "too large"),
    "a list that doubles": (lambda: prepare_expression("[1]" + ".map(x, [x, x])" * 40), "too large"),
    "a file of 5 GB": (prepare_sparse_file, "50,000,000 bytes"),
    "a text of 40 MB": (lambda: prepare_file("long.txt", b"word " * 8_000_000), "20,000,000 characters"),
    "a table of 20 million cells": (lambda: prepare_file("wide.csv", (b"1," * 19 + b"1\n") * 1_000_000), "separators"),
    "a Word file of 300 MB unpacked": (lambda: prepare_zip("a.docx", "word/document.xml", 300), "when unpacked"),
    "2,001 pages": (prepare_long_pdf, "2,000 pages"),
    "144 million pixels": (prepare_large_image, "pixels"),
    "a cell in the far corner": (prepare_sparse_workbook, "cells"),
}


def measure_rejection(name):
    """Run the case `name`, and return the duration in seconds and the first line of the error message."""
    call, start_time = CASES[name][0](), time.perf_counter()
    try:
        call()
    except lf.LessonflowError as error:
        return time.perf_counter() - start_time, str(error).splitlines()[0]
    raise AssertionError(f"{name} was not rejected")


if __name__ == "__main__":
    import resource

    resource.setrlimit(resource.RLIMIT_DATA, (600_000_000, -1))
    for name in CASES:
        print(name, "{:.2f} s: {:.150}".format(*measure_rejection(name)), flush=True)
