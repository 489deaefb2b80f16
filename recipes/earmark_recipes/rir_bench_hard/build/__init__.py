"""Builds RIR-Bench-Hard. `builder.BUILDER` names its stages."""
