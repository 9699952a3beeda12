"""What `fabric-lab export` checks and prints."""

import shlex
import shutil
import subprocess
from importlib.metadata import version
from pathlib import Path

import click

from ...cabling.files import read_text
from ...config.keys import format_keys, new_key, parse_keys
from ...core.model.errors import BadInput
from ...core.model.text import printable
from .folder import TOPOLOGY, write_lab
from .plan import CONTAINER, Plan

PACKAGE = "sonic-fabric-agent"
DEB_MAGIC = b"!<arch>\ndebian-binary"


def export(plan: Plan, folder: Path, package: Path | None, key_file: Path | None) -> None:
    package = package or Path(f"dist/{PACKAGE}_{version(PACKAGE)}_amd64.deb")
    _check_package(package)
    keys = parse_keys(read_text(key_file), printable(str(key_file), 1024)) if key_file else [new_key()]
    write_lab(folder, plan, package, format_keys(keys))
    for warning in plan.warnings():
        click.echo(f"warning: {warning}", err=True)
    click.echo(f"Wrote lab '{plan.name}'. Start it with:")
    for step in steps(plan, folder.absolute()):
        click.echo(f"  sudo {shlex.join(step)}")


def steps(plan: Plan, folder: Path) -> list[list[str]]:
    """The commands that start an exported lab."""
    build = [["docker", "build", "--tag", plan.running_image, str(folder / "image")]] if plan.kind == CONTAINER else []
    address = [[str(folder / "address-servers")]] if plan.server_links() else []
    return [*build, ["containerlab", "deploy", "--topo", str(folder / TOPOLOGY)], *address]


def _check_package(package: Path) -> None:
    name, fix = printable(str(package), 1024), "Run 'make deb', and give its amd64 file with --package."
    try:
        with package.open("rb") as file:
            start = file.read(len(DEB_MAGIC))
    except OSError as error:
        raise BadInput(f"{name}: cannot be read ({error.strerror}). {fix}") from None
    if start != DEB_MAGIC:
        raise BadInput(f"{name}: this is not a Debian package. {fix}")
    if shutil.which("dpkg-deb"):
        show = ["dpkg-deb", "--showformat=${Package} for ${Architecture}", "--show", str(package.absolute())]
        found = subprocess.run(show, capture_output=True, text=True, errors="replace").stdout or "damaged"
        if found != f"{PACKAGE} for amd64":
            raise BadInput(f"{name}: this package is {printable(found)}. {fix}")
