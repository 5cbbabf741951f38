import re
from string import Formatter

import pytest

from lessonflow.languages import LANGUAGES, Phrase, load_phrases, translate
from support.lab import ROOT

ENGLISH_PHRASES = load_phrases("en")


def get_placeholders(text):
    return {name for _, name, _, _ in Formatter().parse(text) if name}


@pytest.mark.parametrize("language", LANGUAGES[1:])
def test_translation_has_the_same_keys_and_placeholders_as_english(language):
    assert {key: get_placeholders(text) for key, text in load_phrases(language).items()} == {
        key: get_placeholders(text) for key, text in ENGLISH_PHRASES.items()
    }


def test_no_phrase_key_is_unused_or_undefined():
    source_paths = [path for suffix in ("py", "ts", "tsx") for path in (ROOT / "src").rglob(f"*.{suffix}")]
    source = "\n".join(path.read_text() for path in source_paths if "node_modules" not in path.parts)
    literal_keys = set(re.findall(r"""["'`](\w+\.[\w.]+)["'`]""", source))
    # The prefixes of interpolated keys, as in f"key.{name}".
    key_prefixes = tuple(re.findall(r"""["'`](\w+\.[\w.]*)\$?\{""", source))
    assert [key for key in ENGLISH_PHRASES if key not in literal_keys and not key.startswith(key_prefixes)] == []
    assert set(re.findall(r"""(?:Phrase\(|say\(\w+, )\s*"([\w.]+)\"""", source)) - ENGLISH_PHRASES.keys() == set()


def test_translate_localizes_nested_phrases_and_numbers_in_an_exception():
    error = ValueError(Phrase("form.line", label="Svar", value=Phrase("form.tooLong", most=200_000)))
    assert (str(error), translate(error, "da")) == (
        "Svar: an answer has at most 200,000 characters.",
        "Svar: et svar må højst have 200.000 tegn.",
    )
