"""Running a system on a release. docs/running.md describes it. No release gets a copy of this."""
