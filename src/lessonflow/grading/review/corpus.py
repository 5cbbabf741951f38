"""The short answers to one question, compared with each other and with a criterion by wording and by meaning."""

import re
from collections.abc import Sequence
from functools import cached_property, lru_cache

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

from lessonflow.files.embeddings import load_bundled_encoder

Array = NDArray[np.float64]
CACHE_SIZE = 256
"""More than a rubric has criteria, so that one decision recomputes only its own."""
_TOKEN = re.compile(r"\w+|[^\w\s.,]")
_WORD = re.compile(r"\w+")
_LANGUAGE_SAMPLE_LENGTH = 4000
_MAX_WORD_WEIGHT = 8
_QUESTION_WORD_WEIGHT = 0.1


def _extract_ngrams(text: str) -> dict[str, None]:
    """Return an ordered set, so that every process sums in the same order."""
    words = [f" {word} " for word in dict.fromkeys(_TOKEN.findall(text.casefold()))]
    return {word[i : i + size]: None for word in words for size in (3, 4, 5) for i in range(len(word) - size + 1)}


def _extract_words(text: str) -> list[str]:
    """Return the distinct words. A text without any has the empty word, which is similar to no other."""
    return list(dict.fromkeys(_WORD.findall(text.casefold()))) or [""]


class AnswerCorpus:
    """The distinct answers to one question."""

    def __init__(self, texts: Sequence[str], question_text: str) -> None:
        self._texts, self._question_text, columns = texts, question_text, dict[str, int]()
        ngram_sets = list(map(_extract_ngrams, texts))
        counts = np.array(list(map(len, ngram_sets)))
        indices = [columns.setdefault(ngram, len(columns)) for ngrams in ngram_sets for ngram in ngrams]
        weights, shape = np.repeat(np.maximum(counts, 1) ** -0.5, counts), (len(texts), len(columns) + 1)
        self._vectors = csr_array((weights, indices, [0, *counts.cumsum()]), shape)
        self._similarities: dict[int, Array] = {}
        self._squared_norms: Array = np.sign(counts)
        self.mean_similarities: Array = self._vectors @ self._vectors.mean(axis=0)

    @cached_property
    def language(self) -> str | None:
        import chardet

        return chardet.detect(" ".join(self._texts)[:_LANGUAGE_SAMPLE_LENGTH].encode())["language"]

    @cached_property
    def embeddings(self) -> Array:
        """A unit vector for each answer."""
        return load_bundled_encoder()(self._texts).astype(float)

    @cached_property
    def _word_index(self) -> tuple[Array, list[int], NDArray[np.intp]]:
        """A vector for each distinct word; its row for each word of each text; and the offset of each text's rows.

        The texts are the question and then the answers.
        """
        rows, word_lists = dict[str, int](), list(map(_extract_words, [self._question_text, *self._texts]))
        indices = [rows.setdefault(word, len(rows)) for words in word_lists for word in words]
        offsets = np.cumsum([0, *map(len, word_lists[:-1])])
        return load_bundled_encoder()(list(rows)).astype(float), indices, offsets

    def align_words(self, reference: str) -> tuple[Array, Array]:
        """Return each answer's (row) best cosine for each word of `reference` (column), and each word's weight.

        A short word has little weight, and so has one that could be copied from the question.
        """
        words, (vectors, indices, offsets) = _extract_words(reference), self._word_index
        cosines = np.maximum.reduceat((vectors @ load_bundled_encoder()(words).T)[indices], offsets)
        lengths = np.clip(list(map(len, words)), 1, _MAX_WORD_WEIGHT)
        return cosines[1:], lengths * (1 + _QUESTION_WORD_WEIGHT - cosines[0])

    def get_similarities(self, index: int) -> Array:
        """Return the cosine of the character n-grams of the answer at `index` and every answer."""
        if index not in self._similarities:
            self._similarities[index] = self._vectors @ self._vectors[index].toarray()
        return self._similarities[index]

    def get_covariances(self, indices: Sequence[int]) -> tuple[Array, list[Array]]:
        """Return the centred cosines: of each answer with itself, and of the answers at `indices` with every answer."""
        offsets = self.mean_similarities - self.mean_similarities.mean() / 2
        rows = [self.get_similarities(index) - offsets[index] - offsets for index in indices]
        return self._squared_norms - 2 * offsets, rows


load_corpus = lru_cache(CACHE_SIZE)(AnswerCorpus)
