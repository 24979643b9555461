"""Ranges over a region: market shares on real surveys, and a classifier on scikit-learn's digits.

Run `python benchmarks/regions.py`. The surveys are read from the shared data folder.
"""

import sys
import time
from fractions import Fraction
from pathlib import Path
from statistics import median

import numpy as np
from sklearn.datasets import load_digits
from sklearn.linear_model import LogisticRegression

import verified as vf
from measure import peak_memory, report

sys.path.append(str(Path(__file__).parents[1] / "tests"))
import choice_data

IMAGES = 100


def seconds(function, *arguments, **options):
    start = time.perf_counter()
    ranges = function(*arguments, **options)
    elapsed = time.perf_counter() - start
    if not all(found.converged for found in ranges):
        raise SystemExit(f"a range did not converge: {ranges}")
    return elapsed


def dearer(attributes, alternative, term):
    changed = attributes.copy()
    changed[:, alternative, term] = [Fraction(x) * 6 / 5 for x in attributes[:, alternative, term]]
    return changed


def regions(estimates, covariance):
    box = vf.Box.from_standard_errors(estimates, np.sqrt(covariance.diagonal()))
    return box, vf.Ellipsoid(estimates, covariance)


def swissmetro():
    print("Swissmetro, its fare × 1.2: changes of all three shares to 1e-4 (seconds)")
    before, choices, available = choice_data.swissmetro()
    fit = vf.fit_logit(before, choices, available=available)
    box, ellipsoid = regions(fit.estimates, fit.robust_covariance)
    after, options = dearer(before, 1, 3), {"baseline": before, "available": available}
    report("box of robust 95% intervals", seconds(vf.share_ranges, after, box, **options), 30)
    report("95% ellipsoid", seconds(vf.share_ranges, after, ellipsoid, **options), 30)

    def peak(copies):
        shape = (copies * len(before), *before.shape[1:])
        noise = np.random.default_rng(0).uniform(0.99, 1.01, shape)  # so that no cases merge
        old, new = (np.resize(x.astype(float), shape) * noise for x in (before, after))
        flags = np.resize(available, shape[:2])
        return peak_memory(lambda: vf.share_ranges(new, box, baseline=old, available=flags))

    small, large = peak(1), peak(8)
    report("peak memory (MB)", small / 1e6)
    report("peak memory for 8 times the cases, as a ratio", large / small, 8.5)


def modechoice():
    print("modechoice, car gc × 1.2: all four modes (seconds)")
    before, choices = choice_data.modechoice()
    fit = vf.fit_logit(before, choices)
    box, ellipsoid = regions(fit.estimates, fit.covariance)
    after = dearer(before, 3, 3)
    for what, baseline in (("shares", None), ("changes", before)):
        for name, region, tol in (("box", box, "1e-4"), ("ellipsoid", ellipsoid, "1e-3")):
            elapsed = seconds(vf.share_ranges, after, region, baseline=baseline, tol=tol)
            report(f"{what} over the {name} to {tol}", elapsed)


def digits():
    print(f"digits: all ten ranges of one image to 1e-9, over the first {IMAGES} images (seconds)")
    images, labels = load_digits(return_X_y=True)
    model = LogisticRegression(max_iter=5000).fit(images, labels)

    def on_box(image):
        return vf.linear_ranges(model, vf.Box(image, radius=0.5))

    def on_ellipsoid(image):
        return vf.linear_ranges(model, vf.Ellipsoid(image, np.eye(64) / 16))

    on_box(images[0])
    times = [seconds(on_box, image) for image in images[:IMAGES]]
    report("each pixel ± 0.5, median", median(times), 0.1)
    report("each pixel ± 0.5, slowest", max(times))
    times = [seconds(on_ellipsoid, image) for image in images[:IMAGES]]
    report("95% ellipsoid of errors with deviation 0.25, median", median(times))


if __name__ == "__main__":
    vf.share_ranges([[[1], [0]]], vf.Ellipsoid([0], [[1]]))  # compiles
    digits()
    if choice_data.FOLDER.exists():
        swissmetro()
        modechoice()
    else:
        print(f"The surveys are skipped: {choice_data.FOLDER} is absent.")
