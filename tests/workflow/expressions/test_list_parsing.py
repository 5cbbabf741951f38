import pytest

from lessonflow.workflow.expressions.syntax import ExpressionError
from support.workflows import evaluate_with_state


@pytest.mark.parametrize(
    "text", ["Goals:\n\n1. One\n   - detail\n2) **Two**\n\nGood luck!", "- One\n  - detail\n- Two", "One\n\nTwo"]
)
def test_list_items_finds_the_outermost_list(text):
    assert evaluate_with_state("list_items(state.text)", text=text) == ["One", "Two"]


@pytest.mark.parametrize(
    ("text", "items"),
    [
        (
            "1. One that\nruns on [2]\n2. Two\n   and more\n\n   still two",
            ["One that runs on [2]", "Two and more still two"],
        ),
        ("1a. One\n1b) Two\n2 (a) Three\n(3) Four\n3.1 Five\n4c Six", ["One", "Two", "Three", "Four", "Five", "Six"]),
        ("## Part A\n**1.** One\n## Part B\r\n**2. Two**", ["One", "Two"]),
        ("a) One\nb) Two\n3. Three", ["One", "Two", "Three"]),
        ("1. Name\n   a) this\n   b) that\n2. It weighs\n2.5 kg", ["Name a) this b) that", "It weighs 2.5 kg"]),
    ],
)
def test_list_items_keeps_every_item_and_continuation_line(text, items):
    assert evaluate_with_state("list_items(state.text)", text=text) == items


def test_list_items_rejects_a_line_with_points_outside_the_list():
    with pytest.raises(ExpressionError, match=r"Question 2: Why\? .* is not in the list"):
        evaluate_with_state("list_items(state.text)", text="1. One [1]\n\nQuestion 2: Why? [3]")


@pytest.mark.parametrize(
    ("weight", "lines"),
    [
        (
            2,
            [
                "Why [2]",
                "Why (2)",
                "Why (2).",
                "Why (2 marks)",
                "Why, 2p",
                "[2] Why",
                "Plots 3 points [2]",
                "(2 p) [2]",
            ],
        ),
        (1.5, ["Why [1,5]", "Why (1.5)", "Why [1½]", "Why (1 1/2 points)", "Why **[1.5 pt]**"]),
        (0.5, ["Why [½]", "Why (½)", "Why [1/2]", "Why ½ point"]),
        (1, ["The boiling point", "Finds f(2)", "The war (1914)", "The point (2, 3)", "The answer is 7"]),
    ],
)
def test_points_parses_each_notation(weight, lines):
    assert [evaluate_with_state("points(state.line)", line=line) for line in lines] == [weight] * len(lines)


@pytest.mark.parametrize(
    "line",
    [
        "This [1] and that [2]",
        "Why [1-2]",
        "Why [two]",
        "Why, two points",
        "1-2 points",
        "(2) Why",
        "1 mark each",
        "Name 2 points on it",
    ],
)
def test_ambiguous_points_error_quotes_the_line(line):
    with pytest.raises(ExpressionError, match="are unclear") as error_info:
        evaluate_with_state("points(state.line)", line=line)
    assert line in str(error_info.value)
