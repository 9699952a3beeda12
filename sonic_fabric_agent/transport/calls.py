"""The gRPC call that carries a session, and the greeting that starts it.

Each end sends its port's token as metadata. If the caller wants the call to become a session it then sends one empty
message. Otherwise it hangs up, and neither end's listener hears of the call.
"""

import asyncio
import re
from collections.abc import AsyncIterator, Awaitable, Callable, Iterable
from contextlib import asynccontextmanager
from typing import Any

import grpc

from ..core.model.types import TCP_PORT
from . import tls
from .beacon import TOKEN_BYTES
from .session import STREAM_ENDED, Stream

SERVICE, METHOD = "sonic_fabric_agent.v1.Neighbour", "Link"
VERSION = "1"
GREETING_TIMEOUT = 20.0  # a slow CPU may have a handshake under way on every port

# Pings are sent and answered by gRPC's own threads, so a busy event loop does not look like a dead switch.
# The server waits longer, so it hears the caller's ping first and sends none: that nearly halves the idle load.
_CALLER_PING_MS, _SERVER_PING_MS, _PING_TIMEOUT_MS = 5000, 5400, 3500
_STREAM_OPTIONS: tls.Options = [
    ("grpc.keepalive_timeout_ms", _PING_TIMEOUT_MS),
    ("grpc.http2.ping_timeout_ms", _PING_TIMEOUT_MS),
    ("grpc.keepalive_permit_without_calls", 1),
    ("grpc.http2.max_pings_without_data", 0),
    ("grpc.http2.bdp_probe", 0),  # it would widen the window, and so buffer a flood instead of slowing it
    ("grpc.enable_channelz", 0),
]
_TLS_REFUSED = re.compile("ssl|tls|certificate|socket closed|connection reset|broken pipe", re.IGNORECASE)

Metadata = Iterable[tuple[str, str | bytes]]


class NoAnswer(Exception):
    """No agent took the call."""


class WrongKey(Exception):
    """One end does not trust the other's key."""


def new_server(
    credentials: grpc.ServerCredentials, answer: Callable[[Any], Awaitable[None]], services: Iterable[Any]
) -> grpc.aio.Server:
    """A server that passes each neighbour's call to `answer`. Raises RuntimeError if it cannot bind."""

    async def link(_requests: object, context: Any) -> None:
        await answer(context)

    peer = grpc.method_handlers_generic_handler(SERVICE, {METHOD: grpc.stream_stream_rpc_method_handler(link)})
    options = [
        *tls.server_options(),
        *_STREAM_OPTIONS,
        ("grpc.keepalive_time_ms", _SERVER_PING_MS),
        ("grpc.http2.min_ping_interval_without_data_ms", 500),
        ("grpc.http2.max_ping_strikes", 0),  # by default, pings this frequent get a caller thrown out
    ]
    server = grpc.aio.server(handlers=[peer, *services], options=options)
    # Only the wildcard covers interfaces that are created later.
    server.add_secure_port(f"[::]:{TCP_PORT}", credentials)
    return server


@asynccontextmanager
async def dial(
    credentials: grpc.ChannelCredentials, address: str, index: int, token: bytes
) -> AsyncIterator[tuple[Stream, bytes]]:
    """A greeted call, and the far end's token. Each gets a new channel, as a channel outlives its interface badly."""
    options = [
        *tls.channel_options(),
        *_STREAM_OPTIONS,
        ("grpc.keepalive_time_ms", _CALLER_PING_MS),
        ("grpc.use_local_subchannel_pool", 1),
        ("grpc.enable_retries", 0),  # it would keep copies of what we send
    ]
    # In TLS 1.3 our handshake ends before the far end checks our certificate, and its refusal is a bare hang-up.
    # An agent that is stopping hangs up too, but only once.
    for _ in range(2):
        async with grpc.aio.secure_channel(f"ipv6:[{address}%25{index}]:{TCP_PORT}", credentials, options) as channel:
            call = channel.stream_stream(f"/{SERVICE}/{METHOD}")(metadata=greeting(token))
            try:
                async with asyncio.timeout(GREETING_TIMEOUT):
                    far_token = token_in(await call.initial_metadata())
                    details = "" if far_token else await call.details()
            except TimeoutError:
                raise NoAnswer("timed out") from None
            if far_token:
                yield call, far_token
                return
        if not _TLS_REFUSED.search(details):
            raise NoAnswer(details)
    raise WrongKey(details)


def greeting(token: bytes) -> tuple[tuple[str, str | bytes], ...]:
    return ("fabric-version", VERSION), ("fabric-token-bin", token)


def token_in(metadata: Metadata | None) -> bytes | None:
    """The token of a well-formed greeting in our version."""
    fields = dict(tuple(metadata or ()))
    token = fields.get("fabric-token-bin")
    if fields.get("fabric-version") == VERSION and isinstance(token, bytes) and len(token) == TOKEN_BYTES:
        return token
    return None


async def confirmed(stream: Stream) -> bool:
    """Whether the caller goes on to ask for a session."""
    try:
        async with asyncio.timeout(GREETING_TIMEOUT):
            return await stream.read() == b""
    except (TimeoutError, *STREAM_ENDED):
        return False
