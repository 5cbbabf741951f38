from concurrent.futures import ThreadPoolExecutor

import pytest

from lessonflow.workflow.expressions.syntax import ExpressionError
from support.workflows import evaluate_with_state


@pytest.mark.parametrize("score", [7, 7.0])
@pytest.mark.parametrize(
    ("expression", "expected"),
    [
        ("state.score == 7", True),
        ("state.score != 7.0", False),
        ("6 < state.score && state.score > 6.5", True),
        ("state.score / 2", 3.5),
        ("state.score * 1.5 + 1", 11.5),
        ("state.score % 2", 1),
        ("-state.score", -7),
        ("state.score in [7.0, 8]", True),
        ("[state.score] == [7.0]", True),
        ("string(state.score)", "7"),
        ("['a', 'b'][state.score - 6]", "b"),
        ("state.score == true", False),
        ("{7u: state.score} == {7: 7}", True),
        ("timestamp(state.score).getSeconds()", 7),
    ],
)
def test_int_and_double_are_the_same_number(score, expression, expected):
    result = evaluate_with_state(expression, score=score)
    assert (result, type(result)) == (expected, type(expected))


@pytest.mark.parametrize("name", ["tilstrækkelig_info", "уровень", "水平", "स्तर", "index", "true_answer"])
def test_names_may_be_in_any_script(name):
    assert evaluate_with_state(f"state.{name} && has(state.{name})", **{name: True}) is True


@pytest.mark.parametrize(
    "expression",
    ["state.levle == 1", "state.levle && true", "false || state.levle", "state.levle ? 1 : 2", "1 in [state.levle]"],
)
def test_missing_field_error_names_the_field(expression):
    with pytest.raises(ExpressionError, match=r'state.levle has no value yet. Did you mean "level"'):
        evaluate_with_state(expression, level=1)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("expression", "message"),
    [
        ("1 / 0", "divide by zero"),
        ("[1][-1]", "none at position -1"),
        ("'a' + 1", "different types"),
        ("(" * 100 + "1" + ")" * 100, "more than 64 levels"),
        ("1" + " + 1" * 900, "more than 64 levels"),
        ('"' + "\\n" * 200, "never closed"),
        ("['ab']" + ".map(x, x + x)" * 40, "too large"),
        ("[1]" + ".map(x, [x, x])" * 40, "too large"),
        ("[1,2,3,4,5,6,7,8,9].all(x, " * 9 + "true" + ")" * 9, "operations"),
    ],
    ids=lambda text: text[:20],
)
def test_invalid_or_unbounded_expression_raises_a_specific_error(expression, message):
    with pytest.raises(ExpressionError, match=message):
        evaluate_with_state(expression)


def test_evaluation_is_thread_safe():
    with ThreadPoolExecutor(8) as pool:
        assert list(pool.map(lambda n: evaluate_with_state("state.n * 2", n=n), range(1200))) == list(range(0, 2400, 2))


@pytest.mark.parametrize(
    ("expression", "expected"),
    [
        ("first(state.n, 2) + last(state.n, 1) + last(state.n, 0)", [1, 2, 1]),
        ("distinct(flatten([state.n, [3]]))", [1, 2, 3]),
        ("state.n.join('+')", "1+2+1"),
        ("numbered(['a', 'b\\nc']) + bullets(['d'])", "1. a\n2. b\n   c- d"),
        ("type(state.n) == list && type(state) == map && state.n.contains(2)", True),
        ("(state.n + state.n).map(x, x / 2)[3]", 0.5),
    ],
)
def test_list_functions_return_expected_values(expression, expected):
    assert evaluate_with_state(expression, n=[1, 2.0, 1]) == expected


def test_reading_one_cell_does_not_convert_other_rows():
    class UnreadableRow(dict):
        def items(self):
            raise AssertionError

    rows = [{"name": "Ida"}, *[UnreadableRow(name="x")] * 999]
    expression = "has(state.t.rows) ? [state.t.rows[0].name, size(state.t.rows)] : []"
    assert evaluate_with_state(expression, t={"rows": rows}) == ["Ida", 1000]
    assert type(rows[0]["name"]) is str


@pytest.mark.parametrize("expression", ["state.rows", "state.rows.map(row, row)", "state.rows.filter(row, row.n > 0)"])
def test_table_is_returned_as_a_normalized_copy_whether_or_not_its_rows_were_read(expression):
    rows = [{"n": 2.0, "ma\u030al": ("a\u030a", None), "is_done": True}]
    result = evaluate_with_state(expression, rows=rows)
    assert repr(result) == repr([{"n": 2, "mål": ["å", None], "is_done": True}])
    assert result[0] is not rows[0]
