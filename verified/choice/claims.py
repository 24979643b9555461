"""Claims such as "car >= 0.3" or "bus + train > car", decided for all inputs at once."""

import json
import re
from collections import Counter
from collections.abc import Sequence, Set
from dataclasses import dataclass
from math import inf

from verified.arithmetic.errors import InputError, quoted
from verified.arithmetic.exact import ONE, ZERO, Exact, exact, is_infinite, subtract
from verified.arithmetic.interval import Interval
from verified.arithmetic.limits import MAX_FORMULA_LENGTH
from verified.arithmetic.literal import DECIMAL
from verified.arithmetic.verdict import Verdict
from verified.choice.expectation import Row, refinements
from verified.choice.witness import Witness

_RELATIONS = {">=": ">=", "≥": ">=", ">": ">", "<=": "<=", "≤": "<=", "<": "<"}
_TOKEN = re.compile(r'"(?:[^"\\]|\\.)*"|[<>]=?|[≤≥+"]|[^"<>≤≥+]+')
_FORM = 'a claim is CLASS [+ CLASS...], one of >= > <= <, and a number or classes: "car >= 0.3"'


@dataclass(frozen=True, slots=True)
class Decision:
    """Whether a claim holds for all inputs. If it is refuted, it fails at `witness`.

    `margin` encloses the least amount by which it holds, which is negative where it fails.
    """

    verdict: Verdict
    margin: Interval
    witness: Witness | None

    def __bool__(self) -> bool:
        return bool(self.verdict)

    def __str__(self) -> str:
        return str(self.verdict)


def at_most_zero(row: Row, values: Sequence[Exact], strict: bool) -> Decision:
    """Whether Σ values_i p_i <= 0, or < 0 if `strict`, for all inputs."""
    for found in refinements(row, values):
        lower, upper = found.value
        if upper < 0 or (upper == 0 and not strict):
            return Decision(Verdict.PROVED, found.interval(-1), None)
        # Equality that is only approached as a utility runs off refutes nothing.
        ends = zip(found.utilities, row.upper, strict=True)
        if lower > 0 or (
            lower == 0 and strict and not any(is_infinite(u) and h != -inf for u, h in ends)
        ):
            return Decision(Verdict.REFUTED, found.interval(-1), found.witness)
        if lower == upper:
            break
    return Decision(Verdict.UNDECIDED, found.interval(-1), None)


def read_claim(
    text: str, names: Sequence[str], others: Set[str] = frozenset()
) -> tuple[list[Exact], bool]:
    """The values and the strictness with which `at_most_zero` decides the claim.

    Names in `others` may be used too. Those that are not in `names` have no probability.
    """
    if not isinstance(text, str) or len(text) > MAX_FORMULA_LENGTH:
        raise InputError(f"a claim is text of at most {MAX_FORMULA_LENGTH:,} characters")
    tokens = _TOKEN.findall(text)
    places = [at for at, token in enumerate(tokens) if token in _RELATIONS]
    if len(places) != 1:
        raise InputError(f"cannot read {quoted(text)}: {_FORM}")
    left, right = tokens[: places[0]], tokens[places[0] + 1 :]
    relation = _RELATIONS[tokens[places[0]]]
    counts = Counter(_classes(left, names, others))
    constant, written = ZERO, "".join(right).strip()
    if DECIMAL.fullmatch(written) or {term for term in _terms(right) if term not in others} - set(
        names
    ):
        try:
            constant = exact(written)
        except InputError:
            raise InputError(
                f"{quoted(written)} is neither a number nor classes; {_FORM}"
            ) from None
        if is_infinite(constant):
            raise InputError(f"the number in {quoted(text)} must be finite")
    else:
        counts.subtract(_classes(right, names, others))
    # The probabilities sum to 1, so the constant is taken from the value of every class.
    values = {
        n: subtract(n * ONE, constant) if relation[0] == "<" else subtract(constant, n * ONE)
        for n in {0, *counts.values()}
    }
    return [values[counts[i]] for i in range(len(names))], len(relation) == 1


def _terms(tokens: Sequence[str]) -> list[str]:
    terms = [""]
    for token in tokens:
        if token == "+":
            terms.append("")
        else:
            terms[-1] += token
    return [_unquoted(term.strip()) for term in terms]


def _unquoted(term: str) -> str:
    try:
        return str(json.loads(term)) if term.startswith('"') else term
    except ValueError:
        raise InputError(f"cannot read the quoted name {quoted(term)}") from None


def _classes(tokens: Sequence[str], names: Sequence[str], others: Set[str]) -> list[int]:
    counts, places = Counter(names), {name: i for i, name in enumerate(names)}
    terms = _terms(tokens)
    for term in terms:
        if counts[term] > 1:
            raise InputError(f"{counts[term]} classes are named {quoted(term)}")
        if not counts[term] and term not in others:
            raise InputError(f"there is no class {quoted(term)}; {_FORM}")
    return [places[term] for term in terms if term in places]
