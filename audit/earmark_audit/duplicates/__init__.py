"""The same sound in other bytes. Start at `checks`; docs/duplicates.md has the method."""
