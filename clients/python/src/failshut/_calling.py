"""One body of logic for callers that block and callers that await.

All network work happens on a background event loop. There one deadline can cut off any step, and a report
outlives its caller. Everything else, the action included, is a coroutine that runs where the caller is, and
that waits only through a `Calling`. `BLOCKING` waits without ever suspending, so `complete` can run such a
coroutine on a plain thread.
"""

import asyncio
import inspect
import os
import threading
from collections.abc import Awaitable, Callable, Coroutine
from concurrent.futures import Future, ThreadPoolExecutor
from contextvars import copy_context
from typing import Any, Protocol, TypeVar, cast

T = TypeVar("T")


class Calling(Protocol):
    async def wait(self, work: Future[T]) -> T:
        """The result of background work. An interrupted wait cancels it."""

    async def settle(self, returned: object) -> Any:
        """The value behind what one of the host's functions returned."""


class _Blocking:
    async def wait(self, work: Future[T]) -> T:
        try:
            return work.result()
        finally:
            work.cancel()

    async def settle(self, returned: object) -> Any:
        if inspect.iscoroutine(returned):
            # Handed on, it would start whenever somebody awaited it.
            returned.close()
        if inspect.isawaitable(returned) or inspect.isasyncgen(returned):
            raise TypeError("A blocking call cannot wait for an async function.")
        return returned


class _Awaiting:
    async def wait(self, work: Future[T]) -> T:
        return await asyncio.wrap_future(work)

    async def settle(self, returned: object) -> Any:
        while inspect.isawaitable(returned):
            returned = await returned
        return returned


BLOCKING: Calling = _Blocking()
AWAITING: Calling = _Awaiting()


def complete(logic: Coroutine[Any, Any, T]) -> T:
    """Runs a coroutine that waits only through `BLOCKING`."""
    try:
        logic.send(None)
    except StopIteration as end:
        return cast(T, end.value)
    raise RuntimeError("A blocking call was suspended.")


def in_own_thread(work: Callable[[], T]) -> Awaitable[T]:
    """Starts blocking work at once. In a shared pool's queue, its allow could go stale."""
    thread = ThreadPoolExecutor(1)
    started = thread.submit(copy_context().run, work)
    thread.shutdown(wait=False)
    return asyncio.wrap_future(started)


# By process, since a fork has no copy of its parent's thread. The parent's loop is kept but never touched.
_loops: dict[int, asyncio.AbstractEventLoop] = {}


def background_loop() -> asyncio.AbstractEventLoop:
    """This process's loop, started on first use. It does not keep the process alive."""
    process = os.getpid()
    if process not in _loops:
        # Not the host's choice of loop, whose clock may differ from `time.monotonic`.
        loop = asyncio.SelectorEventLoop()
        threading.Thread(target=loop.run_forever, name="failshut", daemon=True).start()
        if _loops.setdefault(process, loop) is not loop:
            loop.call_soon_threadsafe(loop.stop)
    return _loops[process]


def in_background(work: Coroutine[Any, Any, T]) -> Future[T]:
    return asyncio.run_coroutine_threadsafe(work, background_loop())
