"""Builds DSB-IFEval. `builder.BUILDER` names its stages."""
