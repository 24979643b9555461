"""From a file's text to wins or ratings, by the layout that its header shows."""

import csv
import io
from collections.abc import Iterator, Mapping
from dataclasses import replace
from itertools import chain, islice
from operator import itemgetter

from verified.arithmetic.errors import InputError, quoted
from verified.files.rankings.contents import Players, Ratings, Wins, read_number
from verified.files.rankings.games import read_games
from verified.files.rankings.layout import Layout, find_layout
from verified.files.rankings.matrix import read_matrix
from verified.files.table import _DELIMITERS, _HEADER_LINES, Row, Table, _fitted
from verified.files.text import listed, located

_NUMBER_ROLES = ("wins_a", "wins_b", "count", "lower", "upper", "rating", "radius")
_NUL = "\0"  # in no file, so it can join cells, and be a line that only an open quote runs into
_LONGEST_FIELD = 1 << 27  # characters; a column that is not used may hold whole conversations


def read_ranking_file(
    text: str, *, decimal: str | None = None, results: Mapping[str, str] | None = None
) -> Wins | Ratings:
    """`decimal` is the decimal mark, and `results` says what further result labels mean."""
    csv.field_size_limit(max(csv.field_size_limit(), _LONGEST_FIELD))
    lines = io.StringIO(text, newline="").readlines()
    if not text.strip():
        raise InputError("the file is empty")
    if _NUL in text:
        number = next(at for at, line in enumerate(lines, 1) if _NUL in line)
        raise InputError(f"line {number} has a NUL character; for UTF-16, give --encoding utf-16")
    for start, line in enumerate(islice(lines, _HEADER_LINES)):
        for delimiter in (mark for mark in _DELIMITERS if mark in line):
            [cells] = csv.reader([line], delimiter=delimiter, skipinitialspace=True)
            with located(f"line {start + 1}"):
                layout = find_layout(cells)
            if layout:
                rows = _rows(lines, start, delimiter)
                return _read_table(rows, delimiter, layout, decimal, results or {})
    filled = [line for line in lines if line.strip(_DELIMITERS + " \r\n")]
    last = filled[-1].strip(" \r\n") if filled else ""
    # A comma beside another delimiter is a decimal mark, or part of a name. NumPy writes spaces.
    for delimiter in (mark for mark in _DELIMITERS[::-1] + " " if mark in last):
        if len(filled) <= last.count(delimiter) + _HEADER_LINES:
            body = [row for row in map(_stripped, _rows(lines, 0, delimiter)) if any(row.cells)]
            if wins := read_matrix(body, delimiter, decimal):
                return wins
    first = next(line.strip() for line in lines if line.strip())
    raise InputError(
        f"no known header in the file, which begins {quoted(first)}; expected games (model_a, "
        "model_b, winner), counts (player_a, player_b, wins_a, wins_b), ratings (name, lower, "
        "upper) or a square matrix with the same names in its header and its first column"
    )


def _rows(lines: list[str], start: int, delimiter: str) -> Iterator[tuple[int, list[str]]]:
    source = chain(islice(lines, start, None), [_NUL])
    reader, line = csv.reader(source, delimiter=delimiter, skipinitialspace=True), start + 1
    try:
        for cells in reader:
            if start + reader.line_num <= len(lines):
                yield line, cells
            elif cells != [_NUL]:
                raise InputError(f"line {line}, column {len(cells)}: a quote is never closed")
            line = start + reader.line_num + 1
    except csv.Error as error:
        raise InputError(f"line {line}: {error}") from None


def _stripped(row: tuple[int, list[str]]) -> Row:
    return Row(row[0], [cell.strip() for cell in row[1]])


def _read_table(
    rows: Iterator[tuple[int, list[str]]],
    delimiter: str,
    layout: Layout,
    decimal: str | None,
    results: Mapping[str, str],
) -> Wins | Ratings:
    """Rows that agree in the columns used are kept once, since a list of games may be long."""
    header = _stripped(next(rows))
    used, width = itemgetter(*layout.columns.values()), len(header.cells)
    titled, seen = bool(header.cells[-1]), dict[str, int]()
    distinct: list[Row] = []
    repeats: list[int] = []
    for line, cells in rows:
        if len(cells) == width and titled and (at := seen.get(_NUL.join(used(cells)))) is not None:
            repeats[at] += 1
        elif any((row := _stripped((line, cells))).cells):
            row = _fitted(row, header, delimiter)
            key = _NUL.join(used(cells if len(cells) == width else row.cells))
            at = seen.setdefault(key, len(distinct))
            if at == len(distinct):
                distinct.append(row)
                repeats.append(0)
            repeats[at] += 1
    if not distinct:
        raise InputError(f"line {header.line}: there are no rows below the header")
    roles = (*_NUMBER_ROLES, "ties") if layout.kind == "counts" else _NUMBER_ROLES
    table = Table(header, distinct, delimiter)
    if numbers := [at for role, at in layout.columns.items() if role in roles]:
        table = table.with_plain_numbers(numbers, decimal)
    contents: Wins | Ratings
    if layout.kind == "ratings":
        contents = _ratings(table, repeats, layout.columns)
    else:
        contents = read_games(table, repeats, layout, results)
    ignored = [t for at, t in enumerate(header.cells) if t and at not in layout.columns.values()]
    return replace(
        contents, notes=[f"ignored {listed(ignored)}"] * bool(ignored) + [*contents.notes]
    )


def _ratings(table: Table, repeats: list[int], columns: dict[str, int]) -> Ratings:
    players, ends = Players(), {}
    for row, times in zip(table.rows, repeats, strict=True):
        name = players.read(table, row, columns["name"])
        if name in ends or times > 1:
            raise InputError(f"line {row.line}: {quoted(name)} has more than one rating")
        if "radius" in columns:
            rating = read_number(table, row, columns["rating"], signed=True)
            radius = read_number(table, row, columns["radius"])
            ends[name] = [rating - radius, rating + radius]
        else:
            ends[name] = [read_number(table, row, columns[e], True) for e in ("lower", "upper")]
        if ends[name][0] > ends[name][1]:
            raise InputError(f"line {row.line}: the lower end is above the upper end")
    names = sorted(ends)
    return Ratings(names, [ends[name][0] for name in names], [ends[name][1] for name in names])
