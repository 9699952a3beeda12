"""Those who may call the admin API with a credential of their own. `proto/model.proto` mirrors it."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from enum import StrEnum
from hashlib import sha256

from .levels import Extensible

MAX_OPERATORS = 256  # every handshake lists their names
MAX_ENDORSEMENTS = 64  # TLS libraries follow a chain for 100 steps


class Access(StrEnum):
    READER = "reader"
    ADMIN = "admin"


@dataclass(frozen=True, slots=True)
class Operator(Extensible):
    name: str
    role: Access
    certificate: bytes  # PEM

    @property
    def fingerprint(self) -> str:
        return certificate_fingerprint(self.certificate)


@dataclass(frozen=True, slots=True)
class Endorsement:
    """One fabric key's authority vouches for that of the next. The keys go by their fingerprints."""

    by: str
    of: str
    certificate: bytes


@dataclass(frozen=True, slots=True)
class Endorsements(Extensible):
    """With these, a switch proves itself to an operator who was given an earlier key's authority."""

    steps: tuple[Endorsement, ...] = ()  # the oldest first

    def chain(self, key: str) -> bytes:
        found = b""
        for step in reversed(self.steps):
            if step.of == key:
                found, key = found + step.certificate, step.by
        return found


def certificate_fingerprint(pem: bytes) -> str:
    return sha256(pem).hexdigest()[:16]


def operator_lines(before: Mapping[str, Operator], after: Mapping[str, Operator]) -> Iterator[str]:
    for name in sorted(before.keys() | after.keys()):
        old, new = before.get(name), after.get(name)
        if old and not (new and new.certificate == old.certificate):
            yield f"Operator {name} loses certificate {old.fingerprint}, and the connections made with it."
        if new and new != old:
            yield f"Operator {name} is {new.role}, with certificate {new.fingerprint}."
