"""Examples that are rendered while the training runs, and kept on its device."""

import multiprocessing
import os
import signal
import threading
from collections import deque
from collections.abc import Callable, Mapping, Sequence
from concurrent.futures import Future, ProcessPoolExecutor
from typing import Self

import cv2
import numpy as np
import torch
from torch import Tensor

from inspector.simulation.rendering.canvas import Rng
from inspector.training.device import DEVICE, on_device
from inspector.vision.engine import usable_cores

Rows = tuple[np.ndarray, ...]
"""Arrays of one length, with a row for each example."""
Source = Callable[[Rng], Mapping[str, Rows]]
"""Renders one scene, and gives what it holds for each stock."""

_FIRST_SCENES = 16
_SCENES_AT_ONCE = 4
_IDLE_CORES = max(1, usable_cores() - 1) if DEVICE.type == "cuda" else 0


def joined(parts: Sequence[Rows]) -> Rows:
    return tuple(np.concatenate(column) for column in zip(*parts, strict=True))


class Stock:
    """The latest examples of one kind."""

    def __init__(self, capacity: int) -> None:
        self._capacity, self._added = capacity, 0
        self._columns: list[Tensor] = []

    def __len__(self) -> int:
        return min(self._added, self._capacity)

    def add(self, rows: Rows) -> None:
        new = [on_device(column[-self._capacity :]) for column in rows]
        self._columns = self._columns or [c.new_empty(self._capacity, *c.shape[1:]) for c in new]
        places = (self._added + torch.arange(len(new[0]), device=DEVICE)) % self._capacity
        for column, values in zip(self._columns, new, strict=True):
            column[places] = values
        self._added += len(places)

    def __getitem__(self, places: np.ndarray) -> list[Tensor]:
        index = on_device(places % len(self))
        return [column[index] for column in self._columns]

    def draw(self, count: int, rng: Rng) -> list[Tensor]:
        return self[rng.integers(len(self), size=count)]


class Supply:
    """Keeps stocks filled with new scenes.

    Beside a GPU, the idle cores render as many as they can. Without one, a scene is rendered for
    about each round of draws.
    """

    def __init__(
        self, source: Source, capacities: Mapping[str, int], workers: int = _IDLE_CORES
    ) -> None:
        self._source = source
        self._stocks = {name: Stock(capacity) for name, capacity in capacities.items()}
        self._workers = workers
        self._pool: ProcessPoolExecutor | None = None
        self._orders: deque[Future[list[Mapping[str, Rows]]]] = deque()

    def __enter__(self) -> Self:
        if self._workers:
            self._pool = ProcessPoolExecutor(self._workers, None, _hire, (self._source,))
            self._pool.submit(int).result()  # they fork now, before the GPU is in use
        return self

    def __exit__(self, *_: object) -> None:
        if self._pool:
            self._pool.shutdown(cancel_futures=True)

    def stock(self, name: str, rng: Rng) -> Stock:
        """With the newest scenes in it, and never empty."""
        self._restock(rng)
        while not len(self._stocks[name]):
            self._add([self._source(each) for each in rng.spawn(_FIRST_SCENES)])
        return self._stocks[name]

    def _restock(self, rng: Rng) -> None:
        scenes: list[Mapping[str, Rows]] = []
        if self._pool:
            while self._orders and self._orders[0].done():
                scenes += self._orders.popleft().result()
            while len(self._orders) < 4 * self._workers:
                self._orders.append(self._pool.submit(_render, rng.spawn(_SCENES_AT_ONCE)))
        elif rng.random() < 1 / len(self._stocks):
            scenes.append(self._source(rng))
        self._add(scenes)

    def _add(self, scenes: Sequence[Mapping[str, Rows]]) -> None:
        for name, stock in self._stocks.items():
            if parts := [scene[name] for scene in scenes if name in scene]:
                stock.add(joined(parts))


_source_of_this_worker: list[Source] = []


def _hire(source: Source) -> None:
    cv2.setNumThreads(0)
    _source_of_this_worker.append(source)
    # Interrupted while it sends a scene, a worker would leave the trainer waiting for the rest.
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=_end_with_the_trainer, daemon=True).start()


def _end_with_the_trainer() -> None:
    if trainer := multiprocessing.parent_process():
        trainer.join()
        os._exit(1)


def _render(rngs: Sequence[Rng]) -> list[Mapping[str, Rows]]:
    return [_source_of_this_worker[0](rng) for rng in rngs]
