"""Helpers that build a roster from in-memory files."""

import json

from lessonflow.submissions import Roster, read_submission_files
from support import samples

CONFIRMED = {"answers": {"columns": "confirm"}}


def build_roster(files, **decisions):
    data = {name: text.encode() if isinstance(text, str) else text for name, text in files.items()}
    return Roster(
        [file for name in data for file in read_submission_files(name, data[name])], json.loads(json.dumps(decisions))
    )


def get_learner_texts(files, **decisions):
    """Return each learner's ID and text by name. The roster must have no open questions."""
    roster = build_roster(files, **decisions)
    roster.check()
    return {record["name"]: (record["id"], record["text"]) for record in roster.to_records()}


def zip_files(files):
    return samples.build_zip(**files)


def get_questions(files, **decisions):
    return {question.key: list(question.options) for question in build_roster(files, **decisions).questions}


MOODLE_ZIP = zip_files(
    {
        "Ada Lovelace_101_assignsubmission_file_/essay.docx": samples.build_docx("It turns."),
        "Ada Lovelace_101_assignsubmission_file_/photo.png": samples.build_image(),
        "Søren Ek_102_assignsubmission_onlinetext/onlinetext.html": "<p>It lifts.</p>",
        "Cy Young_103_assignsubmission_file_essay.docx": b"broken",
        "Di Prince_104_assignsubmission_file_/": b"",
        "__MACOSX/._essay.docx": b"x",
    }
)
