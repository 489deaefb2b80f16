"""Speech engines: text in; checked, cached audio with word times out. Start at `studio`."""
