"""Exact input, directed rounding, intervals, formulas, outward printing and result types."""
