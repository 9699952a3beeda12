"""The exported labs' own scripts and the real package, with Debian in place of SONiC's images."""

import json
import os
import shlex
import shutil
import subprocess
import sys

import pytest

from tests.lab.helpers import AGENT, FABRIC_LAB, eventually

from .containers import PACKAGES
from .machine import NATIVE, ROOT, deb, machine
from .test_deb import ready, view

pytestmark = pytest.mark.skipif(NATIVE != "amd64", reason="SONiC's virtual switches are for amd64")

HOSTNAME = """a 'b' "c" $(d) {{e}}"""
IN_LAUNCHER = "env USERNAME=admin PASSWORD='pass word'"


def test_the_end_to_end_tests_pass_on_an_exported_container_lab(tmp_path):
    for name in ("docker", "containerlab"):
        stand_in = shlex.join([sys.executable, "-m", f"{__package__}.containers", name])
        (tmp_path / name).touch(0o755)
        (tmp_path / name).write_text(f'#!/bin/sh\nexec {stand_in} "$@"\n')
    (roots := tmp_path / "roots").mkdir()
    environment = os.environ | {
        "PATH": f"{tmp_path}:{os.environ['PATH']}",
        "CONTAINERS": str(roots),
        "FABRIC_CONTAINERLAB": "--kind sonic-vs --image docker-sonic-vs",
    }
    try:
        subprocess.run([sys.executable, "-m", "pytest", "tests/end_to_end"], cwd=ROOT, env=environment, check=True)
        (log,) = roots.glob(f"*-leaf1/var/log/{AGENT}.log")
        assert "Restarting BGP" in log.read_text()
    finally:
        for log in sorted(roots.glob("*/var/log/*fabric*.log")):
            print(f"--- {log}", *log.read_text().splitlines()[-15:], sep="\n")  # pytest shows it if the test failed
        shutil.rmtree(roots)


def test_the_vm_is_set_up_over_ssh(tmp_path):
    """One machine is both vrnetlab's container and its VM, since the one reaches the other at its own eth0."""
    file, lab = tmp_path / "one.clab.yml", tmp_path / "lab"
    labels = {"fabric.top-spine": "true", "fabric.hostname": HOSTNAME}
    file.write_text(json.dumps({"topology": {"nodes": {"spine1": {"labels": labels}}}}))
    subprocess.run([*FABRIC_LAB, "export", file, "--folder", lab, "--image", "vm", "--package", deb()], check=True)
    with machine(tmp_path, "bookworm", *PACKAGES) as vm:
        shutil.copytree(lab / "common", vm.root / "fabric")
        shutil.copytree(lab / "switches/spine1", vm.root / "fabric-switch")
        vm.write("/healthcheck.py", "#!/bin/sh\nexec systemctl is-active ssh\n").chmod(0o755)
        vm.write("/usr/local/bin/config", '#!/bin/sh\necho "$@" >>/run/config-calls\n').chmod(0o755)
        vm.write("/etc/sudoers.d/sonic", "%sudo ALL=(ALL:ALL) NOPASSWD: ALL\n")
        vm.boot()
        vm.run("ip link add eth0 up type veth peer name peer0 && ip address add 192.0.2.2/24 dev eth0")
        vm.run("useradd --create-home --groups sudo --shell /bin/bash admin; echo 'admin:pass word' | chpasswd")

        def enter(*command):
            return vm.attempt(f"{IN_LAUNCHER} /fabric/enter {shlex.join(command)}")

        vm.run(f"{IN_LAUNCHER} /fabric/start")
        assert vm.run("cat /host/fabric-agent/fabric.key") == (lab / "common/fabric.key").read_text().strip()
        assert vm.run("cat /run/config-calls; find /tmp -name fabric.key") == "save --yes"
        assert enter("printf", "%s|", HOSTNAME, "", "two\nlines").stdout == f"{HOSTNAME}||two\nlines|"
        assert enter("sh", "-c", "exit 7").returncode == 7

        vm.run(f"{IN_LAUNCHER} /fabric/start")  # a second try does no harm
        eventually(lambda: view(vm).get("layer"), 0)
        assert enter("fabricctl", "found", "--yes").returncode == 0  # a spine with no cables never does by itself
        ready(vm)
        assert view(vm)["name"] == HOSTNAME
