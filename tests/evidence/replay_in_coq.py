"""Certificates in Coq. These tests run only if this file is named, and fail if Coq is missing:

python -m pytest tests/evidence/replay_in_coq.py
"""

import json
import random
from fractions import Fraction
from pathlib import Path

import pytest
from click.testing import CliRunner

import verified as vf
from verified.check import Refused, read
from verified.cli.main import main
from verified.evidence.coq import coq_checker, source

PAPER = vf.Softmax([0, "log(0.6)", "log(0.1)"], k=(0, 2))
THEOREM = "Forall (holds stated) claims"


@pytest.fixture(scope="module")
def replay():
    """Coq alone judges: the checker in Python only reads the file's form."""
    with coq_checker() as run:
        yield lambda certificate: run(source(read(json.dumps(certificate))))


def test_the_papers_example_from_the_command(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    vf.certify(PAPER, "paper.json", digits=30)
    result = CliRunner().invoke(main, ["check", "--coq", "paper.json", "--save", "Paper.v"])
    assert result.exit_code == 0, result.output
    assert "p[1] in [0.262773722627737226277372262773" in result.stdout
    assert THEOREM in result.stdout
    assert "softmax k u (class c)" in result.stdout
    assert THEOREM in Path("Paper.v").read_text()


@pytest.mark.parametrize("seed", range(12))
def test_generated_certificates(replay, seed):
    draw = random.Random(seed)
    unit = draw.choice([1, 1, 1e-9, 50])
    lower = [unit * draw.gauss(0, 2) for _ in range(draw.randint(2, 12))]
    upper = [x + unit * draw.choice([0, draw.random()]) for x in lower]
    k = [(0, 3 / unit), (1, 1), ("1/3", 2)][seed % 3]
    problem = vf.Softmax(lower, upper, k=k)
    assert THEOREM in replay(vf.certify(problem, digits=draw.choice([3, 17, 40])))


@pytest.mark.parametrize(
    ("utilities", "k"),
    [
        ([5], (0, 1)),
        (["1/3"] * 4, "0.7"),  # exactly 1/4
        ([1, 2], 0),
        ([-5e-324, 1], 1),
        ([0, 1, -2], (0, "1e300")),
        ([0, "1/3", "-1/3"], (0, 1)),
        ([0, 1000, 23025, "1e300"], (1, 2)),
        ([0, 1000, 23025], 1),
        (["1e50", "1e50+1", "1e50-3"], (0, 2)),
    ],
)
def test_hard_certificates(replay, utilities, k):
    assert THEOREM in replay(vf.certify(vf.Softmax(utilities, k=k)))


@pytest.mark.parametrize(
    ("keys", "shift"),
    [
        (("claims", 0, "lower"), 1),
        (("claims", 0, "upper"), -1),
        (("claims", 0, "min", "at_most"), -1),
        (("claims", 0, "max", "at_least"), 1),
        (("problem", "upper", 1), 1),
        (("problem", "k", 1), 1),
    ],
)
def test_a_false_certificate_fails(replay, keys, shift):
    place = certificate = vf.certify(PAPER, classes=1)
    for key in keys[:-1]:
        place = place[key]
    place[keys[-1]] = str(Fraction(place[keys[-1]]) + Fraction(shift, 10**17))
    with pytest.raises(Refused, match="its checker does not confirm"):
        replay(certificate)
