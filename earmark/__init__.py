"""Rebuild, audit and score audio benchmark datasets."""
