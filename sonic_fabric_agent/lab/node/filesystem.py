"""A node's view of the files: the machine's own, plus the folders a switch keeps to itself.

The root is a tmpfs into which the machine's folders are bound, so /host and /etc/sonic need no mount point outside.
"""

import os
import shlex
import sys
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path

from ..linux import system_call
from ..packages import ABSENT, PACKAGE
from .environment import COMMANDS
from .login import ACCOUNTS, SCRIPTS

MS_BIND, MS_MOVE, MS_REC = 0x1000, 0x2000, 0x4000

KEPT = ("host", "etc/sonic", "var/log")  # on the node's disk
EMPTY = ("proc", "sys", "run", "etc/frr", "etc/lldpd.d", "var/lib/frr", "var/tmp/frr")
FILES = {"etc/hosts": "127.0.0.1 localhost\n::1 localhost\n", "etc/resolv.conf": ""}  # no name server to wait for

ENTRY_POINTS = {
    "fabricctl": ("sonic_fabric_agent.cli.main", "main"),
    "sonic-fabric-agent": ("sonic_fabric_agent.daemon.main", "main"),
    "systemctl": (f"{__package__}.commands", "systemctl"),
    "config": (f"{__package__}.commands", "config"),
}
_UNLESS_ABSENT = f'[ -e /{ABSENT} ] && echo "${{0##*/}}: command not found" >&2 && exit 127\n'


@dataclass(frozen=True)
class Additions:
    folders: Mapping[str, Path] = field(default_factory=dict)  # each shows that folder of the machine
    scripts: Mapping[str, str] = field(default_factory=dict)
    hidden: tuple[str, ...] = ()  # new files in the folder of one are the node's own


def enter_own_root(disk: Path, more: Additions) -> None:
    root = disk / "root"
    root.mkdir(exist_ok=True)
    _mount("node", root, "tmpfs", options="mode=755")
    own = (*KEPT, *EMPTY, *FILES, *ACCOUNTS, *more.folders, *more.scripts, *more.hidden)
    _mirror(Path("/"), root, {Path("/", path) for path in own})
    for folder, source in more.folders.items():
        (root / folder).mkdir(parents=True)
        _mount(source, root / folder, flags=MS_BIND)
    for file, text in more.scripts.items():
        (root / file).write_text(text)
        (root / file).chmod(0o755)
    for folder in (*KEPT, *EMPTY):
        (root / folder).mkdir(parents=True, exist_ok=True)
    for file, text in FILES.items():
        (root / file).write_text(text)
    for file, line in ACCOUNTS.items():
        (root / file).write_text((Path("/", file).read_text() if file == "etc/passwd" else "") + line)
    (root / "var/tmp/frr").chmod(0o1777)
    for folder in KEPT:
        (disk / folder).mkdir(parents=True, exist_ok=True)
        _mount(disk / folder, root / folder, flags=MS_BIND)
    _mount("proc", root / "proc", "proc")
    _mount("sysfs", root / "sys", "sysfs")
    os.chdir(root)
    _mount(".", "/", flags=MS_MOVE)
    os.chroot(".")


def install_commands() -> None:
    """Commands that work wherever the package is installed, and whether or not that is on PATH."""
    Path(COMMANDS).mkdir(parents=True)
    for name, (module, function) in ENTRY_POINTS.items():
        code = f"sys.argv[0] = {name!r}; from {module} import {function}; sys.exit({function}())"
        # Not by PYTHONPATH, which the lab's own commands would inherit from the agent.
        packaged = not module.startswith(str(__package__))
        code = f"import sys; sys.path.insert(0, '/{PACKAGE}'); {code}" if packaged else f"import sys; {code}"
        preamble = _UNLESS_ABSENT if packaged else ""
        command = shlex.join([sys.executable, "-P", "-c", code])
        _install(name, f'{preamble}exec {command} "$@"')
    for name, script in SCRIPTS.items():
        _install(name, script)
    if Path("/usr/bin/dpkg").exists():  # whatever PATH says, nothing may be installed on the machine
        _mount(Path(COMMANDS, "dpkg"), "/usr/bin/dpkg", flags=MS_BIND)


def _install(name: str, script: str) -> None:
    Path(COMMANDS, name).write_text(f"#!/bin/sh\n{script}\n")
    Path(COMMANDS, name).chmod(0o755)


def _mirror(source: Path, root: Path, own: set[Path]) -> None:
    above_own = {parent for path in own for parent in path.parents}
    for entry in source.iterdir():
        copy = root / entry.relative_to("/")
        try:
            if entry in own:
                continue
            if entry in above_own:
                copy.mkdir()
                copy.chmod(entry.stat().st_mode)
                _mirror(entry, root, own)
            elif entry.is_symlink():
                copy.symlink_to(entry.readlink())
            else:
                (copy.mkdir if entry.is_dir() else copy.touch)()
                _mount(entry, copy, flags=MS_BIND | MS_REC)
        except FileNotFoundError:
            continue  # removed from the machine since it was listed


def _mount(source: Path | str, target: Path | str, kind: str = "", flags: int = 0, options: str = "") -> None:
    system_call("mount", os.fsencode(source), os.fsencode(target), kind.encode(), flags, options.encode())
