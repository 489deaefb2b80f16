"""The scoring kit. A release gets a copy, so all but `shipping` need only Python 3.10."""
