"""How the end-to-end tests reach a fabric: `run(node, command)`, in the namespace lab or in containerlab."""

import shlex
import subprocess
import uuid
from contextlib import contextmanager

from sonic_fabric_agent.cabling.containerlab import read_containerlab
from tests.lab.helpers import FABRIC_LAB, TIMEOUT, converged


class Driver:
    def __init__(self, prefix):
        self._prefix = prefix  # gives the words that put a command on a node

    def run(self, node, command):
        """Runs a line of shell as root, and returns the finished process."""
        line = [*self._prefix(node), "sh", "-ec", command]
        return subprocess.run(line, stdin=subprocess.DEVNULL, capture_output=True, text=True, timeout=TIMEOUT)


@contextmanager
def namespaces(file):
    with converged(read_containerlab(file)) as lab:
        yield Driver(lab.command)


@contextmanager
def containerlab(file, folder, options):
    """Exports the file with these options, and does what `fabric-lab export` tells its user to."""
    export = [*FABRIC_LAB, "export", file, "--folder", folder, "--name", f"test-{uuid.uuid4().hex[:8]}", *options]
    told = subprocess.check_output(export, text=True)
    try:
        for line in told.splitlines()[1:]:
            subprocess.run(shlex.split(line)[1:], check=True)  # without its sudo
        yield Driver(lambda node: [folder / "run", node])
    finally:
        subprocess.run(["containerlab", "destroy", "--cleanup", "--topo", folder / "fabric.clab.yml"], check=True)
