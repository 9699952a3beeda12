"""A Debian with a real systemd and Redis, no network, and stand-ins for SONiC's units (the folder `sonic`)."""

import json
import os
import shutil
import signal
import subprocess
import tomllib
from contextlib import contextmanager
from functools import cache
from pathlib import Path

from sonic_fabric_agent.cabling.model import leaf_spine
from sonic_fabric_agent.lab.factory import factory_config
from sonic_fabric_agent.lab.node.database import LAYOUT
from tests.lab.helpers import TIMEOUT, eventually

ROOT = Path(__file__).parents[3]
VERSION = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]["version"]
NATIVE = subprocess.check_output(["dpkg", "--print-architecture"], text=True).strip()
SUITES = ("bookworm", "trixie")  # Debian 12 and 13
IN_SONIC = ("dbus", "iproute2", "iptables", "iputils-ping", "python3", "redis-server", "systemd-sysv")
PATH = "/usr/local/bin:/usr/sbin:/usr/bin"


def deb(architecture=NATIVE):
    return ROOT / f"dist/sonic-fabric-agent_{VERSION}_{architecture}.deb"


@cache
def debian_root(suite, *more):
    command = [ROOT / "packaging/debian-root", suite, *IN_SONIC, *more]
    return subprocess.check_output(command, text=True).strip()


class Machine:
    def __init__(self, folder, suite, *packages):
        self.root, self.bus = folder / suite, folder / f"{suite}-dbus"
        self._console = folder / f"{suite}.log"
        self._nspawn = self._init = None
        self.bus.mkdir()
        subprocess.run(["cp", "-a", debian_root(suite, *packages), self.root], check=True)
        shutil.copytree(Path(__file__).with_name("sonic"), self.root, dirs_exist_ok=True)
        shutil.copy(deb(), self.root / "root/agent.deb")
        (self.root / "host").mkdir()
        units = self.root / "etc/systemd/system"
        (units / "multi-user.target.wants/redis-server.service").unlink()
        (units / "multi-user.target.wants/sonic.target").symlink_to("../sonic.target")
        self.write("/etc/sonic/database_config.json", json.dumps(LAYOUT))
        self.write("/etc/sonic/factory.redis", _factory_commands())

    @property
    def pid(self):
        return self._init

    def write(self, path, text):
        file = self.root / path.lstrip("/")
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_text(text)
        return file

    def boot(self):
        with self._console.open("ab") as console:
            self._nspawn = subprocess.Popen(
                [
                    *("systemd-nspawn", "--private-network", "--register=no", "--keep-unit", "--boot"),
                    *("--link-journal=no", f"--directory={self.root}", f"--bind={self.bus}:/run/dbus"),
                ],
                stdin=subprocess.DEVNULL,
                stdout=console,
                stderr=console,
            )
        self._init = eventually(self._find_init)
        eventually(lambda: self.attempt("systemctl is-active bgp").stdout, "active\n")

    def power_off(self):
        if self._nspawn and self._nspawn.poll() is None:
            os.kill(self._init or self._nspawn.pid, signal.SIGKILL)
            self._nspawn.wait(TIMEOUT)
        self._nspawn = self._init = None

    def attempt(self, script):
        command = ["nsenter", f"--target={self._init}", "--all", "sh", "-ec", script]
        return subprocess.run(
            command, env={"PATH": PATH}, stdin=subprocess.DEVNULL, capture_output=True, text=True, timeout=TIMEOUT
        )

    def run(self, script):
        done = self.attempt(script)
        assert done.returncode == 0, done
        return done.stdout.strip()

    def _find_init(self):
        assert self._nspawn.poll() is None, self._console.read_text(errors="replace")
        found = subprocess.run(["pgrep", "-P", str(self._nspawn.pid), "-x", "systemd"], capture_output=True)
        return int(found.stdout or 0)


@contextmanager
def machine(folder, suite, *packages):
    """Not booted yet. It is removed afterwards."""
    made = Machine(folder, suite, *packages)
    try:
        yield made
    finally:
        if made._init:
            print(made.attempt("journalctl --no-pager --lines=60").stdout)  # pytest shows it if the test failed
        made.power_off()
        shutil.rmtree(made.root)


def _factory_commands():
    lines = ["FLUSHDB"]
    for table, rows in factory_config(leaf_spine(1, 1).nodes["spine1"]).items():
        for key, row in rows.items():
            fields = " ".join(f"{name} '{value}'" for name, value in (row or {"NULL": "NULL"}).items())
            lines.append(f"HSET {table}|{key} {fields}")
    return "\n".join([*lines, "SET CONFIG_DB_INITIALIZED 1\n"])
