"""Redact a learner's own name, email address and ID from their text, without changing their answer."""

import re
from collections.abc import Iterable

from lessonflow.submissions.names import EMAIL, NAME_LABEL, WORD, normalize_word, tokenize_name

_INTRODUCTION = re.compile(
    rf"(?i)(\b{NAME_LABEL}[ *]*[:|]|\b(name is|i(?=,)|i am|i['’]m|jeg hedder|mit navn er|ik heet|ik ben|mijn naam is"
    r"|written by|skrevet af|regards|hilsen|mvh|groeten|groetjes),?)[\s*_]*(<u>)?$"
)
_NAME_SEPARATOR = re.compile(r"[ ,._'’-]{1,2}|,? [A-Z]\.? ")
_SIGNATURE_PREFIX = re.compile(r"(?i)([.!?]\s+[-–—/~]|\b(best|thanks|from|love|sincerely|fra|van),|\n[-–—/~]?)\s*$")


class IdentityRedactor:
    def __init__(self, names: Iterable[str], ids: Iterable[str], is_name_certain: bool) -> None:
        """`is_name_certain` is false if the name comes from a file name, which may be the essay's title."""
        self._ids = [identifier for identifier in ids if len(identifier) > 4]
        mailboxes = (identifier.partition("@")[0] for identifier in self._ids if "@" in identifier)
        tokenized_names = [(name, tokenize_name(name.partition("@")[0])) for name in (*names, *mailboxes)]
        self._name_words = {word for _, words in tokenized_names for word in words if len(word) > 1 and word.isalpha()}
        self._is_name_certain = is_name_certain

    def __call__(self, text: str, is_cell: bool = False) -> str:
        text = EMAIL.sub(self._redact_address, text) if "@" in text else text
        for identifier in self._ids:
            if identifier in text:
                text = re.sub(rf"(?<![\w.,]){re.escape(identifier)}(?![.,]?\w)", "[id]", text)
        if not any(map(normalize_word(text).__contains__, self._name_words)):
            return text
        word_groups: list[list[re.Match[str]]] = []
        for word in WORD.finditer(text):
            if normalize_word(word[0]) in self._name_words:
                if word_groups and _NAME_SEPARATOR.fullmatch(text, word_groups[-1][-1].end(), word.start()):
                    word_groups[-1].append(word)
                else:
                    word_groups.append([word])
        segments, position = [], 0
        for word_group in word_groups:
            if self._is_name(text, word_group, is_cell):
                segments += [text[position : word_group[0].start()], "[name]"]
                position = word_group[-1].end()
        return "".join([*segments, text[position:]])

    def _redact_address(self, match: re.Match[str]) -> str:
        mailbox = normalize_word(match[0].partition("@")[0])
        is_own_address = match[0].casefold() in map(str.casefold, self._ids)
        return (
            "[address]"
            if is_own_address or any(len(word) > 2 and word in mailbox for word in self._name_words)
            else match[0]
        )

    def _is_name(self, text: str, word_group: list[re.Match[str]], is_cell: bool) -> bool:
        word, start, end = word_group[0][0], word_group[0].start(), word_group[-1].end()
        preceding_text, following_text = text[max(0, start - 40) : start], text[end : end + 40]
        if (introduction := _INTRODUCTION.search(preceding_text)) and (word[0].isupper() or not introduction[2]):
            return True
        if len({normalize_word(part[0]) for part in word_group}) > 1:
            return self._is_name_certain or (word[0].isupper() and word_group[-1][0][0].isupper())
        is_at_start, is_at_end = not WORD.search(preceding_text), not WORD.search(following_text)
        if is_at_start and is_at_end:
            return False  # The name is the whole answer.
        is_on_own_line = re.search(r"(^|\n)\W*$", preceding_text) and re.match(r"\W*(\n|$)", following_text)
        if is_on_own_line and (is_at_start or is_at_end) and not is_cell:
            return True  # The name is a heading or a signature.
        # Keep any other single name, because it may be part of the answer: a Henry may write about Henry VIII.
        return is_at_end and word[0].isupper() and bool(_SIGNATURE_PREFIX.search(preceding_text))
