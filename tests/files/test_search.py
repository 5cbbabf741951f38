"""Full-text search."""

import re
import threading

import pytest

import lessonflow as lf
from lessonflow.files import embeddings, search
from lessonflow.files.citations import mark_unread_pages
from lessonflow.files.content import Content
from lessonflow.files.reading import read_content
from support import samples


def test_parallel_searches_share_one_index(monkeypatch):
    index_builds, barrier, book = [], threading.Barrier(30), read_content("book.txt", b"The fulcrum turns.\n" * 20_000)
    monkeypatch.setattr(
        search, "SearchIndex", lambda texts, index=search.SearchIndex: index_builds.append(1) or index(texts)
    )
    threads = [
        threading.Thread(target=lambda: (barrier.wait(), search.search_passages([book], "fulcrum", 500)))
        for _ in range(30)
    ]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join()
    assert index_builds == [1]


def test_search_matches_inflections_and_reports_file_and_location():
    notes = read_content("noter.md", ("Fyld.\n" * 500 + "Læringsmålene er klare.").encode())
    passages = search.search_passages(
        [notes, read_content("bog.pdf", samples.build_pdf("Nothing", "The fulcrum"))],
        'læringsmål "fulcrum OR NEAR(',
        5000,
    )
    assert "[bog.pdf, page 2]\nThe fulcrum" in passages
    assert re.search(r"\[noter.md, line \d+\]\n(Fyld.\n)*Læringsmålene", passages)


TOPICS = [
    "A lever turns about a fulcrum, and a longer arm needs less force.",
    "Plants make sugar from sunlight in their leaves.",
    "The physician examined the patient in the hospital.",
    "The Romans built roads across their empire.",
    "Error XQ17 is the code that the printer shows.",
]
BOOK = Content("book.pdf", [(f"page {number}", text) for number, text in enumerate(TOPICS, 1)])


def find_pages(query, max_length=100):
    return re.findall(r"page (\d+)\]", search.search_passages([BOOK], query, max_length))


@pytest.mark.parametrize(
    ("query", "page"),
    [
        ("Can you give me an example?\nHow do plants make sugar?", "2"),
        ("Who built the roads?\nHow do plants make sugar?", "4"),
        ("xq17", "5"),
    ],
    ids=["follow-up", "new topic", "code"],
)
def test_latest_line_with_keywords_decides(query, page):
    assert find_pages(query) == [page]


def test_query_without_keywords_finds_nothing():
    assert search.search_passages([BOOK], "Hello, why?", 1000) == search.NO_MATCH


@pytest.mark.skipif(not embeddings.has_bundled_model(), reason="The build could not download the model.")
def test_passage_is_found_by_meaning():
    assert find_pages("doctor for sick people") == ["3"]


def test_model_directory_must_hold_a_model(monkeypatch, tmp_path):
    monkeypatch.setenv("LESSONFLOW_SEARCH_MODEL", str(tmp_path))
    with pytest.raises(lf.FileError, match="must be the directory of a Model2Vec model"):
        embeddings.load_encoder(is_english=False)


def test_adjacent_passages_are_joined_within_the_length_limit():
    text = " ".join(f"Sentence {number} is about the fulcrum." for number in range(200))
    assert search.search_passages([Content("a.txt", [("", text)])], "fulcrum", 16_000) == f"[a.txt, line 1]\n{text}"
    assert 1000 < len(search.search_passages([Content("a.txt", [("", text)])], "fulcrum", 2000)) <= 2000


@pytest.mark.parametrize(
    ("reply", "language", "unread"),
    [
        ("See page 12 and p. iv.", "en", []),
        ("See Page 47.", "en", ["47"]),
        ("It is on pp. 12–14, and on pages 3, 12 and 9.", "en", ["14", "3, 9"]),
        ("On page 12, 20 people agree. Side 3 is longer. As it says, see page 80.", "en", []),
        ("Se side 12 og s. 13.", "da", ["13"]),
        ("Zie blz. 7.", "nl", ["7"]),
    ],
)
def test_citation_of_a_page_that_was_not_given_is_marked(reply, language, unread):
    sources = ["[book.pdf, page 12]\nMore is on page 80.", "[page iv]\nPreface"]
    assert re.findall(r"⚠ \(\D+([\d, ]*\d)", mark_unread_pages(reply, sources, language)) == unread
    assert mark_unread_pages(reply, ["A document without pages"], language) == reply
