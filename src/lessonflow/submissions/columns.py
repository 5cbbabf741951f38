"""Classify the columns of a class's table by their English, Danish or Dutch headings."""

import re
from dataclasses import dataclass
from itertools import pairwise

from lessonflow.submissions.labels import ANSWER_WORD, HEADING_NUMBER, QUESTION_WORD
from lessonflow.submissions.names import EMAIL, is_probable_name, tokenize_name

_PROMPT_PREFIX = (
    r"((what is|what's|enter|write|type|please enter|hvad er|skriv|indtast|wat is|geef) )?"
    r"((your|dit|din|je|jouw|uw|pupil'?s?|student'?s?|learner'?s?|elevens|elev|leerling) ?)?"
)
_HEADINGS_BY_ROLE = {
    "given": _PROMPT_PREFIX + r"(first ?name|given name|forename|fornavn|voornaam|roepnaam)",
    "infix": r"tussenvoegsel|middle name|mellemnavn",
    "surname": _PROMPT_PREFIX + r"(last ?name|surname|family name|efternavn|achternaam|familienaam)",
    "name": _PROMPT_PREFIX
    + r"(full |fulde |volledige |first and last |for- og efter|(volledige )?voor- en (achter|familie))?(name|navn|naam)"
    r"(( and | og | en | ?[&+/,] ?)(class|klasse|klas|surname|last ?name|efternavn|achternaam)"
    r"| of (the )?(pupil|student)| leerling)?"
    r"|(first ?name|fornavn|voornaam)( and | og | en | ?[&+/,] ?)(surname|last ?name|efternavn|achternaam)"
    r"|pupil|student|learner|elev|leerling|who are you|hvad hedder du|hoe heet je",
    "email": _PROMPT_PREFIX + r"(school )?(e-?mail|mail)[ -]?(address|adresse|adres)?",
    "number": rf"({_PROMPT_PREFIX}(pupil|student|candidate|sis user|sis login|user|elev|studie|leerling|studenten)"
    r" ?-?)?(id|id[ -]?(number|nummer)|number|nummer|nr|no)"
    r"|identifier|username|brugernavn|gebruikersnaam|uni-?login|#",
    "time": r"timestamp|tidsstempel|tijdstempel|(start|completion|last modified) time|starttidspunkt|begintijd"
    r"|(færdiggørelses|slut)tidspunkt|tidspunkt for (seneste ændring|færdiggørelse)|tijd van voltooien"
    r"|tijd van laatste wijziging|laatste wijzigingstijd"
    r"|started( on)?|completed|submitted( at| on)?|påbegyndt|gennemført|gestart op|voltooid",
    "state": r"state|tilstand",
    "other": _PROMPT_PREFIX
    + r"(class|group|groups|section|teacher|school|institution|department|phone|telephone|mobile|address"
    r"|date of birth|birthday|age|gender|sex|klasse|hold|gruppe|lærer|skole|afdeling|telefon|adresse|fødselsdato|cpr"
    r"|alder|køn|klas|groep|docent|instelling|telefoon|adres|geboortedatum|leeftijd|geslacht)( ?(number|nummer|name))?"
    r"|(which|what) class are you in|hvilken klasse går du i|in welke klas zit je"
    r"|((total|maximum|final|samlet|samlede|totale|totaal|antal|aantal|i alt) )*"
    r"(score|points?|marks?|grade|karakter|bedømmelse|cijfer|punten|beoordeling|total)( i alt)?( ?/ ?[\d.,]+)?"
    r"|date|dato|datum|time taken|duration|tidsforbrug|gebruikte tijd|attempt|forsøg|poging"
    r"|(teacher'?s? |quiz |feedback )?(notes?|comments?|remarks?|feedback"
    r"|noter|kommentarer?|opmerking(en)?)|quizfeedback"
    r"|status|grade posted time|grade can be changed|last modified"
    r"|(parent|guardian|forælder|ouder)('?s)?( ?(name|e-?mail|phone|navn|naam))?|n (in)?correct"
    r"|.* \[(score|feedback)\]|(points?|feedback|punten) - .*|q\. \d+ ?/[\d.,]+|(section|sis)[ _]?(sis[ _])?id"
    r"|(right answer|correct answer|korrekt svar|rigtigt svar|juiste? antwoord)( \d+)?",
}
_PATTERNS_BY_ROLE = {role: re.compile(f"(?:{pattern})") for role, pattern in _HEADINGS_BY_ROLE.items()}
RESPONSE_HEADING = re.compile(r"(?i)(?:response|svar|besvarelse|antwoord|answer) (\d+)")
_QUESTION_HEADING = re.compile(r"(?i)(?:question|spørgsmål|vraag) (\d+)")
GENERIC_ANSWER_HEADING = re.compile(
    r"(?i)((your|pupil'?s?|student'?s?)[ _]|online[ _]?)?"
    r"(answers?|responses?|text|essay|work|svar|besvarelse|tekst|antwoord)"
)
_LABEL_HEADING = re.compile(rf"(?i)(({QUESTION_WORD}|{ANSWER_WORD})\W*)?{HEADING_NUMBER}\W*( {ANSWER_WORD})?")
_NAME_WORD = re.compile(r"(?i)(name|navn|naam)\b")
_REMARK = re.compile(r"\((?![a-z]\)|\d)[^()]*\)(?=\W*$)")
"""A closing remark, such as "(optional)". "(a)" and "(2 marks)" belong to a question."""
MOODLE_PARTICIPANT = re.compile(r"[^\W\d_][^\d@]*?(\d+)")
"""The first cell in a row of Moodle's grading worksheet: "Participant 12" in the site's language."""
_MOODLE_IDENTIFIER = re.compile("Identifier|Identifikator|Identificatie")
_QUALIFIED_HEADING = re.compile(r".+\(\D+\)")
_QUESTION_TEXT = re.compile(
    r"(?i).*\?|\d.*|(q|question|task|exercise|part|spm|spørgsmål|opgave|vraag|opdracht|answer|svar|antwoord)\W*\d.*"
    r"|(explain|describe|name|why|how|what|forklar|beskriv|leg|beschrijf) .*"
)
_GRADING_WORDS = frozenset({"score", "point", "points", "punten", "mark", "marks", "grade", "feedback"})
_CANVAS_HEADING_PAIR = re.compile(r"\d+: .*\n\d+\.\d+( \d+)*$")
_TASK_LABEL = re.compile(r"(?i)(q|question|task|exercise|spørgsmål|opgave|vraag|opdracht)\W*\d")
_TIMESTAMP = re.compile(r"\d{1,4}[-/.]\d\d?[-/.]\d{1,4}[ T]\d\d?[:.]\d\d.*")


@dataclass(frozen=True)
class ColumnRoles:
    name: list[str]
    id: str
    answers: list[str]
    ambiguous: list[str]
    """Columns that may or may not hold answers."""
    name_candidates: list[str]
    """Columns whose values resemble names, although the heading does not indicate names."""
    is_form: bool
    is_known_header: bool
    """Whether every heading is exactly a known one, so that no role and no question number is a guess."""
    is_moodle_worksheet: bool = False


def _infer_role_from_heading(heading: str) -> str:
    words = re.sub(r"[?:*. ]+$", "", _REMARK.sub("", heading.casefold().replace("’", "'").replace("_", " ")))
    # Microsoft Forms numbers a duplicate heading: "Name2".
    words = re.sub(r"(?<=name|navn|naam|mail)\d$", "", " ".join(words.split()))
    return next((role for role, pattern in _PATTERNS_BY_ROLE.items() if pattern.fullmatch(words)), "")


def _find_grading_columns(labels: dict[str, str]) -> dict[str, str]:
    """Map each grading column, such as "Points - Why?" or "Why? [Feedback]", to its question's column."""
    words = {column: tuple(tokenize_name(label)) for column, label in labels.items()}
    columns_by_words = {heading_words: column for column, heading_words in words.items() if heading_words}
    # In Canvas, the points column follows a question such as "101: Why?" and has the maximum as its heading.
    return {
        column: previous_column
        for previous_column, column in pairwise(labels)
        if _CANVAS_HEADING_PAIR.match(f"{previous_column}\n{column}")
    } | {
        column: columns_by_words[question_words]
        for column, heading_words in words.items()
        for word, question_words in ((heading_words[:1], heading_words[1:]), (heading_words[-1:], heading_words[:-1]))
        if question_words in columns_by_words and _GRADING_WORDS.issuperset(word)
    }


def _classify_moodle_worksheet(header: list[str], rows: list[dict[str, str]]) -> ColumnRoles | None:
    """Recognize the worksheet by its layout, which is the same in every language. Return None for any other table."""
    # "Last modified (submission)" and "Last modified (grade)" enclose the only column with answers.
    modified_indexes = [index for index, column in enumerate(header) if _QUALIFIED_HEADING.fullmatch(column)]
    matches = [MOODLE_PARTICIPANT.fullmatch(row[header[0]]) for row in rows]
    prefixes = {match and match[0].removesuffix(match[1]) for match in matches}
    if len(header) < 6 or not modified_indexes or len(prefixes) != 1 or None in prefixes:
        return None
    has_modified_pair = (
        len(modified_indexes) == 2 and len({header[index].split()[0] for index in modified_indexes}) == 1
    )
    if not (has_modified_pair and modified_indexes[0] > 3 and modified_indexes[1] - modified_indexes[0] < 3) and not (
        _MOODLE_IDENTIFIER.fullmatch(header[0])
    ):
        return None
    emails = [column for column in header if _infer_role_from_values("", [row[column] for row in rows]) == "email"]
    is_anonymous = not emails and _infer_role_from_heading(header[1]) != "name"
    answers = header[modified_indexes[0] + 1 : modified_indexes[-1]]
    return ColumnRoles(
        header[:1] if is_anonymous else header[1:2],
        next(iter(emails), ""),
        answers,
        [],
        [],
        is_form=True,
        is_known_header=all(map(GENERIC_ANSWER_HEADING.fullmatch, answers)),
        is_moodle_worksheet=True,
    )


def classify_columns(labels: dict[str, str], rows: list[dict[str, str]]) -> ColumnRoles:
    return _classify_moodle_worksheet(list(labels), rows) or _classify_by_headings(labels, rows)


def _classify_by_headings(labels: dict[str, str], rows: list[dict[str, str]]) -> ColumnRoles:
    header, grading_columns = list(labels), _find_grading_columns(labels)
    values = {
        column: [cell for row in rows if (cell := row[column]) not in ("", "-", "anonymous")] for column in header
    }
    roles = {
        column: _infer_role_from_heading(label) or _infer_role_from_values(label, values[column])
        for column, label in labels.items()
    }
    roles |= dict.fromkeys(grading_columns, "other")

    def find_fullest_column(role: str) -> list[str]:
        candidates = [column for column in header if roles[column] == role and values[column]]
        return [max(candidates, key=lambda column: len(values[column]))] if candidates else []

    is_form = "time" in roles.values()
    # In Moodle "State" is the attempt's status. Elsewhere it may be a question about a state of matter.
    if not is_form:
        roles |= {column: "" for column in header if roles[column] == "state"}
    name_columns = find_fullest_column("name")
    if find_fullest_column("surname") and (find_fullest_column("given") or name_columns):
        name_columns = (
            (find_fullest_column("given") or name_columns)
            + find_fullest_column("infix")
            + find_fullest_column("surname")
        )
    name_columns = name_columns or find_fullest_column("given") or find_fullest_column("surname")
    # One learner's own sheet, with "Name:" above the questions.
    if name_columns and all(map(_TASK_LABEL.match, values[name_columns[0]])):
        name_columns = []
    # In Microsoft Forms this column is the response number.
    if is_form and labels[header[0]].casefold() == "id":
        roles[header[0]] = "other"
    id_column = next(iter(find_fullest_column("email") or find_fullest_column("number")), "")
    # Moodle puts each question's text beside its response.
    response_numbers = {match[1] for column in header if (match := RESPONSE_HEADING.fullmatch(labels[column]))}
    question_columns = {
        column
        for column in header
        if (match := _QUESTION_HEADING.fullmatch(labels[column])) and match[1] in response_numbers
    }
    unclassified = [column for column in header if not roles[column] and column not in question_columns]
    labelled_answers = [
        column
        for column in unclassified
        if RESPONSE_HEADING.fullmatch(column) or GENERIC_ANSWER_HEADING.fullmatch(column)
    ]
    # Short headings are ambiguous, because teachers add their own columns, also to a form's sheet.
    answers = [
        column
        for column in unclassified
        if column in (*labelled_answers, *grading_columns.values())
        or _QUESTION_TEXT.fullmatch(column)
        or len(column.split()) >= (3 if is_form else 5)
        or len(unclassified) == 1
    ]
    ambiguous = [column for column in unclassified if column not in answers and values[column]]
    name_candidates = [
        column
        for column in unclassified
        if column not in labelled_answers and (_are_mostly_names(values[column]) or _NAME_WORD.search(column))
    ]
    is_known_header = all(
        _LABEL_HEADING.fullmatch(column) or GENERIC_ANSWER_HEADING.fullmatch(column) for column in answers
    )
    return ColumnRoles(name_columns, id_column, answers, ambiguous, name_candidates, is_form, is_known_header)


def _infer_role_from_values(heading: str, values: list[str]) -> str:
    if values and all(map(EMAIL.fullmatch, values)):
        return "email"
    return "time" if values and not _QUESTION_TEXT.fullmatch(heading) and all(map(_TIMESTAMP.fullmatch, values)) else ""


def _are_mostly_names(values: list[str]) -> bool:
    names = {value for value in values if len(value) > 1 and is_probable_name(value, min_words=1) and value[-1] != "."}
    return len(names) > 0.7 * len(values)
