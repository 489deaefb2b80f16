"""Score a system on DiSH-Bench. This folder works on its own; see README.md."""
