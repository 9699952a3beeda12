"""The extension's image, as the agent of a lab switch.

No Docker runs here. The image's files are entered with the manifest's mounts and Docker's default capabilities. A lab
switch has no systemd, so a machine lends its own, and passes `vtysh` and the bgp unit's starts on to the switch.
"""

import json
import re
import shlex
import socketserver
import subprocess
import sys
import tarfile
import threading
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import pytest

from sonic_fabric_agent.cabling.model import leaf_spine
from tests.lab.helpers import AGENT, TIMEOUT, bgp_starts, eventually, loopback, new_lab, reaches
from tests.packaging.test_extension import EXTENSION, NO_PARSER, PLUGINS

from .machine import ROOT, SUITES, VERSION, machine

IMAGE = ROOT / "dist/docker-sonic-fabric-agent.gz"
DOCKER_CAPABILITIES = (
    "-all,+audit_write,+chown,+dac_override,+fowner,+fsetid,+kill,+mknod,+net_bind_service,+net_raw,"
    "+setfcap,+setgid,+setpcap,+setuid,+sys_chroot"
)
PASS_ON = """#!/usr/bin/python3
import json, socket, sys
with socket.socket(socket.AF_UNIX) as lab:
    lab.connect("/run/dbus/lab")
    lab.sendall(json.dumps(sys.argv[1:]).encode() + b"\\n")
    status, output = json.load(lab.makefile())
print(output, end="")
sys.exit(status)
"""
SYSLOG = """
import socket
with socket.socket(type=socket.SOCK_DGRAM) as listener:
    listener.bind(("127.0.0.1", 514))
    print("listening", flush=True)
    print(listener.recv(4096).decode())
"""


@dataclass
class Image:
    root: Path
    config: dict
    tags: list

    @property
    def manifest(self):
        return json.loads(self.config["Labels"]["com.azure.sonic.manifest"])

    def command(self, host, *command):
        """For the switch to run. SONiC mounts /var/run/redis into every container."""
        volumes = [volume.split(":")[:2] for volume in self.manifest["container"]["volumes"]]
        script = []
        for source, target in [*volumes, ("/var/run/redis",) * 2, ("/dev",) * 2, ("/proc",) * 2]:
            inside = f"{self.root}{target.replace('/var/run', '/run')}"
            script += [
                f"mkdir -p {inside} {source}",
                f"mount --bind {host.bus if 'dbus' in source else source} {inside}",
            ]
        enter = ["setpriv", f"--bounding-set={DOCKER_CAPABILITIES}", "chroot", str(self.root), "env", "-i"]
        script.append("exec " + shlex.join([*enter, *self.config["Env"], "SYSLOG_TARGET_IP=127.0.0.1", *command]))
        return "unshare", "--mount", "sh", "-ec", "\n".join(script)


@pytest.fixture(scope="module")
def image(tmp_path_factory):
    archive, root = tmp_path_factory.mktemp("archive"), tmp_path_factory.mktemp("image")
    with tarfile.open(IMAGE) as packed:
        packed.extractall(archive)
    (index,) = json.loads((archive / "manifest.json").read_text())
    for layer in index["Layers"]:
        subprocess.run(["tar", "-C", root, "-xf", archive / layer], check=True)
    root.chmod(0o755)  # as a container's is
    return Image(root, json.loads((archive / index["Config"]).read_text())["config"], index["RepoTags"])


def test_the_label_holds_the_manifest_and_the_plugins_are_where_it_says(image):
    assert image.manifest == json.loads((EXTENSION / "manifest.json").read_text().replace("@VERSION@", VERSION))
    assert [tag.rpartition("/")[2] for tag in image.tags] == [f"docker-sonic-fabric-agent:{VERSION}"]
    for command in ("show", "config"):
        plugin = image.root / image.manifest["cli"][command].lstrip("/")
        assert plugin.read_text() == PLUGINS[command].read_text()


def test_sonic_reads_the_file():
    metadata = pytest.importorskip("sonic_package_manager.metadata", reason=NO_PARSER)
    package = metadata.MetadataResolver(None, None).from_tarball(str(IMAGE)).manifest["package"]
    assert (package["name"], str(package["version"])) == ("fabric-agent", VERSION)


@contextmanager
def lending_systemd(host, lab, switch):
    class PassOn(socketserver.StreamRequestHandler):
        def handle(self):
            done = lab.run(switch, *json.loads(self.rfile.readline()))
            self.wfile.write(json.dumps([done.returncode, done.stdout + done.stderr]).encode())

    host.write("/usr/local/bin/on-switch", PASS_ON).chmod(0o755)
    host.write("/usr/local/bin/vtysh", '#!/bin/sh\nexec on-switch vtysh "$@"\n')
    host.write("/usr/local/bin/start-bgp", "#!/bin/sh\nexec on-switch systemctl restart bgp\n")
    with socketserver.ThreadingUnixStreamServer(str(host.bus / "lab"), PassOn) as server:
        threading.Thread(target=server.serve_forever).start()
        try:
            yield
        finally:
            server.shutdown()


@contextmanager
def running(lab, switch, *command, **options):
    with subprocess.Popen(lab.command(switch, *command), **options) as process:
        try:
            yield process
        finally:
            process.kill()


def show_without_docker(lab, *arguments):
    code = f"import os, runpy; run = runpy.run_path('{PLUGINS['show']}')['run']; os.setuid(1000); run(*{arguments})"
    return lab.run("leaf1", "env", "PATH=/bin", sys.executable, "-c", code)


@pytest.mark.parametrize("suite", SUITES)
def test_the_image_brings_a_factory_switch_into_the_fabric(image, suite, tmp_path_factory):
    with machine(tmp_path_factory.mktemp("host"), suite) as host, new_lab() as lab:
        host.boot()
        host.run("systemctl restart bgp; systemctl restart bgp")  # which uses up its start limit
        lab.create(leaf_spine(1, 1))
        lab.start("leaf1")
        lab.systemctl("leaf1", "stop", AGENT)  # alone, it has had no lease
        lab.start("spine1")

        with (
            lending_systemd(host, lab, "leaf1"),
            running(lab, "leaf1", sys.executable, "-c", SYSLOG, stdout=subprocess.PIPE, text=True) as syslog,
        ):
            assert syslog.stdout.readline() == "listening\n"
            with running(lab, "leaf1", *image.command(host, *image.config["Entrypoint"])):

                def states():
                    shown = lab.run("leaf1", *image.command(host, "fabricctl", "switches", "-o", "json")).stdout
                    return {switch["name"]: switch["state"] for switch in json.loads(shown or "{}").get("switches", ())}

                eventually(lambda: bgp_starts(lab, "leaf1"), 2)
                eventually(states, {"spine1": "ready", "leaf1": "ready"})
                eventually(lambda: reaches(lab, "leaf1", loopback(lab, "spine1")))
                assert bgp_starts(lab, "leaf1") == 2
                assert "spine1" in show_without_docker(lab, "switches").stdout
                assert "Run it with sudo" in show_without_docker(lab, "drain", "--yes").stderr
                logged = syslog.communicate(timeout=TIMEOUT)[0]
                assert re.match(r"<(28|30)>sonic-fabric-agent\[", logged)  # facility daemon: warning or info
        assert "fabric-agent-run" not in host.run("journalctl --no-pager")
