import pytest

from lessonflow.workflow.expressions.inference import TypeInference
from lessonflow.workflow.expressions.randomness import RANDOM, RandomSource
from lessonflow.workflow.expressions.syntax import ExpressionError, parse_expression
from lessonflow.workflow.expressions.template import evaluate_expression, render_template
from lessonflow.workflow.types import NUMBER, SCORE, Type
from support.workflows import evaluate_with_state


def infer(expression, **fields):
    return TypeInference(parse_expression(expression), {"state": Type("record", fields=fields), "score": SCORE})


def draw(expression, seed=0, epoch=0, salt=""):
    return evaluate_expression(expression, {"state": {}, RANDOM: RandomSource(seed, epoch)}, salt)


@pytest.mark.parametrize(
    ("expression", "expected"),
    [
        ("' Blåbær\\u00a0'.trim().upperAscii()", "BLåBæR"),
        ("'ÆBLE'.lowerAscii().reverse()", "elbÆ"),
        ("'a,b,c'.split(',') + 'a,b,c'.split(',', 2) + 'a'.split(',', 0)", ["a", "b", "c", "a", "b,c"]),
        ("'abc'.split('') + 'abc'.split('', 2) + ''.split(',')", ["a", "b", "c", "a", "bc", ""]),
        ("'1,5,5'.replace(',', '.') + '1,5,5'.replace(',', '', 1)", "1.5.515,5"),
        ("['lever'.indexOf('e'), 'lever'.indexOf('e', 2), 'lever'.lastIndexOf('e', 2)]", [1, 3, 1]),
        ("'lever'.substring(1, 4) + 'lever'.substring(4) + 'lever'.charAt(0) + 'lever'.charAt(5)", "everl"),
        ("['a', 'b'].join() + strings.quote('\"\\n')", 'ab"\\"\\n"'),
        ("'%.2f kr, %d%%, %s, %x'.format([2.675, 7.0, [true, 0.5], 255])", "2.68 kr, 7%, [true, 0.5], ff"),
        ("[math.floor(-2.5), math.ceil(2.1), math.round(2.5), math.trunc(-2.7), math.sign(-3)]", [-3, 3, 3, -2, -1]),
        ("math.floor(0.57 * 100) + math.floor(7)", 64),
        ("[math.sqrt(0.0049), math.sqrt(1 / 9) * 3, math.abs(-2)]", [0.07, 1, 2]),
        ("[math.greatest(1, 2.5), math.least([3, 2]), math.greatest(4)]", [2.5, 2, 4]),
        ("[math.bitAnd(6, 3), math.bitShiftLeft(1, 64), math.bitShiftRight(-1, 62)]", [2, 0, 3]),
        ("math.isFinite(1.5) && !math.isNaN(1.5)", True),
    ],
)
def test_extension_function_has_the_specified_value_and_type(expression, expected):
    inference = infer(expression)
    assert evaluate_with_state(expression) == expected
    assert (inference.diagnostics, inference.type) == ([], Type.from_value(expected))


@pytest.mark.parametrize(
    ("expression", "message"),
    [
        ("'abc'.substring(4)", "index 4 is out of range"),
        ("'abc'.substring(2, 1)", "after its end"),
        ("'abc'.charAt(3 / 2)", "needs a whole number, not 1.5"),
        ("'%d'.format(['a'])", "does not take this type"),
        ("'%s %s'.format(['a'])", "no value for %s"),
        ("math.sqrt(-1)", "no square root"),
        ("math.floor(true)", "different types"),
        ("math.least([])", "An empty list"),
        ("double('3/4')", "text that is not a number"),
        ("random_int(1 + 8, 1)", "not 9 and 1"),
        ("['aaaaaaaa']" + ".map(x, x.replace('a', x))" * 5, "too large"),
    ],
)
def test_invalid_argument_raises_a_specific_error(expression, message):
    with pytest.raises(ExpressionError, match=message):
        evaluate_with_state(expression)


@pytest.mark.parametrize(
    ("expression", "message", "replacement"),
    [
        ("floor(1.5)", 'Did you mean "math.floor"', "math.floor(1.5)"),
        ("math.flor(1.5)", 'Did you mean "math.floor"', "math.floor(1.5)"),
        ("'A'.lower()", 'Did you mean "lowerAscii"', "'A'.lowerAscii()"),
        ("math.sqrt('4')", "a number is needed", None),
        ("math.greatest(1, 'a')", "a number is needed", None),
        ("math.greatest()", "too few", None),
        ("'a'.split()", "too few", None),
        ("random_int(0.5, 2)", "not a whole number", None),
        ("random_int(9, 1)", "The lowest number, 9, is above", None),
        ("shuffle([1])[0].trim()", "text is needed", None),
        ("score.point", 'Did you mean "points"', "score.points"),
        ("score > 7", "Write state.score", "state.score"),
    ],
)
def test_invalid_call_is_reported_without_evaluation(expression, message, replacement):
    (diagnostic,) = infer(expression, score=NUMBER).diagnostics
    assert (message in diagnostic.message, diagnostic.replacement) == (True, replacement)


def test_random_values_depend_only_on_seed_epoch_and_salt():
    expression = "random_int(1, 1000000)"
    assert draw(expression, 1, 2, "a") == draw(expression, 1, 2, "a")
    assert len({draw(expression), draw(expression, seed=1), draw(expression, epoch=1), draw(expression, salt="a")}) == 4


def test_random_int_includes_both_bounds():
    assert {draw("random_int(-1, 2)", seed) for seed in range(60)} == {-1, 0, 1, 2}


def test_each_call_draws_a_new_value():
    assert len(set(draw("[1, 2, 3].map(x, random_int(1, 1000000))"))) == 3
    first, second = render_template("{{ random_int(1, 1000000) }} " * 2, {"state": {}}).split()
    assert first != second


def test_shuffle_and_sample_draw_without_replacement():
    permutations = {tuple(draw("[1, 2, 3].shuffle()", seed)) for seed in range(60)}
    assert (len(permutations), {tuple(sorted(items)) for items in permutations}) == (6, {(1, 2, 3)})
    assert all(len(set(draw("sample([1, 2, 3], 2)", seed))) == 2 for seed in range(20))
    assert sorted(draw("sample([1, 2, 3], 10)")) == [1, 2, 3]


def test_source_is_used_only_by_a_call_that_is_evaluated():
    source, expression = RandomSource(0, 0), "true ? 1 : random_int(1, 9)"
    assert parse_expression(expression).is_random
    evaluate_expression(expression, {"state": {}, RANDOM: source})
    assert not source.is_used
