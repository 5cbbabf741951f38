"""Split a learner's work by question. Where the split is uncertain, a question gets the whole work."""

import re
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import Any, NamedTuple

from lessonflow.files.content import get_image_digests
from lessonflow.languages import Phrase
from lessonflow.submissions.labels import (
    ANSWER_WORD,
    NUMBER,
    PART_LETTER,
    QUESTION_WORD,
    Label,
    are_related,
    find_heading_label,
    is_within,
    parse_label,
)

_MAX_PREAMBLE_LENGTH = 300
"""More text before the first number may be an answer, and the numbers a list inside it."""
_MARKUP = r"(?:\*\*|</?u>|</?mark>)*"
_LABEL_LINE = re.compile(
    rf"(?im)^(?:#+ )?{_MARKUP}(?:(?P<word>{QUESTION_WORD}|{ANSWER_WORD})\.? ?|\()?"
    rf"(?:(?P<number>{NUMBER})| *\(?(?P<letter>{PART_LETTER})(?=[.)]))"
    rf"{_MARKUP}(?P<end>[.:)]+| [|–-](?= )|){_MARKUP}(?:[ \t]+|$|(?<=[:)])|(?<=\.)(?=[^\W\d_]))"
)
_INLINE_LETTER = re.compile(rf"(?i)\(?({PART_LETTER})\)[ \t]*")
"""A part's letter on the line of its question's number, as in "3. a) Yes"."""
_QUESTION_ONLY = re.compile(
    r"(?is)(.*\?|.*[(\[]\d+ ?(marks?|points?|punte?n?|p)?[)\]]"
    r"|(explain|describe|name|state|give|calculate|forklar|beskriv|nævn|beregn|leg|beschrijf|noem|bereken) [^.\n]*\.?)"
    r"(</u>|</mark>|[\s*_.…])*"
)
_REFERENCE = re.compile(rf"(?i)\b{QUESTION_WORD}\.? ?{NUMBER}")
_PASSAGE_INTRODUCTION = re.compile(
    r"(?im)^\W*(section|part|text|source|read|use|study|del|tekst|kilde|læs|brug|deel|bron|lees|gebruik)\b"
    r"|\b(questions|spørgsmålene|vragen)\b|^[^\n]{200}"
)
_IMAGE_PLACEHOLDER = re.compile(r"\[picture (\d{1,3})\]")
_PAGE_LINE = re.compile(r"(?m)^\[(?:page|slide) [^\]\n]+\]$\n?")
_PAGE_IMAGE = re.compile(r"(?m)^\[picture \d{1,3}\](?=\n\n\[page |\Z)")
"""An image that ends a page or a file. It may be a rendering of that whole page."""
_PART_LINE = re.compile(r"(?:\A|\n\n)\[part \d+\]\n")
_FOOTNOTE = re.compile(r"(?m)^(\[note \d+\]) .*\n?")


@dataclass(frozen=True)
class WorkPart:
    """One learner's answer to one question."""

    text: str
    """Its image placeholders are numbered as in `pictures`."""
    pictures: tuple[str, ...] = ()
    is_whole: bool = False
    """Whether this is the whole work, because the answer could not be located in it."""

    @property
    def is_blank(self) -> bool:
        return not self.text.strip()

    def to_record(self) -> dict[str, Any]:
        return {"text": self.text, "pictures": list(self.pictures)}


class ColumnCheck(NamedTuple):
    errors: list[Phrase]
    notes: list[Phrase]


class _Section(NamedTuple):
    label: Label
    """Empty for text that may belong to any question."""
    text: str
    heading: str = ""


class _Marker(NamedTuple):
    """A label at the start of a line."""

    label: Label
    style: str
    start: int
    end: int
    is_letter: bool = False


def split_work(
    record: Mapping[str, Any], questions: Sequence[str], image_questions: Mapping[str, Collection[str]] | None = None
) -> dict[str, WorkPart]:
    """Return the answer to each of `questions` in a learner's `record`.

    `image_questions` has, by image digest, the questions that are answered in that image. An image that neither it
    nor the text assigns to a question goes to all of them.
    """
    digests, labels = get_image_digests(record), {question: parse_label(question) for question in questions}
    answers = _select_answers(record, list(labels.values()))
    sections, whole_text = list(_iter_sections(answers, list(labels.values()))), record["text"]
    if len(answers) < len(record.get("answers", ())):
        whole_text = "\n\n".join(f"{answer.heading}\n{answer.text}".strip() for answer in answers)
    shared_texts = [section.text for section in sections if not section.label]
    has_shared_text = any(_remove_placeholders(text) for text in shared_texts)
    shared_images = [match for text in shared_texts for match in _IMAGE_PLACEHOLDER.finditer(text)]

    def build_part(question: str) -> WorkPart:
        own_sections, texts, has_own_image = _select_sections(sections, labels[question]), [], False
        for section in own_sections:
            texts.append(f"{section.heading}\n{section.text}" if own_sections[1:] and section.text else section.text)
        if has_shared_text:
            texts += shared_texts
        else:
            for match in shared_images:
                located = (image_questions or {}).get(_get_digest(match, digests)) or ()
                has_own_image |= question in located
                texts += [match[0]] if question in located or not located else []
        if not own_sections and not has_own_image:
            return _create_part(whole_text, digests, is_whole=len(labels) > 1)
        return _create_part("\n\n".join(filter(None, map(str.strip, texts))), digests)

    return {question: build_part(question) for question in labels}


def split_test(text: str, questions: Sequence[str]) -> dict[str, str]:
    """Return each question's text with the test's introduction, or all of `text` where that is uncertain."""
    labels = {question: parse_label(question) for question in questions}
    markers = _select_markers(text, list(labels.values()), (), is_test=True)
    ends = [*(marker.start for marker in markers[1:]), len(text)]
    sections = [_Section(marker.label, text[marker.start : end]) for marker, end in zip(markers, ends, strict=False)]
    # A passage between two questions may introduce those after it.
    passages = {index for index, section in enumerate(sections) if _has_trailing_passage(section.text)}

    def build_text(label: Label) -> str:
        indexes = {index for index, section in enumerate(sections) if are_related(section.label, label)}
        if not indexes:
            return text
        # Earlier parts of a question, and questions that it names, hold data that it may need.
        indexes |= {
            index for index in range(max(indexes)) if sections[index].label[:-1] == label[:-1] and label[-1].isalpha()
        }
        references = [parse_label(match[0]) for index in indexes for match in _REFERENCE.finditer(sections[index].text)]
        indexes |= {
            index
            for index, section in enumerate(sections)
            if any(are_related(section.label, reference) for reference in references)
        }
        indexes |= {max((index for index in passages if index < max(indexes)), default=max(indexes))}
        return (text[: markers[0].start] + "".join(sections[index].text for index in sorted(indexes))).strip()

    return {question: build_text(label) for question, label in labels.items()}


def _has_trailing_passage(text: str) -> bool:
    return bool(_PASSAGE_INTRODUCTION.search(text.partition("\n")[2]))


def find_unassigned_images(record: Mapping[str, Any], questions: Sequence[str]) -> list[str]:
    """Return the digests of the images that `split_work` gives to every question, unless `image_questions` has them."""
    labels = list(map(parse_label, questions))
    sections = _iter_sections(_select_answers(record, labels), labels)
    texts = [section.text for section in sections if not section.label]
    if len(set(questions)) < 2 or any(map(_remove_placeholders, texts)):
        return []
    return list(_create_part("".join(texts), get_image_digests(record)).pictures)


def check_columns(records: Iterable[Mapping[str, Any]], questions: Sequence[str]) -> ColumnCheck:
    """Compare the question numbers of the tables' columns with the `questions` of a rubric."""
    labels, errors, notes = list(map(parse_label, questions)), list[Phrase](), list[Phrase]()
    layouts = dict.fromkeys(
        tuple((answer["table"], answer["heading"], answer["question"]) for answer in record.get("answers", ()))
        for record in records
    )
    for layout in layouts:
        columns = [(table, heading, number) for table, heading, number in layout if table and number]
        if not columns or _is_single_answer([number for _, _, number in columns], labels):
            continue
        column_labels = [parse_label(number) for _, _, number in columns]
        if len(columns) == len(layout):  # Otherwise the learner's other files may hold the answer.
            errors += [
                Phrase("work.questionWithoutColumn", question=question, table=columns[0][0])
                for question, label in zip(questions, labels, strict=True)
                if not any(are_related(label, column_label) for column_label in column_labels)
            ]
        for (table, heading, number), column_label in zip(columns, column_labels, strict=True):
            if not any(are_related(label, column_label) for label in labels):
                # If columns are numbered by position, a surplus one means that the others may be shifted.
                phrases = notes if find_heading_label(heading) == number else errors
                phrases.append(Phrase("work.columnWithoutQuestion", column=heading[:80], table=table, question=number))
    return ColumnCheck(list(dict.fromkeys(errors)), list(dict.fromkeys(notes)))


def _is_single_answer(numbers: Sequence[str], labels: Sequence[Label]) -> bool:
    return len(set(numbers)) == len(set(labels)) == 1


def _select_answers(record: Mapping[str, Any], labels: Sequence[Label]) -> list[_Section]:
    """Return the record's files and cells, without the columns that match none of `labels`."""
    if not (answers := record.get("answers")):
        return [_Section((), text) for text in _PART_LINE.split(record["text"]) if text]
    is_single_answer = _is_single_answer([answer["question"] for answer in answers if answer["question"]], labels)
    sections = []
    for answer in answers:
        label = labels[0] if is_single_answer and answer["question"] else parse_label(answer["question"])
        if any(are_related(label, other) for other in labels):
            sections.append(_Section(label, answer["text"], answer["heading"]))
        elif not (label and answer["table"]):
            sections.append(_Section((), answer["text"]))
    return sections


def _iter_sections(answers: Iterable[_Section], labels: Sequence[Label]) -> Iterator[_Section]:
    for answer in answers:
        yield from (labels[1:] and _split_text(answer.text, labels, answer.label)) or [answer]


def _select_sections(sections: Sequence[_Section], label: Label) -> list[_Section]:
    """Return the sections of `label` and of its parts, or else those of the question that it is a part of."""
    return [section for section in sections if is_within(section.label, label)] or [
        section for section in sections if is_within(label, section.label)
    ]


def _split_text(text: str, labels: Sequence[Label], parent: Label = ()) -> list[_Section]:
    """Split `text` at its labels, or return no sections if they are ambiguous. `parent` is the label of all `text`."""
    footnotes = {match[1]: match[0].strip() for match in _FOOTNOTE.finditer(text)}
    text = _FOOTNOTE.sub("", text).rstrip()
    if not (markers := _select_markers(text, labels, parent)):
        return []
    page_starts = [0, *(match.start() for match in _PAGE_LINE.finditer(text))]
    page_images = [
        (max(start for start in page_starts if start <= match.start()), match.end(), match[0])
        for match in _PAGE_IMAGE.finditer(text)
    ]
    sections = []
    for marker, end in zip(markers, [*(marker.start for marker in markers[1:]), len(text)], strict=True):
        body = _PAGE_LINE.sub("", text[marker.end : end]).strip()
        if _QUESTION_ONLY.fullmatch(_remove_placeholders(body)) and end < len(text):
            return []  # The questions are listed first, and the answers follow them.
        images = [image for first, last, image in page_images if first < end <= last and image not in body]
        notes = [note for reference, note in footnotes.items() if reference in body]
        heading = _PAGE_LINE.sub("", text[marker.start : marker.end]).strip()
        if not body and not any(is_within(label, marker.label) for label in labels):
            body = heading  # In "1 (b)", the letter is the chosen option.
        sections.append(_Section(marker.label, "\n".join([body, *notes, *images]).strip(), heading))
    sections = _attach_stems(sections)
    leading_images = [match[0] for match in _IMAGE_PLACEHOLDER.finditer(text, 0, markers[0].start)]
    return [*sections, *(_Section((), image) for image in leading_images)]


def _attach_stems(sections: Sequence[_Section]) -> list[_Section]:
    """Prepend the text between "3." and "a)" to each part of question 3, and keep no section for it."""
    stems = {
        section.label: section.text
        for section, following in pairwise(sections)
        if following.label[:-1] == section.label
    }
    return [
        section._replace(text=f"{stems.get(section.label[:-1], '')}\n{section.text}".strip())
        for section in sections
        if section.label not in stems
    ]


def _select_markers(text: str, labels: Sequence[Label], parent: Label, *, is_test: bool = False) -> list[_Marker]:
    """Return the markers at which `text` can be split for certain."""
    candidates = list(_iter_markers(text))
    numbered = [
        marker
        for marker in candidates
        if not parent and not marker.is_letter and any(_is_marker_of(marker, label) for label in labels)
    ]
    worded = [marker for marker in numbered if marker.style == "word"]
    if worded and (worded[0] is numbered[0] or len({marker.label for marker in worded}) > 1):
        numbered = worded
    elif _has_duplicates(numbered):  # A list inside an answer may be punctuated differently.
        numbered = [marker for marker in numbered if marker.style == numbered[0].style]
    # A test may begin with a long passage, but all its questions are there.
    if is_test:
        if _has_duplicates(numbered) or {label[:1] for label in labels} != {marker.label[:1] for marker in numbered}:
            return []
    elif numbered and not _is_reliable_numbering(text, numbered, labels):
        return []
    outer_markers = numbered if not parent else [_Marker(parent, "", 0, 0)]
    markers = []
    for marker, end in zip(outer_markers, [*(other.start for other in outer_markers[1:]), len(text)], strict=False):
        letters = [other for other in candidates if other.is_letter and marker.end <= other.start < end]
        markers += [marker, *_select_part_markers(text, marker, letters, labels)]
    return markers if not parent or markers[1:] else []


def _select_part_markers(
    text: str, marker: _Marker, letters: Sequence[_Marker], labels: Sequence[Label]
) -> list[_Marker]:
    """Return the markers such as "b)" after `marker` for which the rubric has a question of its own."""
    inline = _INLINE_LETTER.match(text, marker.end)
    if inline and all(letter.start != marker.end for letter in letters):
        letters = [_Marker((inline[1].lower(),), "", marker.end, inline.end(), True), *letters]
    parent = marker.label[:-1] if marker.label[1:] and marker.label[-1].isalpha() else marker.label
    parts = [letter._replace(label=parent + letter.label) for letter in letters]
    parts = [part for part in parts if any(is_within(label, part.label) for label in labels)]
    expected = {label[: len(parent) + 1] for label in labels if label != parent and is_within(label, parent)}
    is_complete = expected <= {part.label for part in (marker, *parts)}
    return parts if (is_complete or marker.label != parent) and not _has_duplicates([marker, *parts]) else []


def _iter_markers(text: str) -> Iterator[_Marker]:
    for match in _LABEL_LINE.finditer(text.replace("\u00a0", " ")):
        label = parse_label(match["number"] or match["letter"])
        # A number without punctuation begins an answer, such as "2 kg".
        if match["word"] or match["end"] or label[1:]:
            style = "word" if match["word"] else match["end"].strip() or ")" * match["number"].endswith(")")
            yield _Marker(label, style, match.start(), match.end(), bool(match["letter"]))


def _is_marker_of(marker: _Marker, question: Label) -> bool:
    """A label such as 2.5 or 2x must be in the rubric, as it could be a decimal or a term."""
    return is_within(question, marker.label) or (
        is_within(marker.label, question) and bool(marker.style) and "a" <= marker.label[len(question)] <= "i"
    )


def _has_duplicates(markers: Sequence[_Marker]) -> bool:
    return len({marker.label for marker in markers}) < len(markers)


def _is_reliable_numbering(text: str, markers: Sequence[_Marker], labels: Sequence[Label]) -> bool:
    """Return whether `markers` label the questions, and are not a list, an ordinal or a remark inside one answer."""
    preamble = _remove_placeholders(text[: markers[0].start])
    numbers, expected = (
        {tuple(filter(str.isdigit, label)) for label in group}
        for group in ([marker.label for marker in markers], labels)
    )
    has_enough_markers = len(numbers) >= min(2, len(expected))
    if markers[0].style == "word":
        return has_enough_markers or ("\n" not in preamble and len(preamble.split()) < 4)
    introduces_list = len(preamble) > _MAX_PREAMBLE_LENGTH or (preamble.endswith(":") and len(preamble.split()) > 3)
    return has_enough_markers and not introduces_list and not _has_duplicates(markers)


def _remove_placeholders(text: str) -> str:
    return _IMAGE_PLACEHOLDER.sub("", _PAGE_LINE.sub("", text)).strip()


def _get_digest(placeholder: re.Match[str], digests: Sequence[str]) -> str:
    """Return an empty string for an image past the limit, and for a placeholder that the learner has typed."""
    return digests[index] if 0 <= (index := int(placeholder[1]) - 1) < len(digests) else ""


def _create_part(text: str, digests: Sequence[str], *, is_whole: bool = False) -> WorkPart:
    numbers: dict[str, int] = {}

    def renumber_placeholder(match: re.Match[str]) -> str:
        digest = _get_digest(match, digests)
        return f"[picture {numbers.setdefault(digest, len(numbers) + 1)}]" if digest else "[picture]"

    return WorkPart(_IMAGE_PLACEHOLDER.sub(renumber_placeholder, text), tuple(numbers), is_whole)
