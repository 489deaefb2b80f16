"""DiSH-Bench: spatial speech scenes heard by several robots, and questions about them."""
