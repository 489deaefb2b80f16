"""Omini-360: policy data and auxiliary audio data for search in a panorama."""
