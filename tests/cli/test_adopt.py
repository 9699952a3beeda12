"""`fabricctl adopt` on simulated switches. The lab's test does it over real SSH."""

import io
import json
import sys
from dataclasses import replace

import pytest

from sonic_fabric_agent.cli import adopting
from sonic_fabric_agent.core.api.adoption import Adopt
from sonic_fabric_agent.core.api.requests import ExcludePort, GetEvents
from sonic_fabric_agent.core.model.errors import BadInput, Refused
from sonic_fabric_agent.lab.sim.installer import LOGIN, SimInstaller
from sonic_fabric_agent.lab.sim.shapes import two_tiers
from tests.scenarios import fabrics as f

SITE = "version: 1\nswitches:\n  leaf1: {}\n  leaf2: {}\n  spine2: {top_spine: true}\n  'leaf*': {}\n"


@pytest.fixture
def adopt(fabricctl, monkeypatch):
    monkeypatch.setattr(adopting, "AT_ONCE", 1)  # the simulator has one thread
    monkeypatch.setattr(adopting.time, "sleep", lambda seconds: fabricctl.world.clock.run(seconds))

    def run(*arguments, password="YourPaSsWoRd\r\n", **options):
        monkeypatch.setattr(sys, "stdin", io.StringIO(password))
        return fabricctl("adopt", *arguments, **options)

    return run


def new_site(fabricctl, *fresh, names=()):
    shape = two_tiers(2, 3)
    nodes = {name: replace(node, agent="none") if name in fresh else node for name, node in shape.nodes.items()}
    nodes |= {name: replace(nodes[name], hostname=hostname) for name, hostname in dict(names).items()}
    world = fabricctl.world = f.world_of(replace(shape, nodes=nodes))
    fabricctl.on = "spine1"
    world.power_on()
    world.clock.run(20)
    return world


def keyed(world):
    return sorted(name for name, switch in world.switches.items() if switch.disk.read("fabric.key"))


def test_a_newcomer_waits_until_it_is_adopted(fabricctl, adopt):
    world = new_site(fabricctl, "leaf3")
    mac = world.nodes["leaf3"].mac
    assert f"leaf3 ({mac}) is waiting to be adopted" in fabricctl("status", status=1).out
    listed = json.loads(adopt("-o", "json").out)["newcomers"]
    assert [(each["switch"], each["port"], each["name"], each["mac"]) for each in listed] == [
        (spine, "Ethernet8", "leaf3", mac) for spine in ("spine1", "spine2")
    ]
    assert f"leaf3 on spine2:Ethernet8: MAC {mac}, host key SHA256:leaf3" in adopt("spine2:Ethernet8", "--dry-run").out
    assert "Give --yes" in adopt("spine2:Ethernet8", status=1).err
    assert "password" in adopt("spine2:Ethernet8", "--yes", password="wrong\n", status=1).err
    assert "empty" in adopt("spine2:Ethernet8", "--yes", password="", status=2).err
    assert "leaf3" not in keyed(world)
    adopt("spine2:Ethernet8", "--yes")
    f.settle(world)
    assert "a member already" in adopt("spine2:Ethernet8", "--yes").out
    assert adopt().out == "No switch waits to be adopted.\n"
    kept = [repr(world.ask("leaf1", GetEvents(1000))).encode(), repr(Adopt("", "", LOGIN)).encode()]
    kept += [data for switch in world.switches.values() for data in switch.disk.files.values()]
    assert b"Adopt leaf3" in kept[0] and not any(LOGIN.password in data for data in kept)


def test_all_goes_outward_from_one_spine_and_takes_only_those_that_are_named(fabricctl, adopt, tmp_path):
    world = new_site(fabricctl, "spine2", "leaf1", "leaf2", "leaf3")
    assert "left alone" in adopt("--all", "--yes", status=1).out
    assert keyed(world) == ["spine1"]
    (tmp_path / "site.yaml").write_text(SITE)
    out = adopt("--all", "--yes", "--site", tmp_path / "site.yaml").out
    assert "Adopted 3." in out and "leaf3" in out.partition("left alone")[2]  # a glob names nobody
    f.settle(world)
    assert keyed(world) == ["leaf1", "leaf2", "spine1", "spine2"]
    assert f.record(world, "spine2").layer == 0


def test_a_plan_names_a_switch_by_its_cable_and_never_a_server(fabricctl, adopt, tmp_path):
    world = new_site(fabricctl, "leaf1", "leaf2", "leaf3", names={"leaf1": "sonic", "leaf3": "db1"})
    plan = tmp_path / "plan.csv"
    cables = "spine1,Ethernet0,leaf1,Ethernet0", "spine1,Ethernet12,leaf2,Ethernet0", "spine1,Ethernet8,db1,eno1"
    plan.write_text("\n".join(["StartDevice,StartPort,EndDevice,EndPort", *cables]))
    adopt("--all", "--yes", "--cabling", plan)
    assert keyed(world) == ["leaf1", "spine1", "spine2"]


def test_a_members_name_or_mac_in_lldp_earns_no_key(fabricctl, adopt, tmp_path):
    world = new_site(fabricctl, "leaf3", names={"leaf3": "leaf1"})
    (tmp_path / "site.yaml").write_text(SITE)
    adopt("--all", "--yes", "--site", tmp_path / "site.yaml", status=1)
    world.nodes["leaf3"] = replace(world.nodes["leaf3"], mac=world.nodes["leaf1"].mac)
    world.touch(world.switches["leaf3"])
    world.clock.run(2)
    assert "claims the MAC of leaf1" in adopt("spine1:Ethernet8", "--yes", status=1).err
    assert "leaf3" not in keyed(world)


@pytest.mark.parametrize(
    "role", ["server", "excluded", "edge, peers: [{address: 192.0.2.1/30, peer: 192.0.2.2, asn: 64496}]"]
)
def test_a_declared_port_is_never_adopted(fabricctl, adopt, tmp_path, role):
    world = new_site(fabricctl, "leaf3")
    site = tmp_path / "site.yaml"
    world.unplug(f.end("spine2:8"))
    site.write_text(f"version: 1\nswitches:\n  leaf3: {{}}\n  spine1: {{ports: {{Ethernet8: {{role: {role}}}}}}}\n")
    fabricctl("apply", site, "--yes")
    assert "nothing is ever adopted on such a port" in adopt("spine1:Ethernet8", "--yes", "--force", status=1).err
    assert "Adopted 0." in adopt("--all", "--yes").out
    assert "leaf3" not in keyed(world)


def test_a_change_since_the_preview_is_refused(fabricctl):
    world = new_site(fabricctl, "leaf3")
    request = Adopt("spine1", "Ethernet8", LOGIN)
    digest = world.ask("leaf1", replace(request, dry_run=True)).digest
    world.switches["leaf3"].name = "another"  # and so is its host key
    with pytest.raises(Refused, match="changed since the preview"):
        world.ask("leaf1", replace(request, expect=digest))
    world.switches["leaf3"].name = "leaf3"
    world.ask("leaf1", ExcludePort("spine1", "Ethernet8"))
    with pytest.raises(Refused, match="declared as excluded"):
        world.ask("leaf1", replace(request, expect=digest))


def test_a_failed_switch_is_swapped_by_one_command(fabricctl, adopt, tmp_path, monkeypatch):
    world = new_site(fabricctl)
    lease = f.record(world, "leaf3").lease
    world.switches["leaf3"].power_off()
    for port in (0, 4):
        world.unplug(f.end(f"leaf3:{port}"))
    assert "0 switches wait" in adopt("--replace", "leaf3", "--yes", status=1).err
    spare = f.rack(world, "spare", "spine1:8", "spine2:8", ports=4)
    spare.release, spare.disk.files = None, {}
    spare.power_on()
    world.clock.run(5)
    package = tmp_path / "agent.deb"
    package.write_bytes(b"not a package")
    assert "not a Debian package" in adopt("--replace", "leaf3", "--package", package, status=2).err
    package.write_bytes(b"!<arch>\ndebian-binary" + bytes(300_000))
    with monkeypatch.context() as cut:
        cut.setattr(SimInstaller, "set_up", lambda installer, *_: installer.find("Ethernet20", ""))
        adopt("--replace", "leaf3", "--package", package, "--yes", status=1)
    adopt("--replace", "leaf3", "--yes")
    f.settle(world)
    assert f.record(world, "spare").lease.numbers == lease.numbers
    assert [*world.switches["spine1"].installer.staged.values()] == [package.read_bytes()]


def test_another_fabrics_switch_takes_force_and_an_option_flags_a_spine(fabricctl, adopt):
    world = new_site(fabricctl)
    spine = f.rack(world, "spine3", "leaf1:8")
    spine.disk.files["fabric.key"] = fabricctl("key", "new").out.encode()
    spine.power_on()
    world.clock.run(5)
    assert "may belong to another fabric" in adopt("leaf1:Ethernet8", "--yes", status=1).err
    assert "--top-spine spine4 is not" in adopt("leaf1:Ethernet8", "--top-spine", "spine4", status=1).err
    adopt("leaf1:etp3", "--yes", "--force", "--top-spine", "spine3")
    f.settle(world)
    assert f.record(world, "spine3").layer == 0


def test_a_plan_gives_one_switch_its_name_and_so_its_flag(fabricctl, adopt, tmp_path):
    world = new_site(fabricctl, "spine2", names={"spine2": "sonic"})
    (plan := tmp_path / "plan.csv").write_text(
        "StartDevice,StartPort,EndDevice,EndPort\nleaf1,Ethernet4,spine2,Ethernet0"
    )
    (site := tmp_path / "site.yaml").write_text(SITE)
    adopt("leaf1:Ethernet4", "--yes", "--cabling", plan, "--site", site)
    assert f.record(world, "spine2").top_spine


def test_a_newcomers_broken_file_stops_no_other(fabricctl, adopt, tmp_path, monkeypatch):
    world, set_up = new_site(fabricctl, "leaf1", "leaf2"), SimInstaller.set_up

    def broken_once(*_):
        monkeypatch.setattr(SimInstaller, "set_up", set_up)
        raise BadInput("its agent.toml is not TOML")

    monkeypatch.setattr(SimInstaller, "set_up", broken_once)
    (site := tmp_path / "site.yaml").write_text(SITE)
    assert "is not TOML" in adopt("--all", "--yes", "--site", site, status=1).err
    assert len({"leaf1", "leaf2"} & {*keyed(world)}) == 1
