"""A procedural source tree, for those who have no assets of their own."""
