"""The certificates that follow from a fabric key.

Each key determines a certificate authority, with which every holder signs its own certificate. Such a certificate
proves that its owner holds the key, and says nothing of who it is.
"""

from datetime import UTC, datetime
from functools import lru_cache

from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec
from cryptography.hazmat.primitives.kdf.hkdf import HKDF
from cryptography.x509.oid import NameOID

from .keys import fingerprint

HOLDER = "sonic-fabric-agent.invalid"
_P256_ORDER = 0xFFFFFFFF00000000FFFFFFFFFFFFFFFFBCE6FAADA7179E84F3B9CAC2FC632551

PrivateKey = ec.EllipticCurvePrivateKey


@lru_cache(maxsize=16)
def authority(key: bytes) -> bytes:
    return certify(*_authority(key), *_authority(key), x509.BasicConstraints(ca=True, path_length=0))


def endorsement(by: bytes, of: bytes) -> bytes:
    """Whoever trusts one key's authority can follow this to another's. A key's own is what an operator trusts."""
    return certify(*_authority(by), *_authority(of), x509.BasicConstraints(ca=True, path_length=None))


@lru_cache(maxsize=16)
def identity(key: bytes) -> tuple[bytes, bytes]:
    """A private key and its certificate."""
    own, pem = new_private_key()
    return pem, certify(*_authority(key), named(HOLDER), own, x509.SubjectAlternativeName([x509.DNSName(HOLDER)]))


def new_private_key() -> tuple[PrivateKey, bytes]:
    """With its PEM. P-256, because gRPC's handshake fails with Ed25519."""
    own = ec.generate_private_key(ec.SECP256R1())
    plain = serialization.NoEncryption()
    return own, own.private_bytes(serialization.Encoding.PEM, serialization.PrivateFormat.PKCS8, plain)


def certify(
    issuer: x509.Name, signer: PrivateKey, subject: x509.Name, owner: PrivateKey, *extensions: x509.ExtensionType
) -> bytes:
    builder = (
        x509.CertificateBuilder()
        .issuer_name(issuer)
        .subject_name(subject)
        .public_key(owner.public_key())
        .serial_number(x509.random_serial_number())
        # A switch may boot in 1970, and cannot reach a time server until the fabric is up.
        .not_valid_before(datetime(1969, 1, 1, tzinfo=UTC))
        .not_valid_after(datetime(9999, 12, 31, tzinfo=UTC))
    )
    for extension in extensions:
        builder = builder.add_extension(extension, critical=True)
    return builder.sign(signer, hashes.SHA256()).public_bytes(serialization.Encoding.PEM)


def named(text: str) -> x509.Name:
    return x509.Name([x509.NameAttribute(NameOID.COMMON_NAME, text)])


def _authority(key: bytes) -> tuple[x509.Name, PrivateKey]:
    # Sixteen spare bytes make the bias of the modulus negligible.
    seed = HKDF(hashes.SHA256(), length=48, salt=None, info=b"sonic-fabric-agent authority v1").derive(key)
    signer = ec.derive_private_key(int.from_bytes(seed) % (_P256_ORDER - 1) + 1, ec.SECP256R1())
    return named(f"fabric key {fingerprint(key)}"), signer
