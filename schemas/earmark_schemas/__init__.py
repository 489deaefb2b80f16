"""Typed models of the config and of every released row."""
