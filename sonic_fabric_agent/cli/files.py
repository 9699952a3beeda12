"""Writing an operator's file."""

import os
import shutil
from pathlib import Path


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
