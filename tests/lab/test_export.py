"""`fabric-lab export`: its files, and the scripts that run outside the containers."""

import json
import os
import subprocess
import tomllib
from pathlib import Path

import jsonschema
import pytest
import yaml
from click.testing import CliRunner

from sonic_fabric_agent.cabling.containerlab import read_containerlab
from sonic_fabric_agent.config.keys import format_keys, new_key, parse_keys
from sonic_fabric_agent.lab.export import folder
from sonic_fabric_agent.lab.main import main

from .helpers import EXAMPLES

KINDS = ("sonic-vm", "sonic-vs")
TWO_RACKS = EXAMPLES / "two-racks.clab.yml"
SMALL = ("--spines", 1, "--leaves", 1)
LAB = Path("a lab")


def make_package(path, name="sonic-fabric-agent", architecture="amd64"):
    tree = Path(f"{name}-{architecture}")
    (tree / "DEBIAN").mkdir(parents=True)
    (tree / "DEBIAN/control").write_text(f"Package: {name}\nVersion: 1\nArchitecture: {architecture}\n")
    subprocess.run(["dpkg-deb", "--build", tree, path], check=True, capture_output=True)


@pytest.fixture(autouse=True)
def with_package(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    make_package("agent.deb")


def attempt(*arguments):
    """Later options outrank these."""
    usual = ("--folder", LAB, "--image", "vrnetlab/sonic:202411", "--package", "agent.deb")
    return CliRunner().invoke(main, ["export", *map(str, (*usual, *arguments))], catch_exceptions=False)


def export(*arguments):
    done = attempt(*arguments)
    assert done.exit_code == 0, done.output
    return done


def document():
    return yaml.safe_load((LAB / "fabric.clab.yml").read_text())


def topology_file(nodes, *links):
    Path("in.yml").write_text(json.dumps({"topology": {"nodes": nodes, "links": [{"endpoints": c} for c in links]}}))
    return "in.yml"


def odd_topology():
    """Names that YAML takes for other types, a hostname that shells and templates would run, and a server's eth0."""
    labels = {"fabric.hostname": "'\"; $(touch x) ${HOME} {{.}}", "fabric.mac": "02:11:22:33:44:55"}
    nodes = {"true": {"labels": labels}, "010": {}, "null": {"kind": "linux"}}
    return topology_file(nodes, ["true:eth1", "010:eth32"], ["010:eth1", "null:eth0"])


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("file", [TWO_RACKS, EXAMPLES / "three-tiers.clab.yml"], ids=lambda file: file.name)
def test_the_exported_file_describes_the_same_fabric(file, kind):
    export(file, "--kind", kind)
    ours, theirs = read_containerlab(LAB / "fabric.clab.yml"), read_containerlab(file)
    assert [(n.name, n.server, n.top_spine, n.powered) for n in ours.nodes.values()] == [
        (n.name, n.server, n.top_spine, n.powered) for n in theirs.nodes.values()
    ]
    assert ours.cables == theirs.cables


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize(
    "source",
    [lambda: [TWO_RACKS], lambda: SMALL, lambda: [odd_topology()], lambda: [topology_file({"alone": {}})]],
    ids=["two-racks", "generated", "odd", "uncabled"],
)
def test_containerlabs_schema_accepts_it(source, kind):
    if not (schema := os.environ.get("CONTAINERLAB_SCHEMA")):
        pytest.skip("set CONTAINERLAB_SCHEMA to schemas/clab.schema.json of containerlab's source")
    export(*source(), "--kind", kind)
    validator = jsonschema.Draft7Validator(json.loads(Path(schema).read_text()))
    validator.validate(document())
    assert not validator.is_valid(yaml.safe_load((LAB / "fabric.clab.yml").read_text().replace("binds", "bonds")))


@pytest.mark.parametrize("kind", KINDS)
def test_each_switch_gets_package_key_and_flag_and_no_server_does(kind):
    assert "leaf3" in export(TWO_RACKS, "--kind", kind).stderr
    nodes = document()["topology"]["nodes"]
    assert nodes["server1"].keys() == {"kind", "image"}
    for name in ("spine1", "spine2", "leaf1", "leaf2", "leaf3"):
        mounts = {bind.split(":")[1]: LAB / bind.split(":")[0] for bind in nodes[name]["binds"]}
        assert (mounts["/fabric"] / "agent.deb").read_bytes() == Path("agent.deb").read_bytes()
        assert parse_keys((mounts["/fabric"] / "fabric.key").read_text(), "key")
        assert os.access(mounts["/fabric"] / "start", os.X_OK)
        settings = tomllib.loads((mounts["/fabric-switch"] / "agent.toml").read_text())
        assert settings == ({"top_spine": True, "top_spine_count": 2} if "spine" in name else {})
        assert (nodes[name]["kind"], nodes[name].get("exec")) == (kind, None if name == "leaf3" else ["/fabric/start"])
    assert (LAB / "common/fabric.key").stat().st_mode & 0o077 == LAB.stat().st_mode & 0o077 == 0


def test_the_container_is_built_on_the_image_given():
    told = export(*SMALL, "--kind", "sonic-vs", "--name", "trial").stdout
    assert (LAB / "image/Dockerfile").read_text().startswith("FROM vrnetlab/sonic:202411\n")
    assert f"docker build --tag {document()['topology']['nodes']['leaf1']['image']} '{LAB.absolute()}/image'" in told


def test_the_container_has_ipv6_from_its_creation():
    export(*SMALL, "--kind", "sonic-vs")
    assert document()["topology"]["nodes"]["leaf1"]["sysctls"] == {
        "net.ipv6.conf.all.disable_ipv6": "0",
        "net.ipv6.conf.default.disable_ipv6": "0",
    }


def test_a_manager_that_the_image_does_not_start_with_is_named():
    assert "until you set bgp_manager" in export(*SMALL, "--kind", "sonic-vs", "--bgp", "frrcfgd").stderr


def test_text_stays_text():
    assert "fabric.mac does not apply" in export(odd_topology(), "--kind", "sonic-vs").stderr
    nodes = document()["topology"]["nodes"]
    assert (list(nodes), nodes["null"]["network-mode"]) == (["true", "010", "null"], "none")
    config = json.loads((LAB / "switches/true/config_db.json").read_text())
    assert config["DEVICE_METADATA"]["localhost"]["hostname"] == read_containerlab("in.yml").nodes["true"].hostname
    holders = [path for path in LAB.rglob("*") if path.is_file() and b"touch x" in path.read_bytes()]
    assert holders == [LAB / "switches/true/config_db.json"]


def test_ports_that_the_virtual_switch_lacks_are_moved_and_reported():
    Path("ports.ini").write_text("Ethernet0 1\nEthernet1 2\nEthernet200 3\n")
    nodes = {"a": {"labels": {"fabric.ports": "ports.ini"}}, "b": {}, "s": {"kind": "linux"}}
    warned = export(topology_file(nodes, ["a:Ethernet200", "s:ens3"], ["a:Ethernet1", "b:Ethernet124"])).stderr
    assert "a:Ethernet1 is Ethernet0 on" in warned
    assert "a:Ethernet200 is Ethernet4 on" in warned
    assert [link["endpoints"] for link in document()["topology"]["links"]] == [
        ["a:eth2", "s:ens3"],
        ["a:eth1", "b:eth32"],
    ]
    assert (LAB / "servers").read_text() == "s ens3 a Ethernet4\n"
    assert list(json.loads((LAB / "switches/a/config_db.json").read_text())["PORT"]) == ["Ethernet0", "Ethernet4"]


def test_the_key_is_the_one_given_or_else_new():
    Path("key").write_text(format_keys([new_key()]))
    for name, options in (("given", ["--key-file", "key"]), ("new", []), ("newer", [])):
        export(*SMALL, "--folder", name, *options)
    given, new, newer = (Path(name, "common/fabric.key").read_text() for name in ("given", "new", "newer"))
    assert given == Path("key").read_text()
    assert len({given, new, newer}) == 3


def test_an_earlier_export_is_left_alone():
    export(*SMALL)
    key = (LAB / "common/fabric.key").read_text()
    done = attempt(*SMALL)
    assert (done.exit_code, "a lab exists" in done.stderr, (LAB / "common/fabric.key").read_text()) == (2, True, key)


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["--spines", 1, "--leaves", 33], "spine1 has 33 cables"),
        (["in.yml"], "only servers"),
        (["absent.yml"], "absent.yml: cannot be read"),
        ([*SMALL, "--name", "{{.}}"], "cannot name a lab"),
        ([*SMALL, "--image", "a\nRUN b"], "cannot name an image"),
        ([*SMALL, "--server-image", "$HOME"], "cannot name an image"),
        ([*SMALL, "--package", "absent.deb"], "make deb"),
        ([*SMALL, "--package", "in.yml"], "not a Debian package"),
        ([*SMALL, "--package", "arm.deb"], "is sonic-fabric-agent for arm64"),
        ([*SMALL, "--package", "other.deb"], "is other for amd64"),
        ([*SMALL, "--package", "cut.deb"], "is damaged"),
        ([*SMALL, "--key-file", "in.yml"], "not a fabric key"),
        ([*SMALL, "--folder", "in.yml"], "in.yml exists"),
        ([*SMALL, "--folder", "in.yml/lab"], "cannot be made"),
        ([*SMALL, "--folder", "a:b"], "cannot mount"),
    ],
)
def test_bad_input_is_named_and_nothing_is_written(arguments, cause):
    topology_file({"server": {"kind": "linux"}})
    make_package("arm.deb", architecture="arm64")
    make_package("other.deb", name="other")
    Path("cut.deb").write_bytes(Path("agent.deb").read_bytes()[:100])
    before = set(Path().iterdir())
    done = attempt(*arguments)
    assert (done.exit_code, set(Path().iterdir())) == (2, before)
    assert cause in done.stderr


def test_a_failure_halfway_leaves_nothing(monkeypatch):
    monkeypatch.setattr(folder, "SCRIPTS", Path("absent"))
    assert (attempt(*SMALL).exit_code, LAB.exists()) == (1, False)


def script(name, *arguments, **commands):
    """Runs one of the lab's scripts, with shell text in place of some commands."""
    for command, text in commands.items():
        Path(command).touch(0o755)
        Path(command).write_text(f"#!/bin/sh\n{text}\n")
    environment = {"PATH": f"{Path.cwd()}:{os.defpath}"}
    return subprocess.run([LAB / name, *arguments], env=environment, input="typed", capture_output=True, text=True)


@pytest.mark.parametrize(("node", "way_in"), [("leaf1", "/fabric/enter|"), ("server1", "")])
def test_run_passes_on_arguments_input_and_exit_status(node, way_in):
    export(TWO_RACKS, "--name", "trial")
    done = script("run", node, "echo", "a $b", docker='printf "%s|" "$@"; cat; exit 7')
    assert (done.returncode, done.stdout) == (7, f"exec|--interactive|clab-trial-{node}|{way_in}echo|a $b|typed")


def test_the_vm_is_reached_at_the_containers_own_address():
    export(*SMALL)
    shown = "echo '7: eth0    inet 172.20.20.3/24 brd 172.20.20.255 scope global eth0'"
    done = script("common/enter", "echo", "a $b", ip=shown, sshpass='printf "%s\\n" "$@"')
    assert done.stdout.splitlines()[-2:] == ["172.20.20.3", "sudo -- 'echo' 'a $b'"]


def test_a_container_without_an_address_says_so():
    export(*SMALL)
    done = script("common/enter", "true", ip=":", sshpass="echo called")
    assert (done.returncode, done.stdout, "no IPv4 address on eth0" in done.stderr) == (255, "", True)


SWITCHES = """case "$*" in
  *leaf3*) ;;
  *fabric.key*) echo yes ;;
  *"address show"*) cat "$3" ;;
  *) shift 2; echo "$*" >>commands ;;
esac"""
SAMPLE = "9: Ethernet8    inet 10.0.0.4/31 scope global Ethernet8\\\n"
V4 = "9: Ethernet8    inet 100.64.{0}.33/30 scope global Ethernet8\\\n"
V6 = "9: Ethernet8    inet6 fd00:{0}::1:29/126 scope global \\\n"
LOOPBACK_V6 = "3: Loopback0    inet6 fd00:1::1/128 scope global \\\n"


def export_server_on(*leaves):
    nodes = {leaf: {} for leaf in leaves} | {"s": {"kind": "linux"}}
    export(topology_file(nodes, *([f"{leaf}:Ethernet8", f"s:eth{leaf[-1]}"] for leaf in leaves)))


def test_a_server_takes_the_lower_end_of_each_link_and_routes_by_all():
    export_server_on("leaf1", "leaf2", "leaf3")
    Path("clab-fabric-leaf1").write_text((V4.replace("t8", "t80").format(9) + V4 + V6 + LOOPBACK_V6).format(1))
    Path("clab-fabric-leaf2").write_text(V4.format(2))  # with IPv6 off
    done = script("address-servers", "0", docker=SWITCHES)
    assert (done.returncode, "s eth3: skipped, as leaf3 has no agent" in done.stdout) == (0, True)
    assert set(Path("commands").read_text().replace("clab-fabric-s ip ", "").splitlines()) >= {
        "address replace 100.64.1.34/30 dev eth1",
        "address replace 100.64.2.34/30 dev eth2",
        "address replace fd00:1::1:2a/126 dev eth1 nodad",
        "route replace default nexthop via 100.64.1.33 dev eth1 nexthop via 100.64.2.33 dev eth2",
        "-6 route replace default nexthop via fd00:1::1:29 dev eth1",
    }


@pytest.mark.parametrize("shown", [SAMPLE, V4.format(1) + LOOPBACK_V6])
def test_a_port_that_is_not_addressed_in_time_is_named(shown):
    export_server_on("leaf1")
    Path("clab-fabric-leaf1").write_text(shown)
    done = script("address-servers", "0", docker=SWITCHES)
    assert (done.returncode, Path("commands").exists()) == (1, False)
    assert "leaf1 has not addressed Ethernet8" in done.stderr
