"""Fitted choice models: linear utilities, shares, verified fits and rankings."""
