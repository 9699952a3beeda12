"""An error that passes must leave nothing behind, and one that lasts must not be taken for another."""

import asyncio

from sonic_fabric_agent.config.loader import OperatorFiles
from sonic_fabric_agent.core.model.intent import DhcpIntent, DhcpPort
from sonic_fabric_agent.core.model.site import Dhcp
from sonic_fabric_agent.dhcp import service
from sonic_fabric_agent.lab.sim.disk import MemoryDisk
from sonic_fabric_agent.lab.sim.shapes import two_tiers
from sonic_fabric_agent.sonic.bgpcfgd.manager import Bgpcfgd

from . import fabrics as f


def refuse(*_):
    raise OSError("not now")


def test_a_file_that_could_not_be_read_once_is_no_mistake(monkeypatch):
    disk = MemoryDisk({"agent.toml": b"top_spine = true\n"})
    files = OperatorFiles(disk, b"", None)
    with monkeypatch.context() as patch:
        patch.setattr(disk, "read", refuse)
        assert files.reload() and files.errors
    assert files.reload() and not files.errors


def test_router_advertisements_begin_once_a_taken_port_is_free(monkeypatch):
    sent = []

    class Endpoint:
        def __init__(self, *_):
            self.send, self.close = lambda *what: sent.append(what) or True, lambda: None

    async def serve():
        intent = DhcpIntent(
            Dhcp(), "02:00:00:00:00:01", "leaf1", (DhcpPort("lo", "100.64.0.1/30", "fd00::1/126", 9100),)
        )
        served = service.DhcpService(lambda *_: None)
        with monkeypatch.context() as patch:
            patch.setattr(service.sockets, "for_clients_v6", refuse)
            assert served.follow(intent) and not sent
        assert served.follow(intent) is None and len(sent) == 1
        served.close()

    monkeypatch.setattr(service, "Endpoint", Endpoint)
    for name in ("for_clients_v4", "for_clients_v6", "for_solicitations"):
        monkeypatch.setattr(service.sockets, name, lambda *_: None)
    asyncio.run(serve())


def test_a_repair_that_frr_rejects_is_retried_slowly_and_bgp_is_not_called_down(monkeypatch):
    world, tries = f.running(two_tiers(1, 1)), []
    monkeypatch.setattr(Bgpcfgd, "beyond_rows", lambda *_: ["nonsense"])
    monkeypatch.setattr(world.switches["leaf1"].bgp, "configure", lambda commands: refuse(tries.append(commands)))
    for _ in range(240):
        world.clock.run(0.5)
        assert f.record(world, "leaf1").state == "ready"
    assert 2 <= len(tries) <= 7
