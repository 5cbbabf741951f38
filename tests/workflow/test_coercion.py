import pytest

import lessonflow as lf
from lessonflow.workflow.coercion import convert_to_type
from lessonflow.workflow.types import NUMBER, Type
from support.workflows import TUTOR


def test_table_cells_are_coerced_and_an_invalid_cell_is_named():
    table_type = lf.Workflow(TUTOR).version.memory.types["questions"]
    assert convert_to_type(table_type, [{"text": "Why?", "points": "1,5"}], partial=False) == [
        {"text": "Why?", "points": 1.5}
    ]
    with pytest.raises(ValueError, match="row 2, points must be at most 5, not 6"):
        convert_to_type(table_type, [{"text": "", "points": 0}, {"text": "", "points": "6"}], partial=False)


@pytest.mark.parametrize(
    ("text", "value"),
    [
        *((text, 1250) for text in ("1250", "1 250", "1\u00a0250", "1.250,0", "1,250.00", "1.25E+03", "01250")),
        *((text, -0.125) for text in ("-0.125", "-0,125", "-1,25E-01")),
        *((text, 1250) for text in ("1.250E+03", "1,250E+03", "1.250e3", "+1250", "125E1")),
        *((text, -0.5) for text in ("-.5", "\u22120,5", "-5.000E-01")),
        ("1.250.000", 1_250_000),
        ("00", 0),
        ("-01.250", -1.25),
        ("\uff17", 7),
        ("\u0667,\u0665", 7.5),
    ],
)
def test_number_is_parsed_in_any_locale_format(text, value):
    assert repr(convert_to_type(NUMBER, text)) == repr(value)


@pytest.mark.parametrize(
    ("text", "message"), [("1,250", "two ways"), ("1.000", "two ways"), ("1 2", "a number"), ("1,2,3", "a number")]
)
def test_ambiguous_or_invalid_number_is_rejected(text, message):
    with pytest.raises(ValueError, match=message):
        convert_to_type(NUMBER, text)


def test_letter_case_is_ignored_only_if_one_enum_value_matches():
    genotype = Type("string", values=("AA", "Aa", "aa", "unknown"))
    assert [convert_to_type(genotype, text) for text in ("Aa", "aa", "UNKNOWN")] == ["Aa", "aa", "unknown"]
    with pytest.raises(ValueError, match="aA"):
        convert_to_type(genotype, "aA")
