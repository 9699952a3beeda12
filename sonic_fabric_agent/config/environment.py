"""The process's environment."""

import ctypes
import os

_PR_SET_DUMPABLE = 4


def prepare_grpc() -> None:
    """Every entry point calls this before gRPC is loaded, since gRPC takes these only from the environment."""
    os.environ.setdefault("GRPC_VERBOSITY", "NONE")  # it would log every handshake with a wrong key
    # Its fork handlers pause its threads for the sake of children that go on using gRPC, which ours never do.
    os.environ.setdefault("GRPC_ENABLE_FORK_SUPPORT", "0")


def forbid_core_dumps() -> None:
    """A core would hold the fabric key, and `show techsupport` packs cores. SONiC pipes them, so no limit stops one."""
    if (prctl := getattr(ctypes.CDLL(None), "prctl", None)) is not None:  # fabricctl also runs off Linux
        prctl(_PR_SET_DUMPABLE, 0, 0, 0, 0)
