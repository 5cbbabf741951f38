"""The library of uploaded files."""

from pathlib import Path

import pytest

import lessonflow as lf


def test_library_deduplicates_content_and_rejects_a_broken_file():
    library = lf.Library()
    Path("a.txt").write_text("Same")
    first, second = library.add("a.txt"), library.add("b.txt", b"Same")
    with pytest.raises(lf.FileError):
        library.add("broken.pdf", b"Hello")
    assert (library.add("a.txt"), library.list(), first.path) == (first, [first, second], second.path)
    library.delete(first)
    assert second.read().text == "Same"
    library.delete(second)
    assert list(first.path.parent.iterdir()) == []


def test_library_numbers_duplicate_names():
    library = lf.Library()
    added = [library.add("essay.txt", text) for text in (b"Ada", b"Bo", b"Cy", b"Bo")]
    assert [file.name for file in added] == ["essay.txt", "essay (2).txt", "essay (3).txt", "essay (2).txt"]
    assert [file.read().text for file in library.list()] == ["Bo", "Cy", "Ada"]
