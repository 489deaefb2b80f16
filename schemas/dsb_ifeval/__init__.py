"""The spec files and the rows of DSB-IFEval."""
