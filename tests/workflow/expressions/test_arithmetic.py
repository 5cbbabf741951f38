import pytest

from support.workflows import evaluate_with_state


@pytest.mark.parametrize(
    ("expression", "expected"),
    [
        ("29 / 50 * 100", 58),
        ("round(1.15 * 3, 1)", 3.5),
        ("0.1 + 0.2 == 0.3", True),
        ("int(0.58 * 100)", 58),
        ("0.3 % 0.1", 0),
        ("-7.5 % 2", -1.5),
        ("state.third * 3", 1),
        ("sum([state.third, state.third, state.third])", 1),
        ("average([0.1, 0.2, 0.3])", 0.2),
        ("round(-2.5)", -3),
        ("round(1250, -2)", 1300),
        ("[percent(29, 50), percent(0, 0), abs(1 - 1.1)]", [58, 0, 0.1]),
    ],
)
def test_arithmetic_is_exact(expression, expected):
    assert evaluate_with_state(expression, third=1 / 3) == expected


def test_percentage_on_a_grade_boundary_is_exact():
    for max_points in range(1, 121):
        for percent in (p for p in range(101) if p * max_points % 50 == 0):
            fraction = evaluate_with_state(
                "state.part / state.whole", part=percent * max_points / 100, whole=max_points
            )
            assert evaluate_with_state("state.share * 100", share=fraction) == percent
