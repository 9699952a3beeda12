"""`fabricctl doctor`: whether this switch is fit for the agent. It reads the switch itself, so no agent need run."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path

import click

from ...config.keys import fingerprint
from ...config.loader import keys_in, settings_in
from ...config.paths import KEY_FILE, SYSLOG_SOCKET
from ...core.model.config import LocalConfig
from ...core.model.errors import BadInput, Refused
from ...core.model.types import TCP_PORT
from ...sonic.db.connect import is_multi_asic, open_database
from ...sonic.db.interface import Database, DatabaseDown, Db, Tables
from ...sonic.firewall import OPENING, drops_by_default
from ...sonic.observe import TABLES, observe
from ...sonic.presets import l2_rows
from ...sonic.status_rows import SWITCH_TABLE
from ..output import output_option, show
from ..target import Target

L3MDEV_ACCEPT = Path("/proc/sys/net/ipv4/tcp_l3mdev_accept")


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
    database = open_database()
    try:
        found = list(examine(target, database))
    finally:
        database.close()
    show({"checks": found}, output, lambda: "\n".join(map(_line, found)))
    raise SystemExit(1 if any(diagnosis.result == "failed" for diagnosis in found) else 0)


def _line(diagnosis: Diagnosis) -> str:
    colour = {"ok": "green", "warning": "yellow", "failed": "red"}[diagnosis.result]
    line = f"{click.style(diagnosis.result.ljust(8), fg=colour)}{diagnosis.check:<16}{diagnosis.message}"
    return f"{line}\n{'':24}Fix: {diagnosis.fix}" if diagnosis.fix else line


def examine(target: Target, database: Database) -> Iterator[Diagnosis]:
    yield _key(target)
    settings = LocalConfig()
    try:
        settings = settings_in(target.folder)
        yield Diagnosis("settings", "ok", f"This switch is {'a' if settings.top_spine else 'not a'} top spine.")
    except BadInput as error:
        yield Diagnosis("settings", "failed", str(error), "Correct the file; the agent reloads it by itself.")
    yield _agent(target)
    yield _syslog()
    try:
        extra = {Db.CONFIG: ("FEATURE", "MGMT_VRF_CONFIG"), Db.APPL: (), Db.STATE: (SWITCH_TABLE,)}
        tables = {name: rows for db in Db for name, rows in database.read(db, (*TABLES[db], *extra[db])).items()}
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
    try:
        with target.connect() as client:
            status = client.status()
    except Refused as error:
        return Diagnosis("agent", "failed", str(error), "Start the service, and read its log if it does not stay up.")
    if status.healthy:
        return Diagnosis("agent", "ok", "It runs, and the fabric is healthy.")
    return Diagnosis("agent", "warning", status.problems[0].message, "Run `fabricctl status` for all that is waiting.")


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
    if observe(tables).mac is None:
        return Diagnosis("platform", "failed", "DEVICE_METADATA has no valid mac.", "Run `config-setup factory`.")
    return Diagnosis("platform", "ok", "One ASIC, with FRR configured by bgpcfgd.")


def _preset(tables: Tables, settings: LocalConfig) -> Diagnosis:
    ports = observe(tables).ports
    if not ports:
        fix = (
            "Load the ports: `sonic-cfggen -H -k HWSKU --preset l3 > /etc/sonic/config_db.json`, then `config reload`."
        )
        return Diagnosis("ports", "failed", "CONFIG_DB has no front-panel ports, as in the `empty` preset.", fix)
    if l2_rows(tables) and not settings.take_over:
        fix = "Set take_over = true in agent.toml to let the agent take them out."
        return Diagnosis("ports", "failed", "Every port is in Vlan1000, as in the `l2` preset.", fix)
    return Diagnosis("ports", "ok", f"{sum(port.up for port in ports)} of {len(ports)} front-panel ports are up.")


def _features(tables: Tables, settings: LocalConfig) -> Diagnosis:
    for name in ("bgp", "lldp"):
        if "disabled" in tables["FEATURE"].get(name, {}).get("state", ""):
            return Diagnosis(
                "features", "failed", f"{name} is disabled.", f"Run `config feature state {name} enabled`."
            )
    return Diagnosis("features", "ok", "Neither bgp nor lldp is disabled.")


def _firewall(tables: Tables, settings: LocalConfig) -> Diagnosis:
    opened = all(key in tables[table] for table, key in OPENING)
    if opened == drops_by_default(tables):
        how = "is opened to neighbours by ACL table FABRIC_AGENT" if opened else "is open: no control-plane rule exists"
        return Diagnosis("firewall", "ok", f"TCP port {TCP_PORT} {how}.")
    if opened:
        fix = "Start or resume the agent, which removes it, or run `acl-loader delete FABRIC_AGENT`."
        return Diagnosis("firewall", "failed", "FABRIC_AGENT is the only control-plane rule, which blocks SSH.", fix)
    fix = "Start or resume the agent with its key installed; it adds a rule of its own."
    return Diagnosis("firewall", "failed", f"Control-plane rules block TCP port {TCP_PORT}.", fix)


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
