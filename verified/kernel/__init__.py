"""Compiled float64 array code. docs/error-analysis.md derives every margin in it."""
