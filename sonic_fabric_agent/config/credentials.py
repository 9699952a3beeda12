"""An operator's credential: a private key, and a certificate that it has signed itself and that can sign no other."""

import re
from datetime import UTC, datetime

from cryptography import x509
from cryptography.exceptions import InvalidSignature, UnsupportedAlgorithm
from cryptography.hazmat.primitives import serialization
from cryptography.hazmat.primitives.asymmetric import ec

from ..core.model.errors import BadInput
from ..core.model.text import printable
from .certificates import certify, named, new_private_key

_NAME = re.compile("[A-Za-z0-9][A-Za-z0-9_.@-]{0,62}")
# gRPC accepts what a trusted certificate has signed even if that one is no authority, unless its usage forbids it.
_LIMITS = x509.BasicConstraints(ca=False, path_length=None), x509.KeyUsage(True, *[False] * 8)
_FIX = "Make one with `fabricctl operator new`."


def new_credential(name: str) -> tuple[bytes, bytes]:
    """The private key and the certificate, as PEM."""
    if not _NAME.fullmatch(name):
        raise BadInput(f"'{printable(name, 80)}' cannot name an operator. Use up to 63 letters, digits and _.@-.")
    own, pem = new_private_key()
    return pem, certify(named(name), own, named(name), own, *_LIMITS)


def certificate_in(pem: bytes, place: str) -> tuple[str, bytes]:
    """The operator's name, and the certificate alone, spelt as gRPC spells it. Errors never quote what is there."""
    try:
        certificate = x509.load_pem_x509_certificate(pem)
        name, limits = certificate.subject.rfc4514_string().removeprefix("CN="), [*certificate.extensions]
        key = certificate.public_key()
        certificate.verify_directly_issued_by(certificate)
    except (
        ValueError,
        TypeError,
        InvalidSignature,
        UnsupportedAlgorithm,
        x509.DuplicateExtension,
        x509.InvalidVersion,
    ):
        raise BadInput(f"{place} holds no whole certificate of an operator. {_FIX}") from None
    is_p256 = isinstance(key, ec.EllipticCurvePublicKey) and isinstance(key.curve, ec.SECP256R1)
    is_timeless = certificate.not_valid_before_utc < datetime(1970, 1, 1, tzinfo=UTC)
    if not (_NAME.fullmatch(name) and is_p256 and is_timeless and tuple(each.value for each in limits) == _LIMITS):
        raise BadInput(f"{place} holds a certificate that was not made for an operator of a fabric. {_FIX}")
    return name, certificate.public_bytes(serialization.Encoding.PEM)


def private_key_in(pem: bytes, place: str) -> bytes:
    """It must be that of the certificate beside it."""
    try:
        key = serialization.load_pem_private_key(pem, None)
    except (ValueError, TypeError, UnsupportedAlgorithm):
        raise BadInput(f"{place} holds no whole private key. Name the .key file of `fabricctl operator new`.") from None
    if key.public_key() != x509.load_pem_x509_certificate(certificate_in(pem, place)[1]).public_key():
        raise BadInput(f"{place} holds a private key and a certificate that do not belong together. {_FIX}")
    plain = serialization.NoEncryption()
    return key.private_bytes(serialization.Encoding.PEM, serialization.PrivateFormat.PKCS8, plain)


def authority_in(pem: bytes, place: str) -> bytes:
    try:
        return x509.load_pem_x509_certificate(pem).public_bytes(serialization.Encoding.PEM)
    except ValueError:
        raise BadInput(f"{place} holds no whole certificate. `fabricctl operator authority` prints it anew.") from None
