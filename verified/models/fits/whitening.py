"""A change of coefficients that undoes the scales of the columns and their correlations."""

from collections.abc import Iterable

import numpy as np

from verified.arithmetic.results import Floats
from verified.models.arrays import IntervalArray
from verified.models.fits.values import blocks


def triangle_of(pieces: Iterable[Floats], width: int) -> Floats:
    """The square R of a QR factorisation of the pieces, one below the other."""
    triangle = np.zeros((width, width))
    for piece in pieces:
        triangle = np.asarray(np.linalg.qr(np.concatenate([triangle, piece]), mode="r"))
    return triangle


def whiten(rows: IntervalArray, ridge: IntervalArray) -> tuple[Floats, IntervalArray] | None:
    """A matrix T, and an enclosure of rows @ T; None if the columns look dependent.

    Together with the rows of diag(ridge) @ T, its columns are about orthogonal, with entries near
    1 in size. Any regular T gives a sound fit, so it is found in plain floats.
    """
    count, width = rows.shape
    pieces = list(blocks(count, width, least=4 * width))
    with np.errstate(all="ignore"):
        scale = np.max([ridge.upper, *(rows[at].magnitude().max(axis=0) for at in pieces)], axis=0)
        if not ((scale > 0) & (scale < np.inf)).all():
            return None
        data = triangle_of((rows[at].midpoint() / scale for at in pieces), width)
        triangle = triangle_of([data, np.diag(ridge.upper / scale)], width)
        if not (np.abs(np.diag(triangle)) > 2.0**-47 * np.linalg.norm(triangle, axis=0)).all():
            return None
        change = np.linalg.inv(triangle) * np.sqrt(count) / scale[:, None]
    if not np.isfinite(change).all():
        return None
    result = IntervalArray(np.empty(rows.shape), np.empty(rows.shape))
    for at in pieces:
        piece = rows[at].dot(change)
        result.lower[at], result.upper[at] = piece.lower, piece.upper
    return change, result


def penalty_after(change: Floats, ridge: IntervalArray) -> IntervalArray:
    """The matrix of the penalty |ridge * (T y)|² in terms of y."""
    return (ridge.square() * change.T).dot(change)
