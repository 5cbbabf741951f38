"""Confidence intervals, significance tests and metrics."""
