"""Check published answers: python tests/benchmarks/answers.py STACK_FIXTURES OATUTOR_DIRECTORY [--tuning] [--list]

STACK_FIXTURES is tests/fixtures/answertestfixtures.class.php of maths/moodle-qtype_stack. OATUTOR_DIRECTORY is a copy
of CAHLR/OATutor-Content. A hash of the key splits the cases into a tuning half and a held-out half, which is the default.

STACK gives a reply, a key and a verdict. OATutor gives keys, each of which is typed back as a right answer, and the
distractors of its multiple-choice steps, which are wrong answers.
"""

import argparse
import hashlib
import json
import re
import statistics
import time
from collections import Counter
from pathlib import Path
from typing import NamedTuple

from lessonflow.answers import AnswerKey, AnswerKeyError, check_answer, load_libraries

PHP_STRING = r"""(?:'((?:[^'\\]|\\.)*)'|"((?:[^"\\]|\\.)*)")"""
STACK_ROW = re.compile(r"\[\s*" + r",\s*".join([PHP_STRING] * 4) + r",\s*(-?\d)")
STACK_FORMS = {"AlgEquiv": None, "FacForm": "factored", "Expanded": "expanded", "LowestTerms": "simplified"}
DOCUMENTED_NAMES = re.compile(
    r"(?:arc|a)?(?:sin|cos|tan)h?|sec|csc|cot|sqrt|abs|exp|ln|log|pi|theta|alpha|beta|frac|left|right|times|cdot"
)


class Case(NamedTuple):
    source: str
    key: AnswerKey
    reply: str
    is_right: bool


def convert_maxima(text):
    return re.sub(r"\blog\(", "ln(", re.sub(r"%(pi|e)\b", r"\1", text))


def iter_stack_cases(path):
    for match in STACK_ROW.finditer(path.read_text()):
        name, option, reply, answer = (convert_maxima(match[index] or match[index + 1] or "") for index in (1, 3, 5, 7))
        # -2 and -3 mark a case on which STACK itself is known to be wrong, and -1 an invalid case.
        if (is_right := {"1": True, "-3": True, "0": False, "-2": False}.get(match[9])) is None:
            continue
        if name in STACK_FORMS:
            answer = reply if name in ("Expanded", "LowestTerms") else answer  # These tests ignore the key.
            key = AnswerKey("expression", (answer,), required_form=STACK_FORMS[name])
        elif name in ("NumRelative", "UnitsRelative") and re.fullmatch(r"[\d.]+", option):
            key = AnswerKey("number", (answer,), tolerance=f"({option}*100)%")
        elif name in ("NumAbsolute", "UnitsAbsolute") and re.fullmatch(r"[\d.]+", option):
            key = AnswerKey("number", (answer,), tolerance=option)
        else:
            continue
        yield Case("STACK", key, reply, is_right)


def iter_oatutor_cases(directory):
    for path in sorted(directory.glob("content-pool/*/steps/*/*.json")):
        step = json.loads(path.read_bytes())
        answer = str(step["stepAnswer"][0])
        key = AnswerKey("expression", (answer,))
        if step["problemType"] == "TextBox" and step["answerType"] == "arithmetic":
            yield Case("OATutor", key, answer, True)
        elif re.fullmatch(r"\$\$[^$]+\$\$", answer):
            yield from (Case("OATutor", key, choice, False) for choice in step.get("choices", ()) if choice != answer)


def is_documented(case):
    """Decide from the characters and names alone, so that a defect of the parser cannot exclude a case."""
    for text in (case.reply, *case.key.answers):
        text = re.sub(r"^\$*[A-Za-z]=(?!.*=)", "", text)
        text = re.sub(r"(?<![\d.,])\d{1,3}(,\d{3})+(?![\d,])", "1", text)
        if not re.fullmatch(r"[\w\s.+\-*/^()|$\\{}]+", text) or re.match(r"\$*\\?\{", text) or len(text) > 300:
            return False
        text = DOCUMENTED_NAMES.sub(" ", text)
        if re.search(r"\\[a-z]|[A-DF-Za-df-z]\d", text):
            return False
        words = re.findall("[A-Za-z]+", text)
        if case.key.answer_type == "expression" and ("i" in words or any(len(word) > 3 for word in words)):
            return False
    return True


def is_tuning_case(case):
    return hashlib.sha256(case.key.answers[0].encode()).digest()[0] % 2 == 0


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("stack_fixtures", type=Path)
    parser.add_argument("oatutor_directory", type=Path)
    parser.add_argument("--tuning", action="store_true")
    parser.add_argument("--list", action="store_true", help="print each case with an unexpected verdict")
    arguments = parser.parse_args()
    cases = dict.fromkeys(
        [*iter_stack_cases(arguments.stack_fixtures), *iter_oatutor_cases(arguments.oatutor_directory)]
    )
    load_libraries()
    check_answer(AnswerKey("expression", ("sin(x)",)), "x")
    counts, durations = {}, {}
    for case in (case for case in cases if is_tuning_case(case) == arguments.tuning):
        start = time.perf_counter()
        try:
            verdict = check_answer(case.key, case.reply).verdict
            durations.setdefault(case.source, []).append((time.perf_counter() - start) * 1000)
        except AnswerKeyError:
            verdict = "invalid key"
        category = "wrong" if not case.is_right else "right" if is_documented(case) else "right, other notation"
        counts.setdefault((case.source, category), Counter())[verdict] += 1
        if arguments.list and category in ("right", "wrong") and (verdict == "correct") != case.is_right:
            print(case.source, category, verdict, case.key.required_form or case.key.tolerance, *case.key.answers, case.reply, sep=" | ")  # fmt: skip
    for (source, category), verdicts in sorted(counts.items()):
        print(f"{source}, {category}: {verdicts['correct']} of {verdicts.total()} accepted. {dict(verdicts)}")
    for source, values in durations.items():
        percentiles = statistics.quantiles(values, n=100)
        print(f"{source}: median {percentiles[49]:.2f} ms, p95 {percentiles[94]:.2f} ms, maximum {max(values):.0f} ms")


if __name__ == "__main__":
    main()
