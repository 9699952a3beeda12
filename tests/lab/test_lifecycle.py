"""Labs come and go without touching each other or the machine."""

import os
import signal
import subprocess
from contextlib import suppress
from pathlib import Path

import pytest

from sonic_fabric_agent.cabling.model import leaf_spine

from .helpers import FABRIC_LAB, eventually, fabric_lab, loopback, new_lab, output, topology_of

pytestmark = pytest.mark.lab

SMALL = ("up", "--spines", "1", "--leaves", "1")


def namespaces(lab):
    return {os.readlink(f"/proc/{pid}/ns/net") for pid in lab.running().values()}


def processes(lab):
    """Those that name the lab, and all in their network namespaces. Each has its start time, as pids are reused."""
    everyone = {}
    for process in Path("/proc").glob("[0-9]*"):
        with suppress(OSError):
            started = (process / "stat").read_text().rpartition(")")[2].split()[19]
            everyone[process.name, started] = os.readlink(process / "ns/net"), (process / "cmdline").read_bytes()
    theirs = {net for net, command in everyone.values() if bytes(lab.folder.path) in command}
    return {process for process, (net, _) in everyone.items() if net in theirs}


def assert_gone(lab, had=()):
    assert not lab.folder.path.exists()
    assert processes(lab) == set()
    for pid, started in had:
        with suppress(OSError):
            state, *fields = Path("/proc", pid, "stat").read_text().rpartition(")")[2].split()
            assert state == "Z" or fields[18] != started


def machine():
    places = ("/host", "/etc/sonic", "/var/tmp/frr", "/run/frr", "/run/fabric-agent", "~/.history_frr")
    mounts = Path("/proc/self/mountinfo").read_text()
    return [Path(place).expanduser().exists() for place in places], os.listdir("/sys/class/net"), mounts


def test_two_labs_run_side_by_side_and_leave_nothing_behind():
    before = machine()
    with new_lab() as one, new_lab() as other:
        ups = [
            subprocess.Popen([*FABRIC_LAB, *SMALL, "--lab", lab.name], stderr=subprocess.PIPE) for lab in (one, other)
        ]
        for up in ups:
            progress = up.communicate()[1].decode().splitlines()
            assert up.returncode == 0, progress
            assert progress[-2].endswith("agents 2/2  leases 2/2  links 1/1  ready 2/2")
        assert len(namespaces(one) | namespaces(other)) == 4
        assert loopback(one, "leaf1", 6) != loopback(other, "leaf1", 6)
        output(one, "leaf1", "vtysh", "-c", "show version")

        again = fabric_lab(one, *SMALL)
        assert (again.returncode, "exists" in again.stderr, len(one.running())) == (1, True, 2)

        had = processes(one)
        assert len(had) > 16
        assert fabric_lab(other, "--lab", one.name, "down").returncode == 0
        assert_gone(one, had)
        assert fabric_lab(other, "ping").returncode == 0
    assert machine() == before


def test_an_up_that_does_not_converge_says_why_and_cleans_up(tmp_path):
    topology_of(tmp_path, {"alone": {}}, [])
    with new_lab() as lab:
        done = fabric_lab(lab, "up", str(tmp_path / "test.clab.yml"), "--timeout", "1")
        assert done.returncode == 1
        assert "no top spine is flagged" in done.stderr
        assert "has not converged after 1 s:\n  alone" in done.stderr
        assert_gone(lab)


@pytest.mark.parametrize(
    ("how", "when"),
    [
        (signal.SIGTERM, "topology"),
        (signal.SIGINT, "nodes/alone/var/log/redis.log"),
        (signal.SIGHUP, "supervisor.sock"),
    ],
)
def test_an_interrupted_up_cleans_up(tmp_path, how, when):
    topology_of(tmp_path, {"alone": {}}, [])
    with new_lab() as lab:
        command = [*FABRIC_LAB, "up", str(tmp_path / "test.clab.yml"), "--lab", lab.name]
        with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as up:
            eventually((lab.folder.path / when).exists)
            had = processes(lab)
            up.send_signal(how)
            assert up.communicate()[1].endswith("Interrupted.\n")
        assert up.returncode == 130
        eventually(lambda: processes(lab), set())
        assert_gone(lab, had)


def test_commands_refuse_what_cannot_be_done(tmp_path):
    with new_lab() as lab:
        assert "There is no lab" in fabric_lab(lab, "wait").stderr
        lab.create(leaf_spine(1, 2))
        lab.start("leaf1")
        for command, status, says in [
            ("exec leaf2 -- true", 1, "leaf2 is powered off"),
            ("reboot leaf1 leaf9", 2, "there is no node 'leaf9'"),
            ("link add leaf1:eth1 leaf2:eth2", 1, "spine1:Ethernet0 - leaf1:Ethernet0 is in the way"),
            ("link add leaf1:eth2 leaf1:Ethernet4", 2, "A cable needs two ports"),
            ("link add leaf1:Ethernet1 leaf2:eth2", 2, "leaf1 has no port 'Ethernet1'"),
            ("link del leaf1:eth2 leaf2:eth2", 1, "no cable joins"),
            ("exec leaf1 -- no-such-program", 127, "No such file"),
            ("exec leaf1 -- systemctl restart nothing", 1, "Unit nothing not found"),
        ]:
            done = fabric_lab(lab, *command.split())
            assert (done.returncode, says in done.stderr, "Traceback" in done.stderr) == (status, True, False), done

        (tmp_path / "note").write_text("here\n")
        done = fabric_lab(
            lab, "exec", "leaf1", "--", "sh", "-c", "cat note -; uname -n; exit 7", cwd=tmp_path, input="in\n"
        )
        assert (done.returncode, done.stdout) == (7, "here\nin\nleaf1\n")
        assert fabric_lab(lab, "exec", "leaf1", "pwd", cwd=lab.folder.path).stdout == "/\n"
