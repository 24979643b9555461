from decimal import ROUND_CEILING, ROUND_FLOOR, Context, Decimal
from math import inf

import pytest
from hypothesis import given
from hypothesis import strategies as st

from strategies import finite
from verified import Interval
from verified.arithmetic.printing import text_down, text_up


@given(finite, st.integers(1, 30))
def test_text_is_the_nearest_decimal_on_its_side(value, digits):
    for text, rounding in ((text_down, ROUND_FLOOR), (text_up, ROUND_CEILING)):
        assert Decimal(text(value, digits)) == Context(digits, rounding).plus(Decimal(value))


@pytest.mark.parametrize(
    ("value", "down", "up"),
    [
        (0.9999, "0.999", "1"),
        (-0.0, "0", "0"),
        (1500.0, "1500", "1500"),
        (0.00012345, "0.000123", "0.000124"),
        (-1.2345e-9, "-1.24e-9", "-1.23e-9"),
        (-inf, "-inf", "-inf"),
    ],
)
def test_layout(value, down, up):
    assert (text_down(value, 3), text_up(value, 3)) == (down, up)


def test_intervals_print_outward():
    third = Interval("1/3", precision=20)
    assert f"{third:.3}" == f"{third:.3g}" == "[0.333, 0.334]"
    assert str(third) == "[0.33333301, 0.3333335]"
    assert third in eval(repr(third))
    with pytest.raises(ValueError, match="format"):
        format(third, ".3f")
