"""Requests to the lab's background processes: one JSON line each way over a Unix socket."""

import json
import socket
from pathlib import Path
from typing import Any

from ..core.model.errors import BadInput, Refused

NODE_SOCKET = "/run/lab/control.sock"


def connect(path: Path | str) -> socket.socket:
    """Raises OSError if nothing listens there."""
    connection = socket.socket(socket.AF_UNIX)
    try:
        connection.connect(str(path))
    except OSError:
        connection.close()
        raise
    return connection


def call(path: Path | str, verb: str, *arguments: object) -> Any:
    with connect(path) as connection, connection.makefile("rb") as replies:
        connection.sendall(json.dumps([verb, *arguments]).encode() + b"\n")
        line = replies.readline()
    if not line:
        raise ConnectionResetError(f"no answer to '{verb}'")
    outcome, value = json.loads(line)
    if outcome != "done":
        raise (BadInput if outcome == "bad-input" else Refused)(value)
    return value
