"""Text to formula, by recursive descent. Nothing is ever passed to `eval`.

sum     = product {("+" | "-") product}
product = signed {("*" | "/") signed}
signed  = ("+" | "-") signed | atom [("**" | "^") signed]
atom    = number | constant | function "(" sum ")" | "(" sum ")"
"""

import re

from verified.arithmetic.errors import InputError, quoted
from verified.arithmetic.formula import CONSTANTS, FUNCTIONS, Formula, Real, combine
from verified.arithmetic.limits import MAX_FORMULA_DEPTH, MAX_FORMULA_LENGTH
from verified.arithmetic.literal import DECIMAL, UNSIGNED_DECIMAL, read_decimal

_TOKEN = re.compile(rf"{UNSIGNED_DECIMAL}|\w+|\*\*|\S")
_SPELLINGS = {"^": "**", "ln": "log"}


def parse(text: str) -> Real:
    """Parse a formula. Parts that are rational are worked out exactly."""
    if len(text) > MAX_FORMULA_LENGTH:
        raise InputError(f"a formula may have at most {MAX_FORMULA_LENGTH:,} characters")
    parser = _Parser(text)
    result = parser.sum(depth=0)
    parser.expect("")
    return result


class _Parser:
    def __init__(self, text: str) -> None:
        found = [(match.group(), match.start()) for match in _TOKEN.finditer(text)]
        self._ahead = [("", len(text)), *reversed(found)]

    def _peek(self) -> str:
        token = self._ahead[-1][0].lower()
        return _SPELLINGS.get(token, token)

    def _take(self, *tokens: str) -> str | None:
        token = self._peek()
        if token not in tokens:
            return None
        self._ahead.pop()
        return token

    def _unexpected(self, wanted: str) -> InputError:
        token, position = self._ahead[-1]
        found = f"{quoted(token)} at character {position + 1}" if token else "the end"
        return InputError(f"expected {wanted}, found {found}")

    def expect(self, token: str) -> None:
        if self._take(token) is None:
            raise self._unexpected(repr(token) if token else "an operator")

    def sum(self, depth: int) -> Real:
        result = self._product(depth)
        while sign := self._take("+", "-"):
            result = combine("add" if sign == "+" else "sub", result, self._product(depth))
        return result

    def _product(self, depth: int) -> Real:
        result = self._signed(depth)
        while sign := self._take("*", "/"):
            result = combine("mul" if sign == "*" else "div", result, self._signed(depth))
        return result

    def _signed(self, depth: int) -> Real:
        if depth > MAX_FORMULA_DEPTH:
            raise InputError(f"a formula may nest at most {MAX_FORMULA_DEPTH} levels deep")
        if sign := self._take("+", "-"):
            operand = self._signed(depth + 1)
            return operand if sign == "+" else combine("neg", operand)
        base = self._atom(depth)
        return combine("pow", base, self._signed(depth + 1)) if self._take("**") else base

    def _atom(self, depth: int) -> Real:
        if DECIMAL.fullmatch(self._peek()):
            return read_decimal(self._ahead.pop()[0])
        if name := self._take(*CONSTANTS):
            return Formula((name,))
        function = self._take(*FUNCTIONS)
        if not function and self._peek() != "(":
            raise self._unexpected(f"a number or one of {', '.join(CONSTANTS + FUNCTIONS)}")
        self.expect("(")
        inner = self.sum(depth + 1)
        self.expect(")")
        return combine(function, inner) if function else inner
