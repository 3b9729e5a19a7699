"""Batches of mixtures, from as many processes as it takes to keep the trainer busy."""

from collections.abc import Iterator

import numpy as np
import torch
from torch.utils.data import DataLoader, IterableDataset, get_worker_info

from training.mixtures import Example, Mixer


def batch_of(mixer: Mixer, size: int) -> Example:
    examples = [mixer.example() for _ in range(size)]
    return Example(*(torch.from_numpy(np.stack(field)) for field in zip(*examples, strict=True)))


def moved(batch: Example, device: str) -> Example:
    return Example(*(field.to(device) for field in batch))


class _Endless(IterableDataset):
    def __init__(self, mixer: Mixer, size: int) -> None:
        self._mixer, self._size = mixer, size

    def __iter__(self) -> Iterator[Example]:
        if worker := get_worker_info():  # each has a copy of the mixer, and would make the same mixtures
            self._mixer.rng = np.random.default_rng(worker.seed)
        while True:
            yield batch_of(self._mixer, self._size)


def batches(mixer: Mixer, size: int, workers: int) -> Iterator[Example]:
    """With no workers, this process mixes."""
    return iter(DataLoader(_Endless(mixer, size), batch_size=None, num_workers=workers))
