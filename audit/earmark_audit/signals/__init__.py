"""Listens to every recording of a dataset: decodes it once, measures it and judges the result."""
