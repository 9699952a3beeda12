import sys
from types import SimpleNamespace

import pytest

from sonic_fabric_agent.cli.main import main
from sonic_fabric_agent.lab.sim.admin import admin_socket


@pytest.fixture
def fabricctl(tmp_path, monkeypatch, capsys):
    """Runs fabricctl over real gRPC against the switch `fabricctl.on` of the simulated fabric `fabricctl.world`."""

    def run(*arguments, status=0):
        monkeypatch.setattr(
            sys, "argv", ["fabricctl", "--socket", socket, "--folder", str(run.folder), *map(str, arguments)]
        )
        with pytest.raises(SystemExit) as ended:
            main()
        out, err = capsys.readouterr()
        assert ended.value.code == status, out + err
        return SimpleNamespace(out=out, err=err)

    run.on, run.folder = "leaf1", tmp_path / "agent"
    with admin_socket(lambda request: run.world.ask(run.on, request)) as socket:
        yield run
