"""`fabricctl doctor`: whether this switch is fit for the agent. It reads the switch itself, so no agent need run."""

import errno
import os
import shutil
from collections.abc import Callable, Iterator
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryFile

import click

from ...config.keys import fingerprint
from ...config.loader import keys_in, settings_in
from ...config.paths import KEY_FILE, SYSLOG_SOCKET
from ...core.api.views import GetSwitch, SwitchView
from ...core.model.config import LocalConfig
from ...core.model.errors import BadInput, Refused
from ...core.model.levels import FIRST_WITH_FRRCFGD, supports_frrcfgd
from ...core.model.reasons import ReasonCode
from ...core.model.text import printable
from ...core.model.types import TCP_PORT, Manager
from ...sonic.db.connect import is_multi_asic, open_database
from ...sonic.db.interface import Database, DatabaseDown, Db, Tables
from ...sonic.firewall import has_control_plane_acls, obstacle_in
from ...sonic.frr import SystemdBgp
from ...sonic.host import sonic_version
from ...sonic.kernel import HostKernel
from ...sonic.observe import TABLES, observe, read_tables
from ...sonic.old_acl import OLD_ROWS
from ...sonic.presets import l2_rows
from ...sonic.status_rows import SWITCH_TABLE
from ..output import output_option, show
from ..target import Target

L3MDEV_ACCEPT = Path("/proc/sys/net/ipv4/tcp_l3mdev_accept")
LOW_DISK = 16 << 20
_FAULTS = ReasonCode.DISK_ERROR.code, ReasonCode.NOT_IN_EFFECT.code


@dataclass(frozen=True)
class Diagnosis:
    check: str
    result: str  # ok, warning or failed
    message: str
    fix: str | None = None


@click.command()
@output_option
@click.pass_obj
def doctor(target: Target, output: str) -> None:
    """Check this switch's files and SONiC setup, and give the fix for each finding. Exits 1 if a check fails."""
    target.local_folder()
    found = diagnose(target)
    show({"checks": found}, output, lambda: "\n".join(map(_line, found)))
    raise SystemExit(1 if any(diagnosis.result == "failed" for diagnosis in found) else 0)


def diagnose(target: Target) -> list[Diagnosis]:
    with closing(open_database()) as database:
        return list(_examine(target, database))


def _line(diagnosis: Diagnosis) -> str:
    colour = {"ok": "green", "warning": "yellow", "failed": "red"}[diagnosis.result]
    line = f"{click.style(diagnosis.result.ljust(8), fg=colour)}{diagnosis.check:<16}{diagnosis.message}"
    return f"{line}\n{'':24}Fix: {diagnosis.fix}" if diagnosis.fix else line


def _examine(target: Target, database: Database) -> Iterator[Diagnosis]:
    yield _key(target)
    settings = LocalConfig()
    try:
        settings = settings_in(target.folder)
        yield Diagnosis("settings", "ok", f"This switch is {'a' if settings.top_spine else 'not a'} top spine.")
    except BadInput as error:
        yield Diagnosis("settings", "failed", str(error), "Correct the file; the agent reloads it by itself.")
    yield _disk(target)
    yield _agent(target)
    yield _bgp()
    yield _syslog()
    try:
        extra = {Db.CONFIG: ("FEATURE", "MGMT_VRF_CONFIG"), Db.APPL: (), Db.STATE: (SWITCH_TABLE,)}
        tables = {
            name: rows for db in extra for name, rows in read_tables(database, db, (*TABLES[db], *extra[db])).items()
        }
        loaded = database.config_loaded()
    except DatabaseDown as error:
        yield Diagnosis("databases", "failed", f"Redis does not answer: {error}", "Run `systemctl start database`.")
        return
    if busy := observe(tables).busy or (None if loaded else "CONFIG_DB is being loaded"):
        yield Diagnosis("databases", "warning", f"The agent waits while {busy}.", "Wait for that to finish.")
    else:
        yield Diagnosis("databases", "ok", "CONFIG_DB is loaded.")
    for check in _SONIC_CHECKS:
        yield check(tables, settings)


def _key(target: Target) -> Diagnosis:
    path, fix = target.folder.path / KEY_FILE, "Run `fabricctl key install` with the fabric's key."
    try:
        keys = keys_in(target.folder)
    except BadInput as error:
        return Diagnosis("key", "failed", str(error), fix)
    if not keys:
        return Diagnosis("key", "failed", "No fabric key is installed.", fix)
    if path.stat().st_mode & 0o077:
        return Diagnosis("key", "failed", "Others can read the key.", f"Run `chmod 600 {path}`.")
    if len(keys) > 1:
        return Diagnosis("key", "warning", "A key rotation was not finished.", "Run `fabricctl key rotate` again.")
    return Diagnosis("key", "ok", f"Key {fingerprint(keys[0])} is installed.")


def _agent(target: Target) -> Diagnosis:
    """Only what is wrong on this switch. `fabricctl status` speaks of the others."""
    try:
        with target.connect() as client:
            me, status = client.ask(GetSwitch(""), SwitchView), client.status()
    except Refused as error:
        return Diagnosis("agent", "failed", str(error), "Start the service, and read its log if it does not stay up.")
    fix = "`fabricctl switch` shows this switch and its ports."
    if me.reason:
        return Diagnosis("agent", "failed" if me.reason.code in _FAULTS else "warning", me.reason.message, fix)
    if own := [each for each in status.problems if each.switch == me.name]:
        return Diagnosis("agent", "warning", own[0].message, fix)
    elsewhere = "" if status.healthy else " `fabricctl status` lists problems on other switches."
    return Diagnosis("agent", "ok", f"It runs, and this switch is ready.{elsewhere}")


def _disk(target: Target) -> Diagnosis:
    folder = next(path for path in (target.folder.path, *target.folder.path.parents) if path.exists())
    try:
        with TemporaryFile(dir=folder, buffering=0) as probe:
            probe.write(bytes(4096))
            os.fsync(probe.fileno())
    except OSError as error:
        fixes = {errno.EROFS: "Check the disk, and remount it for writing.", errno.EACCES: "Run this with sudo."}
        fix = fixes.get(error.errno or 0, "Make room, as with `sonic-installer cleanup`.")
        return Diagnosis("disk", "failed", f"{folder} cannot be written: {error.strerror}.", fix)
    if (free := shutil.disk_usage(folder).free) < LOW_DISK:
        message = f"The disk of {folder} is nearly full, with {free // 1024} kB left."
        return Diagnosis("disk", "warning", message, "Make room, as with `sonic-installer cleanup`.")
    return Diagnosis("disk", "ok", f"{folder} can be written.")


def _bgp() -> Diagnosis:
    try:
        SystemdBgp().running_config()
    except OSError as error:
        return Diagnosis("bgp", "failed", f"FRR does not answer: {error}.", "Run `systemctl restart bgp`.")
    return Diagnosis("bgp", "ok", "FRR answers.")


def _syslog() -> Diagnosis:
    if Path(SYSLOG_SOCKET).exists():
        return Diagnosis("syslog", "ok", f"{SYSLOG_SOCKET} takes the agent's log.")
    return Diagnosis("syslog", "warning", f"There is no {SYSLOG_SOCKET}.", "Start rsyslog and the journal on the host.")


def _platform(tables: Tables, settings: LocalConfig) -> Diagnosis:
    if is_multi_asic():
        return Diagnosis("platform", "failed", "This switch has several ASICs.", "Use a single-ASIC switch.")
    if unsupported := observe(tables).unsupported:
        fix = "Remove that field, then run `config save` and `config reload`."
        return Diagnosis("platform", "failed", f"This switch uses {unsupported}.", fix)
    if observe(tables).bgp_manager is Manager.FRRCFGD and not supports_frrcfgd(sonic_version()):
        fix = "Upgrade SONiC, or remove frr_mgmt_framework_config, then run `config save` and `config reload`."
        return Diagnosis("platform", "failed", f"This switch uses frrcfgd before {FIRST_WITH_FRRCFGD}.", fix)
    if observe(tables).mac is None:
        return Diagnosis("platform", "failed", "DEVICE_METADATA has no valid mac.", "Run `config-setup factory`.")
    return Diagnosis("platform", "ok", "One ASIC, with FRR configured from CONFIG_DB.")


def _preset(tables: Tables, settings: LocalConfig) -> Diagnosis:
    ports = observe(tables).ports
    if not ports:
        fix = (
            "Load the ports: `sonic-cfggen -H -k HWSKU --preset l3 > /etc/sonic/config_db.json`, then `config reload`."
        )
        return Diagnosis("ports", "failed", "CONFIG_DB has no front-panel ports, as in the `empty` preset.", fix)
    if l2_rows(tables) and not settings.take_over:
        fix = "Set take_over = true in agent.toml to let the agent take them out."
        message = "Every port is in Vlan1000, as in the `l2` preset. Cabled as a fabric, that is a layer-2 loop."
        return Diagnosis("ports", "failed", message, fix)
    return Diagnosis("ports", "ok", f"{sum(port.up for port in ports)} of {len(ports)} front-panel ports are up.")


def _features(tables: Tables, settings: LocalConfig) -> Diagnosis:
    for name in ("bgp", "lldp"):
        if "disabled" in tables["FEATURE"].get(name, {}).get("state", ""):
            return Diagnosis(
                "features", "failed", f"{name} is disabled.", f"Run `config feature state {name} enabled`."
            )
    return Diagnosis("features", "ok", "Neither bgp nor lldp is disabled.")


def _firewall(tables: Tables, settings: LocalConfig) -> Diagnosis:
    fix = "Start or resume the agent with its key installed."
    if OLD_ROWS[1][1] in tables["ACL_RULE"]:
        message = "The control-plane rule of release 0.1 is still there. It blocks SSH if no other rule allows that."
        return Diagnosis("firewall", "failed", message, f"{fix} It removes the rule.")
    try:
        obstacle = obstacle_in(HostKernel().ip6tables("-S", "INPUT"))
    except OSError as error:
        return Diagnosis("firewall", "warning", f"It cannot be read: {error}.", "Run this with sudo.")
    if obstacle:
        message = f"`{printable(obstacle, 100)}` in ip6tables may block TCP port {TCP_PORT}."
        return Diagnosis("firewall", "failed", message, f"{fix} It puts a rule of its own first.")
    remote = " Control-plane ACLs must allow it for `fabricctl --host`." if has_control_plane_acls(tables) else ""
    return Diagnosis("firewall", "ok", f"TCP port {TCP_PORT} is open to neighbours.{remote}")


def _management_vrf(tables: Tables, settings: LocalConfig) -> Diagnosis:
    if tables["MGMT_VRF_CONFIG"].get("vrf_global", {}).get("mgmtVrfEnabled", "").lower() != "true":
        return Diagnosis("management-vrf", "ok", "It is off.")
    if not L3MDEV_ACCEPT.exists() or L3MDEV_ACCEPT.read_text().strip() != "1":
        fix = "Run `sysctl -w net.ipv4.tcp_l3mdev_accept=1`."
        return Diagnosis("management-vrf", "warning", "`fabricctl --host` cannot reach this switch through eth0.", fix)
    return Diagnosis("management-vrf", "ok", "It is on; from here, use `ip vrf exec mgmt fabricctl --host ...`.")


def _status_rows(tables: Tables, settings: LocalConfig) -> Diagnosis:
    if tables[SWITCH_TABLE]:
        return Diagnosis("status-rows", "ok", f"STATE_DB has {SWITCH_TABLE}.")
    return Diagnosis("status-rows", "warning", f"STATE_DB has no {SWITCH_TABLE}.", "Start the agent.")


_SONIC_CHECKS: tuple[Callable[[Tables, LocalConfig], Diagnosis], ...] = (
    *(_platform, _preset, _features),
    *(_firewall, _management_vrf, _status_rows),
)
