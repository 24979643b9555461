"""The shared data sets as the fits take them, with their numbers exact."""

import csv
from fractions import Fraction
from pathlib import Path

import numpy as np
import pytest

FOLDER = Path(__file__).parents[2] / "shared" / "data"
needed = pytest.mark.skipif(not FOLDER.exists(), reason="the shared data folder is absent")


def rows_of(name, delimiter=","):
    with (FOLDER / name).open(newline="") as stream:
        return list(csv.DictReader(stream, delimiter=delimiter))


def modechoice():
    """Greene's model: constants for air, train and bus, gc, ttme, and hinc for air."""
    rows = rows_of("modechoice.csv")
    attributes = [
        [at % 4 == mode for mode in range(3)]
        + [row["gc"], row["ttme"], row["hinc"] if at % 4 == 0 else 0]
        for at, row in enumerate(rows)
    ]
    choices = np.array([float(row["choice"]) for row in rows]).reshape(-1, 4).argmax(axis=1)
    return np.array(attributes, object).reshape(-1, 4, 6), choices


def swissmetro():
    """Biogeme's model: constants for train and car, time and cost, the last two in hundreds."""
    attributes, choices, available = [], [], []
    for row in rows_of("swissmetro.dat", "\t"):
        row = {title: int(cell) for title, cell in row.items()}
        if row["PURPOSE"] not in (1, 3) or row["CHOICE"] == 0:
            continue
        modes = ("TRAIN", "SM", "CAR")
        costs = [row[f"{mode}_CO"] * (mode == "CAR" or row["GA"] == 0) for mode in modes]
        attributes.append(
            [
                [
                    mode == "TRAIN",
                    mode == "CAR",
                    Fraction(row[f"{mode}_TT"], 100),
                    Fraction(cost, 100),
                ]
                for mode, cost in zip(modes, costs, strict=True)
            ]
        )
        choices.append(row["CHOICE"] - 1)
        available.append([row[f"{mode}_AV"] * (mode == "SM" or row["SP"] != 0) for mode in modes])
    return np.array(attributes, object), np.array(choices), np.array(available)
