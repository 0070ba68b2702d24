"""Connections to the service. Each message is sent at most once, and settles by its deadline."""

import asyncio
import re
import sys
from dataclasses import dataclass
from time import monotonic

import h11

from ._calling import AWAITING
from ._connection import Connection, Garbled
from ._protocol import TIMEOUT_HEADER
from ._settings import Settings, is_token

_TRACEPARENT = re.compile("[0-9a-f]{2}-[0-9a-f]{32}-[0-9a-f]{16}-[0-9a-f]{2}")


@dataclass(frozen=True)
class Message:
    path: str
    deadline: float
    # Without one, the message is a GET.
    body: bytes = b""
    traceparent: str | None = None


@dataclass(frozen=True)
class Replied:
    status: int
    body: bytes
    sent_at: float


@dataclass(frozen=True)
class Failed:
    code: str
    sent: bool


class Channel:
    """Lives on the background loop."""

    def __init__(self, settings: Settings, connections: int = sys.maxsize) -> None:
        self._settings = settings
        self._turns = asyncio.Semaphore(connections)
        self._idle: list[Connection] = []
        self._cutoffs: set[asyncio.Timeout] = set()
        self.closed = False

    async def send(self, message: Message) -> Replied | Failed:
        """Raises only when it is cancelled."""
        if self.closed:
            return Failed("aborted", sent=False)
        sent_at = None
        cutoff = asyncio.timeout_at(message.deadline)
        try:
            async with cutoff:
                self._cutoffs.add(cutoff)
                credential = await self._credential()
                if credential is None:
                    return Failed("unauthenticated", sent=False)
                # Under a flood of the host's own, every request would leave the queue with too little time.
                needed = (message.deadline - monotonic()) / 4 if self._turns.locked() else 0
                async with self._turns:
                    connection = await self._connect()
                    try:
                        left = message.deadline - monotonic()
                        if left <= needed:
                            return Failed("overloaded" if left > 0 else "timeout", sent=False)
                        request = self._request(message, credential, left)
                        sent_at = monotonic()
                        reply = await connection.exchange(request, message.body)
                        return Replied(reply.status, bytes(reply.body), sent_at)
                    finally:
                        self._put_back(connection)
        except Garbled:
            code = "malformed_response"
        except Exception:
            code = "timeout" if cutoff.expired() else "unreachable"
        finally:
            self._cutoffs.discard(cutoff)
        return Failed("aborted" if self.closed else code, sent=sent_at is not None)

    def close(self) -> None:
        """Ends every exchange as `aborted`, now and from now on."""
        self.closed = True
        for cutoff in self._cutoffs:
            if not cutoff.expired():
                cutoff.reschedule(monotonic())
        while self._idle:
            self._idle.pop().close()

    async def _credential(self) -> list[tuple[str, str]] | None:
        """The header that says who asks, if any. None if the token function failed."""
        given = self._settings.token
        if given is None:
            return []
        try:
            # In a thread, because a function that blocks would hold up every deadline.
            token = await AWAITING.settle(await asyncio.to_thread(given)) if callable(given) else given
        except (Exception, SystemExit):  # An exit would end the background loop, and every client with it.
            return None
        return [("authorization", f"Bearer {token.strip()}")] if is_token(token) else None

    async def _connect(self) -> Connection:
        while self._idle:
            if (connection := self._idle.pop()).is_open:
                return connection
        address = self._settings.address
        loop = asyncio.get_running_loop()
        _, connection = await loop.create_connection(Connection, address.host, address.port, ssl=address.tls)
        return connection

    def _put_back(self, connection: Connection) -> None:
        if self.closed:
            connection.close()
        elif connection.is_open:
            self._idle.append(connection)

    def _request(self, message: Message, credential: list[tuple[str, str]], left: float) -> h11.Request:
        address = self._settings.address
        headers = [("host", address.authority), *credential]
        if message.body:
            headers += [
                ("content-type", "application/json"),
                ("content-length", str(len(message.body))),
                (TIMEOUT_HEADER, str(max(1, int(left * 1000)))),
            ]
        if isinstance(message.traceparent, str) and _TRACEPARENT.fullmatch(message.traceparent):
            headers.append(("traceparent", message.traceparent))
        method = "POST" if message.body else "GET"
        return h11.Request(method=method, target=address.prefix + message.path, headers=headers)
