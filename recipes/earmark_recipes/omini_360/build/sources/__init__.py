"""The validating reader of a source tree."""
