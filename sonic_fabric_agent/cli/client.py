"""A client of an agent's admin API."""

import os
from collections.abc import Sequence
from pathlib import Path
from typing import Any, Self, TypeVar

import grpc

from ..core.api.views import FabricView, GetFabric, GetStatus, GetUpgradeStatus, StatusView, UpgradeStatus
from ..core.model.errors import BadInput, Refused
from ..core.model.levels import level_of
from ..core.model.text import printable
from ..core.model.types import TCP_PORT
from ..wire.admin import MAX_REPLY, SERVICE
from ..wire.convert import decode, decode_whole, encode

T = TypeVar("T")

_OPTIONS = {
    "grpc.max_receive_message_length": MAX_REPLY,
    "grpc.enable_http_proxy": 0,
    "grpc.use_local_subchannel_pool": 1,
}


class Client:
    def __init__(self, channel: Any, unreachable: str) -> None:
        self._channel = channel
        self._unreachable = unreachable

    @classmethod
    def local(cls, socket: str | Path) -> Self:
        hint = "Is sonic-fabric-agent running?" if os.geteuid() == 0 else "Run this with sudo, on a switch."
        channel = grpc.insecure_channel(f"unix:{socket}", [*_OPTIONS.items(), ("grpc.default_authority", "localhost")])
        return cls(channel, f"No agent answers on {socket}. {hint}")

    @classmethod
    def remote(cls, host: str, keys: Sequence[bytes]) -> Self:
        from ..transport import tls  # cryptography is slow to import

        target = f"ipv6:[{host.strip('[]').replace('%', '%25')}]:{TCP_PORT}" if ":" in host else f"{host}:{TCP_PORT}"
        options = list((dict(tls.channel_options()) | _OPTIONS).items())
        channel = grpc.secure_channel(target, tls.channel_credentials(keys), options)
        return cls(channel, f"No agent answers on {printable(host)}, port {TCP_PORT}, or it has another fabric key.")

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
            raise Refused(self._unreachable if error.code() is grpc.StatusCode.UNAVAILABLE else message) from None

    def fabric(self) -> FabricView:
        return self.ask(GetFabric(), FabricView)

    def status(self) -> StatusView:
        return self.ask(GetStatus(), StatusView)
