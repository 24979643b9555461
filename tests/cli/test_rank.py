import csv
import io
import json
from fractions import Fraction
from pathlib import Path

import pytest
from click.testing import CliRunner

import choice_data
from verified.cli.main import main
from verified.models.fits.digits import correct_digits, written_digits

EXAMPLES = Path(__file__).parents[2] / "examples"
GAMES, RATINGS = EXAMPLES / "games.csv", EXAMPLES / "ratings.csv"


def rank(*arguments, status=0, stdin=None):
    words = ["rank", *map(str, arguments)]
    result = CliRunner().invoke(main, words, input=stdin, catch_exceptions=False)
    assert result.exit_code == status, result.output
    return result


def rows(*arguments):
    return json.loads(rank(*arguments, "-f", "json").stdout)["bounds"]


@choice_data.needed
@pytest.mark.parametrize(
    ("file", "published"),
    [
        (
            "baseball.csv",
            "Baltimore 0,Boston 1.1077,Cleveland 0.6839,Detroit 1.4364,Milwaukee 1.5814,"
            "New York 1.2476,Toronto 1.2945",
        ),
        ("citations.csv", "Biometrika 0,Comm Statist -2.9490725,JASA -0.4795698,JRSS-B 0.2689541"),
    ],
)
def test_published_strengths(file, published):
    values = dict(entry.rsplit(" ", 1) for entry in published.split(","))
    found = rows(choice_data.FOLDER / file, "--reference", next(iter(values)))
    assert [row["name"] for row in found] == sorted(values, key=lambda name: -float(values[name]))
    for row in found:
        value = values[row["name"]]
        assert correct_digits(value, row["lower"], row["upper"]) == written_digits(value)
        assert row["upper"] - row["lower"] < 1e-9


@pytest.mark.parametrize("digits", [3, 17])
@pytest.mark.parametrize("wins", [2, 5])
def test_printed_bounds_hold_the_truth(digits, wins):
    games = f"a,b,wins_a,wins_b\nx,y,{wins},1\n"
    text = rank("-", "--pairs", "-f", "csv", "-d", digits, stdin=games).stdout
    [row] = csv.DictReader(io.StringIO(text))
    assert Fraction(row["lower"]) < Fraction(wins, wins + 1) < Fraction(row["upper"])


def test_the_reference_moves_only_the_strengths():
    def ranks(*options):
        return [{k: v for k, v in row.items() if "rank" in k} for row in rows(GAMES, *options)]

    assert ranks() == ranks("-r", "fir") == ranks("-r", "alder", "-s", "elo")
    assert rows(GAMES, "--pairs") == rows(GAMES, "--pairs", "-r", "elm")
    last = rows(GAMES, "-r", "fir", "-s", "elo")[-1]
    assert (last["name"], last["lower"], last["confidence_upper"]) == ("fir", 1000, 1000)


def test_a_stricter_level_leaves_fewer_pairs_certain():
    def certain(*options):
        return sum(row["confidence_order"] == "certain" for row in rows(GAMES, "--pairs", *options))

    assert certain("--level", "0.9999") < certain() < certain("--pairwise") < 10


def test_the_order_of_the_rows_changes_nothing():
    header, *games = GAMES.read_text().splitlines()
    backwards = rank("-", "-f", "csv", stdin="\n".join([header, *reversed(games)]))
    assert backwards.stdout == rank(GAMES, "-f", "csv").stdout


def test_names_stay_text(tmp_path):
    games = "winner,loser,note\n=1+1,b\x1b[2J,\nb\x1b[2J,=1+1,\n"
    table = rank("-", stdin=games)
    assert "\x1b" not in table.output
    assert "ignored 'note'" in table.stderr
    rank("-", "-o", tmp_path / "out.csv", stdin=games)
    assert next(csv.DictReader(io.StringIO((tmp_path / "out.csv").read_text())))["name"] == "'=1+1"


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["-"], "'x' never lost"),
        ([GAMES, "-r", "oak"], "no player 'oak'"),
        ([GAMES, "-r", "Alder"], "the nearest is 'alder'"),
        ([GAMES, "--level", "95"], "level must be a probability"),
        ([GAMES, "--l2", "-1"], "l2 must"),
        ([GAMES, "--result", "won"], "write LABEL="),
        ([RATINGS], "--scale elo or --scale log"),
        ([RATINGS, "-s", "elo", "--level", "0.9"], "--level is for games"),
        (["absent.csv"], "absent.csv"),
    ],
)
def test_refusals(arguments, message):
    assert message in rank(*arguments, status=2, stdin="winner,loser\nx,y\n").stderr
