"""The HTTP port for Prometheus.

It runs on the event loop, which owns what the metrics read. prometheus_client's own server would give anyone who
connects a thread, for as long as they like.
"""

import asyncio
import logging
import time
from collections.abc import Callable
from contextlib import suppress
from math import inf

log = logging.getLogger(__name__)

RETRY = 5.0  # the address may belong to an interface that is not up yet
FRESH = 1.0  # however often it is asked for, the page is built no more often than this
TIMEOUT = 10.0
MAX_CLIENTS = 16

Address = tuple[str, int]


class MetricsServer:
    def __init__(self, page: Callable[[], bytes]) -> None:
        self._build_page = page
        self._page, self._stale_at = b"", -inf
        self._address: Address | None = None
        self._server: asyncio.Server | None = None
        self._retry_at = -inf
        self._clients = 0

    async def listen(self, address: Address | None, now: float) -> None:
        """Follow the setting. Call it often: it also tries again after a failure."""
        changed = address != self._address
        if changed:
            self.close()
            self._address = address
        if address and not self._server and (changed or now >= self._retry_at):
            try:
                self._server = await asyncio.start_server(self._answer, *address, limit=8192)
                log.info("Serving metrics on %s port %d", *address)
            except OSError as error:
                self._retry_at = now + RETRY
                if changed:
                    log.error("Cannot serve metrics yet: %s. Check metrics_listen.", error.strerror)

    def close(self) -> None:
        if self._server:
            self._server.close()
            self._server = None

    async def _answer(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        self._clients += 1
        try:
            with suppress(OSError, EOFError, asyncio.LimitOverrunError):
                if self._clients <= MAX_CLIENTS:
                    async with asyncio.timeout(TIMEOUT):
                        writer.write(self._response(await reader.readuntil(b"\r\n\r\n")))
                        writer.close()
                        await writer.wait_closed()
        finally:
            self._clients -= 1
            writer.transport.abort()

    def _response(self, request: bytes) -> bytes:
        status, body = "404 Not Found", b"Ask for GET /metrics.\n"
        if request.startswith((b"GET /metrics ", b"GET /metrics?")):
            if time.monotonic() >= self._stale_at:
                self._page, self._stale_at = self._build_page(), time.monotonic() + FRESH
            status, body = "200 OK", self._page
        headers = f"Content-Type: text/plain; version=0.0.4; charset=utf-8\r\nContent-Length: {len(body)}"
        return f"HTTP/1.1 {status}\r\n{headers}\r\nConnection: close\r\n\r\n".encode() + body
