"""RIR-Bench-Hard: room impulse responses with four acoustic descriptors."""
