"""Checks that derive each fact again from the released bytes, without any builder."""
