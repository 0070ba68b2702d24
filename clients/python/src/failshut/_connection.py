"""One HTTP connection. It follows no redirect, uses no proxy, retries nothing and unpacks nothing."""

import asyncio
from dataclasses import dataclass
from typing import cast

import h11

from ._protocol import KEEP_ALIVE_MS, REPLY_MAX_BYTES


class Garbled(Exception):
    """What came is not one whole HTTP reply of a bearable size."""


@dataclass
class Reply:
    status: int
    body: bytearray


class Connection(asyncio.Protocol):
    _socket: asyncio.Transport

    def __init__(self) -> None:
        self._http = h11.Connection(h11.CLIENT)
        self._arrived: asyncio.Future[None] | None = None
        self._reply = Reply(0, bytearray())
        self._heard = False
        self._idle_end: asyncio.TimerHandle | None = None

    @property
    def is_open(self) -> bool:
        return not self._socket.is_closing()

    async def exchange(self, request: h11.Request, body: bytes) -> Reply:
        """Closes the connection unless it is fit for another exchange. It has no deadline of its own."""
        if self._idle_end:
            self._idle_end.cancel()
        loop = asyncio.get_running_loop()
        self._arrived, self._reply, self._heard = loop.create_future(), Reply(0, bytearray()), False
        try:
            for event in (request, h11.Data(body), h11.EndOfMessage()):
                self._socket.write(self._http.send(event) or b"")
            await self._arrived
        except BaseException:
            self.close()
            raise
        if self._http.their_state is h11.DONE and not self._http.trailing_data[0]:
            self._http.start_next_cycle()
            # Near the service's own idle close, a request could meet a reset.
            self._idle_end = loop.call_later(KEEP_ALIVE_MS / 2000, self.close)
        else:
            self.close()
        return self._reply

    def close(self) -> None:
        self._socket.abort()

    def connection_made(self, transport: asyncio.BaseTransport) -> None:
        self._socket = cast(asyncio.Transport, transport)

    def data_received(self, data: bytes) -> None:
        self._heard = True
        self._read(data)

    def connection_lost(self, exc: Exception | None) -> None:
        # An orderly close ends a body of unstated length. A reset may have cut it short.
        if self._heard and exc is None:
            self._read(b"")
        if self._arrived and not self._arrived.done():
            self._arrived.set_exception(Garbled() if self._heard else ConnectionError())

    def _read(self, data: bytes) -> None:
        if self._arrived is None or self._arrived.done():
            # A reply that nobody asked for would be handed to the next request.
            self.close()
            return
        self._http.receive_data(data)
        try:
            while not isinstance(event := self._http.next_event(), h11.EndOfMessage):
                if event is h11.NEED_DATA:
                    return
                self._take(event)
            self._arrived.set_result(None)
        except (h11.ProtocolError, Garbled):
            self._arrived.set_exception(Garbled())

    def _take(self, event: object) -> None:
        if isinstance(event, h11.Response):
            self._reply.status = event.status_code
        elif isinstance(event, h11.Data) and len(self._reply.body) + len(event.data) <= REPLY_MAX_BYTES:
            self._reply.body += event.data
        elif not isinstance(event, h11.InformationalResponse):
            raise Garbled
