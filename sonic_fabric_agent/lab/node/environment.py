"""The environment of every process in a node."""

import os
import sys

COMMANDS = "/run/lab/bin"


def node_environment() -> dict[str, str]:
    return {
        "PATH": f"{COMMANDS}:{os.path.dirname(sys.executable)}:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin",
        "LANG": "C.UTF-8",
        # Home folders are the machine's own, so nothing may be left in them.
        "VTYSH_HISTFILE": "/dev/null",
        "REDISCLI_HISTFILE": "/dev/null",
    } | {name: os.environ[name] for name in ("PYTHONPATH",) if name in os.environ}
