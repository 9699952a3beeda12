"""A new site from one login, over real SSH; then people's access to it, and a switch that leaves. In this order."""

import json
import shutil
import subprocess
import sys
from contextlib import contextmanager

import pytest

from sonic_fabric_agent.adoption.packages import REPACK
from sonic_fabric_agent.core.model.types import OPERATOR_PORT
from sonic_fabric_agent.lab.node.login import PASSWORD
from sonic_fabric_agent.lab.packages import ABSENT

from .helpers import (
    AGENT,
    TIMEOUT,
    established,
    eventually,
    loopback,
    new_lab,
    order,
    output,
    rows,
    settled,
    topology_of,
)

pytestmark = pytest.mark.lab

SITE = "version: 1\nswitches: {leaf1: {}, leaf2: {}, spine2: {top_spine: true}}\n"
# fabricctl, as a user who could not read this checkout either.
WITHOUT_SUDO = """
import os, sys
from sonic_fabric_agent.cli import client, main
from sonic_fabric_agent.cli.commands import COMMANDS
dict(COMMANDS), os.setgid(65534), os.setuid(65534), main.main()
"""


@pytest.fixture(scope="module")
def lab(tmp_path_factory):
    fresh = {"kind": "sonic-vm", "labels": {"fabric.agent": "none", "fabric.top-spine": "false"}}
    nodes = {"spine1": {"kind": "sonic-vm", "labels": {"fabric.top-spine": "true"}}}
    nodes |= dict.fromkeys(("spine2", "leaf1", "leaf2", "spare"), fresh)
    links = [f"spine{s}:eth{n} leaf{n}:eth{s}" for s in (1, 2) for n in (1, 2)]
    with new_lab() as lab:
        lab.create(topology_of(tmp_path_factory.mktemp("new"), nodes, links))
        (lab.agent_folder("spine1") / "agent.toml").write_text("top_spine = true\ntop_spine_count = 2\n")
        lab.start("spine1", "spine2", "leaf1", "leaf2")
        yield lab


def fabricctl(lab, node, line, input=""):
    return lab.run(node, "sh", "-c", f"cd /host && fabricctl {line}", input=input)


def adopt(lab, line, password=PASSWORD):
    return fabricctl(lab, "spine1", f"adopt {line} --yes", f"{password}\n")


def waiting(lab):
    listed = json.loads(fabricctl(lab, "spine1", "adopt -o json").stdout or "{}")
    return sorted({each["name"] for each in listed.get("newcomers", ())})


def has_key(lab, switch):
    return (lab.agent_folder(switch) / "fabric.key").exists()


def big_package(lab):
    script = f"""cd /run && {REPACK} own.deb && dpkg-deb -R own.deb tree && head -c 4M /dev/urandom >tree/ballast
    dpkg-deb -Znone --build tree /host/big.deb"""
    output(lab, "spine1", "sh", "-ec", script)


@contextmanager
def full_disk(lab, switch):
    output(lab, switch, "mount", "-t", "tmpfs", "-o", "size=512k", "full", "/host")
    output(lab, switch, "install", "-D", "/dev/null", f"/{ABSENT}")
    yield
    output(lab, switch, "umount", "--lazy", "/host")


def test_each_failure_is_named_and_a_rerun_finishes(lab):
    eventually(lambda: waiting(lab), ["leaf1", "leaf2"])
    host_key = output(lab, "leaf1", "ssh-keygen", "-l", "-f", "/etc/sonic/ssh_host_ed25519_key.pub").split()[1]
    done = adopt(lab, "spine1:Ethernet0", "wrong")
    assert f"MAC {lab.nodes['leaf1'].mac}, host key {host_key}" in done.stdout
    assert "The password is wrong for the user admin" in done.stderr
    with full_disk(lab, "leaf1"):
        assert "disk is too full" in adopt(lab, "spine1:Ethernet0").stderr

    big_package(lab)
    command = lab.command("spine1", "fabricctl", "adopt", "Ethernet0", "--package", "/host/big.deb", "--yes")
    with subprocess.Popen(command, stdin=subprocess.PIPE, stderr=subprocess.PIPE, text=True) as cut:
        print(PASSWORD, file=cut.stdin, flush=True)
        eventually(lambda: any(each.stat().st_size for each in lab.folder.disk("leaf1").glob("host/*/*.deb")))
        assert PASSWORD not in output(lab, "spine1", "ps", "axeww") + output(lab, "leaf1", "ps", "axeww")
        output(lab, "leaf1", "ss", "--kill", "state", "established", "sport = :22")
        assert "cut off" in cut.communicate(timeout=TIMEOUT)[1]
    assert not has_key(lab, "leaf1")
    done = adopt(lab, "Ethernet0 --package big.deb")
    assert (done.returncode, has_key(lab, "leaf1")) == (0, True), done
    assert not [*lab.folder.disk("leaf1").glob("host/*/*.deb")]


def test_ports_that_are_asked_at_once_hear_only_their_own_far_ends(lab):
    code = """
from concurrent.futures import ThreadPoolExecutor
from sonic_fabric_agent.adoption import discovery
discovery.WAIT, ports = 0.01, ["Ethernet0", "Ethernet4"] * 400
heard = zip(ports, ThreadPoolExecutor(8).map(discovery._answering, ports))
print(*sorted({f"{port}={discovery._mac_in(each)}" for port, addresses in heard for each in addresses}))
"""
    expected = [f"Ethernet0={lab.nodes['leaf1'].mac}", f"Ethernet4={lab.nodes['leaf2'].mac}"]
    assert output(lab, "spine1", sys.executable, "-c", code).split() == expected


def test_one_command_adopts_the_rest(lab):
    lab.path("spine1", "/host/site.yaml").write_text(SITE)
    eventually(lambda: waiting(lab), ["leaf2", "spine2"])
    done = adopt(lab, "--all --site site.yaml")
    assert (done.returncode, done.stdout.splitlines()[-1]) == (0, "Adopted 2."), done
    settled(lab)
    assert len(established(lab, "spine2")) == 4 and lab.fabric("spine2").local.layer == 0
    found = subprocess.run(["grep", "-rl", PASSWORD, *lab.folder.path.glob("nodes/*/[hev]*")], capture_output=True)
    assert (found.returncode, found.stdout) == (1, b"")


def test_people_have_their_own_access(lab):
    def as_user(*arguments):
        return lab.run("leaf1", sys.executable, "-c", WITHOUT_SUDO, *arguments)

    assert "spine2" in as_user("switches").stdout
    assert "Run it with sudo" in as_user("drain", "spine2", "--yes").stderr
    host = f"--host {loopback(lab, 'leaf1')}"
    assert f":{OPERATOR_PORT}" not in output(lab, "leaf1", "ss", "-ltn")
    for name, role in ("alice", "admin"), ("bob", "reader"):
        script = f"cd /host; fabricctl operator new {name}; fabricctl operator add {name}.crt --role {role} --yes"
        output(lab, "spine1", "sh", "-ec", script)
    assert fabricctl(lab, "spine1", f"{host} --credential alice.key key rotate --yes").returncode == 0
    assert "alice: Give 4 switches a new" in fabricctl(lab, "spine1", f"{host} --credential bob.key events").stdout
    assert "bob is a reader" in fabricctl(lab, "spine1", f"{host} --credential bob.key drain spine2 --yes").stderr
    assert fabricctl(lab, "spine1", f"{host} operator remove bob --yes").returncode == 0  # with the fabric key
    assert fabricctl(lab, "spine1", f"{host} --credential bob.key switches").returncode == 1
    assert fabricctl(lab, "spine1", f"{host} --credential alice.key switches").returncode == 0

    # Where switches meet, an admin's certificate is nobody's.
    code = """
import grpc, sys
from sonic_fabric_agent.cli.client import Client
own, authority = open("/host/alice.key", "rb").read(), sys.stdin.buffer.read()
Client._secure(sys.argv[1], 17179, grpc.ssl_channel_credentials(authority, own, own), "it refuses").status()
"""
    authority = output(lab, "spine1", "fabricctl", "operator", "authority")
    assert "it refuses" in lab.run("spine1", sys.executable, "-c", code, host.split()[1], input=authority).stderr


def test_a_decommissioned_switch_takes_nothing_along_and_its_old_disk_opens_nothing(lab, tmp_path):
    folder, addresses = lab.agent_folder("leaf2"), rows(lab, "leaf2", "INTERFACE|*|*")
    shutil.copytree(folder, tmp_path / "disk")
    assert "not erased" not in order(lab, "spine1", "decommission", "leaf2")
    assert not has_key(lab, "leaf2") and addresses
    eventually(lambda: {each.name for each in folder.iterdir()} <= {"state", "raft.journal"})
    assert not rows(lab, "leaf2", "INTERFACE|*") and not rows(lab, "leaf2", "BGP_NEIGHBOR|*")

    lab.systemctl("leaf2", "stop", AGENT)
    shutil.copytree(tmp_path / "disk", folder, dirs_exist_ok=True)
    lab.systemctl("leaf2", "start", AGENT)
    eventually(lambda: "key-mismatch" in fabricctl(lab, "leaf2", "status").stdout)
    assert not established(lab, "leaf2") and len(established(lab, "spine1")) == 2
    assert fabricctl(lab, "leaf2", "drain spine1 --force --yes").returncode == 1
    address = output(lab, "spine1", "ip", "-6", "-br", "address", "show", "Ethernet4", "scope", "link").split()[2]
    assert "another fabric key" in fabricctl(lab, "leaf2", f"--host {address[:-3]}%Ethernet0 switches").stderr
    assert "gets no key" in adopt(lab, "Ethernet4").stderr
    lab.stop("leaf2")


def test_a_failed_switch_is_swapped_with_an_ssh_key(lab):
    old = loopback(lab, "leaf1")
    order(lab, "spine1", "admit", "leaf2")
    lab.start("leaf2", "spare")
    eventually(lambda: "spine1:Ethernet4" in fabricctl(lab, "spine1", "adopt").stdout)
    assert adopt(lab, "Ethernet4").returncode == 0  # it has missed a rotation
    lab.wait(TIMEOUT)
    lab.stop("leaf1")
    for number, port in (1, "Ethernet0"), (2, "Ethernet4"):
        lab.unplug(f"spine{number}:Ethernet0", f"leaf1:{port}")
        lab.plug(f"spine{number}:Ethernet0", f"spare:{port}")
    output(lab, "spine1", "ssh-keygen", "-q", "-t", "ed25519", "-N", "open sesame", "-f", "/host/id")
    lab.path("spare", "/host/admin/.ssh").mkdir()
    shutil.copy(lab.path("spine1", "/host/id.pub"), lab.path("spare", "/host/admin/.ssh/authorized_keys"))
    eventually(lambda: waiting(lab), ["spare"])
    done = adopt(lab, "--replace leaf1 --ssh-key id", "open sesame")
    assert done.returncode == 0, done
    settled(lab)
    assert loopback(lab, "spare") == old
