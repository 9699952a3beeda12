"""A process that runs one Streams. It takes commands on stdin and reports events on stdout, as lines of JSON."""

import asyncio
import ctypes
import importlib
import json
import logging
import subprocess
import sys

import grpc

from sonic_fabric_agent.core.model.errors import Refused
from sonic_fabric_agent.core.model.types import TCP_PORT
from sonic_fabric_agent.transport import calls, kernel, streams, tls


def report(*event):
    print(json.dumps(event), flush=True)


def as_keys(names):
    return [name.encode().ljust(32) for name in names]


class Node:
    def __init__(self):
        self.streams = None
        self.commanding = False

    def event(self, *event):
        assert not self.commanding, "the listener was called from inside Streams"
        report(*event)

    def opened(self, session, port):
        self.event("opened", session, port)

    def received(self, session, message):
        if message == b"poison":
            raise ValueError("poisoned")
        self.event("received", session, message.decode() if len(message) < 100 else len(message))

    def closed(self, session):
        self.event("closed", session)

    def dial_failed(self, port, wrong_key):
        self.event("dial_failed", port, wrong_key)

    async def start(self, keys):
        async def whoami(_request, context):
            return json.dumps(await kernel.arrival(context.peer())).encode()

        admin = grpc.method_handlers_generic_handler("Admin", {"Whoami": grpc.unary_unary_rpc_method_handler(whoami)})
        self.streams = streams.Streams(self, as_keys(keys), [admin])
        try:
            await self.streams.start()
        except Refused as refusal:
            return str(refusal)

    async def stop(self):
        await self.streams.stop()

    def set_keys(self, keys):
        self.streams.set_keys(as_keys(keys))

    def set_ports(self, accept, dial):
        self.streams.set_ports(set(accept), dial)

    def send(self, session, text, length=1, count=1):
        for _ in range(count):
            self.streams.send(session, text.encode() * length)

    def drop(self, session):
        self.streams.drop(session)

    def tune(self, module, name, value):
        module = importlib.import_module(f"sonic_fabric_agent.{module}")
        getattr(module, name)
        setattr(module, name, value)

    def block(self, seconds):
        ctypes.PyDLL(None).sleep(seconds)  # holds the GIL too

    def clock(self):
        return ctypes.CDLL(None).time(None)

    def run_child(self):
        """The descriptors that a child inherits."""
        return subprocess.check_output(["ls", "-l", "/proc/self/fd"], text=True)

    def connect(self, host, keys):
        """A plain channel, as fabricctl makes."""
        credentials = tls.channel_credentials(as_keys(keys))
        options = [*tls.channel_options(), ("grpc.use_local_subchannel_pool", 1)]
        self.channel = grpc.secure_channel(
            f"{'ipv6' if '[' in host else 'ipv4'}:{host}:{TCP_PORT}", credentials, options
        )

    def whoami(self):
        try:
            return json.loads(self.channel.unary_unary("/Admin/Whoami")(b"", timeout=20))
        except grpc.RpcError as error:
            return error.code().name

    def link(self, version):
        """How a hand-made call for a stream ends."""
        metadata = {**dict(calls.greeting(bytes(12))), "fabric-version": version}
        call = self.channel.stream_stream(f"/{calls.SERVICE}/{calls.METHOD}")(iter(()), 20, tuple(metadata.items()))
        return call.code().name


async def main():
    logging.basicConfig()
    node, commands = Node(), asyncio.StreamReader()
    await asyncio.get_running_loop().connect_read_pipe(lambda: asyncio.StreamReaderProtocol(commands), sys.stdin)
    async for line in commands:
        name, *arguments = json.loads(line)
        node.commanding = True
        result = getattr(node, name)(*arguments)
        node.commanding = False
        report("done", await result if asyncio.iscoroutine(result) else result)


if __name__ == "__main__":
    asyncio.run(main())
