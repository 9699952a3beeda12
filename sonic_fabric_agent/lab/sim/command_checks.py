"""Promises 8 and 9 as checks: commands against their previews, and `status` against who can reach whom."""

import re

from ...cabling.model import End
from ...config.loader import read_settings
from ...config.paths import SETTINGS_FILE
from ...core.api import requests
from ...core.api.requests import Report
from ...core.api.views import GetStatus
from ...core.model.site import Role, Site
from ...core.topology.service import OUTAGES
from .invariants import Broken
from .operator import Attempt
from .traffic import OUTSIDE, cut_off, is_leaf
from .world import World

Rows = dict[tuple[str, str], dict[str, str]]  # by switch, and table with key
_BARE_INTERFACE = re.compile(r"INTERFACE\|\w+")
_GIVING_UP_A_RACK = requests.Drain, requests.Unconfigure, requests.Remove, requests.Replace, requests.Restore
_GIVING_UP_A_PORT = requests.RemoveEdge, requests.ExcludePort, requests.ReleasePort, requests.ApplySite


class CommandChecks:
    def __init__(self, world: World) -> None:
        self.world = world

    def check_done(self, attempt: Attempt) -> None:
        """At the moment of "Done", the rows are as the preview listed them."""
        report, name = attempt.outcome, getattr(attempt.command, "switch", "")
        if not isinstance(report, Report) or report.pending:
            return
        rows = self.rows()
        for line in report.lines:
            if head := re.match(r"These rows change on (\w+)", line):
                name = head[1]
            elif name and (change := re.match(r"  ([-+~]) (\S+)(.*)", line)):
                actual = rows.get((name, change[2]))
                fields = dict(re.findall(r"(\w+)=(\S+)", change[3]) if change[2].startswith("PORT|") else ())
                if (actual is None) != (change[1] == "-") or not fields.items() <= (actual or {}).items():
                    raise Broken(8, f"{attempt.command} is done, but {change[2]} on {name} is not as its preview said")
        if isinstance(site := attempt.command, requests.ApplySite):
            self._check_roles(site.site)

    def _check_roles(self, site: Site) -> None:
        """No excluded port has an address, and every edge has its own."""
        for entry in (entry for entry in site.switches if not entry.is_glob):
            switch = self.world.switches[entry.name]
            config = read_settings(switch.disk.read(SETTINGS_FILE) or b"")
            agent, rows = self.world.agents()[entry.name], switch.database.config
            cycle = agent.view.cycle
            if (
                config.paused
                or config.unconfigured
                or not agent.record.lease
                or not cycle
                or cycle.local_state.released
            ):
                continue
            for rule in (rule for rule in entry.ports if rule.ports not in config.shut_ports):
                found = {key.partition("|")[2] for key in rows["INTERFACE"] if key.startswith(f"{rule.ports}|")}
                if rule.role in (Role.EXCLUDED, Role.EDGE) and found != {peer.address for peer in rule.peers}:
                    raise Broken(
                        8, f"the site is applied, but {entry.name}:{rule.ports} is {rule.role} and has {found}"
                    )

    def check_health(self) -> None:
        is_wanted = not all(map(self._is_excluded, self.far_ends_of("server")))
        lost = cut_off(self.world, self.clients() | ({"server1"} if is_wanted else set()))
        for name in self.world.agents():
            status = self.world.ask(name, GetStatus())
            if lost and status.healthy:
                raise Broken(9, f"{name} calls the fabric healthy, but nothing reaches {lost[0]}")
        # A router whose edge was removed passes for a server, of which the rows tell nothing.
        outages = [each for each in status.problems if each.code in OUTAGES and not each.message.startswith("router")]
        if outages and not lost and len(self.clients()) > 2 and status.switches_ready == len(self.world.switches):
            raise Broken(9, f"traffic flows, but {name} says: {outages[0].message}")

    def _is_excluded(self, end: End) -> bool:
        cycle = self.world.agents()[end.node].view.cycle
        return cycle is not None and end.port in cycle.excluded

    def clients(self) -> set[str]:
        """The leaves in service, and the outside if an edge is declared on a port that is the agent's."""
        found = set()
        for name, switch in self.world.switches.items():
            has_lease = any("|100." in key for key in switch.database.config["LOOPBACK_INTERFACE"])
            found |= {name} if is_leaf(name) and has_lease and not switch.is_shifted else set()
            config = read_settings(switch.disk.read(SETTINGS_FILE) or b"")
            cycle = self.world.agents()[name].view.cycle
            edges = cycle.ports_declared(Role.EDGE) - cycle.excluded if cycle else set()
            found |= {OUTSIDE} if edges and has_lease and not config.paused else set()
        return found | ({"server1"} if any(map(self.world.sessions, self.far_ends_of("server"))) else set())

    def given_up(self, attempts: list[Attempt]) -> set[str]:
        """What these commands were for, or said that they cut off."""
        gone = set()
        for attempt in attempts:
            assert attempt.preview
            lines, command = attempt.preview.lines, attempt.command
            if isinstance(command, _GIVING_UP_A_RACK) and not getattr(command, "port", ""):
                gone |= self.named(lines[0], *(line for line in lines if "removed from the fabric" in line))
            if isinstance(command, _GIVING_UP_A_PORT):
                gone |= {each for each in ("server1", OUTSIDE) if "This cuts off" in lines[-1] and each in lines[-1]}
        return gone

    def named(self, *texts: str) -> set[str]:
        said = " ".join(texts)
        # A rollout is announced as a whole.
        return set(self.world.switches) & set(self.world.switches if "at a time" in said else re.findall(r"\w+", said))

    def behind_raised_ports(self, switches: set[str], before: Rows, after: Rows) -> set[str]:
        """No preview can know who is on a port that was down or excluded, and whose cable was forgotten."""
        shut = (key for key, row in before.items() if key[1].startswith("PORT|") and row.get("admin_status") == "down")
        raised = (End(name, row[5:]) for name, row in shut if after.get((name, row), {}).get("admin_status") == "up")
        included = (End(name, row[10:]) for name, row in after.keys() - before.keys() if _BARE_INTERFACE.fullmatch(row))
        return {far.node for end in (*raised, *included) if end.node in switches for far in self.world.far_ends(end)}

    def far_ends_of(self, prefix: str) -> list[End]:
        hosts = (name for name in self.world.nodes if name.startswith(prefix))
        return [self.world.far_ends(End(name, port))[0] for name in hosts for port in self.world.cabled_ports(name)]

    def rows(self) -> Rows:
        return {
            (name, f"{table}|{key}"): dict(row)
            for name, switch in self.world.switches.items()
            for table, rows in switch.database.config.items()
            for key, row in rows.items()
        }
