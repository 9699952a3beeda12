"""From link-up to a lease, for a server that sends no LLDP, as in a network boot."""

import shutil
import subprocess
import time
from collections.abc import Iterator
from contextlib import contextmanager

from ...cabling.model import Cable, End, Node, Topology, leaf_spine
from ...core.model.errors import Refused
from ..lab import AGENT, Lab
from .fabric import Figures, built, run
from .stopwatch import TIMEOUT

LEAF, SERVER = "leaf1", "server1"
DECLARED, SILENT = (
    Cable(End(LEAF, "Ethernet8"), End(SERVER, "eth1")),
    Cable(End(LEAF, "Ethernet12"), End(SERVER, "eth2")),
)
SITE = "version: 1\ndhcp: {}\nswitches: {leaf1: {ports: {Ethernet8: {role: server}}}}\n"
# As a boot ROM does, it asks as soon as there is a carrier.
_CLIENT = """
echo waiting; until grep -qx 1 /sys/class/net/$1/carrier; do sleep 0.01; done
exec busybox udhcpc --interface $1 --foreground --quit --now --retries 20 --script /bin/true"""


def measure(lab: Lab, timing: str) -> Figures:
    """The baseline is dnsmasq on the same port, with its address in place and the agent stopped."""
    if missing := [name for name in ("busybox", "dnsmasq") if not shutil.which(name)]:
        raise Refused(f"This benchmark needs {' and '.join(missing)}. Run 'sudo make setup'.")
    fabric = leaf_spine(1, 1)
    server = Node(SERVER, True, False, "02:00:00:00:ff:00", SERVER, (), True, addressed=False)
    with built(lab, Topology({**fabric.nodes, SERVER: server}, (*fabric.cables, DECLARED, SILENT)), timing):
        for cable in (DECLARED, SILENT):
            lab.unplug(*map(str, cable.ends))
        lab.start(*lab.nodes)
        lab.systemctl(SERVER, "stop", "lldpd")
        lab.wait(TIMEOUT)
        run(lab, LEAF, "fabricctl", "apply", "-", "--yes", input=SITE)
        seconds, silent = _until_lease(lab, DECLARED), _until_lease(lab, SILENT)
        lab.systemctl(LEAF, "stop", AGENT)
        with _dnsmasq(lab):
            baseline = _until_lease(lab, DECLARED)
    return {"dhcp_lease": {"seconds": seconds, "undeclared_port_seconds": silent, "baseline_seconds": baseline}}


def _until_lease(lab: Lab, cable: Cable) -> float:
    command = lab.command(SERVER, "sh", "-c", _CLIENT, "sh", cable.b.port)
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True) as client:
        assert client.stdout
        client.stdout.readline()
        began = time.monotonic()
        lab.plug(*map(str, cable.ends))
        said, seconds = client.stdout.read(), time.monotonic() - began
    if client.returncode:
        raise Refused(f"{cable.b} got no lease: {said.strip()[-200:]}")
    lab.unplug(*map(str, cable.ends))
    return seconds


@contextmanager
def _dnsmasq(lab: Lab) -> Iterator[None]:
    theirs = next(each for each in lab.kernel(LEAF).addresses[DECLARED.a.port] if each.version == 4).ip + 1
    options = "--no-daemon", "--conf-file=/dev/null", "--port=0", "--no-ping", "--leasefile-ro"
    command = lab.command(LEAF, "dnsmasq", *options, f"--dhcp-range={theirs},{theirs},255.255.255.252")
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as server:
        try:
            assert server.stderr
            server.stderr.readline()
            yield
        finally:
            server.kill()
