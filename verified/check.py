"""Check a "verified-certificate/1" file: python -I -S check.py [--no-limit] FILE

This file stands alone. The exit status is 0 if every claim is proved, 1 if one is false or cannot
be confirmed, and 2 if the file is no certificate or is past a limit.

Class i has probability p = 1 / (1 + S), with the odds S(k) = sum of exp(k (u_j - u_i)) over its
rivals j. So p is least where u_i is at its lower end and the rivals are at their upper ends, and
greatest at the opposite corner. At a corner S is convex in k: it is greatest at an end of k's
interval, and lies above its tangents. Differences are exact fractions. Everything else is a
decimal + - * or /, rounded in the direction that makes a claim harder to prove.
"""

import json
import re
import sys
from collections import Counter
from decimal import ROUND_CEILING, ROUND_FLOOR, Context, Decimal, InvalidOperation
from fractions import Fraction
from functools import lru_cache
from itertools import accumulate
from math import inf, isqrt
from typing import Any

FORMAT = "verified-certificate/1"
MAX_DIGITS, MAX_EXPONENT, MAX_LENGTH, MAX_WORK = 100_000, 10_000, 250_000, 1_000_000
NEGLIGIBLE = Decimal("1e-9999")  # a bound this small is tight enough
NUMBER = re.compile(r"-?(?:inf|[0-9]+/0*[1-9][0-9]*|[0-9]+(?:\.[0-9]+)?(?:[eE][-+]?([0-9]+))?)")
ZERO, ONE, INFINITY = Decimal(0), Decimal(1), Decimal("inf")
DOWN, UP = 0, 1  # 1 - way is the other way

Number = Any  # a Fraction, or one of the floats inf and -inf
Document = dict[str, Any]


class Refused(ValueError):
    """The certificate proves nothing. The arguments are the cause and the exit status."""


def require(condition: object, cause: str, status: int = 2) -> None:
    if not condition:
        raise Refused(cause, status)


def shown(value: Any) -> str:
    return ascii(value[:40]) if isinstance(value, str) else f"a bare {type(value).__name__}"


def unique(pairs: list[tuple[str, Any]]) -> Document:
    if len(found := dict(pairs)) < len(pairs):
        key = Counter(key for key, _ in pairs).most_common(1)[0][0]
        raise Refused(f"the key {shown(key)} is duplicated", 2)
    return found


def fields(value: Any, what: str, *keys: str) -> list[Any]:
    exactly = isinstance(value, dict) and set(value) == set(keys)
    require(exactly, f"{what} must be an object with just the keys {', '.join(keys)}")
    return [value[key] for key in keys]


def size(text: Any) -> int:
    """Check a number's form, and return about how many digits it has when written out."""
    match = NUMBER.fullmatch(text) if isinstance(text, str) else None
    if not match:
        raise Refused(f"{shown(text)} is no string with a decimal, a fraction or an infinity", 2)
    if len(text) > MAX_LENGTH or Decimal(match[1] or 0) > MAX_EXPONENT:
        raise Refused(f"{shown(text)} has too many digits or too large an exponent", 2)
    return len(text) + int(Decimal(match[1] or 0))


def read(data: bytes | str, limit: bool = True) -> Document:
    """Check the file's form, and that proving it is not too much work."""
    try:
        top: Document = json.loads(data, object_pairs_hook=unique)
    except (ValueError, RecursionError) as error:
        cause = f"the file is empty, truncated or not JSON: {error}"
        raise error if isinstance(error, Refused) else Refused(cause, 2) from None
    require(isinstance(top, dict) and "format" in top, "this is no certificate: it has no format")
    require(top["format"] == FORMAT, f"unknown format {shown(top['format'])}; this reads {FORMAT}")
    _, problem, digits, claims = fields(top, "the file", "format", "problem", "digits", "claims")
    named = ["names"] if isinstance(problem, dict) and "names" in problem else []
    lower, upper, k, *names = lists = fields(problem, "problem", "lower", "upper", "k", *named)
    require(all(isinstance(x, list) for x in lists), "each entry of problem must be a list")
    require(len(k) == 2, "k must be a pair")
    require(all(len(x) == len(lower) for x in (upper, *names)), "the lists have unequal lengths")
    require(all(isinstance(name, str) for x in names for name in x), "a name must be a string")
    require(type(digits) is int and 0 < digits <= MAX_DIGITS, "digits must be an int, 1 to 100000")
    require(isinstance(claims, list) and claims, "claims must be a list that is not empty")
    longest = max(map(size, lower + upper + k))
    for claim in claims:
        i, *ends, low, high = fields(claim, "a claim", "class", "lower", "upper", "min", "max")
        require(type(i) is int and 0 <= i < len(lower), "a claim's class must be a class's index")
        texts = fields(low, "min", "k", "at_most") + fields(high, "max", "k", "at_least") + ends
        k_min, _, k_max, *_ = map(size, texts)
        longest = max(longest, k_min, k_max)
    require(len({claim["class"] for claim in claims}) == len(claims), "a class is claimed twice")
    terms = len(lower) * len({*k, *(claim["max"]["k"] for claim in claims)})
    work = terms * ((digits + 100) ** 2 // 10_000 + longest**2 // 100_000)
    cause = f"checking takes {work} units of work, over the limit of {MAX_WORK}; give --no-limit"
    require(work <= MAX_WORK or not limit, cause)
    return top


def exact(text: str) -> Number:
    if "/" in text:
        return Fraction(*(int(Decimal(part)) for part in text.split("/")))
    return float(text) if text.endswith("inf") else Fraction(Decimal(text))


class Arithmetic:
    """Each method returns a lower bound if `way` is DOWN, and an upper bound if it is UP."""

    def __init__(self, digits: int) -> None:
        precision = digits + 30 + isqrt(digits)
        ways = ROUND_FLOOR, ROUND_CEILING
        self.to = [Context(precision, r, -(10**8), 10**8, traps=[InvalidOperation]) for r in ways]
        bits = precision * 10 // 3
        self.halvings = isqrt(bits)  # each term of exp's series then gains that many bits
        self.terms = range(bits // self.halvings, 0, -1)

    def rounded(self, x: Number, way: int) -> Decimal:
        return self.to[way].divide(x.numerator, x.denominator)

    def exp(self, k: Number, x: Number, way: int) -> Decimal:
        """exp(k x), or its limit for k = inf. Decimal.exp cannot round in a given direction."""
        if not x or not k:
            return ONE
        if k == inf:
            return INFINITY if x > 0 else ZERO
        if x < 0:
            return self.to[way].divide(ONE, self.exp(k, -x, 1 - way))
        to, y = self.to[way], self.rounded(k * x, way)
        if y > 10**7:
            return INFINITY if way == UP else Decimal("1e4000000")  # 10**0.4 < e
        halvings = self.halvings + int(y).bit_length()
        r = to.divide(y, 2**halvings)
        # exp(r) = 1 + r (1 + r/2 (1 + ... r/n T)), where 1 <= T <= exp(r) <= 2 since r <= 1/2.
        value = Decimal(2 if way == UP else 1)
        for n in self.terms:
            value = to.fma(to.divide(r, n), value, ONE)
        for _ in range(halvings):
            value = to.multiply(value, value)
        return value


class Corner:
    """Bounds on the odds against each class i at own[i], with each rival j at rivals[j]."""

    def __init__(self, own: list[Number], rivals: list[Number], arithmetic: Arithmetic) -> None:
        self.own, self.rivals, self.arithmetic = own, rivals, arithmetic
        self.leader = rivals.index(max(rivals))
        self.others = [-inf if j == self.leader else x for j, x in enumerate(rivals)]
        self.tops = rivals[self.leader], max(self.others)
        self.sums = lru_cache(16)(self.all_sums)

    def all_sums(self, k: Number, leads: bool, way: int) -> list[list[Decimal]]:
        """W and M for each i: the sums over its rivals of exp(-k lag) and of lag exp(-k lag).

        A lag is the distance below the strongest rival: the runner-up for the class that leads.
        """
        a, to, top = self.arithmetic, self.arithmetic.to[way], self.tops[leads]
        lags = [None if x == -inf else top - x for x in (self.others if leads else self.rivals)]
        w = [ZERO if lag is None else a.exp(k, -lag, way) for lag in lags]
        m = [to.multiply(x, a.rounded(lag or 0, way)) for x, lag in zip(w, lags, strict=True)]
        before = [accumulate(terms, to.add, initial=ZERO) for terms in (w, m)]
        after = [[*accumulate(terms[::-1], to.add, initial=ZERO)][-2::-1] for terms in (w, m)]
        return [list(map(to.add, x, y)) for x, y in zip(before, after, strict=True)]

    def gap(self, i: int) -> Number:
        """How far the strongest rival is above class i."""
        own, top = self.own[i], self.tops[i == self.leader]
        if own == self.rivals[i] == -inf:  # masked
            return inf
        if top == -inf or own == inf:
            return -inf
        return inf if top == inf or own == -inf else top - own

    def odds(self, i: int, k: Number, way: int) -> Decimal:
        """S(k) = exp(k gap) W, where W >= 1."""
        a, gap = self.arithmetic, self.gap(i)
        if gap in (inf, -inf):
            return INFINITY if gap > 0 else ZERO
        return a.to[way].multiply(a.exp(k, gap, way), self.sums(k, i == self.leader, way)[0][i])

    def least_odds(self, i: int, start: Number, stop: Number, t: Number) -> Decimal:
        """A lower bound on S over [start, stop], from the tangent at its member t."""
        a, gap, (down, up) = self.arithmetic, self.gap(i), self.arithmetic.to
        if not 0 < gap < inf:  # S does not rise
            return self.odds(i, stop, DOWN)
        if t == inf:
            return ZERO
        # From k = log(n) / gap on, one term alone exceeds S(0), so the convex S rises.
        stop = min(stop, max(t, len(self.own).bit_length() / gap))
        w, m = ([self.sums(t, i == self.leader, way)[p][i] for way in (DOWN, UP)] for p in (0, 1))
        # S'(t) = exp(t gap) (gap W - M). The tangent falls to the left or to the right.
        rise = up.subtract(up.multiply(a.rounded(gap, UP), w[UP]), m[DOWN])
        fall = up.subtract(m[UP], down.multiply(a.rounded(gap, DOWN), w[DOWN]))
        left = up.multiply(max(rise, ZERO), a.rounded(t - start, UP))
        right = up.multiply(max(fall, ZERO), a.rounded(stop - t, UP))
        floor = max(down.subtract(w[DOWN], max(left, right)), ZERO)
        return down.multiply(a.exp(t, gap, DOWN), floor)


def prove(certificate: Document, digits: int) -> None:
    """Refuse a false claim; at the certificate's own digits, also one that is undecided."""
    problem, claimed = certificate["problem"], certificate["digits"]
    lower, upper, (start, stop) = ([*map(exact, problem[key])] for key in ("lower", "upper", "k"))
    require(0 <= start <= stop, "k must have 0 <= lower end <= upper end")
    for i, (x, y) in enumerate(zip(lower, upper, strict=True)):
        require(x <= y and x != inf, f"class {i}: the lower end is inf or above the upper end")
    require(max(upper) != -inf, "no class is available")
    if stop == 0:  # no utility matters
        lower = upper = [-inf if x == -inf else Fraction(0) for x in upper]
    a, slack = Arithmetic(digits), Decimal(f"1e-{claimed}")
    worst, best = Corner(lower, upper, a), Corner(upper, lower, a)

    def probability(least: Decimal, most: Decimal) -> list[Decimal]:
        down, up = a.to
        return [down.divide(ONE, up.add(ONE, most)), up.divide(ONE, down.add(ONE, least))]

    def number(text: str) -> list[Decimal]:
        return [to.divide(*map(Decimal, f"{text}/1".split("/")[:2])) for to in a.to]

    def ordered(x: list[Decimal], y: list[Decimal], what: str) -> None:
        require(x[DOWN] <= y[UP], f"class {i}: {what} is false", 1)
        require(x[UP] <= y[DOWN] or digits < claimed, f"class {i}: {what} cannot be confirmed", 1)

    for claim in sorted(certificate["claims"], key=lambda claim: claim["max"]["k"]):
        i, k_min, t = claim["class"], exact(claim["min"]["k"]), exact(claim["max"]["k"])
        require(k_min in (start, stop), f"class {i}: the k of min is no end of k's interval", 1)
        require(start <= t <= stop, f"class {i}: the k of max is outside k's interval", 1)
        low, at_most = number(claim["lower"]), number(claim["min"]["at_most"])
        at_least, high = number(claim["max"]["at_least"]), number(claim["upper"])
        for k in sorted({start, stop}):
            p = probability(worst.odds(i, k, DOWN), worst.odds(i, k, UP))
            ordered(low, p, "the lower bound")
            if k == k_min:
                ordered(p, at_most, "at_most")
        least, most = best.odds(i, t, DOWN), best.odds(i, t, UP)
        floor = least if start == stop else best.least_odds(i, start, stop, t)
        ordered(probability(floor, most), high, "the upper bound")
        ordered(at_least, probability(least, most), "at_least")
        for x, y in ((low, at_most), (at_least, high)):
            if x[DOWN] < 0 or y[UP] > NEGLIGIBLE:
                reach = [a.to[way].fma(x[way], slack, x[way]) for way in (DOWN, UP)]
                ordered(y, reach, f"tightness to {claimed} digits")


def verify(data: bytes | str, limit: bool = True) -> Document:
    """The certificate in `data`, if all its claims are proved. Raises `Refused` otherwise."""
    certificate = read(data, limit)
    if certificate["digits"] > 100:
        prove(certificate, 20)  # refuses most false claims at little cost
    prove(certificate, certificate["digits"])
    return certificate


def echo(certificate: Document) -> str:
    problem, claims, digits = (certificate[key] for key in ("problem", "claims", "digits"))
    lines = ["Problem: p = softmax(k u), with k in [{}, {}] and".format(*problem["k"])]
    for i, (low, high) in enumerate(zip(problem["lower"], problem["upper"], strict=True)):
        name = f", named {problem['names'][i]!a}" if "names" in problem else ""
        lines.append(f"  u[{i}] in [{low}, {high}]{name}")
    lines.append(f"Proved for {len(claims)} of {i + 1} classes, and tight to {digits} digits:")
    for claim in claims:
        lines.append("  p[{class}] in [{lower}, {upper}]".format_map(claim))
        lines.append("    reaches {at_most} or less at k = {k}".format_map(claim["min"]))
        lines.append("    reaches {at_least} or more at k = {k}".format_map(claim["max"]))
    return "\n".join(lines)


def main(arguments: list[str]) -> int:
    paths = [word for word in arguments if word != "--no-limit"]
    if len(paths) != 1 or paths[0] in ("-h", "--help"):
        print(__doc__, file=sys.stderr)
        return 2
    try:
        with open(0 if paths[0] == "-" else paths[0], "rb") as file:
            print(echo(verify(file.read(), "--no-limit" not in arguments)))
    except (Refused, OSError) as error:
        cause, status = error.args if isinstance(error, Refused) else (error, 2)
        print(f"Refused: {cause}", file=sys.stderr)
        return int(status)
    return 0


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
