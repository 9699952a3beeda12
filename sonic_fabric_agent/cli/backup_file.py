"""The backup file: JSON, with a format version."""

import json
from typing import Any

from google.protobuf.json_format import ParseDict, ParseError

from ..core.api.requests import Backup
from ..core.model.errors import BadInput
from ..core.model.text import decode_file, printable
from ..wire.convert import decode, message_class
from .output import plain

FORMAT = "sonic-fabric-agent backup"
VERSION = 1


def as_document(backup: Backup) -> dict[str, Any]:
    return {"format": FORMAT, "version": VERSION, **plain(backup)}


def read_backup(data: bytes, name: str) -> Backup:
    fix = "Use a file that `fabricctl backup` wrote."
    try:
        document = json.loads(decode_file(data, name))
    except (ValueError, RecursionError) as error:
        raise BadInput(f"{name}: this is not JSON ({error}). {fix}") from None
    if not isinstance(document, dict) or document.pop("format", None) != FORMAT:
        raise BadInput(f"{name}: this is not a backup. {fix}")
    if (version := document.pop("version", None)) != VERSION:
        raise BadInput(
            f"{name}: the backup has version {printable(repr(version), 20)}, not {VERSION}. Upgrade fabricctl."
        )
    if missing := [part for part in ("fabric_id", "epoch", "settings", "leases") if not document.get(part)]:
        raise BadInput(f"{name}: the backup has no {missing[0]}. {fix}")
    try:
        return decode(Backup, ParseDict(document, message_class(Backup)()).SerializeToString())
    except (ParseError, TypeError, ValueError) as error:
        raise BadInput(f"{name}: {printable(str(error).partition(chr(10))[0]).rstrip('.')}. {fix}") from None
