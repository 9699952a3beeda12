"""Authenticated streams to neighbours over IPv6 link-local addresses."""

import os

# gRPC takes these only from the environment. It would log every handshake with a wrong key, and its fork handlers
# pause its threads around a subprocess for the sake of children that go on using gRPC, which ours never do.
os.environ.setdefault("GRPC_VERBOSITY", "NONE")
os.environ.setdefault("GRPC_ENABLE_FORK_SUPPORT", "0")
