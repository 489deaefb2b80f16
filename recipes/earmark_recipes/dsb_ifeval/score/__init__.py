"""Run a voice agent on DSB-IFEval and score it. This folder works on its own; see README.md."""
