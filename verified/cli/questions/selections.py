"""`--top-k` and `--top-p`."""

from collections.abc import Callable, Iterator, Sequence

from verified.choice.ranking import Selection
from verified.choice.softmax import Softmax
from verified.cli.problems import Problem
from verified.cli.questions.rows import Cells, Result, gather, names_of


def selections(
    problems: Sequence[Problem], title: str, select: Callable[[Softmax], Selection]
) -> Result:
    """The certain classes, then those that are only possible. All others are certainly out."""

    def ask(_: int, row: Softmax) -> Iterator[Cells]:
        names, (certain, possible) = names_of(row), select(row)
        yield from ((names[i], "certain") for i in certain)
        yield from ((names[i], "possible") for i in sorted({*possible} - {*certain}))

    return gather(problems, title, {"name": "text", "status": "text"}, ask)
