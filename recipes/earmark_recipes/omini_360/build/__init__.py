"""Builds Omini-360. `builder.BUILDER` names its stages."""
