"""A simulated switch's admin API on a real socket, so that the real fabricctl can ask it."""

import asyncio
import tempfile
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager

import grpc

from ...core.model.errors import BadInput, Refused
from ...daemon.admin_server import admin_service
from ...runtime.runtime import Done
from ..background import in_background


@contextmanager
def admin_socket(answer: Callable[[object], object]) -> Iterator[str]:
    """`answer` is called on another thread, so leave the world alone while a call is under way."""
    started = threading.Event()

    def ask(request: object, done: Done) -> None:
        try:
            done(answer(request))
        except (BadInput, Refused) as error:
            done(error)

    async def serve(stop: threading.Event) -> None:
        server = grpc.aio.server(handlers=[admin_service(ask)])
        server.add_insecure_port(f"unix:{folder}/admin.sock")
        await server.start()
        started.set()
        await asyncio.to_thread(stop.wait)
        await server.stop(0)

    with tempfile.TemporaryDirectory() as folder, in_background(lambda stop: asyncio.run(serve(stop))):
        started.wait(60)
        yield f"{folder}/admin.sock"
