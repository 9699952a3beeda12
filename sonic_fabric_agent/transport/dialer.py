"""One front-panel port: whom to dial, when, and which calls become sessions.

Each end of a cable has a random token, and only a call from the lower token becomes a session. A call from the higher
is a knock, which makes the lower dial back. So one session results whether both ends dial or only one does.

A neighbour that appears says so, with a beacon or a knock, and is dialled at once. Retries only make up for lost
packets, and can therefore be slow.
"""

import asyncio
import logging
import secrets
import time
from collections.abc import Callable, Coroutine
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any

import grpc

from . import calls, kernel
from .beacon import TOKEN_BYTES, Beacon, Beacons
from .session import STREAM_ENDED, Listener, Session, Stream
from .token_bucket import TokenBucket

log = logging.getLogger(__name__)

FIRST_RETRY, SLOWEST_RETRY = 0.25, 20.0
REMINDER = 60.0  # even a port with a session goes on announcing: it may be on a shared segment
TIMEOUT = 1.0  # how long a search may take before the listener is told that nothing answers
GUESSING = 4.0  # from this delay on, we knock and try the hint; any sooner, most cables would cost two handshakes
LAST_RESORT = 8.0  # from this one on, we try the kernel's neighbours too
SETTLED = 2.0  # a session younger than this may still be crossed by other calls from the same neighbour
HOLD_DOWN = 5.0
MAX_NEIGHBOURS = 16


@dataclass(frozen=True)
class Shared:
    """What all ports have in common."""

    listener: Listener
    credentials: Callable[[], grpc.ChannelCredentials]
    beacons: Beacons
    spawn: Callable[[Coroutine[Any, Any, None]], asyncio.Task[None]]
    sessions: dict[int, Session]


@dataclass
class _Dial:
    task: asyncio.Task[None]
    prompted: bool  # by word from the neighbour, as against a guess
    again: bool = False  # word came while it was under way, so a failure may be out of date
    started: float = field(default_factory=time.monotonic)


class PortDialer:
    def __init__(self, name: str, shared: Shared) -> None:
        self.name = name
        self.index = kernel.interface_index(name)
        self._shared = shared
        self._token = secrets.token_bytes(TOKEN_BYTES)
        self._dialling = False
        self._hint: str | None = None
        self._closed = False
        self._sessions: dict[Session, str | None] = {}  # each with our address when it opened
        self._dials: dict[str, _Dial] = {}
        self._known: dict[str, bytes] = {}  # tokens by address, most recently heard last
        self._wrong_key: set[str] = set()
        self._held_down: list[Session] = []
        self._prompts = TokenBucket(per_second=10, burst=4 * MAX_NEIGHBOURS)
        self._delay = FIRST_RETRY
        self._timer = asyncio.get_running_loop().call_later(0, self._search)

    def set_dial(self, dialling: bool, mac: str | None) -> None:
        hint = kernel.link_local_of(mac) if mac else None
        if (dialling, hint) != (self._dialling, self._hint):
            self._dialling, self._hint = dialling, hint
            if dialling:
                self.wake()

    def wake(self) -> None:
        """Search now, and quickly at first."""
        self._delay = FIRST_RETRY
        self._wrong_key.clear()
        self._search_within(0)

    def interface_changed(self) -> None:
        """Give up what is tied to an interface or an address that is gone, without waiting for pings to fail."""
        if (index := kernel.interface_index(self.name)) != self.index:
            self._hang_up()
            self.index = index
        for session, source in list(self._sessions.items()):
            if index and source and kernel.source_for(source, index) != source:
                session.close()
        self.wake()

    def hold_down(self, session: Session) -> None:
        session.close()
        self._held_down.append(session)
        asyncio.get_running_loop().call_later(HOLD_DOWN, self._release, session)

    def close(self) -> None:
        self._closed = True
        self._timer.cancel()
        self._hang_up()

    # Searching

    def heard(self, address: str, beacon: Beacon) -> None:
        if beacon.token == self._token or self._session_with(beacon.token) or not self._prompts.allows_one():
            return
        if self._known.get(address) != beacon.token:
            self._search_within(TIMEOUT)
        self._remember(address, beacon.token)
        if beacon.dialling and not beacon.answer:
            self._announce(answer=True)
        if self._dialling and (self._token < beacon.token or not beacon.dialling):  # else it dials us
            self._dial(address, prompted=True)

    def _search(self) -> None:
        self._timer.cancel()
        self._announce(answer=False)
        delay, self._delay = self._delay, min(2 * self._delay, SLOWEST_RETRY)
        self._timer = asyncio.get_running_loop().call_later(REMINDER if self._sessions else delay, self._search)
        if not self._dialling:
            if delay > TIMEOUT:
                self._timer.cancel()  # whoever wants us will ask
            return
        if self._sessions:
            return
        for address, token in reversed(self._known.items()):
            if self._token < token or delay >= GUESSING:
                self._dial(address)
        # Where beacons get through, they find every neighbour that sends them. One that cannot does the guessing.
        if self.index and delay >= GUESSING and not self._shared.beacons.get_through:
            if self._hint:
                self._dial(self._hint)
            if delay >= LAST_RESORT:
                self._shared.spawn(self._dial_neighbours(self.index))
        if delay > TIMEOUT and not self._wrong_key:
            self._shared.listener.dial_failed(self.name, False)

    def _search_within(self, seconds: float) -> None:
        loop = asyncio.get_running_loop()
        if not self._closed and (self._timer.cancelled() or self._timer.when() > loop.time() + seconds):
            self._timer.cancel()
            self._timer = loop.call_later(seconds, self._search)

    def _announce(self, answer: bool) -> None:
        if self.index:
            self._shared.beacons.send(self.index, Beacon(self._token, self._dialling, answer))

    def _remember(self, address: str, token: bytes) -> None:
        for old in [old for old, known in self._known.items() if old == address or known == token]:
            del self._known[old]
        self._known[address] = token
        if len(self._known) > MAX_NEIGHBOURS:
            del self._known[next(iter(self._known))]

    def _release(self, session: Session) -> None:
        self._held_down.remove(session)
        self.wake()

    # Calling

    async def _dial_neighbours(self, index: int) -> None:
        for address in (await kernel.neighbours(index))[: MAX_NEIGHBOURS // 2]:
            if self._dialling and not self._sessions and address not in (*self._known, self._hint):
                self._dial(address)

    def _dial(self, address: str, prompted: bool = False) -> None:
        if self._closed or not self.index or self._is_held_down(address, self._known.get(address)):
            return
        if dial := self._dials.get(address):
            dial.again |= prompted
            if not prompted or dial.prompted or time.monotonic() - dial.started < TIMEOUT / 2:
                return
            self._dials.pop(address).task.cancel()  # a guess made too early, now waiting on TCP's own slow retries
        # Guesses must leave room for neighbours that speak up.
        room = len(self._dials) < (2 * MAX_NEIGHBOURS if prompted else MAX_NEIGHBOURS)
        if room and kernel.source_for(address, self.index) not in (None, address):
            self._dials[address] = _Dial(self._shared.spawn(self._call(address, self.index)), prompted)

    async def _call(self, address: str, index: int) -> None:
        try:
            async with calls.dial(self._shared.credentials(), address, index, self._token) as (stream, token):
                del self._dials[address]
                self._wrong_key.discard(address)
                self._remember(address, token)
                if self._token < token and self._has_room(address, token) and not self._is_duplicate(address, token):
                    await self._carry(stream, address, token, confirm=True)
        except (calls.NoAnswer, calls.WrongKey) as failure:
            log.debug("%s: no stream to %s: %s", self.name, address, failure)
            again = self._dials.pop(address).again
            self._wrong_key.discard(address)
            if again:
                self._dial(address, prompted=True)
            elif isinstance(failure, calls.WrongKey):
                self._wrong_key = {address} | self._wrong_key & {*self._known, self._hint}
                self._shared.listener.dial_failed(self.name, True)

    async def answer(self, context: Any, address: str, token: bytes) -> None:
        """Take a call that has passed TLS."""
        if not self._has_room(address, token):
            await context.abort(grpc.StatusCode.RESOURCE_EXHAUSTED, "this port takes no stream from you now")
        self._remember(address, token)
        self._wrong_key.discard(address)
        if self._token < token and not self._is_duplicate(address, token) and self._prompts.allows_one():
            self._dial(address, prompted=True)
        with suppress(*STREAM_ENDED):
            await context.send_initial_metadata(calls.greeting(self._token))
        if token < self._token and await calls.confirmed(context) and self._has_room(address, token):
            await self._carry(context, address, token, confirm=False)

    # Sessions

    async def _carry(self, stream: Stream, address: str, token: bytes, confirm: bool) -> None:
        for old in [old for old in self._sessions if old.address == address or old.token == token]:
            old.close()
        session = Session(self._shared.listener, self.name, address, token, self._ended)
        self._sessions[session] = kernel.source_for(address, self.index or 0)
        self._shared.sessions[session.id] = session
        if confirm:
            session.send(b"")
        await session.run(stream)

    def _ended(self, session: Session) -> None:
        del self._sessions[session], self._shared.sessions[session.id]
        # A neighbour that hangs up as soon as it is connected must not keep us spinning.
        self._delay = FIRST_RETRY if session.age > SETTLED else TIMEOUT
        self._search_within(self._delay / 2)

    def _hang_up(self) -> None:
        for session in list(self._sessions):
            session.close()
        while self._dials:
            self._dials.popitem()[1].task.cancel()

    def _session_with(self, token: bytes) -> Session | None:
        return next((session for session in self._sessions if session.token == token), None)

    def _is_duplicate(self, address: str, token: bytes) -> bool:
        """Whether we already have this neighbour. If it turns up at a new address later on, it has moved."""
        session = self._session_with(token)
        return session is not None and (session.address == address or session.age < SETTLED)

    def _is_held_down(self, address: str, token: bytes | None) -> bool:
        return any(old.address == address or old.token == token for old in self._held_down)

    def _has_room(self, address: str, token: bytes) -> bool:
        others = sum(old.address != address and old.token != token for old in self._sessions)
        return not self._closed and others < MAX_NEIGHBOURS and not self._is_held_down(address, token)
