"""What is drawn holds the truth, and names stay text."""

from fractions import Fraction
from io import BytesIO
from math import inf

import numpy as np
import pytest
from matplotlib.figure import Figure

import verified as vf
from verified.plots.saving import picture

PAPER = vf.Softmax([0, "log(0.6)", "log(0.1)"], k=(0, 2))
NAMES = ["_hidden", r"$\unknown{$", "a\nb\x00"]
SHOWN = [*NAMES[:2], repr(NAMES[2])]


@pytest.fixture
def ax():
    return Figure().add_subplot()


def holds(patch, points):
    return patch.get_path().contains_points(points).all()


def legend(ax):
    return [text.get_text() for text in ax.get_legend().get_texts()]


def ticks(ax):
    return [text.get_text().replace(r"\$", "$") for text in ax.get_yticklabels()]


@pytest.mark.parametrize("against", ["k", "temperature"])
def test_a_coarse_band_holds_the_curve_between_its_grid_points(ax, against):
    problem = vf.Softmax([0, "log(0.6)", "log(0.1)"], k=(0.25, 4))
    assert vf.plot_band(problem, ax, against=against, cells=3) is ax
    x = np.linspace(0.251, 3.999, 500)
    weights = np.array([[1], [0.6], [0.1]]) ** (x if against == "k" else 1 / x)
    for patch, p in zip(ax.patches, weights / weights.sum(axis=0), strict=True):
        assert holds(patch, np.column_stack([x, p]))
        assert not holds(patch, np.column_stack([x, p + 0.1]))


def test_the_peak_is_enclosed_and_no_step_is_simplified(ax):
    vf.plot_band(PAPER, ax, classes=1, cells=70)
    assert legend(ax) == ["1: peak in [0.370694, 0.370695], near k = 0.545"]
    [patch] = ax.patches
    assert (patch.get_path().should_simplify, patch.get_snap()) == (False, False)


def test_a_peak_past_the_floats_gets_no_false_place(ax):
    problem = vf.Softmax([0, "-1e-400", "-5e-400"], k=(0, inf))
    vf.plot_band(problem, ax, classes=1, cells=1)
    assert legend(ax)[0].endswith("], in the last step")


def test_memberships_hold_between_levels(ax):
    vf.plot_fuzzy(vf.fuzzy_softmax([(-2, 0, 3), 0], levels=3), ax, classes=0)
    alpha = np.linspace(0.001, 0.999, 200)
    for utility in (2 * alpha - 2, 3 - 3 * alpha):
        assert holds(ax.patches[0], np.column_stack([1 / (1 + np.exp(-utility)), alpha]))


def test_bars_and_their_labels_round_outward(ax):
    vf.plot_ranges(vf.Softmax([0, 0, 0]).ranges(digits=30), ax)
    x = ax.patches[0].get_xy()[:, 0]
    assert x.min() < Fraction(1, 3) < x.max()
    assert ax.texts[0].get_text() == "[0.3333, 0.3334]"


@pytest.mark.parametrize(
    ("draw", "read"),
    [
        (lambda ax: vf.plot_ranges(vf.Softmax([0, 1, 2], names=NAMES), ax), ticks),
        (lambda ax: vf.plot_band(vf.Softmax([0] * 3, k=(0, 1), names=NAMES), ax, cells=1), legend),
        (lambda ax: vf.plot_fuzzy(vf.fuzzy_softmax([0] * 3, names=NAMES, levels=2), ax), legend),
        (lambda ax: vf.plot_ranks(vf.rank_intervals([0] * 3, [1] * 3, names=NAMES), ax), ticks),
    ],
)
def test_names_stay_text(ax, draw, read):
    draw(ax)
    ax.figure.savefig(BytesIO(), format="raw", dpi=10)  # which fails on bad mathtext
    assert read(ax) == SHOWN


def test_names_stay_text_on_a_shared_axis():
    left, right = Figure().subplots(1, 2, sharey=True)
    vf.plot_ranges(vf.Softmax([0, 1], names=[NAMES[1], r"\$\unknown{\\$"]), right)
    left.figure.savefig(BytesIO(), format="raw", dpi=10)


def test_long_names_are_cut_and_still_differ(ax):
    vf.plot_ranges(vf.Softmax([0, 1], names=["x" * 99 + c + "x" * 99 for c in "ab"]), ax)
    assert len(set(ticks(ax))) == 2
    assert max(map(len, ticks(ax))) < 45


def test_a_picture_says_what_it_leaves_out(ax):
    upper = np.array([1, 9, 5, 7]) / 16
    vf.plot_ranges(vf.Bounds(upper / 2, upper), ax, top=2)
    assert ticks(ax) == ["1", "3"]
    assert "Not shown: 2 of 4 classes, each within [0.03125, 0.3125]." in ax.get_xlabel()


def test_changes_are_chosen_by_size_and_coloured_by_sign(ax):
    ends = [(-0.5, -0.25), (0, 0.01), (0, 0.25), (0.1, 0.2)]
    ranges = [vf.Range(vf.Interval(a), vf.Interval(b), None, None, a < 0) for a, b in ends]
    vf.plot_shares(ranges, ax, names="abcd", top=3)
    assert ticks(ax) == ["a", "c", "d"]
    assert len({patch.get_edgecolor() for patch in ax.patches}) == 3
    assert [t.get_text() for t in ax.texts[:2]] == ["[-0.5, -0.25]", "[0, 0.25] (not converged)"]


def test_ranks(ax):
    vf.plot_ranks(vf.rank_intervals([0, 5, 2, 1], [0, 6, 3, 2.5], names=list("abcd")), ax, top=3)
    assert ticks(ax) == ["b", "c", "d"]
    assert [text.get_text() for text in ax.texts] == ["1", "2 to 3", "2 to 3"]
    assert "1 of 4 players, each within [4, 4]" in ax.get_xlabel()


def test_infinite_ends_run_past_the_axis(ax):
    problem = vf.Softmax([0, -inf, -inf], [1, 0, -inf], k=(1, inf))
    vf.plot_ranges(problem, ax, log=True)
    assert -inf < ax.patches[1].get_path().vertices[:, 0].min() < ax.get_xlim()[0]
    other = vf.plot_band(problem, Figure().add_subplot(), log=True, cells=2)
    assert "holds up to infinity" in other.get_xlabel()
    assert all(np.isfinite(patch.get_path().vertices).all() for patch in other.patches)

    ax.set_xlim(0, -1e6)
    assert holds(ax.patches[1], [(-1e6, 1)])
    other.set(xlim=(0, 1e6), ylim=(-1e6, 0))
    assert holds(other.patches[1], [(1e6, -1e6)])


@pytest.mark.parametrize(("draw", "axis"), [(vf.plot_ranges, "x"), (vf.plot_band, "y")])
def test_a_logarithmic_axis_shows_all_that_is_positive(ax, draw, axis):
    problem = vf.Softmax([0, -20, -inf], k=(1, 2))
    ax.set(**{f"{axis}scale": "log"})
    draw(problem, ax, **({"cells": 2} if axis == "y" else {}))
    ax.figure.savefig(BytesIO(), format="raw", dpi=10)
    least, most = getattr(ax, f"get_{axis}lim")()
    assert 1e-19 < least < problem.ranges()[1].lower
    assert most >= 1


def test_logarithms_are_labelled_as_such(ax):
    assert vf.plot_ranges(PAPER.log_ranges(), ax).get_xlabel() == "log-probability"
    with pytest.raises(vf.InputError, match="not log-probabilities"):
        vf.plot_ranges(PAPER.ranges(), ax, log=True)


@pytest.mark.parametrize("lower", [np.nan, 0.75])
def test_what_is_no_range_is_refused(ax, lower):
    with pytest.raises(vf.InputError, match="NaN, or a lower bound is above"):
        vf.plot_ranges(vf.Bounds(np.array([lower]), np.array([0.5])), ax)


@pytest.mark.parametrize("result", [vf.Softmax([[0, 1]] * 2), vf.Bounds([[0]], [[1]]), [], [0.5]])
def test_what_is_not_one_row_is_refused(ax, result):
    with pytest.raises(vf.InputError, match=r"one row|list of ranges"):
        vf.plot_ranges(result, ax)


@pytest.mark.parametrize(
    ("suffix", "start"), [("PNG", b"\x89PNG"), ("svg", b"<?xml"), ("pdf", b"%PDF")]
)
def test_the_same_input_gives_the_same_bytes(tmp_path, monkeypatch, suffix, start):
    paths = [tmp_path / f"{run}.{suffix}" for run in range(2)]
    for run, path in enumerate(paths):
        monkeypatch.setenv("SOURCE_DATE_EPOCH", str(run * 10**6))  # the time that matplotlib uses
        with picture(path) as ax:
            vf.plot_ranges(PAPER, ax)
    assert paths[0].read_bytes() == paths[1].read_bytes()
    assert paths[0].read_bytes().startswith(start)
