"""Market shares, and their changes between scenarios, over a region of coefficients."""

from verified.models.shares.ranges import ShareRange, share_ranges

__all__ = ["ShareRange", "share_ranges"]
