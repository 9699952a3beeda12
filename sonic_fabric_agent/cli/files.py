"""An operator's own files."""

import os
import shutil
from pathlib import Path

from ..cabling.files import read_text
from ..core.model.errors import Refused


def read_pem(path: Path) -> bytes:
    """A mail or a chat may have indented it."""
    return "".join(f"{line.strip()}\n" for line in read_text(path, 1 << 20).splitlines() if line.strip()).encode()


def write_whole(path: Path, text: str) -> None:
    """If this fails, as on a full disk, whatever was there before stays."""
    if path.exists() and not path.is_file():  # a device or a pipe
        path.write_text(text)
        return
    path = path.resolve()
    draft = path.with_name(f".{path.name}.{os.getpid()}")
    try:
        with draft.open("x") as file:
            if path.exists():
                shutil.copymode(path, draft)
            file.write(text)
            file.flush()
            os.fsync(file.fileno())
        draft.replace(path)
    except OSError as error:
        raise OSError(error.errno, error.strerror, str(path)) from None
    finally:
        draft.unlink(missing_ok=True)


def write_secret(file: str, text: str) -> None:
    try:
        with open(os.open(file, os.O_WRONLY | os.O_CREAT | os.O_EXCL, 0o600), "w") as out:
            out.write(text)
    except FileExistsError:
        raise Refused(f"{file} exists, and may be the only copy of a key. Choose another name.") from None
    except OSError as error:
        Path(file).unlink(missing_ok=True)  # part of a key would pass for one, and stand in the way of the next try
        raise OSError(error.errno, error.strerror, file) from None
