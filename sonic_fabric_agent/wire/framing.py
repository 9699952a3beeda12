"""A file that grows by checksummed records: the Raft journal, and the ledger file. docs/consensus.md has the layout."""

import zlib

from ..core.model.errors import TooNew

_WORD = 4  # a version, a length or a checksum


def header(magic: bytes, version: int) -> bytes:
    return _seal(magic + version.to_bytes(_WORD))


def frame(record: bytes) -> bytes:
    # The length has a checksum of its own. Otherwise a damaged one could pass for a record that was cut short.
    return _seal(len(record).to_bytes(_WORD)) + _seal(record)


def split(data: bytes, magic: bytes, newest: int) -> tuple[list[bytes], int]:
    """Return the whole records, and the offset at which they end. Raises ValueError.

    Only a record that the file ends within is torn. One that is all there but fails its checksum may have been
    acknowledged, so it is damage even if it is the last.
    """
    start = _unseal(data, 0, len(magic) + _WORD)
    if start is None or not start.startswith(magic):
        raise ValueError("it has no header")
    version = int.from_bytes(start[len(magic) :])
    if version > newest:
        raise TooNew(f"it has format {version}, and this agent reads up to {newest}")
    records, end = [], len(start) + _WORD
    while (length := _unseal(data, end, _WORD)) is not None:
        record = _unseal(data, end + 2 * _WORD, int.from_bytes(length))
        if record is None:
            break
        records.append(record)
        end += 3 * _WORD + len(record)
    return records, end


def _seal(content: bytes) -> bytes:
    return content + zlib.crc32(content).to_bytes(_WORD)


def _unseal(data: bytes, offset: int, size: int) -> bytes | None:
    """The `size` bytes at `offset`, or None if the file ends before their checksum does."""
    sealed = data[offset : offset + size + _WORD]
    if len(sealed) < size + _WORD:
        return None
    if _seal(sealed[:size]) != sealed:
        raise ValueError(f"the checksum at byte {offset + size} is wrong")
    return sealed[:size]
