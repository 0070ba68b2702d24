"""What the calls of one client share, in one process."""

import asyncio
import logging
from collections.abc import Callable, Iterator
from concurrent.futures import Future
from contextlib import contextmanager
from copy import deepcopy
from dataclasses import replace
from time import monotonic
from typing import TypeVar

from ._calling import Calling, in_background
from ._decision import Allow, Decision, Request, undecided
from ._reports import Reports
from ._settings import Settings
from ._transport import Answer, Ask, Transport

D = TypeVar("D", bound=Decision)


class Gate:
    def __init__(self, settings: Settings) -> None:
        self.settings = settings
        self.transport = Transport(settings)
        self.reports = Reports(self.transport)
        self.closed = False
        self._running: set[Future[None]] = set()

    async def ask(self, calling: Calling, ask: Ask, report_key: str | None = None) -> Answer:
        """An answer whose allow, if it has one, is still timely as it reaches the caller."""
        answer = await calling.wait(in_background(self._ask(ask, report_key)))
        if answer.decision.outcome == "allow" and monotonic() >= answer.stale_at:
            return Answer(undecided("timeout"), may_have_committed=True)
        return answer

    async def _ask(self, ask: Ask, report_key: str | None) -> Answer:
        if report_key is not None:
            # Until an earlier attempt's report arrives, the service takes this one for a duplicate.
            await self.reports.flush((monotonic() + ask.deadline) / 2, report_key)
        return await self.transport.ask(ask)

    async def observed(self, calling: Calling, decision: D, request: Request) -> D:
        """Shows the host a copy of a decision on its way."""
        if self.settings.on_decision is not None:
            shown: Decision = deepcopy(decision)
            # The allow may yet be taken back, and whoever held the permit could still act.
            if isinstance(shown, Allow):
                shown = replace(shown, permit=None)
            await notify(calling, self.settings.on_decision, shown, request)
        return decision

    @contextmanager
    def running(self) -> Iterator[None]:
        """Lets `close` wait for a guarded call."""
        ended: Future[None] = Future()
        self._running.add(ended)
        try:
            yield
        finally:
            self._running.discard(ended)
            ended.set_result(None)

    async def close(self, calling: Calling) -> None:
        self.closed = True
        await calling.wait(in_background(self._close()))

    async def _close(self) -> None:
        deadline = monotonic() + self.settings.timeout
        self.transport.stop()
        try:
            if running := [asyncio.wrap_future(ended) for ended in self._running.copy()]:
                await asyncio.wait(running, timeout=deadline - monotonic())
            await self.reports.flush(deadline)
        finally:
            self.transport.close()
        # What is left fails at once now, and is logged as dropped.
        await self.reports.flush(monotonic() + self.settings.timeout)


async def notify(calling: Calling, callback: Callable[..., object] | None, *arguments: object) -> None:
    """Calls one of the host's callbacks. Nothing that it raises reaches a decision."""
    try:
        if callback is not None:
            await calling.settle(callback(*arguments))
    except Exception:
        logging.getLogger("failshut").exception("A callback raised an exception, which is ignored.")
