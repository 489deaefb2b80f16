"""Hashes, manifests, receipts, deterministic writers and tolerant readers."""
