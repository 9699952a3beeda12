import asyncio
import sys
import tempfile
import threading
from pathlib import Path
from types import SimpleNamespace

import grpc
import pytest

from sonic_fabric_agent.cli.main import main
from sonic_fabric_agent.core.errors import BadInput, Refused
from sonic_fabric_agent.daemon.admin import admin_service


@pytest.fixture
def fabricctl(tmp_path, monkeypatch, capsys):
    """Runs fabricctl over real gRPC against the switch `fabricctl.on` of the simulated fabric `fabricctl.world`."""

    def ask(request, done):
        try:
            done(run.world.ask(run.on, request))
        except (BadInput, Refused) as error:
            done(error)

    def run(*arguments, status=0):
        monkeypatch.setattr(
            sys, "argv", ["fabricctl", "--socket", socket, "--folder", str(run.folder), *map(str, arguments)]
        )
        with pytest.raises(SystemExit) as ended:
            main()
        out, err = capsys.readouterr()
        assert ended.value.code == status, out + err
        return SimpleNamespace(out=out, err=err)

    async def serve():
        server = grpc.aio.server(handlers=[admin_service(ask)])
        server.add_insecure_port(f"unix:{socket}")
        await server.start()
        started.set()
        await asyncio.to_thread(finished.wait)
        await server.stop(0)

    run.on, run.folder = "leaf1", tmp_path / "agent"
    started, finished = threading.Event(), threading.Event()
    with tempfile.TemporaryDirectory() as short:  # a socket's path has at most 107 bytes
        socket = str(Path(short) / "admin.sock")
        thread = threading.Thread(target=lambda: asyncio.run(serve()))
        thread.start()
        started.wait()
        yield run
        finished.set()
        thread.join()
