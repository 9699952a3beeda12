"""The TLS port for operators' own credentials. It is open only while the ledger lists an operator.

It is not the port of the streams, so no operator's certificate is ever trusted where a switch's is.
"""

import asyncio
import logging
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from math import inf
from typing import Any

import grpc

from ..config.certificates import identity
from ..config.keys import fingerprint
from ..core.model.operators import Endorsements, Operator
from ..core.model.types import OPERATOR_PORT
from ..transport import tls
from .access import Caller, Guard

log = logging.getLogger(__name__)

ADDRESS = "[::]"
GRACE = 900.0  # for other operators' calls that are under way when the connections are ended
RETRY = 5.0
SELF_REMOVAL_GRACE = 1.0  # for the very call by which an admin removes themselves
_NOT_LISTED = "This credential is not, or no longer, listed."


class OperatorPort:
    def __init__(self, services: Callable[[Guard], Sequence[Any]], guard: Guard) -> None:
        self._services, self._outer_guard = services(self._guard), guard
        self._operators: dict[bytes, Operator] = {}  # by certificate
        self._own = b"", b""
        self._calls: dict[asyncio.Task[Any], tuple[bytes, Any]] = {}  # each with its certificate and context
        self._server: grpc.aio.Server | None = None
        self._stopping: dict[asyncio.Task[None], grpc.aio.Server] = {}
        self._retry_at = -inf

    async def follow(
        self, keys: Sequence[bytes], listed: Mapping[str, Operator], chain: Endorsements, now: float
    ) -> None:
        operators = {each.certificate: each for each in listed.values()} if keys else {}
        if operators:
            private, certificate = identity(keys[0])
            self._own = private, certificate + chain.chain(fingerprint(keys[0]))
        gone, self._operators = self._operators.keys() - operators.keys(), operators
        if gone:
            self._end_connections()
        if self.is_due(now):
            await self._listen(now)

    def is_due(self, now: float) -> bool:
        """To try listening again."""
        return bool(self._operators) and not self._server and now >= self._retry_at

    async def close(self) -> None:
        await asyncio.gather(*(server.stop(0) for server in (self._server, *self._stopping.values()) if server))

    def _end_connections(self) -> None:
        """Only stopping a server does that. The other operators finish their calls, and connect anew."""
        if self._server:
            task = asyncio.create_task(self._stop(self._server))
            self._stopping[task], self._server = self._server, None
            task.add_done_callback(self._stopping.pop)

    async def _stop(self, server: grpc.aio.Server) -> None:
        stopping = asyncio.create_task(server.stop(GRACE))
        await asyncio.wait([stopping], timeout=SELF_REMOVAL_GRACE)
        for call, (certificate, context) in list(self._calls.items()):
            if certificate not in self._operators:
                with suppress(grpc.aio.BaseError):  # even when it succeeds
                    await context.abort(grpc.StatusCode.PERMISSION_DENIED, _NOT_LISTED)
                call.cancel()
        await stopping

    async def _listen(self, now: float) -> None:
        await asyncio.sleep(0.05 if self._stopping else 0)  # for the old server to let go of the port
        server = grpc.aio.server(
            handlers=self._services, options=[*tls.server_options(), ("grpc.http2.max_ping_strikes", 0)]
        )
        try:
            server.add_secure_port(f"{ADDRESS}:{OPERATOR_PORT}", tls.following(self._trust))
        except RuntimeError:
            if self._retry_at == -inf:
                log.error("Cannot listen for operators on TCP port %d.", OPERATOR_PORT)
            self._retry_at = now + (0.2 if self._stopping else RETRY)
            return
        await server.start()
        self._server, self._retry_at = server, -inf

    def _trust(self) -> tls.Trust | None:
        return tls.Trust(self._own, b"".join(self._operators)) if self._operators else None

    async def _guard(self, context: Any) -> Caller:
        await self._outer_guard(context)
        # The whole certificate, and at every call: TLS has checked only who signed it, and only once.
        certificate = next(iter(context.auth_context().get("x509_pem_cert", ())), b"")
        if (operator := self._operators.get(certificate)) is None:
            await context.abort(grpc.StatusCode.PERMISSION_DENIED, _NOT_LISTED)
        call = asyncio.current_task()
        assert operator and call
        self._calls[call] = certificate, context
        call.add_done_callback(self._calls.pop)
        return Caller(operator.role, operator.name)
