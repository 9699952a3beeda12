"""Switches as network namespaces, joined by veth pairs and by nothing else."""

import json
import os
import queue
import secrets
import subprocess
import sys
import threading
import time
from pathlib import Path

import pytest

DEADLINE = 60  # only ever reached by a test that fails


def until(condition):
    deadline = time.monotonic() + DEADLINE
    while not (result := condition()):
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.005)
    return result


class Switch:
    """A namespace, and the process in it. Unknown methods are commands to that process; see node.py."""

    def __init__(self, number, folder):
        self.namespace = f"streams-{secrets.token_hex(6)}"
        self.mac = f"02:00:00:00:{number:02x}:01"
        self.address = f"fe80::ff:fe00:{number:x}01"
        self.log = folder / f"switch{number}.log"
        self.expected_log = None
        self.process = None
        self.events, self.sessions = [], {}
        subprocess.run(["ip", "netns", "add", self.namespace], check=True)

    def run(self, *command, **options):
        return subprocess.run(["ip", "netns", "exec", self.namespace, *command], check=True, text=True, **options)

    def ip(self, *commands):
        self.run("ip", "-batch", "-", input="\n".join(commands))

    def raise_port(self, port, address=None):
        """With the switch's one MAC, as on SONiC, and a link-local address made from it unless one is given."""
        own = [f"link set {port} addrgenmode none", f"address add {address}/64 dev {port}"] if address else []
        self.ip(f"link set {port} address {self.mac}", *own, f"link set {port} up")

    def boot(self, **environment):
        self.events, self.sessions, self._results = [], {}, queue.Queue()
        command = ["ip", "netns", "exec", self.namespace, sys.executable, Path(__file__).with_name("node.py")]
        with self.log.open("a") as log:
            self.process = subprocess.Popen(
                command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=log, env=os.environ | environment
            )
        self._reader = threading.Thread(target=self._read, daemon=True)
        self._reader.start()

    def kill(self):
        if self.process:
            with self.process:
                self.process.kill()
                self._reader.join()
            self.process = None

    def __getattr__(self, name):
        if name.startswith("_"):
            raise AttributeError(name)

        def command(*arguments):
            self.process.stdin.write(json.dumps([name, *arguments]).encode() + b"\n")
            self.process.stdin.flush()
            return self._results.get(timeout=DEADLINE)

        return command

    def serve(self, *ports, keys=("red",), dial=True, hint=None):
        assert self.start(keys) is None
        self.set_ports(ports, dict.fromkeys(ports if dial else (), hint))

    def session(self, port, after=0):
        """Wait for an open session on the port that is newer than `after`."""
        return until(lambda: max((n for n, on in self.sessions.copy().items() if on == port and n > after), default=0))

    def saw(self, *event):
        until(lambda: list(event) in self.events)

    def count(self, *start):
        return sum(event[: len(start)] == list(start) for event in self.events)

    def _read(self):
        for line in self.process.stdout:
            kind, *rest = event = json.loads(line)
            if kind == "done":
                self._results.put(rest[0])
                continue
            if kind == "opened":
                self.sessions[rest[0]] = rest[1]
            elif kind == "closed":
                del self.sessions[rest[0]]
            self.events.append(event)


class Network:
    def __init__(self, folder):
        self.folder, self.switches = folder, []

    def switch(self, boot=True):
        switch = Switch(len(self.switches) + 1, self.folder)
        self.switches.append(switch)
        switch.run("sysctl", "-q", "net.ipv6.conf.default.accept_dad=0", "net.ipv6.conf.all.forwarding=1")
        switch.ip("link set lo up")
        if boot:
            switch.boot()
        return switch

    def cable(self, a, b, port="Ethernet0", far_port=None, addresses=(None, None)):
        a.ip(f"link add {port} type veth peer name {far_port or port} netns {b.namespace}")
        a.raise_port(port, addresses[0])
        b.raise_port(far_port or port, addresses[1])

    def segment(self, *switches):
        hub = self.switch(boot=False)
        hub.ip("link add hub type bridge mcast_snooping 0", "link set hub up")
        for number, switch in enumerate(switches):
            self.cable(switch, hub, far_port=f"leg{number}")
            hub.ip(f"link set leg{number} master hub")

    def close(self):
        for switch in self.switches:
            switch.kill()
            subprocess.run(["ip", "netns", "del", switch.namespace], check=True)


@pytest.fixture
def network(tmp_path):
    network = Network(tmp_path)
    yield network
    logs = [(switch.expected_log, switch.log.read_text()) for switch in network.switches if switch.log.exists()]
    network.close()
    for expected, log in logs:
        assert expected in log if expected else log == ""


@pytest.fixture
def pair(network):
    """Two switches cabled on Ethernet0, with their processes running but not yet serving."""
    a, b = network.switch(), network.switch()
    network.cable(a, b)
    return a, b
