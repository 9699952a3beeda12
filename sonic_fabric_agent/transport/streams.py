"""Streams of opaque messages to the agents at the far ends of this switch's cables."""

import asyncio
import logging
from collections.abc import Coroutine, Mapping, Sequence, Set
from typing import Any

import grpc

from ..core.model.errors import Refused
from ..core.model.types import TCP_PORT
from . import calls, kernel, tls
from .beacon import Beacon, Beacons
from .dialer import PortDialer, Shared
from .session import Listener, Session

log = logging.getLogger(__name__)

_GRACE = 1.0  # for calls to the other services to finish when the server stops; one of them may have changed the keys
_LISTEN_RETRY = 5.0


class Streams:
    """Use it only from the event loop. `services` share the TLS port, and their handlers must be async."""

    def __init__(self, listener: Listener, keys: Sequence[bytes], services: Sequence[grpc.GenericRpcHandler]) -> None:
        self._listener, self._keys, self._services = listener, tuple(keys), services
        self._accept: frozenset[str] = frozenset()
        self._dial: dict[str, str | None] = {}
        self._ports: dict[str, PortDialer] = {}
        self._sessions: dict[int, Session] = {}
        self._tasks: set[asyncio.Task[None]] = set()
        self._server: grpc.aio.Server | None = None
        self._serving = False  # the server is up, and none of its connections was made with a withdrawn key
        self._keys_changed = asyncio.Event()
        self._keeper: asyncio.Task[None] | None = None

    async def start(self) -> None:
        """Raises Refused if the TCP port is taken."""
        self._beacons = Beacons(self._heard)
        self._interfaces = kernel.InterfaceWatch(self._interfaces_changed)
        self._shared = Shared(
            self._listener, lambda: tls.channel_credentials(self._keys), self._beacons, self._spawn, self._sessions
        )
        try:
            await self._listen()
        except Refused:
            self._beacons.close()
            self._interfaces.close()
            raise
        self._keeper = asyncio.create_task(self._follow_keys())

    async def stop(self) -> None:
        if not self._keeper:
            return
        keeper, self._keeper = self._keeper, None
        self._keys_changed.set()
        await keeper
        self._serving = False
        self._update_ports()
        self._beacons.close()
        self._interfaces.close()
        await asyncio.gather(*self._tasks, return_exceptions=True)
        await self._stop_server()

    def set_keys(self, keys: Sequence[bytes]) -> None:
        """With no keys we neither listen nor dial. Withdrawing a key reopens every stream, as any may have used it."""
        old, self._keys = self._keys, tuple(keys)
        if self._keys == old:
            return
        if not set(old) <= set(self._keys):
            self._serving = False
            self._update_ports()
        for port in self._ports.values():
            port.wake()
        self._keys_changed.set()

    def set_ports(self, accept: Set[str], dial: Mapping[str, str | None]) -> None:
        """The ports that may carry streams, and those of them to dial, each with the neighbour's MAC if it is known."""
        if accept != self._accept or dial != self._dial:
            self._accept, self._dial = frozenset(accept), dict(dial)
            self._update_ports()

    def send(self, session: int, message: bytes) -> None:
        """Queue a message. It is lost if the session has closed or closes first."""
        if found := self._sessions.get(session):
            found.send(message)

    def drop(self, session: int) -> None:
        """Close a session at once, and refuse that neighbour for a few seconds."""
        if found := self._sessions.get(session):
            self._ports[found.port].hold_down(found)

    async def _follow_keys(self) -> None:
        while self._keeper:
            self._keys_changed.clear()
            try:
                if not self._serving:
                    # Only stopping the server ends the connections that it has accepted.
                    await self._stop_server()
                    await self._listen()
            except Refused as refusal:
                log.error("%s", refusal)
                asyncio.get_running_loop().call_later(_LISTEN_RETRY, self._keys_changed.set)
            await self._keys_changed.wait()

    async def _listen(self) -> None:
        if not (keys := self._keys):
            return
        try:
            credentials = tls.server_credentials(lambda: self._keys or keys)
            self._server = calls.new_server(credentials, self._answer, self._services)
        except RuntimeError:
            raise Refused(f"Cannot listen on TCP port {TCP_PORT}. Is another agent running?") from None
        await self._server.start()
        self._serving = set(keys) <= set(self._keys)
        self._update_ports()

    async def _stop_server(self) -> None:
        if self._server:
            await self._server.stop(_GRACE)
            self._server = None

    def _update_ports(self) -> None:
        wanted = self._accept if self._serving else frozenset()
        for name in self._ports.keys() - wanted:
            self._ports.pop(name).close()
        for name in wanted:
            if name not in self._ports:
                self._ports[name] = PortDialer(name, self._shared)
            self._ports[name].set_dial(name in self._dial, self._dial.get(name))

    def _port_at(self, index: int | None) -> PortDialer | None:
        return next((port for port in self._ports.values() if port.index == index), None) if index else None

    def _interfaces_changed(self, indexes: set[int] | None) -> None:
        names = {kernel.interface_name(index) for index in indexes or ()}
        for port in self._ports.values():
            if indexes is None or port.index in indexes or port.name in names:
                port.interface_changed()

    def _heard(self, index: int, address: str, beacon: Beacon) -> None:
        if port := self._port_at(index):
            port.heard(address, beacon)

    async def _answer(self, context: Any) -> None:
        address, index = kernel.split_peer(context.peer())  # only a link-local caller comes with an index
        if not (port := self._port_at(index)):
            await context.abort(grpc.StatusCode.PERMISSION_DENIED, "streams are taken only on links to switches")
        elif not (token := calls.token_in(context.invocation_metadata())):
            await context.abort(grpc.StatusCode.FAILED_PRECONDITION, f"this agent speaks version {calls.VERSION}")
        else:
            await port.answer(context, address, token)

    def _spawn(self, work: Coroutine[Any, Any, None]) -> asyncio.Task[None]:
        task = asyncio.create_task(work)
        self._tasks.add(task)
        task.add_done_callback(self._tasks.discard)
        return task
