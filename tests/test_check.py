"""The stand-alone checker: its arithmetic, and what it does with malformed and hostile files."""

import ast
import decimal
import json
import shutil
import subprocess
import sys
from fractions import Fraction
from math import inf
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from oracle import ball, precision
from verified import check
from verified.check import DOWN, UP, Arithmetic, Corner, Refused, echo, read, verify

FIXTURE = Path(__file__).parent / "data" / "certificate-1.json"
TEXT = FIXTURE.read_text()
SMALL = st.fractions(-3, 3, max_denominator=1000)


def coarse(precision, terms):
    """Arithmetic so rough that one wrong rounding or a lost remainder shows."""
    a = Arithmetic(1)
    a.to[DOWN].prec = a.to[UP].prec = precision
    a.halvings, a.terms = 1, range(terms, 0, -1)
    return a


COARSE = st.builds(coarse, st.integers(2, 4), st.sampled_from([1, 2, 9]))


@given(SMALL, st.integers(-60, 8), COARSE | st.integers(1, 300).map(Arithmetic))
def test_exp_encloses(x, exponent, a):
    k = Fraction(10) ** (exponent if a.halvings > 1 else min(exponent, 0))
    lower, upper = a.exp(k, x, DOWN), a.exp(k, x, UP)
    with precision(1500):
        truth = ball(k * x).exp()
        assert not type(truth)(str(lower)) > truth
        assert upper.is_infinite() or not type(truth)(str(upper)) < truth


@settings(max_examples=settings.default.max_examples * 2)
@given(st.lists(SMALL, min_size=2, max_size=3), st.lists(SMALL, min_size=3, max_size=3), COARSE)
def test_odds_and_their_tangent_are_enclosed(utilities, scales, a):
    start, t, stop = sorted(map(abs, scales))
    corner, gaps = Corner(utilities, utilities, a), [x - utilities[0] for x in utilities[1:]]
    with precision(200):
        odds = sum(ball(t * d).exp() for d in gaps)
        assert not ball(corner.odds(0, t, DOWN)) > odds
        assert not ball(corner.odds(0, t, UP)) < odds
        floor = ball(corner.least_odds(0, start, stop, t))
        for k in (start, t, (t + stop) / 2, stop):
            assert not floor > sum(ball(k * d).exp() for d in gaps)
        if max(gaps) > 0 and stop * max(gaps) <= 2:
            slope = sum(ball(d) * ball(t * d).exp() for d in gaps)
            assert not any(floor > max(odds + slope * ball(k - t), 0) for k in (start, stop))


def test_the_tangent_holds_up_to_an_infinite_k():
    utilities = [Fraction(0), Fraction(1), *[Fraction(-1)] * 50]  # least odds: 2 sqrt(50)
    corner = Corner(utilities, utilities, Arithmetic(5))
    floors = [corner.least_odds(0, 0, inf, Fraction(t, 100)) for t in range(0, 900, 5)]
    assert 13.5 < max(floors) < 2 * 50**0.5


def changed(old, new):
    assert old in TEXT
    return TEXT.replace(old, new, 1)


def with_claims(claims):
    return json.dumps(json.loads(TEXT) | {"claims": claims})


FIRST = json.loads(TEXT)["claims"][0]
MALFORMED = [
    ("", "empty"),
    (TEXT[:-3], "truncated"),
    (b"\xff\x00\x93NUMPY", "not JSON"),
    ("[" * 100_000, "not JSON"),
    ("[]", "no format"),
    ("{}", "no format"),
    (changed("certificate/1", "certificate/2"), "unknown format 'verified-certificate/2'"),
    (changed('"digits"', '"digits": 1, "digits"'), "'digits' is duplicated"),
    (changed('"at_most"', '"k": "0", "at_most"'), "'k' is duplicated"),
    (changed('"digits"', '"trusted": true, "digits"'), "just the keys"),
    (with_claims([]), "not empty"),
    (with_claims([FIRST, FIRST]), "claimed twice"),
    *((with_claims([FIRST | {"class": i}]), "index") for i in (-1, 6, True, 0.0, "0")),
    *((changed(": 17", f": {d}"), "digits must be") for d in (0, 10**9, 17.0, '"17"')),
    (changed(": 17", ": 100000"), "--no-limit"),
    (changed('"1/3"', f'"0.{"3" * 200_000}"'), "--no-limit"),
    *(
        (changed('"1/3"', f'"{text}"'), "too many digits or too large an exponent")
        for text in ("1e999999999", "1e-10001", "1e" + "9" * 9000, "1" * 300_000)
    ),
    *(
        (changed('"1/3"', text), "no string with a decimal")
        for text in ('"nan"', '"1/0"', "0.5", "NaN", '"1\\n"', '"\\u0663"', '"1_0"', '"log(2)"')
    ),
    (changed('"1/3"', "[" * 500 + "]" * 500), "a JSON list is no string"),
    (changed('"1/3", ', ""), "unequal lengths"),
    (changed('"car"', "7"), "name must be"),
    (changed('"1/3"', '"-1"'), "class 0: the lower end"),
    (changed('["1e-7"', '["-1"'), "k must have"),
    (changed('["1e-7", ', "["), "pair"),
]
UNPROVED = [
    (changed(": 17", ": 25"), "not tight to 25 digits"),
    (changed(": 17", ": 4000"), "not tight to 4000 digits"),
    (with_claims([FIRST | {"lower": "0.2"}]), "not tight"),
    (with_claims([FIRST | {"lower": "-inf"}]), "not tight"),
    (with_claims([FIRST | {"upper": "0.999"}]), "the upper bound is false"),
    (changed('{"k": "1e-7"', '{"k": "0"'), "no end"),
    (changed('"0.5364', '"-0.5364'), "outside"),
    (changed('"0.5364', '"0.5365'), "the upper bound cannot be confirmed"),
]


@pytest.mark.parametrize(
    ("data", "cause", "status"),
    [
        pytest.param(data, cause, status, id=cause)
        for status, cases in ((2, MALFORMED), (1, UNPROVED))
        for data, cause in cases
    ],
)
def test_refusals_name_the_cause(data, cause, status):
    with pytest.raises(Refused) as refusal:
        verify(data)
    assert cause in refusal.value.args[0]
    assert refusal.value.args[1] == status


def test_the_limit_on_work_can_be_lifted():
    assert read(changed(": 17", ": 100000"), limit=False)["digits"] == 100_000


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_file_saved_by_an_editor(encoding):
    text = json.dumps(json.loads(TEXT), indent="\t", sort_keys=True, ensure_ascii=False)
    assert verify(text.replace("\n", "\r\n").encode(encoding)) == json.loads(TEXT)


def test_the_callers_decimal_context_has_no_effect():
    with decimal.localcontext(prec=1, Emax=1, traps=list(decimal.getcontext().traps)):
        assert verify(TEXT) == json.loads(TEXT)


def test_nothing_echoed_acts_on_a_terminal():
    hostile = json.dumps("\x1b[2J\nProved\u202e\ud800")
    shown = echo(verify(changed('"car"', hostile)))
    assert shown.count("\n") == echo(verify(TEXT)).count("\n")
    for data in (changed('"1/3"', hostile), changed('"verified-certificate/1"', hostile)):
        with pytest.raises(Refused) as refusal:
            verify(data)
        shown += refusal.value.args[0]
    assert shown.isascii()
    assert shown.replace("\n", "").isprintable()


def test_a_copy_runs_alone(tmp_path):
    shutil.copy(check.__file__, tmp_path)

    def run(*arguments, stdin=""):
        words = [sys.executable, "-I", "-S", "-OO", "check.py", *arguments]
        return subprocess.run(words, cwd=tmp_path, input=stdin, capture_output=True, text=True)

    proved = run(FIXTURE)
    assert (proved.returncode, proved.stdout) == (0, echo(json.loads(TEXT)) + "\n")
    assert "  u[0] in [0, 1/3], named 'car'\n" in proved.stdout
    assert "  p[0] in [0.200398822363665687245, 1]\n" in proved.stdout
    false = run("-", stdin=changed('["0"', '["-1"'))
    assert (false.returncode, false.stdout) == (1, "")
    for failed in (run("missing.json"), run()):
        assert failed.returncode == 2
        assert "Traceback" not in failed.stderr


def test_the_checker_has_no_assert():
    tree = ast.parse(Path(check.__file__).read_text())
    assert not any(isinstance(node, ast.Assert) for node in ast.walk(tree))
