import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest

from lessonflow.answers import AnswerKey, AnswerKeyError, check_answer, format_answer, validate_key
from lessonflow.languages import translate


def create_key(answer_type, answer, **fields):
    return AnswerKey(answer_type, (answer,) if isinstance(answer, str) else answer, **fields)


def assert_verdicts(key, **replies_by_verdict):
    """Each value lists replies, separated by " ; "."""
    expected = {reply: verdict for verdict, replies in replies_by_verdict.items() for reply in replies.split(" ; ")}
    assert {reply: check_answer(key, reply).verdict for reply in expected} == expected


@pytest.mark.parametrize(
    ("answer", "verdicts"),
    [
        ("3/4", {"correct": r"3/4 ; 0,75 ; .75 ; 75% ; 75 percent ; ¾ ; 6/8 ; x = 3/4 ; 0.75. ; =0.75 ; 3÷4 ; 7.5e-1 ; $\frac{3}{4}$", "incorrect": "0.7 ; 4/3 ; -3/4 ; 75 ; 1/0 ; 0.7500001", "other": "what is a quarter? ; 3/ ; kms ; 3/4 or 1 ; (3,4)", "unclear": "3/4 cm ; 0.75 apples"}),
        ("5/2 + 1/4", {"correct": "2 3/4 ; 2¾ ; 2 ¾ ; 11/4 ; 2 and 3/4", "incorrect": "2(3/4) ; 23/4"}),
        ("-2 1/4", {"correct": "\N{MINUS SIGN}2.25 ; -9/4 ; –2¼", "incorrect": "-1.75"}),
        ("3 - -2", {"correct": "5 ; +5 ; 5,0 ; 5 = x ; √25 ; $5", "incorrect": "1", "unclear": "5%", "other": "+-5 ; ±5 ; 7 +- 2"}),
        ("1200", {"correct": "1.2e3 ; 1.2 × 10^3 ; 1,2 x 10³ ; 1 200 ; 1,200.0 ; 1.200,0", "unclear": "1,200 ; 12 00", "incorrect": "1,300 ; 1.200"}),
        ("1,000,000", {"correct": "1.000.000 ; 1,000,000 ; 10**6", "other": "1,00,0"}),
        ("6", {"unclear": "2 3 ; 9^9^9^9 ; 1e999999 ; " + "9" * 400 + " ; " + "(" * 100 + "6" + ")" * 100, "incorrect": "2 4"}),
        ("0.333333333333", {"correct": "1/3 ; 0.333333333333", "unclear": "0.3 ; 0.3333", "incorrect": "0.4 ; 0.35"}),
        ("1.41421356237", {"correct": "sqrt(2) ; √2 ; 2^(1/2)", "incorrect": "1.42421356237"}),
        ("2pi", {"correct": "2π ; pi*2", "unclear": "6.28", "incorrect": "6 ; pi"}),
        ("0", {"correct": "sin(pi) ; -0 ; cos(90°)", "incorrect": "1e-300 ; sqrt(2)*10^-200 ; 0/0 ; tan(pi/2)"}),
        ("sqrt(2)", {"unclear": "sqrt(2) + 10^-200"}),
        ("75%", {"correct": "0.75 ; 75 %", "unclear": "75", "incorrect": "7.5%"}),
        ("x = 4", {"correct": "4 ; x=4 ; X = 4", "incorrect": "y = 4", "other": "2x = 8"}),
        ("€5.50", {"correct": "5.5 ; 5,50 €", "incorrect": "$5.50"}),
        ("2 cm", {"correct": "0.02 m ; 20mm ; 2 centimetres ; 2 CM ; 1/50 m", "incorrect": "2 m ; 2 kg ; 2 cm²", "unclear": "2 ; 2 apples", "other": "cm ; 2 cm^9^9^9"}),
        ("10 m/s", {"correct": "36 km/h ; 10 m s^-1 ; 10 m·s⁻¹ ; 10 meters per second ; 36 km/t", "incorrect": "10 m/s² ; 10 ms"}),
        ("1 m^2", {"correct": "10000 cm² ; 1 m2 ; 1 square metre", "incorrect": "100 cm2"}),
        ("0 °C", {"correct": "32 °F ; 273.15 K ; 0 C ; 0 degrees Celsius ; 0℃", "incorrect": "0 K"}),
        ("90°", {"correct": "90 degrees ; pi/2 rad ; 90 grader", "unclear": "90"}),
        ("90 s", {"correct": "1.5 min ; 90 sec ; 1½ minutter"}),
        ("5 N m", {"correct": "5 Nm ; 5 J"}),
        ("1 Hz", {"correct": "1/s", "incorrect": "1 rad/s"}),
        ("4.2 J/(g °C)", {"correct": "4200 J/kg K"}),
    ],
)  # fmt: skip
def test_number_is_compared_by_value(answer, verdicts):
    assert_verdicts(create_key("number", answer), **verdicts)


def test_language_decides_which_separator_is_unambiguous():
    assert_verdicts(create_key("number", "3.142"), correct="3.142", unclear="3,142")
    assert_verdicts(create_key("number", "3.142", language="da"), correct="3,142", unclear="3.142")
    message = check_answer(create_key("number", "1250", language="da"), "1.250").message
    assert translate(message, "da") == "Det kan betyde 1250 eller 1,250. Skriv det, du mener."


@pytest.mark.parametrize(
    ("answer", "tolerance", "correct", "incorrect"),
    [
        ("3.14", "0.01", "3.15 ; 3.13 ; pi", "3.1501"),
        ("-200", "1%", "-198 ; -202", "-197.9 ; 200"),
        ("2 cm", "±0,1", "21 mm", "2.2 cm ; 0.1 m"),
        ("50%", "1", "51%", "52%"),
    ],
)
def test_tolerance_is_inclusive_and_in_the_unit_of_the_key(answer, tolerance, correct, incorrect):
    assert_verdicts(create_key("number", answer, tolerance=tolerance), correct=correct, incorrect=incorrect)


@pytest.mark.parametrize(
    ("answer", "verdicts"),
    [
        ("2(x+1)", {"correct": "2x+2 ; 2 + x·2 ; y = 2x + 2 ; (x+1)2 ; 2[x+1].", "incorrect": "2x+1 ; 2y+2 ; 4", "unclear": "2X+2 ; x^9^9^9 ; " + "sin(x)+" * 25 + "1", "other": "help ; no ; I do not know ; 2x+ ; x = 2x+2 ; __import__('os')"}),
        ("1x^2 + -3x", {"correct": "x² \N{MINUS SIGN} 3x ; x(x-3) ; x**2-3*x", "unclear": "x2-3x"}),
        ("x/2", {"correct": "0.5x ; ½x ; (1/2)x ; 1/2*x ; 0,5x", "unclear": "1/2x ; x^1/2", "incorrect": "1/3x"}),
        ("0.333333333333x", {"correct": "x/3", "incorrect": "0.33x"}),
        ("3x^2y", {"correct": "3yx² ; 3xxy", "incorrect": "3x^(2y)"}),
        ("e^(2x)", {"correct": "exp(2x) ; (e^x)^2", "unclear": "e^2x"}),
        ("sqrt(2x)", {"correct": "√(2x) ; √2√x ; (2x)^0.5", "unclear": "√2x", "incorrect": "sqrt(-2x)"}),
        ("abs(x)", {"correct": "|x| ; sqrt(x^2) ; |-x|", "incorrect": "x", "unclear": "sqrt(x)^2"}),
        ("abs(x - 5000)", {"incorrect": "5000 - x"}),
        ("sin(2x)", {"correct": "2 sin x cos x ; sin 2x ; 2sin(x)cos(x)", "incorrect": "2sin(x)"}),
        ("1", {"correct": "sin^2(x) + cos(x)^2 ; x/x"}),
        ("asin(x)", {"correct": "sin^-1(x) ; arcsin x", "incorrect": "1/sin(x)"}),
        ("ln(xy)", {"correct": "ln x + ln y", "unclear": "log(xy) ; ln|xy|"}),
        ("sqrt(x-3) sqrt(x-5)", {"unclear": "sqrt((x-3)(x-5))"}),
        ("tanh(x)/2 + 1/2", {"correct": "1/(1+exp(-2x))"}),
        ("0.051", {"correct": "5.1e-2"}),
        ("2e + 3", {"unclear": "2e+3"}),
        ("sqrt((x-3)(4-x))", {"correct": "sqrt(7x-x^2-12)", "incorrect": "sqrt(-1-x^2)"}),
        ("0.15", {"other": r"(\frac{3}{2},1)", "correct": ",15"}),
        ("log(x)", {"correct": "log x ; log_10(x) ; ln(x)/ln(10)", "incorrect": "ln(x) ; log2(x)"}),
        ("(x^2-1)/(x-1)", {"correct": "x+1"}),
        ("(-1)^n", {"correct": "(-1)^(n+2)", "incorrect": "1 ; -1 ; (-1)^(n+1)"}),
        ("sqrt(x - 300)", {"correct": "(x-300)^(1/2)", "incorrect": "sqrt(300 - x)"}),
        ("r theta + x_1", {"correct": "θr + x₁ ; x1 + rθ", "incorrect": "rθ + x_2"}),
        ("y = 2x + 1", {"correct": "2x+1 ; 1+2x = y", "incorrect": "z = 2x+1"}),
    ],
)  # fmt: skip
def test_expression_is_compared_by_equivalence(answer, verdicts):
    assert_verdicts(create_key("expression", answer), **verdicts)


@pytest.mark.parametrize(
    ("answer_type", "answer", "required_form", "correct", "unclear"),
    [
        ("number", "5/2 + 1/4", "simplified", "11/4 ; 2 3/4 ; 2.75 ; 275%", "5/2 + 1/4 ; 22/8 ; 1 7/4 ; 5.5/2 ; --11/4"),
        ("number", "3*400", "simplified", "1200 ; 1.2e3 ; 1.2*10^3", "3*400 ; 2400/2 ; 1200/1 ; 1200+0 ; 1*1200"),
        ("number", "2^3", "simplified", "8", "2^3 ; sqrt(64)"),
        ("number", "sqrt(8)", "simplified", "2√2", "sqrt(8) ; 4/√2 ; √2+√2"),
        ("number", "60", "factored", "2*2*3*5 ; 2^2 x 3 x 5", "60 ; 4*15"),
        ("expression", "3x + 2x - 1", "simplified", "5x-1 ; -1+5x", "3x+2x-1 ; 5(x-1)+4 ; (10x-2)/2"),
        ("expression", "(x+1)/2", "simplified", "(x+1)/2 ; x/2+1/2 ; 0.5x+0.5", "(2x+2)/4"),
        ("expression", "x^2 x^3", "simplified", "x^5", "x^2 x^3 ; x^6/x ; x^(2+3) ; 1x^5"),
        ("expression", "(x^2-1)/(x^2+x)", "simplified", "(x-1)/x ; 1-1/x", "(x^2-1)/(x^2+x)"),
        ("expression", "1", "simplified", "1", "sin(x)^2+cos(x)^2"),
        ("expression", "(x+1)^2", "expanded", "x²+2x+1 ; 1+x^2+2x", "(x+1)^2 ; x(x+2)+1 ; (x+1)(x+1)"),
        ("expression", "2x^2-2", "factored", "2(x-1)(x+1) ; -2(1-x)(1+x)", "2x^2-2 ; 2(x^2-1) ; (2x-2)(x+1)"),
        ("expression", "x^2y+xy^2", "factored", "xy(x+y)", "x(xy+y^2) ; x^2y(1+y/x)"),
        ("expression", "x^2+1", "factored", "x^2+1", "x^2+2-1"),
    ],
)  # fmt: skip
def test_right_value_in_the_wrong_form_is_asked_again(answer_type, answer, required_form, correct, unclear):
    key = create_key(answer_type, answer, required_form=required_form)
    assert_verdicts(key, correct=correct, unclear=unclear, incorrect="17+17")


def test_text_ignores_spacing_case_and_a_full_stop():
    key = create_key("text", ("New York", "l'île", "1,5"))
    assert_verdicts(key, correct="new  york ; NEW YORK. ; L’île", incorrect="York ; l'ile ; 1, 5", other="which state?")
    assert_verdicts(create_key("text", "CO", case_sensitive=True), correct="CO", incorrect="Co")


def test_choice_accepts_texts_letters_and_numbers():
    options = ("Oslo, Norway", "Rome", "Bern\nSwitzerland")
    assert_verdicts(create_key("choice", "Rome", options=options), correct="rome ; B ; 2 ; b)", incorrect="Oslo, Norway", unclear="a, b", other="4 ; why?")  # fmt: skip
    key = create_key("choice", options[::2], options=options)
    assert_verdicts(key, correct="Oslo, Norway\nBern\nSwitzerland ; a and c ; 3,1 ; A C", incorrect="a ; a, b, c")


def test_choice_does_not_read_a_value_as_a_position():
    assert_verdicts(create_key("choice", "6", options=("2", "4", "6")), correct="6 ; c", incorrect="2", other="3")
    assert_verdicts(create_key("choice", "CO", options=("Co", "CO")), correct="CO", incorrect="Co", other="co")


@pytest.mark.parametrize(
    ("key", "plain_replies", "other_replies"),
    [
        (create_key("number", "5"), ["5", "x = 3/4", "2π", "9^9^9^9"], ["kms", "kys", "die", "5 kms", "5 😭", "i am 5"]),
        (create_key("number", "5 km"), ["5 km", "3 m/s", "5"], ["5 kms", "1 kys", "2 die"]),
        (create_key("expression", "k m s"), ["2k + m", "sin(y)"], ["kms", "kys", "die", "d i e"]),
        (create_key("text", "die"), ["12"], ["die"]),
        (create_key("choice", "Yes", options=("Yes", "No")), ["No", "a"], ["no, help me"]),
    ],
)  # fmt: skip
def test_only_notation_is_plain(key, plain_replies, other_replies):
    assert [reply for reply in plain_replies + other_replies if check_answer(key, reply).is_plain] == plain_replies


@pytest.mark.parametrize(
    ("key", "reply", "latex"),
    [
        (create_key("number", "1"), "-2 1/4", r"-2\tfrac{1}{4}"),
        (create_key("number", "1 m", language="da"), "0,5 cm²", r"0{,}5\ \text{cm}^{2}"),
        (create_key("expression", "x"), "2(x-1)²/√x", r"\frac{2 \left(x - 1\right)^{2}}{\sqrt{x}}"),
    ],
)
def test_result_shows_how_the_reply_was_parsed(key, reply, latex):
    assert check_answer(key, reply).latex == latex


@pytest.mark.parametrize(
    ("key", "markdown"),
    [
        (create_key("number", "5/2 + 1/4"), "11/4"),
        (create_key("number", "0.1 + 0.2", language="da"), "0,3"),
        (create_key("number", "0.333333333333"), "1/3"),
        (create_key("number", "3 * 4 cm^2"), "12 cm²"),
        (create_key("number", "2pi", tolerance="0.01"), "6.283"),
        (create_key("number", "(3/4*100)%"), "75%"),
        (create_key("expression", "2x + -3"), "$2 x - 3$"),
        (create_key("expression", "3(x + 2)", required_form="expanded"), "$3 x + 6$"),
        (create_key("expression", "x^2 - 1", required_form="factored"), r"$\left(x - 1\right) \left(x + 1\right)$"),
        (create_key("text", ("a*b", "c")), r"a\*b"),
        (create_key("choice", ("c", "a"), options=("a", "b", "c")), "a; c"),
    ],
)
def test_format_answer_evaluates_the_key(key, markdown):
    assert format_answer(key) == markdown


@pytest.mark.parametrize(
    ("key", "message"),
    [
        (create_key("text", " "), "is empty"),
        (create_key("number", "three"), "not a number"),
        (create_key("number", "12 apples"), '"apples" is not a known unit'),
        (create_key("number", "1/0"), "no real value"),
        (create_key("number", "9^9^9^9"), "too large"),
        (create_key("number", "1.000", language="da"), "can mean"),
        (create_key("number", "1", tolerance="-1"), "tolerance"),
        (create_key("expression", "1/2x"), "can mean"),
        (create_key("expression", "x > 3"), "not an expression"),
        (create_key("expression", "undefined"), "not an expression"),
        (create_key("choice", "c", options=("a", "b")), "not one of the options"),
        (create_key("choice", "a", options=("a", "a")), "listed twice"),
    ],
)
def test_invalid_key_is_rejected_with_its_cause(key, message):
    with pytest.raises(AnswerKeyError, match=message):
        validate_key(key)


def test_threads_get_the_same_verdicts():
    cases = [(create_key("expression", f"sin({index}x)^2"), f"(1-cos({2 * index}x))/2") for index in range(2, 14)] + [
        (create_key("number", f"{index} km"), f"{index}000 m") for index in range(1, 13)
    ]
    with ThreadPoolExecutor(8) as executor:
        assert {result.verdict for result in executor.map(lambda case: check_answer(*case), cases)} == {"correct"}


def test_arithmetic_imports_neither_sympy_nor_pint():
    program = """
import sys
from lessonflow.answers import *
key = AnswerKey("number", ("5/2 + 1/4",), required_form="simplified")
for reply in ("11/4", "(10+1)/4", "11 cm", "sqrt(2)"):
    check_answer(key, reply)
print(format_answer(key), needs_libraries(key), needs_libraries(AnswerKey("number", ("2 cm",))), {"sympy", "pint"} & set(sys.modules))
"""
    output = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True, check=True).stdout
    assert output == "11/4 False True set()\n"
