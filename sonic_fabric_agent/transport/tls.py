"""Mutual TLS from the fabric keys.

Each key determines a certificate authority. Every holder signs its own certificate with the first key's, and trusts
those of all its keys. A certificate therefore proves that its owner holds a key, and says nothing of who it is.
"""

from collections.abc import Callable, Sequence
from datetime import UTC, datetime
from functools import lru_cache

import grpc
from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec
from cryptography.hazmat.primitives.kdf.hkdf import HKDF
from cryptography.x509.oid import NameOID

from ..config.keys import fingerprint

MAX_MESSAGE = 32 << 20

_HOLDER = "sonic-fabric-agent.invalid"
_P256_ORDER = 0xFFFFFFFF00000000FFFFFFFFFFFFFFFFBCE6FAADA7179E84F3B9CAC2FC632551
_MESSAGE_OPTIONS = [("grpc.max_receive_message_length", MAX_MESSAGE), ("grpc.max_send_message_length", MAX_MESSAGE)]

Options = list[tuple[str, int | str]]


def channel_credentials(keys: Sequence[bytes]) -> grpc.ChannelCredentials:
    return grpc.ssl_channel_credentials(_trusted(keys), *_identity(keys[0]))


def channel_options() -> Options:
    return [("grpc.ssl_target_name_override", _HOLDER), ("grpc.enable_http_proxy", 0), *_MESSAGE_OPTIONS]


def server_credentials(keys: Callable[[], Sequence[bytes]]) -> grpc.ServerCredentials:
    """Credentials that follow `keys()`, which gRPC calls from its own threads before each handshake."""
    loaded = keys()

    def configure() -> grpc.ServerCertificateConfiguration:
        return grpc.ssl_server_certificate_configuration([_identity(loaded[0])], _trusted(loaded))

    def refresh() -> grpc.ServerCertificateConfiguration | None:
        nonlocal loaded
        latest = keys()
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
    return b"".join(_authority(key) for key in keys)


@lru_cache(maxsize=16)
def _authority(key: bytes) -> bytes:
    return _certify(key, _authority_name(key), _authority_key(key), x509.BasicConstraints(ca=True, path_length=0))


@lru_cache(maxsize=16)
def _identity(key: bytes) -> tuple[bytes, bytes]:
    """A private key and its certificate. P-256, because gRPC's handshake fails with Ed25519."""
    own = ec.generate_private_key(ec.SECP256R1())
    pem = own.private_bytes(serialization.Encoding.PEM, serialization.PrivateFormat.PKCS8, serialization.NoEncryption())
    return pem, _certify(key, _name(_HOLDER), own, x509.SubjectAlternativeName([x509.DNSName(_HOLDER)]))


def _certify(key: bytes, name: x509.Name, owner: ec.EllipticCurvePrivateKey, extension: x509.ExtensionType) -> bytes:
    return (
        x509.CertificateBuilder()
        .issuer_name(_authority_name(key))
        .subject_name(name)
        .public_key(owner.public_key())
        .serial_number(x509.random_serial_number())
        # A switch may boot in 1970, and cannot reach a time server until the fabric is up.
        .not_valid_before(datetime(1969, 1, 1, tzinfo=UTC))
        .not_valid_after(datetime(9999, 12, 31, tzinfo=UTC))
        .add_extension(extension, critical=True)
        .sign(_authority_key(key), hashes.SHA256())
        .public_bytes(serialization.Encoding.PEM)
    )


def _authority_key(key: bytes) -> ec.EllipticCurvePrivateKey:
    # Sixteen spare bytes make the bias of the modulus negligible.
    seed = HKDF(hashes.SHA256(), length=48, salt=None, info=b"sonic-fabric-agent authority v1").derive(key)
    return ec.derive_private_key(int.from_bytes(seed) % (_P256_ORDER - 1) + 1, ec.SECP256R1())


def _authority_name(key: bytes) -> x509.Name:
    return _name(f"fabric key {fingerprint(key)}")


def _name(text: str) -> x509.Name:
    return x509.Name([x509.NameAttribute(NameOID.COMMON_NAME, text)])
