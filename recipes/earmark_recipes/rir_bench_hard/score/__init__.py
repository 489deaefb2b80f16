"""Copied into each release, where it runs without Earmark."""
