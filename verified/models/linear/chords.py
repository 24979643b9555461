"""The greatest of L, which gives a class's least probability.

A node is a range for each y_j = b_j + a_j · z. On it, exp(y_j) lies below its chord, and the sum of
the chords is linear in z. A node may lose any point that is no better than one already found.
"""

from collections.abc import Callable
from math import inf
from typing import NamedTuple

import numpy as np

from verified.arithmetic.results import Floats
from verified.models.arrays import IntervalArray, concatenate
from verified.models.linear.rivals import Rivals
from verified.solver.search import Budget, Estimate, search

_MOST_BYTES = 2**28  # of stored nodes
_STARTS = 8  # of the local search
_USEFUL = 0.7  # a node is narrowed again while its gap shrinks by this factor


class Node(NamedTuple):
    y: IntervalArray
    fixed: Floats  # on the cube, where a greatest value is at a vertex: -1 or 1, or 0 if free


def greatest(
    rivals: Rivals, is_close: Callable[[float, float], bool], deadline: float
) -> tuple[float, float, Floats]:
    """Bounds on the greatest value, and a point whose value lies between them."""
    chords = (_OnBall if rivals.is_round else _OnCube)(rivals, is_close)
    stored = _MOST_BYTES // (1024 + 16 * len(rivals.slopes) + 8 * rivals.dimension)
    outcome = search(
        chords.root,
        chords.bound,
        chords.split,
        lambda lower, upper: is_close(-upper, -lower),
        Budget(deadline, stored),
    )
    return -outcome.upper, -outcome.lower, outcome.point


class _Chords:
    """The parts of a search for the least of -L."""

    def __init__(self, rivals: Rivals, is_close: Callable[[float, float], bool]) -> None:
        self._rivals, self._is_close = rivals, is_close
        self._slopes = IntervalArray(rivals.slopes)
        reach = rivals.support(self._slopes).upper
        y = IntervalArray(-reach, reach) + rivals.constants
        self.root = Node(y, np.zeros(rivals.dimension))
        self._best, self._point = -inf, self.root.fixed
        self._climb(rivals.slopes[np.argsort(-y.upper)[:_STARTS]])

    def _climb(self, directions: Floats) -> None:
        """The greatest of a tangent plane is never lower, since L is convex."""
        rivals, reached = self._rivals, -inf
        for _ in range(200):
            points = rivals.farthest(directions)
            values, softmax = rivals.estimate(points)
            if values.max() <= max(reached + 1e-14, self._best):
                break
            reached, directions = values.max(), softmax @ rivals.slopes
        if reached > self._best:
            point = points[values.argmax()]
            if (value := float(rivals.enclose(point).lower)) > self._best:
                self._best, self._point = value, point

    def bound(self, node: Node, _: float) -> Estimate:
        upper, gap = inf, inf
        while True:
            shift = node.y.upper.max()
            y = node.y - shift
            left, right = IntervalArray(y.lower), IntervalArray(y.upper)
            bottom, top = left.exp(), right.exp()
            width = np.maximum(y.upper - y.lower, 1e-300)
            rises = top.upper * -np.expm1(-width) / width  # any would do, given `heights`
            heights = np.maximum((bottom - left * rises).upper, (top - right * rises).upper)
            plane = rises @ self._rivals.terms
            direction = plane[:-1]
            level = (IntervalArray(rises) * -shift + heights).sum() + plane[-1]
            total = level + self._support(node, direction)
            if total.upper <= 0:
                break
            upper = min(upper, float((IntervalArray(total.upper).log() + shift).upper))
            self._climb(np.where(node.fixed, node.fixed, direction.upper)[None])
            if upper <= self._best:
                break
            if self._is_close(self._best, upper) or upper - self._best > _USEFUL * gap:
                return Estimate(node, -upper, -self._best, self._point)
            gap = upper - self._best
            needed = (IntervalArray(self._best) - shift).exp()
            weights = IntervalArray(bottom.lower, top.upper)
            narrower = self._narrow(node, direction, needed - level, total - needed, weights)
            if narrower is None:
                break
            node = narrower
        return Estimate(node, inf, -self._best, self._point)

    def _support(self, node: Node, direction: IntervalArray) -> IntervalArray:
        raise NotImplementedError

    def _narrow(
        self,
        node: Node,
        direction: IntervalArray,
        needed: IntervalArray,
        spare: IntervalArray,
        weights: IntervalArray,
    ) -> Node | None:
        """A better point has direction · z >= `needed`, which is `spare` below its greatest."""
        raise NotImplementedError

    def split(self, node: Node) -> list[Node]:
        raise NotImplementedError


def _gaps(y: IntervalArray) -> Floats:
    """About how far each chord lies above its exponential."""
    width = np.square(y.upper - y.lower)
    return np.exp(y.upper - y.upper.max()) * width / (8 + width)


def _within(node: Node, y: IntervalArray, fixed: Floats) -> Node | None:
    y = node.y.intersect(y)
    return Node(y, fixed) if (y.lower <= y.upper).all() else None


class _OnCube(_Chords):
    def _support(self, node: Node, direction: IntervalArray) -> IntervalArray:
        return (direction * _sides(node.fixed)).sum()

    def _narrow(
        self,
        node: Node,
        direction: IntervalArray,
        needed: IntervalArray,
        spare: IntervalArray,
        weights: IntervalArray,
    ) -> Node | None:
        """Fix a coordinate if L is monotone in it, or if its other end costs more than `spare`."""
        gradient = weights @ self._slopes
        up = (gradient.lower > 0) | (2 * direction.lower > spare.upper)
        down = (gradient.upper < 0) | (2 * direction.upper < -spare.upper)
        return self._fix(node, np.where(node.fixed, node.fixed, 1.0 * up - down))

    def _fix(self, node: Node, fixed: Floats) -> Node | None:
        y = (self._slopes * _sides(fixed)).sum(axis=1) + self._rivals.constants
        return _within(node, y, fixed)

    def split(self, node: Node) -> list[Node]:
        width = np.maximum(node.y.upper - node.y.lower, 1e-300)
        scores = (_gaps(node.y) / width) @ abs(self._rivals.slopes) * (node.fixed == 0)
        if not scores.any():
            return []
        chosen = np.arange(len(scores)) == scores.argmax()
        parts = [self._fix(node, node.fixed + end * chosen) for end in (-1, 1)]
        return [part for part in parts if part is not None]


def _sides(fixed: Floats) -> IntervalArray:
    return IntervalArray(np.where(fixed, fixed, -1.0), np.where(fixed, fixed, 1.0))


class _OnBall(_Chords):
    def _support(self, node: Node, direction: IntervalArray) -> IntervalArray:
        return self._rivals.support(direction)

    def _narrow(
        self,
        node: Node,
        direction: IntervalArray,
        needed: IntervalArray,
        spare: IntervalArray,
        weights: IntervalArray,
    ) -> Node | None:
        axis = direction.midpoint()
        return self._cap(node, axis, needed - self._rivals.support(direction - axis))

    def _cap(self, node: Node, axis: Floats, needed: IntervalArray) -> Node | None:
        """Keep what has axis · z >= needed. There, a · z <= |a + m axis| - m needed for m >= 0."""
        length = np.linalg.norm(axis)
        if not length > 1e-100 or needed.lower <= -length:
            return node
        cosine = min(needed.lower / length, 1 - 1e-15)
        both = concatenate([self._slopes, -self._slopes])
        along = both.lower @ axis / length
        across = np.sqrt(np.maximum(np.square(both.lower).sum(axis=1) - along * along, 0.0))
        sine = np.sqrt((1 - cosine) * (1 + cosine))
        multipliers = IntervalArray(
            np.maximum(across * cosine / max(sine, 1e-8) - along, 0) / length
        )
        tilted = both + multipliers.reshape(-1, 1) * axis
        above, below = np.split(
            (self._rivals.support(tilted) - multipliers * needed.lower).upper, 2
        )
        if (above < -below).any():
            return None
        return _within(node, IntervalArray(-below, above) + self._rivals.constants, node.fixed)

    def split(self, node: Node) -> list[Node]:
        j = int(_gaps(node.y).argmax())
        low, high = node.y.lower[j], node.y.upper[j]
        middle = high - min(0.5 * (high - low), 1 + np.log1p(high - low))
        if not low < middle < high:
            return []
        cut = IntervalArray(middle) - self._rivals.constants[j]
        chosen, axis = np.arange(len(node.y)) == j, self._rivals.slopes[j]
        above = IntervalArray(np.where(chosen, middle, node.y.lower), node.y.upper)
        below = IntervalArray(node.y.lower, np.where(chosen, middle, node.y.upper))
        parts = (
            self._cap(node._replace(y=below), -axis, -cut),
            self._cap(node._replace(y=above), axis, cut),
        )
        return [part for part in parts if part is not None]
