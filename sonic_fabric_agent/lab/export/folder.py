"""The exported lab's files. Its scripts are the same for every topology, and read the rest as data."""

import json
import shutil
from pathlib import Path

import yaml

from ...cabling.model import Node
from ...config.paths import KEY_FILE, SETTINGS_FILE
from ...core.model.errors import BadInput
from ...core.model.text import printable
from ..provision import settings_text
from .plan import CONTAINER, Plan

SCRIPTS = Path(__file__).with_name("scripts")
SOURCE = Path(__file__).parents[2]
TOPOLOGY = "fabric.clab.yml"


def write_lab(folder: Path, plan: Plan, package: Path, key: str) -> None:
    """Makes the folder, which must not exist. If that fails halfway, nothing is left."""
    name = printable(str(folder), 1024)
    if ":" in str(folder.resolve()):
        raise BadInput(f"{name}: containerlab cannot mount a path with ':' in it. Pick another --folder.")
    try:
        folder.mkdir(mode=0o700, parents=True)
    except FileExistsError:
        raise BadInput(f"{name} exists, and may hold a fabric's key. Remove it, or pick another --folder.") from None
    except OSError as error:
        raise BadInput(f"{name} cannot be made ({error.strerror}). Pick another --folder.") from None
    try:
        _fill(folder, plan, package, key)
    except BaseException:
        shutil.rmtree(folder)
        raise


def _fill(folder: Path, plan: Plan, package: Path, key: str) -> None:
    common = folder / "common"
    _write(folder / TOPOLOGY, yaml.safe_dump(plan.document(), sort_keys=False, default_flow_style=None))
    _write(folder / "prefix", f"clab-{plan.name}\n")
    _write(folder / "servers", "".join(f"{a.node} {a.port} {b.node} {b.port}\n" for a, b in plan.server_links()))
    _write(common / KEY_FILE, key, 0o600)
    shutil.copyfile(package, common / "agent.deb")
    for script in (SCRIPTS / "run", SCRIPTS / "address-servers"):
        _write(folder / script.name, script.read_text(), 0o755)
    for script in (SCRIPTS / "install", *(SCRIPTS / plan.kind).iterdir()):
        _write(common / script.name, script.read_text(), 0o755)
    for switch in plan.switches:
        _write(folder / "switches" / switch.name / SETTINGS_FILE, settings_text(plan.topology, switch))
        _write(folder / "switches" / switch.name / "config_db.json", _config(plan, switch))
    if plan.kind == CONTAINER:
        _write(folder / "image/Dockerfile", (SCRIPTS / "Dockerfile").read_text().replace("@IMAGE@", plan.image))
        # The package leaves out the lab, whose stand-ins the container needs.
        shutil.copytree(SOURCE, common / "python" / SOURCE.name, ignore=shutil.ignore_patterns("__pycache__"))


def _config(plan: Plan, switch: Node) -> str:
    """Merged into the factory's. The container's ports start shut down, which the agent would respect."""
    config = {
        "DEVICE_METADATA": {"localhost": {"hostname": switch.hostname}},
        "PORT": {port: {"admin_status": "up"} for port in plan.ports(switch)},
    }
    return json.dumps({table: rows for table, rows in config.items() if rows}, indent=4) + "\n"


def _write(path: Path, text: str, mode: int = 0o644) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    path.touch(mode)
    path.write_text(text)
