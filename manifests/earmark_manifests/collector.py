"""Python's cycle collector, set for programs that read many rows."""

import atexit
import gc


def collect_seldom() -> None:
    """Imports and rows make many objects that last and few cycles, so its passes find little."""
    gc.set_threshold(100_000)
    atexit.register(gc.freeze)  # the passes at exit take a fifth of a short process
