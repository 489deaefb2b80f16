"""plan, render, package, audit, release: each checks the receipt of the one before."""
