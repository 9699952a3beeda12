"""Starting the supervisor's process in namespaces of its own, and ending it."""

import os
import select
import signal
import socket
import struct
import subprocess
import sys
from contextlib import suppress

from ..core.model.errors import Refused
from ..core.model.text import printable
from . import control
from .folder import Folder
from .node.environment import node_environment


def start_supervisor(folder: Folder, timing: str) -> None:
    supervisor = (sys.executable, "-m", f"{__package__}.supervisor", str(folder.path), timing)
    with (
        folder.log.open("wb") as log,
        subprocess.Popen(
            ("unshare", "--net", "--pid", "setsid", "--fork", *supervisor),
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=log,
            cwd="/",
            env=node_environment(),
        ) as launcher,
    ):
        # Interrupted here, we close the pipe, and a supervisor that cannot print its line exits.
        if not (launcher.stdout and launcher.stdout.readline()):
            why = printable(" ".join(folder.log.read_text(errors="replace").splitlines()[-1:]))
            raise Refused(f"The lab cannot start ({why}). In a container, it needs --privileged.")


def kill_supervisor(folder: Folder) -> None:
    try:
        with control.connect(folder.socket) as connection:
            pid, _, _ = struct.unpack("3i", connection.getsockopt(socket.SOL_SOCKET, socket.SO_PEERCRED, 12))
        supervisor = os.pidfd_open(pid)
    except (FileNotFoundError, ConnectionRefusedError, ProcessLookupError):
        return
    with suppress(ProcessLookupError):
        signal.pidfd_send_signal(supervisor, signal.SIGKILL)
    select.select([supervisor], [], [], 60)  # it ends last
    os.close(supervisor)
