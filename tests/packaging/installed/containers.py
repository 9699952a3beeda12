"""Stand-ins for the commands `docker` and `containerlab`, which run an exported sonic-vs lab in a namespace lab.

A switch's container is a Debian with FRR under supervisord, entered by chroot on a lab switch. That switch keeps only
its Redis, ports and intfmgrd, as docker-sonic-vs has those. The roots are kept in $CONTAINERS.
"""

import json
import os
import shlex
import shutil
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import yaml

from sonic_fabric_agent.cabling.containerlab import read_containerlab
from sonic_fabric_agent.lab.lab import Lab

from .machine import PATH, debian_root

PACKAGES = ("frr", "iproute2", "openssh-server", "procps", "sshpass", "sudo", "supervisor")  # for the VM too
SUPERVISOR = "[program:start.sh]\ncommand=sleep 3\nautorestart=false\n" + "".join(
    f"[program:{name}]\ncommand=/usr/lib/frr/{name} -A 127.0.0.1\nautostart=false\nautorestart=false\n"
    for name in ("zebra", "staticd", "bgpd")
)


def place(name):
    return Path(os.environ["CONTAINERS"], name)


def build(tag, context):
    root = place(tag)
    subprocess.run(["cp", "-a", debian_root("bookworm", *PACKAGES), root], check=True)
    shutil.copytree(Path(__file__).with_name("sonic") / "usr", root / "usr", dirs_exist_ok=True)
    (root / "usr/local/bin/vtysh").unlink()  # there is a real one
    (root / "etc/frr/frr.conf").unlink()
    (root / "etc/supervisor/conf.d/sonic.conf").write_text(SUPERVISOR)
    (root / "usr/sbin/policy-rc.d").touch(0o755)  # as in Docker's Debian: installing a daemon does not start it
    (root / "usr/sbin/policy-rc.d").write_text("#!/bin/sh\nexit 101\n")
    for line in Path(context, "Dockerfile").read_text().splitlines():
        if line.startswith("RUN "):
            subprocess.run(["chroot", root, "env", f"PATH={PATH}", "sh", "-c", line.removeprefix("RUN ")], check=True)


def deploy(file):
    document, topology = yaml.safe_load(file.read_text()), read_containerlab(file)
    lab = Lab(document["name"])
    lab.create(topology)

    def start(name):
        entry, container = document["topology"]["nodes"][name], f"clab-{lab.name}-{name}"
        if entry["kind"] == "linux":
            lab.start(name)
            lab.systemctl(name, "stop", "lldpd")
            place(f"{container}.json").write_text(json.dumps(lab.command(name)))
            return
        boot_bare(lab, topology.nodes[name])
        subprocess.run(["cp", "-a", place(entry["image"]), place(container)], check=True)
        binds = [
            (file.parent / source, target, mode) for source, target, mode in (b.split(":") for b in entry["binds"])
        ]
        place(f"{container}.json").write_text(json.dumps(lab.command(name, *entering(place(container), binds))))
        for command in ("install -d -o frr -g frr /run/frr", "supervisord", *entry.get("exec", ())):
            subprocess.run([*way_into(container), *shlex.split(command)], stdin=subprocess.DEVNULL, check=True)

    with ThreadPoolExecutor() as pool:
        list(pool.map(start, topology.nodes))


def boot_bare(lab, switch):
    """With the container's factory configuration: a MAC, and ports that are shut down."""
    saved = lab.folder.saved_config(switch.name)
    ports = {name: row | {"admin_status": "down"} for name, row in json.loads(saved.read_text())["PORT"].items()}
    saved.write_text(json.dumps({"DEVICE_METADATA": {"localhost": {"mac": switch.mac}}, "PORT": ports}))
    (lab.agent_folder(switch.name) / "fabric.key").unlink()
    lab.start(switch.name)
    for unit in ("sonic-fabric-agent", "bgp", "lldp"):
        lab.systemctl(switch.name, "stop", unit)


def entering(root, binds):
    script = []
    for source, target, mode in [*binds, *((path, path, "rw") for path in ("/run/redis", "/dev", "/proc", "/sys"))]:
        script += [f"mkdir -p {root}{target}", f"mount --bind -o {mode} {source} {root}{target}"]
    script.append(f'exec chroot {root} env -i PATH={PATH} "$@"')
    return "unshare", "--mount", "sh", "-ec", "\n".join(script), "sh"


def way_into(container):
    return json.loads(place(f"{container}.json").read_text())


if __name__ == "__main__":
    match sys.argv[1:]:
        case "docker", "build", "--tag", tag, context:
            build(tag, context)
        case "docker", "exec", "--interactive", container, *command:
            os.execvp("nsenter", [*way_into(container), *command])
        case "containerlab", "deploy", "--topo", file:
            deploy(Path(file))
        case "containerlab", "destroy", "--cleanup", "--topo", file:
            Lab(yaml.safe_load(Path(file).read_text())["name"]).down()
        case _:
            sys.exit(f"There is no stand-in for: {shlex.join(sys.argv[1:])}")
