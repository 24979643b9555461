"""Problems of the kinds that break softmax code: tiny, huge, wide, tied, masked and unbounded."""

from math import inf
from sys import float_info

from hypothesis import strategies as st

finite = st.floats(allow_nan=False, allow_infinity=False)
_UNITS = [1.0, 1.0, 1.0, 1e-3, 10.0, 70.0, 1e-15, 1e6, 1e-300, 1e300, 2.0**-1060]
_OFFSETS = [0.0, 0.0, 0.0, 1e8, -1e15, 1e300]


@st.composite
def problems(draw, max_classes=7):
    """Lower ends, upper ends and the ends of k, all floats."""
    unit, offset = draw(st.sampled_from(_UNITS)), draw(st.sampled_from(_OFFSETS))
    near = (st.floats(-10, 10) | st.integers(-3, 3)).map(lambda x: offset + unit * x)
    special = st.sampled_from([-inf, inf, float_info.max, -float_info.max, 0.0, 5e-324])
    end = near if draw(st.booleans()) else st.one_of(near, near, finite, special)
    interval = st.one_of(
        end.map(lambda x: (x, x)),
        st.tuples(end, end).map(sorted),
        near.map(lambda x: (x, x + unit / 16)),
    ).filter(lambda pair: pair[0] < inf)
    intervals = draw(
        st.lists(interval, min_size=1, max_size=max_classes).filter(
            lambda pairs: any(pair[1] > -inf for pair in pairs)
        )
    )
    scale = st.one_of(
        st.floats(0, 4).map(lambda x: x / unit),
        st.sampled_from([0.0, 1.0, inf]),
        st.floats(min_value=0),
    )
    k = draw(scale.map(lambda x: (x, x)) | st.tuples(scale, scale).map(sorted).map(tuple))
    return [pair[0] for pair in intervals], [pair[1] for pair in intervals], k
