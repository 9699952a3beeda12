"""Mutual TLS from the fabric keys. A holder presents a certificate of the first, and trusts those of all its keys."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import grpc

from ..config.certificates import HOLDER, authority, identity

MAX_MESSAGE = 32 << 20

_MESSAGE_OPTIONS = [("grpc.max_receive_message_length", MAX_MESSAGE), ("grpc.max_send_message_length", MAX_MESSAGE)]

Options = list[tuple[str, int | str]]


class Trust(NamedTuple):
    own: tuple[bytes, bytes]  # a private key, and its chain of certificates
    trusted: bytes


def channel_credentials(keys: Sequence[bytes]) -> grpc.ChannelCredentials:
    return grpc.ssl_channel_credentials(_trusted(keys), *identity(keys[0]))


def channel_options() -> Options:
    return [("grpc.ssl_target_name_override", HOLDER), ("grpc.enable_http_proxy", 0), *_MESSAGE_OPTIONS]


def server_credentials(keys: Callable[[], Sequence[bytes]]) -> grpc.ServerCredentials:
    return following(lambda: Trust(identity(latest[0]), _trusted(latest)) if (latest := keys()) else None)


def following(trust: Callable[[], Trust | None]) -> grpc.ServerCredentials:
    """Credentials that follow `trust()`, which gRPC calls from its own threads before each handshake."""
    loaded = trust()

    def configure() -> grpc.ServerCertificateConfiguration:
        assert loaded
        return grpc.ssl_server_certificate_configuration([loaded.own], loaded.trusted)

    def refresh() -> grpc.ServerCertificateConfiguration | None:
        nonlocal loaded
        latest = trust()
        if not latest or latest == loaded:
            return None
        loaded = latest
        return configure()

    return grpc.dynamic_ssl_server_credentials(configure(), refresh, require_client_authentication=True)


def server_options() -> Options:
    return [
        ("grpc.so_reuseport", 0),  # or a second agent would silently share the port
        ("grpc.server_handshake_timeout_ms", 20_000),
        ("grpc.max_concurrent_streams", 32),
        *_MESSAGE_OPTIONS,
    ]


def _trusted(keys: Sequence[bytes]) -> bytes:
    return b"".join(map(authority, keys))
