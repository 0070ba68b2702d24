"""Delivers run reports, trying again for a bounded time from a bounded queue."""

import asyncio
import logging
import random
from concurrent.futures import Future
from contextlib import suppress
from dataclasses import dataclass, field
from time import monotonic

from ._calling import background_loop
from ._decision import ReportedStatus
from ._transport import Delivery, Transport

_MAX_RETRYING = 1000
_RETRY_FOR = 300
_FIRST_PAUSE = 0.05
_LONGEST_PAUSE = 5


@dataclass(eq=False)
class _Report:
    request_id: str
    status: ReportedStatus
    key: str | None
    first_try: Future[Delivery] = field(default_factory=Future)
    hurried: asyncio.Event = field(default_factory=asyncio.Event)

    def tell(self, delivery: Delivery) -> None:
        if not self.first_try.done():
            self.first_try.set_result(delivery)


class Reports:
    def __init__(self, transport: Transport) -> None:
        self._transport = transport
        self._outstanding: dict[_Report, asyncio.Task[None]] = {}
        self._retrying = 0

    def send(
        self, request_id: str, status: ReportedStatus, key: str | None, until: float
    ) -> Future[Delivery]:
        """For any thread. Gives how the first try went, or `retrying` if it is not over by `until`."""
        report = _Report(request_id, status, key)
        # A caller that stops waiting must not take the report with it.
        report.first_try.set_running_or_notify_cancel()
        background_loop().call_soon_threadsafe(self._start, report, until)
        return report.first_try

    async def flush(self, until: float, key: str | None = None) -> None:
        """Retries the outstanding reports at once, or only those of `key`, and waits for them."""
        due = {report: task for report, task in self._outstanding.items() if key in (None, report.key)}
        for report in due:
            report.hurried.set()
        if due:
            await asyncio.wait(due.values(), timeout=until - monotonic())

    def _start(self, report: _Report, until: float) -> None:
        self._outstanding[report] = asyncio.create_task(self._deliver(report, until))

    async def _deliver(self, report: _Report, until: float) -> None:
        patience = asyncio.get_running_loop().call_at(until, report.tell, "retrying")
        delivery = await self._transport.report(report.request_id, report.status)
        patience.cancel()
        if delivery == "retrying":
            delivery = await self._retry(report) if self._retrying < _MAX_RETRYING else "dropped"
        if delivery == "dropped":
            logging.getLogger("failshut").warning("A run's report (%s) was not delivered.", report.status)
        del self._outstanding[report]
        report.tell(delivery)

    async def _retry(self, report: _Report) -> Delivery:
        give_up_at = monotonic() + _RETRY_FOR
        pause = _FIRST_PAUSE
        delivery: Delivery = "retrying"
        report.tell(delivery)
        self._retrying += 1
        while delivery == "retrying" and monotonic() < give_up_at:
            with suppress(TimeoutError):
                await asyncio.wait_for(report.hurried.wait(), pause * random.uniform(1, 1.5))
            report.hurried.clear()
            delivery = await self._transport.report(report.request_id, report.status)
            pause = min(pause * 2, _LONGEST_PAUSE)
        self._retrying -= 1
        return "dropped" if delivery == "retrying" else delivery
