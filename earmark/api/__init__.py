"""What the commands do, as functions. Each imports what it needs, so that none waits for all."""
