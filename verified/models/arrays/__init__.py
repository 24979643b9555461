"""Interval arithmetic on float64 arrays. docs/fits.md derives its error terms."""

from verified.models.arrays.inputs import enclose
from verified.models.arrays.intervals import IntervalArray, concatenate, where

__all__ = ["IntervalArray", "concatenate", "enclose", "where"]
