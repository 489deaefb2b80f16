"""The audit of a dataset that no recipe describes. Start at `auditing`; see docs/auditing.md."""
