"""Text from files, LLDP and peers, made plain before it goes anywhere else."""

import codecs
import re

from .errors import BadInput


def printable(text: str, limit: int = 255) -> str:
    """One line that cannot steer a terminal or forge a log entry."""
    text = text[:limit]
    return text if text.isprintable() else "".join(c if c.isprintable() else "?" for c in text)


def word(text: str) -> str:
    """One word that is safe inside an FRR command."""
    return re.sub(r"[^A-Za-z0-9_.:-]", "_", text[:63]) or "_"


def parse_mac(text: str) -> str | None:
    """Any usual spelling of a MAC address as aa:bb:cc:dd:ee:ff, or None if it is not one."""
    groups = re.split(r"[:. -]", text.strip().lower())
    if len(groups) not in (1, 2, 3, 6):
        return None
    # Only colon- or dash-separated bytes may drop a leading zero.
    digits = "".join(group.zfill(2) if group else "" for group in groups)
    if not re.fullmatch("[0-9a-f]{12}", digits) or any(len(group) > 12 // len(groups) for group in groups):
        return None
    return ":".join(digits[i : i + 2] for i in range(0, 12, 2))


def parse_flag(value: object) -> bool | None:
    """A yes or no as people write it, or None if it is neither."""
    spelling = str(value).strip().lower()
    if spelling in ("true", "yes", "on", "1"):
        return True
    return False if spelling in ("false", "no", "off", "0") else None


def decode_file(data: bytes, name: str) -> str:
    """A text file as editors save it: UTF-8, UTF-16 or Windows-1252, with any line ends."""
    utf16 = data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))
    for encoding in ("utf-16",) if utf16 else ("utf-8-sig", "cp1252"):
        try:
            text = data.decode(encoding)
        except UnicodeDecodeError:
            continue
        if "\0" not in text:
            return text.replace("\r\n", "\n").replace("\r", "\n").replace("\u00a0", " ")
    raise BadInput(f"{name}: this is not a text file. Save it as UTF-8.")


def as_text(value: object) -> str:
    """A setting's value as an operator would type it."""
    return ", ".join(value) if isinstance(value, tuple) else str(value).lower()


def natural(name: str) -> list[str]:
    """A sort key that puts leaf2 before leaf10."""
    return [part.zfill(20) if part.isdigit() else part for part in re.split("([0-9]+)", name)]


def some(names: list[str], limit: int = 8) -> str:
    """A list short enough for one sentence."""
    return ", ".join(names[:limit]) + (f" and {len(names) - limit} more" if len(names) > limit else "")
