"""Comparing scored systems. Releases do not ship this package, so it may use any library."""
