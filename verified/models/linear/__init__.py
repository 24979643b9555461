"""Softmax of linear utilities, over a region of features."""

from verified.models.linear.prediction import PredictionChange, prediction_change
from verified.models.linear.ranges import linear_ranges

__all__ = ["PredictionChange", "linear_ranges", "prediction_change"]
