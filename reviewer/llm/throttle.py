"""Limits how many requests are under way, and lowers that limit while the server refuses them as too many."""

import asyncio

_REPLIES_TO_GROW = 10


class Throttle:
    """Each `async with` holds one place."""

    def __init__(self, most: int) -> None:
        self.limit = most
        self._most = most
        self._places = asyncio.Semaphore(most)
        self._surplus = 0  # Places beyond the limit. Each is closed when it is next free.
        self._replies = 0

    async def __aenter__(self) -> None:
        await self._places.acquire()
        while self._surplus:
            self._surplus -= 1
            await self._places.acquire()

    async def __aexit__(self, *_: object) -> None:
        self._places.release()

    def halve(self) -> None:
        closed = self.limit // 2
        self.limit -= closed
        self._surplus += closed
        self._replies = 0

    def count_reply(self) -> None:
        self._replies += 1
        if self._replies >= _REPLIES_TO_GROW and self.limit < self._most:
            self.limit += 1
            self._replies = 0
            self._places.release()
