"""Newton's method in floats, and Krawczyk's test of its result, for any concave log-likelihood."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cache
from typing import NamedTuple, Protocol

import numpy as np

from verified.arithmetic.errors import InputError
from verified.arithmetic.results import Floats
from verified.models.arrays import IntervalArray
from verified.models.fits.errors import NoEstimateError
from verified.models.fits.values import Values, like, times

MAX_COEFFICIENTS = 3000  # their covariance is a dense matrix

_PATIENT_STEPS = 20  # a regular fit is done by then
_MOST_STEPS = 800  # where odds are extreme, a step changes their log by about 1
_LONGEST_STEP = 16.0
_INFLATIONS = 3


class Evaluation(NamedTuple):
    """A log-likelihood, its gradient and, if it was asked for, minus its Hessian."""

    value: Values
    gradient: Values
    information: Values


class Likelihood(Protocol):
    """A concave log-likelihood, of coefficients whose unit changes utilities by about 1."""

    def __call__(self, point: Values, curvature: bool) -> Evaluation:
        """Estimates at floats, or enclosures for every point of an `IntervalArray`."""


class Maximum(NamedTuple):
    """Enclosures of the one maximiser, and of the log-likelihood and the covariance there."""

    point: IntervalArray
    log_likelihood: IntervalArray
    covariance: IntervalArray


@dataclass(frozen=True)
class _Penalised:
    likelihood: Likelihood
    penalty: IntervalArray

    def __call__(self, point: Values, curvature: bool) -> Evaluation:
        value, gradient, information = self.likelihood(point, curvature)
        matrix = like(point, self.penalty)
        pull = times(matrix, point)
        information = information + matrix if curvature else None
        return Evaluation(value - 0.5 * (point @ pull), gradient - pull, information)


def check_size(size: int, what: str) -> None:
    if size > MAX_COEFFICIENTS:
        raise InputError(f"there may be at most {MAX_COEFFICIENTS:,} {what}, and not {size:,}")


def maximise(
    likelihood: Likelihood,
    size: int,
    penalty: IntervalArray | None,
    diagnose: Callable[[], NoEstimateError],
) -> Maximum:
    """Maximise likelihood(y) - y @ penalty @ y / 2, or raise the error that `diagnose` gives."""
    objective = likelihood if penalty is None else _Penalised(likelihood, penalty)
    diagnose = cache(diagnose)
    with np.errstate(all="ignore"):
        point, settled = _climb(objective, np.zeros(size), _PATIENT_STEPS)
        if not settled:
            if diagnose().proved:
                raise diagnose()
            point, _ = _climb(objective, point, _MOST_STEPS)
        proof = verify(objective, point)
    if proof is None:
        raise diagnose()
    box, covariance = proof
    return Maximum(box, likelihood(box, False).value, covariance)


def _solve(matrix: Floats, right: Floats) -> Floats:
    """matrix^-1 @ right, with the diagonal scaled to 1; NaN if the matrix is singular."""
    scale = 1 / np.sqrt(np.diag(matrix))[:, None]
    try:
        return np.asarray(scale * np.linalg.solve(scale * matrix * scale.T, scale * right))
    except np.linalg.LinAlgError:
        return np.full(right.shape, np.nan)


def _climb(objective: Likelihood, point: Floats, steps: int) -> tuple[Floats, bool]:
    """Damped Newton steps, and whether more would be of no use. No bound relies on this."""
    here, last = objective(point, True), np.inf
    for _ in range(steps):
        step = _solve(here.information, here.gradient[:, None])[:, 0]
        length, scale = np.abs(step).max(), 1 + np.abs(point).max()
        if not length < np.inf:
            return point, True
        if length < 1e-9 or last <= length < 1e-5 * scale:
            return point + step, True
        step *= min(1, _LONGEST_STEP * scale / length)
        for _ in range(40):
            there = objective(point + step, True)
            gain = there.value - here.value
            # Near the top, rounding hides the gain but not the slope.
            flatter = there.gradient @ step >= -0.5 * (here.gradient @ step)
            if gain > 0 or (flatter and gain >= -1e-9 * (1 + abs(here.value))):
                break
            step /= 2
        else:
            return point, True
        point, here, last = point + step, there, length
    return point, False


def verify(objective: Likelihood, point: Floats) -> tuple[IntervalArray, IntervalArray] | None:
    """Enclose the maximiser near `point` and the inverse information there, if that succeeds.

    With g the gradient, R any matrix, and |I - R H| <= C for the information H throughout
    point ± r, the map d -> d + R g(point + d) takes ±r into R g(point) ± C r. If that lies strictly
    inside ±r, then C r < r, so that R and each H are regular, and the map's fixed point is a zero
    of g. A concave function has no other maximiser than a zero of g with a regular Hessian.
    """
    identity = np.eye(len(point))
    inverse = _solve(objective(point, True).information, identity)
    shape = np.sqrt(np.diag(inverse))  # r is in proportion to the standard errors
    if not (np.isfinite(inverse).all() and (shape > 0).all()):
        return None
    center = IntervalArray(point)
    image = step = inverse @ objective(center, False).gradient
    for _ in range(_INFLATIONS):
        radius = 2 * shape * (image.magnitude() / shape).max()
        if not (np.isfinite(radius).all() and (radius > 0).all()):
            return None
        information = objective(center + IntervalArray(-radius, radius), True).information
        slack = (IntervalArray((identity - inverse @ information).magnitude()) @ radius).upper
        image = step + IntervalArray(-slack, slack)
        if (image.magnitude() < radius).all() and (slack < 0.99 * radius).all():
            return center + image, _enclose_inverse(inverse, radius, slack)
    return None


def _enclose_inverse(inverse: Floats, radius: Floats, slack: Floats) -> IntervalArray:
    """H^-1 = R + (I - R H) H^-1, where C r <= slack <= q r with q < 1.

    If column j of |R| is at most s r, then that of |H^-1| is at most s r / (1 - q), and so it
    differs from R's by at most s slack / (1 - q).
    """
    contraction = IntervalArray((IntervalArray(slack) / radius).upper.max())
    sizes = (IntervalArray(np.abs(inverse)) / radius[:, None]).upper.max(axis=0)
    reach = IntervalArray(np.zeros_like(sizes), sizes) / (1.0 - contraction)
    result = inverse + IntervalArray(-slack, slack)[:, None] * reach
    return result.intersect(result.T)
