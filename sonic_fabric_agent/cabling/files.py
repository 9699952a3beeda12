"""Opening the files that people name on a command line or in another file."""

from pathlib import Path

from ..core.model.errors import BadInput
from ..core.model.text import decode_file, printable

LARGEST = 16 << 20


def read_text(path: Path, largest: int = LARGEST) -> str:
    name = printable(str(path), 1024)
    try:
        with path.open("rb") as file:
            data = file.read(largest + 1)
    except (OSError, ValueError) as error:
        why = getattr(error, "strerror", None) or "bad file name"
        raise BadInput(f"{name}: cannot be read ({why}). Check the path.") from None
    if len(data) > largest:
        raise BadInput(f"{name}: this file is over {largest >> 20} MB. Check the path.")
    return decode_file(data, name)


def mistake(path: Path, line: int, message: str) -> BadInput:
    """The message quotes the file, so it is made safe for a terminal."""
    return BadInput(printable(f"{path}, line {line}: {message}", 2048))
