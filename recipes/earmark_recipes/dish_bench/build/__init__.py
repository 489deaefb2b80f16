"""Builds DiSH-Bench. `builder.BUILDER` names its stages."""
