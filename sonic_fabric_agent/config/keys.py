"""The fabric key and its file: one key a line. The first is presented to neighbours and all are trusted."""

import hashlib
import re
import secrets
from collections.abc import Sequence

from ..core.model.errors import BadInput

KEY_BYTES = 32
PREFIX = "fabric1-"
_LINE = re.compile(rf"{PREFIX}([0-9a-f]{{{2 * KEY_BYTES}}})-([0-9a-f]{{8}})")


def new_key() -> bytes:
    return secrets.token_bytes(KEY_BYTES)


def fingerprint(key: bytes) -> str:
    """A short name for a key that is safe to show and to log."""
    return hashlib.sha256(b"sonic-fabric-agent fingerprint\0" + key).hexdigest()[:12]


def format_keys(keys: Sequence[bytes]) -> str:
    return "".join(f"{PREFIX}{key.hex()}-{_checksum(key)}\n" for key in keys)


def parse_keys(text: str, name: str) -> tuple[bytes, ...]:
    """The keys in order, without repeats. There is at least one. Errors never quote the text, which is secret."""
    keys = []
    for number, line in enumerate(text.removeprefix("\ufeff").splitlines(), 1):
        if spelling := "".join(line.partition("#")[0].split()).lower():
            keys.append(_parse_key(spelling, f"{name}, line {number}"))
    if not keys:
        raise BadInput(f"{name}: there is no key here. Make one with `fabricctl key new`.")
    return tuple(dict.fromkeys(keys))


def _parse_key(spelling: str, place: str) -> bytes:
    if not spelling.startswith(PREFIX):
        if re.match(r"fabric\d+-", spelling):
            raise BadInput(f"{place}: this key is in a format that this version cannot read. Upgrade the agent.")
        raise BadInput(f"{place}: this is not a fabric key, which starts with {PREFIX!r}. Copy the whole line.")
    length = len(format_keys([bytes(KEY_BYTES)]).strip())
    if len(spelling) < length:
        raise BadInput(f"{place}: the key is cut short, at {len(spelling)} of {length} characters. Copy it again.")
    if len(spelling) > length:
        raise BadInput(f"{place}: there is text after the key. Put one key on each line, and # before a comment.")
    match = _LINE.fullmatch(spelling)
    if not match or _checksum(key := bytes.fromhex(match[1])) != match[2]:
        raise BadInput(f"{place}: the key is mistyped, as its checksum does not match. Copy it again.")
    return key


def _checksum(key: bytes) -> str:
    return hashlib.sha256(b"sonic-fabric-agent checksum\0" + key).hexdigest()[:8]
