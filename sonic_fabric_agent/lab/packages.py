"""Which release a switch runs: the lab's own, a copy of another source checkout, or none."""

import shutil
import tomllib
from pathlib import Path

from ..core.model.errors import BadInput
from ..core.model.text import printable

PACKAGE = "host/agent-package"  # on a switch's disk. If it is there, it comes first on Python's path
ABSENT = f"{PACKAGE}/absent"
_NAME = "sonic_fabric_agent"


def version_in(checkout: Path) -> str:
    """Raises BadInput if this is not a checkout of the project."""
    try:
        version = str(tomllib.loads((checkout / "pyproject.toml").read_text())["project"]["version"])
    except (OSError, ValueError, KeyError, TypeError):
        version = ""
    if not (version and (checkout / _NAME / "daemon/main.py").is_file()):
        fix = "Name a folder that has pyproject.toml and sonic_fabric_agent/."
        raise BadInput(f"{printable(str(checkout))} is not a source checkout of sonic-fabric-agent. {fix}")
    return version


def install(disk: Path, checkout: Path | None) -> None:
    """None is the lab's own release."""
    shutil.rmtree(disk / PACKAGE, ignore_errors=True)
    if checkout:
        shutil.copytree(checkout / _NAME, disk / PACKAGE / _NAME, ignore=shutil.ignore_patterns("lab"))
        metadata = disk / PACKAGE / f"{_NAME}.dist-info"  # or it would report the lab's version
        metadata.mkdir()
        (metadata / "METADATA").write_text(f"Name: sonic-fabric-agent\nVersion: {version_in(checkout)}\n")


def leave_out(disk: Path) -> None:
    (disk / PACKAGE).mkdir(parents=True)
    (disk / ABSENT).touch()


def is_installed(disk: Path) -> bool:
    return not (disk / ABSENT).exists()
