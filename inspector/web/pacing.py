"""How requests keep out of the inspection's way: they share Python's interpreter lock with it."""

import asyncio
import time
from collections.abc import Awaitable, Callable, Hashable
from typing import TypeVar

from anyio import to_thread

T = TypeVar("T")

SHARED_S = 0.4
_GLANCE_S = 0.02
_MAX_HOLD_S = 0.5  # an overloaded station must still be able to say so


class Pacing:
    def __init__(self, is_judging: Callable[[], bool]) -> None:
        self._is_judging = is_judging
        self._chores = asyncio.Lock()
        self._rested_at = 0.0

    async def give_way(self) -> None:
        """Wait while a panel is between its trailing edge and its verdict."""
        deadline = time.monotonic() + _MAX_HOLD_S
        while self._is_judging() and time.monotonic() < deadline:
            await asyncio.sleep(_GLANCE_S)

    async def chore(self, work: Callable[[], T]) -> T:
        """Do one step of long work. Chores take turns, and use at most half of a core in all."""

        def timed() -> tuple[T, float]:
            started = time.thread_time()
            return work(), time.thread_time() - started

        async with self._chores:
            await asyncio.sleep(self._rested_at - time.monotonic())
            await self.give_way()
            result, spent_s = await to_thread.run_sync(timed)
            self._rested_at = time.monotonic() + spent_s
        return result


class Shared:
    """Answers that every open page asks for: built once on a worker, then served from memory."""

    def __init__(self) -> None:
        self._answers: dict[Hashable, asyncio.Task[bytes]] = {}

    def get(self, key: Hashable, build: Callable[[], bytes]) -> Awaitable[bytes]:
        if not (answer := self._answers.get(key)):
            answer = self._answers[key] = asyncio.create_task(to_thread.run_sync(build))
            forget_later = answer.get_loop().call_later
            answer.add_done_callback(lambda _: forget_later(SHARED_S, self._answers.pop, key, None))
        return asyncio.shield(answer)

    def clear(self) -> None:
        """After a write, so that its author reads what they wrote."""
        self._answers.clear()
