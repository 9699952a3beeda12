"""The process's environment."""

import os


def prepare_grpc() -> None:
    """Every entry point calls this before gRPC is loaded, since gRPC takes these only from the environment."""
    os.environ.setdefault("GRPC_VERBOSITY", "NONE")  # it would log every handshake with a wrong key
    # Its fork handlers pause its threads for the sake of children that go on using gRPC, which ours never do.
    os.environ.setdefault("GRPC_ENABLE_FORK_SUPPORT", "0")
