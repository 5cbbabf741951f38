"""Search documents by keywords and by meaning."""

import re
import sqlite3
import threading
from collections.abc import Iterable, Iterator, Sequence
from functools import cache, lru_cache
from textwrap import wrap
from typing import TYPE_CHECKING, NamedTuple
from weakref import finalize

from lessonflow.files.content import Content
from lessonflow.files.embeddings import load_encoder
from lessonflow.languages import LANGUAGES, load_phrases

if TYPE_CHECKING:
    from lessonflow.files.embeddings import Vector

NO_MATCH = "No passage matches."
_PASSAGE_LENGTH = 450
_MAX_QUERY_LINES, _MAX_QUERY_TERMS = 8, 60
_KEYWORD_WEIGHT = 0.15
"""The weight of the standardized keyword score, where that of the similarity in meaning is 1."""
_NEIGHBOUR_WEIGHT = 0.25
_MIN_ENGLISH_SHARE = 0.2
"""The share of English stop words from which a text is English."""
_SEGMENT = re.compile(r".+?(?:(?<=[.!?。])\s+|\n\s*\n|\Z)", re.DOTALL)
_index_lock = threading.Lock()


@cache
def _get_stop_words(*languages: str) -> frozenset[str]:
    return frozenset(word for language in languages for word in load_phrases(language)["search.stopWords"].split())


def _find_keywords(text: str) -> list[str]:
    return [word for word in re.findall(r"\w\w+", text.lower()) if word not in _get_stop_words(*LANGUAGES)]


class SearchIndex:
    """A trigram index, so that a word also matches inside its inflections and compounds."""

    def __init__(self, texts: Iterable[str]) -> None:
        self._lock = threading.Lock()
        self._db = sqlite3.connect(":memory:", check_same_thread=False)
        finalize(self, self._db.close)
        self._db.execute("CREATE VIRTUAL TABLE texts USING fts5(text, tokenize='trigram', content='')")
        self._db.executemany("INSERT INTO texts (rowid, text) VALUES (?, ?)", enumerate(texts))

    def score_texts(self, query: str) -> dict[int, float]:
        """Return the BM25 score of each matching text by its index, best first."""
        words = [word for word in _find_keywords(query) if len(word) > 2][:_MAX_QUERY_TERMS]
        # Also search for a word without its ending, so that "krachten" matches "kracht" and "norms" "norm".
        terms = dict.fromkeys([*words, *(word[: -1 - (len(word) > 6)] for word in words if len(word) > 4)])
        if not terms:
            return {}
        with self._lock:
            statement = "SELECT rowid, -rank FROM texts WHERE texts MATCH ? ORDER BY rank"
            return dict(self._db.execute(statement, (" OR ".join(f'"{term}"' for term in terms),)))

    def find_matches(self, query: str) -> list[int]:
        """Return the indexes of the matching texts, best first."""
        return list(self.score_texts(query))


class _Passage(NamedTuple):
    file_name: str
    location: str
    """The page, slide or sheet. Empty in a file without pages."""
    line_number: int
    text: str

    @property
    def heading(self) -> str:
        return f"[{self.file_name}, {self.location or f'line {self.line_number}'}]\n"


def _iter_segments(text: str) -> Iterator[str]:
    """Yield sentences with their whitespace. A long one, such as a table, is split at its lines and then its words."""
    for sentence in _SEGMENT.findall(text):
        for line in sentence.splitlines(keepends=True) if len(sentence) > _PASSAGE_LENGTH else [sentence]:
            is_long = len(line) > _PASSAGE_LENGTH
            yield from (
                wrap(line, _PASSAGE_LENGTH, replace_whitespace=False, drop_whitespace=False) if is_long else [line]
            )


def _iter_passages(file: Content) -> Iterator[_Passage]:
    for location, text in file.parts:
        passage_text, line_number = "", 1
        for segment in _iter_segments(text):
            if passage_text and len(passage_text) + len(segment) / 2 > _PASSAGE_LENGTH:
                yield _Passage(file.name, location, line_number, passage_text)
                passage_text, line_number = "", line_number + passage_text.count("\n")
            passage_text += segment
        if passage_text:
            yield _Passage(file.name, location, line_number, passage_text)


def _is_english(passages: Sequence[_Passage]) -> bool:
    words = re.findall(r"\w+", " ".join(passage.text for passage in passages[:: len(passages) // 100 + 1]).lower())
    return sum(word in _get_stop_words("en") for word in words) >= _MIN_ENGLISH_SHARE * len(words)


def _standardize(scores: "Vector") -> "Vector":
    return (scores - scores.mean()) / (scores.std() or 1)


class _PassageIndex:
    def __init__(self, files: Sequence[Content]) -> None:
        import numpy as np

        self.passages = [passage for file in files for passage in _iter_passages(file)]
        # A line break would keep a phrase's trigrams from matching.
        texts = [" ".join(passage.text.split()) for passage in self.passages]
        self._keyword_index = SearchIndex(texts)
        self._encode = load_encoder(is_english=_is_english(self.passages)) if texts[1:] else None
        if self._encode:
            vectors = self._encode(texts)
            vectors -= vectors.mean(axis=0)  # What all passages share, the subject of the book, distinguishes none.
            self._vectors = vectors / np.linalg.norm(vectors, axis=1, keepdims=True).clip(1e-6)

    def rank_passages(self, query: str) -> list[int]:
        """Return the indexes of the passages, best first."""
        import numpy as np

        keyword_scores, similarities = np.zeros(len(self.passages)), np.zeros(len(self.passages))
        weighted_lines = list(_weigh_lines(query))
        for line, weight in weighted_lines:
            scores = self._keyword_index.score_texts(line)
            keyword_scores[list(scores)] += weight * np.fromiter(scores.values(), float)
            if self._encode:
                similarities += weight * (self._vectors @ self._encode([line])[0])
        if not (self._encode and weighted_lines):
            return [int(index) for index in np.argsort(-keyword_scores, kind="stable") if keyword_scores[index] > 0]
        # A passage is short, and those beside it show what it is about.
        similarities = np.convolve(similarities, [_NEIGHBOUR_WEIGHT, 1, _NEIGHBOUR_WEIGHT])[1:-1]
        ranking = np.argsort(
            -_standardize(similarities) - _KEYWORD_WEIGHT * _standardize(keyword_scores), kind="stable"
        )
        # The model does not know every name and code, so the best keyword match is always included.
        best_match = [int(keyword_scores.argmax())] if keyword_scores.any() else []
        return list(dict.fromkeys([*best_match, *ranking.tolist()]))


def _weigh_lines(query: str) -> Iterator[tuple[str, float]]:
    """Yield each line with its weight. The more keywords a line has, the less those after it count."""
    weight = 1.0
    for line in query.strip().split("\n")[:_MAX_QUERY_LINES]:
        if keyword_count := len(_find_keywords(line)):
            yield line, weight
            weight /= 1 + keyword_count**2 / 2


_build_index = lru_cache(maxsize=8)(_PassageIndex)


def search_passages(files: Sequence[Content], query: str, max_length: int) -> str:
    """Return the best passages that fit in `max_length` characters, or the best one, under their file and location.

    The first line of `query` counts most, so that a chat's earlier messages can follow the latest.
    """
    # Without the lock, parallel items would each miss the cache and build their own index.
    with _index_lock:
        index = _build_index(tuple(files))
    passages, selected = index.passages, dict[int, None]()
    for passage_index in index.rank_passages(query):
        max_length -= len(passages[passage_index].heading) + len(passages[passage_index].text) + 2
        if selected and max_length < 0:
            break
        selected[passage_index] = None

    def continues_previous(index: int) -> bool:
        return {index - 1, index} <= selected.keys() and passages[index - 1][:2] == passages[index][:2]

    def find_first_index(index: int) -> int:
        return find_first_index(index - 1) if continues_previous(index) else index

    def join_passages(index: int) -> str:
        return passages[index].text + (join_passages(index + 1) if continues_previous(index + 1) else "")

    first_indexes = dict.fromkeys(map(find_first_index, selected))
    return "\n\n".join(passages[index].heading + join_passages(index).strip() for index in first_indexes) or NO_MATCH
