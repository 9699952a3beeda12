"""One open stream to one neighbour: a bounded queue going out, and paced reading coming in."""

import asyncio
import itertools
import logging
import time
from collections.abc import Callable
from contextlib import suppress
from typing import Protocol

import grpc

from .tls import MAX_MESSAGE
from .token_bucket import TokenBucket

log = logging.getLogger(__name__)

MAX_QUEUED = 2 * MAX_MESSAGE
MESSAGES_PER_SECOND, MESSAGE_BURST = 1000, 5000
BYTES_PER_SECOND, BYTE_BURST = 16 << 20, 2 * MAX_MESSAGE
_QUEUE_OVERHEAD = 64  # what a message costs in memory beyond its bytes, so that tiny ones count too

# How gRPC reports a stream that has ended, depending on which end we are and what we were doing.
STREAM_ENDED = (grpc.RpcError, grpc.aio.BaseError, asyncio.InvalidStateError)


class Listener(Protocol):
    """Called on the event loop, and never from inside a call to `Streams`."""

    def opened(self, session: int, port: str) -> None: ...

    def received(self, session: int, message: bytes) -> None: ...

    def closed(self, session: int) -> None: ...

    def dial_failed(self, port: str, wrong_key: bool) -> None:
        """TLS was refused, or else nothing answered. Repeated with each retry."""


class Stream(Protocol):
    """What the two ends of a gRPC call have in common."""

    async def read(self) -> object: ...

    async def write(self, message: bytes) -> None: ...


class Session:
    _ids = itertools.count(1)

    def __init__(
        self, listener: Listener, port: str, address: str, token: bytes, ended: Callable[["Session"], None]
    ) -> None:
        self.id = next(self._ids)
        self.port, self.address, self.token = port, address, token
        self._listener, self._ended = listener, ended
        self._opened = time.monotonic()
        self._queue: asyncio.Queue[bytes] = asyncio.Queue()
        self._queued = 0
        self._closed = asyncio.Event()

    @property
    def age(self) -> float:
        return time.monotonic() - self._opened

    async def run(self, stream: Stream) -> None:
        """Carry messages until either end closes."""
        # Through the loop's queue, like `closed`, so that a session that is replaced closes before the new one opens.
        asyncio.get_running_loop().call_soon(self._listener.opened, self.id, self.port)
        pumps = [asyncio.create_task(self._read(stream)), asyncio.create_task(self._write(stream))]
        for pump in pumps:
            pump.add_done_callback(self._pump_stopped)
        try:
            await self._closed.wait()
        finally:
            self.close()
            for pump in pumps:
                pump.cancel()

    def send(self, message: bytes) -> None:
        self._queued += len(message) + _QUEUE_OVERHEAD
        if len(message) > MAX_MESSAGE:
            log.error("%s: closing the stream, as a message of %d bytes is too large to send.", self.port, len(message))
            self.close()
        elif self._queued > MAX_QUEUED:
            log.warning("%s: closing the stream, as the neighbour is not reading it.", self.port)
            self.close()
        else:
            self._queue.put_nowait(message)

    def close(self) -> None:
        if not self._closed.is_set():
            self._closed.set()
            self._ended(self)
            asyncio.get_running_loop().call_soon(self._listener.closed, self.id)

    async def _read(self, stream: Stream) -> None:
        messages, volume = TokenBucket(MESSAGES_PER_SECOND, MESSAGE_BURST), TokenBucket(BYTES_PER_SECOND, BYTE_BURST)
        with suppress(*STREAM_ENDED):
            while isinstance(message := await stream.read(), bytes) and not self._closed.is_set():
                self._listener.received(self.id, message)
                # While we do not read, HTTP/2's flow control holds the sender back.
                pause = max(messages.spend(1), volume.spend(len(message)))
                del message  # or an idle stream would keep its last one, however large
                if pause:
                    await asyncio.sleep(pause)

    async def _write(self, stream: Stream) -> None:
        with suppress(*STREAM_ENDED):
            while True:
                message = await self._queue.get()
                await stream.write(message)
                self._queued -= len(message) + _QUEUE_OVERHEAD
                del message

    def _pump_stopped(self, pump: asyncio.Task[None]) -> None:
        if not pump.cancelled() and (error := pump.exception()):
            log.error("%s: closing the stream after an unexpected error.", self.port, exc_info=error)
        self.close()
