import hashlib
from datetime import UTC, datetime

from cryptography import x509
from cryptography.hazmat.primitives.serialization import Encoding, PublicFormat

from sonic_fabric_agent.config import certificates

KEY = bytes(range(32))


def test_certificates_are_valid_whatever_the_clock_says():
    for pem in (certificates.authority(KEY), certificates.identity(KEY)[1]):
        certificate = x509.load_pem_x509_certificate(pem)
        assert certificate.not_valid_before_utc < datetime(1970, 1, 1, tzinfo=UTC)
        assert certificate.not_valid_after_utc.year == 9999


def test_the_authority_of_a_key_never_changes():
    """If it did, an upgraded switch could not talk to its neighbours."""
    authority = x509.load_pem_x509_certificate(certificates.authority(KEY))
    public = authority.public_key().public_bytes(Encoding.X962, PublicFormat.CompressedPoint)
    assert authority.subject.rfc4514_string() == "CN=fabric key 33674895a969"
    assert hashlib.sha256(public).hexdigest()[:16] == "fd9a40bc03324b93"
