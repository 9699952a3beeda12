"""A client of an agent's admin API."""

import os
from collections.abc import Sequence
from pathlib import Path
from typing import Any, Self, TypeVar

import grpc

from ..config.paths import reader_socket
from ..core.api.views import FabricView, GetFabric, GetStatus, GetUpgradeStatus, StatusView, UpgradeStatus
from ..core.model.errors import BadInput, Refused
from ..core.model.levels import level_of
from ..core.model.text import printable
from ..core.model.types import OPERATOR_PORT, TCP_PORT
from ..wire.admin import MAX_REPLY, SERVICE
from ..wire.convert import decode, decode_whole, encode

T = TypeVar("T")

_OPTIONS = {
    "grpc.max_receive_message_length": MAX_REPLY,
    "grpc.enable_http_proxy": 0,
    "grpc.use_local_subchannel_pool": 1,
}
# A switch that loses power in the middle of a long command closes no connection.
_PINGS = {
    "grpc.keepalive_time_ms": 10_000,
    "grpc.http2.ping_timeout_ms": 20_000,
    "grpc.http2.max_pings_without_data": 0,
}


class TooOld(Refused):
    """The agent does not know the request."""


class Unreachable(Refused):
    """No agent took the call, or it went away before it answered."""


class Client:
    def __init__(self, channel: Any, unreachable: str) -> None:
        self._channel = channel
        self._unreachable = unreachable

    @classmethod
    def local(cls, socket: str | Path) -> Self:
        hint = "Is sonic-fabric-agent running?"
        if not os.access(socket, os.W_OK) and os.geteuid() != 0:
            socket, hint = reader_socket(socket), f"{hint} Release 0.1 answers only with sudo."
        channel = grpc.insecure_channel(f"unix:{socket}", [*_OPTIONS.items(), ("grpc.default_authority", "localhost")])
        return cls(channel, f"No agent answers on {socket}. {hint}")

    @classmethod
    def remote(cls, host: str, keys: Sequence[bytes]) -> Self:
        from ..transport import tls  # cryptography is slow to import

        return cls._secure(host, TCP_PORT, tls.channel_credentials(keys), "it has another fabric key")

    @classmethod
    def as_operator(cls, host: str, authority: bytes, private_key: bytes, certificate: bytes) -> Self:
        credentials = grpc.ssl_channel_credentials(authority, private_key, certificate)
        return cls._secure(
            host, OPERATOR_PORT, credentials, "this credential is not listed, or the .ca file is not its"
        )

    @classmethod
    def _secure(cls, host: str, port: int, credentials: Any, otherwise: str) -> Self:
        from ..transport import tls

        target = f"ipv6:[{host.strip('[]').replace('%', '%25')}]:{port}" if ":" in host else f"{host}:{port}"
        channel = grpc.secure_channel(target, credentials, [*(dict(tls.channel_options()) | _OPTIONS | _PINGS).items()])
        return cls(channel, f"No agent answers on {printable(host)}, port {port}, or {otherwise}.")

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._channel.close()

    def ask(self, request: object, reply: type[T], timeout: float = 30, *, whole: bool = False) -> T:
        """With `whole`, an answer is refused if this release would lose part of it."""
        if level_of(request) > 1:
            self.ask(GetUpgradeStatus(), UpgradeStatus)  # release 0.1 refuses this, but would drop the field unnoticed
        method = self._channel.unary_unary(f"/{SERVICE}/{type(request).__name__}")
        try:
            return (decode_whole if whole else decode)(reply, method(encode(request), timeout=timeout))
        except ValueError as error:
            raise Refused(f"The agent's answer cannot be read ({error}). Use the fabricctl of its version.") from None
        except grpc.RpcError as error:
            message = "\n".join(printable(line, 1000) for line in str(error.details()).split("\n"))
            if error.code() is grpc.StatusCode.INVALID_ARGUMENT:
                raise BadInput(message) from None
            if error.code() is grpc.StatusCode.UNIMPLEMENTED:
                message = "This agent is too old for this command. Upgrade it, or ask a switch that has been upgraded."
                raise TooOld(message) from None
            if error.code() in (grpc.StatusCode.UNAVAILABLE, grpc.StatusCode.CANCELLED):
                raise Unreachable(self._unreachable) from None
            raise Refused(message) from None

    def fabric(self) -> FabricView:
        return self.ask(GetFabric(), FabricView)

    def status(self) -> StatusView:
        return self.ask(GetStatus(), StatusView)
