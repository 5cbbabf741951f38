"""SymPy is the oracle: it rewrites random expressions, independently of the checker's sampling."""

import random

import sympy

from lessonflow.answers import AnswerKey, check_answer

X, Y = sympy.symbols("x y", real=True)
NOTATIONS = [
    lambda text: text,
    lambda text: text.replace("**", "^").replace(" ", ""),
    lambda text: text.replace("**", "^").replace("*", "×").replace("-", "\N{MINUS SIGN}").replace("sqrt", "√") + ".",
]
REPLY_FRAGMENTS = [*"0129.,+-*/^()|%°=_{}\\ xeπ√²½&$\n", "sin", "log", "ln", "cm", "\\frac", "1e", "999", "1/2", "😀", "\ud800"]  # fmt: skip


def generate_expression(generator, depth):
    if not depth:
        return generator.choice([X, X, Y, sympy.Rational(generator.randint(1, 9), generator.randint(1, 4))])
    left, right = generate_expression(generator, depth - 1), generate_expression(generator, generator.randrange(depth))
    candidates = [left + right, left - 2 * right, left * right, (left + 1) ** 2, left / (right**2 + 1)]
    return generator.choice([*candidates, generator.choice([sympy.sin(2 * X), sympy.exp(Y), sympy.sqrt(2)]) * left])


def test_rewritten_expressions_are_accepted_and_changed_ones_are_rejected():
    generator, checked_count = random.Random(0), 0
    for _ in range(60):
        expression = generate_expression(generator, 3)
        if len(str(expression)) > 60 or not expression.free_symbols:
            continue
        key = AnswerKey("expression", (str(expression),))
        equivalents = [sympy.expand(expression), sympy.together(expression), sympy.expand_trig(expression)]
        variable = min(expression.free_symbols, key=str)
        changed = [
            expression + sympy.Rational(1, 10**9),
            expression * sympy.Rational(1000, 1001),
            expression.subs(variable, -variable),
            expression.subs(variable, sympy.sqrt(variable**2)),
        ]
        point = {X: sympy.Rational(-13, 7), Y: sympy.Rational(-5, 11)}
        changed = [other for other in changed if abs((other - expression).subs(point).evalf(30)) > 1e-20]
        for expected_verdict, replies in (("correct", equivalents), ("incorrect", changed)):
            for reply in (generator.choice(NOTATIONS)(str(reply)) for reply in replies if len(str(reply)) < 250):
                assert check_answer(key, reply).verdict == expected_verdict, (key.answers, reply)
                checked_count += 1
    assert checked_count > 200


def test_no_reply_raises_an_exception():
    generator = random.Random(0)
    keys = [
        AnswerKey("number", ("2 cm",), tolerance="1%"),
        AnswerKey("number", ("2",), required_form="simplified"),
        AnswerKey("number", ("2",), required_form="factored"),
        AnswerKey("expression", ("x",), required_form="simplified"),
        AnswerKey("expression", ("x",), required_form="factored"),
        AnswerKey("choice", ("x",), options=("x", "1")),
    ]
    replies = ["".join(generator.choices(REPLY_FRAGMENTS, k=generator.randint(1, 6))) for _ in range(1500)]
    results = [check_answer(key, reply) for reply in replies for key in keys]
    assert {result.verdict for result in results} == {"correct", "incorrect", "unclear", "other"}
    assert all((result.message is None) == result.verdict.endswith("correct") for result in results)
