"""`--weight`."""

from collections.abc import Sequence

from verified.arithmetic.errors import quoted
from verified.arithmetic.results import Range
from verified.cli.problems import Problem
from verified.files.text import located


def row_with_weight(
    problem: Problem, row: int, weight: str, digits: int, classes: Sequence[int]
) -> list[Range]:
    from verified.choice.luce import weighted_ranges  # loads the solver
    from verified.choice.weights import trace_weight

    graph = trace_weight(weight)
    with located(f"case {quoted(problem.row_label(row))}" if problem.has_labels else None):
        return weighted_ranges(problem.softmax.row(row), graph, digits, classes)
