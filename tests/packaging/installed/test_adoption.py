"""Adoption with the real package, dpkg, sudo and sshd, between two machines with one cable."""

import subprocess

from tests.lab.helpers import AGENT, eventually

from .machine import NATIVE, machine
from .test_deb import found_fabric

PACKAGES = "openssh-server", "sudo"
ADOPT = "echo YourPaSsWoRd | fabricctl adopt Ethernet0 --yes"
MAC = "02:00:00:00:07:00"


def cable(member, fresh):
    ends = ("Ethernet0", "netns", str(member.pid)), ("Ethernet0", "address", MAC, "netns", str(fresh.pid))
    subprocess.run(["unshare", "--net", "ip", "link", "add", *ends[0], "type", "veth", "peer", *ends[1]], check=True)
    for switch in (member, fresh):
        switch.run("ip link set Ethernet0 up; redis-cli -n 0 hset PORT_TABLE:Ethernet0 oper_status up")
    lldp = f"lldp_rem_chassis_id {MAC} lldp_rem_sys_name sonic lldp_rem_sys_desc 'SONiC Software Version: SONiC.x'"
    member.run(f"redis-cli -n 0 hset LLDP_ENTRY_TABLE:Ethernet0 {lldp} lldp_rem_port_id etp1")


def test_a_member_gives_its_own_package_to_a_switch_with_another_python(tmp_path):
    with machine(tmp_path, "bookworm") as member, machine(tmp_path, "trixie", *PACKAGES) as fresh:
        member.boot()
        fresh.boot()
        fresh.write("/etc/sudoers.d/admin", "admin ALL=(ALL) NOPASSWD: ALL\n")
        fresh.run("useradd --create-home admin; echo admin:YourPaSsWoRd | chpasswd")
        fresh.run(f"redis-cli -n 4 hset 'DEVICE_METADATA|localhost' mac {MAC} hostname sonic")
        key = found_fabric(member)["key"]
        cable(member, fresh)
        eventually(lambda: member.attempt("fabricctl adopt Ethernet0 --dry-run").returncode, 0)

        member.run("dpkg-deb --raw-extract /root/agent.deb /root/other")
        member.run("sed -i 's/^Architecture:.*/Architecture: riscv64/' /root/other/DEBIAN/control")
        member.run("rm -r /root/other/usr/lib; dpkg-deb --build /root/other /root/other.deb")
        assert (
            f"It is {NATIVE}, and the package is for riscv64"
            in member.attempt(f"{ADOPT} --package /root/other.deb").stderr
        )

        # The cable is pulled half way.
        arrived = "find /host -name '*.deb' -size +2M | grep -q ."
        fresh.run(f"(until {arrived}; do sleep 0.1; done; ip link set Ethernet0 down) >/dev/null 2>&1 &")
        assert "cut off" in member.attempt(ADOPT).stderr
        fresh.run(f"{arrived}; test ! -e /host/fabric-agent/fabric.key; ip link set Ethernet0 up")
        eventually(lambda: member.attempt("fabricctl adopt Ethernet0 --dry-run").returncode, 0)

        assert member.run(ADOPT).endswith("Done.")
        assert fresh.run(f"dpkg --verify {AGENT}; fabricctl key fingerprint") == key
        eventually(lambda: MAC in member.run("fabricctl leases"))
        assert "YourPaSsWoRd" not in member.run("journalctl --no-pager") + fresh.run("journalctl --no-pager")

        assert MAC in fresh.run("runuser -u admin -- fabricctl switches")
        assert "Run it with sudo" in fresh.attempt("runuser -u admin -- fabricctl drain --yes").stderr
        assert "Permission denied" in fresh.attempt("runuser -u admin -- fabricctl key fingerprint").stderr
