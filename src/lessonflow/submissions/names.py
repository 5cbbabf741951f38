"""Detect and normalize personal names in file names and in text."""

import re
import unicodedata

WORD = re.compile(r"[^\W_]+")
EMAIL = re.compile(r"(?<![\w.+-])[\w.+-]+@[\w-]+(?:\.[\w-]+)+")
NAME_LABEL = r"(?:(?:full |first |pupil |student |elev|voor)?(?:name|navn|naam)|pupil|student|elev|leerling)"
_LABELLED_NAME = re.compile(
    rf"(?im)^[\s*#]*{NAME_LABEL}[ *]*[:|][ *_]*(?:<u>)?([^\W\d_]+(?:[ '’-][^\W\d_]+){{0,4}})(:?)"
)
_NAME_PARTICLES = {"van", "von", "de", "der", "den", "ter", "ten", "af", "al", "el", "la", "le", "di", "da", "bin"}
_TRANSLITERATIONS = str.maketrans({"ø": "o", "æ": "ae", "ł": "l", "đ": "d"})


def normalize_word(word: str) -> str:
    """Remove letter case and accents, as a school's system does in a file name."""
    if word.isascii():
        return word.lower()
    return re.sub("[\u0300-\u036f]", "", unicodedata.normalize("NFKD", word.casefold().translate(_TRANSLITERATIONS)))


def tokenize_name(name: str) -> list[str]:
    return [normalize_word(word) for word in WORD.findall(name)]


def build_canvas_slugs(name: str) -> set[str]:
    """Return the slugs that Canvas may derive from `name`: the surname first, without separators."""
    variants = (tokenize_name(name), tokenize_name(_remove_non_ascii(name)))
    return {
        "".join(words[split_index:] + words[:split_index]) for words in variants for split_index in range(len(words))
    }


def _remove_non_ascii(text: str) -> str:
    """A Canvas quiz drops non-ASCII letters from a name."""
    return text.encode("ascii", "ignore").decode()


def is_probable_name(text: str, min_words: int = 2) -> bool:
    words = [word for word in re.split(r"[\s,_]+", text.strip()) if word not in _NAME_PARTICLES]
    return min_words <= len(words) <= 4 and all(
        word[:1].isupper() and not re.search(r"[\d?!:]", word) for word in words
    )


def find_labelled_name(text: str) -> str:
    """Return the name after a label such as "Name:" at the start of `text`, or an empty string."""
    if not (match := _LABELLED_NAME.search(text[:300])):
        return ""
    name = match[1].rpartition(" ")[0] if match[2] else match[1]  # The last word is the next label.
    return name if is_probable_name(name, min_words=1) else ""


def find_name_for_slug(slug: str, text: str) -> str:
    """Return the name in `text` from which Canvas derived `slug`, or an empty string."""
    words = WORD.findall(f"{text[:600]} {text[-200:]}")
    for start, word in enumerate(words):
        if word[0].isupper() and (normalize_word(word) in slug or _remove_non_ascii(word).lower() in slug):
            for end in range(start + 2, start + 6):
                if slug in build_canvas_slugs(name := " ".join(words[start:end])):
                    return name
    return ""
