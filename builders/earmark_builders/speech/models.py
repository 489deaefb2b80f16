"""Running torch models repeatably."""

from collections.abc import Iterator
from contextlib import contextmanager

from earmark_schemas.errors import InputError


@contextmanager
def repeatable(seed: int = 0) -> Iterator[None]:
    """Run on one thread, since more would add partial sums in an order that varies."""
    import torch

    threads = torch.get_num_threads()
    torch.set_num_threads(1)
    try:
        with torch.random.fork_rng(devices=[]), torch.inference_mode():
            torch.manual_seed(seed)
            yield
    finally:
        torch.set_num_threads(threads)


def require_device(device: str) -> None:
    """Raise InputError if torch cannot use the device."""
    import torch

    try:
        torch.empty(1, device=device)
    except (AssertionError, RuntimeError) as error:  # a build without CUDA asserts
        raise InputError(f"torch cannot use speech.device={device} here; set it to cpu") from error
